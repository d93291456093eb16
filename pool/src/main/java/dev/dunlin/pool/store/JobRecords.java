package dev.dunlin.pool.store;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.core.JsonProcessingException;
import dev.dunlin.pool.jobs.HoldCode;
import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.jobs.JobSpec;
import dev.dunlin.pool.jobs.JobState;
import dev.dunlin.pool.jobs.Lease;
import dev.dunlin.pool.jobs.PoolException;
import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.pool.jobs.PoolJson;
import dev.dunlin.pool.jobs.Prerequisite;
import dev.dunlin.pool.jobs.Status;
import dev.dunlin.pool.jobs.SubmissionInfo;
import dev.dunlin.pool.jobs.SweepCaps;
import dev.dunlin.pool.jobs.Workflow;
import dev.dunlin.pool.jobs.WorkflowStep;
import dev.dunlin.runtime.backend.Outcome;
import dev.dunlin.runtime.input.InputException;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Reads jobs from the database, whichever process runs them. */
public final class JobRecords {
    /** Takes one job, and returns whether it wants the next. */
    public interface Reader {
        boolean take(PoolJob job, long version);
    }

    private record Common(SubmissionInfo info, JobSpec spec) {}

    private static final int MOST_COMMONS = 1_000;
    private static final String RANGE = "submission = ? AND proc BETWEEN ? AND ?";

    private final Database database;
    private final Map<Long, Common> commons = new HashMap<>();

    public JobRecords(Database database) {
        this.database = database;
    }

    /** The first job that an id stands for. */
    public PoolJob require(JobId id) {
        List<PoolJob> found = new ArrayList<>();
        byId(id, id.first(), (job, version) -> !found.add(job));
        if (found.isEmpty()) {
            refuseIfForgotten(id);
            throw new InputException("there is no job " + id);
        }
        return found.get(0);
    }

    /** An old number that was reserved and never used cannot be told from one that has been forgotten. */
    public void refuseIfForgotten(JobId id) {
        if (database.number(
                        "SELECT ?1 BETWEEN 1 AND highest_forgotten AND NOT EXISTS (SELECT 1 FROM submissions WHERE number = ?1 AND NOT forgotten) FROM history",
                        id.submission())
                == 1) {
            throw new InputException("job " + id
                    + " has ended and been forgotten; 'dunlin serve --history' sets how many finished jobs are kept");
        }
    }

    /** In order of id. */
    public void byId(JobId id, JobId from, Reader reader) {
        int first = from.submission() == id.submission()
                ? Math.max(from.index(), id.first().index())
                : id.first().index();
        read(RANGE + " ORDER BY proc", reader, id.submission(), first, id.last().index());
    }

    /** In order of id. */
    public void unfinished(JobId from, Reader reader) {
        read(
                "ended IS NULL AND (submission, proc) >= (?, ?) ORDER BY submission, proc",
                reader,
                from.submission(),
                from.index());
    }

    /** The latest first. */
    public void finished(long beforeVersion, Reader reader) {
        read("version < ? AND ended IS NOT NULL ORDER BY version DESC", reader, beforeVersion);
    }

    /** In the order of their latest changes. A workflow's include those of the jobs that it has submitted. */
    public void changed(long submission, long afterVersion, Reader reader) {
        // A first look goes by the submission and later ones by the changes since, so none reads the whole history.
        read(
                afterVersion == 0
                        ? "submission IN (SELECT ?1 UNION ALL SELECT number FROM submissions WHERE workflow = ?1) AND +version > ?2 ORDER BY +version"
                        : "?1 IN (+submission, +workflow) AND version > ?2 ORDER BY version",
                reader,
                submission,
                afterVersion);
    }

    /** Those that an id stands for, in order. */
    public List<PoolJob> failed(JobId id) {
        List<PoolJob> failed = new ArrayList<>();
        read(
                RANGE + " AND state = 'failed' ORDER BY proc",
                (job, version) -> failed.add(job),
                id.submission(),
                id.first().index(),
                id.last().index());
        return failed;
    }

    /** The submissions that have a failed job, apart from the nodes of workflows. */
    public List<JobId> withFailures() {
        List<JobId> ids = new ArrayList<>();
        database.query(
                "SELECT DISTINCT submission FROM jobs JOIN submissions ON number = submission WHERE state = 'failed' AND workflow IS NULL ORDER BY submission",
                row -> ids.add(JobId.whole(row.getLong(1))));
        return ids;
    }

