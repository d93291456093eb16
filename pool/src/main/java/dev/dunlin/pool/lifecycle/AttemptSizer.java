package dev.dunlin.pool.lifecycle;

import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.runtime.backend.Outcome;

/** Decides what a job asks for when it runs again. */
public interface AttemptSizer {
    /** Whether the job has been stopped for memory, and is to be tried again with more. */
    boolean mayGrow(PoolJob job, Outcome outcome);

    /** A job whose status has this outcome in it, with its request for the next attempt. */
    PoolJob forNextAttempt(PoolJob job, Outcome outcome);
}
