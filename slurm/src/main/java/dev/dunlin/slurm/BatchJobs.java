package dev.dunlin.slurm;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.dunlin.classad.Value;
import dev.dunlin.pool.client.CommandContext;
import dev.dunlin.pool.client.ParsedSubmission;
import dev.dunlin.pool.jobs.JobRules;
import dev.dunlin.pool.jobs.JobSpec;
import dev.dunlin.pool.jobs.SignalNames;
import dev.dunlin.pool.jobs.SweepCaps;
import dev.dunlin.pool.submit.ConcurrencyLimits;
import dev.dunlin.pool.submit.ParsedJobs;
import dev.dunlin.pool.submit.Submitter;
import dev.dunlin.runtime.backend.BackendCommand;
import dev.dunlin.runtime.input.Field;
import dev.dunlin.runtime.input.InputException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Translates a script and its options into the pool's jobs. */
final class BatchJobs {
    /** Slurm's usual {@code KillWait}. */
    private static final long GRACE_SECONDS = 30;

    private final Getopt options;
    private final String name;
    private final String user;
    private final Path directory;
    private final @Nullable List<Integer> indexes;
    private final SlurmDependencies dependencies;
    private final SweepCaps caps;
    private final Allocation allocation;
    private final List<String> warnings;
    private final JobSpec common;

    /**
     * @param command the script's name and its arguments
     * @param isBatch false for {@code srun}, whose job has the caller's streams
     */
    BatchJobs(Getopt options, BatchScript script, List<String> command, boolean isBatch, CommandContext context) {
        SbatchOptions.refuseWhatWouldBeLost(options);
        if (Stream.concat(command.stream(), options.value("wrap").stream()).anyMatch(ParsedSubmission::isGarbled)) {
            throw new InputException("an argument is not UTF-8, so the job would not get it as it is");
        }
        this.options = options;
        warnings = script.warnings();
        Submitter submitter = context.submitter();
        name = options.value("job-name").orElse(command.get(0).replaceFirst(".*/", ""));
        directory =
                submitter.directory().resolve(options.value("chdir").orElse("")).normalize();
        indexes = options.parsed("array", text -> SlurmValues.indexes(text.replaceFirst("%.*", "")))
                .orElse(null);
        caps = new SweepCaps(
                options.parsed(
                                "array",
                                text -> text.contains("%") ? SlurmValues.count(text.replaceFirst(".*?%", "")) : 0)
                        .orElse(0),
                0,
                0,
                0);
        dependencies = options.parsed("dependency", text -> SlurmDependencies.of(text, name, indexes != null, context))
                .orElse(new SlurmDependencies(List.of(), null));
        allocation = Allocation.of(options, context::machine);
        Path shims = context.shimsOf(new Slurm());
        Map<String, String> inherited =
                JobEnvironment.exported(options.value("export").orElse("ALL"), submitter.environment(), shims);
        user = context.user();
        inherited.putAll(JobEnvironment.of(options, allocation, name, user, submitter.directory()));
        inherited.putAll(JobEnvironment.functionsFor(script, shims));
        inherited.put("PWD", directory.toString());
        common = new JobSpec(
                new JobSpec.Program(
                        command.get(0),
                        command.subList(1, command.size()),
                        directory.toString(),
                        submitter.umask(),
                        false,
                        script.base64(),
                        JobEnvironment.COMPUTED),
                inherited,
                JobEnvironment.temporaryDirectory(inherited, submitter.environment()),
                JobSpec.Streams.none(isBatch ? BackendCommand.Unnamed.TAIL : BackendCommand.Unnamed.KEPT),
                new JobSpec.Request(
                        1_000L * allocation.cpus(),
                        allocation.memoryMib(),
                        options.parsed("tmp", text -> SlurmValues.mebibytes(text) << 10)
                                .orElse(null),
                        allocation.gpus(),
                        false,
                        null),
                JobSpec.Matching.NONE,
                new JobSpec.Handling(
                        options.parsed("nice", BatchJobs::priorityOf).orElse(0),
                        "",
                        name,
                        options.has("hold"),
                        null,
                        null,
                        options.parsed("time", SlurmValues::limitSeconds).orElse(null),
                        GRACE_SECONDS,
                        0),
                JobSpec.Transfer.NONE,
                rules(isBatch));
    }

    /** An array's tasks have the numbers that follow its own, as their {@code SLURM_JOB_ID}. */
    ParsedJobs forNumber(long number) {
        JobSpec shared = indexes == null ? common : common.withVariables(withArray(number, indexes), common.env());
        Set<String> faults = new LinkedHashSet<>();
        if (!Files.isDirectory(directory)) {
            faults.add("--chdir: there is no directory " + directory);
        }
        Set<Path> directories = new LinkedHashSet<>();
        List<JobSpec> jobs = IntStream.range(0, indexes == null ? 1 : indexes.size())
                .mapToObj(place -> indexes == null
                        ? job(shared, number, number, null)
                        : job(shared, number, number + 1 + place, indexes.get(place)))
                .toList();
        jobs.forEach(job -> job.streams()
                .files()
                .forEach(file -> directories.add(requireNonNull(Path.of(file).getParent()))));
        // As Slurm does since 23.02, it makes the directories of the output.
        directories.removeIf(Files::isDirectory);
        return new ParsedJobs(
                common.rules().appends() ? jobs : ParsedJobs.sharingStreams(jobs),
                0,
                caps,
                dependencies.after(),
                null,
                1 + (indexes == null ? 0 : indexes.size()),
                warnings,
                List.copyOf(faults),
                faults.isEmpty() ? List.copyOf(directories) : List.of());
    }

