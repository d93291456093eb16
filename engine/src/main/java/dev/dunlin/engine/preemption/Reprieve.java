package dev.dunlin.engine.preemption;

import static java.util.Objects.requireNonNull;

import dev.dunlin.engine.backfill.ReservationPlanner;
import dev.dunlin.engine.cluster.Eviction;
import dev.dunlin.engine.cluster.Placement;
import dev.dunlin.engine.cluster.Reservation;
import dev.dunlin.engine.feasibility.NodeFilter;
import dev.dunlin.engine.feasibility.PolicyFilters;
import dev.dunlin.engine.gangs.GangPlacer;
import dev.dunlin.engine.gangs.SchedulingUnit;
import dev.dunlin.engine.ledger.ActiveReservation;
import dev.dunlin.engine.ledger.JobEntry;
import dev.dunlin.engine.ledger.Ledger;
import dev.dunlin.engine.ledger.Millis;
import dev.dunlin.engine.ledger.QuotaCharge;
import dev.dunlin.engine.ledger.ResolvedRequest;
import dev.dunlin.engine.ledger.ResourceColumn;
import dev.dunlin.engine.queues.Account;
import dev.dunlin.engine.queues.QueueLimits;
import dev.dunlin.engine.queues.QueueShares;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;

/**
 * A last look at a round's victims. Preemptors choose in turn, and a large victim of a later one may free the room for
 * which an earlier one took a small victim.
 */
public final class Reprieve {
    private final Ledger ledger;
    private final QueueShares queues;
    private final QueueLimits limits;
    private final PolicyFilters filters;
    private final GangPlacer gangs;
    private final ReservationPlanner planner;
    private final EvictionTracker evictionTracker;
    private final Preemption preemption;
    private final Set<Integer> sentOn = new HashSet<>();
    private List<ActiveReservation> dependingOnOtherNodes = List.of();

    public Reprieve(
            Ledger ledger,
            QueueShares queues,
            QueueLimits limits,
            PolicyFilters filters,
            GangPlacer gangs,
            ReservationPlanner planner,
            EvictionTracker evictionTracker,
            Preemption preemption) {
        this.preemption = preemption;
        this.ledger = ledger;
        this.queues = queues;
        this.limits = limits;
        this.filters = filters;
        this.gangs = gangs;
        this.planner = planner;
        this.evictionTracker = evictionTracker;
    }

    /**
     * Spares the victims that no preemptor needs, and returns whether there were any. The most important are tried
     * first, and a gang that was evicted whole can only be spared whole.
     */
    public boolean grant() {
        IntArrayList evicted = evictionTracker.victims();
        if (evicted.isEmpty()) {
            return false;
        }
        findThoseDependingOnOtherNodes();
        // If others were spared first, the victims of a withdrawn preemptor could be needed by one that has no right to
        // them.
        evicted.sort((one, other) -> isForNobody(one) != isForNobody(other)
                ? Boolean.compare(isForNobody(other), isForNobody(one))
                : ledger.backlog().compare(one, other));
        Map<Integer, IntArrayList> units = new LinkedHashMap<>();
        evicted.forEach(task -> units.computeIfAbsent(
                        ledger.jobOf(task).missing() > 0 ? ~ledger.tasks().job(task) : task,
                        unused -> new IntArrayList())
                .add(task));
        Set<Account> fuller = new HashSet<>();
        for (IntArrayList unit : units.values()) {
            if (unit.size() >= ledger.jobOf(unit.getInt(0)).missing()
                    && unit.intStream().noneMatch(this::isPlainlyNeeded)
                    && trySparing(unit, true)) {
                unit.forEach(evictionTracker::spare);

                fuller.add(topOf(ledger.tasks().job(unit.getInt(0))));
            }
        }
        if (withdrawReclaimsIn(fuller)) {
            // Their victims must be spared before another unit can count on the room.
            grant();
        }
        return !fuller.isEmpty();
    }

