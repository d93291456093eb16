package dev.dunlin.cli.submit;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.dunlin.cli.terminal.OptionValues;
import dev.dunlin.cli.terminal.OutputOption;
import dev.dunlin.pool.dag.DagFile;
import dev.dunlin.pool.jobs.JobSpec;
import dev.dunlin.pool.jobs.Prerequisite;
import dev.dunlin.pool.jobs.Submission;
import dev.dunlin.pool.jobs.SweepCaps;
import dev.dunlin.pool.submit.CsvTable;
import dev.dunlin.pool.submit.ParsedJobs;
import dev.dunlin.pool.submit.SubmitFile;
import dev.dunlin.pool.submit.Submitter;
import dev.dunlin.runtime.input.InputException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.LongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** How {@code run} and {@code submit} are told of jobs: by a file, or by a command and its options. */
final class JobOptions {
    @Spec(Spec.Target.MIXEE)
    private @Nullable CommandSpec spec;

    @Parameters(
            paramLabel = "FILE",
            description = "An HTCondor submit file, or - for standard input, and then any NAME=VALUE to define;"
                    + " a workflow, NAME.dag; or a script with #SBATCH lines, and then its arguments.")
    private List<String> words = new ArrayList<>();

    @Mixin
    private CommandOptions commandOptions = new CommandOptions();

    @Option(
            names = "--output",
            paramLabel = "FILE",
            description = "Write each one's standard output to this file, such as out/{}.txt.")
    private List<String> outputs = new ArrayList<>();

    @Option(
            names = "--csv",
            paramLabel = "FILE",
            description =
                    "One job for each row of this table. A column is {name} in a command, and $(name) in a submit file.")
    private @Nullable String csv;

    @Option(names = "--queue", paramLabel = "QUEUE", description = "The default is the policy's choice.")
    private @Nullable String queue;

    @Option(
            names = "--after",
            paramLabel = "ID",
            description =
                    "Start only once this job or submission has succeeded. May be repeated, as may the next three.")
    private List<String> afterSuccess = new ArrayList<>();

    @Option(names = "--after-any", paramLabel = "ID", description = "Start once it has ended, in any way.")
    private List<String> afterEnd = new ArrayList<>();

    @Option(
            names = "--after-failure",
            paramLabel = "ID",
            description = "Start once it has ended, and only if it has not succeeded.")
    private List<String> afterFailure = new ArrayList<>();

    @Option(
            names = "--after-each",
            paramLabel = "ID",
            description = "Start each job once the job with its index in that sweep has succeeded.")
    private List<String> afterEach = new ArrayList<>();

    @Option(
            names = "--begin",
            paramLabel = "TIME",
            description = "Do not start before this: a span such as 2h, a time of day or a date and time.")
    private @Nullable String begin;

    @Option(
            names = "--max-running",
            paramLabel = "N",
            description = "Run at most so many of these jobs, or of a workflow's nodes, at a time.")
    private @Nullable Integer maxRunning;

    @Option(
            names = "--max-failures",
            paramLabel = "N",
            description = "Start no more of these jobs once so many have failed.")
    private @Nullable Integer maxFailures;

    @Option(names = "--force", description = "Run every node of a workflow, whatever its rescue file says.")
    private boolean force;

    @Option(names = "-o", paramLabel = "FORMAT", order = 90, description = "text (the default) or json.")
    private OutputOption.Format format = OutputOption.Format.TEXT;

    /** As for every other command, {@code --output json} names the format. */
    boolean isJson() {
        return format == OutputOption.Format.JSON || outputs.stream().anyMatch("json"::equalsIgnoreCase);
    }

    boolean namesAFile() {
        return !words.isEmpty();
    }

