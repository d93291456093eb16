package dev.dunlin.pool.store;

import dev.dunlin.pool.jobs.JobSpec;
import dev.dunlin.pool.jobs.JobState;
import dev.dunlin.pool.jobs.Lease;
import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.pool.jobs.PoolJson;
import dev.dunlin.pool.jobs.Status;
import dev.dunlin.pool.jobs.Submission;
import dev.dunlin.pool.jobs.SubmissionInfo;
import dev.dunlin.pool.jobs.SweepCaps;
import dev.dunlin.pool.jobs.WorkflowStep;
import dev.dunlin.pool.jobs.WorkloadKeys;
import dev.dunlin.runtime.backend.BackendCommand;
import dev.dunlin.runtime.input.InputException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Writes the jobs of one pool's loop: the server's, or those of an embedded pool. */
public final class JobStore {
    private static final String SERVER = "";
    private static final String RUN = "run";
    private static final Duration RESERVATION_LIFE = Duration.ofDays(1);
    private static final String NEXT_VERSION =
            "(SELECT coalesce(max(version), 0) + 1 FROM jobs WHERE version IS NOT NULL)";

    /** Text for one of an account's event logs. */
    public record Append(String account, BackendCommand.Append command) {}

    private final Database database;
    private final String runner;

    private final @Nullable HighestNumber highest;

    private final EnvironmentEraser eraser;
    private long inserted;

    JobStore(Database database, String runner, @Nullable HighestNumber highest) {
        this.highest = highest;
        eraser = new EnvironmentEraser(database);
        this.database = database;
        this.runner = runner;
    }

    /** For the holder of the home's ledger lock. */
    public static JobStore ofServer(Database database, Home home) {
        return takingOver(database, home, SERVER);
    }

    /** For an embedded pool that holds the home's ledger lock. It leaves the server's jobs alone. */
    public static JobStore ofRun(Database database, Home home) {
        return takingOver(database, home, RUN);
    }

    /** For a database that is in no home. */
    public static JobStore inMemory(Database database) {
        return new JobStore(database, SERVER, null);
    }

    private static JobStore takingOver(Database database, Home home, String runner) {
        AbandonedJobs.abandonRuns(database, home);
        HighestNumber highest = new HighestNumber(home);
        if (highest.restore(database)) {
            AbandonedJobs.holdWhatMayHaveRun(new JobStore(database, SERVER, null), home);
        }
        return new JobStore(database, runner, highest);
    }

    /** Makes an embedded pool's jobs the next server's. */
    public void handOver() {
        transaction(true, this::passToServer);
    }

    /** Whether an earlier server or run has left jobs running, which only a server takes up. */
    public boolean hasRunningJobs() {
        return database.number(
                        "SELECT 1 FROM jobs INDEXED BY jobs_unfinished WHERE ended IS NULL AND state = 'running'")
                == 1;
    }

    /** Whether an environment has been erased since the last call. For any thread. */
    public boolean takeErasures() {
        return eraser.takeErasures();
    }

    /** Gives a run's jobs to the server. Their output is kept from now on, as a server has no terminal, and their pending log entries are dropped. */
    int passToServer() {
        database.update("DELETE FROM appends WHERE runner = ?", runner);
        String unfinished = " AND number IN (SELECT submission FROM jobs WHERE ended IS NULL)";
        database.update(
                "UPDATE jobs SET changes = json_replace(changes, '$.streams.unnamed', 'kept') WHERE ended IS NULL"
                        + " AND submission IN (SELECT number FROM submissions WHERE runner = ? AND runner != '')",
                runner);
        database.update(
                "UPDATE submissions SET common = json_set(common, '$.streams.unnamed', 'kept') WHERE runner = ? AND runner != ''"
                        + unfinished,
                runner);
        return database.update("UPDATE submissions SET runner = '' WHERE runner = ? AND runner != ''", runner);
    }

    public List<PoolJob> unfinished() {
        List<PoolJob> jobs = new ArrayList<>();
        records()
                .read(
                        "ended IS NULL AND runner = ? ORDER BY submission, proc",
                        (job, version) -> jobs.add(job),
                        runner);
        return jobs;
    }

