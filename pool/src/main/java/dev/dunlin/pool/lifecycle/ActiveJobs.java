package dev.dunlin.pool.lifecycle;

import static java.util.Objects.requireNonNull;

import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.jobs.JobSpec;
import dev.dunlin.pool.jobs.JobState;
import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.pool.jobs.Status;
import dev.dunlin.pool.jobs.SubmissionInfo;
import dev.dunlin.pool.store.JobStore;
import dev.dunlin.runtime.backend.Outcome;
import dev.dunlin.runtime.loop.Loop;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The unfinished jobs, and the changes that have yet to be stored.
 * Only {@link JobLifecycle} changes jobs. A change stands in memory even while the disk refuses it.
 */
public final class ActiveJobs {
    private static final Duration SYNC_INTERVAL = Duration.ofSeconds(1);

    private static final Duration SEEN_INTERVAL = Duration.ofMinutes(1);

    private record EndedAttempt(PoolJob running, Instant ended) {}

    private final JobStore store;
    private final Consumer<List<JobStore.Append>> onStored;

    private final NavigableMap<JobId, PoolJob> unfinished = new TreeMap<>();
    private final Map<JobId, PoolJob> changed = new LinkedHashMap<>();
    private final Set<JobId> respecified = new HashSet<>();
    private final NavigableMap<JobId, PoolJob> unstoredFailures = new TreeMap<>();
    private final List<Long> writtenAppends = new ArrayList<>();
    private final Map<Long, Runnable> whenWritten = new HashMap<>();
    private final List<Runnable> whenStored = new ArrayList<>();
    private final AtomicIntegerArray counts = new AtomicIntegerArray(JobState.values().length);

    /** By a gang's submission, how many of its members have succeeded or failed. */
    private final Map<Long, Integer> finishedMembers = new HashMap<>();

    private EventLogBatch logs = new EventLogBatch();
    private @Nullable Instant syncDue;

    private final List<EndedAttempt> endedAttempts = new ArrayList<>();
    private final Instant began = Instant.now();
    private Instant seenDue = began.plus(SEEN_INTERVAL);

    /** When the process before this one last saw its jobs run. */
    private Instant seenEarlier = began;

    /** The consumer gets the text for event logs once it is safe in the database. */
    public ActiveJobs(JobStore store, Consumer<List<JobStore.Append>> onStored) {
        this.store = store;
        this.onStored = onStored;
    }

    @Nullable
    public PoolJob get(JobId id) {
        return unfinished.get(id);
    }

    /** For a job that is known to be unfinished. */
    public PoolJob require(JobId id) {
        return requireNonNull(unfinished.get(id), id::toString);
    }

    /** A live view of the unfinished jobs of the submission that an id is in. */
    public Collection<PoolJob> submissionOf(JobId id) {
        return within(JobId.whole(id.submission()));
    }

    /** A live view of the unfinished jobs that an id stands for. */
    public Collection<PoolJob> within(JobId id) {
        return unfinished.subMap(id.first(), true, id.last(), true).values();
    }

    public Collection<PoolJob> all() {
        return unfinished.values();
    }

    /** How many jobs are in a state or, for a final state, have reached it in this process. For any thread. */
    @SuppressWarnings("EnumOrdinal")
    public int count(JobState state) {
        return counts.get(state.ordinal());
    }

    /**
     * How many members of a job's gang must start together; zero if it is in none. Those that have finished count towards
     * the gang's size, which the engine forgets with the gang's last task.
     */
    public int gangMinimumOf(PoolJob job) {
        return job.isInGang()
                ? Math.max(
                        1,
                        job.submission().gangSize()
                                - finishedMembers.getOrDefault(job.id().submission(), 0))
                : 0;
    }

    /** Reads the unfinished jobs from the database, and passes on the event log entries that were never written. */
    List<PoolJob> load() {
        seenEarlier = store.attempts().lastSeen();
        List<PoolJob> jobs = store.unfinished();
        jobs.forEach(this::add);
        countFinishedMembers(jobs);
        onStored.accept(store.pendingAppends());
        return jobs;
    }

