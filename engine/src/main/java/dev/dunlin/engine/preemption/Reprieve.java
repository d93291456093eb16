package dev.dunlin.engine.preemption;

import dev.dunlin.engine.backfill.ReservationPlanner;
import dev.dunlin.engine.cluster.Eviction;
import dev.dunlin.engine.cluster.Reservation;
import dev.dunlin.engine.feasibility.PolicyFilters;
import dev.dunlin.engine.gangs.GangPlacer;
import dev.dunlin.engine.gangs.SchedulingUnit;
import dev.dunlin.engine.ledger.ActiveReservation;
import dev.dunlin.engine.ledger.Ledger;
import dev.dunlin.engine.ledger.ResolvedRequest;
import dev.dunlin.engine.ledger.ResourceColumn;
import dev.dunlin.engine.queues.Account;
import dev.dunlin.engine.queues.QueueLimits;
import dev.dunlin.engine.queues.QueueShares;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.util.ArrayList;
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
    private final EvictionTracker evictionTracker;
    private final Preemption preemption;
    private final SparingTrial trial;
    private final SurplusRoom surplus;

    public Reprieve(
            Ledger ledger,
            QueueShares queues,
            QueueLimits limits,
            PolicyFilters filters,
            GangPlacer gangs,
            ReservationPlanner planner,
            EvictionTracker evictionTracker,
            Preemption preemption) {
        this.ledger = ledger;
        this.evictionTracker = evictionTracker;
        this.preemption = preemption;
        trial = new SparingTrial(ledger, queues, limits, filters, gangs, planner, evictionTracker);
        surplus = new SurplusRoom(ledger, filters, evictionTracker, trial);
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
        trial.findThoseDependingOnOtherNodes();
        // If others were spared first, the victims of a withdrawn preemptor could be needed by one that has no right to
        // them.
        evicted.sort((one, other) -> trial.isForNobody(one) != trial.isForNobody(other)
                ? Boolean.compare(trial.isForNobody(other), trial.isForNobody(one))
                : ledger.backlog().compare(one, other));
        Map<Integer, IntArrayList> units = new LinkedHashMap<>();
        evicted.forEach(task -> units.computeIfAbsent(
                        ledger.jobOf(task).missing() > 0 ? ~ledger.tasks().job(task) : task,
                        unused -> new IntArrayList())
                .add(task));
        Set<Account> fuller = new HashSet<>();
        for (IntArrayList unit : units.values()) {
            if ((unit.size() >= ledger.jobOf(unit.getInt(0)).missing()
                            || unit.intStream().allMatch(trial::isForNobody))
                    && unit.intStream().noneMatch(this::isPlainlyNeeded)
                    && trial.trySparing(unit, true)) {
                unit.forEach(evictionTracker::spare);

                fuller.add(trial.topOf(ledger.tasks().job(unit.getInt(0))));
            }
        }
        if (withdrawReclaimsIn(fuller)) {
            // Their victims must be spared before another unit can count on the room.
            grant();
        }
        evictionTracker.victims().intStream().filter(trial::isForNobody).forEach(this::creditToUser);
        return !fuller.isEmpty();
    }

    /** Returns whether some preemptor has changed its node, so that {@link #grant} can spare its victims. */
    public boolean useSurplus() {
        return surplus.use();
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

    /** A withdrawn preemptor's victim is named for the one that still needs its room. */
    private void creditToUser(int victim) {
        ledger.reservations().on(ledger.nodes().name(ledger.tasks().node(victim))).stream()
                .filter(slot -> slot.reservation().description().cause() == Reservation.Cause.PREEMPTION)
                .findFirst()
                .ifPresent(slot -> evictionTracker.redirect(victim, slot.task(), evictionTracker.causeOf(victim)));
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
        trial.findThoseDependingOnOtherNodes();
        if (!trial.trySparing(victims, false)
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

    /**
     * Withdraws the reservations that a guarantee covered only because a victim of the same queue, now spared, was to
     * leave. Returns whether there were any.
     */
    private boolean withdrawReclaimsIn(Set<Account> fuller) {
        boolean any = false;
        for (ActiveReservation reservation : List.copyOf(ledger.reservations().all())) {
            List<Eviction> reclaimed = ledger.reservations().of(reservation.firstTask()) == reservation
                            && fuller.contains(trial.topOf(reservation.job()))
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
            if (reservation.description().cause() == Reservation.Cause.PREEMPTION && !trial.isStillValid(reservation)) {
                ledger.unreserve(reservation);
                dependants.add(reservation);
            }
        }
        ledger.undoTo(mark);
        dependants.forEach(ledger::unreserve);
        dependants.forEach(this::withdrawDependantsOf);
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
}
