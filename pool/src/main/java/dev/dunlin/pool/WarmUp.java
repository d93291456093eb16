package dev.dunlin.pool;

import dev.dunlin.pool.jobs.JobSpec;
import dev.dunlin.pool.jobs.PoolJson;
import dev.dunlin.pool.jobs.Submission;
import dev.dunlin.pool.scheduling.Pool;
import java.io.IOException;
import java.util.List;

/** Loads what a submission needs before the first one comes, which would otherwise wait for that. */
final class WarmUp {
    private WarmUp() {}

    static void of(Pool pool) throws IOException {
        JobSpec job = JobSpec.of(new JobSpec.Program("true", List.of(), "/", 0, false))
                .with(JobSpec.Request.ofCores(1));

        Submission submission = PoolJson.MAPPER.readValue(
                PoolJson.write(Submission.of(0, List.of(job), List.of(), 0, false)), Submission.class);
        pool.warmUp(submission);
    }
}
