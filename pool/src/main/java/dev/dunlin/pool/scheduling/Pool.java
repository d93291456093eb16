package dev.dunlin.pool.scheduling;

import static java.util.Objects.requireNonNull;

import dev.dunlin.console.Monitored;
import dev.dunlin.engine.Event;
import dev.dunlin.engine.cluster.Balance;
import dev.dunlin.engine.cluster.Usage;
import dev.dunlin.engine.policy.Policy;
import dev.dunlin.engine.reasons.Reason;
import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.jobs.JobSpec;
import dev.dunlin.pool.jobs.JobState;
import dev.dunlin.pool.jobs.Origin;
import dev.dunlin.pool.jobs.PoolException;
import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.pool.jobs.Status;
import dev.dunlin.pool.jobs.Submission;
import dev.dunlin.pool.machine.Machine;
import dev.dunlin.pool.store.Database;
import dev.dunlin.pool.store.JobStore;
import dev.dunlin.runtime.backend.Backend;
import dev.dunlin.runtime.input.InputException;
import dev.dunlin.runtime.loop.Loop;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.FunctionTimer;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Collection;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One engine on one loop, with the jobs of a server or of one {@code run}. Any thread may call it. */
public final class Pool implements Monitored {
    /** So many jobs fit in each mebibyte of the heap, with room left for a submission and a listing. */
    private static final int JOBS_PER_MEBIBYTE = 500;

    private static final Duration RETRY = Duration.ofSeconds(1);
    private static final Duration LOG_PATIENCE = Duration.ofSeconds(5);

    /** What a pool is made of. Once it runs, only its loop uses the store. */
    public record Setup(JobStore store, Backend backend, Machine machine, Users users, Consumer<String> log) {}

    /**
     * What has been queued.
     *
     * @param warnings why some of the jobs could not start even on the idle machine
     */
    public record Receipt(long submission, int jobs, List<String> warnings) {}

    /** The engine's accounts at one moment. */
    public record Snapshot(Policy policy, List<Usage> usage, List<Balance> balances, int running) {}

    private final Setup setup;
    private final Loop loop = new Loop();
    private final Dispatcher dispatcher;
    private final LongAdder rounds = new LongAdder();
    private final LongAdder roundNanos = new LongAdder();
    private Policy policy;
    private volatile @Nullable String trouble;
    private volatile boolean ended;

    public Pool(Setup setup, Policy policy) {
        this.setup = setup;
        this.policy = policy;
        dispatcher = new Dispatcher(setup, policy, loop);
    }

    public Machine machine() {
        return setup.machine();
    }

    public Users users() {
        return setup.users();
    }

    /** Makes the calling thread the loop's, until {@link #stop}. */
    public void run() throws InterruptedException {
        try {
            dispatcher.site(setup.users().administrator());
            dispatcher.recover();
            loop.run(this::step);
            dispatcher.book.save(true);
        } finally {
            loop.stop();
            ended = true;
        }
    }

    public void stop() {
        loop.stop();
    }

    public void adopt(Policy newPolicy) {
        loop.post(() -> {
            policy = newPolicy;
            dispatcher.engine.apply(new Event.PolicyChanged(newPolicy));
        });
    }

    /** For a submission whose jobs need its number in their arguments or file names. */
    public long reserve() {
        return ask(() -> setup.store().transaction(true, setup.store()::reserve));
    }

    /** Returns once the jobs are on disk. */
    public Receipt submit(Submission submission, Caller caller) {
        Instant now = Instant.now().truncatedTo(ChronoUnit.MILLIS);
        submission.check();
        String account = setup.users().accountOf(caller.user());
        Receipt receipt = ask(() -> accept(submission, caller.user(), account, now));
        awaitLogs(account);
        return receipt;
    }

    /**
     * Returns the jobs that it has changed, once that is on disk.
     *
     * @param ids null for all of the caller's
     */
    public List<JobId> act(Action action, @Nullable List<JobId> ids, String queue, Caller caller) {
        return ask(() -> {
            List<PoolJob> jobs =
                    select(ids, caller).stream().filter(action::appliesTo).toList();
            if (action == Action.MOVE) {
                move(jobs, queue);
            } else {
                JobState target = action == Action.HOLD
                        ? JobState.HELD
                        : action == Action.REMOVE ? JobState.REMOVED : JobState.WAITING;
                String reason = action == Action.RELEASE ? "" : target.word() + " by " + caller.user();
                // Latest first, so that a dependent job that is named too is removed before it can fail.
                for (int index = jobs.size() - 1; index >= 0; index--) {
                    Optional.ofNullable(dispatcher.book.get(jobs.get(index).id()))
                            .ifPresent(job -> dispatcher.steer(job, target, reason, Launches.graceMillisOf(job)));
                }
            }
            try {
                dispatcher.book.save(true);
            } catch (PoolException full) {
                throw PoolException.failed("done, but a restart would undo it, because " + full.getMessage());
            }
            return jobs.stream().map(PoolJob::id).toList();
        });
    }

