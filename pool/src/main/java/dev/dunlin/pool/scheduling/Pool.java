package dev.dunlin.pool.scheduling;

import dev.dunlin.engine.Engine;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.pool.execution.LocalExecutions;
import dev.dunlin.pool.flock.protocol.GuestStorage;
import dev.dunlin.pool.history.FollowedSubmissions;
import dev.dunlin.pool.history.Retention;
import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.jobs.JobState;
import dev.dunlin.pool.jobs.PoolException;
import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.pool.jobs.Prerequisite;
import dev.dunlin.pool.jobs.Submission;
import dev.dunlin.pool.lifecycle.ActiveJobs;
import dev.dunlin.pool.lifecycle.PoolLoop;
import dev.dunlin.pool.machine.Machine;
import dev.dunlin.pool.machine.Users;
import dev.dunlin.pool.staging.GuestSandboxes;
import dev.dunlin.pool.staging.Stager;
import dev.dunlin.pool.store.Database;
import dev.dunlin.pool.store.Home;
import dev.dunlin.pool.store.JobStore;
import dev.dunlin.pool.supervisor.Uptime;
import dev.dunlin.pool.translation.PoolVocabulary;
import dev.dunlin.pool.translation.TaskTranslator;
import dev.dunlin.runtime.backend.Backend;
import dev.dunlin.runtime.input.InputException;
import dev.dunlin.runtime.loop.Loop;
import dev.dunlin.runtime.loop.Threads;
import dev.dunlin.runtime.policy.HostPolicy;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.FunctionTimer;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One engine on one loop, with the jobs of a server or of one {@code run}. Any thread may call it. */
public final class Pool {
    private static final Duration RETRY = Duration.ofSeconds(1);
    private static final Duration LOG_PATIENCE = Duration.ofSeconds(5);

    /** What a pool is made of. Once it runs, only its loop uses the store. */
    public record Setup(
            JobStore store,
            Backend backend,
            Stager stager,
            Machine machine,
            Users users,
            Flocking flocking,
            Consumer<String> log) {}

    /**
     * What it needs in order to borrow and lend.
     *
     * @param clock of leases, in milliseconds
     * @param responder answers borrowers away from the loop
     */
    public record Flocking(LongSupplier clock, Executor responder, GuestStorage storage) {
        /** With guests' files under one directory. */
        public static Flocking in(Supplier<Path> directory, Consumer<String> log) {
            return new Flocking(Uptime::millis, Threads.pool("offers", 1), new GuestSandboxes(directory, log));
        }
    }

    /**
     * What has been queued.
     *
     * @param warnings why some of the jobs could not start even on the idle machine
     */
    public record Receipt(long submission, int jobs, List<String> warnings) {}

    private final Setup setup;
    private final PoolLoop loop = new PoolLoop();
    private final PoolComponents components;
    private final ActiveJobs jobs;
    private final JobCommands commands;
    private final LongAdder rounds = new LongAdder();
    private final LongAdder roundNanos = new LongAdder();
    private final FollowedSubmissions followed =
            new FollowedSubmissions(() -> TimeUnit.NANOSECONDS.toMillis(System.nanoTime()));
    private volatile @Nullable String storeFailure;

    private volatile HostPolicy policy;

    public Pool(Setup setup, HostPolicy policy) {
        this.setup = setup;
        this.policy = policy;
        components = PoolComponents.assemble(setup, policy, loop);
        jobs = components.jobs();
        commands = components.commands();
    }

    public HostPolicy policy() {
        return policy;
    }

    public Machine machine() {
        return setup.machine().under(policy.pool());
    }

    public FlockInbox flockInbox() {
        return new FlockInbox(loop, components.engine(), components.borrowing(), components.lending());
    }

    public FollowedSubmissions followed() {
        return followed;
    }

    public Users users() {
        return setup.users();
    }

    /** What keeps this pool's history to so many finished jobs. */
    public Retention newRetention(Home home, long mostJobs, Consumer<String> log) {
        return new Retention(home, loop, setup.store(), followed, mostJobs, log);
    }

    /** Makes the calling thread the loop's, until {@link #stop}. */
    public void run() throws InterruptedException {
        loop.run(
                () -> {
                    components.sessions().of(setup.users().administrator());
                    components.dispatcher().recover();
                },
                this::step,
                () -> {
                    jobs.save(true);
                    components.endHook().close();
                });
    }

    public void stop() {
        loop.stop();
    }

    public void setPolicy(HostPolicy newPolicy) {
        policy = newPolicy;
        loop.execute(() -> components.lifecycle().setPolicy(newPolicy));
    }

