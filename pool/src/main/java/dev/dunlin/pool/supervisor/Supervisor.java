package dev.dunlin.pool.supervisor;

import dev.dunlin.runtime.backend.Attempt;
import dev.dunlin.runtime.backend.Backend;
import dev.dunlin.runtime.backend.BackendCommand;
import dev.dunlin.runtime.backend.Outcome;
import dev.dunlin.runtime.loop.Threads;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Carries out one account's commands: it is the parent of its tasks, enforces their limits and learns how they end. */
final class Supervisor {
    private static final int LOOKS_BEFORE_LEAVING_LOGS = 500;
    private static final long SHORTEST_WATCH_MILLIS = 100;
    /** Watching takes no more than one part in so many of a core. */
    private static final int WATCH_DUTY = 50;

    final Path home;
    final @Nullable Cgroups cgroups;
    final Orphans orphans = new Orphans();

    final Shutdown shutdown = new Shutdown();
    final AttemptRecords records;
    private final Appender appender;
    private final Path temporary;
    private final Random scratchNames = new SecureRandom();
    private final Map<Attempt, SupervisedAttempt> running = new ConcurrentHashMap<>();
    private final Map<Attempt, Outcome> ended = new HashMap<>();
    /** The attempts whose end is known to this process alone, because the disk is full. */
    private final Set<Attempt> unrecorded = new HashSet<>();

    /** How many attempts are running, or are only being cleaned up after. */
    private final AtomicInteger unfinished = new AtomicInteger();

    final ExecutorService threads = Threads.cached("task");

    private final ExecutorService upkeep = Threads.cached("upkeep");
    private final LeaseEnforcer leases = new LeaseEnforcer(running.values(), upkeep);
    private Backend.@Nullable Listener listener;

    /** @param durable whether it remembers which of the event logs' entries it has written, for the next supervisor */
    Supervisor(Path home, Path temporary, @Nullable Cgroups cgroups, boolean durable) throws IOException {
        this.home = home;
        this.cgroups = cgroups;
        this.temporary = temporary.toAbsolutePath();
        appender = new Appender(durable ? home.resolve("appended") : null);
        Posix.makePrivateDirectory(home.resolve(KeptOutput.DIRECTORY));
        Posix.makePrivateDirectory(home.resolve(AttemptRecords.DIRECTORY));
        OutputPipe.makeDirectory(home);
        records = new AttemptRecords(home.resolve(AttemptRecords.DIRECTORY));
    }

    void begin() {
        upkeep.execute(this::watch);
        upkeep.execute(appender::run);
    }

    /** Takes over the tasks that the account's other supervisors have started, whether or not those are still alive. */
    synchronized void adopt() throws IOException {
        for (AttemptRecord attemptRecord : records.readAll()) {
            Attempt attempt = attemptRecord.start().attempt();
            Outcome outcome = attemptRecord.outcome();
            if (running.containsKey(attempt) || ended.containsKey(attempt) || attempt.number() == 0) {
                continue;
            }
            if (outcome == null || attemptRecord.provisional()) {
                supervise(attempt, new SupervisedAttempt(this, attemptRecord));
            } else {
                ended.put(attempt, outcome);
            }
        }
    }

    /** For when this process is told to end. Its tasks are left alone, in case the signal was for it alone. */
    void beginShutdown() {
        shutdown.begin();
        running.values().forEach(SupervisedAttempt::recordShutdown);
    }

    /** Returns once another supervisor could take its tasks over, and the event logs have been written. */
    void prepareHandOver() throws InterruptedException {
        for (SupervisedAttempt task : running.values()) {
            task.awaitBegun();
        }
        awaitLogs();
    }

    /** Passes news on, if anybody is listening. */
    void tell(Consumer<Backend.Listener> news) {
        Backend.Listener current;
        synchronized (this) {
            current = listener;
        }
        if (current != null) {
            news.accept(current);
        }
    }

    private void awaitLogs() throws InterruptedException {
        for (int look = 0; look < LOOKS_BEFORE_LEAVING_LOGS && !appender.isIdle(); look++) {
            Thread.sleep(10);
        }
    }

    /** Runs a task that does nothing, so that the first real one waits for no code to be loaded. */
    void warmUp() throws InterruptedException {
        BackendCommand.Sink nowhere = new BackendCommand.Sink("/dev/null", BackendCommand.Unnamed.KEPT, false);
        Attempt attempt = new Attempt("0.0", 0);
        SupervisedAttempt task = new SupervisedAttempt(
                this,
                new BackendCommand.Start(
                        attempt,
                        List.of("true"),
                        Map.of(),
                        "/",
                        Umask.own(),
                        null,
                        nowhere,
                        nowhere,
                        new BackendCommand.Limits(0, 0, 0, 0),
                        null,
                        null,
                        false,
                        null,
                        null,
                        null),
                scratchOf(attempt));
        running.put(attempt, task);
        report(task.run(), true);
        forget(attempt);
        task.cleanUp();
    }

    /** @param commands how the listener is to reach {@link #execute} */
    synchronized void attach(Backend.Listener newListener, Consumer<BackendCommand> commands) {
        listener = newListener;
        Set<Attempt> known = new HashSet<>(running.keySet());
        known.addAll(ended.keySet());
        appender.attach(last -> newListener.connected(commands, known, last), newListener::appended);
        List.copyOf(ended.values()).forEach(newListener::ended);
    }

