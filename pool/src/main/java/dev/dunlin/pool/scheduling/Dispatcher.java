package dev.dunlin.pool.scheduling;

import dev.dunlin.engine.Decisions;
import dev.dunlin.pool.execution.LocalExecutions;
import dev.dunlin.pool.flock.borrow.Borrowing;
import dev.dunlin.pool.flock.lend.Lending;
import dev.dunlin.pool.lifecycle.ActiveJobs;
import dev.dunlin.pool.lifecycle.JobLifecycle;
import dev.dunlin.pool.lifecycle.PoolEngine;
import dev.dunlin.runtime.loop.Loop;
import java.time.Instant;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Runs the pool's rounds. It belongs to the loop's thread. */
final class Dispatcher {
    private final JobLifecycle lifecycle;
    private final ActiveJobs jobs;
    private final PoolEngine engine;
    private final LocalExecutions executions;
    private final Borrowing borrowing;
    private final Lending lending;
    private final LongSupplier leaseClock;

    Dispatcher(
            JobLifecycle lifecycle,
            ActiveJobs jobs,
            PoolEngine engine,
            LocalExecutions executions,
            Borrowing borrowing,
            Lending lending,
            LongSupplier leaseClock) {
        this.lifecycle = lifecycle;
        this.jobs = jobs;
        this.engine = engine;
        this.executions = executions;
        this.borrowing = borrowing;
        this.lending = lending;
        this.leaseClock = leaseClock;
    }

    /** Takes up what the last server left, before the first round. */
    void recover() {
        lifecycle.recover();
        lending.revokeUnknownBorrowers();
    }

    /** Runs a round, stores what it decided and only then has it carried out. Returns when it is next due. */
    @Nullable
    Instant round(Instant now) {
        Decisions decisions = lifecycle.runRound(now);
        executions.begin(decisions.placements(), now);

        long flockDue = Math.min(borrowing.step(decisions), lending.step(decisions));
        jobs.save(false);
        if (!executions.startStored()) {
            return now;
        }
        return Loop.earlier(
                Loop.earlier(engine.nextRoundAfter(decisions), lifecycle.nextDue()),
                flockDue == Long.MAX_VALUE ? null : Instant.now().plusMillis(flockDue - leaseClock.getAsLong()));
    }
}