    /** The guests that have ended, and whose own pools have yet to take their results. */
    public List<PoolJob> uncollected() {
        List<PoolJob> guests = new ArrayList<>();
        records()
                .read(
                        "uncollected AND runner = ? ORDER BY submission, proc",
                        (job, version) -> guests.add(job),
                        runner);
        return guests;
    }

    public Peaks peaks() {
        return new Peaks(database);
    }

    public HistoryPruner history() {
        return new HistoryPruner(database);
    }

    public AttemptLog attempts() {
        return new AttemptLog(database);
    }

    public Peers peers() {
        return new Peers(database);
    }

    public List<Append> pendingAppends() {
        List<Append> appends = new ArrayList<>();
        database.query(
                "SELECT account, id, file, text FROM appends WHERE runner = ? ORDER BY position",
                row -> appends.add(new Append(
                        row.getString(1),
                        // The submitter's umask is not stored with it, so a new file is kept private.
                        new BackendCommand.Append(row.getLong(2), row.getString(3), row.getString(4), 077))),
                runner);
        return appends;
    }

    /** Stores all of the work or none. The methods that insert, update or delete must be called inside one. */
    public <T> T transaction(boolean synced, Supplier<T> work) {
        long before = inserted;
        try {
            T stored = database.transaction(synced, () -> {
                T result = work.get();
                eraser.beforeCommit();
                return result;
            });
            if (synced) {
                noteHighest();
            }
            return stored;
        } catch (RuntimeException undone) {
            inserted = before;
            throw undone;
        }
    }

    public void sync() {
        database.sync();
        noteHighest();
    }

    public JobRecords records() {
        return new JobRecords(database);
    }

    /** The first of so many numbers. A submission gets that one only if it asks for it, and none gets the others. */
    public long reserve(int count) {
        long number = takeNumbers(count);
        long now = System.currentTimeMillis();
        database.update("DELETE FROM reservations WHERE reserved < ?", now - RESERVATION_LIFE.toMillis());
        database.update("INSERT INTO reservations VALUES (?, ?)", number, now);
        return number;
    }

    /** The first of so many numbers, for the submissions of a workflow. */
    public long takeNumbers(int count) {
        if (database.update("UPDATE sqlite_sequence SET seq = seq + ? WHERE name = 'submissions'", count) == 0) {
            database.update("INSERT INTO sqlite_sequence VALUES ('submissions', ?)", count);
        }
        return database.number("SELECT seq FROM sqlite_sequence WHERE name = 'submissions'") - count + 1;
    }

    /** Stores a submission without its jobs. */
    public SubmissionInfo insert(Submission submission, SubmissionInfo draft) {
        long number = submission.number();
        WorkflowStep step = draft.step();
        if (number != 0 && step == null && database.update("DELETE FROM reservations WHERE number = ?", number) == 0) {
            throw new InputException("the number " + number + " has not been reserved, or is taken");
        }
        String workload = WorkloadKeys.nameOf(submission.common());
        database.update(
                "INSERT INTO submissions (number, owner, account, submitted, runner, after, gang_size, awaited, common, workload, caps, workflow, step)"
                        + " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                number == 0 ? null : number,
                draft.owner(),
                draft.account(),
                draft.submitted().toEpochMilli(),
                runner,
                words(submission.after()),
                submission.gangSize(),
                submission.attended() || step != null,
                PoolJson.write(submission.common()),
                workload,
                submission.caps().equals(SweepCaps.NONE) ? null : PoolJson.write(submission.caps()),
                step == null ? null : step.workflow(),
                step == null ? null : PoolJson.write(step));
        long given = number != 0 ? number : database.number("SELECT last_insert_rowid()");
        inserted = Math.max(inserted, given);
        submission
                .after()
                .forEach(other -> database.update(
                        "INSERT OR IGNORE INTO prerequisites VALUES (?, ?)",
                        other.id().submission(),
                        given));
        if (submission.workflow() != null) {
            database.update("INSERT INTO workflows VALUES (?, ?)", given, PoolJson.write(submission.workflow()));
        }
        return draft.stored(given, workload);
    }

