package dev.dunlin.pool.dependencies;

import static java.util.Objects.requireNonNullElse;

import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.jobs.SubmissionInfo;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Which unfinished jobs wait for which. */
final class DependencyGraph {
    /** By the number of a submission for which all their jobs wait. */
    private final Map<Long, Set<SubmissionInfo>> dependents = new HashMap<>();

    /** By a job of one sweep, the jobs of others that wait for it alone. */
    private final Map<JobId, Set<JobId>> counterparts = new HashMap<>();

    void add(SubmissionInfo dependent, JobId prerequisite) {
        dependents
                .computeIfAbsent(prerequisite.submission(), unused -> new LinkedHashSet<>())
                .add(dependent);
    }

    void add(JobId dependent, JobId counterpart) {
        counterparts
                .computeIfAbsent(counterpart, unused -> new LinkedHashSet<>())
                .add(dependent);
    }

    List<SubmissionInfo> dependentsOf(JobId job) {
        return List.copyOf(dependents.getOrDefault(job.submission(), Set.of()));
    }

    /** Forgets them too, as the job has ended. */
    Set<JobId> takeCounterpartsOf(JobId job) {
        return requireNonNullElse(counterparts.remove(job), Set.of());
    }

    /** Forgets a submission that has no unfinished job left. */
    void remove(SubmissionInfo info) {
        info.after()
                .forEach(other -> dependents.computeIfPresent(
                        other.id().submission(), (number, rest) -> rest.remove(info) && rest.isEmpty() ? null : rest));
    }

    boolean isEmpty() {
        return dependents.isEmpty() && counterparts.isEmpty();
    }
}
