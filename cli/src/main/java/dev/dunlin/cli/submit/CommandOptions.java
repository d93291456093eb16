package dev.dunlin.cli.submit;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.dunlin.cli.terminal.OptionValues;
import dev.dunlin.pool.client.ParsedSubmission;
import dev.dunlin.pool.jobs.JobAd;
import dev.dunlin.pool.jobs.JobRules;
import dev.dunlin.pool.jobs.JobSpec;
import dev.dunlin.pool.jobs.SweepCaps;
import dev.dunlin.pool.jobs.Variables;
import dev.dunlin.pool.submit.BatchScripts;
import dev.dunlin.pool.submit.ConcurrencyLimits;
import dev.dunlin.pool.submit.CsvTable;
import dev.dunlin.pool.submit.ParsedJobs;
import dev.dunlin.pool.submit.Submitter;
import dev.dunlin.runtime.backend.BackendCommand;
import dev.dunlin.runtime.input.Field;
import dev.dunlin.runtime.input.InputException;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.Spec;

/** The options that make jobs of a command after {@code --}. */
final class CommandOptions {
    private static final Pattern SHELL = Pattern.compile("(.*/)?(ba|da|z|k|t?c|fi)?sh");

    @Spec
    private @Nullable CommandSpec own;

    @Option(
            names = "--count",
            paramLabel = "N",
            description =
                    "How many copies of the command. With it, {} becomes each one's index, from 0, and {{}} becomes {}.")
    private @Nullable Integer count;

    @Option(names = "--cpus", paramLabel = "N", description = "Cores for each, such as 2 or 0.5 (default 1).")
    private String cpus = "1";

    @Option(
            names = "--memory",
            paramLabel = "Q",
            description = "Memory for each, such as 4Gi, or auto to go by earlier runs. It is a limit too.")
    private @Nullable String memory;

    @Option(
            names = "--gpus",
            paramLabel = "N",
            description = "GPUs for each, or a part of one such as 0.5 (default none).")
    private String gpus = "0";

    @Option(names = "--time-limit", paramLabel = "TIME", description = "Stop each after this long, such as 90m.")
    private @Nullable String timeLimit;

    @Option(names = "--duration", paramLabel = "TIME", description = "How long each is expected to take, for backfill.")
    private @Nullable String duration;

    @Option(names = "--retries", paramLabel = "N", description = "How often to try again after a failure.")
    private int retries;

    @Option(names = "--priority", paramLabel = "N", description = "Among your own jobs, the highest goes first.")
    private int priority;

    @Option(
            names = "--requirements",
            paramLabel = "EXPR",
            description = "What the machine must meet, as a ClassAd expression.")
    private @Nullable String requirements;

    @Option(names = "--name", paramLabel = "NAME", description = "A name for the batch.")
    private @Nullable String name;

    @Option(names = "--gang", description = "Start all the copies together or not at all.")
    private boolean gang;

    @Option(
            names = "--flock",
            description = "Let it run in another pool, in an empty directory and with only the variables of --env.")
    private boolean flock;

    @Option(
            names = "--env",
            paramLabel = "NAME[=VALUE]",
            description = "A variable that it gets in any pool, with this value or yours. May be repeated.")
    private List<String> variables = new ArrayList<>();

    @Option(
            names = "--error",
            paramLabel = "FILE",
            description = "Write each one's standard error to this file. It may be the same as --output.")
    private @Nullable String error;

    @Option(
            names = "--image",
            paramLabel = "IMAGE",
            description = "Run it in this container image, with Apptainer or Podman.")
    private @Nullable String image;

    @Option(
            names = "--concurrency-limits",
            paramLabel = "LIST",
            description = "What each holds of the policy's limits, such as database,matlab:2.")
    private String limits = "";

    @Option(
            names = "--warn",
            paramLabel = "SIGNAL@TIME",
            description = "Send it this signal so long before its time limit, such as USR1@5m.")
    private @Nullable String warning;