    private void countFinishedMembers(List<PoolJob> jobs) {
        jobs.stream()
                .filter(PoolJob::isInGang)
                .map(job -> job.id().submission())
                .distinct()
                .forEach(gang -> {
                    Map<JobState, Integer> states = store.records().count(List.of(JobId.whole(gang)));
                    finishedMembers.put(
                            gang, states.getOrDefault(JobState.SUCCEEDED, 0) + states.getOrDefault(JobState.FAILED, 0));
                });
    }

    /** Stores submissions before anything else knows of them, and returns each one's jobs. */
    List<List<PoolJob>> insert(List<SubmissionDraft> drafts, boolean synced) {
        save(false);
        EventLogBatch entries = new EventLogBatch();
        List<List<PoolJob>> all = store.transaction(synced, () -> {
            List<List<PoolJob>> made =
                    drafts.stream().map(draft -> insert(draft, entries)).toList();
            entries.appends().forEach(store::insert);
            return made;
        });
        noteStored(synced);
        all.forEach(jobs -> jobs.forEach(this::add));
        onStored.accept(entries.appends());
        return all;
    }

    private List<PoolJob> insert(SubmissionDraft draft, EventLogBatch entries) {
        SubmissionInfo info = store.insert(draft.submission(), draft.info());
        List<PoolJob> made = new ArrayList<>();
        for (JobSpec.Changes changes : draft.submission().jobs()) {
            PoolJob job = draft.jobAt().apply(info, made.size());
            made.add(job);
            store.insert(job, changes);
            entries.add(job, () -> EventLog.submitted(job));
        }
        return made;
    }

    /** Stores finished jobs as waiting again, before anything else knows of that. */
    void reopen(List<PoolJob> waiting) {
        EventLogBatch entries = new EventLogBatch();
        store.transaction(true, () -> {
            store.respecify(waiting);
            waiting.forEach(store::update);
            waiting.forEach(job -> entries.add(job, () -> EventLog.submitted(job)));
            entries.appends().forEach(store::insert);
            return waiting;
        });
        waiting.forEach(this::add);
        countFinishedMembers(waiting);
        onStored.accept(entries.appends());
    }

    /** Adds text to a file of a job's owner, once and together with the changes so far, and then runs an action. */
    public void append(PoolJob job, String file, String text, Runnable then) {
        whenWritten.put(logs.addWhole(job, file, text), then);
    }

    /** Of the jobs that an id stands for, the first to have failed or, if none has, to have been removed. */
    public Optional<PoolJob> firstToGoWrong(JobId id) {
        return Stream.concat(
                        store.records().firstToGoWrong(id).stream(),
                        unstoredFailures.subMap(id.first(), true, id.last(), true).values().stream())
                .min(PoolJob.FIRST_TO_GO_WRONG);
    }

    /** How many jobs of a submission have failed by their own doing. */
    public long failuresIn(long submission) {
        JobId id = JobId.whole(submission);
        return Stream.concat(
                        store.records().failed(id).stream(),
                        unstoredFailures.subMap(id.first(), true, id.last(), true).values().stream())
                .filter(job -> job.state() == JobState.FAILED && !job.status().wasNotRun())
                .count();
    }

