package dev.dunlin.engine.ledger;

import dev.dunlin.engine.cluster.Task;
import it.unimi.dsi.fastutil.ints.IntArrays;
import java.util.Arrays;

/** The known tasks, waiting or placed, each numbered until it ends. */
public final class Tasks {
    public static final int NONE = -1;

    private Numbers numbers = new Numbers();
    private IdTable ids = new IdTable();
    private int[] shapes = {};
    private int[] priorities = {};
    private boolean[] daemons = {};
    private long[] arrivals = {};
    private int[] nodes = {};
    private long arrived;

    Tasks copy() {
        Tasks copy = new Tasks();
        copy.numbers = numbers.copy();
        copy.ids = ids.copy();
        copy.copyColumnsOf(this, shapes.length);
        copy.arrived = arrived;
        return copy;
    }

    public int numberOf(String id) {
        return ids.numberOf(id);
    }

    public String id(int task) {
        return ids.id(task);
    }

    public int shape(int task) {
        return shapes[task];
    }

    public int priority(int task) {
        return priorities[task];
    }

    public boolean isDaemon(int task) {
        return daemons[task];
    }

    /** Higher for tasks that are served first: by priority, and then daemons, which have only their own node. */
    public long rank(int task) {
        return 2L * priorities[task] + (daemons[task] ? 1 : 0);
    }

    /** Lower for tasks that were known earlier. */
    public long arrival(int task) {
        return arrivals[task];
    }

    /** The node that the task is charged to, or {@link Nodes#NONE}. */
    public int node(int task) {
        return nodes[task];
    }

    public int[] inArrivalOrder() {
        int[] tasks = ids.numbers();
        IntArrays.quickSort(tasks, (one, other) -> Long.compare(arrivals[one], arrivals[other]));
        return tasks;
    }

    /** Numbers a new task, or returns {@link #NONE} if the id is known. {@link #describe} must follow. */
    int add(String id) {
        int task = numbers.take();
        if (!ids.add(id, task)) {
            numbers.giveBack(task);
            return NONE;
        }
        if (task >= shapes.length) {
            copyColumnsOf(this, Math.max(16, 2 * task));
        }
        arrivals[task] = arrived++;
        nodes[task] = Nodes.NONE;
        return task;
    }

    void describe(int task, int shape, Task description) {
        shapes[task] = shape;
        priorities[task] = description.priority();
        daemons[task] = description.is(Task.Mark.DAEMON);
    }

    void setNode(int task, int node) {
        nodes[task] = node;
    }

    void remove(int task) {
        ids.remove(task);
        numbers.giveBack(task);
    }

    private void copyColumnsOf(Tasks source, int length) {
        shapes = Arrays.copyOf(source.shapes, length);
        priorities = Arrays.copyOf(source.priorities, length);
        daemons = Arrays.copyOf(source.daemons, length);
        arrivals = Arrays.copyOf(source.arrivals, length);
        nodes = Arrays.copyOf(source.nodes, length);
    }
}