    synchronized void detach() {
        listener = null;
    }

    /** Whether nothing would be lost if it ended now. */
    synchronized boolean isIdle() {
        return unfinished.get() == 0 && unrecorded.isEmpty() && appender.isIdle();
    }

    /** Whether it has anything to do that no later supervisor could. */
    boolean hasOwnTasks() {
        return running.values().stream().anyMatch(task -> !task.adopted) || unfinished.get() > running.size();
    }

    /** Carries out a command. For one thread at a time. */
    void execute(BackendCommand command) {
        if (command instanceof BackendCommand.Start start) {
            start(start);
        } else if (command instanceof BackendCommand.Stop stop) {
            SupervisedAttempt task = running.get(stop.attempt());
            if (task != null) {
                threads.execute(() -> task.stop(Outcome.Cause.STOPPED, stop.graceMillis()));
            }
        } else if (command instanceof BackendCommand.Signal signal) {
            Optional.ofNullable(running.get(signal.attempt()))
                    .ifPresent(task -> threads.execute(() -> task.signal(signal.number(), signal.recipients())));
        } else if (command instanceof BackendCommand.Renew renew) {
            leases.renew(renew.lease());
        } else if (command instanceof BackendCommand.Forget forget) {
            forget(forget.attempt());
        } else if (command instanceof BackendCommand.Append append) {
            appender.add(append);
        }
    }

    /** Kills whatever still runs. */
    void close() throws InterruptedException {
        running.values().forEach(task -> task.stop(Outcome.Cause.STOPPED, 0));
        inspectAll();
        awaitLogs();
        upkeep.shutdownNow();
        threads.shutdown();
        threads.awaitTermination(1, TimeUnit.MINUTES);
    }

    void record(AttemptRecord attemptRecord) throws IOException {
        records.write(attemptRecord);
    }

    boolean recordIfPossible(AttemptRecord attemptRecord) {
        try {
            record(attemptRecord);
            return true;
        } catch (IOException full) {
            return false;
        }
    }

    /** An orphan that has hidden where it came from, once every task that it could have come from has ended. */
    boolean isOwnerless(ProcessStat process) {
        return orphans.mayBeOne(process)
                && running.values().stream().noneMatch(task -> task.mayOwn(process))
                && !process.isDaemon();
    }

    void collectOrphans(List<ProcessStat> all) {
        for (ProcessStat process : all) {
            if (process.ended()
                    && orphans.mayBeOne(process)
                    && running.values().stream().noneMatch(task -> task.mayBeLedBy(process))) {
                Posix.collectIfEnded(process.pid());
            }
        }
    }

    private synchronized void start(BackendCommand.Start start) {
        if (!running.containsKey(start.attempt()) && !ended.containsKey(start.attempt())) {
            supervise(start.attempt(), new SupervisedAttempt(this, start, scratchOf(start.attempt())));
        }
    }

    private Path scratchOf(Attempt attempt) {
        // A server may outlive the login or the batch job whose TMPDIR it was given.
        return (Files.isWritable(temporary) ? temporary : Path.of("/tmp"))
                .resolve("dunlin-" + attempt.task() + "-" + Long.toHexString(scratchNames.nextLong()));
    }

    private void supervise(Attempt attempt, SupervisedAttempt task) {
        leases.cover(task);
        running.put(attempt, task);
        unfinished.incrementAndGet();
        threads.execute(() -> {
            try {
                Outcome outcome = task.run();
                report(outcome, task.record(outcome, false));
                task.cleanUp();
            } catch (InterruptedException closing) {
                Thread.currentThread().interrupt();
            } finally {
                unfinished.decrementAndGet();
            }
        });
    }

    private void report(Outcome outcome, boolean recorded) {
        Backend.Listener current;
        synchronized (this) {
            running.remove(outcome.attempt());
            ended.put(outcome.attempt(), outcome);
            if (!recorded) {
                unrecorded.add(outcome.attempt());
            }
            current = listener;
        }
        if (current != null) {
            current.ended(outcome);
        }
    }

    private synchronized void forget(Attempt attempt) {
        unrecorded.remove(attempt);
        try {
            if (ended.remove(attempt) != null) {
                records.remove(attempt);
            }
        } catch (IOException failure) {
            System.err.println("dunlin: cannot remove " + failure.getMessage());
        }
    }

    private void watch() {
        ThreadMXBean clock = ManagementFactory.getThreadMXBean();
        try {
            for (long spentMillis = 0; ; ) {
                Thread.sleep(Math.min(
                        20 * SHORTEST_WATCH_MILLIS, Math.max(SHORTEST_WATCH_MILLIS, WATCH_DUTY * spentMillis)));
                long before = clock.getCurrentThreadCpuTime();
                inspectAll();
                spentMillis = TimeUnit.NANOSECONDS.toMillis(clock.getCurrentThreadCpuTime() - before);
            }
        } catch (InterruptedException closed) {
            Thread.currentThread().interrupt();
        }
    }

    private void inspectAll() {
        if (!running.isEmpty()) {
            long seenNanos = System.nanoTime();
            List<ProcessStat> all = ProcessStat.all();
            for (SupervisedAttempt task : running.values()) {
                task.inspect(all, seenNanos);
                task.takeUse().ifPresent(use -> tell(pool -> pool.measured(use)));
            }
            collectOrphans(all);
        }
    }
}
