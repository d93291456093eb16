package dev.dunlin.pool.execution;

import static java.util.Objects.requireNonNull;

import dev.dunlin.engine.cluster.DeviceAllocation;
import dev.dunlin.engine.cluster.Placement;
import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.jobs.JobState;
import dev.dunlin.pool.jobs.Lease;
import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.pool.lifecycle.ActiveJobs;
import dev.dunlin.pool.lifecycle.JobLifecycle;
import dev.dunlin.pool.lifecycle.JobListener;
import dev.dunlin.pool.staging.Stager;
import dev.dunlin.pool.supervisor.Uptime;
import dev.dunlin.runtime.backend.Attempt;
import dev.dunlin.runtime.backend.Backend;
import dev.dunlin.runtime.backend.BackendCommand;
import dev.dunlin.runtime.backend.Outcome;
import dev.dunlin.runtime.input.InputException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** Has the backend start and stop the jobs that run on this machine, and hears how they end. It belongs to the loop's thread. */
public final class LocalExecutions implements JobListener, SupervisorSession.Handler {
    private final JobLifecycle lifecycle;
    private final ActiveJobs jobs;
    private final SupervisorSessions sessions;
    private final Stager stager;
    private final LaunchSpecs launchSpecs;

    private final Executor loop;
    private final Consumer<String> log;
    private final Set<JobId> toStart = new LinkedHashSet<>();

    /** These are sent after the starts, which would otherwise wait for the supervisor to remove its records. */
    private final List<Runnable> toForget = new ArrayList<>();

    private final Set<Attempt> stagingIn = new HashSet<>();
    private final Set<Attempt> stagingOut = new HashSet<>();

    /** Attempts that a supervisor runs for no running job, and that it has been told to stop. */
    private final Set<Attempt> stoppedStrays = new HashSet<>();

    private final CoreAllocator cores = new CoreAllocator();
    private final Map<JobId, Backend.Use> uses = new HashMap<>();
    private final LongAdder strayCount = new LongAdder();

    public LocalExecutions(
            JobLifecycle lifecycle,
            ActiveJobs jobs,
            SupervisorSessions sessions,
            Stager stager,
            LaunchSpecs launchSpecs,
            Executor loop,
            Consumer<String> log) {
        this.lifecycle = lifecycle;
        this.jobs = jobs;
        this.sessions = sessions;
        this.stager = stager;
        this.launchSpecs = launchSpecs;

        this.loop = loop;
        this.log = log;
    }

    /** How many attempts a supervisor was found to run for no running job. For any thread. */
    public long strayCount() {
        return strayCount.sum();
    }

    @Override
    public void recovered(List<PoolJob> unfinished) {
        stager.clearAllBut(unfinished.stream()
                .filter(job -> job.state() == JobState.RUNNING)
                .map(PoolJob::attempt)
                .collect(Collectors.toSet()));
        for (PoolJob job : unfinished) {
            if (job.runsHere()) {
                cores.take(job);
                SupervisorSession session = sessions.of(job.submission().account());
                if (lacksFiles(job)) {
                    session.unsent.add(job.attempt());
                }
            }
        }
    }

    /** A guest's process starts once its files have arrived. */
    @Override
    public void changed(PoolJob before, PoolJob after) {
        if (lacksFiles(before) && after.lease().phase() == Lease.Phase.STARTED) {
            toStart.add(after.id());
        }
        if (before.runsHere() && !after.runsHere()) {
            uses.remove(after.id());
            cores.free(after.id());
        }
    }

    /** A job that has failed keeps its checkpoint, for a retry. */
    @Override
    public void finished(PoolJob job) {
        if (job.spec().rules().checkpoint() != null && job.state() != JobState.FAILED && !job.isGuest()) {
            jobs.whenStored(() -> stager.discardCheckpoint(job));
        }
    }

    /** What a running job has used so far, if its policy reads that. */
    public Optional<Backend.Use> useOf(JobId id) {
        return Optional.ofNullable(uses.get(id));
    }

    public void signal(PoolJob job, int number, BackendCommand.Recipients recipients) {
        sessions.of(job.submission().account()).send(new BackendCommand.Signal(job.attempt(), number, recipients));
    }

    @Override
    public void measured(SupervisorSession session, Backend.Use use) {
        runningAs(session, use.attempt()).ifPresent(job -> uses.put(job.id(), use));
    }

    /** Begins the attempts of the jobs that the engine has placed. */
    public void begin(List<Placement> placements, Instant now) {
        for (Placement placement : placements) {
            PoolJob placed = jobs.require(JobId.parse(placement.task()));
            PoolJob job = lifecycle.startHere(
                    placed,
                    placement.devices().stream().map(DeviceAllocation::device).toList(),
                    cores.choose(placed.spec().request().millicores()),
                    now);
            cores.take(job);
            sessions.of(job.submission().account()).unsent.add(job.attempt());
            toStart.add(job.id());
        }
    }

    /** Starts the processes of the attempts that have been stored. Returns false if one has ended at once, which frees room. */
    public boolean startStored() {
        List<JobId> starting = List.copyOf(toStart);
        toStart.clear();
        boolean all = true;
        for (JobId id : starting) {
            PoolJob job = jobs.get(id);
            all &= job == null || !job.runsHere() || lacksFiles(job) || start(job);
        }
        toForget.forEach(Runnable::run);
        toForget.clear();
        return all;
    }

