package dev.dunlin.pool.sizing;

import dev.dunlin.pool.jobs.JobState;
import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.pool.lifecycle.ActiveJobs;
import dev.dunlin.pool.lifecycle.JobLifecycle;
import dev.dunlin.pool.lifecycle.JobListener;
import dev.dunlin.runtime.policy.HostPolicy;

/** Resizes a workload's jobs that have yet to run whenever one of it succeeds, so that a sweep learns from its first jobs. */
public final class SweepResizer implements JobListener {
    private final JobLifecycle lifecycle;
    private final ActiveJobs jobs;
    private final AutoMemory autoMemory;

    public SweepResizer(JobLifecycle lifecycle, ActiveJobs jobs, AutoMemory autoMemory) {
        this.lifecycle = lifecycle;
        this.jobs = jobs;
        this.autoMemory = autoMemory;
    }

    @Override
    public void finished(PoolJob job) {
        if (job.state() == JobState.SUCCEEDED) {
            autoMemory.resizedAfter(job, jobs.all()).forEach(lifecycle::edit);
        }
    }

    @Override
    public void policyChanged(HostPolicy policy) {
        autoMemory.setPolicy(policy);
    }
}
