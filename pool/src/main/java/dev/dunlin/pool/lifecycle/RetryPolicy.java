package dev.dunlin.pool.lifecycle;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.dunlin.classad.ClassAd;
import dev.dunlin.classad.ClassAdException;
import dev.dunlin.classad.Expression;
import dev.dunlin.engine.cluster.Amounts;
import dev.dunlin.engine.cluster.Resources;
import dev.dunlin.pool.jobs.HoldCode;
import dev.dunlin.pool.jobs.JobAd;
import dev.dunlin.pool.jobs.JobPolicy;
import dev.dunlin.pool.jobs.JobSpec;
import dev.dunlin.pool.jobs.JobState;
import dev.dunlin.pool.jobs.Lease;
import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.pool.jobs.Status;
import dev.dunlin.runtime.backend.Outcome;
import java.time.Instant;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** What the end of an attempt means for its job. */
public final class RetryPolicy {
    private static final String RERUN = "run again because ";
    private static final String RELEASE = "; release it to run it again";

    private RetryPolicy() {}

    /**
     * A running job's status once its attempt has ended, here or in another pool.
     *
     * @param mayGrow whether it would get more memory for another attempt
     */
    static Status after(PoolJob job, Outcome outcome, boolean mayGrow) {
        Status status = byCause(job, outcome, mayGrow);
        if (!job.isAway()) {
            return status;
        }
        boolean failedThere = outcome.cause() == Outcome.Cause.EXITED && status.state() == JobState.FAILED;
        return status.under(job.lease().in(Lease.Phase.OVER))
                .noting(
                        failedThere
                                ? "it ran in the pool " + job.lease().peer()
                                        + ", with only the files and variables that it named"
                                : "");
    }

    private static Status byCause(PoolJob job, Outcome outcome, boolean mayGrow) {
        Status status = measured(job, outcome);
        Instant end = Instant.ofEpochMilli(outcome.endedMillis());
        JobState next = job.status().next();
        String detail = outcome.detail();
        Function<String, Status> again = reason ->
                next == null ? status.in(JobState.WAITING, reason, end) : status.in(next, status.reason(), end);
        Function<String, Status> cutShort =
                reason -> job.spec().rules().runsOnce() && again.apply(reason).state() == JobState.WAITING
                        ? status.in(
                                JobState.FAILED,
                                again.apply(reason).reason().replace(RERUN, "") + ", and it must not run twice",
                                end)
                        : again.apply(reason);
        BiFunction<String, HoldCode, Status> held = (reason, code) -> next == JobState.REMOVED
                ? again.apply("")
                : status.in(JobState.HELD, reason, end).with(code);
        // HTCondor holds such a job, and only a job that can release itself counts on that.
        BiFunction<String, HoldCode, Status> failed = (reason, code) -> JobPolicy.PERIODIC_RELEASE.isSetFor(job)
                        || (code.equals(HoldCode.OUT_OF_MEMORY)
                                && !job.spec().rules().memorySteps().isEmpty())
                ? held.apply(reason, code)
                : status.in(JobState.FAILED, reason, end);
        if (next == JobState.WAITING && status.reason().startsWith(Status.REQUEUED)) {
            // A job that requeues itself may exit before it is stopped.
            return again.apply("");
        }
        return switch (outcome.cause()) {
            case EXITED -> exited(job.with(status), outcome, again, held).noting(detail);
            case STOPPED -> cutShort.apply(detail.isEmpty() ? "it was stopped" : detail);
            case LOST -> cutShort.apply(RERUN + (detail.isEmpty() ? "it was lost with its supervisor" : detail));
            case LEASE_OVER -> cutShort.apply(RERUN + "its lease ran out");
            case OUTPUT_LOST -> held.apply(detail + RELEASE, HoldCode.OUTPUT_LOST);
            case UNOBSERVED ->
                held.apply(
                        "its supervisor was killed, so its exit status is unknown"
                                + (detail.isEmpty() ? "" : "; " + detail) + RELEASE,
                        HoldCode.UNSPECIFIED);
            case NOT_STARTED -> failed.apply("could not start: " + detail, HoldCode.NOT_STARTED);
            case MEMORY_LIMIT -> {
                String limit =
                        Amounts.format(Resources.MEMORY, job.spec().request().memoryBytes());
                Status retried = again.apply("retrying with more memory after going over " + limit);
                yield !mayGrow
                        ? failed.apply("stopped for going over its memory limit of " + limit, HoldCode.OUT_OF_MEMORY)
                                .noting(detail)
                        : job.spec().request().memoryExpression() == null ? retried : retried.failedOnce();
            }
            case TIME_LIMIT ->
                failed.apply(
                                "stopped at its time limit of "
                                        + job.spec().handling().allowedSeconds() + "s",
                                HoldCode.OUT_OF_TIME)
                        .noting(detail);
        };
    }

