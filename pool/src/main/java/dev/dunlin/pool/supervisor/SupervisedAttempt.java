package dev.dunlin.pool.supervisor;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.dunlin.pool.jobs.Variables;
import dev.dunlin.runtime.backend.Backend;
import dev.dunlin.runtime.backend.BackendCommand;
import dev.dunlin.runtime.backend.Outcome;
import java.io.IOException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One attempt, from its start until none of its processes is left. One thread runs it; any may stop or inspect it. */
final class SupervisedAttempt {
    private static final long POLL_MILLIS = 10;
    private static final long ADOPTED_POLL_MILLIS = 200;
    private static final long RECORD_POLL_MILLIS = 25;
    /** A task that is over its memory may still be growing. */
    private static final long MEMORY_GRACE_MILLIS = 1_000;

    /** What a task leaves in the background may be about to finish, as a {@code tee} on its output is. */
    private static final long LEFTOVER_PATIENCE_MILLIS = 1_000;

    private static final long EARLIEST_WARNING_MILLIS = 10_000;

    private final Supervisor supervisor;
    private final BackendCommand.Start start;
    private final Path scratch;
    private final ProcessTree processes;
    private volatile TaskOutput output;
    final boolean adopted;

    /** The supervisor that has started it. For an adopted task, that one may still be alive. */
    private final @Nullable ProcessIdentity parent;

    private final CountDownLatch begun = new CountDownLatch(1);
    private @Nullable Outcome recorded;
    private boolean provisional;

    private boolean stoppedLeftovers;
    private long startedMillis;
    private long startedNanos = System.nanoTime();
    private volatile @Nullable ProcessIdentity leader;
    private volatile boolean leaderEnded;
    private Cgroups.@Nullable Group cgroup;
    private Outcome.@Nullable Cause stoppedFor;
    private boolean signalled;
    private long killAtNanos;
    private boolean warned;
    private long reportedMillis;

    /** Of the times that its program has run and exited with a checkpoint: how many, and what they used. */
    private int checkpoints;

    private long earlierUserMillis;
    private long earlierSystemMillis;

    SupervisedAttempt(Supervisor supervisor, BackendCommand.Start start, Path scratch) {
        this(supervisor, start, scratch, false, ProcessIdentity.OWN, System.currentTimeMillis());
    }

    /** Adopts another supervisor's task. */
    SupervisedAttempt(Supervisor supervisor, AttemptRecord attemptRecord) {
        this(
                supervisor,
                attemptRecord.start(),
                Path.of(attemptRecord.scratch()),
                true,
                attemptRecord.findSupervisor(),
                attemptRecord.startedMillis());
        begun.countDown();
        startedNanos -= TimeUnit.MILLISECONDS.toNanos(System.currentTimeMillis() - startedMillis);
        ProcessIdentity process = attemptRecord.process();
        if (process != null && process.isAlive()) {
            processes.ledBy(process, false);
        }
    }

    private SupervisedAttempt(
            Supervisor supervisor,
            BackendCommand.Start start,
            Path scratch,
            boolean adopted,
            @Nullable ProcessIdentity parent,
            long startedMillis) {
        this.parent = parent;
        this.supervisor = supervisor;
        this.start = start;
        this.scratch = scratch;
        this.adopted = adopted;
        this.startedMillis = startedMillis;
        processes = new ProcessTree(Spawner.markerOf(start, scratch));
        output = new TaskOutput(start, supervisor.home, supervisor.threads);
    }

    Outcome run() throws InterruptedException {
        Outcome outcome;
        try {
            outcome = adopted ? outlast() : spawnAndWait();
        } catch (IOException | InvalidPathException failure) {
            outcome = Outcome.of(start.attempt(), Outcome.Cause.NOT_STARTED, String.valueOf(failure.getMessage()));
            output.finish();
        }
        leaderEnded = true;
        begun.countDown();

        return outcome;
    }

    /** The next task need not wait for this. */
    void cleanUp() {
        Scratch.remove(scratch);
    }

    /** Returns once another supervisor could take it over from its record. */
    void awaitBegun() throws InterruptedException {
        begun.await();
    }

    /** Writes its record, and returns whether the disk had room for it. */
    synchronized boolean record(Outcome outcome, boolean mayChange) {
        recorded = outcome;
        provisional = mayChange;
        return supervisor.recordIfPossible(toRecord());
    }

    /** So that the next supervisor knows why it has vanished, if this one is killed before it. */
    synchronized void recordShutdown() {
        if (recorded == null && begun.getCount() == 0 && !isAnothersChild()) {
            supervisor.recordIfPossible(toRecord());
        }
    }

