package dev.dunlin.slurm;

import dev.dunlin.pool.client.CommandContext;
import dev.dunlin.pool.jobs.JobId;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** {@code squeue}. */
final class Squeue {
    /** Slurm's usual {@code MinJobAge}: for so long a job that has ended can still be listed. */
    static final Duration REMEMBERED = Duration.ofMinutes(5);

    private static final String USUAL = "%.18i %.9P %.8j %.8u %.2t %.10M %.6D %R";
    private static final String LONG = "%.18i %.9P %.8j %.8u %.8T %.10M %.9l %.6D %R";

    private static final String START = "%.18i %.9P %.8j %.8u %.2t %.19S %.6D %20Y %R";

    private record Row(String id, SlurmJob job) {}

    private Squeue() {}

    static int run(List<String> arguments, CommandContext context) {
        Getopt options = new Getopt("""
                noheader/h format/o= Format/O= states|state/t= user|users/u= me partition|partitions/p= array/r jobs|job/j? name/n= account|accounts/A=
                long/l sort/S= all/a clusters|cluster/M= local noconvert only-job-state start""").read(withJobsJoined(arguments), false).withoutOperands();
        if (options.has("start") && !options.has("states")) {
            options.set("states", "PD");
        }
        FormatTable<Row> table = table();
        String format = table.formatOf(
                options,
                options.has("start")
                        ? START
                        : options.has("long")
                                ? LONG
                                : context.submitter().environment().getOrDefault("SQUEUE_FORMAT", USUAL));
        SlurmJobs pool = new SlurmJobs(context.records(), FormatTable.uses(format, "rR"));
        List<String> named = SlurmJobs.split(options.value("jobs").stream().toList());
        List<JobId> ids = pool.resolve(named);
        if (named.size() == 1 && ids.isEmpty()) {
            context.warn("slurm_load_jobs error: Invalid job id specified");
            return 1;
        }
        boolean wantsEnded = SlurmJob.State.named(options.items("states")).stream()
                .anyMatch(state -> state.compareTo(SlurmJob.State.COMPLETING) > 0);
        List<SlurmJob> jobs = (!named.isEmpty()
                        ? pool.named(ids)
                        : wantsEnded ? pool.since(Instant.now().minus(REMEMBERED)) : pool.queued())
                .stream()
                        .filter(job -> wantsEnded || !job.view().state().isFinal())
                        .filter(SlurmJobs.filterOf(options, context.user()))
                        .toList();
        List<Row> rows = SlurmJobs.rowsOf(jobs, options.has("array")).stream()
                .map(row -> new Row(row.getKey(), row.getValue()))
                .sorted(table.orderOf(options.items("sort"))
                        .thenComparing(row -> row.job().state()))
                .toList();
        table.print(format, rows, !options.has("noheader"), context);
        return 0;
    }

    /** The list of {@code --jobs} may be left out, or be the next word. */
    private static List<String> withJobsJoined(List<String> arguments) {
        List<String> words = new ArrayList<>();
        for (String word : arguments) {
            String last = words.isEmpty() ? "" : words.get(words.size() - 1);
            if (word.matches("\\d.*") && last.matches("-[hrl]*j|--jobs?")) {
                words.set(words.size() - 1, last + (last.startsWith("--") ? "=" : "") + word);
            } else {
                words.add(word);
            }
        }
        return words;
    }

    private static FormatTable<Row> table() {
        return new FormatTable<Row>()
                .add("i jobarrayid", "JOBID", Row::id)
                .add(
                        "A jobid",
                        "JOBID",
                        row -> row.id().contains("[")
                                ? row.job().number()
                                : row.job().rawId())
                .add("F arrayjobid", "ARRAY_JOB_ID", row -> row.job().number())
                .add(
                        "K arraytaskid",
                        "ARRAY_TASK_ID",
                        row -> row.id().contains("_") ? row.id().replaceAll(".*_\\[?|]", "") : "N/A")
                .add("j name", "NAME", row -> row.job().name())
                .add("u username", "USER", row -> row.job().view().owner())
                .add("t statecompact", "ST", row -> row.job().state().code)
                .add("T state", "STATE", row -> row.job().state())
                .add(
                        "M timeused",
                        "TIME",
                        row -> SlurmValues.shortSpan(row.job().elapsedSeconds()))
                .add(
                        "l timelimit",
                        "TIME_LIMIT",
                        row -> row.job()
                                .limitSeconds()
                                .map(SlurmValues::shortSpan)
                                .orElse("UNLIMITED"))
                .add(
                        "L timeleft",
                        "TIME_LEFT",
                        row -> row.job()
                                .limitSeconds()
                                .map(limit -> SlurmValues.shortSpan(
                                        Math.max(0, limit - row.job().elapsedSeconds())))
                                .orElse("UNLIMITED"))
                .add("D numnodes", "NODES", row -> 1)
                .add("C numcpus", "CPUS", row -> row.job().cpus())
                .add("c mincpus", "MIN_CPUS", row -> row.job().cpus())
                .add("m minmemory", "MIN_MEMORY", row -> row.job().memory())
                .add(
                        "b tres-per-node gres",
                        "TRES_PER_NODE",
                        row -> row.job().view().gpus().signum() > 0
                                ? "gres:gpu:" + row.job().view().gpus()
                                : "N/A")
                .add("P partition", "PARTITION", row -> row.job().partition())
                .add(
                        "R reasonlist",
                        "NODELIST(REASON)",
                        row -> row.job().hasStarted()
                                ? SlurmJob.NODE
                                : "(" + row.job().reason() + ")")
                .add("r reason", "REASON", row -> row.job().reason())
                .add("N nodelist", "NODELIST", row -> row.job().hasStarted() ? SlurmJob.NODE : "")
                .add("Y schednodes", "SCHEDNODES", row -> "(null)")
                .add("B batchhost", "EXEC_HOST", row -> row.job().hasStarted() ? SlurmJob.NODE : "n/a")
                .add(
                        "S starttime",
                        "START_TIME",
                        row -> SlurmValues.moment(row.job().started(), "N/A"))
                .add(
                        "V submittime",
                        "SUBMIT_TIME",
                        row -> SlurmValues.moment(row.job().view().submitted(), ""))
                .add(
                        "e endtime",
                        "END_TIME",
                        row -> SlurmValues.moment(endOf(row.job()), row.job().hasStarted() ? "NONE" : "N/A"))
                .add("Z workdir", "WORK_DIR", row -> row.job().view().cwd())
                .add("o command", "COMMAND", row -> row.job().view().executable())
                .add("a account", "ACCOUNT", row -> row.job().account())
                .add("q qos", "QOS", row -> row.job().text("qos", "normal"))
                .add("Q prioritylong", "PRIORITY", row -> row.job().view().priority())
                .add("p priority", "PRIORITY", row -> row.job().view().priority())
                .add("y nice", "NICE", row -> -row.job().view().priority())
                .add("k comment", "COMMENT", row -> row.job().text("comment", "(null)"))
                .add("E dependency", "DEPENDENCY", row -> row.job().text("dependency", "(null)"));
    }

    static @Nullable String endOf(SlurmJob job) {
        String started = job.started();
        return job.view().ended() != null || started == null
                ? job.view().ended()
                : job.limitSeconds()
                        .map(limit -> Instant.parse(started).plusSeconds(limit).toString())
                        .orElse(null);
    }
}
