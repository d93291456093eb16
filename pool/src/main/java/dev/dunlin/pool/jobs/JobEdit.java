package dev.dunlin.pool.jobs;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import org.jspecify.annotations.Nullable;

/**
 * What is to change in a job. Null leaves a part as it is.
 *
 * @param gpuShare goes with {@code gpus}
 * @param allowedSeconds zero for no limit
 */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record JobEdit(
        @Nullable Long millicores,
        @Nullable Long memoryMib,
        @Nullable Long diskKib,
        @Nullable Integer gpus,
        @Nullable Integer gpuShare,
        @Nullable Long durationSeconds,
        @Nullable Long allowedSeconds,
        @Nullable Integer priority,
        @Nullable String requirements) {
    public static final JobEdit NONE = new JobEdit(null, null, null, null, null, null, null, null, null);

    public JobSpec applyTo(JobSpec job) {
        JobSpec.Request request = job.request();
        JobSpec.Handling handling = job.handling();
        JobSpec.Matching matching = job.matching();
        return job.with(new JobSpec.Request(
                        requireNonNullElse(millicores, request.millicores()),
                        memoryMib == null ? request.memoryMib() : memoryMib,
                        diskKib == null ? request.diskKib() : diskKib,
                        requireNonNullElse(gpus, request.gpus()),
                        request.autoMemory() && memoryMib == null,
                        request.memoryExpression(),
                        gpus == null ? request.gpuShare() : requireNonNullElse(gpuShare, 0)))
                .with(handling.withPriority(requireNonNullElse(priority, handling.priority()))
                        .withTimes(
                                durationSeconds == null ? handling.durationSeconds() : durationSeconds,
                                allowedSeconds == null ? handling.allowedSeconds() : allowedSeconds))
                .with(
                        requirements == null
                                ? matching
                                : new JobSpec.Matching(
                                        matching.attrs(), requirements, matching.rank(), matching.requireGpus()));
    }
}
