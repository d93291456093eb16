package dev.dunlin.slurm;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import dev.dunlin.pool.api.JobView;
import dev.dunlin.pool.jobs.HostIdentity;
import dev.dunlin.pool.jobs.JobRules;
import dev.dunlin.pool.jobs.JobState;
import dev.dunlin.pool.jobs.Prerequisite;
import dev.dunlin.pool.jobs.Status;
import dev.dunlin.pool.jobs.SweepCaps;
import dev.dunlin.runtime.backend.Outcome;
import dev.dunlin.runtime.input.InputException;
import java.math.RoundingMode;
import java.time.Duration;
import java.time.Instant;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A job of the pool in Slurm's words, whichever way it was submitted. */
record SlurmJob(JobView view) {
    static final String NODE = HostIdentity.NAME.replaceFirst("\\..*", "");

    // The attributes in which a job keeps what only Slurm's commands need.
    static final String RAW_ID = "SlurmJobId";
    static final String INDEX = "SlurmArrayTaskId";
    static final String TASKS = "SlurmNumTasks";
    static final String CPUS_PER_TASK = "SlurmCpusPerTask";
    static final String REQUEUE = "SlurmRequeue";
    static final String ARRAY_LIMIT = "SlurmArrayTaskThrottle";

    /** By option. */
    static final Map<String, String> TEXTS = new TreeMap<>(Map.of(
            "partition",
            "SlurmPartition",
            "account",
            "SlurmAccount",
            "qos",
            "SlurmQos",
            "comment",
            "SlurmComment",
            "dependency",
            "SlurmDependency"));

    static final List<String> ATTRIBUTES = Stream.concat(
                    Stream.of(RAW_ID, INDEX, ARRAY_LIMIT, TASKS, CPUS_PER_TASK, REQUEUE, "AllowedExecuteDuration"),
                    TEXTS.values().stream())
            .toList();

    /** Slurm's states, with their short names. Tools know none for a job out of memory. */
    enum State {
        PENDING("PD"),
        RUNNING("R"),
        COMPLETING("CG"),
        COMPLETED("CD"),
        FAILED("F"),
        CANCELLED("CA"),
        TIMEOUT("TO"),
        OUT_OF_MEMORY("F");

        final String code;

        State(String code) {
            this.code = code;
        }

        /** Those that a list names. A state that no job here has, such as SUSPENDED, adds none. */
        static Set<State> named(List<String> names) {
            Set<State> states = EnumSet.noneOf(State.class);
            for (String name : names) {
                List<State> found = Stream.of(values())
                        .filter(state -> name.matches(
                                "(?i)all|" + state.name() + "|" + state.code + (state == OUT_OF_MEMORY ? "|OOM" : "")))
                        .toList();
                if (found.isEmpty()
                        && !name.matches(
                                "(?i)S|CF|NF|PR|BF|DL|RQ|RS|RV|ST|SE|SUSPENDED|CONFIGURING|NODE_FAIL|PREEMPTED|BOOT_FAIL|DEADLINE|REQUEUED|RESIZING|REVOKED|STOPPED")) {
                    throw new InputException("Invalid job state specified: " + name);
                }
                states.addAll(found);
            }
            return states;
        }
    }

    static String partitionOf(Getopt options) {
        return options.value("partition").orElse(Slurm.PARTITION).replaceFirst(",.*", "");
    }

    long number() {
        return view.id().submission();
    }

    /** In its array. A sweep that Dunlin's own commands have made is one too, from its second job on. */
    @Nullable
    Integer index() {
        return attribute(INDEX)
                .map(JsonNode::asInt)
                .orElse(
                        attribute(RAW_ID).isEmpty() && view.id().index() > 0
                                ? Integer.valueOf(view.id().index())
                                : null);
    }

    String id() {
        return number() + (index() == null ? "" : "_" + index());
    }

    String rawId() {
        return attribute(RAW_ID).map(JsonNode::asText).orElse(id());
    }

    int arrayLimit() {
        return attribute(ARRAY_LIMIT).map(JsonNode::asInt).orElse(0);
    }

    /** An attribute that is left out where it is 1. */
    int countOf(String name) {
        return attribute(name).map(JsonNode::asInt).orElse(1);
    }

    String name() {
        return requireNonNullElse(view.batchName(), view.executable().replaceFirst(".*/", ""));
    }

