package dev.dunlin.pool.dependencies;

import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.jobs.JobState;
import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.pool.jobs.Prerequisite;
import dev.dunlin.pool.jobs.Status;
import dev.dunlin.pool.jobs.SubmissionInfo;
import dev.dunlin.pool.lifecycle.ActiveJobs;
import dev.dunlin.pool.lifecycle.JobLifecycle;
import dev.dunlin.pool.lifecycle.JobListener;
import java.time.Instant;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Holds jobs back until their prerequisites are met, and ends them if one can no longer be. */
public final class Dependencies implements JobListener {
    /** @param unneeded whether nothing has gone wrong, as when a job was only to run after a failure */
    private record Unmet(String cause, boolean unneeded) {}

    private final JobLifecycle lifecycle;
    private final ActiveJobs jobs;
    private final DependencyGraph graph = new DependencyGraph();

    /** Why each job that keeps waiting will never start, unless what it comes after is retried. */
    private final Map<JobId, String> stuck = new HashMap<>();

    /** Those for which a job has started that they may have waited for. */
    private final Set<SubmissionInfo> due = new LinkedHashSet<>();

    public Dependencies(JobLifecycle lifecycle, ActiveJobs jobs) {
        this.lifecycle = lifecycle;
        this.jobs = jobs;
    }

    /** Whether no job waits for another. */
    public boolean isEmpty() {
        return graph.isEmpty();
    }

    @Override
    public Optional<String> holdsBack(PoolJob job) {
        if (job.submission().after().isEmpty()) {
            return Optional.empty();
        }
        return Optional.ofNullable(stuck.get(job.id()))
                .or(() -> job.prerequisites().stream()
                        .filter(this::isPending)
                        .findFirst()
                        .map(Prerequisite::inWords));
    }

    @Override
    public void admitted(SubmissionInfo info) {
        if (info.after().isEmpty()) {
            return;
        }
        List<PoolJob> members = jobsOf(info);
        for (int place = 0; place < info.after().size() && !members.isEmpty(); place++) {
            if (info.after().get(place).kind() != Prerequisite.Kind.EACH) {
                graph.add(info, info.after().get(place).id());
                continue;
            }
            for (PoolJob job : members) {
                JobId counterpart = job.prerequisites().get(place).id();
                if (jobs.get(counterpart) != null) {
                    graph.add(job.id(), counterpart);
                }
            }
        }
        settle(members, false);
    }

    @Override
    public void changed(PoolJob before, PoolJob after) {
        if (before.status().attempts() == 0 && after.status().attempts() > 0) {
            graph.dependentsOf(after.id()).stream()
                    .filter(info -> info.after().stream()
                            .anyMatch(other -> other.kind() == Prerequisite.Kind.START && !isPending(other)))
                    .forEach(due::add);
        }
    }

    @Override
    public void beforeRound(Instant now) {
        due.forEach(info -> jobsOf(info).forEach(lifecycle::enqueue));
        due.clear();
    }

    @Override
    public @Nullable Instant nextDue() {
        return due.isEmpty() ? null : Instant.EPOCH;
    }

    @Override
    public void finished(PoolJob job) {
        stuck.remove(job.id());
        if (jobs.submissionOf(job.id()).isEmpty()) {
            graph.remove(job.submission());
        }
        for (SubmissionInfo dependent : graph.dependentsOf(job.id())) {
            if (isSettledBy(job, dependent)) {
                settle(jobsOf(dependent), true);
            }
        }
        graph.takeCounterpartsOf(job.id()).forEach(id -> settle(List.copyOf(jobs.within(id)), true));
    }

    /** Whether a job's end can have changed anything for a submission. Most do not, and a submission may have many jobs. */
    private boolean isSettledBy(PoolJob ended, SubmissionInfo dependent) {
        List<Prerequisite> shared = dependent.after().stream()
                .filter(other -> other.kind() != Prerequisite.Kind.EACH)
                .toList();
        boolean allStuck = jobs.submissionOf(JobId.whole(dependent.number())).stream()
                        .limit(1)
                        .allMatch(job -> stuck.containsKey(job.id()))
                && shared.size() == dependent.after().size();
        return !allStuck
                && shared.stream()
                        .filter(other -> other.id().covers(ended.id()))
                        .anyMatch(other -> switch (other.kind()) {
                            case SUCCESS ->
                                ended.state() != JobState.SUCCEEDED
                                        || shared.stream().noneMatch(this::isPending);
                            case FAILURE -> !isPending(other);
                            case END, START, EACH -> shared.stream().noneMatch(this::isPending);
                        });
    }

    /** @param enqueues whether those that are free to start have yet to be queued */
    private void settle(List<PoolJob> members, boolean enqueues) {
        Map<Prerequisite, Optional<Unmet>> known = new HashMap<>();
        for (PoolJob member : members) {
            PoolJob job = jobs.get(member.id());
            if (job == null || job.state() == JobState.RUNNING) {
                continue;
            }
            Optional<Unmet> unmet = job.prerequisites().stream()
                    .flatMap(other -> known.computeIfAbsent(other, this::unmetOf).stream())
                    .min(Comparator.comparing(Unmet::unneeded));
            if (unmet.isEmpty()) {
                if (stuck.remove(job.id()) != null || enqueues) {
                    lifecycle.enqueue(job);
                }
            } else if (job.spec().rules().keepsWaiting()) {
                stuck.put(job.id(), Prerequisite.NEVER + unmet.get().cause());
                lifecycle.enqueue(job);
            } else {
                lifecycle.requestState(
                        job,
                        unmet.get().unneeded() ? JobState.REMOVED : JobState.FAILED,
                        Status.NOT_RUN + unmet.get().cause(),
                        0);
            }
        }
    }

    private boolean isPending(Prerequisite other) {
        Collection<PoolJob> unfinished = jobs.within(other.id());
        return other.kind() == Prerequisite.Kind.START
                ? unfinished.stream().anyMatch(job -> job.status().attempts() == 0)
                : !unfinished.isEmpty();
    }

    private Optional<Unmet> unmetOf(Prerequisite other) {
        return switch (other.kind()) {
            case SUCCESS, EACH ->
                jobs.firstToGoWrong(other.id())
                        .map(job -> isUnneeded(job)
                                ? new Unmet(job.id() + " was not needed", true)
                                : new Unmet(job.id() + " did not succeed", false));
            case FAILURE ->
                isPending(other)
                                || jobs.firstToGoWrong(other.id())
                                        .filter(job -> !isUnneeded(job))
                                        .isPresent()
                        ? Optional.empty()
                        : Optional.of(new Unmet(other.id() + " did not fail", true));
            case END, START -> Optional.empty();
        };
    }

    private static boolean isUnneeded(PoolJob job) {
        return job.state() == JobState.REMOVED && job.status().wasNotRun();
    }

    private List<PoolJob> jobsOf(SubmissionInfo info) {
        return List.copyOf(jobs.within(JobId.whole(info.number())));
    }
}
