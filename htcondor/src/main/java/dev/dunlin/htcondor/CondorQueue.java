package dev.dunlin.htcondor;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.dunlin.pool.api.JobView;
import dev.dunlin.pool.api.PoolAccess;
import dev.dunlin.pool.client.CommandContext;
import dev.dunlin.pool.jobs.HostIdentity;
import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.jobs.JobState;
import dev.dunlin.pool.jobs.ShellWords;
import dev.dunlin.pool.workflow.WorkflowView;
import java.io.PrintStream;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.ToIntFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** {@code condor_q} and {@code condor_history}. */
final class CondorQueue {
    private static final DateTimeFormatter DAY =
            DateTimeFormatter.ofPattern("M/d HH:mm", Locale.ROOT).withZone(ZoneId.systemDefault());

    private final CommandContext context;
    private final PrintStream out;
    private final JobChoice choice = new JobChoice();
    private final AdOutput ads = new AdOutput();
    private final Instant now = Instant.now();
    private int most;
    private boolean namesNodes;

    CondorQueue(CommandContext context) {
        this.context = context;
        out = context.out();
    }

    int list(Flags flags) {
        String view = "batch";
        boolean everybody = false;
        while (flags.hasMore()) {
            if (flags.takes("nobatch", 3)) {
                view = "jobs";
            } else if (flags.takes("dag")) {
                view = "jobs";
                namesNodes = true;
            } else if (flags.takes("submitter", 3)) {
                choice.owners.add(flags.value("-submitter"));
            } else if (flags.takes("batch", 3)) {
                view = "batch";
            } else if (flags.takes("allusers", 3) || flags.takes("global", 1)) {
                everybody = true;
            } else if (flags.takes("hold", 2) || flags.takes("held")) {
                view = "held";
                choice.constraints.add("JobStatus == 5");
            } else if (flags.takes("run")) {
                view = "jobs";
                choice.constraints.add("JobStatus == 2");
            } else if (flags.takes("idle")) {
                view = "jobs";
                choice.constraints.add("JobStatus == 1");
            } else if (flags.takes("totals", 3)) {
                view = "totals";
            } else if (flags.takes("analyze", 3) || flags.takes("better-analyze", 3)) {
                view = "why";
            } else {
                takeCommon(flags);
            }
        }
        if (!everybody && choice.isEmpty()) {
            choice.owners.add(context.user());
        }
        PoolAccess pool = context.records();
        List<JobView> jobs =
                choice
                        .find(pool, false, ads.isAskedFor() || !choice.ids.isEmpty() || view.equals("held"), most)
                        .stream()
                        .filter(JobChoice::isQueued)
                        .toList();
        if (ads.isAskedFor()) {
            ads.print(jobs.stream().map(JobChoice::adOf).toList(), out);
            return 0;
        }
        out.println("\n\n-- Schedd: " + HostIdentity.NAME + " : <127.0.0.1:0?... @ "
                + DateTimeFormatter.ofPattern("MM/dd/yy HH:mm:ss", Locale.ROOT)
                        .format(now.atZone(ZoneId.systemDefault())));
        switch (view) {
            case "batch" -> printBatches(jobs, pool);
            case "jobs" ->
                table(
                        " ID      OWNER            SUBMITTED     RUN_TIME ST PRI SIZE CMD",
                        jobs,
                        job -> start(job)
                                + format(
                                        " %-2s %-3d %6.1f %s",
                                        letterOf(job),
                                        job.priority(),
                                        (double) requireNonNullElse(job.peakMemoryMib(), 0L),
                                        commandOf(job)));
            case "held" ->
                table(
                        " ID      OWNER           HELD_SINCE HOLD_REASON",
                        jobs,
                        job -> format(
                                "%s %-14s %11s %s",
                                idOf(job),
                                job.owner(),
                                DAY.format(Instant.ofEpochSecond(JobChoice.adOf(job)
                                        .value("EnteredCurrentStatus")
                                        .toLong())),
                                job.reason()));
            case "why" ->
                jobs.stream()
                        .limit(20)
                        .forEach(job -> out.println(context.printable(
                                job.id() + ": " + context.why(job.id()).message())));
            default -> {}
        }
        out.println("\nTotal for query: "
                + totals(
                        jobs.stream().collect(Collectors.groupingBy(JobView::state, Collectors.summingInt(job -> 1)))));
        PoolAccess.Tally all = pool.tally(List.of());
        out.println("Total for all users: "
                + totals(Stream.of(JobState.values()).collect(Collectors.toMap(state -> state, all::count))) + "\n");
        return 0;
    }

    int history(Flags flags) {
        while (flags.hasMore()) {
            if (flags.takes("match", 1)) {
                most = Math.max(0, flags.number("-match"));
            } else if (!flags.takes("backwards", 2)) {
                takeCommon(flags);
            }
        }
        List<JobView> jobs =
                choice.find(context.records(), true, ads.isAskedFor(), choice.ids.isEmpty() ? most : 0).stream()
                        .sorted(Comparator.comparing((JobView job) -> Instant.parse(requireNonNull(job.ended())))
                                .reversed())
                        .limit(most == 0 ? Long.MAX_VALUE : most)
                        .toList();
        if (ads.isAskedFor()) {
            ads.print(jobs.stream().map(JobChoice::adOf).toList(), out);
        } else {
            table(
                    " ID     OWNER          SUBMITTED   RUN_TIME     ST COMPLETED   CMD",
                    jobs,
                    job -> start(job)
                            + format(
                                    " %-2s %11s %s",
                                    letterOf(job),
                                    DAY.format(Instant.parse(requireNonNull(job.ended()))),
                                    commandOf(job)));
        }
        return 0;
    }

