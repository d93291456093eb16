package dev.dunlin.cli.server;

import dev.dunlin.cli.terminal.ExitStatus;
import dev.dunlin.cli.terminal.Json;
import dev.dunlin.cli.terminal.OptionValues;
import dev.dunlin.cli.terminal.OutputOption;
import dev.dunlin.cli.terminal.Terminal;
import dev.dunlin.cli.terminal.TextFormats;
import dev.dunlin.pool.api.PoolClient;
import dev.dunlin.pool.jobs.JobId;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code dunlin drain}. */
@Command(
        name = "drain",
        description =
                "Empties the machine: no job starts, or with --by only those that will end in time. Running jobs carry on.",
        footerHeading = "%nExamples:%n",
        footer = {
            "  dunlin drain",
            "  dunlin drain --by 18:00",
            "  dunlin drain --by 2026-03-01T09:00",
            "  dunlin resume"
        })
public final class DrainCommand implements Callable<Integer> {
    private final Terminal terminal;

    @Option(
            names = "--by",
            paramLabel = "TIME",
            description = "When it is to be empty: a span such as 2h, a time of day or a date and time.")
    private @Nullable String by;

    @Mixin
    private OutputOption output = new OutputOption();

    /** {@code dunlin resume}. */
    @Command(
            name = "resume",
            description = "Ends a drain, so that jobs start again.",
            footerHeading = "%nExamples:%n",
            footer = "  dunlin resume")
    public static final class Resume implements Callable<Integer> {
        private final Terminal terminal;

        @Mixin
        private OutputOption output = new OutputOption();

        public Resume(Terminal terminal) {
            this.terminal = terminal;
        }

        @Override
        public Integer call() throws InterruptedException {
            server(terminal).resume();
            if (output.isJson()) {
                Json.printValue(terminal.out(), "drained", false);
            } else {
                terminal.out().println("Resumed: jobs may start");
            }
            return ExitStatus.DONE;
        }
    }

    public DrainCommand(Terminal terminal) {
        this.terminal = terminal;
    }

    @Override
    public Integer call() throws InterruptedException {
        Instant time = by == null ? null : OptionValues.laterMoment("--by", by, Instant.now());
        List<String> late =
                server(terminal).drain(time).stream().map(JobId::toString).toList();
        if (output.isJson()) {
            Json.printValue(terminal.out(), "ids", late);
            return ExitStatus.DONE;
        }
        terminal.out()
                .println("Draining: until 'dunlin resume', "
                        + (time == null
                                ? "no job starts"
                                : "a job starts only if its duration or time limit ends by "
                                        + TextFormats.clock(time)));
        if (!late.isEmpty()) {
            terminal.out()
                    .println((time == null ? "Still running: " : "Running, and not known to end by then: ")
                            + TextFormats.some(late));
        }
        return ExitStatus.DONE;
    }

    private static PoolClient server(Terminal terminal) throws InterruptedException {
        ServeCommand.startIfNeeded(terminal.servers(), terminal);
        return terminal.servers().require();
    }
}
