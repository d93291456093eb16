package dev.dunlin.pool.jobs;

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
        @Nullable Lease lease) {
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
     * @param next the state for which it is being stopped, or null if it is not
     */
    public record Run(
            int attempt,
            Instant started,
            List<String> gpus,
            @Nullable JobState next,
            @Nullable Result result) {
        public Run stoppingFor(JobState state) {
            return new Run(attempt, started, gpus, state, result);
        }
    }

    /**
     * How an attempt ended, and what it used.
     *
     * @param peakBytes zero if it is not known
     */
    public record Result(
            @Nullable Integer exitCode, @Nullable Integer signal, long peakBytes, long cpuMillis) {}

    public Status in(JobState newState, String newReason, Instant now) {
        return new Status(newState, route, newReason, failures, run, newState.isFinal() ? now : null, lease);
    }

    public Status with(@Nullable Run newRun) {
        return new Status(state, route, reason, failures, newRun, ended, lease);
    }

    public Status with(Route newRoute) {
        return new Status(state, newRoute, reason, failures, run, ended, lease);
    }

    public Status under(@Nullable Lease newLease) {
        return new Status(state, route, reason, failures, run, ended, newLease);
    }

    public Status noting(String note) {
        return new Status(
                state,
                route,
                reason.isEmpty() || note.isEmpty() ? reason + note : reason + "; " + note,
                failures,
                run,
                ended,
                lease);
    }

    public Status failedOnce() {
        return new Status(state, route, reason, failures + 1, run, ended, lease);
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
}