    /** The submission with the time and memory that its jobs would be given now. */
    public Submission sized(Submission submission, String owner) {
        return loop.ask(() -> components.admission().completed(submission, owner));
    }

    /** Reserves a number for a submission whose jobs need its number in their arguments or file names. */
    public long reserve(int count) {
        if (count < 1 || count > Submission.MOST_JOBS + 1) {
            throw new InputException("from 1 to " + (Submission.MOST_JOBS + 1) + " numbers can be reserved at once");
        }
        // The submission's own sync covers it.
        return loop.ask(
                () -> setup.store().transaction(false, () -> setup.store().reserve(count)));
    }

    /** Returns once the jobs are on disk. */
    public Receipt submit(Submission submission, Caller caller) {
        Instant now = Instant.now().truncatedTo(ChronoUnit.MILLIS);
        submission.check();
        String account = setup.users().accountOf(caller.user());
        Receipt receipt = loop.ask(() -> components.submissions().accept(submission, caller.user(), account, now));
        awaitLogs(account);
        return receipt;
    }

    /** Returns the jobs that it has changed, once that is on disk. */
    public List<JobId> act(Action action, ActionRequest request, Caller caller) {
        return loop.ask(() -> commands.act(action, request, caller));
    }

    /**
     * Drains the machine, and returns the running jobs that may not have ended by then.
     *
     * @param by null to resume
     */
    public List<JobId> drain(@Nullable Instant by, Caller caller) {
        if (!caller.administrator()) {
            throw new PoolException(
                    PoolException.Kind.FORBIDDEN, "only the pool's administrator drains and resumes it");
        }
        return loop.ask(() -> {
            components.drain().set(by);
            return jobs.all().stream()
                    .filter(job -> by != null && job.runsHere() && !job.isExpectedToEndBy(by))
                    .map(PoolJob::id)
                    .toList();
        });
    }

    /** Why each of these jobs is kept from the engine, of those that are. */
    public Map<JobId, String> heldBack(List<PoolJob> waiting) {
        return loop.ask(() -> {
            Map<JobId, String> reasons = new HashMap<>();
            waiting.forEach(job -> whyOutside(job.id()).ifPresent(why -> reasons.put(job.id(), why)));
            return reasons;
        });
    }

    /** For a workflow, how far it has come. */
    private Optional<String> whyOutside(JobId id) {
        return Optional.ofNullable(jobs.get(id))
                .flatMap(job -> job.state() == JobState.RUNNING
                        ? components.workflows().progressOf(job)
                        : components.lifecycle().whyHeldBack(job));
    }

    /** Takes a submission through a pool of its own, which stores nothing and runs nothing, so that its code is loaded. */
    public void warmUp(Submission submission) {
        try (Database scratch = Database.inMemory()) {
            Backend idle = new Backend() {
                @Override
                public void connect(String account, Listener listener) {}

                @Override
                public void close() {}
            };
            Pool scratchPool = new Pool(
                    new Setup(
                            JobStore.inMemory(scratch),
                            idle,
                            setup.stager(),
                            setup.machine(),
                            setup.users(),
                            setup.flocking(),
                            setup.log()),
                    HostPolicy.DEFAULT);
            submission.check();
            scratchPool
                    .components
                    .submissions()
                    .accept(
                            submission,
                            setup.users().administrator(),
                            setup.users().administrator(),
                            Instant.now());
            scratchPool.components.dispatcher().round(Instant.now());
        }
    }

    /** Why each of these jobs waits. Empty if the loop is too busy to say at once. */
    public Map<JobId, String> reasons(List<JobId> ids, Duration patience) {
        return loop.askLater(() -> {
                    Map<JobId, String> reasons = new HashMap<>();
                    for (JobId id : ids) {
                        whyOutside(id)
                                .or(() -> components.engine().reason(id).map(PoolVocabulary.WORDS::messageOf))
                                .or(() -> Optional.ofNullable(storeFailure))
                                .ifPresent(reason -> reasons.put(id, reason));
                    }
                    return reasons;
                })
                .completeOnTimeout(Map.of(), patience.toMillis(), TimeUnit.MILLISECONDS)
                .join();
    }

    /** How many unfinished jobs are in each state. It does not wait for the loop. */
    public Map<JobState, Integer> counts() {
        Map<JobState, Integer> counts = new EnumMap<>(JobState.class);
        Stream.of(JobState.values())
                .filter(state -> !state.isFinal())
                .forEach(state -> counts.put(state, jobs.count(state)));
        counts.values().removeIf(count -> count == 0);
        return counts;
    }

