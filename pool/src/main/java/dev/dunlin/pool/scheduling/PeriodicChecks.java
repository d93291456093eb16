package dev.dunlin.pool.scheduling;

import dev.dunlin.classad.ClassAd;
import dev.dunlin.pool.jobs.HoldCode;
import dev.dunlin.pool.jobs.JobAd;
import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.jobs.JobPolicy;
import dev.dunlin.pool.jobs.JobState;
import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.pool.jobs.SubmissionInfo;
import dev.dunlin.pool.lifecycle.ActiveJobs;
import dev.dunlin.pool.lifecycle.JobLifecycle;
import dev.dunlin.pool.lifecycle.JobListener;
import dev.dunlin.runtime.backend.Backend;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Applies {@code periodic_hold}, {@code periodic_release} and {@code periodic_remove}, about once a second. */
final class PeriodicChecks implements JobListener {
    private static final Duration INTERVAL = Duration.ofSeconds(1);

    /** Of the jobs that do not run, so many are checked each time, which keeps a long queue from taking the loop. */
    private static final int MOST_IDLE_CHECKS = 1_000;

    private final JobLifecycle lifecycle;
    private final ActiveJobs jobs;
    private final Function<JobId, Optional<Backend.Use>> uses;
    private final Set<JobId> running = new LinkedHashSet<>();

    /** The one that has gone longest unchecked comes first. */
    private final Set<JobId> idle = new LinkedHashSet<>();

    private Instant next = Instant.EPOCH;

    PeriodicChecks(JobLifecycle lifecycle, ActiveJobs jobs, Function<JobId, Optional<Backend.Use>> uses) {
        this.lifecycle = lifecycle;
        this.jobs = jobs;
        this.uses = uses;
    }

    @Override
    public void admitted(SubmissionInfo info) {
        jobs.within(JobId.whole(info.number())).forEach(job -> changed(job, job));
    }

    @Override
    public void changed(PoolJob before, PoolJob job) {
        if (JobPolicy.isPeriodic(job)) {
            running.remove(job.id());
            idle.remove(job.id());
            if (!job.state().isFinal()) {
                (job.state() == JobState.RUNNING ? running : idle).add(job.id());
            }
        }
    }

    @Override
    public void beforeRound(Instant now) {
        // A clock that has been set back must not suspend the checks.
        if (now.isBefore(next) && now.plus(INTERVAL).isAfter(next)) {
            return;
        }
        next = now.plus(INTERVAL);
        List<JobId> turn = idle.stream().limit(MOST_IDLE_CHECKS).toList();
        turn.forEach(idle::remove);
        idle.addAll(turn);
        Stream.concat(running.stream(), turn.stream())
                .toList()
                .forEach(id -> Optional.ofNullable(jobs.get(id)).ifPresent(this::check));
    }

    @Override
    public @Nullable Instant nextDue() {
        return running.isEmpty() && idle.isEmpty() ? null : next;
    }

    private void check(PoolJob job) {
        if (job.isStopping()) {
            return;
        }
        ClassAd ad = JobAd.of(job);
        uses.apply(job.id()).ifPresent(use -> JobAd.putUse(ad, use.peakBytes(), use.cpuMillis()));
        boolean held = job.state() == JobState.HELD;
        if (!held && JobPolicy.PERIODIC_HOLD.holds(ad)) {
            lifecycle.hold(job, JobPolicy.PERIODIC_HOLD.reasonFor(ad), JobPolicy.PERIODIC_HOLD.codeFor(ad));
        } else if (held
                && !job.status().past().hold().equals(HoldCode.BY_A_USER)
                && JobPolicy.PERIODIC_RELEASE.holds(ad)) {
            lifecycle.requestState(job, JobState.WAITING, "released by its periodic_release", 0);
        } else if (JobPolicy.PERIODIC_REMOVE.holds(ad)) {
            lifecycle.requestState(job, JobState.REMOVED, JobPolicy.PERIODIC_REMOVE.reasonFor(ad), job.graceMillis());
        }
    }
}
