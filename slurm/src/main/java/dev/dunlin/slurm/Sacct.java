package dev.dunlin.slurm;

import static java.util.Objects.requireNonNullElse;

import dev.dunlin.pool.client.CommandContext;
import dev.dunlin.runtime.input.Field;
import dev.dunlin.runtime.input.InputException;
import java.io.PrintStream;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** {@code sacct}, and the one listing of {@code sacctmgr}. */
final class Sacct {
    private static final String USUAL = "JobID,JobName,Partition,Account,AllocCPUS,State,ExitCode";

    /** @param isStep whether it is the row of the batch script, which Slurm gives the figures of use */
    private record Row(String id, SlurmJob job, boolean isStep) {
        String ofJob(String text) {
            return isStep ? "" : text;
        }

        String suffixed(String text) {
            return isStep ? text + ".batch" : text;
        }
    }

    /** @param width negative to align on the left */
    private record Column(String title, int width, Function<Row, Object> value) {}

    private static final List<Column> COLUMNS = List.of(
            new Column("JobID", -12, row -> row.suffixed(row.id())),
            new Column("JobIDRaw", -12, row -> row.suffixed(row.job().rawId())),
            new Column("JobName", 10, row -> row.isStep() ? "batch" : row.job().name()),
            new Column("Partition", 10, row -> row.ofJob(row.job().partition())),
            new Column("Account", 10, row -> row.job().account()),
            new Column("AllocCPUS", 10, row -> row.job().cpus()),
            new Column("NCPUS", 10, row -> row.job().cpus()),
            new Column("ReqCPUS", 8, row -> row.job().cpus()),
            new Column("State", 10, row -> row.job().state()),
            new Column("ExitCode", 8, row -> row.job().accountedExitCode()),
            new Column("Elapsed", 10, row -> SlurmValues.longSpan(row.job().elapsedSeconds())),
            new Column("ElapsedRaw", 10, row -> row.job().elapsedSeconds()),
            new Column("Submit", 19, row -> SlurmValues.moment(row.job().view().submitted(), "")),
            new Column("Start", 19, row -> SlurmValues.moment(row.job().started(), "Unknown")),
            new Column("End", 19, row -> SlurmValues.moment(row.job().view().ended(), "Unknown")),
            new Column("NodeList", 15, row -> row.job().hasStarted() ? SlurmJob.NODE : "None assigned"),
            new Column("NNodes", 8, row -> 1),
            new Column("NTasks", 8, row -> row.isStep() ? 1 : ""),
            new Column("AllocNodes", 10, row -> row.job().hasStarted() ? 1 : 0),
            new Column("ReqNodes", 8, row -> 1),
            new Column("ReqMem", 10, row -> row.ofJob(row.job().memory())),
            new Column(
                    "MaxRSS",
                    10,
                    row -> row.isStep() && row.job().view().peakMemoryMib() != null
                            ? row.job().view().peakMemoryMib() * 1_024 + "K"
                            : ""),
            new Column(
                    "Timelimit",
                    10,
                    row -> row.ofJob(
                            row.job().limitSeconds().map(SlurmValues::longSpan).orElse("UNLIMITED"))),
            new Column(
                    "TotalCPU",
                    10,
                    row -> SlurmValues.longSpan(
                            requireNonNullElse(row.job().view().cpuSeconds(), BigDecimal.ZERO)
                                    .longValue())),
            new Column(
                    "CPUTime",
                    10,
                    row -> SlurmValues.longSpan(
                            row.job().elapsedSeconds() * row.job().cpus())),
            new Column(
                    "CPUTimeRAW",
                    10,
                    row -> row.job().elapsedSeconds() * row.job().cpus()),
            new Column(
                    "AllocTRES", 10, row -> row.job().hasStarted() ? row.job().resources() : ""),
            new Column("ReqTRES", 10, row -> row.ofJob(row.job().resources())),
            new Column("User", 9, row -> row.ofJob(row.job().view().owner())),
            new Column(
                    "Reason",
                    22,
                    row -> row.ofJob(
                            row.job().state() == SlurmJob.State.PENDING
                                    ? row.job().reason()
                                    : "None")),
            new Column("QOS", 10, row -> row.ofJob(row.job().text("qos", "normal"))),
            new Column("Comment", 14, row -> row.ofJob(row.job().text("comment", ""))),
            // The pool does not measure these, and Slurm leaves them empty too where it does not.
            new Column("AveRSS", 10, row -> ""),
            new Column("AveCPU", 10, row -> ""),
            new Column("MaxVMSize", 10, row -> ""),
            new Column("MaxDiskRead", 12, row -> ""),
            new Column("MaxDiskWrite", 14, row -> ""),
            new Column("Cluster", 10, row -> "dunlin"),
            new Column("WorkDir", 20, row -> row.ofJob(row.job().view().cwd())));

    private Sacct() {}