    private synchronized AttemptRecord toRecord() {
        String marker = start.environment().get(Variables.SCRATCH);
        BackendCommand.Start brief = new BackendCommand.Start(
                start.attempt(),
                List.of(),
                marker == null ? Map.of() : Map.of(Variables.SCRATCH, marker),
                "",
                0,
                null,
                start.output(),
                start.error(),
                start.limits(),
                start.lease(),
                null,
                false,
                null,
                null,
                null);
        return new AttemptRecord(
                brief,
                scratch.toString(),
                startedMillis,
                leader,
                recorded,
                parent,
                ProcessIdentity.system(),
                provisional,
                supervisor.shutdown.sinceMillis());
    }

    /** Whether it is adopted, and the supervisor that has started it still watches it. */
    private boolean isAnothersChild() {
        return adopted && parent != null && parent.isAlive();
    }

    /** Whether an orphan could have come from this task while it still has work to do. */
    boolean mayOwn(ProcessStat process) {
        ProcessIdentity first = leader;
        return !adopted && !leaderEnded && (first == null || first.startTicks() <= process.startTicks());
    }

    /** Whether its own thread is to collect this process. */
    boolean mayBeLedBy(ProcessStat process) {
        ProcessIdentity first = leader;
        return !adopted && !leaderEnded && (first == null || first.pid() == process.pid());
    }

    synchronized void stop(Outcome.Cause cause, long graceMillis) {
        // Between a checkpoint and the restart there is no first process.
        if (stoppedFor == null
                && (!leaderEnded || start.checkpoint() != null)
                && !(adopted && find(ProcessStat.all()).isEmpty())) {
            stoppedFor = cause;
        }
        if (leader != null || adopted) {
            terminate(graceMillis);
        }
    }

    synchronized void signal(int number, BackendCommand.Recipients recipients) {
        if (leader != null || adopted) {
            find(ProcessStat.all());
            processes.signal(number, recipients);
        }
    }

    /** What it has used so far, if its pool wants to know and has not heard for a second. */
    synchronized Optional<Backend.Use> takeUse() {
        if (!start.limits().reportsUse() || System.currentTimeMillis() - reportedMillis < 1_000) {
            return Optional.empty();
        }
        reportedMillis = System.currentTimeMillis();
        return Optional.of(
                new Backend.Use(start.attempt(), processes.peakBytes, processes.userMillis + processes.systemMillis));
    }

    BackendCommand.@Nullable Lease lease() {
        return start.lease();
    }

    synchronized void expire() {
        stop(Outcome.Cause.LEASE_OVER, 0);
        if (signalled) {
            find(ProcessStat.all());
            killIfDue();
        }
    }

    /** Enforces its limits, and the end of a grace period. */
    synchronized void inspect(List<ProcessStat> all, long seenNanos) {
        if ((leader == null && !adopted) || leaderEnded || seenNanos - startedNanos < 0) {
            return;
        }
        find(all);
        if (isAnothersChild()) {
            killIfDue();
            return;
        }
        BackendCommand.Limits limits = start.limits();
        boolean tooLarge = processes.measure(limits.memoryBytes()) || (cgroup != null && cgroup.hasRunOutOfMemory());
        if (tooLarge) {
            stop(Outcome.Cause.MEMORY_LIMIT, Math.min(MEMORY_GRACE_MILLIS, limits.graceMillis()));
        } else if (limits.runMillis() > 0
                && TimeUnit.NANOSECONDS.toMillis(seenNanos - startedNanos) >= limits.runMillis()) {
            stop(Outcome.Cause.TIME_LIMIT, limits.graceMillis());
        }
        BackendCommand.Warning warning = limits.warning();
        long ranMillis = TimeUnit.NANOSECONDS.toMillis(seenNanos - startedNanos);
        // A program that is warned as it starts would have no handler yet.
        if (warning != null
                && !warned
                && limits.runMillis() > 0
                && ranMillis
                        >= Math.max(
                                limits.runMillis() - 1_000 * warning.seconds(),
                                Math.min(EARLIEST_WARNING_MILLIS, limits.runMillis() / 2))) {
            warned = processes.signal(warning.signal(), warning.recipients());
        }
        killIfDue();
        output.inspect();
    }

