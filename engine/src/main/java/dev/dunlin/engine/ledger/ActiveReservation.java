package dev.dunlin.engine.ledger;

import dev.dunlin.engine.cluster.Placement;
import dev.dunlin.engine.cluster.Reservation;
import dev.dunlin.engine.cluster.Task;
import java.util.ArrayList;
import java.util.List;

/** Room that is reserved for some waiting tasks of one job. Immutable, and equal only to itself. */
public final class ActiveReservation implements Comparable<ActiveReservation> {
    /**
     * One task's room. It names its node, whose number may change.
     *
     * @param duration for how long it is reserved; {@link Millis#NEVER} if that or its start is not known
     */
    public record Slot(ActiveReservation reservation, int task, String node, ResolvedRequest request, long duration) {}

    private final Reservation description;
    private final long start;
    private final long arrival;
    private final int job;
    private final int firstTask;
    private final boolean forPlaceholder;
    private final List<Slot> slots = new ArrayList<>();

    /**
     * Resolves a reservation's tasks in the ledger, without adding it.
     *
     * @param start the earliest that the room can be free; work that ends by then cannot be in the way
     */
    public ActiveReservation(Reservation description, long start, LedgerView ledger) {
        TaskTable tasks = ledger.tasks();
        this.description = description;
        this.start = start;
        for (Placement placement : description.placements()) {
            int task = tasks.numberOf(placement.task());
            long duration = isTimed() ? tasks.duration(task) : Millis.NEVER;
            slots.add(new Slot(this, task, placement.node(), ledger.requestOf(task), duration));
        }
        firstTask = firstTaskOf(slots, tasks);
        arrival = tasks.arrival(firstTask());
        job = tasks.job(firstTask());
        forPlaceholder = tasks.is(firstTask, Task.Mark.PLACEHOLDER);
    }

    /** Holds the room from now on, though its tasks are expected to start later, since victims may leave early. */
    public static ActiveReservation fromNow(
            List<Placement> placements, Reservation.Cause cause, long expected, LedgerView ledger) {
        return new ActiveReservation(
                new Reservation(placements, cause, Millis.instant(expected)), ledger.now(), ledger);
    }

    public Reservation description() {
        return description;
    }

    public long start() {
        return start;
    }

    /** One slot for each task, in an order in which the tasks can be placed. */
    public List<Slot> slots() {
        return slots;
    }

    public int job() {
        return job;
    }

    /** A placeholder only if all of its tasks are. */
    public int firstTask() {
        return firstTask;
    }

    /**
     * Whether it is a preemptor's or a replacement's. Such a reservation binds all other work, which can take the room
     * only by the right to evict its tasks.
     */
    public boolean isPromised() {
        return description.cause() == Reservation.Cause.PREEMPTION || isForReplacement();
    }

    public boolean isForReplacement() {
        return description.cause() == Reservation.Cause.REPLACEMENT || isForMove() || isForExpected();
    }

    /** Whether it holds room for the tasks that a running gang expects. */
    public boolean isForExpected() {
        return description.cause() == Reservation.Cause.EXPECTED;
    }

    public boolean isForMove() {
        return description.cause() == Reservation.Cause.MOVE;
    }

    /** Whether the task that is to have the room has yet to arrive. */
    public boolean isForPlaceholder() {
        return forPlaceholder;
    }

    /** Whether everything in its way is expected to have ended by {@link #start}. */
    public boolean isTimed() {
        return description.start() != null;
    }

    /** Earliest start first; no two reservations tie. */
    @Override
    public int compareTo(ActiveReservation other) {
        return start != other.start ? Long.compare(start, other.start) : Long.compare(arrival, other.arrival);
    }

    private static int firstTaskOf(List<Slot> slots, TaskTable tasks) {
        for (Slot slot : slots) {
            if (!tasks.is(slot.task(), Task.Mark.PLACEHOLDER)) {
                return slot.task();
            }
        }
        return slots.get(0).task();
    }
}
