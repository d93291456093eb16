package dev.dunlin.pool.store;

import dev.dunlin.pool.jobs.HoldCode;
import dev.dunlin.pool.jobs.JobState;
import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.pool.jobs.Status;
import dev.dunlin.pool.supervisor.AttemptRecords;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;

/** Settles the unfinished jobs that nobody can simply take up: those of a run that has ended, and of an older database. */
public final class AbandonedJobs {
    private AbandonedJobs() {}

    /** For a reader. A run holds the ledger's lock for as long as it lives. */
    public static void abandonDeadRuns(Database database, Home home) {
        if (new JobRecords(database).hasRuns()) {
            HomeLock.tryAcquire(home, HomeLock.LEDGER).ifPresent(lock -> {
                try (lock) {
                    abandonRuns(database, home);
                }
            });
        }
    }

    /**
     * Removes what an embedded pool has left unfinished, for the holder of the ledger's lock. Its held jobs stay for a server
     * to release. So do those whose processes have outlived it, which keep their room until that has stopped them.
     */
    public static void abandonRuns(Database database, Home home) {
        List<String> runners = new ArrayList<>();
        database.query(
                "SELECT DISTINCT runner FROM submissions WHERE runner != ''", row -> runners.add(row.getString(1)));
        for (String runner : runners) {
            JobStore store = new JobStore(database, runner, null);
            store.transaction(true, () -> {
                store.unfinished().stream()
                        .filter(job -> job.state() != JobState.HELD)
                        .forEach(job -> settle(store, job, abandoned(job, home)));
                return store.passToServer();
            });
        }
    }

    /** In an older copy of the database, any unfinished job whose process is not alive may have run since. */
    static void holdWhatMayHaveRun(JobStore store, Home home) {
        String reason = "the pool's database is an older copy, so it may have run already; release it to run it";
        store.transaction(true, () -> {
            // As a user's hold, so that no periodic_release runs them twice.
            store.unfinished().stream()
                    .filter(job ->
                            job.state() != JobState.HELD && !job.isAway() && !job.isGuest() && !hasProcess(job, home))
                    .forEach(job -> settle(
                            store,
                            job,
                            job.status()
                                    .in(JobState.HELD, reason, Instant.now())
                                    .with(HoldCode.BY_A_USER)));
            return reason;
        });
    }

    private static void settle(JobStore store, PoolJob job, Status status) {
        if (job.runsHere() && status.state() != JobState.RUNNING) {
            store.attempts().insert(job, store.attempts().lastSeen());
        }
        store.update(job.with(status));
    }

    private static boolean hasProcess(PoolJob job, Home home) {
        return job.state() == JobState.RUNNING
                && AttemptRecords.processOf(
                                home.accountDirectory(job.submission().account()), job.attempt())
                        .isPresent();
    }

    private static Status abandoned(PoolJob job, Home home) {
        String reason = "its dunlin run has ended";
        Status.Run run = job.status().run();
        return run != null && hasProcess(job, home)
                ? job.status().in(JobState.RUNNING, reason, Instant.now()).with(run.stoppingFor(JobState.REMOVED))
                : job.status().in(JobState.REMOVED, reason, Instant.now());
    }
}