    /** The job's status with the attempt's result recorded, and its state unchanged. */
    public static Status measured(PoolJob job, Outcome outcome) {
        return job.status()
                .after(
                        Instant.ofEpochMilli(outcome.startedMillis()),
                        Instant.ofEpochMilli(outcome.endedMillis()),
                        new Status.Result(
                                outcome.exitCode(),
                                outcome.signal(),
                                outcome.peakBytes(),
                                outcome.userMillis() + outcome.systemMillis(),
                                outcome.cause()));
    }

    /** The reason that a job keeps into its next attempt: that it was rerun, since a lost attempt may have done all its work. */
    public static String lastingReasonOf(PoolJob job) {
        return job.status().reason().startsWith(RERUN) ? job.status().reason() : "";
    }

    /** For a job that another pool has not started after all, which then has had one attempt less. */
    static Status afterDecline(PoolJob job) {
        Status.Run run = requireNonNull(job.status().run());
        return job.status()
                .in(
                        requireNonNullElse(run.next(), JobState.WAITING),
                        job.status().reason(),
                        Instant.now())
                .with(run.attempt() == 1 ? null : Status.Run.of(run.attempt() - 1, run.started(), null))
                .under(null);
    }

    /** A guest is never tried again here. Its own pool decides, and learns nothing of the jobs that it made way for. */
    static Status forGuest(PoolJob guest, Status status, @Nullable Outcome outcome) {
        Outcome told = outcome == null || guest.lease().phase() == Lease.Phase.GRANTED
                ? null
                : outcome.cause() != Outcome.Cause.STOPPED
                        ? outcome
                        : Outcome.of(
                                outcome.attempt(),
                                Outcome.Cause.STOPPED,
                                guest.status().next() == JobState.WAITING
                                        ? "it was evicted in the other pool"
                                        : "it was stopped in the other pool");
        return (status.state().isFinal() ? status : status.in(JobState.REMOVED, status.reason(), Instant.now()))
                .under(guest.lease().endedWith(told));
    }

    private static Status exited(
            PoolJob job, Outcome outcome, Function<String, Status> again, BiFunction<String, HoldCode, Status> held) {
        Instant end = Instant.ofEpochMilli(outcome.endedMillis());
        boolean succeeded = job.spec().isSuccess(outcome.exitCode());
        String how = outcome.exitCode() == null
                ? "ended by signal " + outcome.signal()
                : "exit status " + outcome.exitCode();
        PoolJob counted = succeeded ? job : job.with(job.status().failedOnce());
        ClassAd ad = JobPolicy.ON_EXIT_HOLD.isSetFor(job) ? JobAd.of(counted) : new ClassAd();
        Status status;
        if (JobPolicy.ON_EXIT_HOLD.holds(ad)) {
            status = held.apply(
                    JobPolicy.ON_EXIT_HOLD.reasonFor(ad) + " (" + how + ")", JobPolicy.ON_EXIT_HOLD.codeFor(ad));
        } else if (!leavesTheQueue(counted, succeeded)) {
            status = again.apply("retrying after " + how);
        } else {
            status = job.status()
                    .in(succeeded ? JobState.SUCCEEDED : JobState.FAILED, succeeded ? lastingReasonOf(job) : how, end);
        }
        return status.withFailures(counted.status().failures());
    }

    /** As in HTCondor, {@code on_exit_remove} can only end the retries of a job that has some. */
    private static boolean leavesTheQueue(PoolJob job, boolean succeeded) {
        JobSpec.Retries retries = job.spec().handling().retries();
        JobPolicy own = JobPolicy.ON_EXIT_REMOVE;
        if (retries == null) {
            return !own.isSetFor(job) || !own.isFalse(JobAd.of(job));
        }
        return succeeded
                || job.status().failures() > retries.most()
                || holds(retries.until(), job)
                || (own.isSetFor(job) && own.holds(JobAd.of(job)));
    }

    private static boolean holds(@Nullable String condition, PoolJob job) {
        try {
            return condition != null
                    && Expression.parse(condition).evaluate(JobAd.of(job)).isTrue();
        } catch (ClassAdException pastALimit) {
            return true;
        }
    }
}
