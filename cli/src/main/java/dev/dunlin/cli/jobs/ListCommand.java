package dev.dunlin.cli.jobs;

import dev.dunlin.cli.terminal.ExitStatus;
import dev.dunlin.cli.terminal.Json;
import dev.dunlin.cli.terminal.OptionValues;
import dev.dunlin.cli.terminal.OutputOption;
import dev.dunlin.cli.terminal.Table;
import dev.dunlin.cli.terminal.Terminal;
import dev.dunlin.cli.terminal.TextFormats;
import dev.dunlin.pool.api.PoolAccess;
import dev.dunlin.pool.client.JobPages;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code dunlin jobs} and {@code dunlin history}. */
public abstract class ListCommand implements Callable<Integer> {
    private static final int USUAL_ROWS = 100;

    private final Terminal terminal;
    private final boolean finished;
    private final String usualColumns;

    @Parameters(paramLabel = "ID", description = "Only these jobs (12.0) or submissions (12).")
    private List<String> ids = new ArrayList<>();

    @Option(
            names = "--constraint",
            paramLabel = "EXPR",
            description = "Only the jobs for which this ClassAd expression is true.")
    private @Nullable String constraint;

    @Option(
            names = "--columns",
            paramLabel = "LIST",
            description = "Any ClassAd expressions, and any of " + JobColumns.NAMES + ".")
    private @Nullable String columns;

    @Option(
            names = "--limit",
            paramLabel = "N",
            description = "The most jobs to show; 0 for all (default " + USUAL_ROWS + ", and all with -o json).")
    private @Nullable Integer limit;

    @Mixin
    private OutputOption output = new OutputOption();

    @Command(
            name = "jobs",
            description =
                    "Lists the jobs that are waiting, running or held, and why each waits. Jobs that are named show in any state.",
            footerHeading = "%nExamples:%n",
            footer = {
                "  dunlin jobs",
                "  dunlin jobs --constraint 'RequestGPUs > 0 && Owner == \"ada\"'",
                "  dunlin jobs 12 --columns id,state,Project,RequestMemory/1024"
            })
    public static final class Jobs extends ListCommand {
        public Jobs(Terminal terminal) {
            super(terminal, false, "id,state,owner,queue,asks,time,command,reason");
        }
    }

    @Command(
            name = "history",
            description = "Lists the jobs that have ended, the latest first.",
            footerHeading = "%nExamples:%n",
            footer = {
                "  dunlin history",
                "  dunlin history --constraint 'JobState == \"failed\"' --limit 10",
                "  dunlin history 12 -o json"
            })
    public static final class History extends ListCommand {
        public History(Terminal terminal) {
            super(terminal, true, "id,state,owner,ended,time,cpu,peak,command,reason");
        }
    }

    private ListCommand(Terminal terminal, boolean finished, String usualColumns) {
        this.terminal = terminal;
        this.finished = finished;
        this.usualColumns = usualColumns;
    }

    @Override
    public Integer call() {
        JobColumns shown = new JobColumns(
                columns == null ? List.of(usualColumns.split(",")) : JobColumns.parse(columns), terminal.colours());
        if (constraint != null) {
            OptionValues.expression("--constraint", constraint);
        }
        int wanted = limit == null
                ? (output.isJson() ? 0 : USUAL_ROWS)
                : OptionValues.within("--limit", limit, 0, Integer.MAX_VALUE);
        PoolAccess pool = terminal.servers().serverOrRecords();
        JobPages jobs = new JobPages(
                pool,
                new PoolAccess.Query(OptionValues.ids(ids), finished, constraint, shown.expressions(), 1, ""),
                wanted);
        if (output.isJson()) {
            Json.printValue(terminal.out(), "jobs", jobs);
            return ExitStatus.DONE;
        }
        if (jobs.hasNext()) {
            Table table = shown.table();
            jobs.forEachRemaining(job -> table.add(shown.row(job)));
            table.print(terminal.out());
        }
        terminal.out().flush();
        if (jobs.wasCutShort()) {
            terminal.note("there are more; --limit 0 shows all");
        }
        if (!finished && ids.isEmpty()) {
            sumUp(pool);
        }
        return ExitStatus.DONE;
    }

    /** Prints the counts by state on standard error, which leaves standard output a plain table. */
    private void sumUp(PoolAccess pool) {
        PoolAccess.Tally all = pool.tally(List.of());
        terminal.note(
                all.states().isEmpty()
                        ? "no jobs are queued in the pool; 'dunlin history' lists those that have ended"
                        : TextFormats.states(all) + (terminal.servers().find().isPresent() ? "" : "; no server is up"));
    }
}
