package dev.dunlin.pool.scheduling;

import dev.dunlin.pool.jobs.JobPolicy;
import dev.dunlin.pool.jobs.JobState;
import dev.dunlin.pool.jobs.PoolJob;
import java.util.Objects;

/** What an owner can do to jobs. */
public enum Action {
    HOLD("Held"),
    RELEASE("Released"),
    REMOVE("Removed"),
    MOVE("Moved"),
    EDIT("Edited"),
    RETRY("Retried"),
    REQUEUE("Requeued"),
    SIGNAL("Signalled");

    private final String done;

    Action(String done) {
        this.done = done;
    }

    /** A job that is being stopped counts as being in the state that it is stopped for. */
    public boolean appliesTo(PoolJob job) {
        JobState state = Objects.requireNonNullElse(job.status().next(), job.state());
        return state != JobState.REMOVED
                && switch (this) {
                    // A person's hold replaces one that the job could release itself from.
                    case HOLD -> state != JobState.HELD || JobPolicy.mayRelease(job);
                    case RELEASE -> state == JobState.HELD;
                    case REMOVE, MOVE -> true;
                    case EDIT -> job.state() != JobState.RUNNING && !job.isWorkflow() && !job.isGuest();
                    case RETRY -> state == JobState.FAILED && !job.isGuest();
                    case REQUEUE ->
                        state == JobState.RUNNING
                                && !job.isWorkflow()
                                && !job.spec().rules().runsOnce();
                    case SIGNAL -> job.runsHere();
                };
    }

    public String done() {
        return done;
    }
}
