package dev.dunlin.cli.jobs;

import dev.dunlin.cli.terminal.ExitStatus;
import dev.dunlin.cli.terminal.Json;
import dev.dunlin.cli.terminal.OptionValues;
import dev.dunlin.cli.terminal.OutputOption;
import dev.dunlin.cli.terminal.ProgressBar;
import dev.dunlin.cli.terminal.Terminal;
import dev.dunlin.cli.terminal.TextFormats;
import dev.dunlin.engine.text.Phrases;
import dev.dunlin.pool.Servers;
import dev.dunlin.pool.api.PoolAccess;
import dev.dunlin.pool.api.ServerAddress;
import dev.dunlin.pool.client.JobPages;
import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.jobs.JobState;
import dev.dunlin.runtime.loop.DutyCycle;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code dunlin wait}. */
@Command(
        name = "wait",
        description = "Waits for jobs to end, and exits with 1 if one has failed.",
        footerHeading = "%nExamples:%n",
        footer = {"  dunlin wait", "  dunlin wait 12 13.0 && ./collect.sh", "  dunlin wait --timeout 2h"})
public final class WaitCommand implements Callable<Integer> {
    /** Counting a long queue takes a while, so the server is kept at it for about a tenth of the time at most. */
    private static final DutyCycle POLLING = new DutyCycle(10, Duration.ofMillis(50), Duration.ofSeconds(1));

    private static final int MOST_IDS_READ = 1_000;

    private final Terminal terminal;

    @Parameters(
            paramLabel = "ID",
            description =
                    "Jobs (12.0) or submissions (12). The default is all of yours that you have not yet waited for.")
    private List<String> words = new ArrayList<>();

    @Option(names = "--timeout", paramLabel = "TIME", description = "Give up after this long, with status 1.")
    private @Nullable String timeout;

    @Mixin
    private OutputOption output = new OutputOption();

    public WaitCommand(Terminal terminal) {
        this.terminal = terminal;
    }

    @Override
    public Integer call() throws InterruptedException {
        Duration limit = timeout == null ? null : OptionValues.duration("--timeout", timeout);
        Servers servers = terminal.servers();
        PoolAccess first = servers.serverOrRecords();
        List<JobId> ids = words.isEmpty() ? first.notAwaited() : OptionValues.ids(words);
        PoolAccess.Tally tally = ids.isEmpty() ? new PoolAccess.Tally(Map.of(), List.of(), false) : tallyOf(first, ids);
        if (!tally.unfinished().isEmpty()) {
            try (ProgressBar bar = new ProgressBar(terminal)) {
                ReconnectPolicy reconnect = new ReconnectPolicy(servers::serverOrRecords, bar::note);
                follow(
                        tally,
                        reconnect,
                        bar,
                        limit == null ? Instant.MAX : Instant.now().plus(limit));
                tally = reconnect.call(pool -> pool.tally(ids));
            }
        }
        PoolAccess pool = servers.serverOrRecords();
        pool.markAwaited(ids);
        report(pool, ids, tally);
        // A job that its owner has removed is a failure only to somebody who asks for it by name.
        boolean failed = tally.count(JobState.FAILED) > 0 || (!words.isEmpty() && tally.count(JobState.REMOVED) > 0);
        return failed || !tally.unfinished().isEmpty() ? ExitStatus.FAILED : ExitStatus.DONE;
    }

    private void follow(PoolAccess.Tally start, ReconnectPolicy reconnect, ProgressBar bar, Instant deadline)
            throws InterruptedException {
        int total = start.states().values().stream().mapToInt(count -> count).sum();
        boolean saidHeld = false;
        for (PoolAccess.Tally tally = start;
                !tally.unfinished().isEmpty() && Instant.now().isBefore(deadline); ) {
            int held = tally.count(JobState.HELD);
            bar.show(
                    total - held - tally.count(JobState.WAITING) - tally.count(JobState.RUNNING),
                    total,
                    tally.count(JobState.RUNNING) + " running" + (held > 0 ? "  " + held + " held" : ""));
            if (held > 0 && !saidHeld) {
                saidHeld = true;
                bar.note("waiting for " + Phrases.count(held, "held job")
                        + " too; 'dunlin jobs' says why, and 'dunlin release' lets them start");
            }
            long before = System.nanoTime();
            List<JobId> left = tally.unfinished();
            tally = reconnect.call(pool -> tallyOf(pool, left));
            Thread.sleep(
                    tally.unfinished().isEmpty() ? 0 : POLLING.restSince(before).toMillis());
        }
    }

    /** Fails if there is no server to bring those jobs to their end. */
    private PoolAccess.Tally tallyOf(PoolAccess pool, List<JobId> ids) {
        PoolAccess.Tally tally = pool.tally(ids);
        if (tally.needsServer()) {
            throw ServerAddress.noServer(terminal.servers().home());
        }
        return tally;
    }

    private void report(PoolAccess pool, List<JobId> ids, PoolAccess.Tally tally) {
        if (tally.count(JobState.FAILED) > 0) {
            FailureReport.noteFailures(
                    ended(pool, ids, "JobState == \"failed\"", FailureReport.MOST_SHOWN),
                    tally.count(JobState.FAILED),
                    ids,
                    terminal);
        }
        if (tally.count(JobState.SUCCEEDED) > 0) {
            FailureReport.noteSuccesses(
                    ended(
                            pool,
                            ids,
                            "JobState == \"succeeded\" && JobReason =!= undefined",
                            FailureReport.MOST_SHOWN + 1),
                    terminal);
        }
        if (!tally.unfinished().isEmpty()) {
            terminal.note("gave up after " + timeout);
        }
        if (output.isJson()) {
            Json.print(terminal.out(), json -> {
                for (JobState state : JobState.values()) {
                    json.writeNumberField(state.word(), tally.count(state));
                }
            });
        } else {
            terminal.out().println(ids.isEmpty() ? "There is nothing to wait for." : TextFormats.states(tally));
        }
    }

    private static JobPages ended(PoolAccess pool, List<JobId> ids, String constraint, int most) {
        List<JobId> latest = ids.subList(Math.max(0, ids.size() - MOST_IDS_READ), ids.size());
        return new JobPages(pool, new PoolAccess.Query(latest, true, constraint, List.of(), 1, ""), most);
    }
}
