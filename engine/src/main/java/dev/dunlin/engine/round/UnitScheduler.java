package dev.dunlin.engine.round;

import dev.dunlin.engine.backfill.ReservationMaker;
import dev.dunlin.engine.backfill.ReservationPlanner;
import dev.dunlin.engine.cluster.Reservation;
import dev.dunlin.engine.gangs.GangPlacer;
import dev.dunlin.engine.gangs.SchedulingUnit;
import dev.dunlin.engine.ledger.ActiveReservation;
import dev.dunlin.engine.ledger.Ledger;
import dev.dunlin.engine.ledger.ResolvedRequest;
import dev.dunlin.engine.preemption.Preemption;
import dev.dunlin.engine.queues.QueueLimits;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What a unit does in its turn: start if it can, else preempt if it may, else reserve room if it has earned that. */
final class UnitScheduler {
    private final Ledger ledger;
    private final QueueLimits limits;
    private final GangPlacer gangs;
    private final ExpectedRoom expectedRoom;
    private final LentRoom lentRoom;
    private final Preemption preemption;
    private final ReservationPlanner planner;
    private final ReservationMaker reservationMaker;

    /** Whether some reservation might now do better. */
    private boolean stale;

    private int roomGivenUp;
    private final Set<ResolvedRequest> withoutFreeRoom = new HashSet<>();

    UnitScheduler(
            Ledger ledger,
            QueueLimits limits,
            GangPlacer gangs,
            ExpectedRoom expectedRoom,
            LentRoom lentRoom,
            Preemption preemption,
            ReservationPlanner planner,
            ReservationMaker reservationMaker) {
        this.ledger = ledger;
        this.limits = limits;
        this.gangs = gangs;
        this.expectedRoom = expectedRoom;
        this.lentRoom = lentRoom;
        this.preemption = preemption;
        this.planner = planner;
        this.reservationMaker = reservationMaker;
    }

    /** Learns whether the reservations have gone stale since they were planned. Call it before scheduling any. */
    void readStaleness() {
        stale = ledger.takeStaleness();
    }

    /** Grows whenever a reservation or a victim gives up room, which may let in a task that has had its turn. */
    int roomGivenUp() {
        return roomGivenUp;
    }

    boolean start(SchedulingUnit unit) {
        return expectedRoom.start(unit);
    }

    /** Makes room by preemption, unless lent room will do. Returns whether the unit has then started or has a reservation. */
    boolean preempt(SchedulingUnit unit, int tasksAhead) {
        if (lentRoom.withUnclaimed(unit, () -> start(unit))) {
            return true;
        }
        if (!unit.expected(ledger).isEmpty()) {
            return preemptForMembers(unit);
        }
        ActiveReservation reservation = preemption.mayHelp(unit.first()) ? preemption.makeRoom(unit, tasksAhead) : null;
        if (reservation == null) {
            return false;
        }
        // The victims may leave more than the unit needs.
        giveUpRoom();
        // Room that was only reserved for another preemptor is free at once.
        ledger.unreserve(reservation);
        if (!startOn(unit, reservation)) {
            ledger.reserve(reservation);
        }
        return true;
    }

    /** Reserves room for later and returns whether it did. A unit that a limit holds back gets none. */
    boolean reserve(SchedulingUnit unit) {
        return unit.obstacle(limits, QueueLimits.Moment.LATER) == null && reservationMaker.reserve(unit);
    }

    /**
     * Restores a reservation that was set aside, or plans another if it will no longer do. Returns the one that stands,
     * or null.
     */
    @Nullable
    ActiveReservation putBack(ActiveReservation reservation) {
        SchedulingUnit unit = SchedulingUnit.of(ledger, reservation);
        ActiveReservation kept = null;
        // Work of a higher priority may have used up a limit or cap meanwhile.
        if (unit.obstacle(limits, QueueLimits.Moment.LATER) == null) {
            kept = planner.isStillValid(reservation) ? reservation : reservationMaker.replan(unit, reservation);
        }
        if (kept != null) {
            ledger.reserve(kept);
        }
        if (kept != reservation) {
            giveUpRoom();
        }
        return kept;
    }

