package dev.dunlin.pool.jobs;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.dunlin.classad.ClassAd;
import dev.dunlin.classad.Expression;
import dev.dunlin.classad.Matchmaker;
import dev.dunlin.classad.Value;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A job as a ClassAd, under HTCondor's attribute names. */
public final class JobAd {
    private static final int VANILLA = 5;
    private static final int SCHEDULER = 7;

    private JobAd() {}

    public static ClassAd of(PoolJob job) {
        JobSpec spec = job.spec();
        ClassAd ad = new ClassAd();
        // Custom attributes go first, so that none can pose as the owner.
        spec.matching().attrs().forEach((name, source) -> ad.put(name, JobExpression.parseOnce(source)));
        putExpression(ad, Matchmaker.REQUIREMENTS, spec.matching().requirements());
        putExpression(ad, Matchmaker.RANK, spec.matching().rank());
        putExpression(ad, "RequireGPUs", spec.matching().requireGpus());
        putText(ad, "In", spec.streams().stdin());
        putText(ad, "Out", spec.streams().stdout());
        putText(ad, "Err", spec.streams().stderr());
        putText(ad, "UserLog", spec.streams().log());
        putText(ad, "JobBatchName", spec.handling().batchName());
        putRequest(ad, spec.request());
        putStatus(ad, job.status());
        putPast(ad, job);
        if (spec.handling().hasTimeLimit()) {
            ad.put("AllowedExecuteDuration", requireNonNull(spec.handling().allowedSeconds()));
        }
        WorkflowStep step = job.submission().step();
        if (step != null) {
            ad.put("DAGManJobId", step.workflow()).put("DAGNodeName", step.node());
        }
        JobId id = job.isGuest() ? job.lease().job() : job.id();
        putText(ad, "ContainerImage", spec.transfer().image());
        putText(ad, "RemotePool", job.elsewhere());
        return ad.put("ClusterId", id.submission())
                .put("ProcId", id.index())
                .put("JobUniverse", job.isWorkflow() ? SCHEDULER : VANILLA)
                .put(
                        "Owner",
                        job.isGuest()
                                ? job.lease().owner() + "@" + job.lease().peer()
                                : job.submission().owner())
                .put("QDate", job.submission().submitted().getEpochSecond())
                .put("Cmd", spec.program().executable())
                .put("Args", String.join(" ", spec.program().argv()))
                .put("Iwd", spec.program().cwd())
                .put("JobPrio", spec.handling().priority())
                .put("FileSystemDomain", HostIdentity.NAME);
    }

    public static ClassAd putRequest(ClassAd ad, JobSpec.Request request) {
        return ad.put("RequestCpus", number(request.cpus()))
                .put("RequestMemory", Objects.requireNonNullElse(request.memoryMib(), 0L))
                .put("RequestDisk", Objects.requireNonNullElse(request.diskKib(), 0L))
                .put("RequestGPUs", request.gpus());
    }

    public static Expression number(BigDecimal amount) {
        return new Expression.Literal(
                amount.scale() <= 0 ? new Value.Int(amount.longValue()) : new Value.Real(amount.doubleValue()));
    }

    private static void putStatus(ClassAd ad, Status status) {
        ad.put("JobStatus", status.state().code)
                .put("JobState", status.state().word())
                .put("Queue", status.route().path())
                .put("NumJobStarts", status.attempts());
        putText(
                ad,
                "AcctGroup",
                status.route().named().isEmpty() ? null : status.route().named());
        putText(ad, "JobReason", status.reason().isEmpty() ? null : status.reason());
        putText(ad, "HoldReason", status.state() == JobState.HELD ? status.reason() : null);
        Status.Run run = status.run();
        Instant ended = status.ended();
        if (ended != null) {
            ad.put("CompletionDate", ended.getEpochSecond());
        }
        if (run != null) {
            Stream.of("JobStartDate", "JobCurrentStartDate", "JobCurrentStartExecutingDate")
                    .forEach(name -> ad.put(name, run.started().getEpochSecond()));
            putText(ad, "AssignedGPUs", run.gpus().isEmpty() ? null : String.join(",", run.gpus()));
        }

        Status.Result result = status.result();
        if (result != null) {
            putUse(ad.put("ExitBySignal", result.signal() != null), result.peakBytes(), result.cpuMillis());
            Optional.ofNullable(result.exitCode()).ifPresent(code -> ad.put("ExitCode", code));
            Optional.ofNullable(result.signal()).ifPresent(signal -> ad.put("ExitSignal", signal));
        }
    }

    public static ClassAd putUse(ClassAd ad, long peakBytes, long cpuMillis) {
        if (peakBytes > 0) {
            ad.put("MemoryUsage", mebibytes(peakBytes))
                    .put("ResidentSetSize", peakBytes >> 10)
                    .put("ImageSize", peakBytes >> 10);
        }
        return ad.put("RemoteUserCpu", cpuMillis / 1000.0);
    }

    private static void putPast(ClassAd ad, PoolJob job) {
        Status status = job.status();
        Status.Past past = status.past();
        Status.Run run = status.run();
        long running = job.state() == JobState.RUNNING && run != null && run.result() == null
                ? Math.max(0, System.currentTimeMillis() - run.started().toEpochMilli())
                : 0;
        boolean succeeded = run != null
                && run.result() != null
                && job.spec().isSuccess(run.result().exitCode());
        ad.put(
                        "EnteredCurrentStatus",
                        requireNonNullElse(past.entered(), job.submission().submitted())
                                .getEpochSecond())
                .put("CurrentTime", Instant.now().getEpochSecond())
                .put("RemoteWallClockTime", (past.ranMillis() + running) / 1000.0)
                .put("CumulativeSuspensionTime", 0)
                .put("NumShadowStarts", status.attempts())
                .put("JobRunCount", status.attempts())
                .put("NumJobCompletions", status.failures() + (succeeded ? 1 : 0))
                .put("NumHolds", past.holds());
        if (past.holds() > 0) {
            for (String prefix : job.state() == JobState.HELD ? List.of("", "Last") : List.of("Last")) {
                ad.put(prefix + "HoldReasonCode", past.hold().code())
                        .put(prefix + "HoldReasonSubCode", past.hold().subcode());
            }
        }
    }

    /** Rounded up. */
    public static long mebibytes(long bytes) {
        return (bytes + (1 << 20) - 1) >> 20;
    }

    private static void putExpression(ClassAd ad, String name, @Nullable String source) {
        if (source != null) {
            ad.put(name, JobExpression.parseOnce(source));
        }
    }

    private static void putText(ClassAd ad, String name, @Nullable String text) {
        if (text != null) {
            ad.put(name, text);
        }
    }
}
