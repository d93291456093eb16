package dev.dunlin.cli.submit;

import dev.dunlin.cli.server.ServeCommand;
import dev.dunlin.cli.terminal.ExitStatus;
import dev.dunlin.cli.terminal.Json;
import dev.dunlin.cli.terminal.Terminal;
import dev.dunlin.engine.text.Phrases;
import dev.dunlin.pool.Servers;
import dev.dunlin.pool.api.PoolAccess;
import dev.dunlin.pool.client.ParsedSubmission;
import dev.dunlin.pool.forecast.SubmissionForecast;
import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.jobs.JobSpec;
import dev.dunlin.pool.jobs.PoolException;
import dev.dunlin.pool.jobs.Submission;
import dev.dunlin.pool.jobs.Workflow;
import dev.dunlin.pool.scheduling.Pool;
import dev.dunlin.pool.submit.DryRun;
import dev.dunlin.pool.submit.ParsedJobs;
import dev.dunlin.runtime.input.InputException;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code dunlin submit}. */
@Command(
        name = "submit",
        customSynopsis = {"dunlin submit [OPTIONS] FILE [NAME=VALUE...]", "       dunlin submit [OPTIONS] -- COMMAND..."
        },
        description = "Queues jobs, and starts a server in the background if none is up.",
        footerHeading = "%nExamples:%n",
        footer = {
            "  dunlin submit sweep.sub",
            "  dunlin submit sweep.sub --dry-run",
            "  dunlin submit --count 20 --gpus 1 -- python3 train.py --seed {}",
            "  dunlin submit --csv runs.csv --output 'out/{name}.txt' -- python3 train.py --rate {rate}",
            "  dunlin submit --after 12 -- ./collect.sh",
            "  dunlin submit flow.dag",
            "  dunlin submit job.sbatch"
        })
public final class SubmitCommand implements Callable<Integer> {

    private final Terminal terminal;
    private final List<String> command;
    private final BatchScriptReader scripts;

    @Mixin
    private JobOptions options = new JobOptions();

    @Option(names = "--hold", description = "Keep the jobs held until they are released.")
    private boolean hold;

    @Option(
            names = "--dry-run",
            description = "Show the jobs, when they would start and whom they would evict. Queue nothing.")
    private boolean dryRun;

    public SubmitCommand(Terminal terminal, List<String> command, BatchScriptReader scripts) {
        this.terminal = terminal;
        this.command = command;
        this.scripts = scripts;
    }

    @Override
    public Integer call() throws InterruptedException {
        ParsedSubmission parsed = new ParsedSubmission(
                options.source(command, terminal.submitter(), scripts, hold), dryRun, terminal::warn);
        Workflow workflow = parsed.first().workflow();
        if (dryRun && workflow != null) {
            DryRunOutput.print(workflow, options.isJson(), terminal.out());
            return ExitStatus.DONE;
        }
        if (dryRun) {
            show(parsed.first());
            return ExitStatus.DONE;
        }

        Pool.Receipt receipt = parsed.submit(server(), UnaryOperator.identity(), false);
        receipt.warnings().forEach(warning -> terminal.warn("a job cannot start on this machine as it is: " + warning));
        try (StandardInput input = new StandardInput(terminal)) {
            input.warnIfUnread(terminal);
        }
        JobId last = new JobId(receipt.submission(), receipt.jobs() - 1);
        if (options.isJson()) {
            Json.printValue(
                    terminal.out(),
                    "ids",
                    IntStream.range(0, receipt.jobs())
                            .mapToObj(index -> new JobId(receipt.submission(), index))
                            .toList());
        } else if (workflow != null) {
            terminal.out()
                    .println("Submitted a workflow of "
                            + Phrases.count(workflow.nodes().size(), "node") + ": " + receipt.submission());
        } else {
            terminal.out()
                    .println("Submitted " + Phrases.count(receipt.jobs(), "job") + ": "
                            + (receipt.jobs() == 1 ? "" : receipt.submission() + ".0 to ") + last);
        }
        return ExitStatus.DONE;
    }

    private PoolAccess server() throws InterruptedException {
        ServeCommand.startIfNeeded(terminal.servers(), terminal);
        return terminal.servers().server();
    }

    private void show(ParsedJobs parsed) {
        List<JobSpec> jobs = parsed.jobs();
        SubmissionForecast forecast = null;
        boolean refused = false;
        // The jobs are worth showing even if the pool would refuse them or cannot be asked.
        try {
            forecast = jobs.isEmpty() ? null : forecast(parsed.submission(0, false));
        } catch (InputException | PoolException refusal) {
            terminal.warn("there is no forecast: " + refusal.getMessage());
            refused = !(refusal instanceof PoolException failure && failure.kind() == PoolException.Kind.UNREACHABLE);
        }
        DryRunOutput printer =
                new DryRunOutput(jobs, forecast, new DryRun(options.directory(terminal.submitter())), terminal.out());
        if (options.isJson()) {
            printer.printJson();
        } else {
            printer.printText(refused);
        }
    }

    private SubmissionForecast forecast(Submission submission) {
        Servers servers = terminal.servers();
        return servers.find().map(server -> server.forecast(submission)).orElseGet(() -> {
            if (!options.isJson()) {
                terminal.note("no server is up, so the starts are those on the idle machine");
            }
            return servers.forecastWithoutServer(submission, ServeCommand.remembered(servers, terminal));
        });
    }
}