    @Option(names = "--once", description = "Fail if it is evicted or cut off, and do not start it afresh.")
    private boolean once;

    @Option(names = "--append", description = "Keep what the files of --output and --error hold.")
    private boolean append;

    /** Whether the command is a shell with nothing to run, and so wants a terminal. */
    static boolean isBareShell(List<String> command) {
        return SHELL.matcher(command.get(0)).matches()
                && command.stream().skip(1).allMatch(word -> word.matches("-[il]+|--(login|norc|noprofile)"));
    }

    /** Refuses any of these options, as none goes with a submit file. */
    void refuseAny(ParseResult given) {
        for (OptionSpec option : requireNonNull(own).options()) {
            if (given.hasMatchedOption(option.longestName())) {
                throw new InputException(option.longestName()
                        + " is for a command, which goes after --; a submit file says that itself");
            }
        }
    }

    /** @param output the file for each one's standard output, if there is one */
    ParsedJobs copiesOf(List<String> command, @Nullable CsvTable table, @Nullable String output, Submitter submitter) {
        if (command.stream().anyMatch(ParsedSubmission::isGarbled)) {
            throw new InputException("an argument is not UTF-8, so the job would not get it as it is");
        }
        Placeholders places = new Placeholders(table, count);
        refuseBatchScript(command, submitter);

        boolean isAuto = "auto".equalsIgnoreCase(memory);
        JobSpec common = new JobSpec(
                programOf(command, places, 0, submitter),
                Variables.inheritable(submitter.environment()),
                named(places, 0, submitter),
                JobSpec.Streams.none(BackendCommand.Unnamed.KEPT),
                OptionValues.withGpus(
                        new JobSpec.Request(
                                OptionValues.millicores(cpus),
                                memory == null || isAuto ? null : JobAd.mebibytes(OptionValues.memoryBytes(memory)),
                                null,
                                0,
                                isAuto,
                                null),
                        gpus),
                new JobSpec.Matching(
                        Map.of(),
                        requirements == null
                                ? null
                                : OptionValues.expression("--requirements", requirements)
                                        .source(),
                        null,
                        null),
                new JobSpec.Handling(
                        priority,
                        "",
                        name,
                        false,
                        OptionValues.within("--retries", retries, 0, 1_000_000) == 0
                                ? null
                                : new JobSpec.Retries(retries, 0, null),
                        OptionValues.seconds("--duration", duration),
                        OptionValues.seconds("--time-limit", timeLimit),
                        null,
                        0),
                new JobSpec.Transfer(
                        JobSpec.Transfer.NONE.mode(),
                        null,
                        null,
                        null,
                        flock && command.get(0).contains("/") && !command.get(0).startsWith("/"),
                        image == null ? null : image.replaceFirst("^docker://", ""),
                        image != null && !flock,
                        flock,
                        false),
                new JobRules(
                        Map.of(),
                        List.of(),
                        ConcurrencyLimits.parse(limits),
                        null,
                        warning(),
                        null,
                        once,
                        false,
                        append,
                        false,
                        null));
        boolean varies = Stream.concat(command.stream(), variables.stream()).anyMatch(places::varies);
        Set<String> faults = new LinkedHashSet<>();
        List<JobSpec> jobs = IntStream.range(0, places.jobs())
                .mapToObj(index -> {
                    JobSpec job = !varies
                            ? common
                            : common.with(programOf(command, places, index, submitter))
                                    .withVariables(common.inherited(), named(places, index, submitter));
                    return output == null && error == null
                            ? job
                            : job.with(new JobSpec.Streams(
                                    null,
                                    fileOf("--output", output, places, index, submitter, faults),
                                    fileOf("--error", error, places, index, submitter, faults),
                                    null,
                                    BackendCommand.Unnamed.KEPT,
                                    null));
                })
                .toList();
        return new ParsedJobs(
                append ? jobs : ParsedJobs.sharingStreams(jobs),
                gang ? jobs.size() : 0,
                SweepCaps.NONE,
                List.of(),
                null,
                0,
                image == null ? warningsOf(common) : List.of(),
                faults.stream().limit(1).toList(),
                List.of());
    }