    /**
     * Starts, out of turn, the preemptors whose room has come free on nodes where tasks are still terminating. Other
     * work would count those terminations as room enough for them, so a stream of slow ones could keep a preemptor
     * waiting for ever.
     */
    void startWaitingPreemptors() {
        if (ledger.terminations().isEmpty()) {
            return;
        }
        for (ActiveReservation reservation : List.copyOf(ledger.reservations().all())) {
            if (reservation.description().cause() == Reservation.Cause.PREEMPTION
                    && reservation.slots().stream().anyMatch(this::hasTerminatingTasks)) {
                int mark = ledger.mark();
                ledger.unreserve(reservation);
                SchedulingUnit unit = SchedulingUnit.of(ledger, reservation);
                if (gangs.completes(unit) && startOn(unit, reservation)) {
                    giveUpRoom();
                } else {
                    ledger.undoTo(mark);
                }
            }
        }
    }

    /** Starts, keeps or replans a reservation of an earlier round, and returns whether its tasks have started. */
    boolean scheduleReserved(ActiveReservation reservation) {
        boolean due = reservation.start() <= ledger.now();
        if (!due && !stale && !preemption.mayHelp(reservation.firstTask())) {
            reservationMaker.keep(reservation);
            return false;
        }
        ledger.unreserve(reservation);
        SchedulingUnit unit = SchedulingUnit.of(ledger, reservation);
        // The gang may have lost or gained members since the reservation.
        boolean whole = gangs.completes(unit);
        if (whole && startOn(unit, reservation)) {
            if (!due) {
                giveUpRoom();
            }
            return true;
        }
        boolean promised = whole
                && reservation.isPromised()
                && unit.obstacle(limits, QueueLimits.Moment.PROMISED_LATER) == null
                && planner.isStillValid(reservation);
        boolean started = whole && (promised ? startSooner(unit) : start(unit));
        if (promised && !started) {
            ledger.reserve(reservation);
        } else if (started || !whole || !reserveAgain(unit, reservation)) {
            giveUpRoom();
        }

        return started || ledger.tasks().isTentative(unit.first());
    }

    /** Starts a reservation's tasks now, wherever there is room, or else leaves it as it is. Returns whether they have started. */
    boolean startInstead(ActiveReservation reservation) {
        int mark = ledger.mark();
        ledger.unreserve(reservation);
        SchedulingUnit unit = SchedulingUnit.of(ledger, reservation);
        if (gangs.completes(unit) && start(unit)) {
            giveUpRoom();
            return true;
        }
        ledger.undoTo(mark);
        return false;
    }

    /** A preemptor has its room coming, so it does not look where another like it has looked in vain in this round. */
    private boolean startSooner(SchedulingUnit unit) {
        ResolvedRequest request = ledger.requestOf(unit.first());
        boolean alone = unit.size() == 1;
        boolean started = !(alone && withoutFreeRoom.contains(request)) && start(unit);
        if (alone && !started) {
            withoutFreeRoom.add(request);
        }
        return started;
    }

    /**
     * Preempts or reserves again for a unit that could not start. Returns whether its reservation is just as it was.
     */
    private boolean reserveAgain(SchedulingUnit unit, ActiveReservation reservation) {
        return !preempt(unit, 1)
                && !reservation.isPromised()
                && unit.obstacle(limits, QueueLimits.Moment.LATER) == null
                && reservationMaker.renew(unit, reservation);
    }

    /**
     * Nobody is evicted for a task that may never come. If evictions could make room for all that a gang needs, its
     * members go ahead, and the later ones preempt for themselves.
     */
    private boolean preemptForMembers(SchedulingUnit unit) {
        SchedulingUnit members = unit.withoutExpected(ledger);
        if (!preemption.mayHelp(unit.first())
                || !preemption.couldMakeRoom(unit)
                || !(start(members) || preempt(members, 1))) {
            return false;
        }
        expectedRoom.holdFreeRoom(unit.job());
        return true;
    }

    private boolean hasTerminatingTasks(ActiveReservation.Slot slot) {
        return ledger.tasksOn(ledger.nodes().numberOf(slot.node())).intStream().anyMatch(ledger.tasks()::isTerminating);
    }

    private boolean startOn(SchedulingUnit unit, ActiveReservation reservation) {
        return unit.obstacle(limits, QueueLimits.Moment.NOW.forReservation(reservation)) == null
                && gangs.startOn(reservation);
    }

    private void giveUpRoom() {
        roomGivenUp++;
        stale = true;
    }
}
