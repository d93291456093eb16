package dev.dunlin.pool.jobs;

import dev.dunlin.runtime.backend.Attempt;

/** One job at one moment. To the engine it is a task. */
public record PoolJob(JobId id, Origin origin, JobSpec spec, Status status) {
    public PoolJob with(Status newStatus) {
        return new PoolJob(id, origin, spec, newStatus);
    }

    public JobState state() {
        return status.state();
    }

    public Attempt attempt() {
        return new Attempt(id.toString(), status.attempts());
    }
}
