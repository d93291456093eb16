package dev.dunlin.pool.jobs;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.dunlin.console.host.TaskRow;
import dev.dunlin.runtime.backend.Attempt;
import dev.dunlin.runtime.backend.BackendCommand;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One job at one moment. To the engine it is a task. */
public record PoolJob(JobId id, SubmissionInfo submission, JobSpec spec, Status status) {
    /** Of jobs that have not succeeded: those that have failed come before those that were removed, and then the earliest. */
    public static final Comparator<PoolJob> FIRST_TO_GO_WRONG = Comparator.comparing(PoolJob::state)
            .thenComparingLong(job -> requireNonNull(job.status().ended()).toEpochMilli())
            .thenComparing(PoolJob::id);

    private static final long DEFAULT_GRACE_SECONDS = 5;

    /** Any other reason may quote a path, or an expression of the job's. */
    private static final Pattern PUBLIC_REASON = Pattern.compile(
            "|submitted on hold|(held|removed|requeued) by [\\w.@-]+|[a-z ]*(exit status|signal) \\d+|(preempted|evicted)[\\w .]*");

    public PoolJob with(Status newStatus) {
        return new PoolJob(id, submission, spec, newStatus);
    }

    public PoolJob with(JobSpec newSpec) {
        return new PoolJob(id, submission, newSpec, status);
    }

    /** As other users see it: without its command and files, and of its own attributes with only the whole numbers. */
    public PoolJob redacted() {
        Status shown = new Status(
                status.state(),
                status.route(),
                publicReason(status.reason()),
                status.failures(),
                status.run(),
                status.ended(),
                status.lease(),
                status.past());
        return with(shown)
                .with(JobSpec.of(new JobSpec.Program("", List.of(), "", 0, false))
                        .with(spec.request())
                        .with(spec.handling())
                        .with(new JobSpec.Matching(
                                spec.matching().attrs().entrySet().stream()
                                        .filter(attribute ->
                                                attribute.getValue().matches("\\d+"))
                                        .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue)),
                                null,
                                null,
                                null)));
    }

    /** A job's or a workflow node's reason, as other users see it. */
    public static String publicReason(String reason) {
        return PUBLIC_REASON.matcher(reason).matches() ? reason : TaskRow.WITHHELD;
    }

    /** Whether the reason for its state may quote what {@link #redacted} leaves out. */
    public boolean hasPrivateReason() {
        boolean waits = state() == JobState.WAITING || state() == JobState.HELD;
        return (waits
                        && (spec.matching().requirements() != null
                                || spec.matching().requireGpus() != null
                                || spec.transfer().image() != null))
                || (state() != JobState.WAITING
                        && !PUBLIC_REASON.matcher(status.reason()).matches());
    }

    /** For a job that runs. */
    public boolean isExpectedToEndBy(Instant time) {
        Long seconds = spec.handling().expectedSeconds();
        return seconds != null
                && !requireNonNull(status.run()).started().plusSeconds(seconds).isAfter(time);
    }

    public boolean isWorkflow() {
        return submission.isWorkflow();
    }

    /** Those of its submission, as they apply to this job. */
    public List<Prerequisite> prerequisites() {
        int index = requireNonNullElse(spec.rules().counterpart(), id.index());
        return submission.after().isEmpty()
                ? List.of()
                : submission.after().stream()
                        .map(shared -> shared.forIndex(index))
                        .toList();
    }

    /** Where a stream of its latest attempt goes. A job that resumes from a checkpoint keeps its output so far. */
    public BackendCommand.Sink sinkOf(boolean error) {
        BackendCommand.Sink sink = spec.streams().sinkOf(error);
        boolean keeps = spec.rules().appends() || (spec.rules().checkpoint() != null && status.attempts() > 1);
        return keeps && sink.file() != null ? new BackendCommand.Sink(sink.file(), sink.unnamed(), true) : sink;
    }

    /** For a job whose memory varies. */
    public PoolJob withMemory(long mebibytes) {
        return new PoolJob(id, submission, spec.with(spec.request().withMemory(mebibytes)), status);
    }

    public JobState state() {
        return status.state();
    }

    /** How long its process has to end once it is told to stop. */
    public long graceMillis() {
        return 1000 * requireNonNullElse(spec.handling().graceSeconds(), DEFAULT_GRACE_SECONDS);
    }

    public boolean isInGang() {
        return submission.gangSize() > 0;
    }

    /** Whether it is running on this machine, as this pool's own job or as a guest. */
    public boolean runsHere() {
        return state() == JobState.RUNNING && !isAway() && !isWorkflow();
    }

    /** Whether it is running and has been told to stop. */
    public boolean isStopping() {
        return status.next() != null;
    }

    public Attempt attempt() {
        return new Attempt(id.toString(), status.attempts());
    }

    /** Whether it is another pool's. */
    public boolean isGuest() {
        return status.lease() != null && status.lease().guest();
    }

    /** Whether it is running in another pool, or about to. */
    public boolean isAway() {
        return state() == JobState.RUNNING && status.lease() != null && !isGuest();
    }

    /** The lease of a job that is a guest or is away. */
    public Lease lease() {
        return requireNonNull(status.lease());
    }

    /** A guest is never passed on. */
    public boolean mayFlock() {
        return !isGuest() && !isWorkflow() && spec.whyItStaysHome().isEmpty() && !JobPolicy.readsUse(this);
    }

    /** The other pool of its latest attempt, if that was in one. */
    public @Nullable String elsewhere() {
        return status.lease() == null || isGuest() ? null : lease().peer();
    }

    /** Where a job that is away is, in words. */
    public String whereabouts() {
        return (lease().phase() == Lease.Phase.GRANTED ? "starting in the pool " : "in the pool ") + lease().peer();
    }
}