    private Outcome spawnAndWait() throws IOException, InterruptedException {
        // Nothing starts that a later supervisor could not find.
        supervisor.record(toRecord());
        Scratch.create(scratch);
        CheckpointArchive archive = new CheckpointArchive(start, supervisor.home);
        boolean resumes = archive.restore();
        while (true) {
            int pid = spawn(resumes);
            if (pid == 0) {
                output.finish();
                return checkpoints == 0
                        ? Outcome.of(start.attempt(), requireNonNull(stoppedFor), "")
                        : outcome(null, System.currentTimeMillis());
            }
            begun.countDown();
            Posix.awaitEnd(pid);
            ProcessStat last = ProcessStat.of(pid);
            Posix.Exit exit = Posix.await(pid);
            leaderEnded = true;
            long endedMillis = System.currentTimeMillis();
            if (supervisor.orphans.mayExist()) {
                while (stopLeftovers(System.currentTimeMillis() - endedMillis >= LEFTOVER_PATIENCE_MILLIS)) {
                    Thread.sleep(POLL_MILLIS);
                }
            }
            output.finish();
            if (exit == null || !archive.isAskedFor(exit.code())) {
                return unlessShutDown(
                        outcome(exit, endedMillis),
                        last != null && (last.catchesTermination() || last.blocksTermination()));
            }
            try {
                archive.save();
            } catch (IOException failure) {
                return outcome(exit, endedMillis)
                        .because(
                                Outcome.Cause.OUTPUT_LOST,
                                "its checkpoint could not be saved: " + failure.getMessage());
            }
            prepareRestart(exit);
            resumes = true;
        }
    }

    /** Returns the first process, or zero if the task has been stopped. */
    private synchronized int spawn(boolean resumes) throws IOException, InterruptedException {
        if (stoppedFor != null) {
            return 0;
        }
        startedMillis = checkpoints == 0 ? System.currentTimeMillis() : startedMillis;
        output = checkpoints == 0 ? output : new TaskOutput(start, supervisor.home, supervisor.threads);
        int pid = Spawner.spawn(start, scratch, resumes ? output.appending() : output);
        startedNanos = checkpoints == 0 ? System.nanoTime() : startedNanos;
        if (start.limits().memoryBytes() > 0 && supervisor.cgroups != null) {
            Optional.ofNullable(cgroup).ifPresent(Cgroups.Group::remove);
            cgroup = supervisor.cgroups.confine(pid, start.limits().memoryBytes());
        }
        ProcessIdentity first = ProcessIdentity.of(pid);
        processes.ledBy(first, true);
        leader = first;
        supervisor.recordIfPossible(toRecord());
        return pid;
    }

    private synchronized void prepareRestart(Posix.Exit exit) {
        checkpoints++;
        earlierUserMillis += exit.userMillis();
        earlierSystemMillis += exit.systemMillis();
        leader = null;
        leaderEnded = false;
        signalled = false;
    }

    /** Most tasks cannot have ended of SIGTERM as they did, and their outcome stands at once. */
    private Outcome unlessShutDown(Outcome outcome, boolean leaderHandlesIt) throws InterruptedException {
        // A shell passes a signal on as 128 more.
        int signal = requireNonNullElse(outcome.signal(), requireNonNullElse(outcome.exitCode(), 0) - 128);
        boolean killed = signal == Posix.SIGTERM || signal == Posix.SIGHUP || signal == Posix.SIGKILL;
        boolean mayHaveHandledIt;
        synchronized (this) {
            mayHaveHandledIt = leaderHandlesIt
                    || processes.catchesTermination()
                    || (processes.hadSeveral && !Objects.equals(outcome.exitCode(), 0));
        }
        if (outcome.cause() != Outcome.Cause.EXITED
                || start.output().unnamed() == BackendCommand.Unnamed.TERMINAL
                || !(killed || mayHaveHandledIt)) {
            return outcome;
        }
        record(outcome, true);
        if (!killed) {
            supervisor.tell(pool -> pool.vacated(start.attempt()));
        }
        return supervisor.shutdown.explainsAnEnd() ? outcome.because(Outcome.Cause.LOST, Shutdown.CAUSE) : outcome;
    }

    /** Only a process's parent learns its exit status, so that comes from the record or is not known. */
    private Outcome outlast() throws InterruptedException {
        boolean carrying = false;
        for (boolean seenAlive = false; ; seenAlive = true) {
            // In this order, nothing is missed that the parent wrote before it ended.
            boolean watched = isAnothersChild();
            AttemptRecord attemptRecord =
                    supervisor.records.read(start.attempt()).orElse(null);
            Outcome told = attemptRecord == null ? null : attemptRecord.outcome();
            if (attemptRecord == null) {
                return Outcome.of(start.attempt(), Outcome.Cause.UNOBSERVED, "");
            }
            if (told != null && !(watched && attemptRecord.provisional())) {
                synchronized (this) {
                    return stoppedFor == null ? told : told.because(stoppedFor, "");
                }
            }
            if (!watched && !carrying) {
                carrying = true;
                output.resume();
            }
            if (!watched && find(ProcessStat.all()).isEmpty()) {
                output.finish();
                return unobserved(attemptRecord, seenAlive);
            }
            Thread.sleep(watched ? RECORD_POLL_MILLIS : ADOPTED_POLL_MILLIS);
        }
    }