    /** No line is cut short, with {@code -wide} or without. */
    private void takeCommon(Flags flags) {
        if (flags.takes("limit", 3)) {
            most = Math.max(0, flags.number("-limit"));
        } else if (flags.takesWithLetters("w|wide").isEmpty() && !ads.take(flags)) {
            choice.take(flags);
        }
    }

    private void printBatches(List<JobView> jobs, PoolAccess pool) {
        boolean anyHeld = jobs.stream().anyMatch(job -> job.state() == JobState.HELD);
        out.println("OWNER    BATCH_NAME    SUBMITTED   DONE   RUN    IDLE" + (anyHeld ? "   HOLD" : "")
                + "  TOTAL JOB_IDS");
        jobs.stream()
                .collect(Collectors.groupingBy(
                        job -> requireNonNullElse(job.workflow(), job.id().submission()),
                        TreeMap::new,
                        Collectors.toList()))
                .forEach((number, all) -> {
                    JobView first = all.get(0);
                    List<JobView> members = all.size() > 1 && first.isWorkflow() ? all.subList(1, all.size()) : all;
                    WorkflowView workflow =
                            first.isWorkflow() ? pool.workflow(first.id().submission()) : null;
                    PoolAccess.Tally tally = pool.tally(List.of(JobId.whole(number)));
                    long total = workflow != null
                            ? workflow.nodes().size()
                            : tally.states().values().stream()
                                    .mapToInt(count -> count)
                                    .sum();
                    long done = workflow != null
                            ? workflow.count(WorkflowView.DONE)
                            : Stream.of(JobState.values())
                                    .filter(JobState::isFinal)
                                    .mapToInt(tally::count)
                                    .sum();
                    String name = requireNonNullElse(
                            first.batchName(), workflow != null ? commandOf(first) + "+" + number : "ID: " + number);
                    StringBuilder row = new StringBuilder(format(
                            "%-8s %-11s %11s %6s",
                            first.owner(), name, DAY.format(Instant.parse(first.submitted())), shown(done)));
                    Stream.of(JobState.RUNNING, JobState.WAITING, JobState.HELD)
                            .limit(anyHeld ? 3 : 2)
                            .forEach(state -> row.append(format(
                                    " %6s",
                                    shown(members.stream()
                                            .filter(job -> job.state() == state)
                                            .count()))));
                    JobId last = members.get(members.size() - 1).id();
                    JobId start = members.get(0).id();
                    out.println(context.printable(row
                            + format(" %6d ", total)
                            + start
                            + (last.equals(start)
                                    ? ""
                                    : last.submission() == start.submission() ? "-" + last.index() : " ... " + last)));
                });
    }

    private void table(String header, List<JobView> jobs, Function<JobView, String> row) {
        out.println(header);
        jobs.forEach(job -> out.println(context.printable(row.apply(job))));
    }

    private String start(JobView job) {
        Duration ran = requireNonNullElse(job.runTime(now), Duration.ZERO);
        return format(
                "%s %-14s %11s %3d+%02d:%02d:%02d",
                idOf(job),
                namesNodes && job.node() != null ? " |-" + job.node() : job.owner(),
                DAY.format(Instant.parse(job.submitted())),
                ran.toDays(),
                ran.toHoursPart(),
                ran.toMinutesPart(),
                ran.toSecondsPart());
    }

    private static String totals(Map<JobState, Integer> counts) {
        ToIntFunction<JobState> of = state -> counts.getOrDefault(state, 0);
        return format(
                "%d jobs; %d completed, %d removed, %d idle, %d running, %d held, 0 suspended",
                counts.values().stream().mapToInt(count -> count).sum(),
                of.applyAsInt(JobState.SUCCEEDED) + of.applyAsInt(JobState.FAILED),
                of.applyAsInt(JobState.REMOVED),
                of.applyAsInt(JobState.WAITING),
                of.applyAsInt(JobState.RUNNING),
                of.applyAsInt(JobState.HELD));
    }

    private static String letterOf(JobView job) {
        return switch (job.state()) {
            case WAITING -> "I";
            case RUNNING -> "R";
            case HELD -> "H";
            case SUCCEEDED, FAILED -> "C";
            case REMOVED -> "X";
        };
    }

    private static String idOf(JobView job) {
        return format("%4d.%-3d", job.id().submission(), job.id().index());
    }

    private static String commandOf(JobView job) {
        return ShellWords.command(job.executable(), job.argv());
    }

    private static String shown(long count) {
        return count == 0 ? "_" : Long.toString(count);
    }

    @SuppressWarnings("AnnotateFormatMethod")
    private static String format(String format, @Nullable Object... values) {
        return String.format(Locale.ROOT, format, values);
    }
}
