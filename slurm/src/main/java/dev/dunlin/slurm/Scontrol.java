package dev.dunlin.slurm;

import static java.util.Objects.requireNonNullElse;

import dev.dunlin.pool.api.JobView;
import dev.dunlin.pool.api.PoolAccess;
import dev.dunlin.pool.client.CommandContext;
import dev.dunlin.pool.jobs.JobEdit;
import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.jobs.JobState;
import dev.dunlin.pool.jobs.Submission;
import dev.dunlin.pool.scheduling.Action;
import dev.dunlin.pool.scheduling.ActionRequest;
import dev.dunlin.runtime.input.InputException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** {@code scontrol}. */
final class Scontrol {
    private static final String KNOWN =
            "show job, show config, show hostnames, hold, release, requeue, update and ping";

    private Scontrol() {}

    static int run(List<String> arguments, CommandContext context) {
        Getopt options = new Getopt("oneliner/o details/d quiet/Q all/a clusters|cluster/M=").read(arguments, false);
        String verb = options.operands.isEmpty() ? "" : options.operands.get(0).toLowerCase(Locale.ROOT);
        List<String> rest = options.operands.stream().skip(1).toList();
        SlurmJobs pool = new SlurmJobs(context.records(), verb.equals("show"));
        switch (verb) {
            case "show" -> show(rest, options.has("oneliner"), pool, context);
            case "hold", "uhold" -> hold(known(rest, pool), context);
            case "release" -> context.server().act(Action.RELEASE, ActionRequest.of(known(rest, pool)));
            case "requeue" -> requeue(known(rest, pool), pool, context);
            case "update" -> update(rest, pool, context);
            case "ping" ->
                context.out()
                        .println("Slurmctld(primary) at " + context.machine().name() + " is UP");
            default -> throw new InputException("Dunlin's scontrol has only " + KNOWN);
        }
        return 0;
    }

    /** As in Slurm, a job that runs carries on. */
    private static void hold(List<JobId> ids, CommandContext context) {
        context.server().act(Action.HOLD, ActionRequest.of(ids, null, "JobStatus != 2"));
    }

    private static void requeue(List<JobId> ids, SlurmJobs pool, CommandContext context) {
        List<JobId> failed = pool.named(ids).stream()
                .map(SlurmJob::view)
                .filter(job -> job.state() == JobState.FAILED)
                .map(JobView::id)
                .toList();
        PoolAccess server = context.server();
        int changed = server.act(Action.REQUEUE, ActionRequest.of(ids)).size()
                + (failed.isEmpty()
                        ? 0
                        : server.act(Action.RETRY, ActionRequest.of(failed)).size());
        if (changed == 0) {
            throw new InputException(
                    "only a job that is running and has no --no-requeue, or one that has failed, can be requeued");
        }
    }

    private static void update(List<String> words, SlurmJobs pool, CommandContext context) {
        if (!words.stream().allMatch(word -> word.matches("(?i)(job|jobid|timelimit|nice|minmemorynode|numcpus)=.*"))) {
            throw new InputException("Dunlin can update only a job's TimeLimit, NumCPUs, MinMemoryNode and Nice");
        }
        Getopt fields = new Getopt("jobid|job= timelimit= nice= minmemorynode= numcpus=")
                .read(
                        words.stream()
                                .map(word -> "--" + word.toLowerCase(Locale.ROOT))
                                .toList(),
                        false);
        JobEdit edit = new JobEdit(
                fields.parsed("numcpus", text -> 1_000L * SlurmValues.count(text))
                        .orElse(null),
                fields.parsed("minmemorynode", SlurmValues::mebibytes).orElse(null),
                null,
                null,
                null,
                null,
                fields.parsed("timelimit", SlurmValues::limitSeconds).orElse(null),
                fields.parsed("nice", BatchJobs::priorityOf).orElse(null),
                null);
        if (context.server()
                .act(
                        Action.EDIT,
                        ActionRequest.of(known(fields.value("jobid").stream().toList(), pool))
                                .with(edit))
                .isEmpty()) {
            throw new InputException("Job is no longer pending execution");
        }
    }

