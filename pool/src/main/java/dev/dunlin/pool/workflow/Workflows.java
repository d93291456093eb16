package dev.dunlin.pool.workflow;

import static java.util.Objects.requireNonNull;

import dev.dunlin.pool.admission.Admission;
import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.jobs.JobState;
import dev.dunlin.pool.jobs.PoolException;
import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.pool.jobs.SubmissionInfo;
import dev.dunlin.pool.jobs.WorkflowStep;
import dev.dunlin.pool.lifecycle.ActiveJobs;
import dev.dunlin.pool.lifecycle.JobLifecycle;
import dev.dunlin.pool.lifecycle.JobListener;
import dev.dunlin.pool.lifecycle.PoolEngine;
import dev.dunlin.pool.store.JobStore;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeSet;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** Runs the pool's workflows. The job that stands for one has no process, and runs for as long as nodes may be submitted. */
public final class Workflows implements JobListener {
    private static final String ABOUT_TO_START = "it is about to start";

    private final WorkflowRun.Services pool;
    private final Map<Long, WorkflowRun> runs = new HashMap<>();

    /** By number, those that may have something to do. */
    private final NavigableSet<Long> due = new TreeSet<>();

    public Workflows(
            JobLifecycle lifecycle,
            ActiveJobs jobs,
            PoolEngine engine,
            JobStore store,
            Admission admission,
            Executor loop) {
        pool = new WorkflowRun.Services(lifecycle, jobs, engine, store, admission, loop);
    }

    /** Such as "3 of 10 nodes done, 1 failed". Empty if the job is no workflow. */
    public Optional<String> progressOf(PoolJob job) {
        return Optional.ofNullable(runs.get(job.id().submission()))
                .map(run ->
                        WorkflowView.inWords(run.progress.done(), run.progress.failed(), run.progress.nodes.size()));
    }

    @Override
    public void admitted(SubmissionInfo info) {
        PoolJob own = info.isWorkflow() ? pool.jobs().get(new JobId(info.number(), 0)) : null;
        if (own != null) {
            runs.computeIfAbsent(info.number(), number -> new WorkflowRun(own, pool, () -> due.add(number)));
            due.add(info.number());
        }
    }

    @Override
    public Optional<String> holdsBack(PoolJob job) {
        return job.isWorkflow() ? Optional.of(ABOUT_TO_START) : Optional.empty();
    }

    @Override
    public void heldBack(PoolJob job) {
        due.add(job.id().submission());
    }

    @Override
    public void changed(PoolJob before, PoolJob job) {
        runOfStep(job).ifPresent(run -> run.changed(before, job));
    }

    /** A workflow that is held submits nothing more, and the nodes that it has submitted carry on. */
    @Override
    public void stopping(PoolJob job, long graceMillis) {
        if (job.isWorkflow() && job.status().next() == JobState.REMOVED) {
            requireNonNull(runs.get(job.id().submission())).progress.remove();
            due.add(job.id().submission());
        } else if (job.isWorkflow()) {
            pool.lifecycle()
                    .endWorkflow(
                            job,
                            requireNonNull(job.status().next()),
                            job.status().reason(),
                            null);
        }
    }

    @Override
    public void finished(PoolJob job) {
        Optional.ofNullable(runs.get(job.id().submission())).ifPresent(run -> {
            runs.remove(job.id().submission());
            run.close(job);
        });
        runOfStep(job).ifPresent(run -> run.finished(job));
    }

    @Override
    public void beforeRound(Instant now) {
        for (long number : List.copyOf(due)) {
            PoolJob own = pool.jobs().get(new JobId(number, 0));
            if (own != null
                    && own.state() == JobState.WAITING
                    && pool.lifecycle().whyHeldBack(own).equals(Optional.of(ABOUT_TO_START))) {
                pool.lifecycle().startWorkflow(own, now);
                own = pool.jobs().require(own.id());
            }
            due.remove(number);
            try {
                if (own != null && own.state() == JobState.RUNNING) {
                    requireNonNull(runs.get(number)).advance(own);
                }
            } catch (PoolException full) {
                due.add(number);
                throw full;
            }
        }
    }

    @Override
    public @Nullable Instant nextDue() {
        return due.isEmpty() ? null : Instant.EPOCH;
    }

    private Optional<WorkflowRun> runOfStep(PoolJob job) {
        WorkflowStep step = job.submission().step();
        return step == null ? Optional.empty() : Optional.ofNullable(runs.get(step.workflow()));
    }
}