    @Override
    public void stopping(PoolJob job, long graceMillis) {
        if (!job.runsHere()) {
            return;
        }
        SupervisorSession session = sessions.of(job.submission().account());
        if (session.unsent.contains(job.attempt())) {
            finish(session, Outcome.of(job.attempt(), Outcome.Cause.STOPPED, ""));
        } else if (lifecycle.holdsRoom(job)) {
            session.send(new BackendCommand.Stop(job.attempt(), graceMillis));
        }
    }

    @Override
    public void resume(SupervisorSession session, Set<Attempt> known) {
        Set<Attempt> strays = new HashSet<>(known);
        for (PoolJob job : running(session)) {
            boolean started = strays.remove(job.attempt());
            if (!job.isStopping()) {
                if (!started && !session.unsent.contains(job.attempt()) && isFromBeforeTheBoot(job)) {
                    // It may have run, since a power cut can lose what its supervisor wrote.
                    finish(session, Outcome.of(job.attempt(), Outcome.Cause.LOST, "the machine was restarted"));
                } else if (!started) {
                    toStart.add(job.id());
                }
            } else if (started) {
                session.send(new BackendCommand.Stop(job.attempt(), job.graceMillis()));
            } else {
                finish(session, Outcome.of(job.attempt(), Outcome.Cause.STOPPED, ""));
            }
        }
        stoppedStrays.addAll(strays);
        strays.forEach(attempt -> session.send(new BackendCommand.Stop(attempt, 0)));
    }

    @Override
    public void vacated(SupervisorSession session, Attempt attempt) {
        // What becomes of a gang depends on how its member has ended.
        runningAs(session, attempt).filter(job -> !job.isInGang()).ifPresent(job -> {
            cores.free(job.id());
            lifecycle.vacate(job);
        });
    }

    @Override
    public void ended(SupervisorSession session, Outcome outcome) {
        Optional<PoolJob> job = runningAs(session, outcome.attempt()).filter(stager::handles);
        if (job.isEmpty()) {
            finish(session, outcome);
        } else if (stagingOut.add(outcome.attempt())) {
            stager.stageOut(
                    job.get(),
                    outcome,
                    whole -> loop.execute(() -> {
                        stagingOut.remove(outcome.attempt());
                        finish(session, whole);
                    }));
        }
    }

    /** A supervisor has its user's rights, so it is believed only about that user's jobs. */
    private Optional<PoolJob> runningAs(SupervisorSession session, Attempt attempt) {
        return Optional.ofNullable(jobs.get(JobId.parse(attempt.task())))
                .filter(job -> job.runsHere()
                        && job.attempt().equals(attempt)
                        && job.submission().account().equals(session.account));
    }

    @Override
    public void unavailable(SupervisorSession session, String cause) {
        log.accept(cause);
        for (PoolJob job : running(session)) {
            if (session.unsent.contains(job.attempt())) {
                lifecycle.requestState(job, JobState.HELD, cause, 0);
            }
        }
    }

    @Override
    public void delivered(long append) {
        jobs.appendWritten(append);
    }

    private List<PoolJob> running(SupervisorSession session) {
        return jobs.all().stream()
                .filter(job -> job.runsHere() && job.submission().account().equals(session.account))
                .toList();
    }

    /** Stages a job in and starts its process. Returns false if it has ended at once, which frees room. */
    private boolean start(PoolJob job) {
        SupervisorSession session = sessions.of(job.submission().account());
        Attempt attempt = job.attempt();
        try {
            BackendCommand.Start start = launchSpecs.of(job);
            if (!stager.handles(job)) {
                session.send(start);
            } else if (stagingIn.add(attempt)) {
                session.unsent.add(attempt);
                stager.stageIn(
                        job,
                        start,
                        ready -> stagedIn(session, attempt, () -> session.send(ready)),
                        cause -> stagedIn(
                                session,
                                attempt,
                                () -> finish(session, Outcome.of(attempt, Outcome.Cause.NOT_STARTED, cause))));
            }
            return true;
        } catch (InputException impossible) {
            finish(session, Outcome.of(attempt, Outcome.Cause.NOT_STARTED, String.valueOf(impossible.getMessage())));
            return false;
        }
    }

    /** Carries on after stage-in, from any thread, unless the job has been stopped meanwhile. */
    private void stagedIn(SupervisorSession session, Attempt attempt, Runnable next) {
        loop.execute(() -> {
            stagingIn.remove(attempt);
            if (runningAs(session, attempt).isPresent()) {
                next.run();
            } else {
                stager.clear(attempt);
            }
        });
    }

    private void finish(SupervisorSession session, Outcome outcome) {
        if (stoppedStrays.remove(outcome.attempt()) && outcome.cause() == Outcome.Cause.STOPPED) {
            // Any other had ended already, and its supervisor was killed before it could forget that.
            strayCount.increment();
            log.accept("stopped the processes of " + outcome.attempt().task() + ", which is not on record as running");
        }
        runningAs(session, outcome.attempt()).ifPresent(job -> {
            session.unsent.remove(job.attempt());
            lifecycle.endAttempt(job, outcome);

            if (stager.handles(job) && !stagingIn.contains(job.attempt())) {
                jobs.whenStored(() -> stager.clear(job.attempt()));
            }
        });
        jobs.whenStored(() -> toForget.add(() -> session.send(new BackendCommand.Forget(outcome.attempt()))));
    }

    private static boolean isFromBeforeTheBoot(PoolJob job) {
        return requireNonNull(job.status().run())
                .started()
                .isBefore(Instant.now().minusMillis(Uptime.millis()));
    }

    private static boolean lacksFiles(PoolJob job) {
        return job.isGuest() && job.lease().phase() == Lease.Phase.GRANTED;
    }
}