    private static void show(List<String> words, boolean oneLine, SlurmJobs pool, CommandContext context) {
        List<String> parts =
                words.stream().flatMap(word -> Stream.of(word.split("=", 2))).toList();
        String subject = parts.isEmpty() ? "" : parts.get(0).toLowerCase(Locale.ROOT);
        List<String> rest = parts.stream().skip(1).toList();
        PrintStream out = context.out();
        if (subject.matches("job(s|id)?")) {
            for (SlurmJob job : rest.isEmpty() ? pool.queued() : pool.named(known(rest, pool))) {
                out.println(describe(job)
                        .map(context::printable)
                        .collect(Collectors.joining(oneLine ? " " : "\n   ", "", oneLine ? "" : "\n")));
            }
        } else if (subject.matches("conf(ig)?")) {
            Map<String, Object> settings = Map.of(
                    "ClusterName",
                    "dunlin",
                    "KillWait",
                    "30 sec",
                    "MaxArraySize",
                    Submission.MOST_JOBS,
                    "MinJobAge",
                    Squeue.REMEMBERED.toSeconds() + " sec",
                    "SLURM_VERSION",
                    Slurm.VERSION);
            new TreeMap<>(settings).forEach((name, value) -> out.printf(Locale.ROOT, "%-23s = %s%n", name, value));
        } else if (subject.matches("hostnames?") && rest.stream().noneMatch(list -> list.contains("["))) {
            (rest.isEmpty() ? List.of(SlurmJob.NODE) : SlurmJobs.split(rest)).forEach(out::println);
        } else {
            throw new InputException("Dunlin's scontrol has only " + KNOWN);
        }
    }

    private static Stream<String> describe(SlurmJob job) {
        JobView view = job.view();
        return Stream.of(
                "JobId=" + job.rawId()
                        + (job.index() == null ? "" : " ArrayJobId=" + job.number() + " ArrayTaskId=" + job.index())
                        + " JobName=" + job.name(),
                "UserId=" + view.owner() + " Nice=" + -view.priority() + " Account=" + job.account() + " QOS="
                        + job.text("qos", "normal"),
                "JobState=" + job.state() + " Reason=" + job.reason().replace(' ', '_') + " Dependency="
                        + job.text("dependency", "(null)"),
                "Requeue=" + job.countOf(SlurmJob.REQUEUE) + " Restarts="
                        + Math.max(0, view.attempts() - (job.state() == SlurmJob.State.PENDING ? 0 : 1)) + " ExitCode="
                        + job.exitCode(),
                "RunTime=" + SlurmValues.longSpan(job.elapsedSeconds()) + " TimeLimit="
                        + job.limitSeconds().map(SlurmValues::longSpan).orElse("UNLIMITED"),
                "SubmitTime=" + SlurmValues.moment(view.submitted(), ""),
                "StartTime=" + SlurmValues.moment(job.started(), "Unknown") + " EndTime="
                        + SlurmValues.moment(Squeue.endOf(job), "Unknown"),
                "Partition=" + job.partition(),
                "NodeList=" + (job.hasStarted() ? SlurmJob.NODE : "(null)"),
                "NumNodes=1 NumCPUs=" + job.cpus() + " NumTasks=" + job.countOf(SlurmJob.TASKS) + " CPUs/Task="
                        + job.countOf(SlurmJob.CPUS_PER_TASK) + " MinMemoryNode=" + job.memory(),
                "TRES=" + job.resources(),
                "Command="
                        + (view.executable().matches("wrap|sbatch|")
                                ? "(null)"
                                : Path.of(view.cwd()).resolve(view.executable()).normalize()),
                "WorkDir=" + view.cwd(),
                "StdErr=" + requireNonNullElse(view.stderr(), ""),
                "StdOut=" + requireNonNullElse(view.stdout(), ""));
    }

    private static List<JobId> known(List<String> words, SlurmJobs pool) {
        List<String> ids = SlurmJobs.split(words).stream()
                .map(id -> id.replaceFirst("(?i)^job(id)?=", ""))
                .toList();
        if (ids.isEmpty() || ids.stream().anyMatch(id -> pool.resolve(id).isEmpty())) {
            throw new InputException("Invalid job id specified");
        }
        return pool.resolve(ids);
    }
}
