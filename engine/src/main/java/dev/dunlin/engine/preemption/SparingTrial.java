package dev.dunlin.engine.preemption;

import static java.util.Objects.requireNonNull;

import dev.dunlin.engine.backfill.ReservationPlanner;
import dev.dunlin.engine.feasibility.NodeFilter;
import dev.dunlin.engine.feasibility.PolicyFilters;
import dev.dunlin.engine.gangs.GangPlacer;
import dev.dunlin.engine.ledger.ActiveReservation;
import dev.dunlin.engine.ledger.JobEntry;
import dev.dunlin.engine.ledger.Ledger;
import dev.dunlin.engine.ledger.QuotaCharge;
import dev.dunlin.engine.queues.Account;
import dev.dunlin.engine.queues.QueueLimits;
import dev.dunlin.engine.queues.QueueShares;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** Tries whether some of a round's victims could stay, with every promise and limit kept. */
final class SparingTrial {
    private final Ledger ledger;
    private final QueueShares queues;
    private final QueueLimits limits;
    private final PolicyFilters filters;
    private final GangPlacer gangs;
    private final ReservationPlanner planner;
    private final EvictionTracker evictionTracker;
    private List<ActiveReservation> dependingOnOtherNodes = List.of();

    SparingTrial(
            Ledger ledger,
            QueueShares queues,
            QueueLimits limits,
            PolicyFilters filters,
            GangPlacer gangs,
            ReservationPlanner planner,
            EvictionTracker evictionTracker) {
        this.ledger = ledger;
        this.queues = queues;
        this.limits = limits;
        this.filters = filters;
        this.gangs = gangs;
        this.planner = planner;
        this.evictionTracker = evictionTracker;
    }

    /**
     * Cancels the victims' terminations, or changes nothing. Returns whether it has cancelled them.
     *
     * @param turnsFollow whether a unit that loses its reservation will get another turn in this round
     */
    boolean trySparing(IntArrayList unit, boolean turnsFollow) {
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

    /** Call it before {@link #trySparing} whenever the promised reservations have changed. */
    void findThoseDependingOnOtherNodes() {
        dependingOnOtherNodes = ledger.reservations().all().stream()
                .filter(reservation -> reservation.isPromised()
                        && reservation.slots().stream()
                                .anyMatch(slot -> filters.base(slot.task()).dependsOnOtherNodes()))
                .toList();
    }

    boolean isForNobody(int victim) {
        int preemptor = evictionTracker.preemptorOf(victim);
        return ledger.reservations().of(preemptor) == null && !ledger.tasks().isTentative(preemptor);
    }

    /** The job's queue just below the root, or the root. */
    Account topOf(int job) {
        Account queue = queues.accounts().userAccountOf(job).queue();
        while (queue.depth() > 1) {
            queue = requireNonNull(queue.parent());
        }
        return queue;
    }

    boolean isStillValid(ActiveReservation reservation) {
        if (!reservation.isPromised() || reservation.isForPlaceholder()) {
            return true;
        }
        int mark = ledger.mark();
        ledger.unreserve(reservation);
        boolean valid = planner.isStillValid(reservation);
        ledger.undoTo(mark);
        return valid;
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
}
