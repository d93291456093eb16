package dev.dunlin.pool.lifecycle;

import static dev.dunlin.pool.jobs.JobState.FAILED;
import static dev.dunlin.pool.jobs.JobState.HELD;
import static dev.dunlin.pool.jobs.JobState.REMOVED;
import static dev.dunlin.pool.jobs.JobState.RUNNING;
import static dev.dunlin.pool.jobs.JobState.SUCCEEDED;
import static dev.dunlin.pool.jobs.JobState.WAITING;
import static java.util.Objects.requireNonNull;

import dev.dunlin.engine.Decisions;
import dev.dunlin.engine.Event;
import dev.dunlin.engine.cluster.Eviction;
import dev.dunlin.engine.cluster.Stop;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.pool.jobs.HoldCode;
import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.jobs.JobState;
import dev.dunlin.pool.jobs.Lease;
import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.pool.jobs.Status;
import dev.dunlin.pool.jobs.SubmissionInfo;
import dev.dunlin.runtime.backend.Outcome;
import dev.dunlin.runtime.loop.Loop;
import dev.dunlin.runtime.policy.HostPolicy;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The state machine of the pool's jobs. It alone writes job state and tells the live engine, so the two stay in step.
 * A new way to change a job is a method here, and a feature that reacts to changes is a {@link JobListener}.
 *
 * <p>Each change is checked against {@link #TRANSITIONS}, written to {@link ActiveJobs} and passed to the engine.
 * Whatever must not happen before the change is on disk goes to {@link ActiveJobs#whenStored}. It belongs to the loop's
 * thread.
 */
public final class JobLifecycle {
    /**
     * The states that may follow each state. A state follows itself when only details change, such as a queue, a
     * request or a lease. A job that is being stopped stays {@code RUNNING} until its attempt has ended.
     */
    private static final Map<JobState, Set<JobState>> TRANSITIONS = Map.of(
            WAITING, Set.of(WAITING, RUNNING, HELD, FAILED, REMOVED),
            RUNNING, Set.of(WAITING, RUNNING, HELD, SUCCEEDED, FAILED, REMOVED),
            HELD, Set.of(WAITING, HELD, FAILED, REMOVED),
            SUCCEEDED, Set.of(SUCCEEDED),
            FAILED, Set.of(FAILED, WAITING),
            REMOVED, Set.of(REMOVED));

    private final ActiveJobs jobs;
    private final PoolEngine engine;
    private final AttemptSizer sizer;
    private final List<JobListener> listeners = new ArrayList<>();

    /** The running jobs whose processes have ended, and whose room the engine has taken back already. */
    private final Set<JobId> vacated = new HashSet<>();

    /** Jobs whose new state has been written, and of which the engine and the listeners have yet to hear. */
    private final Deque<PoolJob> unannounced = new ArrayDeque<>();

    private boolean announcing;

    public JobLifecycle(ActiveJobs jobs, PoolEngine engine, AttemptSizer sizer) {
        this.jobs = jobs;
        this.engine = engine;
        this.sizer = sizer;
    }

    /** Listeners are called in the order in which they were added. */
    public void addListener(JobListener listener) {
        listeners.add(listener);
    }

    /** Takes up the jobs that the last server left. One that ran here counts as running until its backend says otherwise. */
    public void recover() {
        List<PoolJob> unfinished = jobs.load();
        listeners.forEach(listener -> listener.recovered(unfinished));
        for (PoolJob job : unfinished) {
            if (job.runsHere()) {
                engine.apply(new Event.TaskRunning(
                        engine.taskOf(job),
                        engine.translator().placementOf(job),
                        requireNonNull(job.status().run()).started()));
                if (job.isStopping()) {
                    engine.apply(new Event.TaskLeaving(taskIdOf(job)));
                }
            } else {
                enqueue(job);
            }
        }
        unfinished.stream().map(PoolJob::submission).distinct().forEach(this::reconsider);
    }

    /** Stores a submission, whole or not at all. Its jobs cannot start until they are passed to {@link #admit}. */
    public List<PoolJob> store(SubmissionDraft draft) {
        return jobs.insert(List.of(draft), true).get(0);
    }

    /** The same for a workflow's submissions, for which nobody is waiting to hear that they are on the disk. */
    public List<List<PoolJob>> storeSteps(List<SubmissionDraft> drafts) {
        return jobs.insert(drafts, false);
    }

    /**
     * Has failed jobs wait again, all or none.
     *
     * @param failed in order of id, as they are stored but for any changes to what they ask for
     */
    public void retry(List<PoolJob> failed, String reason) {
        failed.forEach(job -> checkTransition(job, WAITING));
        Instant now = Instant.now();
        List<PoolJob> waiting = failed.stream()
                // A workflow's failures number its runs.
                .map(job -> job.with(job.status()
                        .in(WAITING, reason, now)
                        .withFailures(job.isWorkflow() ? job.status().failures() : 0)))
                .toList();
        jobs.reopen(waiting);
        waiting.forEach(this::enqueue);
        waiting.stream().map(PoolJob::submission).distinct().forEach(this::reconsider);
    }

    /** Has the listeners look at an unfinished submission afresh. */
    public void reconsider(SubmissionInfo info) {
        listeners.forEach(listener -> listener.admitted(info));
    }

    /** Queues the jobs of a submission that has just been stored. */
    public void admit(List<PoolJob> stored) {
        stored.forEach(this::enqueue);
        reconsider(stored.get(0).submission());
    }

    /** Gives a job to the engine, or describes it afresh, if it is waiting and no listener holds it back. */
    public void enqueue(PoolJob job) {
        if (job.state() != WAITING) {
            return;
        }
        for (JobListener listener : listeners) {
            if (listener.holdsBack(job).isPresent()) {
                // It may have been in the engine, if it has just been evicted or edited.
                engine.withdraw(job);
                listener.heldBack(job);
                return;
            }
        }
        Task task = engine.taskOf(job);
        for (JobListener listener : listeners) {
            task = listener.enqueuing(job, task);
        }
        engine.submit(job, task);
    }

    /** Why a job is kept from the engine, or would be if it were not held. */
    public Optional<String> whyHeldBack(PoolJob job) {
        return listeners.stream()
                .flatMap(listener -> listener.holdsBack(job).stream())
                .findFirst();
    }

    /** When a listener next needs a round; null if none does. */
    public @Nullable Instant nextDue() {
        Instant due = null;
        for (JobListener listener : listeners) {
            due = Loop.earlier(due, listener.nextDue());
        }
        return due;
    }

    /** Replaces the restrictions on a queued job's task until the job is next queued. */
    public void restrict(PoolJob job, UnaryOperator<Task> restrictions) {
        engine.apply(new Event.TaskSubmitted(restrictions.apply(engine.taskOf(job))));
    }

    /** Runs a round of the engine and begins to stop its victims. The caller must start or defer each placed job. */
    public Decisions runRound(Instant now) {
        listeners.forEach(listener -> listener.beforeRound(now));
        Decisions decisions = engine.round(now);
        for (Stop stop : decisions.stops()) {
            PoolJob job = jobs.require(JobId.parse(stop.task()));
            requeue(job, "its gang lost a member", stop.cause() == Stop.Cause.GRACE_OVER ? 0 : job.graceMillis());
        }
        for (Eviction eviction : decisions.evictions()) {
            requeue(
                    jobs.require(JobId.parse(eviction.task())),
                    "it was evicted for " + eviction.preemptor(),
                    Duration.between(now, eviction.deadline()).toMillis());
        }
        return decisions;
    }

    /** Begins an attempt of a job that the engine has placed on this machine. */
    public PoolJob startHere(PoolJob job, List<String> gpus, List<Integer> cores, Instant now) {
        PoolJob started =
                write(job, nextAttempt(job, gpus, cores, now).under(job.isGuest() ? job.lease() : null), null);
        dequeue(started);
        return started;
    }

    /** Begins an attempt in another pool. The engine does not know the job while it is away. */
    public void startAway(PoolJob job, Lease lease, Instant now) {
        transition(job, nextAttempt(job, List.of(), List.of(), now).under(lease), null);
    }

    /** Records that a job's lease has reached a later phase. An attempt that is away is timed from its start there. */
    public PoolJob advanceLease(PoolJob job, Lease.Phase phase) {
        Status status = job.status().under(job.lease().in(phase));
        if (job.isAway() && phase == Lease.Phase.STARTED) {
            status = status.with(Status.Run.of(status.attempts(), Instant.now(), status.next()));
        }
        return write(job, status, null);
    }

    /** Takes a job to another state: at once or, if it is running, when its attempt has been stopped. */
    public void requestState(PoolJob job, JobState target, String reason, long graceMillis) {
        if (job.isWorkflow()
                && job.state() == HELD
                && target == REMOVED
                && job.status().attempts() > 0) {
            // Only a running workflow can wait for its nodes to stop, and then run its FINAL node.
            requestState(job, WAITING, "", graceMillis);
            startWorkflow(jobs.require(job.id()), Instant.now());
            requestState(jobs.require(job.id()), target, reason, graceMillis);
            return;
        }
        Status.Run run = job.status().run();
        if (job.state() != RUNNING || run == null) {
            transition(job, job.status().in(target, reason, Instant.now()), null);
            return;
        }
        PoolJob stopping =
                write(job, job.status().in(RUNNING, reason, Instant.now()).with(run.stoppingFor(target)), null);
        if (holdsRoom(job)) {
            engine.apply(new Event.TaskLeaving(taskIdOf(job)));
        }
        listeners.forEach(listener -> listener.stopping(stopping, graceMillis));
    }

    /** Holds a job, for a cause that its own policy can read. */
    public void hold(PoolJob job, String reason, HoldCode code) {
        requestState(job.with(job.status().with(code)), HELD, reason, job.graceMillis());
    }

    /** Marks the job that stands for a workflow as running. It takes no room. */
    public void startWorkflow(PoolJob job, Instant now) {
        dequeue(write(job, nextAttempt(job, List.of(), List.of(), now), null));
    }

    /** Ends such a job's attempt, as a process would that exits with this status. */
    public void endWorkflow(PoolJob job, JobState state, String reason, @Nullable Integer exitStatus) {
        Instant started = requireNonNull(job.status().run()).started();
        Instant now = Instant.now();
        Status ended = job.status()
                .after(started, now, new Status.Result(exitStatus, null, 0, 0, null))
                .in(state, reason, now);
        transition(
                job,
                state == FAILED ? ended.failedOnce() : ended,
                exitStatus == null
                        ? null
                        : new Outcome(
                                job.attempt(),
                                Outcome.Cause.EXITED,
                                exitStatus,
                                null,
                                started.toEpochMilli(),
                                now.toEpochMilli(),
                                0,
                                0,
                                0,
                                ""));
    }

    /** Stops a running job so that it waits again, unless it is being stopped already. */
    public void requeue(PoolJob job, String reason, long graceMillis) {
        if (job.state() == RUNNING && !job.isStopping()) {
            requestState(job, WAITING, reason, graceMillis);
        }
    }

    /** Frees the room of a job whose processes have ended before its outcome is known. */
    public void vacate(PoolJob job) {
        if (vacated.add(job.id())) {
            engine.apply(new Event.TaskEnded(taskIdOf(job)));
        }
    }

    /** Whether the engine has the job as running. */
    public boolean holdsRoom(PoolJob job) {
        return job.runsHere() && !vacated.contains(job.id());
    }

    /** Ends a running job's attempt. {@link RetryPolicy} decides whether it finishes, waits again or is held. */
    public PoolJob endAttempt(PoolJob job, Outcome outcome) {
        Status status = RetryPolicy.after(job, outcome, sizer.mayGrow(job, outcome));
        if (holdsRoom(job) && status.state() == WAITING) {
            engine.apply(new Event.TaskRequeued(taskIdOf(job)));
        }
        vacated.remove(job.id());
        return transition(
                status.state().isFinal()
                        ? job
                        : sizer.forNextAttempt(job.with(status), outcome).with(job.status()),
                status,
                outcome);
    }

    /** Takes back a job that another pool has not started after all. The attempt does not count. */
    public PoolJob cancelAttempt(PoolJob job) {
        return transition(job, RetryPolicy.afterDecline(job), null);
    }

    /** Moves a job to another queue. If it is running, it carries on there. */
    public void move(PoolJob job, Status.Route route) {
        PoolJob moved = write(job, job.status().with(route), null);
        if (job.isInGang()) {
            engine.apply(new Event.JobUpdated(engine.taskOf(moved).job()));
        } else if (holdsRoom(job)) {
            engine.apply(new Event.TaskSubmitted(engine.taskOf(moved)));
        } else {
            enqueue(moved);
        }
    }

    /** Records another request, time or priority, which the given job already has. The job must not be running. */
    public void edit(PoolJob edited) {
        PoolJob job = write(edited, edited.status(), null);
        if (job.isInGang()) {
            engine.apply(new Event.JobUpdated(engine.taskOf(job).job()));
        }
        enqueue(job);
    }

    /** Keeps the engine from starting anything, or lets it again. */
    public void cordon(boolean cordoned) {
        engine.cordon(cordoned);
    }

    /** Describes every waiting job to the engine afresh. */
    public void enqueueAll() {
        jobs.all().forEach(this::enqueue);
    }

    public void setPolicy(HostPolicy policy) {
        if (engine.setPolicy(policy)) {
            jobs.all().stream()
                    .filter(this::holdsRoom)
                    .forEach(job -> engine.apply(new Event.TaskSubmitted(engine.taskOf(job))));
            enqueueAll();
        }
        listeners.forEach(listener -> listener.policyChanged(policy));
    }

    /**
     * Changes a job's state and announces that. A failure passes down a chain of dependencies of any length, so the
     * changes that listeners make meanwhile are written at once and announced in order, without recursion.
     */
    private PoolJob transition(PoolJob job, Status status, @Nullable Outcome outcome) {
        PoolJob changed = write(job, job.isGuest() ? RetryPolicy.forGuest(job, status, outcome) : status, outcome);
        unannounced.add(changed);
        if (!announcing) {
            announcing = true;
            try {
                while (!unannounced.isEmpty()) {
                    announce(unannounced.remove());
                }
            } finally {
                announcing = false;
            }
        }
        return changed;
    }

    private void announce(PoolJob job) {
        if (job.state() == WAITING) {
            enqueue(job);
            return;
        }
        engine.apply(new Event.TaskEnded(taskIdOf(job)));
        dequeue(job);
        if (job.state().isFinal()) {
            listeners.forEach(listener -> listener.finished(job));
        }
    }

    private void dequeue(PoolJob job) {
        engine.dequeued(job);
        listeners.forEach(listener -> listener.dequeued(job));
    }

    /**
     * Every change to a job passes through here.
     *
     * @param outcome of the attempt whose end is the cause, if one is
     * @throws IllegalStateException if the table forbids the change, or the caller's copy of the job is out of date
     */
    private PoolJob write(PoolJob before, Status status, @Nullable Outcome outcome) {
        PoolJob current = jobs.get(before.id());
        if (current == null ? !before.state().isFinal() : current.state() != before.state()) {
            throw new IllegalStateException(
                    "job " + before.id() + " is no longer " + before.state().word());
        }
        checkTransition(before, status.state());

        PoolJob after = jobs.update(before, status, outcome);
        listeners.forEach(listener -> listener.changed(before, after));
        return after;
    }

    private static void checkTransition(PoolJob job, JobState next) {
        if (!requireNonNull(TRANSITIONS.get(job.state())).contains(next)) {
            throw new IllegalStateException(
                    "job " + job.id() + " cannot go from " + job.state().word() + " to " + next.word());
        }
    }

    private static Status nextAttempt(PoolJob job, List<String> gpus, List<Integer> cores, Instant now) {
        return job.status()
                .in(RUNNING, RetryPolicy.lastingReasonOf(job), now)
                .with(new Status.Run(job.status().attempts() + 1, now, gpus, cores, null, null));
    }

    private static String taskIdOf(PoolJob job) {
        return job.id().toString();
    }
}
