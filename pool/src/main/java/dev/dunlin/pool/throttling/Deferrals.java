package dev.dunlin.pool.throttling;

import static java.util.Objects.requireNonNull;

import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.pool.lifecycle.ActiveJobs;
import dev.dunlin.pool.lifecycle.JobLifecycle;
import dev.dunlin.pool.lifecycle.JobListener;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Holds a job back until the time that it has asked for. */
public final class Deferrals implements JobListener {
    private final EnqueueTimer timer;

    public Deferrals(JobLifecycle lifecycle, ActiveJobs jobs) {
        timer = new EnqueueTimer(lifecycle, jobs);
    }

    @Override
    public Optional<String> holdsBack(PoolJob job) {
        return job.spec().rules().deferral();
    }

    @Override
    public void heldBack(PoolJob job) {
        timer.add(
                job.id(), Instant.ofEpochMilli(requireNonNull(job.spec().rules().notBefore())));
    }

    @Override
    public void beforeRound(Instant now) {
        timer.enqueueDue(now);
    }

    @Override
    public @Nullable Instant nextDue() {
        return timer.next();
    }
}
