package dev.dunlin.pool.store;

import dev.dunlin.pool.jobs.JobState;
import dev.dunlin.pool.jobs.PoolJob;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;

/** Erases the stored environments of jobs that will never run again, since they may hold secrets. */
final class EnvironmentEraser {
    private final Database database;

    /** The submissions in which a job has lost its environment in this transaction. */
    private final Set<Long> ending = new HashSet<>();

    private final AtomicBoolean hasErased = new AtomicBoolean();

    EnvironmentEraser(Database database) {
        this.database = database;
    }

    /** Whether one has been erased since the last call. For any thread. */
    boolean takeErasures() {
        return hasErased.getAndSet(false);
    }

    /** A job that has failed may be wanted again, with its environment. A guest's is its own pool's to keep. */
    void ended(PoolJob job) {
        if (job.state() != JobState.FAILED || job.isGuest()) {
            int erased = database.update(
                    "UPDATE jobs SET changes = json_remove(changes, '$.inherited', '$.env') WHERE submission = ? AND proc = ?"
                            + " AND coalesce(changes -> '$.inherited', changes -> '$.env') IS NOT NULL",
                    job.id().submission(),
                    job.id().index());
            hasErased.compareAndSet(false, erased > 0);
            ending.add(job.id().submission());
        }
    }

    /** What a submission's jobs share goes once none of them needs it. */
    void beforeCommit() {
        for (long number : ending) {
            if (database.number(
                                    "SELECT 1 FROM jobs INDEXED BY jobs_unfinished WHERE submission = ? AND ended IS NULL",
                                    number)
                            == 0
                    && database.number(
                                    "SELECT 1 FROM jobs WHERE submission = ? AND state = 'failed' AND NOT coalesce(lease ->> '$.guest', 0)",
                                    number)
                            == 0) {
                database.update(
                        "UPDATE submissions SET common = json_set(common, '$.inherited', json('{}'), '$.env', json('{}')) WHERE number = ?",
                        number);
                hasErased.set(true);
            }
        }
        ending.clear();
    }
}
