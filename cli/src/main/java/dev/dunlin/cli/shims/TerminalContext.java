package dev.dunlin.cli.shims;

import dev.dunlin.cli.jobs.ReconnectPolicy;
import dev.dunlin.cli.server.ServeCommand;
import dev.dunlin.cli.submit.ForegroundRun;
import dev.dunlin.cli.terminal.Terminal;
import dev.dunlin.console.snapshot.NodeView;
import dev.dunlin.console.why.Why;
import dev.dunlin.pool.api.PoolAccess;
import dev.dunlin.pool.client.CommandContext;
import dev.dunlin.pool.client.FrontEnd;
import dev.dunlin.pool.client.ParsedSubmission;
import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.jobs.PoolException;
import dev.dunlin.pool.machine.UnixAccounts;
import dev.dunlin.pool.submit.Submitter;
import dev.dunlin.runtime.loop.DutyCycle;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/** What a front end's command gets from the process that has called it. */
record TerminalContext(Terminal terminal) implements CommandContext {
    private static final DutyCycle POLLING = new DutyCycle(10, Duration.ofMillis(50), Duration.ofSeconds(1));

    private interface Waiting<T> {
        T get() throws InterruptedException;
    }

    @Override
    public Submitter submitter() {
        return terminal.submitter();
    }

    @Override
    public PrintStream out() {
        return terminal.out();
    }

    @Override
    public void warn(String line) {
        terminal.err().println(Terminal.printable(line));
    }

    @Override
    public String printable(String text) {
        return Terminal.printable(text);
    }

    @Override
    public String user() {
        return UnixAccounts.own().name();
    }

    @Override
    public PoolAccess records() {
        return terminal.servers().serverOrRecords();
    }

    /** It says nothing, since some tools take any other line for a failure. */
    @Override
    public PoolAccess server() {
        return uninterrupted(() -> {
            ServeCommand.startQuietly(terminal.servers());
            return terminal.servers().server();
        });
    }

    @Override
    public NodeView machine() {
        server();
        return terminal.servers().require().nodes().get(0);
    }

    @Override
    public Why why(JobId id) {
        return terminal.servers().why(id.toString());
    }

    @Override
    public Path shimsOf(FrontEnd frontEnd) {
        Path directory = terminal.servers().home().makePrivate().path("shims").resolve(frontEnd.name());
        Shims.write(frontEnd, directory);
        return directory;
    }

    @Override
    public void await(long submission) {
        List<JobId> ids = List.of(JobId.whole(submission));
        ReconnectPolicy reconnect = new ReconnectPolicy(terminal.servers()::require, terminal::note);
        uninterrupted(() -> {
            for (long began = System.nanoTime();
                    !reconnect.call(pool -> pool.tally(ids)).unfinished().isEmpty();
                    began = System.nanoTime()) {
                Thread.sleep(POLLING.restSince(began).toMillis());
            }
            return ids;
        });
    }

    @Override
    public int run(ParsedSubmission jobs, boolean onTerminal) {
        return uninterrupted(() -> new ForegroundRun(terminal, jobs, ForegroundRun.Report.QUIET, onTerminal).run(true));
    }

    private static <T> T uninterrupted(Waiting<T> work) {
        try {
            return work.get();
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            throw PoolException.failed("interrupted");
        }
    }
}
