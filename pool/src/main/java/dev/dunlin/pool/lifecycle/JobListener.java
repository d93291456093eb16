package dev.dunlin.pool.lifecycle;

import dev.dunlin.engine.cluster.Task;
import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.pool.jobs.SubmissionInfo;
import dev.dunlin.runtime.policy.HostPolicy;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A feature that follows the jobs' life cycle, such as dependencies, sizing or flocking. {@link JobLifecycle} calls it
 * on the loop's thread. Only the methods that say so may ask the life cycle for further changes.
 */
public interface JobListener {
    /** The jobs that the last server left unfinished, before any of them is queued. */
    default void recovered(List<PoolJob> jobs) {}

    /** A new, recovered or retried submission has had its waiting jobs queued. It may change jobs. */
    default void admitted(SubmissionInfo info) {}

    /** A job's record has been written, whether or not its state differs. The engine has not been told yet. */
    default void changed(PoolJob before, PoolJob after) {}

    /** Why a waiting job is to be kept from the engine, if it is. Call {@link JobLifecycle#enqueue} when that ends. */
    default Optional<String> holdsBack(PoolJob job) {
        return Optional.empty();
    }

    /** This listener is the first that has kept a job from the engine. */
    default void heldBack(PoolJob job) {}

    /** A waiting job is about to go to the engine. Returns its task, with any restrictions of this listener's. */
    default Task enqueuing(PoolJob job, Task task) {
        return task;
    }

    /** A job has started, been held or finished, and so does not wait. */
    default void dequeued(PoolJob job) {}

    /** A running job is to stop. Whoever runs it must see to that, and may end its attempt at once. */
    default void stopping(PoolJob job, long graceMillis) {}

    /** A job has reached a final state. It may change jobs. */
    default void finished(PoolJob job) {}

    /** The engine has taken a new policy. */
    default void policyChanged(HostPolicy policy) {}

    /** A round is about to be run. It may change jobs. */
    default void beforeRound(Instant now) {}

    /** When it next has something to do before a round; null if only a change can give it something. */
    default @Nullable Instant nextDue() {
        return null;
    }
}