    /**
     * Sends lone preemptors to room that the victims of later ones leave over, such as the other nodes of an evicted
     * gang, if {@link #grant} can then spare their own. Returns whether there were any.
     */
    public boolean useSurplus() {
        IntArrayList evicted = evictionTracker.victims();
        int[] cleared = evicted.intStream()
                .map(ledger.tasks()::node)
                .distinct()
                .sorted()
                .toArray();
        Map<NodeFilter, int[]> roomy = new HashMap<>();
        boolean any = false;
        for (int preemptor :
                evicted.intStream().map(evictionTracker::preemptorOf).distinct().toArray()) {
            ActiveReservation old = ledger.reservations().of(preemptor);
            if (old != null && old.isPromised() && old.slots().size() == 1 && !sentOn.contains(preemptor)) {
                NodeFilter base = filters.base(preemptor);
                int[] nodes = roomy.computeIfAbsent(
                        base,
                        unused -> Arrays.stream(cleared)
                                .filter(node -> base.eligible().contains(node) && hasSurplus(node, base.request()))
                                .toArray());
                if (Arrays.stream(nodes)
                        .filter(node -> hasSurplus(node, base.request()))
                        .limit(ledger.tuning().preemption().leastCandidates())
                        .anyMatch(node -> sendOn(old, node))) {
                    any = sentOn.add(preemptor);
                }
            }
        }
        return any;
    }

    private boolean hasSurplus(int node, ResolvedRequest request) {
        for (int entry = 0; entry < request.requested(); entry++) {
            ResourceColumn column = ledger.nodes().column(request.column(entry));
            if (column.free(node) + column.leaving(node) - column.promised(node) < request.amount(entry)) {
                return false;
            }
        }
        return true;
    }

    private boolean sendOn(ActiveReservation old, int node) {
        int task = old.firstTask();
        IntArrayList victims = IntArrayList.toList(evictionTracker.evictedFor(old).stream()
                .mapToInt(eviction -> ledger.tasks().numberOf(eviction.task())));
        long start = Math.max(ledger.now(), evictionTracker.lastDeadlineOf(ledger.tasksOn(node)));
        ActiveReservation fresh = new ActiveReservation(
                new Reservation(
                        List.of(Placement.of(
                                ledger.tasks().id(task), ledger.nodes().name(node))),
                        Reservation.Cause.PREEMPTION,
                        Millis.instant(start)),
                ledger.now(),
                ledger);
        int mark = ledger.mark();
        ledger.unreserve(old);
        ledger.reserve(fresh);
        int beforeSparing = ledger.mark();
        findThoseDependingOnOtherNodes();
        boolean spares = trySparing(victims, false)
                && victims.intStream().allMatch(victim -> ledger.jobOf(victim).missing() <= 0)
                && isStillValid(fresh);
        ledger.undoTo(spares ? beforeSparing : mark);
        return spares;
    }

    /**
     * Spares the victims of each preemptor that breaks a disruption budget, if moves can make its room instead. Returns
     * whether there was one. No turn may be left, since a later preemptor could take the moved tasks' destinations.
     */
    public boolean keepBudgets(Predicate<SchedulingUnit> makesRoomByMoves) {
        boolean any = false;
        for (int preemptor : preemption.budgetBreakers()) {
            ActiveReservation reservation = ledger.reservations().of(preemptor);
            any |= reservation != null && replaceVictims(reservation, makesRoomByMoves);
        }
        return any;
    }