    /** The unfinished jobs in order of id. */
    public List<PoolJob> unfinished() {
        return loop.ask(() -> List.copyOf(jobs.all()));
    }

    /**
     * The unfinished jobs, for a submission's forecast.
     *
     * @throws InputException if it comes after a job that is not known or has not succeeded
     */
    public List<PoolJob> unfinishedFor(Submission submission) {
        return loop.ask(() -> {
            components.submissions().checkAfter(submission);
            for (Prerequisite other : submission.after()) {
                setup.store()
                        .records()
                        .firstUnsuccessful(other.id())
                        .filter(failed -> other.kind() == Prerequisite.Kind.SUCCESS)
                        .ifPresent(failed -> {
                            throw new InputException("--after: " + failed
                                    + " did not succeed, so these jobs would fail without running");
                        });
            }
            return List.copyOf(jobs.all());
        });
    }

    /** The job and the members of its gang, of those that are kept from the engine, each with what blocks it. */
    public List<Task> outside(JobId id) {
        return loop.ask(() -> {
            PoolJob asked = jobs.get(id);
            List<Task> outside = new ArrayList<>();
            for (PoolJob job : asked != null && asked.isInGang() ? jobs.submissionOf(id) : jobs.within(id)) {
                // A held job has no place under its sweep's cap, and would get one on its release.
                Optional<String> blocker = job.state() == JobState.WAITING
                        ? components.lifecycle().whyHeldBack(job)
                        : job.state() == JobState.HELD
                                ? components.dependencies().holdsBack(job)
                                : Optional.empty();
                if (job.state() == JobState.HELD || blocker.isPresent()) {
                    outside.add(TaskTranslator.withBlockers(components.engine().taskOf(job), job, blocker));
                }
            }
            return outside;
        });
    }

    /** The follower gets the engine on the loop. */
    public void follow(Consumer<Engine> follower) {
        loop.execute(() -> components.engine().showTo(follower));
    }

    /** The listener hears on the loop of each job that is held, released, removed or moved. */
    public void report(BiConsumer<String, String> listener) {
        loop.execute(() -> commands.report(listener));
    }

    public void runOnLoop(Runnable message) {
        loop.execute(message);
    }

    /** Waits a while for an account's event logs to hold all that has happened. */
    public void awaitLogs(String account) {
        CompletableFuture<Boolean> written = new CompletableFuture<>();
        loop.execute(() -> components.sessions().of(account).whenLogsWritten(() -> written.complete(true)));
        written.completeOnTimeout(false, LOG_PATIENCE.toMillis(), TimeUnit.MILLISECONDS)
                .join();
    }

    public boolean isAlive() {
        return loop.isResponsive();
    }

    public boolean isReady() {
        return isAlive() && storeFailure == null;
    }

    public void bindTo(MeterRegistry registry) {
        FunctionTimer.builder(
                        "dunlin.round",
                        this,
                        pool -> pool.rounds.sum(),
                        pool -> pool.roundNanos.doubleValue(),
                        TimeUnit.NANOSECONDS)
                .description("Rounds of the engine, with the storing of their decisions")
                .register(registry);
        FunctionCounter.builder("dunlin.audit.repairs", components.executions(), LocalExecutions::strayCount)
                .description("Processes that a supervisor was found to run for no running job, and that were stopped")
                .register(registry);
        for (JobState state : JobState.values()) {
            if (state.isFinal()) {
                FunctionCounter.builder("dunlin.jobs.ended", jobs, all -> all.count(state))
                        .tag("state", state.word())
                        .register(registry);
            } else {
                Gauge.builder("dunlin.jobs", jobs, all -> all.count(state))
                        .tag("state", state.word())
                        .register(registry);
            }
        }
    }

    private @Nullable Instant step(Instant now) {
        long began = System.nanoTime();
        try {
            // Nothing more is decided while what has been decided cannot be stored.
            if (storeFailure != null) {
                jobs.save(true);
                storeFailure = null;
                setup.log().accept("the database can be written again");
            }
            return Loop.earlier(components.dispatcher().round(now), jobs.sync(now));
        } catch (PoolException failure) {
            if (storeFailure == null) {
                setup.log().accept("no job starts while " + failure.getMessage());
            }
            storeFailure = failure.getMessage();
            return now.plus(RETRY);
        } finally {
            rounds.increment();
            roundNanos.add(System.nanoTime() - began);
        }
    }
}
