package dev.dunlin.pool.jobs;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import dev.dunlin.classad.Matchmaker;
import dev.dunlin.engine.cluster.Resources;
import dev.dunlin.runtime.backend.BackendCommand;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What one job is to do. The jobs of a submission share the parts in which they agree.
 *
 * @param inherited the part of the submitter's environment that it gets
 * @param env the variables that it names, which go before those and before the pool's own. A lender gets no others
 */
public record JobSpec(
        Program program,
        Map<String, String> inherited,
        Map<String, String> env,
        Streams streams,
        Request request,
        Matching matching,
        Handling handling,
        Transfer transfer,
        JobRules rules) {
    public JobSpec {
        rules = requireNonNullElse(rules, JobRules.NONE);
    }

    /** A command with one core, no environment and no other wishes. */
    public static JobSpec of(Program program) {
        return new JobSpec(
                program,
                Map.of(),
                Map.of(),
                Streams.none(BackendCommand.Unnamed.KEPT),
                Request.ofCores(1_000),
                Matching.NONE,
                Handling.NONE,
                Transfer.NONE,
                JobRules.NONE);
    }
    /**
     * What is run, and where.
     *
     * @param machineMacros whether {@code $$(...)} in its arguments and variables is to be filled in from the machine
     * @param script in Base64, a copy of the executable as it was when the job was submitted
     * @param computed variables, each as an expression of the job at its start. One that is undefined is not set
     */
    public record Program(
            String executable,
            List<String> argv,
            String cwd,
            int umask,
            boolean machineMacros,

            @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable
            String script,

            @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable
            Map<String, String> computed) {
        public Program(String executable, List<String> argv, String cwd, int umask, boolean machineMacros) {
            this(executable, argv, cwd, umask, machineMacros, null, null);
        }
    }

    /**
     * Absolute paths.
     *
     * @param shared those of its files that other jobs of its submission write to as well, and that it therefore adds to
     */
    public record Streams(
            @Nullable String stdin,
            @Nullable String stdout,
            @Nullable String stderr,
            @Nullable String log,
            BackendCommand.Unnamed unnamed,

            @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable
            List<String> shared) {
        public static Streams none(BackendCommand.Unnamed unnamed) {
            return new Streams(null, null, null, null, unnamed, null);
        }

        public Streams with(BackendCommand.Unnamed newUnnamed, @Nullable String newStdin) {
            return new Streams(newStdin, stdout, stderr, log, newUnnamed, shared);
        }

        public BackendCommand.Sink sinkOf(boolean error) {
            String file = error ? stderr : stdout;
            return new BackendCommand.Sink(file, unnamed, file != null && shared != null && shared.contains(file));
        }

        /** Those that it writes to, other than devices. */
        public Stream<String> files() {
            return Stream.of(stdout, stderr)
                    .filter(file -> file != null && !file.startsWith("/dev/"))
                    .distinct();
        }
    }

    /**
     * Memory and disk are null if it does not ask for them.
     *
     * @param autoMemory whether the pool chooses its memory
     * @param gpuShare unless zero, it needs only so many thousandths of its one GPU
     * @param memoryExpression gives its memory for each further attempt, from what the last one did
     */
    public record Request(
            long millicores,
            @Nullable Long memoryMib,
            @Nullable Long diskKib,
            int gpus,
            boolean autoMemory,
            @Nullable String memoryExpression,
            @JsonInclude(JsonInclude.Include.NON_DEFAULT) int gpuShare) {
        /** For whole GPUs. */
        public Request(
                long millicores,
                @Nullable Long memoryMib,
                @Nullable Long diskKib,
                int gpus,
                boolean autoMemory,
                @Nullable String memoryExpression) {
            this(millicores, memoryMib, diskKib, gpus, autoMemory, memoryExpression, 0);
        }

        /** A request that says nothing of cores is for one. */
        @JsonCreator
        static Request read(
                @JsonProperty("millicores") @Nullable Long millicores,
                @JsonProperty("memory_mib") @Nullable Long memoryMib,
                @JsonProperty("disk_kib") @Nullable Long diskKib,
                @JsonProperty("gpus") int gpus,
                @JsonProperty("auto_memory") boolean autoMemory,
                @JsonProperty("memory_expression") @Nullable String memoryExpression,
                @JsonProperty("gpu_share") int gpuShare) {
            return new Request(
                    requireNonNullElse(millicores, 1000L),
                    memoryMib,
                    diskKib,
                    gpus,
                    autoMemory,
                    memoryExpression,
                    gpuShare);
        }

        public static Request ofCores(long millicores) {
            return new Request(millicores, null, null, 0, false, null);
        }

        public Request withMemory(long mebibytes) {
            return new Request(millicores, mebibytes, diskKib, gpus, autoMemory, memoryExpression, gpuShare);
        }

        public Request withCores(long newMillicores) {
            return new Request(newMillicores, memoryMib, diskKib, gpus, autoMemory, memoryExpression, gpuShare);
        }

        public Request withDisk(long kibibytes) {
            return new Request(millicores, memoryMib, kibibytes, gpus, autoMemory, memoryExpression, gpuShare);
        }

        public Request withGpus(int count, int share) {
            return new Request(millicores, memoryMib, diskKib, count, autoMemory, memoryExpression, share);
        }

        public Resources gpuResources() {
            return gpuShare == 0
                    ? Resources.NONE.with(Matchmaker.GPU, gpus)
                    : Resources.NONE.withShare(Matchmaker.GPU, gpuShare);
        }

        /** As its owner wrote it, such as 2 or 0.5. */
        public BigDecimal gpusAsked() {
            return gpuShare == 0
                    ? BigDecimal.valueOf(gpus)
                    : BigDecimal.valueOf(gpuShare, 3).stripTrailingZeros();
        }

        /** With its present amounts, and no way to others. */
        public Request fixed() {
            return new Request(millicores, memoryMib, diskKib, gpus, false, null, gpuShare);
        }

        public boolean memoryVaries() {
            return autoMemory || memoryExpression != null;
        }

        public Resources resources() {
            return gpuResources()
                    .with(Resources.CPU, millicores)
                    .with(Resources.MEMORY, memoryBytes())
                    .with(Matchmaker.DISK, Objects.requireNonNullElse(diskKib, 0L) << 10);
        }

        public BigDecimal cpus() {
            return millicores % 1000 == 0
                    ? BigDecimal.valueOf(millicores / 1000)
                    : BigDecimal.valueOf(millicores, 3).stripTrailingZeros();
        }

        public long memoryBytes() {
            return memoryMib == null ? 0 : memoryMib << 20;
        }
    }

    /** ClassAd expressions, as text. */
    public record Matching(
            Map<String, String> attrs,
            @Nullable String requirements,
            @Nullable String rank,
            @Nullable String requireGpus) {
        public static final Matching NONE = new Matching(Map.of(), null, null, null);
    }

    /**
     * How it is queued and stopped.
     *
     * @param queue empty to leave that to the policy
     * @param durationSeconds an estimate, for backfill
     * @param allowedSeconds a limit for each attempt
     * @param stopSignal zero for SIGTERM
     */
    public record Handling(
            int priority,
            String queue,
            @Nullable String batchName,
            boolean held,
            @Nullable Retries retries,
            @Nullable Long durationSeconds,
            @Nullable Long allowedSeconds,
            @Nullable Long graceSeconds,
            int stopSignal) {
        public static final Handling NONE = new Handling(0, "", null, false, null, null, null, null, 0);

        public Handling withPriority(int newPriority) {
            return new Handling(
                    newPriority,
                    queue,
                    batchName,
                    held,
                    retries,
                    durationSeconds,
                    allowedSeconds,
                    graceSeconds,
                    stopSignal);
        }

        public Handling with(String newQueue, boolean onHold) {
            return new Handling(
                    priority,
                    newQueue,
                    batchName,
                    onHold,
                    retries,
                    durationSeconds,
                    allowedSeconds,
                    graceSeconds,
                    stopSignal);
        }

        public Handling withTimes(@Nullable Long duration, @Nullable Long allowed) {
            return new Handling(priority, queue, batchName, held, retries, duration, allowed, graceSeconds, stopSignal);
        }

        /** For how long it is expected to run, if that is known. */
        public @Nullable Long expectedSeconds() {
            return durationSeconds != null ? durationSeconds : hasTimeLimit() ? allowedSeconds : null;
        }

        public boolean hasTimeLimit() {
            return allowedSeconds != null && allowedSeconds > 0;
        }
    }

    /**
     * When it is tried again.
     *
     * @param until an expression that ends the retries
     */
    public record Retries(
            int most, int successExitCode, @Nullable String until) {
        /** For a job that implies retries and gives no number. */
        public static final int USUAL = 2;
    }

    /**
     * The files that go with it to a scratch directory, as written.
     *
     * @param mode HTCondor's {@code should_transfer_files}: YES, NO or IF_NEEDED
     * @param image in which it must run
     * @param staysHome whether it has said that it must not flock
     * @param asksToFlock whether it has said that it may, even if it lists no files
     * @param preservesPaths HTCondor's {@code preserve_relative_paths}
     */
    public record Transfer(
            String mode,
            @Nullable List<String> input,
            @Nullable List<String> output,
            @Nullable String remaps,
            boolean sendsExecutable,
            @Nullable String image,
            boolean staysHome,
            boolean asksToFlock,
            boolean preservesPaths) {
        public static final List<String> MODES = List.of("YES", "NO", "IF_NEEDED");

        /** For a command, whose files nobody has listed. */
        public static final Transfer NONE =
                new Transfer("IF_NEEDED", null, null, null, false, null, false, false, false);

        /**
         * Whether it runs in a scratch directory at home too, and has its files moved by HTCondor's rules. Any other job
         * runs in place at home, and elsewhere finds and leaves its files under the same paths.
         */
        public boolean usesScratch() {
            return mode.equals("YES") || remaps != null;
        }

        /** The first listed path that could not be the same in another directory, such as {@code ../data}. */
        public Optional<String> firstOutsidePath() {
            return Stream.of(input, output)
                    .filter(Objects::nonNull)
                    .flatMap(List::stream)
                    .filter(Transfer::isOutside)
                    .findFirst();
        }

        public static boolean isOutside(String written) {
            return written.startsWith("/") || Path.of(written).normalize().startsWith("..");
        }

        private Optional<String> whyItStaysHome() {
            if (staysHome || mode.equals("NO")) {
                return Optional.of("the job stays at home");
            }
            if (usesScratch() || image != null) {
                return Optional.empty();
            }
            if (input == null && output == null && !asksToFlock) {
                return Optional.of("the job lists no files and does not ask to flock");
            }
            return firstOutsidePath()
                    .map(path ->
                            path + " is outside the job's directory; with should_transfer_files = YES it could flock");
        }
    }

    /** The parts in which a job differs from its submission's first. */
    @JsonInclude(JsonInclude.Include.NON_NULL)
    public record Changes(
            @Nullable Program program,
            @Nullable Map<String, String> inherited,
            @Nullable Map<String, String> env,
            @Nullable Streams streams,
            @Nullable Request request,
            @Nullable Matching matching,
            @Nullable Handling handling,
            @Nullable Transfer transfer,
            @Nullable JobRules rules) {
        public static final Changes NONE = new Changes(null, null, null, null, null, null, null, null, null);
    }

    /** Why it must not run in another pool; empty if it may. */
    public Optional<String> whyItStaysHome() {
        if (!rules.concurrencyLimits().isEmpty()) {
            return Optional.of("the job has concurrency limits, which only this pool counts");
        }
        if (rules.checkpoint() != null && !rules.checkpoint().saved()) {
            return Optional.of("the job does not say which files are its checkpoint");
        }
        boolean needsThisMachine = program.script() != null
                || program.computed() != null
                || rules.appends()
                || rules.runsOnce()
                || streams.unnamed() == BackendCommand.Unnamed.TERMINAL;
        return needsThisMachine ? Optional.of("the job stays at home") : transfer.whyItStaysHome();
    }

    public boolean readsInput() {
        return streams.stdin() != null && !streams.stdin().equals("/dev/null");
    }

    public boolean isSuccess(@Nullable Integer exitCode) {
        return Objects.equals(
                exitCode, handling.retries() == null ? 0 : handling.retries().successExitCode());
    }

    /** Whether it may need more than its streams of output moved, in order to run elsewhere. */
    public boolean sendsFiles() {
        return transfer.sendsExecutable()
                || readsInput()
                || (transfer.input() != null && !transfer.input().isEmpty())
                || transfer.output() == null
                || !transfer.output().isEmpty();
    }

    public Changes changesFrom(JobSpec common) {
        return new Changes(
                unless(program, common.program),
                unless(inherited, common.inherited),
                unless(env, common.env),
                unless(streams, common.streams),
                unless(request, common.request),
                unless(matching, common.matching),
                unless(handling, common.handling),
                unless(transfer, common.transfer),
                unless(rules, common.rules));
    }

    public JobSpec with(Program newProgram) {
        return new JobSpec(newProgram, inherited, env, streams, request, matching, handling, transfer, rules);
    }

    public JobSpec with(Streams newStreams) {
        return new JobSpec(program, inherited, env, newStreams, request, matching, handling, transfer, rules);
    }

    public JobSpec with(Request newRequest) {
        return new JobSpec(program, inherited, env, streams, newRequest, matching, handling, transfer, rules);
    }

    public JobSpec with(Matching newMatching) {
        return new JobSpec(program, inherited, env, streams, request, newMatching, handling, transfer, rules);
    }

    public JobSpec with(Handling newHandling) {
        return new JobSpec(program, inherited, env, streams, request, matching, newHandling, transfer, rules);
    }

    public JobSpec with(Transfer newTransfer) {
        return new JobSpec(program, inherited, env, streams, request, matching, handling, newTransfer, rules);
    }

    public JobSpec with(JobRules newRules) {
        return new JobSpec(program, inherited, env, streams, request, matching, handling, transfer, newRules);
    }

    public JobSpec withVariables(Map<String, String> newInherited, Map<String, String> newEnv) {
        return new JobSpec(program, newInherited, newEnv, streams, request, matching, handling, transfer, rules);
    }

    public JobSpec with(Changes changes) {
        return changes.equals(Changes.NONE)
                ? this
                : new JobSpec(
                        Objects.requireNonNullElse(changes.program(), program),
                        Objects.requireNonNullElse(changes.inherited(), inherited),
                        Objects.requireNonNullElse(changes.env(), env),
                        Objects.requireNonNullElse(changes.streams(), streams),
                        Objects.requireNonNullElse(changes.request(), request),
                        Objects.requireNonNullElse(changes.matching(), matching),
                        Objects.requireNonNullElse(changes.handling(), handling),
                        Objects.requireNonNullElse(changes.transfer(), transfer),
                        Objects.requireNonNullElse(changes.rules(), rules));
    }

    private static <T> @Nullable T unless(T part, T common) {
        return part.equals(common) ? null : part;
    }
}
