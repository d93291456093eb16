package dev.dunlin.pool.throttling;

import static java.util.Objects.requireNonNull;

import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.lifecycle.ActiveJobs;
import dev.dunlin.pool.lifecycle.JobLifecycle;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Queues waiting jobs again at given times. */
final class EnqueueTimer {
    private record Entry(Instant time, JobId id) {}

    private final JobLifecycle lifecycle;
    private final ActiveJobs jobs;
    private final NavigableSet<Entry> entries =
            new TreeSet<>(Comparator.comparing(Entry::time).thenComparing(Entry::id));

    EnqueueTimer(JobLifecycle lifecycle, ActiveJobs jobs) {
        this.lifecycle = lifecycle;
        this.jobs = jobs;
    }

    void add(JobId id, Instant time) {
        entries.add(new Entry(time, id));
    }

    void clear() {
        entries.clear();
    }

    void enqueueDue(Instant now) {
        List<JobId> due = new ArrayList<>();
        while (!entries.isEmpty() && !entries.first().time().isAfter(now)) {
            due.add(requireNonNull(entries.pollFirst()).id());
        }
        due.forEach(id -> Optional.ofNullable(jobs.get(id)).ifPresent(lifecycle::enqueue));
    }

    @Nullable
    Instant next() {
        return entries.isEmpty() ? null : entries.first().time();
    }
}
