package dev.dunlin.engine.backfill;

import dev.dunlin.engine.cluster.Reservation;
import dev.dunlin.engine.feasibility.NodeFilter;
import dev.dunlin.engine.feasibility.NodeSet;
import dev.dunlin.engine.feasibility.PolicyFilters;
import dev.dunlin.engine.gangs.SchedulingUnit;
import dev.dunlin.engine.ledger.ActiveReservation;
import dev.dunlin.engine.ledger.Ledger;
import dev.dunlin.engine.ledger.NodeTable;
import dev.dunlin.engine.ledger.TaskTable;
import dev.dunlin.engine.policy.Policy;
import dev.dunlin.engine.tuning.ReservationTuning;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Decides which blocked units get reservations, as they come up in fair order. A unit is at the <em>head</em> if it
 * could use some node that no blocked unit before it could.
 */
public final class ReservationMaker {

    /** @param coveredAfter its nodes and those of the heads before it */
    private record Head(int task, NodeSet nodes, NodeSet coveredAfter) {}

    private final ReservationTuning tuning;
    private final Ledger ledger;
    private final PolicyFilters filters;
    private final ReservationPlanner planner;
    private final StarvationTimer starvation;
    private final Policy.Backfill mode;
    private final List<Head> heads = new ArrayList<>();
    private final Set<NodeFilter> notAtHead = new HashSet<>();
    private NodeSet covered = NodeSet.EMPTY;
    private long fruitlessLooks;
    private int renewals;
    private int oldest = TaskTable.NONE;
    private int oldestMark;

    public ReservationMaker(
            Ledger ledger,
            PolicyFilters filters,
            ReservationPlanner planner,
            StarvationTimer starvation,
            Policy.Backfill mode) {
        this.ledger = ledger;
        this.filters = filters;
        this.planner = planner;
        this.starvation = starvation;
        this.mode = mode;
        tuning = ledger.tuning().reservations();
    }

    /** Forgets who was blocked, for another pass through the turns. */
    public void restart() {
        heads.clear();
        notAtHead.clear();
        covered = NodeSet.EMPTY;
        filters.bar(covered);
        ledger.reservations().all().forEach(this::keep);
    }

    /** Whether {@link #reserve} might do anything for a task, were it blocked. */
    public boolean mayReserve(int task) {
        boolean earned = starvation.backfills(task) || starvation.hasRunOut(task);
        return fruitlessLooks < tuning.mostFruitlessLooks()
                && switch (mode) {
                    case NONE -> isAtHead(task);
                    case HEAD -> earned && heads.size() < tuning.mostHeads() && isAtHead(task);
                    case CONSERVATIVE -> earned && ledger.reservations().all().size() < tuning.mostReservations();
                };
    }

    /** Whether backfill is off and the blocked tasks bar all nodes between them, so that nothing more may start. */
    public boolean barsEveryNode() {
        return mode == Policy.Backfill.NONE
                && !heads.isEmpty()
                && covered.size() == ledger.nodes().count();
    }

    /**
     * Without backfill, offers each task that bars nodes a start beside the bars of the jobs before it, and not its own.
     * Returns whether any took it.
     */
    public boolean retryHeads(IntPredicate starts) {
        if (mode != Policy.Backfill.NONE) {
            return false;
        }
        boolean any = false;
        NodeSet before = NodeSet.EMPTY;
        NodeSet barred = filters.bar(before);
        for (Head head : heads) {
            filters.bar(before);
            any |= starts.test(head.task());
            before = head.coveredAfter();
        }
        filters.bar(barred);
        return any;
    }

    /** Reserves room for a blocked unit if it has earned that, and returns whether it did. */
    public boolean reserve(SchedulingUnit unit) {
        int task = unit.first();
        boolean overdue = starvation.hasRunOut(task);
        if (mode == Policy.Backfill.NONE) {
            if (planner.couldEverStart(unit)) {
                addHead(unit);
                filters.bar(covered);
            }
            return false;
        }
        ActiveReservation reservation = best(unit, Reservation.Cause.TURN, overdue);
        // Room that is only waiting for terminations is no reason to keep others out for a patient task.
        if (reservation != null && (reservation.start() > ledger.now() || !starvation.isEndless(task))) {
            ledger.reserve(reservation);
            addHead(unit);
            return true;
        }
        if (!overdue) {
            passOver(task);
        }
        return false;
    }

    /** Notes a blocked task that gets nothing now. At the head, it keeps those behind it from taking its turn. */
    public void passOver(int task) {
        if (mode == Policy.Backfill.NONE || starvation.isEndless(task)) {
            return;
        }
        if (mode == Policy.Backfill.CONSERVATIVE) {
            starvation.watch(task);
        } else if (starvation.hasRunOut(task)) {
            noteAge(task);
        } else if (heads.size() < tuning.mostHeads() && isAtHead(task)) {
            starvation.watch(task);
            addHead(task);
        }
    }

