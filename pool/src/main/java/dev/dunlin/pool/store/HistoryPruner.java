package dev.dunlin.pool.store;

import dev.dunlin.pool.jobs.JobId;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongPredicate;

/**
 * Takes finished submissions off the record. Each is first marked, which hides all of its jobs at once, and its rows are
 * then deleted a few at a time, so that no transaction is long and a crash between two loses track of nothing.
 */
public final class HistoryPruner {
    /** No run, lease, workflow or unfinished job needs the submission. */
    private static final String UNNEEDED = """
            NOT forgotten AND runner = ''
            AND NOT EXISTS (SELECT 1 FROM jobs INDEXED BY jobs_unfinished WHERE submission = number AND ended IS NULL)
            AND NOT EXISTS (SELECT 1 FROM jobs INDEXED BY jobs_uncollected WHERE submission = number AND uncollected)
            AND NOT EXISTS (SELECT 1 FROM prerequisites CROSS JOIN jobs INDEXED BY jobs_unfinished
                            WHERE prerequisite = number AND submission = dependent AND ended IS NULL)
            AND NOT EXISTS (SELECT 1 FROM submissions parent WHERE parent.number = submissions.workflow AND NOT parent.forgotten)
            """;

    private static final String SIZE = "(SELECT max(proc) + 1 FROM jobs WHERE submission = number)";

    /** A forgotten job that still has its row, and perhaps output in its account's directory. */
    public record Remnant(JobId id, String account) {}

    private final Database database;

    public HistoryPruner(Database database) {
        this.database = database;
    }

    /** The oldest submissions that can go, as many as bring the finished jobs down to {@code mostJobs}, or {@code limit}. */
    public List<Long> surplus(long mostJobs, Instant endedBy, LongPredicate spared, int limit) {
        List<Long> numbers = new ArrayList<>();
        long[] excess = {database.number("SELECT finished_jobs FROM history") - mostJobs};
        if (excess[0] > 0) {
            database.query(
                    "SELECT number, " + SIZE + " FROM submissions WHERE " + UNNEEDED
                            + " AND (SELECT max(ended) FROM jobs WHERE submission = number) <= ? ORDER BY number",
                    row -> {
                        if (!spared.test(row.getLong(1))) {
                            numbers.add(row.getLong(1));
                            excess[0] -= row.getLong(2);
                        }
                        return excess[0] > 0 && numbers.size() < limit;
                    },
                    endedBy.toEpochMilli());
        }
        return numbers;
    }

    /** Leaves out those that have come to be needed since they were chosen. Returns how many it has marked. */
    public int forget(List<Long> numbers) {
        return database.transaction(false, () -> {
            int marked = 0;
            for (long number : numbers) {
                if (database.update(
                                "UPDATE submissions SET forgotten = 1, awaited = 1 WHERE number = ? AND " + UNNEEDED,
                                number)
                        > 0) {
                    database.update(
                            "UPDATE history SET highest_forgotten = max(highest_forgotten, ?1),"
                                    + " finished_jobs = finished_jobs - (SELECT " + SIZE
                                    + " FROM submissions WHERE number = ?1)",
                            number);
                    marked++;
                }
            }
            return marked;
        });
    }

    /** The forgotten jobs that still have rows, in order of id. */
    public List<Remnant> remnants(int limit) {
        List<Remnant> remnants = new ArrayList<>();
        database.query(
                "SELECT number, proc, account FROM submissions INDEXED BY submissions_forgotten CROSS JOIN jobs"
                        + " WHERE forgotten AND submission = number ORDER BY number, proc",
                row -> remnants.add(new Remnant(new JobId(row.getLong(1), row.getInt(2)), row.getString(3)))
                        && remnants.size() < limit);
        return remnants;
    }

    /** A submission's own row goes with its last job's. Returns how many submissions have gone. */
    public int delete(List<Remnant> remnants) {
        return database.transaction(false, () -> {
            int gone = 0;
            for (Remnant remnant : remnants) {
                long number = remnant.id().submission();
                database.update(
                        "DELETE FROM jobs WHERE submission = ? AND proc = ?",
                        number,
                        remnant.id().index());
                if (database.number("SELECT 1 FROM jobs WHERE submission = ?", number) == 0) {
                    database.update("DELETE FROM prerequisites WHERE prerequisite = ?1 OR dependent = ?1", number);
                    database.update("DELETE FROM workflows WHERE number = ?", number);
                    gone += database.update("DELETE FROM submissions WHERE number = ?", number);
                }
            }
            return gone;
        });
    }
}