    /** It may have finished, unless it is known to have been cut off. */
    private Outcome unobserved(AttemptRecord attemptRecord, boolean seenAlive) {
        Outcome outcome = outcome(null, System.currentTimeMillis());
        if (outcome.cause() != Outcome.Cause.UNOBSERVED) {
            return outcome;
        }
        if ((seenAlive ? Shutdown.isUnderWay(attemptRecord.shutdownMillis()) : attemptRecord.shutdownMillis() > 0)
                || Shutdown.isUnderWay(supervisor.shutdown.sinceMillis())) {
            return outcome.because(Outcome.Cause.LOST, Shutdown.CAUSE);
        }
        return !seenAlive && attemptRecord.isFromBeforeARestart()
                ? outcome.because(Outcome.Cause.LOST, "the machine was restarted")
                : outcome;
    }

    /** Returns whether there still are any. */
    private synchronized boolean stopLeftovers(boolean due) {
        List<ProcessStat> all = ProcessStat.all();
        supervisor.collectOrphans(all);
        if (find(all).isEmpty()) {
            return false;
        }
        if (due && !signalled) {
            stoppedLeftovers = true;
            terminate(start.limits().graceMillis());
        }
        killIfDue();
        return true;
    }

    private synchronized List<ProcessStat> find(List<ProcessStat> all) {
        return processes.find(
                all,
                // Podman starts a container's processes from a monitor that has left the task.
                process ->
                        adopted || supervisor.orphans.mayBeOne(process) || (start.image() != null && mayOwn(process)),
                process -> leaderEnded && supervisor.isOwnerless(process));
    }

    private synchronized void terminate(long graceMillis) {
        long deadline = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(graceMillis);
        if (!signalled || deadline - killAtNanos < 0) {
            killAtNanos = deadline;
        }
        if (!signalled) {
            signalled = true;
            find(ProcessStat.all());
            processes.signal(
                    start.limits().stopSignal() == 0
                            ? Posix.SIGTERM
                            : start.limits().stopSignal());
            // A suspended process would not see it.
            processes.signal(Posix.SIGCONT);
        }
    }

    private synchronized void killIfDue() {
        if (signalled && System.nanoTime() - killAtNanos >= 0) {
            processes.signal(Posix.SIGKILL);
        }
    }

    private synchronized Outcome outcome(Posix.@Nullable Exit exit, long endedMillis) {
        Outcome.Cause cause =
                stoppedFor != null ? stoppedFor : exit == null ? Outcome.Cause.UNOBSERVED : Outcome.Cause.EXITED;
        if (cgroup != null) {
            cause = stoppedFor == null && cgroup.hasRunOutOfMemory() ? Outcome.Cause.MEMORY_LIMIT : cause;
            cgroup.remove();
        }
        Posix.Exit seen = Objects.requireNonNullElse(exit, new Posix.Exit(null, null, 0, 0, 0));
        long largest = seen.largestBytes() > Posix.ownPeakBytes() + (1 << 20) ? seen.largestBytes() : 0;
        // The kernel may have stopped it between two looks.
        long reached = cause == Outcome.Cause.MEMORY_LIMIT ? start.limits().memoryBytes() : 0;
        // It has made progress, and its next attempt has the whole time again.
        boolean resumes = cause == Outcome.Cause.TIME_LIMIT && checkpoints > 0;
        return new Outcome(
                        start.attempt(),
                        resumes ? Outcome.Cause.STOPPED : cause,
                        seen.code(),
                        seen.signal(),
                        startedMillis,
                        endedMillis,
                        Math.max(Math.max(processes.peakBytes, largest), reached),
                        Math.max(processes.userMillis, earlierUserMillis + seen.userMillis()),
                        Math.max(processes.systemMillis, earlierSystemMillis + seen.systemMillis()),
                        output.loss())
                .noting(resumes ? "it resumes from its checkpoint, after reaching its time limit" : "")
                .noting(stoppedLeftovers ? "it left processes running in the background, which were stopped" : "");
    }
}
