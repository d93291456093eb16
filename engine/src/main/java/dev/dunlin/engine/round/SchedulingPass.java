package dev.dunlin.engine.round;

import dev.dunlin.engine.backfill.ReservationMaker;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.feasibility.PolicyFilters;
import dev.dunlin.engine.gangs.SchedulingUnit;
import dev.dunlin.engine.ledger.JobEntry;
import dev.dunlin.engine.ledger.LedgerView;
import dev.dunlin.engine.ledger.PendingClass;
import dev.dunlin.engine.ledger.PendingJobTasks;
import dev.dunlin.engine.ledger.QuotaCharge;
import dev.dunlin.engine.ledger.TaskTable;
import dev.dunlin.engine.queues.QueueLimits;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One pass over the backlog in fair order. Tasks that may start are gathered into batches. A gang, or a blocked task
 * that could preempt or reserve, is scheduled alone once all before it are placed. A task that fits nowhere costs its
 * queue no turn.
 *
 * <p>{@link #take} decides a turn and returns a {@link TurnResult}; only {@link #apply} moves the order on.
 */
final class SchedulingPass {
    enum Mode {
        /** Blocked tasks may preempt and reserve. */
        CONTEND,
        /** Tasks take only what is idle, as in a partition that lends. */
        IDLE_ONLY
    }

    private final RoundContext context;
    private final LedgerView ledger;
    private final PolicyFilters filters;
    private final QueueLimits limits;
    private final UnitScheduler unitScheduler;
    private final ReservationMaker reservationMaker;
    private final CarriedReservations carried;
    private final Mode mode;
    private final CapacityBounds capacityBounds;
    private final BatchSizer batchSizer;
    private final SkipSet skips = new SkipSet(this::isTooLarge);
    private final NextPassCheck nextPass;
    private final FairOrder order;

    SchedulingPass(RoundContext context, CarriedReservations carried, Mode mode) {
        this.context = context;
        this.carried = carried;
        this.mode = mode;
        ledger = context.ledger();
        filters = context.filters();
        limits = context.limits();
        unitScheduler = context.unitScheduler();
        reservationMaker = context.reservationMaker();
        List<PendingClass> classes = ledger.backlog().classes().stream()
                .filter(pendingClass -> !pendingClass.isRefused())
                .toList();
        capacityBounds = new CapacityBounds(ledger, filters, context.tentative().dimensions(), classes);
        batchSizer = new BatchSizer(context, capacityBounds, classes);
        nextPass = new NextPassCheck(context, capacityBounds);
        order = new FairOrder(ledger, context.queues(), filters, carried, classes, skips);
    }

    /** Returns whether another pass might place more. */
    boolean run() {
        order.restart();
        while (true) {
            PendingCursor turn = reservationMaker.barsEveryNode() ? null : order.next();
            long priority = turn == null ? Long.MIN_VALUE : order.nextEffectivePriority();
            boolean reservationGoesFirst = carried.hasAtLeast(priority);
            if (turn != null && !reservationGoesFirst) {
                carried.setAsideBelow(priority);
                apply(take(turn, priority), turn);
            } else if (batchSizer.isFilling()) {
                flushBatch();
            } else if (reservationGoesFirst) {
                restartOrderIf(carried.scheduleDownTo(priority));
            } else {
                return nextPass.isWorthwhile();
            }
        }
    }

    private void apply(TurnResult result, PendingCursor turn) {
        switch (result) {
            case ADMITTED -> order.update(turn);
            case STARTED, PREEMPTED, RESERVED -> order.catchUp(turn);
            case FLUSH_BATCH -> flushBatch();
            case FIRST_LIMIT_REACHED -> restartOrderIf(batchSizer.stopBulkUnderLimits());
            case DEFERRED -> {
                batchSizer.noteDeferred();
                order.drop(turn);
            }
            case CLASS_DEFERRED -> {
                batchSizer.noteDeferred();
                order.dropClass(turn);
            }
            case SKIPPED -> skip(turn);
            case CLASS_SKIPPED -> skipClass(turn);
            case OVER_JOB_CAP -> {
                order.narrow(
                        turn.pendingClass(),
                        context.queues()
                                .accounts()
                                .userAccountOf(turn.job.number())
                                .runningJobs());
                skip(turn);
            }
        }
    }

    private void flushBatch() {
        boolean asExpected = batchSizer.place();
        restartOrderIf(!asExpected);
    }

    private void restartOrderIf(boolean outOfDate) {
        if (outOfDate) {
            order.restart();
        }
    }

    private void skip(PendingCursor turn) {
        noteIfSharingGang(turn);
        skips.skip(turn.jobTasks);
        order.drop(turn);
    }

    private void skipClass(PendingCursor turn) {
        noteIfSharingGang(turn);
        skips.skip(turn.pendingClass());
        order.dropClass(turn);
    }

    /** A share that starts later in the pass may open the rest of its device to a gang that shares devices. */
    private void noteIfSharingGang(PendingCursor turn) {
        if (turn.pendingClass().isOfGangs() && ledger.requestOf(turn.task).share() > 0) {
            nextPass.noteGangAwaitsPlacements();
        }
    }

    private TurnResult take(PendingCursor turn, long priority) {
        if (batchSizer.endsBefore(turn, priority)) {
            return TurnResult.FLUSH_BATCH;
        }
        if (context.quotaReservations().barring(turn.task) != TaskTable.NONE) {
            // A shorter task of the class might still pass the quota reservation.
            return ledger.tasks().anyHasDuration() ? TurnResult.SKIPPED : TurnResult.CLASS_SKIPPED;
        }
        return context.gangs().isScheduledAlone(turn.job) ? takeAlone(turn) : takeInBatch(turn, priority);
    }

    private TurnResult takeInBatch(PendingCursor turn, long priority) {
        boolean limited = limits.applyTo(turn.job.number());
        boolean singly = limited && (!batchSizer.allowsBulkUnderLimits() || limits.areSoftFor(turn.job.number()));
        int count = batchSizer.isUncontended(turn) && !singly ? turn.left : 1;
        QueueLimits.Obstacle obstacle = limited ? obstacle(turn, count) : null;
        if (obstacle != null) {
            return batchSizer.allowsBulkUnderLimits() ? TurnResult.FIRST_LIMIT_REACHED : takeBlocked(turn, obstacle);
        }
        Batch.Entry entry = batchSizer.entryOf(turn);
        if (entry == null) {
            return takeBlocked(turn, null);
        }
        if (!batchSizer.affords(entry)) {
            return mayContend(turn, null) ? TurnResult.FLUSH_BATCH : TurnResult.CLASS_DEFERRED;
        }
        batchSizer.admit(turn, entry, count, priority);
        return TurnResult.ADMITTED;
    }

    /** @param obstacle the limit that holds the task back, or null if it lacks a node */
    private TurnResult takeBlocked(PendingCursor turn, QueueLimits.@Nullable Obstacle obstacle) {
        if (mayContend(turn, obstacle)) {
            if (batchSizer.isFilling()) {
                return TurnResult.FLUSH_BATCH;
            }
            TurnResult result =
                    contend(turn, context.gangs().unitsFor(turn.task).get(0), obstacle);
            if (result != TurnResult.SKIPPED) {
                return result;
            }
            skips.notePreemptionFailed(turn.pendingClass());
        } else if (obstacle != null && batchSizer.isFilling()) {
            // What fills the limit may be a task of this batch that will find no node.
            return TurnResult.DEFERRED;
        } else {
            passOver(turn.task, obstacle);
        }
        nextPass.noteRefused();
        if (obstacle == null) {
            nextPass.noteWithoutNode(turn.task);
        } else if (obstacle.column() < 0) {
            return TurnResult.OVER_JOB_CAP;
        }
        // Other jobs of the class fare no better, unless they are other gangs or are short enough to backfill.
        boolean shorterMayStart =
                obstacle == null && hadRoom(turn) && ledger.tasks().anyHasDuration();
        return shorterMayStart || turn.pendingClass().isOfGangs() ? TurnResult.SKIPPED : TurnResult.CLASS_SKIPPED;
    }

    private TurnResult takeAlone(PendingCursor turn) {
        JobEntry job = turn.job;
        boolean starting = job.missing() > 0;
        if (starting
                && (skips.hasStartFailed(job)
                        || carried.includes(job)
                        || ledger.reservations().ofJob(job.number()) != null)) {
            if (carried.includes(job)) {
                // Members beyond the minimum may follow if the gang starts later in this pass.
                nextPass.noteGangAwaitsPlacements();
            }
            nextPass.noteRefused();
            return TurnResult.SKIPPED;
        }
        if (!limits.applyTo(job.number())
                && (!hadRoom(turn) || (starting && isTooLarge(turn.jobTasks)))
                && !mayContend(turn, null)
                && (mode == Mode.IDLE_ONLY || !context.lentRoom().hasUnclaimedRoomFor(turn.task))) {
            return refuseWithoutTrying(turn);
        }
        if (batchSizer.isFilling()) {
            return TurnResult.FLUSH_BATCH;
        }
        List<SchedulingUnit> units = context.gangs().unitsFor(turn.task);
        if (units.stream().anyMatch(unitScheduler::start)) {
            return TurnResult.STARTED;
        }
        if (!units.isEmpty()) {
            SchedulingUnit unit = units.get(0);
            TurnResult result = contend(turn, unit, unit.obstacle(limits, QueueLimits.Moment.NOW));
            if (result != TurnResult.SKIPPED) {
                return result;
            }
            if (!unit.all(task -> filters.base(task).awaits().isEmpty())) {
                nextPass.noteGangAwaitsPlacements();
            }
        }
        skips.setStartFailed(job, starting);
        nextPass.noteRefused();
        return TurnResult.SKIPPED;
    }

    /** Refuses a gang that plainly lacks room and can do nothing about it, without placing the batch first. */
    private TurnResult refuseWithoutTrying(PendingCursor turn) {
        passOver(turn.task, null);
        nextPass.noteRefused();
        skips.skipLargeGangs(
                turn.pendingClass(), !carried.hasAtLeast(Long.MIN_VALUE) && !reservationMaker.isAtHead(turn.task));
        if (hadRoom(turn)) {
            return TurnResult.SKIPPED;
        }
        nextPass.noteWithoutNode(turn.task);
        return TurnResult.CLASS_SKIPPED;
    }

    /** False if {@link #contend} would surely gain nothing, so that the batch need not be placed to find out. */
    private boolean mayContend(PendingCursor turn, QueueLimits.@Nullable Obstacle obstacle) {
        if (mode == Mode.IDLE_ONLY || (obstacle != null && obstacle.isHopeless())) {
            return false;
        }
        boolean mayPreempt = !skips.skipsPreemption(turn.pendingClass())
                && (obstacle == null || obstacle.yieldsToRoom())
                && context.preemption().mayHelp(turn.task);
        return mayPreempt
                || (obstacle == null
                        ? reservationMaker.mayReserve(turn.task)
                        : context.quotaReservations().mayReserve(turn.task, obstacle));
    }

    /**
     * Preempts for a blocked unit, or else reserves room for it. Returns {@link TurnResult#SKIPPED} if it does neither.
     */
    private TurnResult contend(PendingCursor turn, SchedulingUnit unit, QueueLimits.@Nullable Obstacle obstacle) {
        if (mode == Mode.IDLE_ONLY) {
            return TurnResult.SKIPPED;
        }
        if (!skips.skipsPreemption(turn.pendingClass())
                && unitScheduler.preempt(unit, turn.pendingClass().open())) {
            return TurnResult.PREEMPTED;
        }
        if (obstacle == null && reservationMaker.mayReserve(turn.task)) {
            return unitScheduler.reserve(unit) ? TurnResult.RESERVED : TurnResult.SKIPPED;
        }
        passOver(unit.first(), obstacle);
        return TurnResult.SKIPPED;
    }

    /** Tells backfill of a task that gets no room on nodes, so that later work cannot starve it. */
    private void passOver(int task, QueueLimits.@Nullable Obstacle obstacle) {
        if (mode == Mode.IDLE_ONLY) {
            return;
        }
        if (obstacle == null) {
            reservationMaker.passOver(task);
        } else {
            context.quotaReservations().reserve(task, filters.base(task), obstacle);
        }
    }

    private QueueLimits.@Nullable Obstacle obstacle(PendingCursor turn, int tasks) {
        QuotaCharge charge = ledger.requestOf(turn.task).charge().times(tasks);
        QuotaCharge drivers = ledger.tasks().is(turn.task, Task.Mark.DRIVER) ? charge : null;
        int asJobs = ledger.tasks().is(turn.task, Task.Mark.COUNTS_AS_JOB) ? tasks : 0;
        return limits.check(turn.job.number(), charge, drivers, asJobs, QueueLimits.Moment.NOW);
    }

    private boolean hadRoom(PendingCursor turn) {
        return capacityBounds.hadRoom(filters.base(turn.task));
    }

    private boolean isTooLarge(PendingJobTasks jobTasks) {
        return capacityBounds.isTooLarge(jobTasks, unitScheduler.roomGivenUp() + carried.timesSetAside());
    }
}