    private boolean replaceVictims(ActiveReservation reservation, Predicate<SchedulingUnit> makesRoomByMoves) {
        List<Eviction> own = evictionTracker.evictedFor(reservation);
        // Another preemptor's guarantee may cover it only because these victims leave.
        if (own.isEmpty()
                || evictionTracker.evictions().stream()
                        .anyMatch(other -> other.cause() == Eviction.Cause.GUARANTEE && !own.contains(other))) {
            return false;
        }
        IntArrayList victims = IntArrayList.toList(
                own.stream().mapToInt(eviction -> ledger.tasks().numberOf(eviction.task())));
        int mark = ledger.mark();
        ledger.unreserve(reservation);
        findThoseDependingOnOtherNodes();
        if (!trySparing(victims, false)
                || victims.intStream().anyMatch(task -> ledger.jobOf(task).missing() > 0)) {
            ledger.undoTo(mark);
            return false;
        }
        victims.forEach(evictionTracker::spare);
        if (makesRoomByMoves.test(SchedulingUnit.of(ledger, reservation))) {
            return true;
        }
        own.forEach(eviction -> evictionTracker.evict(
                ledger.tasks().numberOf(eviction.task()),
                ledger.tasks().numberOf(eviction.preemptor()),
                eviction.cause()));
        ledger.reserve(reservation);
        return false;
    }

    private void findThoseDependingOnOtherNodes() {
        dependingOnOtherNodes = ledger.reservations().all().stream()
                .filter(reservation -> reservation.isPromised()
                        && reservation.slots().stream()
                                .anyMatch(slot -> filters.base(slot.task()).dependsOnOtherNodes()))
                .toList();
    }

    /**
     * Withdraws the reservations that a guarantee covered only because a victim of the same queue, now spared, was to
     * leave. Returns whether there were any.
     */
    private boolean withdrawReclaimsIn(Set<Account> fuller) {
        boolean any = false;
        for (ActiveReservation reservation : List.copyOf(ledger.reservations().all())) {
            List<Eviction> reclaimed = ledger.reservations().of(reservation.firstTask()) == reservation
                            && fuller.contains(topOf(reservation.job()))
                    ? evictionTracker.evictedFor(reservation).stream()
                            .filter(eviction -> eviction.cause() == Eviction.Cause.GUARANTEE)
                            .toList()
                    : List.of();
            if (!reclaimed.isEmpty()) {
                int mark = ledger.mark();
                ledger.unreserve(reservation);
                if (preemption.isStillEntitled(SchedulingUnit.of(ledger, reservation), reclaimed)) {
                    ledger.undoTo(mark);
                } else {
                    preemption.noteWithdrawal(reservation.job());
                    withdrawDependantsOf(reservation);
                    any = true;
                }
            }
        }
        return any;
    }

    /**
     * Withdraws the preemptors that count on the victims of a withdrawn reservation. They may have no right to those,
     * and must preempt again.
     */
    private void withdrawDependantsOf(ActiveReservation withdrawn) {
        int mark = ledger.mark();
        Set<ActiveReservation> nearby = new TreeSet<>();
        for (Eviction eviction : evictionTracker.evictedFor(withdrawn)) {
            int task = ledger.tasks().numberOf(eviction.task());
            ledger.cancelTermination(task);
            ledger.reservations().on(eviction.node()).forEach(slot -> nearby.add(slot.reservation()));
        }
        List<ActiveReservation> dependants = new ArrayList<>();
        for (ActiveReservation reservation : nearby) {
            if (reservation.description().cause() == Reservation.Cause.PREEMPTION && !isStillValid(reservation)) {
                ledger.unreserve(reservation);
                dependants.add(reservation);
            }
        }
        ledger.undoTo(mark);
        dependants.forEach(ledger::unreserve);
        dependants.forEach(this::withdrawDependantsOf);
    }

    private boolean isForNobody(int victim) {
        int preemptor = evictionTracker.preemptorOf(victim);
        return ledger.reservations().of(preemptor) == null && !ledger.tasks().isTentative(preemptor);
    }

    /** The job's queue just below the root, or the root. */
    private Account topOf(int job) {
        Account queue = queues.accounts().userAccountOf(job).queue();
        while (queue.depth() > 1) {
            queue = requireNonNull(queue.parent());
        }
        return queue;
    }