    /** @param outcome of the attempt whose end is the cause, if one is */
    PoolJob update(PoolJob before, Status status, @Nullable Outcome outcome) {
        PoolJob job = before.with(status);
        if (!job.spec().equals(unfinished.getOrDefault(job.id(), job).spec())) {
            respecified.add(job.id());
        }
        if (job.state().isFinal()
                && job.state() != JobState.SUCCEEDED
                && !before.state().isFinal()) {
            unstoredFailures.put(job.id(), job);
        }
        tally(before, -1);
        add(job);
        if (status.state().isFinal()) {
            unfinished.remove(job.id());
            if (submissionOf(job.id()).isEmpty()) {
                finishedMembers.remove(job.id().submission());
            } else if (job.isInGang()
                    && job.state() != JobState.REMOVED
                    && !before.state().isFinal()) {
                finishedMembers.merge(job.id().submission(), 1, Integer::sum);
            }
        }
        if (before.runsHere() && !job.runsHere()) {
            endedAttempts.add(new EndedAttempt(before, endOf(before, outcome)));
        }
        changed.put(job.id(), job);
        logs.add(job, () -> EventLog.changed(before, job, outcome, Instant.now()));
        if (outcome != null && job.spec().rules().logsLimits()) {
            logLimit(job, outcome);
        }
        return job;
    }

    private void logLimit(PoolJob job, Outcome outcome) {
        String file = job.spec().streams().stderr();
        if (file != null
                && (outcome.cause() == Outcome.Cause.TIME_LIMIT || outcome.cause() == Outcome.Cause.MEMORY_LIMIT)) {
            logs.addWhole(job, file, "dunlin: error: " + job.status().reason() + "\n");
        }
    }

    /** Notes that an event log has an append, which need no longer be stored. */
    public void appendWritten(long append) {
        writtenAppends.add(append);
        Optional.ofNullable(whenWritten.remove(append)).ifPresent(Runnable::run);
    }

    /** Runs an action once all the changes so far are in the database. */
    public void whenStored(Runnable action) {
        whenStored.add(action);
    }

    /**
     * Stores the changes so far, and then runs what has waited for that.
     *
     * @throws PoolException if the database refuses, and then the next call tries again
     */
    public void save(boolean synced) {
        if (!changed.isEmpty() || !writtenAppends.isEmpty() || !logs.isEmpty()) {
            List<JobStore.Append> appends = logs.appends();
            store.transaction(synced, () -> {
                store.respecify(respecified.stream()
                        .map(id -> requireNonNull(changed.get(id)))
                        .toList());
                changed.values().forEach(store::update);
                endedAttempts.forEach(attempt -> store.attempts().insert(attempt.running(), attempt.ended()));
                appends.forEach(store::insert);
                writtenAppends.forEach(store::deleteAppend);
                return appends;
            });
            changed.clear();
            respecified.clear();
            unstoredFailures.clear();
            endedAttempts.clear();
            writtenAppends.clear();
            logs = new EventLogBatch();
            noteStored(synced);

            onStored.accept(appends);
        }
        whenStored.forEach(Runnable::run);
        whenStored.clear();
    }

    /** Syncs what has waited for it long enough, and returns when to be called again. */
    @Nullable
    public Instant sync(Instant now) {
        if (syncDue != null && !syncDue.isAfter(now)) {
            store.sync();
            syncDue = null;
        }
        if (count(JobState.RUNNING) == 0) {
            return syncDue;
        }
        if (!seenDue.isAfter(now)) {
            seenDue = now.plus(SEEN_INTERVAL);
            store.attempts().noteSeen(now);
        }
        return Loop.earlier(syncDue, seenDue);
    }

    /** An attempt that a power cut has ended must not be charged for the time that the machine was off. */
    private Instant endOf(PoolJob running, @Nullable Outcome outcome) {
        return Optional.ofNullable(outcome)
                .flatMap(Outcome::measuredEnd)
                .orElseGet(() ->
                        requireNonNull(running.status().run()).started().isBefore(began) ? seenEarlier : Instant.now());
    }

    private void noteStored(boolean synced) {
        syncDue = synced
                ? null
                : Objects.requireNonNullElse(syncDue, Instant.now().plus(SYNC_INTERVAL));
    }

    private void add(PoolJob job) {
        unfinished.put(job.id(), job);
        tally(job, 1);
    }

    @SuppressWarnings("EnumOrdinal")
    private void tally(PoolJob job, int step) {
        counts.addAndGet(job.state().ordinal(), step);
    }
}
