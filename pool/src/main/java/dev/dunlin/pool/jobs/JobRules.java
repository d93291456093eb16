package dev.dunlin.pool.jobs;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.dunlin.engine.text.Phrases;
import dev.dunlin.runtime.backend.BackendCommand.Checkpoint;
import dev.dunlin.runtime.backend.BackendCommand.Warning;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What few jobs ask for, about when they start and what happens between their attempts.
 *
 * @param growth by attribute, such as {@code RequestCpus}, an expression that gives it for each further attempt
 * @param memorySteps in MiB and rising, what it gets after going over its memory
 * @param concurrencyLimits by name in lower case, how much of it the job holds while it runs
 * @param notBefore in milliseconds since 1970
 * @param runsOnce whether it fails if an attempt is cut short, and does not wait again
 * @param keepsWaiting whether it stays in the queue if a prerequisite can no longer be met
 * @param appends whether its files of output keep what they hold
 * @param logsLimits whether its file for standard error is told if a limit stops it
 * @param counterpart the index of the job that it comes after in another sweep, if that is not its own
 */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record JobRules(
        Map<String, String> growth,
        List<Long> memorySteps,
        Map<String, Integer> concurrencyLimits,
        @Nullable Checkpoint checkpoint,
        @Nullable Warning warning,
        @Nullable Long notBefore,
        @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean runsOnce,
        @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean keepsWaiting,
        @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean appends,
        @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean logsLimits,
        @Nullable Integer counterpart) {
    public static final JobRules NONE = startingAt(null);

    /** How the reason begins of a job that waits for its time. */
    public static final String DEFERRED = "it is not to start before ";

    public JobRules {
        growth = requireNonNullElse(growth, Map.of());
        memorySteps = requireNonNullElse(memorySteps, List.of());
        concurrencyLimits = requireNonNullElse(concurrencyLimits, Map.of());
    }

    public static JobRules startingAt(@Nullable Long notBefore) {
        return new JobRules(Map.of(), List.of(), Map.of(), null, null, notBefore, false, false, false, false, null);
    }

    public JobRules withCounterpart(int index) {
        return new JobRules(
                growth,
                memorySteps,
                concurrencyLimits,
                checkpoint,
                warning,
                notBefore,
                runsOnce,
                keepsWaiting,
                appends,
                logsLimits,
                index);
    }

    public JobRules withNotBefore(long time) {
        return new JobRules(
                growth,
                memorySteps,
                concurrencyLimits,
                checkpoint,
                warning,
                time,
                runsOnce,
                keepsWaiting,
                appends,
                logsLimits,
                counterpart);
    }

    /** Why it may not start yet, if its time has not come. */
    public Optional<String> deferral() {
        return notBefore == null || notBefore <= System.currentTimeMillis()
                ? Optional.empty()
                : Optional.of(DEFERRED + Phrases.time(Instant.ofEpochMilli(notBefore)));
    }

    /** The part that another pool has to carry out. */
    public JobRules forALender() {
        return new JobRules(Map.of(), List.of(), Map.of(), checkpoint, warning, null, false, false, false, false, null);
    }
}