    /** Takes a submission through a pool of its own, which stores nothing and runs nothing, so that its code is loaded. */
    public void rehearse(Submission submission) {
        try (Database scratch = Database.inMemory()) {
            Backend idle = new Backend() {
                @Override
                public void connect(String account, Listener listener) {}

                @Override
                public void close() {}
            };
            Pool twin = new Pool(
                    new Setup(JobStore.ofServer(scratch), idle, setup.machine(), setup.users(), setup.log()),
                    Policy.DEFAULT);
            submission.check();
            twin.accept(submission, setup.users().administrator(), setup.users().administrator(), Instant.now());
            twin.dispatcher.round(Instant.now());
        }
    }

    /** Why each of these jobs waits. Empty if the loop is too busy to say at once. */
    public Map<JobId, String> reasons(List<JobId> ids, Duration patience) {
        return post(() -> {
                    Map<JobId, String> reasons = new HashMap<>();
                    for (JobId id : ids) {
                        Optional.ofNullable(dispatcher.book.get(id))
                                .flatMap(job -> dispatcher.dependencies.blocker(job.origin()))
                                .map(blocker -> "it comes after " + blocker)
                                .or(() ->
                                        dispatcher.engine.reason(id.toString()).map(Reason::message))
                                .or(() -> Optional.ofNullable(trouble))
                                .ifPresent(reason -> reasons.put(id, reason));
                    }
                    return reasons;
                })
                .completeOnTimeout(Map.of(), patience.toMillis(), TimeUnit.MILLISECONDS)
                .join();
    }

    /** Of its unfinished jobs, without asking the loop. */
    public Map<JobState, Integer> counts() {
        Map<JobState, Integer> counts = new EnumMap<>(JobState.class);
        Stream.of(JobState.values())
                .filter(state -> !state.isFinal())
                .forEach(state -> counts.put(state, dispatcher.book.count(state)));
        counts.values().removeIf(count -> count == 0);
        return counts;
    }

    public Snapshot snapshot() {
        return ask(() -> new Snapshot(
                policy,
                dispatcher.engine.usage(),
                dispatcher.engine.balances(),
                dispatcher.book.count(JobState.RUNNING)));
    }

    /** Waits a while for an account's event logs to hold all that has happened. */
    public void awaitLogs(String account) {
        CompletableFuture<Boolean> written = new CompletableFuture<>();
        loop.post(() -> dispatcher.site(account).whenLogsWritten(() -> written.complete(true)));
        written.completeOnTimeout(false, LOG_PATIENCE.toMillis(), TimeUnit.MILLISECONDS)
                .join();
    }

    @Override
    public boolean isAlive() {
        return loop.isResponsive();
    }

    @Override
    public boolean isReady() {
        return isAlive() && trouble == null;
    }

    @Override
    public void bindTo(MeterRegistry registry) {
        FunctionTimer.builder(
                        "dunlin.round",
                        this,
                        pool -> pool.rounds.sum(),
                        pool -> pool.roundNanos.doubleValue(),
                        TimeUnit.NANOSECONDS)
                .description("Rounds of the engine, with the storing of their decisions")
                .register(registry);
        for (JobState state : JobState.values()) {
            if (state.isFinal()) {
                FunctionCounter.builder("dunlin.jobs.ended", dispatcher, all -> all.book.count(state))
                        .tag("state", state.word())
                        .register(registry);
            } else {
                Gauge.builder("dunlin.jobs", dispatcher, all -> all.book.count(state))
                        .tag("state", state.word())
                        .register(registry);
            }
        }
    }

    private @Nullable Instant step(Instant now) {
        long began = System.nanoTime();
        try {
            // Nothing more is decided while what has been decided cannot be stored.
            if (trouble != null) {
                dispatcher.book.save(true);
                trouble = null;
                setup.log().accept("the database can be written again");
            }
            return Loop.earlier(dispatcher.round(now), dispatcher.book.sync(now));
        } catch (PoolException failure) {
            if (trouble == null) {
                setup.log().accept("no job starts while " + failure.getMessage());
            }
            trouble = failure.getMessage();
            return now.plus(RETRY);
        } finally {
            rounds.increment();
            roundNanos.add(System.nanoTime() - began);
        }
    }

