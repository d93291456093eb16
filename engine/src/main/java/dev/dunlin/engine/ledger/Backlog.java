package dev.dunlin.engine.ledger;

import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntArrays;
import it.unimi.dsi.fastutil.longs.Long2IntOpenHashMap;
import java.util.Arrays;

/**
 * The waiting tasks, in lines. A line holds the tasks of one shape and rank in order of arrival, so a round's cost
 * follows the number of lines and not the number of tasks behind them.
 */
public final class Backlog {
    public static final int NONE = Chains.END;

    private final Tasks tasks;
    private Numbers numbers = new Numbers();
    private Long2IntOpenHashMap lineByKey = new Long2IntOpenHashMap();
    private Chains lines = new Chains();
    private IntArrayList lengths = new IntArrayList();
    private int[] lineOfTask = {};

    Backlog(Tasks tasks) {
        this.tasks = tasks;
    }

    Backlog copy(Tasks copiedTasks) {
        Backlog copy = new Backlog(copiedTasks);
        copy.numbers = numbers.copy();
        copy.lineByKey = lineByKey.clone();
        copy.lines = lines.copy();
        copy.lengths = lengths.clone();
        copy.lineOfTask = lineOfTask.clone();
        return copy;
    }

    /** Highest rank first, then by the arrival of their first tasks. */
    public int[] lines() {
        int[] sorted = lineByKey.values().toIntArray();
        IntArrays.quickSort(sorted, (one, other) -> {
            int byRank = Long.compare(tasks.rank(first(other)), tasks.rank(first(one)));
            return byRank != 0 ? byRank : Long.compare(tasks.arrival(first(one)), tasks.arrival(first(other)));
        });
        return sorted;
    }

    /** Every line's number is below this. */
    public int lineBound() {
        return lengths.size();
    }

    public int length(int line) {
        return lengths.getInt(line);
    }

    public int first(int line) {
        return lines.first(line);
    }

    public int next(int task) {
        return lines.next(task);
    }

    /** A task stays in its line until its placement is committed. */
    public int lineOf(int task) {
        return task < lineOfTask.length ? lineOfTask[task] : NONE;
    }

    void add(int task) {
        int line = lineByKey.getOrDefault(key(task), NONE);
        if (line == NONE) {
            line = numbers.take();
            lineByKey.put(key(task), line);
            lengths.size(Math.max(lengths.size(), line + 1));
        }
        if (task >= lineOfTask.length) {
            int known = lineOfTask.length;
            lineOfTask = Arrays.copyOf(lineOfTask, Math.max(16, 2 * task));
            Arrays.fill(lineOfTask, known, lineOfTask.length, NONE);
        }
        lineOfTask[task] = line;
        lines.insertAfter(line, predecessor(line, task), task);
        lengths.set(line, length(line) + 1);
    }

    void remove(int task) {
        int line = lineOf(task);
        if (line == NONE) {
            return;
        }
        lineOfTask[task] = NONE;
        lines.remove(line, task);
        lengths.set(line, length(line) - 1);
        if (length(line) == 0) {
            lineByKey.remove(key(task));
            numbers.giveBack(line);
        }
    }

    /** Searches from both ends, as new tasks belong at the back and requeued ones near the front. */
    private int predecessor(int line, int task) {
        int front = lines.first(line);
        int back = lines.last(line);
        while (back != NONE && tasks.arrival(back) > tasks.arrival(task)) {
            if (tasks.arrival(front) > tasks.arrival(task)) {
                return lines.previous(front);
            }
            front = lines.next(front);
            back = lines.previous(back);
        }
        return back;
    }

    private long key(int task) {
        return (tasks.rank(task) << (Integer.SIZE - 1)) | tasks.shape(task);
    }
}