    /** Whether the preemptors on a victim's node would lack some resource if it stayed. */
    private boolean isPlainlyNeeded(int task) {
        int node = ledger.tasks().node(task);
        ResolvedRequest request = ledger.requestOf(task);
        boolean lacking = false;
        for (int entry = 0; entry < request.requested(); entry++) {
            ResourceColumn column = ledger.nodes().column(request.column(entry));
            lacking |= column.promised(node)
                    > Math.max(0, column.free(node) + column.leaving(node) - request.amount(entry));
        }
        return lacking
                && ledger.reservations().on(ledger.nodes().name(node)).stream()
                        .noneMatch(slot -> slot.reservation().isForPlaceholder());
    }

    /** @param turnsFollow whether a unit that loses its reservation will get another turn in this round */
    private boolean trySparing(IntArrayList unit, boolean turnsFollow) {
        int mark = ledger.mark();
        Set<ActiveReservation> nearby = new TreeSet<>();
        boolean spared = true;
        for (int index = 0; index < unit.size() && spared; index++) {
            int task = unit.getInt(index);
            spared = !hasGangMovedOn(task)
                    && (isWithinLimits(task) || (turnsFollow && isForNobody(task) && makeRoomUnderLimits(task)));
            ledger.cancelTermination(task);
            ledger.reservations()
                    .on(ledger.nodes().name(ledger.tasks().node(task)))
                    .forEach(slot -> nearby.add(slot.reservation()));
        }
        // Nearly every victim is needed on its own node, which is far quicker to see.
        if (spared
                && nearby.stream().allMatch(this::isStillValid)
                && dependingOnOtherNodes.stream()
                        .filter(reservation -> unit.intStream().anyMatch(task -> bearsOn(reservation, task)))
                        .allMatch(this::isStillValid)) {
            return true;
        }
        ledger.undoTo(mark);
        return false;
    }

    /** Whether other members of a victim's gang have started in this round, in a domain that the victim is not in. */
    private boolean hasGangMovedOn(int task) {
        JobEntry job = ledger.jobOf(task);
        int node = ledger.tasks().node(task);
        return job.requiresTopology()
                && ledger.placedOf(job.number()).intStream().anyMatch(ledger.tasks()::isTentative)
                && !gangs.domainsOf(job.number()).settle(task, node).nodes().contains(node);
    }

    /** Gives up reservations for later that have taken a victim's place under a limit. Returns whether that suffices. */
    private boolean makeRoomUnderLimits(int task) {
        Account top = topOf(ledger.tasks().job(task));
        List<ActiveReservation> all = List.copyOf(ledger.reservations().all());
        for (int index = all.size() - 1; index >= 0; index--) {
            if (!all.get(index).isPromised() && topOf(all.get(index).job()) == top) {
                ledger.unreserve(all.get(index));
                if (isWithinLimits(task)) {
                    return true;
                }
            }
        }
        return false;
    }

    private boolean isWithinLimits(int task) {
        int job = ledger.tasks().job(task);
        QuotaCharge charge = ledger.requestOf(task).charge();
        String partition = queues.accounts().partitionOf(ledger.tasks().node(task));
        return limits.check(job, charge, null, 0, QueueLimits.Moment.LATER) == null
                && (partition == null || limits.checkIn(partition, job, charge, QueueLimits.Moment.LATER) == null);
    }

    private boolean bearsOn(ActiveReservation reservation, int task) {
        List<Object> counted = filters.base(task).satisfies();
        return reservation.slots().stream().anyMatch(slot -> {
            NodeFilter base = filters.base(slot.task());
            return base.awaits().stream().anyMatch(counted::contains)
                    || base.wouldConflict(
                            ledger.nodes().numberOf(slot.node()),
                            ledger.tasks().shape(task),
                            ledger.tasks().node(task));
        });
    }

    private boolean isStillValid(ActiveReservation reservation) {
        if (!reservation.isPromised() || reservation.isForPlaceholder()) {
            return true;
        }
        int mark = ledger.mark();
        ledger.unreserve(reservation);
        boolean valid = planner.isStillValid(reservation);
        ledger.undoTo(mark);
        return valid;
    }
}