    private BackendCommand.@Nullable Warning warning() {
        String[] sides = warning == null ? null : warning.split("@", 2);
        if (sides != null && sides.length < 2) {
            throw new InputException("--warn: write a signal and a time, such as USR1@5m");
        }
        return sides == null
                ? null
                : new BackendCommand.Warning(
                        OptionValues.signal("--warn", sides[0]),
                        BackendCommand.Recipients.FIRST,
                        requireNonNull(OptionValues.seconds("--warn", sides[1])));
    }

    private static @Nullable String fileOf(
            String option,
            @Nullable String name,
            Placeholders places,
            int index,
            Submitter submitter,
            Set<String> faults) {
        if (name == null) {
            return null;
        }
        File file =
                submitter.directory().resolve(places.fill(name, index, false)).toFile();
        File parent = requireNonNullElse(file.getParentFile(), file);
        if (faults.isEmpty()
                && (file.isDirectory() || !(file.canWrite() || (parent.isDirectory() && parent.canWrite())))) {
            faults.add(option + ": cannot write " + file
                    + (parent.isDirectory() ? "" : ", as there is no directory " + parent));
        }
        return file.getPath().replace("/./", "/");
    }

    private Map<String, String> named(Placeholders places, int index, Submitter submitter) {
        Map<String, String> named = new TreeMap<>();
        for (String variable : variables) {
            String[] sides = variable.split("=", 2);
            String value = sides.length == 2
                    ? places.fill(sides[1], index, false)
                    : submitter.environment().get(variable);
            if (value == null) {
                throw new InputException(
                        "--env: you have no variable " + Field.quote(variable) + "; set it, or write NAME=VALUE");
            }
            named.put(sides[0], value);
        }
        return named;
    }

    /** The script is the program, or the first word after a shell's options. */
    private static void refuseBatchScript(List<String> command, Submitter submitter) {
        boolean byShell = SHELL.matcher(command.get(0)).matches();
        command.stream()
                .skip(byShell ? 1 : 0)
                .filter(word -> !word.startsWith("-"))
                .limit(1)
                .filter(word -> word.length() < 4_096)
                .flatMap(word ->
                        BatchScripts.complaintAbout(word, submitter.directory().resolve(word)).stream())
                .forEach(complaint -> {
                    throw new InputException(complaint);
                });
    }

    private static List<String> warningsOf(JobSpec job) {
        List<String> warnings = new ArrayList<>();

        String program = job.program().executable();
        String path = program.contains("/") ? "" : job.inherited().getOrDefault("PATH", "/usr/bin:/bin");
        if (Stream.of(path.split(":", -1))
                .map(directory ->
                        Path.of(job.program().cwd()).resolve(directory).resolve(program))
                .noneMatch(file ->
                        job.transfer().sendsExecutable() ? Files.isRegularFile(file) : Files.isExecutable(file))) {
            warnings.add(
                    program.contains("/")
                                    && Files.isRegularFile(
                                            Path.of(job.program().cwd()).resolve(program))
                            ? Field.quote(program) + " is not executable"
                            : "there is no program " + Field.quote(program) + " to run");
        }
        return warnings;
    }

    private static JobSpec.Program programOf(
            List<String> command, Placeholders places, int index, Submitter submitter) {
        boolean byShell = SHELL.matcher(command.get(0)).matches();
        List<String> filled = IntStream.range(0, command.size())
                .mapToObj(place -> places.fill(
                        command.get(place),
                        index,
                        byShell && place > 1 && command.get(place - 1).matches("-[a-z]*c[a-z]*")))
                .toList();
        return new JobSpec.Program(
                filled.get(0),
                filled.subList(1, filled.size()),
                submitter.directory().toString(),
                submitter.umask(),
                false);
    }
}
