package dev.dunlin.pool.forecast;

import dev.dunlin.engine.Event;
import dev.dunlin.engine.why.DependentTasks;
import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.jobs.JobState;
import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.pool.jobs.Prerequisite;
import dev.dunlin.pool.translation.TaskTranslator;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;

/** Describes the jobs that wait for others, for the engine's estimates. It works on a copy, away from the loop. */
public final class DependencyForecast {
    private final NavigableMap<JobId, PoolJob> unfinished = new TreeMap<>();
    private final TaskTranslator translator;

    public DependencyForecast(List<PoolJob> unfinished, TaskTranslator translator) {
        if (unfinished.stream().anyMatch(DependencyForecast::mayWaitForOthers)) {
            unfinished.forEach(job -> this.unfinished.put(job.id(), job));
        }
        this.translator = translator;
    }

    /** It takes every job to succeed, so those that are only to run after a failure are left out. */
    public List<DependentTasks> all() {
        Map<List<JobId>, List<PoolJob>> byAfter = new LinkedHashMap<>();
        Map<Long, List<JobId>> turns = new HashMap<>();
        unfinished.values().stream()
                .filter(job -> job.state() == JobState.RUNNING
                        && job.submission().caps().atOnce() > 0)
                .forEach(job -> turns.computeIfAbsent(job.id().submission(), unused -> new ArrayList<>())
                        .add(job.id()));
        for (PoolJob job : unfinished.values()) {
            if (job.state() != JobState.WAITING
                    || job.isWorkflow()
                    || !mayWaitForOthers(job)
                    || job.prerequisites().stream().anyMatch(this::isUnforeseeable)) {
                continue;
            }
            List<JobId> after = new ArrayList<>(
                    job.prerequisites().stream().map(Prerequisite::id).toList());
            int cap = job.submission().caps().atOnce();
            if (cap > 0) {
                // Under a cap of N, a job takes the place of the Nth before it.
                List<JobId> earlier = turns.computeIfAbsent(job.id().submission(), unused -> new ArrayList<>());
                if (earlier.size() >= cap) {
                    after.add(earlier.get(earlier.size() - cap));
                }
                earlier.add(job.id());
            }
            byAfter.computeIfAbsent(after, unused -> new ArrayList<>()).add(job);
        }
        List<DependentTasks> dependents = new ArrayList<>();
        byAfter.forEach((after, jobs) -> {
            Set<String> before = new LinkedHashSet<>();
            after.forEach(
                    id -> within(id).forEach(other -> before.add(other.id().toString())));
            if (!before.isEmpty()) {
                dependents.add(new DependentTasks(
                        before,
                        jobs.stream()
                                .map(job -> new Event.TaskSubmitted(
                                        translator.of(job), job.submission().submitted()))
                                .toList()));
            }
        });
        return dependents;
    }

    private boolean isUnforeseeable(Prerequisite other) {
        return (other.kind() == Prerequisite.Kind.FAILURE || other.kind() == Prerequisite.Kind.START)
                && !within(other.id()).isEmpty();
    }

    private Collection<PoolJob> within(JobId id) {
        return unfinished.subMap(id.first(), true, id.last(), true).values();
    }

    private static boolean mayWaitForOthers(PoolJob job) {
        return !job.submission().after().isEmpty() || job.submission().caps().atOnce() > 0;
    }
}