    /** Gives the jobs for a submission's number. */
    LongFunction<ParsedJobs> source(
            List<String> command, Submitter submitter, BatchScriptReader scripts, boolean hold) {
        LongFunction<ParsedJobs> source = read(command, submitter, scripts);
        List<Prerequisite> after = Stream.of(
                        prerequisites(Prerequisite.Kind.SUCCESS, afterSuccess),
                                prerequisites(Prerequisite.Kind.END, afterEnd),
                        prerequisites(Prerequisite.Kind.FAILURE, afterFailure),
                                prerequisites(Prerequisite.Kind.EACH, afterEach))
                .flatMap(List::stream)
                .toList();
        SweepCaps caps = new SweepCaps(
                isWorkflow() ? 0 : cap("--max-running", maxRunning), 0, 0, cap("--max-failures", maxFailures));
        Long notBefore = begin == null
                ? null
                : OptionValues.laterMoment("--begin", begin, Instant.now()).toEpochMilli();
        return number -> source.apply(number).with(job -> adjusted(job, hold, notBefore), caps, after);
    }

    /** The paths of a dry run are given from here. */
    Path directory(Submitter submitter) {
        return words.isEmpty()
                ? submitter.directory()
                : requireNonNull(submitter.directory().resolve(words.get(0)).getParent());
    }

    private LongFunction<ParsedJobs> read(List<String> command, Submitter submitter, BatchScriptReader scripts) {
        if (words.isEmpty() == command.isEmpty()) {
            throw new InputException("give either a submit file, or -- and a command");
        }
        String output = outputs.stream()
                .filter(value -> !value.matches("(?i)json|text"))
                .reduce((earlier, later) -> later)
                .orElse(null);
        refuseUnless(!force || isWorkflow(), "--force is for a workflow");
        CsvTable table = csv == null ? null : CsvTable.read(csv, submitter);
        if (words.isEmpty()) {
            ParsedJobs jobs = commandOptions.copiesOf(command, table, output, submitter);
            return number -> jobs;
        }
        List<String> rest = words.subList(1, words.size());
        Optional<LongFunction<ParsedJobs>> script = isWorkflow() ? Optional.empty() : scripts.read(words.get(0), rest);
        refuseUnless(
                script.isPresent() || rest.stream().allMatch(word -> word.matches("(?s)\\+?[\\w.]+\\s*=.*")),
                "only NAME=VALUE can follow a submit file; put -- before a command");
        commandOptions.refuseAny(requireNonNull(spec).commandLine().getParseResult());
        refuseUnless(
                output == null, "--output FILE is for a command, which goes after --; a submit file says that itself");
        refuseUnless(table == null || (script.isEmpty() && !isWorkflow()), "--csv is for a command or a submit file");
        if (isWorkflow()) {
            refuseUnless(
                    rest.isEmpty() && maxFailures == null,
                    "a workflow takes neither NAME=VALUE nor --max-failures; use VARS and ABORT-DAG-ON");
            ParsedJobs workflow = DagFile.read(
                    words.get(0), submitter, force, usual -> usual.withCaps(cap("--max-running", maxRunning), 0, 0, 0));
            return number -> workflow;
        }
        return script.orElseGet(() -> new SubmitFile(words.get(0), rest, submitter).forEachRowOf(table)::read);
    }

    private boolean isWorkflow() {
        return !words.isEmpty() && DagFile.isNamedAsOne(words.get(0));
    }

    private JobSpec adjusted(JobSpec job, boolean hold, @Nullable Long notBefore) {
        JobSpec.Handling handling = job.handling();
        JobSpec queued = queue == null && !hold
                ? job
                : job.with(handling.with(requireNonNullElse(queue, handling.queue()), hold || handling.held()));
        return notBefore == null ? queued : queued.with(job.rules().withNotBefore(notBefore));
    }

    private static List<Prerequisite> prerequisites(Prerequisite.Kind kind, List<String> ids) {
        return OptionValues.ids(ids).stream()
                .map(id -> new Prerequisite(kind, id))
                .toList();
    }

    private static int cap(String option, @Nullable Integer given) {
        return given == null ? 0 : OptionValues.within(option, given, 1, Submission.MOST_JOBS);
    }

    private static void refuseUnless(boolean holds, String message) {
        if (!holds) {
            throw new InputException(message);
        }
    }
}