    /** Of the jobs that an id stands for, the first to have failed or, if none has, to have been removed. */
    public Optional<PoolJob> firstToGoWrong(JobId id) {
        List<PoolJob> found = new ArrayList<>();
        read(
                RANGE + " AND state IN ('failed', 'removed') ORDER BY state, ended, proc LIMIT 1",
                (job, version) -> found.add(job),
                id.submission(),
                id.first().index(),
                id.last().index());
        return found.stream().findFirst();
    }

    /** The numbers of the submissions that come after some job of this one. */
    public List<Long> dependentsOf(long submission) {
        List<Long> numbers = new ArrayList<>();
        database.query(
                "SELECT dependent FROM prerequisites WHERE prerequisite = ?",
                row -> numbers.add(row.getLong(1)),
                submission);
        return numbers;
    }

    /** How many jobs a submission has. */
    public int sizeOf(long submission) {
        return (int) database.number("SELECT max(proc) + 1 FROM jobs WHERE submission = ?", submission);
    }

    public Workflow workflow(long number) {
        List<Workflow> found = new ArrayList<>();
        database.query(
                "SELECT definition FROM workflows WHERE number = ?",
                row -> found.add(parse(row.getString(1), Workflow.class)),
                number);
        if (found.isEmpty()) {
            throw new InputException(number + " is not a workflow");
        }
        return found.get(0);
    }

    /** The jobs that a workflow has submitted, in order of id. */
    public void stepsOf(long workflow, Reader reader) {
        read(
                "submission IN (SELECT number FROM submissions WHERE workflow = ?) ORDER BY submission, proc",
                reader,
                workflow);
    }

    JobSpec commonSpecOf(long submission) {
        return commonOf(submission).spec();
    }

    public Map<JobState, Integer> countUnfinished() {
        return count("ended IS NULL", new EnumMap<>(JobState.class));
    }

    public Map<JobState, Integer> count(List<JobId> ids) {
        Map<JobState, Integer> counts = new EnumMap<>(JobState.class);
        ids.forEach(id -> count(
                RANGE, counts, id.submission(), id.first().index(), id.last().index()));
        return counts;
    }

    public Optional<JobId> firstUnfinished(JobId id) {
        return first(id, "ended IS NULL");
    }

    public Optional<JobId> firstUnsuccessful(JobId id) {
        return first(id, "state IN ('failed', 'removed')");
    }

    boolean hasRuns() {
        return database.number("SELECT 1 FROM submissions WHERE runner != ''") == 1;
    }

    public boolean belongsToARun(JobId id) {
        return database.number("SELECT runner != '' FROM submissions WHERE number = ?", id.submission()) == 1;
    }

    /** The submissions that nobody has yet waited for to the end. */
    public List<JobId> notAwaited(String owner) {
        List<JobId> ids = new ArrayList<>();
        database.query(
                "SELECT number FROM submissions WHERE owner = ? AND NOT awaited ORDER BY number",
                row -> ids.add(JobId.whole(row.getLong(1))),
                owner);
        return ids;
    }

    /** Leaves out the submissions that are another's, have not ended or are named only in part. */
    public void markAwaited(List<JobId> ids, String owner) {
        database.transaction(
                false,
                () -> ids.stream()
                        .mapToInt(id -> database.update(
                                "UPDATE submissions SET awaited = 1 WHERE number = ? AND owner = ? AND NOT EXISTS (SELECT 1 FROM jobs WHERE submission = number"
                                        + " AND (ended IS NULL OR proc NOT BETWEEN ? AND ?))",
                                id.submission(),
                                owner,
                                id.first().index(),
                                id.last().index()))
                        .sum());
    }

    void read(String condition, Reader reader, Object... values) {
        database.query(
                "SELECT submission, proc, changes, version, state, named_queue, queue, reason, failures, ended, attempt, started, gpus,"
                        + " next_state, exit_code, signal, peak_bytes, cpu_millis, lease, cores, cause, entered, holds, hold_code, hold_subcode, ran_millis"
                        + " FROM jobs CROSS JOIN submissions ON number = submission WHERE NOT forgotten AND "
                        + condition,
                row -> reader.take(jobOf(row), row.getLong(4)),
                values);
    }

