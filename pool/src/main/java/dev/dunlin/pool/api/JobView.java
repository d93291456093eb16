package dev.dunlin.pool.api;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.databind.JsonNode;
import dev.dunlin.pool.jobs.HoldCode;
import dev.dunlin.pool.jobs.JobAd;
import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.jobs.JobPolicy;
import dev.dunlin.pool.jobs.JobSpec;
import dev.dunlin.pool.jobs.JobState;
import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.pool.jobs.Status;
import dev.dunlin.pool.jobs.WorkflowStep;
import dev.dunlin.runtime.backend.Outcome;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A job as it is shown to every user of the pool, and so without its environment. Times are RFC 3339.
 *
 * @param reason why it waits, is held or is stopping, or did not succeed
 * @param pool the other pool of its latest attempt, if that was in one
 * @param gpuIds the GPUs of its latest attempt, if that was on this machine
 * @param cause what ended its latest attempt, unless that exited by itself
 * @param holdCode HTCondor's, if it is held, as is {@code holdSubcode}
 * @param needsRelease if it is held: whether only a person can release it
 * @param kind "workflow" if it stands for one, and has no process
 * @param workflow the one that has submitted it, for the node {@code node}
 * @param attributes the values of the expressions that were asked for
 */
public record JobView(
        JobId id,
        JobState state,
        @Nullable String reason,
        String owner,
        String queue,
        @Nullable String pool,
        @Nullable String batchName,
        String executable,
        List<String> argv,
        String cwd,
        @Nullable String stdout,
        @Nullable String stderr,
        BigDecimal cpus,
        @Nullable Long memoryMib,
        BigDecimal gpus,
        List<String> gpuIds,
        int priority,
        String submitted,
        @Nullable String started,
        @Nullable String ended,
        int attempts,
        @Nullable Integer exitCode,
        @Nullable Integer signal,
        @Nullable Long peakMemoryMib,
        @Nullable BigDecimal cpuSeconds,
        @JsonInclude(JsonInclude.Include.NON_NULL) Outcome.@Nullable Cause cause,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Integer holdCode,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Integer holdSubcode,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Boolean needsRelease,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable String kind,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Long workflow,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable String node,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Map<String, JsonNode> attributes) {
    private static final String WORKFLOW = "workflow";

    static JobView of(PoolJob job, @Nullable String waitingReason, @Nullable Map<String, JsonNode> attributes) {
        HoldCode hold = job.state() == JobState.HELD ? job.status().past().hold() : null;
        boolean mayRelease = hold != null && JobPolicy.mayRelease(job);
        WorkflowStep step = job.submission().step();
        JobSpec spec = job.spec();
        Status status = job.status();
        Status.Run run = status.run();
        Status.Result result = status.result();
        Instant ended = status.ended();
        String reason = Stream.of(
                        status.next() == null ? status.reason() : "stopping: " + status.reason(),
                        job.isAway() ? job.whereabouts() : waitingReason)
                .filter(part -> part != null && !part.isEmpty())
                .collect(Collectors.joining("; "));
        return new JobView(
                job.id(),
                status.state(),
                reason.isEmpty() ? null : reason,
                job.submission().owner(),
                status.route().path(),
                job.elsewhere(),
                spec.handling().batchName(),
                spec.program().executable(),
                spec.program().argv(),
                spec.program().cwd(),
                spec.streams().stdout(),
                spec.streams().stderr(),
                spec.request().cpus(),
                spec.request().memoryMib(),
                spec.request().gpusAsked(),
                run == null ? List.of() : run.gpus(),
                spec.handling().priority(),
                job.submission().submitted().toString(),
                run == null ? null : run.started().toString(),
                ended == null ? null : ended.toString(),
                status.attempts(),
                result == null ? null : result.exitCode(),
                result == null ? null : result.signal(),
                result == null || result.peakBytes() == 0 ? null : JobAd.mebibytes(result.peakBytes()),
                result == null ? null : BigDecimal.valueOf(result.cpuMillis(), 3),
                result == null || result.cause() == Outcome.Cause.EXITED ? null : result.cause(),
                hold == null ? null : hold.code(),
                hold == null ? null : hold.subcode(),
                hold == null ? null : !mayRelease,
                job.isWorkflow() ? WORKFLOW : null,
                step == null ? null : step.workflow(),
                step == null ? null : step.node(),
                attributes);
    }

    /** The running time of its latest attempt so far; null if it has had none that is running or was its last. */
    public @Nullable Duration runTime(Instant now) {
        if (started == null || (ended == null && state != JobState.RUNNING)) {
            return null;
        }
        Duration time = Duration.between(Instant.parse(started), ended == null ? now : Instant.parse(ended));
        // It may have started since the caller read the clock.
        return time.isNegative() ? Duration.ZERO : time;
    }

    public boolean isWorkflow() {
        return WORKFLOW.equals(kind);
    }

    /** Whether it is held though nobody has asked for that, and only a person can release it. */
    public boolean isHeldByThePool() {
        return Boolean.TRUE.equals(needsRelease)
                && !Objects.equals(holdCode, HoldCode.BY_A_USER.code())
                && !Objects.equals(holdCode, HoldCode.ON_SUBMISSION.code());
    }
}
