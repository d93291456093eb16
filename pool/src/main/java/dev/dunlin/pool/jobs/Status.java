package dev.dunlin.pool.jobs;

import static java.util.Objects.requireNonNull;

import dev.dunlin.runtime.backend.Outcome;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What changes in a job's life.
 *
 * @param reason why it is held, is stopping, was requeued or did not succeed, or what its owner should know of its success
 * @param failures how many attempts have exited without success
 * @param run the latest attempt, if there has been one
 * @param lease if that was in another pool, or the job is another pool's
 */
public record Status(
        JobState state,
        Route route,
        String reason,
        int failures,
        @Nullable Run run,
        @Nullable Instant ended,
        @Nullable Lease lease,
        Past past) {
    /** How the reason begins of a job that has ended for what other jobs did. */
    public static final String NOT_RUN = "not run, because ";

    /** How the reason begins of a job that somebody has asked to start afresh. */
    public static final String REQUEUED = "requeued by ";

    /**
     * Its queue.
     *
     * @param named as its owner gave it, or empty
     * @param path as the policy took it
     */
    public record Route(String named, String path) {}

    /**
     * One attempt.
     *
     * @param gpus by their ids
     * @param cores by their numbers
     * @param next the state for which it is being stopped, or null if it is not
     */
    public record Run(
            int attempt,
            Instant started,
            List<String> gpus,
            List<Integer> cores,
            @Nullable JobState next,
            @Nullable Result result) {
        /** One that has nothing of this machine. */
        public static Run of(int attempt, Instant started, @Nullable JobState next) {
            return new Run(attempt, started, List.of(), List.of(), next, null);
        }

        public Run stoppingFor(JobState state) {
            return new Run(attempt, started, gpus, cores, state, result);
        }
    }

    /**
     * How an attempt ended, and what it used.
     *
     * @param peakBytes zero if it is not known
     * @param cause null in a record of format 1
     */
    public record Result(
            @Nullable Integer exitCode,
            @Nullable Integer signal,
            long peakBytes,
            long cpuMillis,
            Outcome.@Nullable Cause cause) {}

    /**
     * What a job's own policy may ask about its life so far.
     *
     * @param entered when it came into its state; null if it has been in it since it was submitted
     * @param hold of its present or latest hold
     * @param ranMillis of all the attempts that have ended
     */
    public record Past(@Nullable Instant entered, int holds, HoldCode hold, long ranMillis) {
        public static final Past NONE = new Past(null, 0, HoldCode.UNSPECIFIED, 0);
    }

    public Status in(JobState newState, String newReason, Instant now) {
        Past since = newState == state
                ? past
                : new Past(now, past.holds() + (newState == JobState.HELD ? 1 : 0), past.hold(), past.ranMillis());
        return new Status(newState, route, newReason, failures, run, newState.isFinal() ? now : null, lease, since);
    }

    public Status with(@Nullable Run newRun) {
        return new Status(state, route, reason, failures, newRun, ended, lease, past);
    }

    public Status with(Route newRoute) {
        return new Status(state, newRoute, reason, failures, run, ended, lease, past);
    }

    /** For a job that is held, or is about to be. */
    public Status with(HoldCode hold) {
        return with(new Past(past.entered(), past.holds(), hold, past.ranMillis()));
    }

    /** With its latest attempt ended. */
    public Status after(Instant started, Instant end, Result result) {
        Run last = requireNonNull(run);
        long millis = Math.max(0, Duration.between(started, end).toMillis());
        return with(new Run(last.attempt(), started, last.gpus(), last.cores(), null, result))
                .with(new Past(past.entered(), past.holds(), past.hold(), past.ranMillis() + millis));
    }

    public Status under(@Nullable Lease newLease) {
        return new Status(state, route, reason, failures, run, ended, newLease, past);
    }

    public Status noting(String note) {
        String longer = reason.isEmpty() || note.isEmpty() ? reason + note : reason + "; " + note;
        return new Status(state, route, longer, failures, run, ended, lease, past);
    }

    public Status withFailures(int count) {
        return new Status(state, route, reason, count, run, ended, lease, past);
    }

    public Status failedOnce() {
        return withFailures(failures + 1);
    }

    /** Whether it has ended for what other jobs did. */
    public boolean wasNotRun() {
        return state.isFinal() && reason.startsWith(NOT_RUN);
    }

    public int attempts() {
        return run == null ? 0 : run.attempt();
    }

    public @Nullable Result result() {
        return run == null ? null : run.result();
    }

    public @Nullable JobState next() {
        return run == null ? null : run.next();
    }

    private Status with(Past newPast) {
        return new Status(state, route, reason, failures, run, ended, lease, newPast);
    }
}