    static <T> T parse(String json, Class<T> type) {
        try {
            return PoolJson.MAPPER.readValue(json, type);
        } catch (JsonProcessingException damaged) {
            throw PoolException.failed("the pool's database is damaged: " + damaged.getOriginalMessage());
        }
    }

    private Optional<JobId> first(JobId id, String condition) {
        long next = database.number(
                "SELECT proc + 1 FROM jobs WHERE " + RANGE + " AND " + condition + " ORDER BY proc LIMIT 1",
                id.submission(),
                id.first().index(),
                id.last().index());
        return next == 0 ? Optional.empty() : Optional.of(new JobId(id.submission(), (int) next - 1));
    }

    private Map<JobState, Integer> count(String condition, Map<JobState, Integer> counts, Object... values) {
        database.query(
                "SELECT state, count(*) FROM jobs WHERE " + condition + " GROUP BY state",
                row -> counts.merge(JobState.of(row.getString(1)), row.getInt(2), Integer::sum) > 0,
                values);
        return counts;
    }

    private PoolJob jobOf(ResultSet row) throws SQLException {
        Common common = commonOf(row.getLong(1));
        String changes = row.getString(3);
        long ended = row.getLong(10);
        Status status = new Status(
                JobState.of(row.getString(5)),
                new Status.Route(row.getString(6).intern(), row.getString(7).intern()),
                row.getString(8),
                row.getInt(9),
                row.getInt(11) == 0 ? null : runOf(row),
                ended == 0 ? null : Instant.ofEpochMilli(ended),
                row.getString(19) == null ? null : parse(row.getString(19), Lease.class),
                new Status.Past(
                        row.getLong(22) == 0 ? null : Instant.ofEpochMilli(row.getLong(22)),
                        row.getInt(23),
                        new HoldCode(row.getInt(24), row.getInt(25)),
                        row.getLong(26)));
        return new PoolJob(
                new JobId(row.getLong(1), row.getInt(2)),
                common.info(),
                changes.equals("{}") ? common.spec() : common.spec().with(parse(changes, JobSpec.Changes.class)),
                status);
    }

    private static Status.Run runOf(ResultSet row) throws SQLException {
        String next = row.getString(14);
        return new Status.Run(
                row.getInt(11),
                Instant.ofEpochMilli(row.getLong(12)),
                words(row.getString(13)).toList(),
                words(requireNonNullElse(row.getString(20), ""))
                        .map(Integer::valueOf)
                        .toList(),
                next == null ? null : JobState.of(next),
                row.getObject(18) == null
                        ? null
                        : new Status.Result(
                                (Integer) row.getObject(15),
                                (Integer) row.getObject(16),
                                row.getLong(17),
                                row.getLong(18),
                                row.getString(21) == null ? null : Outcome.Cause.valueOf(row.getString(21))));
    }

    private Common commonOf(long number) {
        if (!commons.containsKey(number)) {
            if (commons.size() == MOST_COMMONS) {
                commons.clear();
            }
            database.query(
                    "SELECT owner, account, submitted, after, gang_size, common, workload, caps, step,"
                            + " EXISTS (SELECT 1 FROM workflows WHERE number = ?1) FROM submissions WHERE number = ?1",
                    row -> {
                        SubmissionInfo info = new SubmissionInfo(
                                number,
                                row.getString(1),
                                row.getString(2),
                                Instant.ofEpochMilli(row.getLong(3)),
                                words(row.getString(4)).map(Prerequisite::parse).toList(),
                                row.getInt(5),
                                row.getString(7),
                                row.getString(8) == null ? SweepCaps.NONE : parse(row.getString(8), SweepCaps.class),
                                row.getBoolean(10),
                                row.getString(9) == null ? null : parse(row.getString(9), WorkflowStep.class));
                        commons.put(number, new Common(info, parse(row.getString(6), JobSpec.class)));
                        return false;
                    },
                    number);
        }
        return requireNonNull(commons.get(number));
    }

    private static Stream<String> words(String text) {
        return text.isEmpty() ? Stream.empty() : Stream.of(text.split(" "));
    }
}
