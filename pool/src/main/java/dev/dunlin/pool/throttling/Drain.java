package dev.dunlin.pool.throttling;

import static java.util.Objects.requireNonNull;

import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.constraints.Constraint;
import dev.dunlin.engine.text.Phrases;
import dev.dunlin.pool.jobs.JobSpec;
import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.pool.lifecycle.ActiveJobs;
import dev.dunlin.pool.lifecycle.JobLifecycle;
import dev.dunlin.pool.lifecycle.JobListener;
import dev.dunlin.pool.store.JobStore;
import dev.dunlin.pool.translation.TaskTranslator;
import dev.dunlin.runtime.loop.Loop;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Empties the machine: a job starts only if it is expected to end by the given time. No running job is stopped. */
public final class Drain implements JobListener {
    private final JobLifecycle lifecycle;
    private final JobStore store;
    private final EnqueueTimer lastChances;
    private @Nullable Instant by;
    private boolean cordoned;

    public Drain(JobLifecycle lifecycle, ActiveJobs jobs, JobStore store) {
        this.lifecycle = lifecycle;
        this.store = store;
        lastChances = new EnqueueTimer(lifecycle, jobs);
    }

    /** Null unless the machine is being drained. */
    public @Nullable Instant by() {
        return by;
    }

    /**
     * Sets when the machine is to be empty.
     *
     * @param time null to resume
     */
    public void set(@Nullable Instant time) {
        store.setDrainBy(time);
        by = time;
        lastChances.clear();
        lifecycle.enqueueAll();
    }

    /** Why a job must not start here now, if the drain is in its way. */
    public Optional<String> obstacleTo(JobSpec job) {
        if (by == null) {
            return Optional.empty();
        }
        Long seconds = job.handling().expectedSeconds();
        Instant now = Instant.now();
        if (!by.isAfter(now)) {
            return Optional.of("the machine is drained until its administrator runs 'dunlin resume'");
        }
        return seconds != null && now.plusSeconds(seconds).isBefore(by)
                ? Optional.empty()
                : Optional.of("the machine is to be drained by " + Phrases.time(by) + ", and the job "
                        + (seconds == null ? "has no duration or time limit" : "would not end by then"));
    }

    @Override
    public void recovered(List<PoolJob> unfinished) {
        by = store.drainBy();
    }

    @Override
    public Task enqueuing(PoolJob job, Task task) {
        Optional<String> obstacle = obstacleTo(job.spec());
        if (by != null && obstacle.isEmpty()) {
            lastChances.add(
                    job.id(),
                    by.minusSeconds(requireNonNull(job.spec().handling().expectedSeconds())));
        }
        return obstacle.map(why -> TaskTranslator.blocked(task, Constraint.Blocked.Cause.MISSING_DEPENDENCY, why))
                .orElse(task);
    }

    @Override
    public void beforeRound(Instant now) {
        lastChances.enqueueDue(now);
        if (cordoned != (by != null && !by.isAfter(now))) {
            cordoned = !cordoned;
            lifecycle.cordon(cordoned);
            lifecycle.enqueueAll();
        }
    }

    @Override
    public @Nullable Instant nextDue() {
        return Loop.earlier(lastChances.next(), cordoned ? null : by);
    }
}