    /**
     * Reserves room again for a unit whose reservation has been given up, moving it only for the better.
     *
     * @return whether the reservation is just as it was
     */
    public boolean renew(SchedulingUnit unit, ActiveReservation old) {
        if (mode == Policy.Backfill.NONE) {
            return false;
        }
        if (mode == Policy.Backfill.CONSERVATIVE && renewals++ >= tuning.mostMoved() && planner.isStillValid(old)) {
            ledger.reserve(old);
            return true;
        }
        ActiveReservation fresh = replan(unit, old);
        // At the same start, the fresh plan leaves more to those that backfill.
        boolean ties = fresh != null && mode == Policy.Backfill.HEAD && fresh.isTimed() && fresh.start() == old.start();
        boolean better = fresh != null && (ties || planner.isBetter(fresh, old));
        ActiveReservation kept = !better && planner.isStillValid(old) ? old : fresh;
        if (kept != null) {
            ledger.reserve(kept);
            keep(kept);
        }
        return kept == old || (kept != null && kept.description().equals(old.description()));
    }

    /** The best reservation in place of one that has been given up. It is not yet in the ledger. */
    public @Nullable ActiveReservation replan(SchedulingUnit unit, ActiveReservation old) {
        return best(unit, old.description().cause(), !old.isTimed() || starvation.hasRunOut(unit.first()));
    }

    /** Notes that a reservation stands, so that its unit stays at the head. */
    public void keep(ActiveReservation reservation) {
        if (reservation.description().cause() == Reservation.Cause.TURN) {
            addHead(reservation.firstTask());
        }
    }

    /**
     * The task that has earned a reservation for its age, or {@link TaskTable#NONE}. In fair order a large task can
     * stay off the head for ever, because its owner's smaller tasks pass it and keep the owner's share up.
     */
    public int overtaken() {
        if (oldest == TaskTable.NONE
                || !ledger.backlog().isOpen(oldest)
                || ledger.reservations().all().stream()
                        .anyMatch(reservation -> reservation.description().cause() == Reservation.Cause.AGE)) {
            return TaskTable.NONE;
        }
        NodeFilter base = filters.base(oldest);
        boolean[] passed = {false};
        ledger.forEachPlacedSince(oldestMark, task -> {
            int node = ledger.tasks().node(task);
            passed[0] |= base.eligible().contains(node) && base.isLargeEnough(node);
        });
        return passed[0] ? oldest : TaskTable.NONE;
    }

    public void reserveForAge(SchedulingUnit unit) {
        ActiveReservation reservation = best(unit, Reservation.Cause.AGE, true);
        if (reservation != null) {
            ledger.reserve(reservation);
        }
    }

    /** Without backfill, a blocked task that bars some usable node; otherwise {@link TaskTable#NONE}. */
    public int barring(IntPredicate usable) {
        for (Head head : mode == Policy.Backfill.NONE ? heads : List.<Head>of()) {
            if (head.nodes().find(usable) != NodeTable.NONE) {
                return head.task();
            }
        }
        return TaskTable.NONE;
    }

    private @Nullable ActiveReservation best(SchedulingUnit unit, Reservation.Cause cause, boolean mayBeOptimistic) {
        ActiveReservation timed = starvation.backfills(unit.first()) ? plan(unit, cause, false) : null;
        return timed == null && mayBeOptimistic ? plan(unit, cause, true) : timed;
    }

    private @Nullable ActiveReservation plan(SchedulingUnit unit, Reservation.Cause cause, boolean optimistic) {
        ActiveReservation reservation = planner.plan(unit, cause, optimistic);
        fruitlessLooks +=
                reservation == null ? filters.base(unit.first()).eligible().size() : 0;
        return reservation;
    }

    private void noteAge(int task) {
        long arrival = ledger.jobOf(task).arrival();
        if (oldest != TaskTable.NONE && ledger.jobOf(oldest).arrival() <= arrival) {
            return;
        }
        for (Head head : heads) {
            if (ledger.jobOf(head.task()).arrival() > arrival
                    && ledger.tasks().rank(head.task()) <= ledger.tasks().rank(task)) {
                NodeFilter base = filters.base(task);
                if (base.eligible().and(head.nodes()).find(base::isLargeEnough) != NodeTable.NONE) {
                    oldest = task;
                    oldestMark = ledger.mark();
                    return;
                }
            }
        }
    }

    public boolean isAtHead(int task) {
        NodeFilter base = filters.base(task);
        if (!notAtHead.contains(base) && base.eligible().without(covered).find(base::isLargeEnough) == NodeTable.NONE) {
            notAtHead.add(base);
        }
        return !notAtHead.contains(base);
    }

    private void addHead(SchedulingUnit unit) {
        unit.parts().forEach(part -> addHead(part.getInt(0)));
    }

    private void addHead(int task) {
        if (mode != Policy.Backfill.CONSERVATIVE && isAtHead(task)) {
            NodeFilter base = filters.base(task);
            NodeSet usable = base.eligible().filter(base::isLargeEnough);
            covered = base.everyNode().without(base.everyNode().without(covered).without(usable));
            heads.add(new Head(task, usable, covered));
        }
    }
}
