package dev.dunlin.simulator.workloads;

import dev.dunlin.engine.cluster.Owner;

/**
 * A job that arrives, runs for a time and ends. With more than one task it is a gang.
 *
 * @param declaredMillis the run time that the engine is told, or {@link #UNDECLARED}
 */
public record TimedJob(
        String id,
        Owner owner,
        int priority,
        int tasks,
        int coresPerTask,
        long arrivalMillis,
        long runMillis,
        long declaredMillis) {
    public static final long UNDECLARED = -1;

    public long cores() {
        return (long) tasks * coresPerTask;
    }

    public double coreMillis() {
        return (double) cores() * runMillis;
    }

    TimedJob as(String newId) {
        return new TimedJob(newId, owner, priority, tasks, coresPerTask, arrivalMillis, runMillis, declaredMillis);
    }

    TimedJob withTimes(long arrival, long declared) {
        return new TimedJob(id, owner, priority, tasks, coresPerTask, arrival, runMillis, declared);
    }
}
