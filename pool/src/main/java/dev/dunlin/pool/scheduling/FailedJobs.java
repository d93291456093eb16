package dev.dunlin.pool.scheduling;

import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.jobs.JobState;
import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.pool.jobs.Prerequisite;
import dev.dunlin.pool.jobs.WorkflowStep;
import dev.dunlin.pool.store.JobRecords;
import dev.dunlin.runtime.input.InputException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** Finds the jobs that a retry is for, in the records. */
final class FailedJobs {
    private final JobRecords records;
    private final Caller caller;
    private final NavigableMap<JobId, PoolJob> found = new TreeMap<>();

    /** The submissions that come after one with a job that has been found. */
    final Set<Long> dependents = new TreeSet<>();

    FailedJobs(JobRecords records, Caller caller) {
        this.records = records;
        this.caller = caller;
    }

    /** Those that failed by their own doing, or whose prerequisites have been put right since. */
    List<PoolJob> named(List<JobId> ids, Predicate<PoolJob> wanted) {
        for (JobId id : ids) {
            PoolJob first = records.require(id);
            caller.requireOwnerOf(first);
            WorkflowStep step = first.submission().step();
            if (step != null) {
                throw new InputException(id + " is the node " + step.node() + " of a workflow; 'dunlin retry "
                        + step.workflow() + "' resumes that once it has ended");
            }
            if (first.isWorkflow() && !first.state().isFinal()) {
                throw new InputException("the workflow " + id.submission()
                        + " has not ended, and retry resumes it only once it has. It goes on while a node waits, runs or is held; 'dunlin why "
                        + id.submission() + "' lists those");
            }
        }
        return within(ids, wanted);
    }

    /** The same in every submission. A workflow counts as one job. */
    List<PoolJob> all(Predicate<PoolJob> wanted) {
        return within(records.withFailures(), wanted);
    }

    private List<PoolJob> within(List<JobId> ids, Predicate<PoolJob> wanted) {
        Map<JobId, PoolJob> named = new TreeMap<>();
        ids.forEach(id -> records.failed(id).stream()
                .filter(Action.RETRY::appliesTo)
                .filter(wanted)
                .forEach(job -> named.put(job.id(), job)));
        return List.copyOf(named.values());
    }

    /** The given jobs, and all that were not run because of them, in order of id. */
    List<PoolJob> withNotRun(List<PoolJob> named) {
        NavigableMap<Long, List<PoolJob>> candidates = new TreeMap<>();
        named.forEach(job -> candidates
                .computeIfAbsent(job.id().submission(), unused -> new ArrayList<>())
                .add(job));
        // A job mostly comes after lower numbers, so most submissions are looked at once.
        while (!candidates.isEmpty()) {
            Map.Entry<Long, List<PoolJob>> next = candidates.pollFirstEntry();
            int before = found.size();
            Map<Prerequisite, Boolean> possible = new HashMap<>();
            Consumer<PoolJob> consider = job -> {
                if (!job.status().wasNotRun()
                        || job.prerequisites().stream()
                                .allMatch(other -> possible.computeIfAbsent(other, this::canBeMet))) {
                    found.putIfAbsent(job.id(), job);
                }
            };
            next.getValue().forEach(consider);
            if (found.size() > before) {
                if (next.getValue().get(0).submission().caps().failures() > 0) {
                    notRunIn(next.getKey()).forEach(consider);
                }
                for (long dependent : records.dependentsOf(next.getKey())) {
                    dependents.add(dependent);
                    candidates
                            .computeIfAbsent(dependent, unused -> new ArrayList<>())
                            .addAll(notRunIn(dependent).stream()
                                    .filter(this::comesAfterOneFound)
                                    .toList());
                }
            }
        }
        return List.copyOf(found.values());
    }

    private List<PoolJob> notRunIn(long submission) {
        return records.failed(JobId.whole(submission)).stream()
                .filter(job -> job.status().wasNotRun()
                        && (caller.administrator() || job.submission().owner().equals(caller.user())))
                .toList();
    }

    private boolean comesAfterOneFound(PoolJob job) {
        return job.prerequisites().stream()
                .anyMatch(other -> !found.subMap(
                                other.id().first(), true, other.id().last(), true)
                        .isEmpty());
    }

    /** Whether every job that it needs to succeed has done so, may yet, or is being retried. */
    private boolean canBeMet(Prerequisite other) {
        records.require(other.id());
        return other.kind() != Prerequisite.Kind.SUCCESS
                || (!records.count(List.of(other.id())).containsKey(JobState.REMOVED)
                        && records.failed(other.id()).stream().allMatch(job -> found.containsKey(job.id())));
    }
}
