package dev.dunlin.pool.lifecycle;

import dev.dunlin.pool.jobs.HoldCode;
import dev.dunlin.pool.jobs.HostIdentity;
import dev.dunlin.pool.jobs.JobAd;
import dev.dunlin.pool.jobs.JobState;
import dev.dunlin.pool.jobs.Lease;
import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.pool.jobs.WorkflowStep;
import dev.dunlin.runtime.backend.Outcome;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The entries of a job's event log, in the form that HTCondor's tools read. */
final class EventLog {
    private static final DateTimeFormatter TIME =
            DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss", Locale.ROOT).withZone(ZoneId.systemDefault());
    private static final String HOST = "<127.0.0.1:0?alias=" + HostIdentity.NAME + ">";

    private EventLog() {}

    static String submitted(PoolJob job) {
        WorkflowStep step = job.submission().step();
        String entry = entry(
                0,
                job,
                job.submission().submitted(),
                "Job submitted from host: " + HOST + "\n"
                        + (step == null ? "" : "    DAG Node: " + step.node() + "\n"));
        return job.state() == JobState.HELD ? entry + held(job, job.submission().submitted()) : entry;
    }

    /** @param outcome of the attempt whose end is the cause, if one is */
    static String changed(PoolJob earlier, PoolJob job, @Nullable Outcome outcome, Instant now) {
        JobState before = stateOf(earlier);
        if (before == stateOf(job)) {
            return "";
        }
        String measured = outcome == null ? "" : measured(job, outcome, now);
        if (outcome != null
                && outcome.cause() == Outcome.Cause.EXITED
                && job.state().isFinal()) {
            return measured + terminated(job, outcome, now);
        }
        String left = outcome == null ? "" : measured + evicted(job, outcome, now);
        return switch (job.state()) {
            case RUNNING ->
                entry(
                        1,
                        job,
                        now,
                        "Job executing on host: "
                                + (job.isAway()
                                        ? "<127.0.0.1:0?alias=" + job.lease().peer() + ">"
                                        : HOST) + "\n");
            case WAITING ->
                before == JobState.HELD
                        ? entry(
                                13,
                                job,
                                now,
                                "Job was released.\n"
                                        + (job.status().reason().isEmpty() ? "\tvia dunlin release\n" : reasonOf(job)))
                        : left;
            case HELD -> left + held(job, now);
            case SUCCEEDED, FAILED, REMOVED -> measured + entry(9, job, now, "Job was aborted.\n" + reasonOf(job));
        };
    }

    /** The state as the log shows it: a job waits until its lender has started it, since that may yet decline. */
    private static JobState stateOf(PoolJob job) {
        return job.isAway() && job.lease().phase() == Lease.Phase.GRANTED ? JobState.WAITING : job.state();
    }

    private static String measured(PoolJob job, Outcome outcome, Instant now) {
        long kibibytes = outcome.peakBytes() >> 10;
        return kibibytes == 0
                ? ""
                : entry(
                        6,
                        job,
                        now,
                        "Image size of job updated: " + kibibytes + "\n\t" + JobAd.mebibytes(outcome.peakBytes())
                                + "  -  MemoryUsage of job (MB)\n\t" + kibibytes
                                + "  -  ResidentSetSize of job (KB)\n");
    }

    private static String terminated(PoolJob job, Outcome outcome, Instant now) {
        String how = outcome.exitCode() != null
                ? "\t(1) Normal termination (return value " + outcome.exitCode() + ")\n"
                : "\t(0) Abnormal termination (signal " + outcome.signal() + ")\n\t(0) No core file\n";
        return entry(
                5,
                job,
                now,
                "Job terminated.\n" + how + usage(outcome, "Run") + usage(outcome, "Total") + bytes("Run")
                        + bytes("Total"));
    }

    private static String evicted(PoolJob job, Outcome outcome, Instant now) {
        return entry(4, job, now, "Job was evicted.\n\t(0) CPU times\n" + usage(outcome, "Run") + bytes("Run"));
    }

    private static String held(PoolJob job, Instant now) {
        HoldCode hold = job.status().past().hold();
        return entry(
                12,
                job,
                now,
                "Job was held.\n" + reasonOf(job) + "\tCode " + hold.code() + " Subcode " + hold.subcode() + "\n");
    }

    /** A line break in a file's name must not start an entry. */
    private static String reasonOf(PoolJob job) {
        return "\t" + job.status().reason().replaceAll("\\p{Cc}", " ") + "\n";
    }

    private static String usage(Outcome outcome, String span) {
        return "\t\tUsr " + time(outcome.userMillis()) + ", Sys " + time(outcome.systemMillis()) + "  -  " + span
                + " Remote Usage\n" + "\t\tUsr 0 00:00:00, Sys 0 00:00:00  -  " + span + " Local Usage\n";
    }

    private static String bytes(String span) {
        return "\t0  -  " + span + " Bytes Sent By Job\n\t0  -  " + span + " Bytes Received By Job\n";
    }

    private static String time(long millis) {
        Duration span = Duration.ofMillis(millis);
        return String.format(
                Locale.ROOT,
                "%d %02d:%02d:%02d",
                span.toDays(),
                span.toHoursPart(),
                span.toMinutesPart(),
                span.toSecondsPart());
    }

    private static String entry(int code, PoolJob job, Instant time, String body) {
        return String.format(
                Locale.ROOT,
                "%03d (%03d.%03d.000) %s %s...\n",
                code,
                job.id().submission(),
                job.id().index(),
                TIME.format(time),
                body);
    }
}
