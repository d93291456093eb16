package dev.dunlin.pool.scheduling;

import static java.util.Objects.requireNonNullElse;

import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.jobs.JobState;
import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.pool.lifecycle.ActiveJobs;
import dev.dunlin.pool.lifecycle.JobListener;
import dev.dunlin.pool.store.JobStore;
import dev.dunlin.runtime.loop.Threads;
import dev.dunlin.runtime.policy.HostPolicy;
import java.io.File;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Runs the policy's {@code onSubmissionEnd} with the pool's own rights, one at a time and away from the loop. */
final class EndHook implements JobListener {
    private static final long PATIENCE_SECONDS = 60;

    private final ActiveJobs jobs;
    private final JobStore store;
    private final Consumer<String> log;
    private final ExecutorService thread = Threads.pool("hook", 1);
    private final Set<Long> ended = new HashSet<>();
    private @Nullable String command;

    EndHook(ActiveJobs jobs, JobStore store, HostPolicy policy, Consumer<String> log) {
        this.jobs = jobs;
        this.store = store;
        this.log = log;
        command = policy.pool().onSubmissionEnd();
    }

    @Override
    public void policyChanged(HostPolicy policy) {
        command = policy.pool().onSubmissionEnd();
    }

    @Override
    public void finished(PoolJob job) {
        String hook = command;
        long number = job.id().submission();
        if (hook != null
                && job.submission().step() == null
                && !job.isGuest()
                && jobs.submissionOf(job.id()).isEmpty()
                && ended.add(number)) {
            jobs.whenStored(() -> {
                ended.remove(number);
                Map<String, String> variables = variablesOf(job);
                thread.execute(() -> run(hook, variables, number));
            });
        }
    }

    /** Waits a while for those that are due. */
    void close() {
        thread.shutdown();
        try {
            thread.awaitTermination(PATIENCE_SECONDS / 3, TimeUnit.SECONDS);
        } catch (InterruptedException hurried) {
            Thread.currentThread().interrupt();
        }
    }

    private Map<String, String> variablesOf(PoolJob job) {
        Map<JobState, Integer> counts =
                store.records().count(List.of(JobId.whole(job.id().submission())));
        Map<String, String> variables = new HashMap<>(Map.of(
                "DUNLIN_SUBMISSION", Long.toString(job.id().submission()),
                "DUNLIN_OWNER", job.submission().owner(),
                "DUNLIN_NAME",
                        requireNonNullElse(
                                        job.spec().handling().batchName(),
                                        job.spec().program().executable())
                                .replace("\0", "")));
        Stream.of(JobState.values())
                .filter(JobState::isFinal)
                .forEach(state ->
                        variables.put("DUNLIN_" + state.name(), Integer.toString(counts.getOrDefault(state, 0))));
        return variables;
    }

    private void run(String hook, Map<String, String> variables, long number) {
        // Its output joins the server's log, and never a run's standard output.
        ProcessBuilder builder = new ProcessBuilder("/bin/sh", "-c", "exec >&2 </dev/null\n" + hook)
                .directory(new File("/"))
                .inheritIO();
        builder.environment().putAll(variables);
        String subject = "onSubmissionEnd for " + number;
        try {
            Process process = builder.start();
            if (!process.waitFor(PATIENCE_SECONDS, TimeUnit.SECONDS)) {
                process.descendants().forEach(ProcessHandle::destroyForcibly);
                process.destroyForcibly();
                log.accept(subject + " was killed after " + PATIENCE_SECONDS + "s");
            } else if (process.exitValue() != 0) {
                log.accept(subject + " ended with status " + process.exitValue());
            }
        } catch (IOException failure) {
            log.accept(subject + " could not be run: " + failure.getMessage());
        } catch (InterruptedException closing) {
            Thread.currentThread().interrupt();
        }
    }
}
