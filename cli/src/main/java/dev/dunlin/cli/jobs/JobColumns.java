package dev.dunlin.cli.jobs;

import dev.dunlin.classad.Expression;
import dev.dunlin.cli.terminal.OptionValues;
import dev.dunlin.cli.terminal.Table;
import dev.dunlin.cli.terminal.TextFormats;
import dev.dunlin.engine.cluster.Amounts;
import dev.dunlin.engine.cluster.Resources;
import dev.dunlin.pool.api.JobView;
import dev.dunlin.pool.jobs.JobState;
import dev.dunlin.pool.jobs.ShellWords;
import dev.dunlin.runtime.input.InputException;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The columns of a table of jobs: Dunlin's own by name, and any other as a ClassAd expression. */
public final class JobColumns {
    static final String NAMES =
            "id, state, owner, queue, pool, name, node, asks, gpu, submitted, started, ended, time, attempts, exit, peak, cpu, command, reason";

    private static final int LONGEST_COMMAND = 60;
    private final List<String> columns;
    private final boolean colours;
    private final Instant now = Instant.now();

    JobColumns(List<String> columns, boolean colours) {
        this.columns = columns;
        this.colours = colours;
    }

    /** Commas inside an expression do not part columns. */
    static List<String> parse(String list) {
        if (!(OptionValues.expression("--columns", "{" + list + "}") instanceof Expression.ListOf items)
                || items.items().isEmpty()) {
            throw new InputException("--columns: give names or expressions, with commas between them");
        }
        return items.items().stream().map(Expression::source).toList();
    }

    List<String> expressions() {
        List<String> own = List.of(NAMES.split(", "));
        return columns.stream()
                .filter(column -> !own.contains(column.toLowerCase(Locale.ROOT)))
                .toList();
    }

    Table table() {
        return new Table(
                columns.stream().map(column -> column.toUpperCase(Locale.ROOT)).toArray(String[]::new));
    }

    Object[] row(JobView job) {
        return columns.stream()
                .map(column -> Objects.requireNonNullElse(cell(column, job), "-"))
                .toArray();
    }

    public static String request(BigDecimal cpus, @Nullable Long memoryMib, BigDecimal gpus) {
        return cpus.toPlainString() + " cpu" + (memoryMib == null ? "" : ", " + memory(memoryMib))
                + (gpus.signum() == 0 ? "" : ", " + gpus.toPlainString() + " gpu");
    }

    public static String command(String executable, List<String> argv) {
        String line = executable.isEmpty() ? "(hidden)" : ShellWords.command(executable, argv);

        if (line.length() <= LONGEST_COMMAND) {
            return line;
        }
        int end = LONGEST_COMMAND - "...".length();
        return line.substring(0, Character.isLowSurrogate(line.charAt(end)) ? end - 1 : end) + "...";
    }

    private @Nullable Object cell(String column, JobView job) {
        return switch (column.toLowerCase(Locale.ROOT)) {
            case "id" -> job.id();
            case "state" -> new Table.Coloured(job.state().word(), colours ? colourOf(job.state()) : 0);
            case "owner" -> job.owner();
            case "queue" -> job.queue();
            case "pool" -> job.pool();
            case "name" -> job.batchName();
            case "node" -> job.node() == null ? null : job.workflow() + ":" + job.node();
            case "asks" -> job.isWorkflow() ? null : request(job.cpus(), job.memoryMib(), job.gpus());
            case "gpu" -> job.gpuIds().isEmpty() ? null : String.join(",", job.gpuIds());
            case "submitted" -> ago(job.submitted());
            case "started" -> ago(job.started());
            case "ended" -> ago(job.ended());
            case "time" ->
                Optional.ofNullable(job.runTime(now)).map(TextFormats::duration).orElse(null);
            case "attempts" -> job.attempts();
            case "exit" -> job.signal() == null ? job.exitCode() : "signal " + job.signal();
            case "peak" -> job.peakMemoryMib() == null ? null : memory(job.peakMemoryMib());
            case "cpu" ->
                job.cpuSeconds() == null
                        ? null
                        : TextFormats.duration(Duration.ofMillis(
                                job.cpuSeconds().movePointRight(3).longValue()));
            case "command" ->
                (job.node() == null ? "" : "[" + job.workflow() + ":" + job.node() + "] ")
                        + command(job.executable(), job.argv());
            case "reason" -> Objects.requireNonNullElse(job.reason(), "");
            default ->
                Optional.ofNullable(job.attributes())
                        .map(values -> values.get(column))
                        .map(value -> value.asText("undefined"))
                        .orElse("undefined");
        };
    }

    private static int colourOf(JobState state) {
        return switch (state) {
            case RUNNING, SUCCEEDED -> Table.Coloured.GREEN;
            case HELD -> Table.Coloured.YELLOW;
            case FAILED -> Table.Coloured.RED;
            case WAITING, REMOVED -> 0;
        };
    }

    private static String memory(long mebibytes) {
        return Amounts.format(Resources.MEMORY, mebibytes << 20);
    }

    private @Nullable String ago(@Nullable String time) {
        if (time == null) {
            return null;
        }
        Duration span = Duration.between(Instant.parse(time), now);
        return (span.toDays() > 1
                        ? span.toDays() + "d"
                        : span.toMinutes() > 0 ? TextFormats.duration(span) : Math.max(0, span.toSeconds()) + "s")
                + " ago";
    }
}
