package dev.dunlin.pool.scheduling;

import dev.dunlin.pool.admission.Admission;
import dev.dunlin.pool.dependencies.Dependencies;
import dev.dunlin.pool.execution.LaunchSpecs;
import dev.dunlin.pool.execution.LocalExecutions;
import dev.dunlin.pool.execution.SupervisorSessions;
import dev.dunlin.pool.flock.borrow.Borrowing;
import dev.dunlin.pool.flock.lend.Lending;
import dev.dunlin.pool.lifecycle.ActiveJobs;
import dev.dunlin.pool.lifecycle.JobLifecycle;
import dev.dunlin.pool.lifecycle.PoolEngine;
import dev.dunlin.pool.machine.Machine;
import dev.dunlin.pool.sizing.AutoMemory;
import dev.dunlin.pool.sizing.SweepResizer;
import dev.dunlin.pool.store.JobStore;
import dev.dunlin.pool.throttling.Deferrals;
import dev.dunlin.pool.throttling.Drain;
import dev.dunlin.pool.throttling.SweepThrottle;
import dev.dunlin.pool.workflow.Workflows;
import dev.dunlin.runtime.policy.HostPolicy;
import java.util.List;
import java.util.concurrent.Executor;

/** The parts of one pool, wired together. Only {@link Pool} holds them all; each part gets what it needs as it is made. */
record PoolComponents(
        ActiveJobs jobs,
        PoolEngine engine,
        JobLifecycle lifecycle,
        Dependencies dependencies,
        SupervisorSessions sessions,
        LocalExecutions executions,
        Borrowing borrowing,
        Lending lending,
        Admission admission,
        Drain drain,
        Workflows workflows,
        EndHook endHook,
        Submissions submissions,
        JobCommands commands,
        Dispatcher dispatcher) {
    static PoolComponents assemble(Pool.Setup setup, HostPolicy policy, Executor loop) {
        JobStore store = setup.store();
        Machine machine = setup.machine();
        Pool.Flocking flocking = setup.flocking();

        SupervisorSessions sessions = new SupervisorSessions(setup.backend(), loop);
        ActiveJobs jobs = new ActiveJobs(store, sessions::append);
        PoolEngine engine = new PoolEngine(policy, machine, setup.users(), jobs);
        AutoMemory autoMemory = new AutoMemory(store.peaks(), machine, policy);
        JobLifecycle lifecycle = new JobLifecycle(jobs, engine, autoMemory);

        Dependencies dependencies = new Dependencies(lifecycle, jobs);
        Admission admission = new Admission(jobs, engine, autoMemory, policy);
        Drain drain = new Drain(lifecycle, jobs, store);
        Workflows workflows = new Workflows(lifecycle, jobs, engine, store, admission, loop);
        EndHook endHook = new EndHook(jobs, store, policy, setup.log());
        Borrowing borrowing = new Borrowing(lifecycle, jobs, engine, loop, flocking.clock());
        Lending lending = new Lending(
                lifecycle,
                jobs,
                engine,
                sessions,
                store,
                loop,
                new Lending.Environment(
                        flocking.clock(), flocking.responder(), flocking.storage(), setup.users(), setup.log()));
        LocalExecutions executions = new LocalExecutions(
                lifecycle,
                jobs,
                sessions,
                setup.stager(),
                new LaunchSpecs(machine, setup.users()::homeOf, lending::leaseOf),
                loop,
                setup.log());
        sessions.reportTo(executions);
        // Sizing comes before dependencies, so that a job which is let go is queued with its new size.
        // A job takes a place under its sweep's cap only once nothing else holds it back.
        List.of(
                        admission,
                        new SweepResizer(lifecycle, jobs, autoMemory),
                        dependencies,
                        new Deferrals(lifecycle, jobs),
                        new PeriodicChecks(lifecycle, jobs, executions::useOf),
                        workflows,
                        drain,
                        borrowing,
                        new SweepThrottle(lifecycle, jobs),
                        lending,
                        executions,
                        endHook)
                .forEach(lifecycle::addListener);

        return new PoolComponents(
                jobs,
                engine,
                lifecycle,
                dependencies,
                sessions,
                executions,
                borrowing,
                lending,
                admission,
                drain,
                workflows,
                endHook,
                new Submissions(lifecycle, jobs, engine, store, admission, drain, borrowing::mayFlock),
                new JobCommands(lifecycle, jobs, engine, store, admission, executions, borrowing::mayFlock),
                new Dispatcher(lifecycle, jobs, engine, executions, borrowing, lending, flocking.clock()));
    }
}
