package dev.dunlin.cli.submit;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.dunlin.cli.jobs.JobColumns;
import dev.dunlin.cli.terminal.Json;
import dev.dunlin.cli.terminal.Table;
import dev.dunlin.cli.terminal.Terminal;
import dev.dunlin.cli.terminal.TextFormats;
import dev.dunlin.console.why.When;
import dev.dunlin.engine.text.Phrases;
import dev.dunlin.pool.forecast.SubmissionForecast;
import dev.dunlin.pool.jobs.JobSpec;
import dev.dunlin.pool.jobs.Workflow;
import dev.dunlin.pool.jobs.WorkflowOrder;
import dev.dunlin.pool.submit.DryRun;
import java.io.PrintStream;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Prints the jobs of {@code submit --dry-run}, with when they would start. */
final class DryRunOutput {
    private static final int MOST_ROWS = 50;
    private static final int MOST_CAUSES = 5;

    private final List<JobSpec> jobs;
    private final @Nullable SubmissionForecast forecast;
    private final DryRun description;
    private final PrintStream out;
    private final Instant now = Instant.now();

    DryRunOutput(List<JobSpec> jobs, @Nullable SubmissionForecast forecast, DryRun description, PrintStream out) {
        this.jobs = jobs;
        this.forecast = forecast;
        this.description = description;
        this.out = out;
    }

    /** Prints a workflow's nodes, with parents before their children. */
    static void print(Workflow workflow, boolean asJson, PrintStream out) {
        WorkflowOrder order = new WorkflowOrder(workflow);
        if (asJson) {
            Json.printValue(out, "workflow", workflow);
            return;
        }
        Table table = new Table("NODE", "JOBS", "ASKS", "AFTER");
        for (int index :
                order.nodes().subList(0, Math.min(MOST_ROWS, order.nodes().size()))) {
            Workflow.Node node = workflow.nodes().get(index);
            Workflow.Expected jobs = node.expected();
            List<String> parents = order.edgesInto(index).stream()
                    .flatMap(edge -> workflow.edges().get(edge).parents().stream())
                    .map(parent -> workflow.nodes().get(parent).name())
                    .toList();
            table.add(
                    node.name(),
                    node.done() ? "done" : node.noop() ? "0" : jobs == null ? "?" : Integer.toString(jobs.jobs()),
                    jobs == null
                            ? "-"
                            : JobColumns.request(
                                    jobs.request().cpus(),
                                    jobs.request().memoryMib(),
                                    jobs.request().gpusAsked()),
                    node.isFinal() ? "all" : parents.isEmpty() ? "-" : Phrases.names(parents));
        }
        table.print(out);
        out.println("A workflow of " + Phrases.count(workflow.nodes().size(), "node") + " would be queued"
                + (workflow.nodes().size() > MOST_ROWS ? "; -o json lists them all." : "."));
    }

    void printJson() {
        Json.print(out, json -> {
            Json.value(
                    json,
                    "jobs",
                    IntStream.range(0, jobs.size())
                            .mapToObj(index -> description.describe(jobs.get(index), index))
                            .iterator());
            Json.value(json, "forecast", forecast);
        });
    }

    void printText(boolean refused) {
        Table table = new Table("JOB", "ASKS", "STARTS", "DIRECTORY", "OUTPUT", "COMMAND");
        for (int index = 0; index < Math.min(MOST_ROWS, jobs.size()); index++) {
            JobSpec job = jobs.get(index);
            table.add(
                    index,
                    JobColumns.request(
                            job.request().cpus(),
                            job.request().memoryMib(),
                            job.request().gpusAsked()),
                    forecast == null ? "-" : forecast.starts().get(index).inShort(now),
                    requireNonNull(description.shown(job.program().cwd())),
                    requireNonNullElse(description.shown(job.streams().stdout()), "-"),
                    JobColumns.command(job.program().executable(), job.program().argv()));
        }
        table.print(out);
        out.println(Phrases.count(jobs.size(), "job")
                + (refused ? " would not run" : " would be queued")
                + (jobs.size() > MOST_ROWS ? "; -o json lists them all." : "."));
        if (forecast != null) {
            summarise(forecast).forEach(line -> out.println(Terminal.printable(line)));
        }
    }

    private List<String> summarise(SubmissionForecast all) {
        List<String> lines = new ArrayList<>();
        List<When> timed = all.starts().stream()
                .filter(when -> when.start() != null)
                .sorted(Comparator.comparing(when -> Instant.parse(requireNonNull(when.start()))))
                .toList();
        if (!timed.isEmpty()) {
            String first = timed.get(0).inShort(now);
            String last = timed.get(timed.size() - 1).inShort(now);
            lines.add(timed.size() + " would start"
                    + (first.equals(last) ? " " + first : ": the first " + first + ", the last " + last) + ".");
        }
        lines.addAll(causes(all.starts()));
        List<String> victims = timed.stream()
                .flatMap(when -> when.victims().stream())
                .distinct()
                .toList();
        lines.add(
                victims.isEmpty()
                        ? "Nobody would be evicted."
                        : Phrases.count(victims.size(), "job") + " would be evicted: " + TextFormats.some(victims)
                                + ".");
        if (!all.assumptions().isEmpty()) {
            lines.add("This assumes that " + String.join("; ", all.assumptions()) + ".");
        }
        return lines;
    }

    /** A cause is worded for one job, so it is told of the first that has it. */
    private static List<String> causes(List<When> starts) {
        Map<String, List<Integer>> jobsByCause = new LinkedHashMap<>();
        for (int index = 0; index < starts.size(); index++) {
            When when = starts.get(index);
            if (when.start() == null) {
                String fate = when.outcome().equals("never") ? "would never start" : "would start at an unknown time";
                jobsByCause
                        .computeIfAbsent(fate + ": " + when.because(), cause -> new ArrayList<>())
                        .add(index);
            }
        }
        return jobsByCause.entrySet().stream()
                .limit(MOST_CAUSES)
                .map(cause -> {
                    int others = cause.getValue().size() - 1;
                    return "Job " + cause.getValue().get(0) + " " + cause.getKey() + "."
                            + (others == 0 ? "" : " The same goes for " + Phrases.count(others, "other job") + ".");
                })
                .toList();
    }
}