    static int run(List<String> arguments, CommandContext context) {
        Getopt options = new Getopt("""
                allocations/X noheader/n user|uid/u= allusers/a parsable/p parsable2/P delimiter= jobs|job/j= name= starttime/S= endtime/E= clusters|cluster/M=
                allclusters/L format|fields/o= brief/b states|state/s= account|accounts/A= partition/r= array noconvert duplicates/D""").read(withListsJoined(arguments), false).withoutOperands();
        List<Column> columns = (options.has("format")
                        ? options.items("format")
                        : List.of((options.has("brief")
                                        ? "JobID,State,ExitCode"
                                        : context.submitter().environment().getOrDefault("SACCT_FORMAT", USUAL))
                                .split(",")))
                .stream().map(Sacct::columnOf).toList();
        SlurmJobs pool = new SlurmJobs(
                context.records(),
                columns.stream().anyMatch(column -> column.title().equals("Reason")));
        Optional<Instant> from = options.parsed("starttime", text -> SlurmValues.moment(text, false));
        Optional<Instant> until = options.parsed("endtime", text -> SlurmValues.moment(text, false));
        List<SlurmJob> jobs = (options.has("jobs")
                        ? pool.named(pool.resolve(options.items("jobs").stream()
                                .map(id -> id.replace(';', ',').replaceFirst("\\.batch$", ""))
                                .toList()))
                        : pool.since(from.orElse(SlurmValues.moment("today", false))))
                .stream()
                        .filter(SlurmJobs.filterOf(options, context.user()))
                        .filter(job -> options.has("jobs")
                                || options.has("user")
                                || options.has("allusers")
                                || job.view().owner().equals(context.user()))
                        .filter(job -> until.isEmpty()
                                || Instant.parse(job.view().submitted()).getEpochSecond()
                                        <= until.get().getEpochSecond())
                        .toList();
        boolean stepsOnly =
                options.has("jobs") && options.items("jobs").stream().allMatch(id -> id.endsWith(".batch"));
        List<Row> rows = SlurmJobs.rowsOf(jobs, options.has("array")).stream()
                .flatMap(row -> Stream.of(false, true).map(isStep -> new Row(row.getKey(), row.getValue(), isStep)))
                .filter(row ->
                        row.isStep() ? !options.has("allocations") && row.job().hasStarted() : !stepsOnly)
                .toList();
        print(
                options,
                columns,
                rows.stream()
                        .map(row -> columns.stream()
                                .map(column -> context.printable(
                                        column.value().apply(row).toString()))
                                .toList())
                        .toList(),
                context.out());
        return 0;
    }

    /** The pool has no accounts, and accepts any. */
    static int listAccounts(List<String> arguments, CommandContext context) {
        Getopt options = new Getopt("noheader/n associations/s parsable/p parsable2/P").read(arguments, false);
        List<String> words = options.operands;
        if (words.size() < 2
                || !words.get(0).matches("list|show")
                || !words.get(1).matches("(?i)users?|assoc\\w*")) {
            throw new InputException("Dunlin keeps no accounts, and has only: sacctmgr list user NAME format=account");
        }
        List<Column> columns = words.stream()
                .filter(word -> word.matches("(?i)format=.*"))
                .flatMap(word -> Stream.of(word.substring("format=".length()).split(",")))
                .map(Sacct::columnOf)
                .toList();
        List<Column> shown = columns.isEmpty() ? List.of(columnOf("User"), columnOf("Account")) : columns;
        // Snakemake's plug-in skips its check of an account if none is listed. Snakemake 7 must find the one that it
        // names.
        String account = context.submitter().environment().getOrDefault("SBATCH_ACCOUNT", "");
        Map<String, String> cells = Map.of("User", context.user(), "Account", context.printable(account));
        print(
                options,
                shown,
                account.isEmpty()
                        ? List.of()
                        : List.of(shown.stream()
                                .map(column -> cells.getOrDefault(column.title(), ""))
                                .toList()),
                context.out());
        return 0;
    }

    private static void print(Getopt options, List<Column> columns, List<List<String>> rows, PrintStream out) {
        boolean parsable = options.has("parsable") || options.has("parsable2");
        String separator = parsable ? options.value("delimiter").orElse("|") : " ";
        Consumer<List<String>> line = cells -> out.println(IntStream.range(0, columns.size())
                .mapToObj(place -> parsable
                        ? cells.get(place)
                        : fitted(cells.get(place), columns.get(place).width()))
                .collect(Collectors.joining(separator, "", options.has("parsable2") ? "" : separator)));
        if (!options.has("noheader")) {
            line.accept(columns.stream().map(Column::title).toList());
            if (!parsable) {
                line.accept(columns.stream()
                        .map(column -> "-".repeat(Math.abs(column.width())))
                        .toList());
            }
        }
        rows.forEach(line);
    }

    private static String fitted(String text, int width) {
        int room = Math.abs(width);
        String padding = " ".repeat(Math.max(0, room - text.length()));
        return text.length() > room ? text.substring(0, room - 1) + "+" : width < 0 ? text + padding : padding + text;
    }

    private static Column columnOf(String item) {
        String[] sides = item.strip().split("%", 2);
        Column column = COLUMNS.stream()
                .filter(known -> !sides[0].isEmpty()
                        && known.title().regionMatches(true, 0, sides[0], 0, sides[0].length())
                        && (sides.length == 1 || sides[1].matches("-?[1-9]\\d{0,3}")))
                .findFirst()
                .orElseThrow(() -> new InputException(
                        "the field " + Field.quote(item) + " is unknown, or is not implemented in Dunlin"));
        return sides.length == 1 ? column : new Column(column.title(), Integer.parseInt(sides[1]), column.value());
    }

    /** A comma inside an array's brackets separates no ids. */
    private static List<String> withListsJoined(List<String> arguments) {
        return arguments.stream()
                .map(word -> word.replaceAll(",(?=[\\d,:%-]*])", ";"))
                .toList();
    }
}
