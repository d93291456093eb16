package dev.dunlin.pool.admission;

import dev.dunlin.engine.text.Phrases;
import dev.dunlin.pool.jobs.JobAd;
import dev.dunlin.pool.jobs.JobSpec;
import dev.dunlin.pool.jobs.PoolException;
import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.pool.jobs.Submission;
import dev.dunlin.pool.jobs.SubmissionInfo;
import dev.dunlin.pool.lifecycle.ActiveJobs;
import dev.dunlin.pool.lifecycle.JobListener;
import dev.dunlin.pool.lifecycle.PoolEngine;
import dev.dunlin.pool.lifecycle.SubmissionDraft;
import dev.dunlin.pool.sizing.AutoMemory;
import dev.dunlin.pool.translation.AdmissionCheck;
import dev.dunlin.runtime.input.InputException;
import dev.dunlin.runtime.policy.HostPolicy;
import dev.dunlin.runtime.policy.PoolPolicy;
import java.time.Duration;
import java.time.Instant;
import java.util.function.BiFunction;
import java.util.stream.IntStream;

/** Makes a submission ready to be stored, whether a user or a workflow has made it. It belongs to the loop's thread. */
public final class Admission implements JobListener {
    /** So many jobs fit in each mebibyte of the heap, with room left for a submission and a listing. */
    private static final int JOBS_PER_MEBIBYTE = 500;

    private final ActiveJobs jobs;
    private final PoolEngine engine;
    private final AutoMemory autoMemory;
    private PoolPolicy policy;

    public Admission(ActiveJobs jobs, PoolEngine engine, AutoMemory autoMemory, HostPolicy policy) {
        this.jobs = jobs;
        this.engine = engine;
        this.autoMemory = autoMemory;
        this.policy = policy.pool();
    }

    @Override
    public void policyChanged(HostPolicy newPolicy) {
        policy = newPolicy.pool();
    }

    /** The submission with the time and memory that its jobs would be given now. */
    public Submission completed(Submission asked, String owner) {
        return autoMemory.sized(
                withDefaults(asked, policy),
                owner,
                () -> engine.newAdmissionCheck()
                        .route(asked.job(SubmissionInfo.draftOf(asked, owner, "", Instant.EPOCH, null), 0)));
    }

    /**
     * The job with the policy's defaults.
     *
     * @throws InputException if it asks for longer than the policy allows
     */
    public JobSpec completed(JobSpec job) {
        return withDefaults(job, policy);
    }

    public static Submission withDefaults(Submission asked, PoolPolicy policy) {
        boolean hasNone = policy.defaultTimeLimit() == null
                && policy.maxTimeLimit() == null
                && policy.defaultMemoryBytes() == null;
        return hasNone || asked.workflow() != null ? asked : asked.map(job -> withDefaults(job, policy));
    }

    /**
     * The submission as it would be stored.
     *
     * @param check gets each of the jobs
     * @throws InputException if the policy refuses it
     */
    public SubmissionDraft draftOf(Submission asked, SubmissionInfo info, AdmissionCheck check) {
        Submission submission = completed(asked.withoutCredentials(), info.owner());
        requireRoomFor(submission.jobs().size());
        BiFunction<SubmissionInfo, Integer, PoolJob> jobAt = (stored, index) -> {
            PoolJob job = submission.job(stored, index);
            return job.with(job.status().with(check.route(job)));
        };
        IntStream.range(0, submission.jobs().size()).forEach(index -> check.add(jobAt.apply(info, index)));
        return new SubmissionDraft(submission, info, jobAt);
    }

    public void requireRoomFor(int more) {
        long room = JOBS_PER_MEBIBYTE * (Runtime.getRuntime().maxMemory() >> 20)
                - jobs.all().size();
        if (more > room) {
            throw PoolException.failed("nothing was queued, because the pool's memory has room for only "
                    + Math.max(0, room) + " more jobs");
        }
    }

    private static JobSpec withDefaults(JobSpec job, PoolPolicy policy) {
        JobSpec.Handling handling = job.handling();
        Duration longest = policy.maxTimeLimit();
        Long asked = handling.allowedSeconds();
        if (longest != null && asked != null && asked > longest.toSeconds()) {
            throw new InputException("a time limit of " + Phrases.roughly(Duration.ofSeconds(asked))
                    + " is longer than the " + Phrases.roughly(longest) + " that this pool allows");
        }
        // A limit of zero asks for as long as may be.
        Duration given = handling.hasTimeLimit()
                ? null
                : asked == null && policy.defaultTimeLimit() != null ? policy.defaultTimeLimit() : longest;
        JobSpec timed =
                given == null ? job : job.with(handling.withTimes(handling.durationSeconds(), given.toSeconds()));
        Long memory = policy.defaultMemoryBytes();
        return memory == null
                        || job.request().memoryBytes() > 0
                        || job.request().autoMemory()
                ? timed
                : timed.with(job.request().withMemory(JobAd.mebibytes(memory)));
    }
}