    String text(String option, String otherwise) {
        return attribute(requireNonNull(TEXTS.get(option)))
                .map(JsonNode::asText)
                .orElse(otherwise);
    }

    String partition() {
        return text("partition", Slurm.PARTITION).replaceFirst(",.*", "");
    }

    String account() {
        return text("account", view.owner());
    }

    State state() {
        String reason = requireNonNullElse(view.reason(), "");
        return switch (view.state()) {
            case WAITING, HELD -> State.PENDING;
            case RUNNING -> reason.startsWith("stopping") ? State.COMPLETING : State.RUNNING;
            case SUCCEEDED -> State.COMPLETED;
            case REMOVED -> State.CANCELLED;
            case FAILED ->
                reason.startsWith(Status.NOT_RUN)
                        ? State.CANCELLED
                        : view.cause() == Outcome.Cause.TIME_LIMIT
                                ? State.TIMEOUT
                                : view.cause() == Outcome.Cause.MEMORY_LIMIT ? State.OUT_OF_MEMORY : State.FAILED;
        };
    }

    /** Slurm's word where it has one that scripts test for, and otherwise the engine's own reason. */
    String reason() {
        String reason = requireNonNullElse(view.reason(), "");
        if (state() != State.PENDING) {
            return state() == State.FAILED
                    ? "NonZeroExitCode"
                    : state() == State.TIMEOUT ? "TimeLimit" : state() == State.OUT_OF_MEMORY ? "OutOfMemory" : "None";
        }
        if (view.state() == JobState.HELD) {
            return view.isHeldByThePool() ? reason : "JobHeldUser";
        }
        return reason.contains(Prerequisite.NEVER)
                ? "DependencyNeverSatisfied"
                : reason.matches("(?s).*(it comes after|it runs only if|it waits for [\\d.]+ to start).*")
                        ? "Dependency"
                        : reason.contains(SweepCaps.AT_ITS_CAP)
                                ? "JobArrayTaskLimit"
                                : reason.contains(JobRules.DEFERRED) ? "BeginTime" : reason.isEmpty() ? "None" : reason;
    }

    /** Such as 3:0, with the signal last. A job that Slurm itself has stopped shows neither. */
    String exitCode() {
        return state() == State.FAILED
                ? view.cause() == Outcome.Cause.NOT_STARTED
                        ? "0:53"
                        : requireNonNullElse(view.exitCode(), 0) + ":" + requireNonNullElse(view.signal(), 0)
                : state() == State.OUT_OF_MEMORY ? "0:125" : "0:0";
    }

    /** In {@code sacct} alone, Slurm takes 128 off a status above that. */
    String accountedExitCode() {
        int code = requireNonNullElse(view.exitCode(), 0);
        return state() == State.FAILED && code > 128 ? (code - 128) + ":0" : exitCode();
    }

    /** For {@code sbatch --wait}. As in Slurm, a script that catches SIGTERM has its own status, even if that is 0. */
    int waitStatus() {
        int code = requireNonNullElse(view.exitCode(), 1);
        return switch (state()) {
            case COMPLETED -> 0;
            case CANCELLED, TIMEOUT -> code;
            default -> Math.max(1, code);
        };
    }

    boolean hasStarted() {
        return view.started() != null && state() != State.PENDING;
    }

    @Nullable
    String started() {
        return hasStarted() ? view.started() : null;
    }

    long elapsedSeconds() {
        return requireNonNullElse(view.runTime(Instant.now()), Duration.ZERO).toSeconds();
    }

    Optional<Long> limitSeconds() {
        return attribute("AllowedExecuteDuration").map(JsonNode::asLong);
    }

    long cpus() {
        return view.cpus().setScale(0, RoundingMode.CEILING).longValue();
    }

    String memory() {
        return SlurmValues.size(requireNonNullElse(view.memoryMib(), 0L));
    }

    String resources() {
        return "cpu=" + cpus() + (view.gpus().signum() > 0 ? ",gres/gpu=" + view.gpus() : "")
                + (view.memoryMib() == null ? "" : ",mem=" + memory()) + ",node=1";
    }

    private Optional<JsonNode> attribute(String name) {
        return Optional.ofNullable(view.attributes()).map(all -> all.get(name)).filter(value -> !value.isNull());
    }
}
