package dev.dunlin.cli;

import dev.dunlin.engine.cluster.Resources;
import dev.dunlin.pool.EmbeddedPool;
import dev.dunlin.pool.Job;
import dev.dunlin.pool.Machine;
import dev.dunlin.pool.Output;
import dev.dunlin.runtime.input.InputException;
import dev.dunlin.runtime.input.Quantities;
import java.io.PrintStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code dunlin run}. */
@Command(
        name = "run",
        customSynopsis = "dunlin run [--count N] [--cpus N] [--memory Q] [-o FORMAT] -- COMMAND...",
        description = "Runs copies of a command on this machine, as many at once as fit, and waits for them.",
        footerHeading = "%nExamples:%n",
        footer = {
            "  dunlin run --count 8 -- echo task {}",
            "  dunlin run --count 100 --cpus 2 --memory 4Gi -- python3 train.py --seed {}",
            "  dunlin run --count 10 -- sh -c 'gzip part-{}.csv && echo done {}'"
        })
final class RunCommand implements Callable<Integer> {
    private static final int MOST_TASKS = 1_000_000;
    private static final Duration GRACE = Duration.ofSeconds(3);

    /** Where the launcher keeps LC_ALL when it has had to change it. */
    private static final String CALLER_LOCALE = "DUNLIN_CALLER_LC_ALL";

    private final Terminal terminal;

    @Option(names = "--count", paramLabel = "N", description = "How many tasks to run (default 1).")
    private int count = 1;

    @Option(
            names = "--cpus",
            paramLabel = "N",
            description = "Cores set aside for each task, such as 2 or 0.5 (default 1).")
    private String cpus = "1";

    @Option(
            names = "--memory",
            paramLabel = "Q",
            description = "Memory set aside for each task, such as 512Mi or 4Gi (default none).")
    private String memory = "0";

    @Mixin
    private OutputOption output = new OutputOption();

    @Parameters(
            arity = "1..*",
            paramLabel = "COMMAND",
            description = "The program and its arguments. {} becomes the task's index, from 0. No shell is involved.")
    private List<String> command = new ArrayList<>();

    RunCommand(Terminal terminal) {
        this.terminal = terminal;
    }

    @Override
    public Integer call() throws InterruptedException {
        ProgressBar bar = new ProgressBar(terminal);
        EmbeddedPool pool = new EmbeddedPool(Machine.discover(), job(), taskOutput(bar), GRACE);
        bar.whenOutputCloses(pool::stop);
        pool.obstacle().ifPresent(reason -> {
            throw new InputException("no task can run on this machine: each " + reason.message());
        });
        // On Ctrl-C the JVM ends when its hooks do, so the hook waits for the processes and the summary.
        CountDownLatch reported = new CountDownLatch(1);
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            pool.stop();
            try {
                reported.await(4 * GRACE.toSeconds(), TimeUnit.SECONDS);
            } catch (InterruptedException hurried) {
                Thread.currentThread().interrupt();
            }
        }));
        try {
            RunSummary summary = new RunSummary(count, pool.run(bar::show), bar.finish());
            summary.printText(terminal);
            if (output.isJson()) {
                summary.printJson(terminal.out());
            }
            terminal.out().flush();
            return summary.allSucceeded() ? Dunlin.DONE : Dunlin.FAILED;
        } finally {
            reported.countDown();
        }
    }

    private Job job() {
        if (count < 1 || count > MOST_TASKS) {
            throw new InputException("--count: " + count + " is not from 1 to " + MOST_TASKS);
        }
        Resources request =
                Resources.of(amount("--cpus", Resources.CPU, cpus), amount("--memory", Resources.MEMORY, memory));
        if (request.get(Resources.CPU) == 0) {
            throw new InputException("--cpus: must be above 0, or every task would start at once");
        }
        if (request.get(Resources.MEMORY) > 0 && request.get(Resources.MEMORY) < 1 << 20) {
            throw new InputException("--memory: " + memory + " is less than 1Mi; write it like 512Mi or 4Gi");
        }
        String callerLocale = System.getenv(CALLER_LOCALE);
        return new Job(
                command,
                count,
                request,
                callerLocale == null ? Map.of() : Map.of("LC_ALL", callerLocale, CALLER_LOCALE, ""));
    }

    private static long amount(String option, String resource, String text) {
        try {
            return Quantities.toUnits(resource, Quantities.parse(text));
        } catch (IllegalArgumentException bad) {
            throw new InputException(option + ": " + bad.getMessage());
        }
    }

    /** With {@code -o json}, standard output is kept for the report. */
    private Output taskOutput(ProgressBar bar) {
        if (!terminal.showsProgress() && !output.isJson()) {
            return new Output.Inherited();
        }
        PrintStream out = output.isJson() ? terminal.err() : terminal.out();
        return new Output.Relayed(line -> bar.printAbove(out, line), line -> bar.printAbove(terminal.err(), line));
    }
}
