package dev.dunlin.pool.sizing;

import static java.util.Objects.requireNonNullElse;

import dev.dunlin.classad.ClassAdException;
import dev.dunlin.classad.Expression;
import dev.dunlin.pool.jobs.JobAd;
import dev.dunlin.pool.jobs.JobSpec;
import dev.dunlin.pool.jobs.PoolJob;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Works out what a job's own expressions and steps ask for after an attempt. No request ever falls. */
final class RequestGrowth {
    private RequestGrowth() {}

    /** With the cores, disk and GPUs of its next attempt. */
    static PoolJob grown(PoolJob job) {
        Map<String, String> growth = job.spec().rules().growth();
        if (growth.isEmpty()) {
            return job;
        }
        JobSpec.Request request = job.spec().request();
        long millicores = amount(growth.get("RequestCpus"), job, 1_000, 1L << 40);
        long disk = amount(growth.get("RequestDisk"), job, 1, 1L << 40);
        long gpus = amount(growth.get("RequestGPUs"), job, 1, 1_000_000);
        request = millicores > request.millicores() ? request.withCores(millicores) : request;
        request = disk > requireNonNullElse(request.diskKib(), 0L) ? request.withDisk(disk) : request;
        request = gpus > request.gpus() ? request.withGpus((int) gpus, 0) : request;
        return job.with(job.spec().with(request));
    }

    /** Zero if it says nothing. */
    static long nextMemoryMib(PoolJob job, boolean wentOver) {
        long present = job.spec().request().memoryBytes() >> 20;
        long step = job.spec().rules().memorySteps().stream()
                .filter(next -> wentOver && next > present)
                .findFirst()
                .orElse(0L);
        return Math.max(step, amount(job.spec().request().memoryExpression(), job, 1, 1L << 30));
    }

    private static long amount(@Nullable String expression, PoolJob job, int parts, long most) {
        try {
            return expression == null
                    ? 0
                    : (long) Math.min(
                            (double) most,
                            Math.ceil(parts
                                    * Expression.parse(expression)
                                            .evaluate(JobAd.of(job))
                                            .toDouble()));
        } catch (ClassAdException pastALimit) {
            return 0;
        }
    }
}
