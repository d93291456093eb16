package dev.dunlin.engine.ledger;

import dev.dunlin.engine.cluster.DeviceAllocation;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntOpenHashSet;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/** The tentative changes of a round, in order, with what it takes to undo each. */
final class UndoLog {
    // A step is four ints: a kind, a task and two operands. Searches make and undo millions of steps, so the common
    // kinds allocate nothing. A kind that is not negative is the node from which the task was lifted.
    private static final int STEP = 4;
    private static final int PLACED = -1;
    private static final int MOVED = -2;
    private static final int RESERVED = -3;
    private static final int UNRESERVED = -4;
    private static final int SPENT = -5;
    private static final int ANTICIPATED = -6;
    private static final int OTHER = -7;

    private final Ledger ledger;
    private final IntArrayList steps = new IntArrayList();
    private final List<ActiveReservation> reservations = new ArrayList<>();
    private final List<@Nullable String> partitions = new ArrayList<>();
    private final List<List<DeviceAllocation>> liftedDevices = new ArrayList<>();
    private final List<Runnable> undoActions = new ArrayList<>();

    /** No mark that is still in use lies beyond this one. */
    private int latestMark;

    UndoLog(Ledger ledger) {
        this.ledger = ledger;
    }

    int mark() {
        latestMark = steps.size();
        return latestMark;
    }

    /** @param moved whether this round had placed the task before */
    void placed(int task, boolean moved) {
        add(moved ? MOVED : PLACED, task, 0, 0);
    }

    /** @param previous the task before it in its node's list */
    void lifted(int task, int node, int previous, List<DeviceAllocation> devices) {
        add(node, task, previous, devices.size());
        if (!devices.isEmpty()) {
            liftedDevices.add(devices);
        }
    }

    void reserved(ActiveReservation reservation, boolean made) {
        add(made ? RESERVED : UNRESERVED, TaskTable.NONE, 0, 0);
        reservations.add(reservation);
    }

    void spent(int task, int evictions) {
        add(SPENT, task, evictions, 0);
    }

    void anticipated(int task, @Nullable String partition, int times) {
        add(ANTICIPATED, task, times, partitions.size());
        partitions.add(partition);
    }

    /** Logs a change that is too rare to deserve a kind of its own. */
    void changed(Runnable undo) {
        add(OTHER, TaskTable.NONE, 0, 0);
        undoActions.add(undo);
    }

    /** Every reservation that this round has made or given up, once for each time. */
    List<ActiveReservation> reservations() {
        return reservations;
    }

    void undoTo(int mark) {
        while (steps.size() > mark) {
            int second = steps.popInt();
            int first = steps.popInt();
            int task = steps.popInt();
            int kind = steps.popInt();
            switch (kind) {
                case PLACED, MOVED -> ledger.undoPlace(task, kind == MOVED);
                case RESERVED, UNRESERVED ->
                    ledger.setReserved(reservations.remove(reservations.size() - 1), kind == UNRESERVED);
                case SPENT -> ledger.budgets().spend(ledger.tasks().description(task), -first);
                case ANTICIPATED -> ledger.postAnticipated(task, partitions.remove(second), -first);
                case OTHER -> undoActions.remove(undoActions.size() - 1).run();
                default ->
                    ledger.undoLift(
                            task,
                            kind,
                            first,
                            second == 0 ? List.of() : liftedDevices.remove(liftedDevices.size() - 1));
            }
        }
    }

    /** Undoes only the anticipated charges since the mark. Their steps stay, emptied, if a later mark needs them. */
    void undoAnticipatedSince(int mark) {
        for (int step = mark; step < steps.size(); step += STEP) {
            if (steps.getInt(step) == ANTICIPATED) {
                int times = steps.set(step + 2, 0);
                ledger.postAnticipated(steps.getInt(step + 1), partitions.get(steps.getInt(step + 3)), -times);
            }
        }
        while (steps.size() > latestMark && steps.getInt(steps.size() - STEP) == ANTICIPATED) {
            steps.size(steps.size() - STEP);
            partitions.remove(partitions.size() - 1);
        }
    }

    void forEachPlacedSince(int mark, IntConsumer action) {
        for (int step = mark; step < steps.size(); step += STEP) {
            if (steps.getInt(step) == PLACED) {
                action.accept(steps.getInt(step + 1));
            }
        }
    }

    boolean hasMovedEarlierTaskSince(int mark) {
        IntOpenHashSet later = new IntOpenHashSet();
        forEachPlacedSince(mark, later::add);
        for (int step = mark; step < steps.size(); step += STEP) {
            if (steps.getInt(step) == MOVED && !later.contains(steps.getInt(step + 1))) {
                return true;
            }
        }
        return false;
    }

    int stepCount() {
        return steps.size() / STEP;
    }

    void clear() {
        steps.clear();
        reservations.clear();
        partitions.clear();
        undoActions.clear();
        liftedDevices.clear();
    }

    private void add(int kind, int task, int first, int second) {
        steps.add(kind);
        steps.add(task);
        steps.add(first);
        steps.add(second);
    }
}
