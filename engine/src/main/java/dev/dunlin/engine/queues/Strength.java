package dev.dunlin.engine.queues;

import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.ledger.Tasks;

/** A task's standing across all queues, as one number: critical work, then guaranteed work, then rank. */
public final class Strength {
    private static final long GUARANTEED = 1L << 40;
    private static final long CRITICAL = 1L << 42;

    private Strength() {}

    /** A guarantee adds nothing to critical work. */
    public static long of(Tasks tasks, int task, boolean guaranteed) {
        return tasks.rank(task) + (tasks.is(task, Task.Mark.CRITICAL) ? CRITICAL : guaranteed ? GUARANTEED : 0);
    }
}