    private Receipt accept(Submission submission, String owner, String account, Instant now) {
        long room = JOBS_PER_MEBIBYTE * (Runtime.getRuntime().maxMemory() >> 20)
                - dispatcher.book.all().size();
        if (submission.jobs().size() > room) {
            throw PoolException.failed("nothing was queued, because the pool's memory has room for only "
                    + Math.max(0, room) + " more jobs");
        }
        for (JobId id : submission.after()) {
            setup.store().records().require(id);
            if (setup.store().records().belongsToARun(id)) {
                throw new InputException("--after: " + id + " belongs to a dunlin run, not to the server");
            }
        }
        Trial trial = new Trial(policy, dispatcher.node(), dispatcher.tasks);
        BiFunction<Origin, Integer, PoolJob> jobAt = (origin, index) -> {
            JobSpec spec = submission.common().with(submission.jobs().get(index));
            boolean held = spec.handling().held();
            Status status = new Status(
                    held ? JobState.HELD : JobState.WAITING,
                    new Status.Route(spec.handling().queue(), ""),
                    held ? "submitted on hold" : "",
                    0,
                    null,
                    null);
            PoolJob job = new PoolJob(new JobId(origin.number(), index), origin, spec, status);
            return job.with(status.with(trial.route(job)));
        };
        Origin draft = new Origin(0, owner, account, now, submission.after(), submission.gangSize());
        IntStream.range(0, submission.jobs().size()).forEach(index -> trial.add(jobAt.apply(draft, index)));
        List<String> obstacles = trial.obstacles();
        if (submission.attended() && !obstacles.isEmpty()) {
            throw new InputException("a job could never run on this machine: " + obstacles.get(0));
        }
        List<PoolJob> jobs;
        try {
            jobs = dispatcher.book.insert(submission, owner, account, now, jobAt);
        } catch (PoolException failure) {
            throw PoolException.failed("nothing was queued, because " + failure.getMessage());
        }
        dispatcher.admit(jobs);
        return new Receipt(jobs.get(0).id().submission(), jobs.size(), obstacles);
    }

    /** In order of id. */
    private Collection<PoolJob> select(@Nullable List<JobId> ids, Caller caller) {
        if (ids == null) {
            return dispatcher.book.all().stream()
                    .filter(job -> job.origin().owner().equals(caller.user()))
                    .toList();
        }
        Map<JobId, PoolJob> jobs = new TreeMap<>();
        for (JobId id : ids) {
            caller.requireOwnerOf(setup.store().records().require(id));
            dispatcher.book.within(id).forEach(job -> jobs.put(job.id(), job));
            if (dispatcher.book.within(id).isEmpty()
                    && setup.store().records().belongsToARun(id)
                    && setup.store().records().firstUnfinished(id).isPresent()) {
                throw PoolException.failed(id + " belongs to a dunlin run, not to the server; interrupt that command");
            }
        }
        return jobs.values();
    }

    private void move(List<PoolJob> jobs, String queue) {
        Trial trial = new Trial(policy, dispatcher.node(), dispatcher.tasks);
        Function<PoolJob, Status.Route> routeOf =
                job -> trial.route(job.with(job.status().with(new Status.Route(queue, ""))));
        jobs.stream()
                .filter(job -> job.origin().gangSize() > 0)
                .collect(Collectors.groupingBy(job -> job.id().submission(), Collectors.counting()))
                .forEach((number, named) -> {
                    if (named
                            < dispatcher.book.within(JobId.whole(number)).stream()
                                    .filter(Action.MOVE::appliesTo)
                                    .count()) {
                        throw new InputException("a gang moves as a whole; name " + number);
                    }
                });
        List<Status.Route> routes = jobs.stream().map(routeOf).toList();
        for (int index = 0; index < jobs.size(); index++) {
            dispatcher.move(jobs.get(index), routes.get(index));
        }
    }

    private <T> T ask(Supplier<T> question) {
        CompletableFuture<T> answer = post(question);
        try {
            while (true) {
                try {
                    return answer.get(RETRY.toMillis(), TimeUnit.MILLISECONDS);
                } catch (TimeoutException busy) {
                    if (ended && !answer.isDone()) {
                        throw new PoolException(PoolException.Kind.UNREACHABLE, "the pool has stopped");
                    }
                }
            }
        } catch (ExecutionException refused) {
            throw (RuntimeException) requireNonNull(refused.getCause());
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            throw new PoolException(PoolException.Kind.UNREACHABLE, "the pool is stopping");
        }
    }

    /** Any other exception is a fault that may have left the state half changed, so it ends the loop. */
    private <T> CompletableFuture<T> post(Supplier<T> question) {
        CompletableFuture<T> answer = new CompletableFuture<>();
        loop.post(() -> {
            try {
                answer.complete(question.get());
            } catch (InputException | PoolException refusal) {
                answer.completeExceptionally(refusal);
            }
        });
        return answer;
    }
}
