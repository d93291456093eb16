package dev.dunlin.pool.jobs;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.util.List;
import java.util.Map;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Jobs that are queued together, whole or not at all.
 *
 * @param number one that has been reserved for it, or zero for the next
 * @param jobs how each differs from {@code common}
 * @param after what must have happened to other jobs before these start
 * @param gangSize how many must start together, or zero
 * @param attended its submitter waits for it, so it is refused if it could never start by itself
 * @param workflow if there is one, the only job stands for it and lends it its environment
 */
public record Submission(
        long number,
        JobSpec common,
        List<JobSpec.Changes> jobs,
        List<Prerequisite> after,
        int gangSize,
        boolean attended,
        SweepCaps caps,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Workflow workflow) {
    /** The reason of a job that has been held from the start. */
    public static final String ON_HOLD = "submitted on hold";

    public static final int MOST_JOBS = 250_000;
    public static final int MOST_ATTRIBUTES = 1_000;
    public static final int LARGEST_BYTES = 64 << 20;

    public Submission {
        caps = requireNonNullElse(caps, SweepCaps.NONE);
    }

    public static Submission of(
            long number, List<JobSpec> jobs, List<Prerequisite> after, int gangSize, boolean attended) {
        JobSpec first = jobs.get(0);
        return new Submission(
                number,
                first,
                jobs.stream().map(job -> job.changesFrom(first)).toList(),
                after,
                gangSize,
                attended,
                SweepCaps.NONE,
                null);
    }

    public Submission with(SweepCaps newCaps, @Nullable Workflow newWorkflow) {
        return new Submission(number, common, jobs, after, gangSize, attended, newCaps, newWorkflow);
    }

    /** With each of its jobs changed in the same way. */
    public Submission map(UnaryOperator<JobSpec> change) {
        JobSpec first = change.apply(common);
        List<JobSpec.Changes> changed = jobs.stream()
                .map(job -> job.equals(JobSpec.Changes.NONE)
                        ? job
                        : change.apply(common.with(job)).changesFrom(first))
                .toList();
        return new Submission(number, first, changed, after, gangSize, attended, caps, workflow);
    }

    /** Refuses what no process could be given, or the pool could not count. Anybody with a token can send anything. */
    public void check() {
        SubmissionChecks.check(this);
    }

    /** With an amount of memory for the jobs that ask for {@code auto}. It is worked out only if there are any. */
    public Submission sized(LongSupplier mebibytes) {
        Predicate<JobSpec.Changes> isAuto =
                job -> job.request() != null && job.request().autoMemory();
        if (!common.request().autoMemory() && jobs.stream().noneMatch(isAuto)) {
            return this;
        }
        long amount = mebibytes.getAsLong();
        return map(job -> job.request().autoMemory() ? job.with(job.request().withMemory(amount)) : job);
    }

    /** Without credentials among the variables that its jobs inherit, whichever client has sent it. */
    public Submission withoutCredentials() {
        Map<String, String> clean = Variables.inheritable(common.inherited());
        return clean.equals(common.inherited()) && jobs.stream().allMatch(job -> job.inherited() == null)
                ? this
                : map(job -> job.withVariables(
                        job.inherited().equals(common.inherited()) ? clean : Variables.inheritable(job.inherited()),
                        job.env()));
    }

    /** One of its jobs as it begins, before it has been given a queue. */
    public PoolJob job(SubmissionInfo info, int index) {
        JobSpec spec = common.with(jobs.get(index));
        boolean held = spec.handling().held();
        Status status = new Status(
                held ? JobState.HELD : JobState.WAITING,
                new Status.Route(spec.handling().queue(), ""),
                held ? ON_HOLD : "",
                0,
                null,
                null,
                null,
                held ? new Status.Past(null, 1, HoldCode.ON_SUBMISSION, 0) : Status.Past.NONE);
        return new PoolJob(new JobId(info.number(), index), info, spec, status);
    }
}