    /** Stores what has changed in what these jobs are to do. */
    public void respecify(Collection<PoolJob> jobs) {
        JobRecords records = records();
        for (PoolJob job : jobs) {
            database.update(
                    "UPDATE jobs SET changes = ? WHERE submission = ? AND proc = ?",
                    PoolJson.write(
                            job.spec().changesFrom(records.commonSpecOf(job.id().submission()))),
                    job.id().submission(),
                    job.id().index());
        }
    }

    /** By when the machine is to be empty; null unless it is being drained. */
    public @Nullable Instant drainBy() {
        long millis = database.number("SELECT drain_by FROM history");
        return millis == 0 ? null : Instant.ofEpochMilli(millis);
    }

    public void setDrainBy(@Nullable Instant time) {
        transaction(
                true,
                () -> database.update("UPDATE history SET drain_by = ?", time == null ? null : time.toEpochMilli()));
    }

    public void insert(PoolJob job, JobSpec.Changes changes) {
        Status status = job.status();
        database.update(
                "INSERT INTO jobs (submission, proc, state, named_queue, queue, reason, changes, lease, holds, hold_code) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                job.id().submission(),
                job.id().index(),
                status.state().word(),
                status.route().named(),
                status.route().path(),
                status.reason(),
                changes.equals(JobSpec.Changes.NONE) ? "{}" : PoolJson.write(changes),
                leaseOf(job),
                status.past().holds(),
                status.past().hold().code());
    }

    public void update(PoolJob job) {
        Status status = job.status();
        Instant ended = status.ended();
        Status.Run run = status.run();
        Status.Result result = status.result();
        JobState next = status.next();
        Status.Past past = status.past();
        database.update(
                "UPDATE jobs SET state = ?, named_queue = ?, queue = ?, reason = ?, failures = ?, ended = ?, attempt = ?, started = ?,"
                        + " gpus = ?, next_state = ?, exit_code = ?, signal = ?, peak_bytes = ?, cpu_millis = ?, lease = ?, uncollected = ?, "
                        + " cores = ?, cause = ?, entered = ?, holds = ?, hold_code = ?, hold_subcode = ?, ran_millis = ?, version = "
                        + NEXT_VERSION + " WHERE submission = ? AND proc = ?",
                status.state().word(),
                status.route().named(),
                status.route().path(),
                status.reason(),
                status.failures(),
                ended == null ? null : ended.toEpochMilli(),
                run == null ? null : run.attempt(),
                run == null ? null : run.started().toEpochMilli(),
                run == null ? null : String.join(" ", run.gpus()),
                next == null ? null : next.word(),
                result == null ? null : result.exitCode(),
                result == null ? null : result.signal(),
                result == null ? null : result.peakBytes(),
                result == null ? null : result.cpuMillis(),
                leaseOf(job),
                job.isGuest() && job.lease().phase() == Lease.Phase.ENDED,
                run == null ? null : words(run.cores()),
                result == null || result.cause() == null ? null : result.cause().name(),
                past.entered() == null ? null : past.entered().toEpochMilli(),
                past.holds(),
                past.hold().code(),
                past.hold().subcode(),
                past.ranMillis(),
                job.id().submission(),
                job.id().index());
        if (status.state().isFinal()) {
            eraser.ended(job);
        }
    }

    public void insert(Append append) {
        BackendCommand.Append command = append.command();
        database.update(
                "INSERT INTO appends (id, runner, account, file, text) VALUES (?, ?, ?, ?, ?)",
                command.id(),
                runner,
                append.account(),
                command.file(),
                command.text());
    }

    public void deleteAppend(long id) {
        database.update("DELETE FROM appends WHERE id = ?", id);
    }

    private static @Nullable String leaseOf(PoolJob job) {
        return job.status().lease() == null ? null : PoolJson.write(job.lease());
    }

    /** Only what is on the disk, or after a power cut the database would pass for an older copy. */
    private void noteHighest() {
        if (highest != null) {
            highest.raiseTo(inserted);
        }
    }

    private static String words(List<?> items) {
        return items.stream().map(Object::toString).collect(Collectors.joining(" "));
    }
}