    static int priorityOf(String nice) {
        return nice.isEmpty()
                ? -100
                : nice.startsWith("-") ? SlurmValues.count(nice.substring(1)) : -SlurmValues.count(nice);
    }

    private JobSpec job(JobSpec shared, long number, long rawId, @Nullable Integer index) {
        Map<String, String> attributes = new LinkedHashMap<>(Map.of(SlurmJob.RAW_ID, Long.toString(rawId)));
        if (index != null) {
            attributes.put(SlurmJob.INDEX, index.toString());
        }
        if (allocation.tasks() > 1) {
            attributes.put(SlurmJob.TASKS, Integer.toString(allocation.tasks()));
        }
        if (allocation.cpusPerTask() > 1) {
            attributes.put(SlurmJob.CPUS_PER_TASK, Integer.toString(allocation.cpusPerTask()));
        }
        if (options.has("no-requeue")) {
            attributes.put(SlurmJob.REQUEUE, "0");
        }
        if (caps.running() > 0) {
            attributes.put(SlurmJob.ARRAY_LIMIT, Integer.toString(caps.running()));
        }
        SlurmJob.TEXTS.forEach((option, attribute) ->
                options.value(option).ifPresent(text -> attributes.put(attribute, new Value.Text(text).source())));
        JobSpec job = shared.with(new JobSpec.Matching(attributes, null, null, null));
        Integer counterpart = dependencies.counterpartOf(index);
        job = counterpart == null ? job : job.with(job.rules().withCounterpart(counterpart));
        if (job.streams().unnamed() == BackendCommand.Unnamed.KEPT) {
            return job;
        }
        Map<String, String> values = FilePatterns.valuesOf(
                Long.toString(rawId),
                Long.toString(number),
                index == null ? null : index.toString(),
                name,
                user,
                "batch",
                "0");
        UnaryOperator<String> path = pattern -> pattern.equals("none")
                ? "/dev/null"
                : directory
                        .resolve(FilePatterns.fill(pattern, values))
                        .toString()
                        .replace("/./", "/");
        String output = path.apply(options.value("output").orElse(index == null ? "slurm-%j.out" : "slurm-%A_%a.out"));
        return job.with(new JobSpec.Streams(
                options.value("input").map(path).orElse(null),
                output,
                options.value("error").map(path).orElse(output),
                null,
                BackendCommand.Unnamed.TAIL,
                null));
    }

    private Map<String, String> withArray(long number, List<Integer> all) {
        Map<String, String> variables = new TreeMap<>(common.inherited());
        int step = all.size() > 1 ? all.get(1) - all.get(0) : 1;
        Map.of(
                        "JOB_ID",
                        number,
                        "TASK_COUNT",
                        all.size(),
                        "TASK_MIN",
                        all.get(0),
                        "TASK_MAX",
                        all.get(all.size() - 1),
                        "TASK_STEP",
                        IntStream.range(1, all.size()).allMatch(place -> all.get(place) - all.get(place - 1) == step)
                                ? step
                                : 1)
                .forEach((suffix, value) -> variables.put("SLURM_ARRAY_" + suffix, value.toString()));
        return variables;
    }

    private JobRules rules(boolean isBatch) {
        return new JobRules(
                Map.of(),
                List.of(),
                options.parsed("licenses", text -> ConcurrencyLimits.parse(text.replaceAll("@[^:,]*", "")))
                        .orElse(Map.of()),
                null,
                options.parsed("signal", BatchJobs::warningOf).orElse(null),
                options.parsed("begin", text -> SlurmValues.moment(text, true).toEpochMilli())
                        .orElse(null),
                options.has("no-requeue") || !isBatch,
                !options.parsed("kill-on-invalid-dep", text -> oneOf(text, "yes", "no"))
                        .orElse(!isBatch),
                options.parsed("open-mode", text -> oneOf(text, "append", "truncate"))
                        .orElse(false),
                isBatch,
                null);
    }

    private static boolean oneOf(String text, String yes, String no) {
        String word = text.toLowerCase(Locale.ROOT);
        if (word.isEmpty() || !(yes.startsWith(word) || no.startsWith(word))) {
            throw new InputException("must be " + yes + " or " + no);
        }
        return yes.startsWith(word);
    }

    private static BackendCommand.Warning warningOf(String text) {
        Matcher parts =
                Pattern.compile("(?i)(?:([BR]{1,2}):)?(\\w+)(?:@(\\d{1,5}))?").matcher(text);
        if (!parts.matches()) {
            throw new InputException(Field.quote(text) + " is not [B:]SIGNAL[@SECONDS]");
        }
        boolean toShell =
                requireNonNullElse(parts.group(1), "").toUpperCase(Locale.ROOT).contains("B");
        return new BackendCommand.Warning(
                SignalNames.parse(parts.group(2)),
                toShell ? BackendCommand.Recipients.FIRST : BackendCommand.Recipients.STEPS,
                Long.parseLong(requireNonNullElse(parts.group(3), "60")));
    }
}
