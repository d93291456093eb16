package dev.dunlin.pool.lifecycle;

import dev.dunlin.classad.Matchmaker;
import dev.dunlin.engine.Decisions;
import dev.dunlin.engine.Engine;
import dev.dunlin.engine.Event;
import dev.dunlin.engine.cluster.Job;
import dev.dunlin.engine.cluster.Node;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.constraints.Taint;
import dev.dunlin.engine.policy.LoadPolicy;
import dev.dunlin.engine.policy.Policy;
import dev.dunlin.engine.reasons.Reason;
import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.pool.machine.LoadSampler;
import dev.dunlin.pool.machine.Machine;
import dev.dunlin.pool.machine.Users;
import dev.dunlin.pool.translation.AdmissionCheck;
import dev.dunlin.pool.translation.TaskTranslator;
import dev.dunlin.runtime.loop.Loop;
import dev.dunlin.runtime.policy.HostPolicy;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The live engine, with the pool's one node. Anybody on the loop may ask it; only {@link JobLifecycle} changes it. */
public final class PoolEngine {
    private static final Duration CLOCK_TICK = Duration.ofSeconds(1);

    private final Engine engine;
    private final Users users;
    private final ActiveJobs jobs;

    private final LoadSampler loadSampler = new LoadSampler();

    /** The queued jobs whose requirements read the time, for which the node is advertised again each second. */
    private final Set<JobId> readingTime = new HashSet<>();

    private Machine machine;
    private TaskTranslator translator;
    private Node node;
    private boolean cordoned;
    private Instant advertised = Instant.now();

    public PoolEngine(HostPolicy policy, Machine bare, Users users, ActiveJobs jobs) {
        this.users = users;
        this.jobs = jobs;
        machine = bare.under(policy.pool());
        engine = new Engine(policy.engine());
        translator = new TaskTranslator(machine, users::groupsOf, policy.engine());
        node = advertise();
    }

    public Policy policy() {
        return engine.policy();
    }

    public Machine machine() {
        return machine;
    }

    public Node node() {
        return node;
    }

    public TaskTranslator translator() {
        return translator;
    }

    public Task taskOf(PoolJob job) {
        return translator.of(job, jobs.gangMinimumOf(job));
    }

    /** An independent engine in the same state, for trials. */
    public Engine copy() {
        return engine.copy();
    }

    /** Why a queued job waits, if the engine knows. */
    public Optional<Reason> reason(JobId id) {
        return engine.reason(id.toString());
    }

    /** Why the policy would give a job no queue. */
    public Optional<Reason> refusal(Job job) {
        return engine.refusal(job);
    }

    /** Lends the engine to the journal or the console, which observe it and must apply nothing to it. */
    public void showTo(Consumer<Engine> observer) {
        observer.accept(engine);
    }

    /** A check of jobs against the idle machine, under the present policy. */
    public AdmissionCheck newAdmissionCheck() {
        return new AdmissionCheck(policy(), node, translator);
    }

    /** Whether a job could start on this machine if nothing else ran. */
    public boolean couldRunHere(PoolJob job) {
        return newAdmissionCheck().obstacleOf(job).isEmpty();
    }

    /** When the next round is due if no event comes; null if none is. */
    public @Nullable Instant nextRoundAfter(Decisions decisions) {
        return Loop.earlier(
                decisions.nextRound(),
                readingTime.isEmpty() ? null : decisions.time().plus(CLOCK_TICK));
    }

    void apply(Event event) {
        engine.apply(event);
    }

    void submit(PoolJob job, Task task) {
        engine.apply(new Event.TaskSubmitted(task, job.submission().submitted()));
        if (Matchmaker.readsTime(task.shape())) {
            readingTime.add(job.id());
        }
    }

    void dequeued(PoolJob job) {
        readingTime.remove(job.id());
    }

    /** Takes a waiting job out of the engine, if it is in. */
    void withdraw(PoolJob job) {
        if (engine.task(job.id().toString()).isPresent()) {
            engine.apply(new Event.TaskEnded(job.id().toString()));
        }
    }

    void cordon(boolean closed) {
        cordoned = closed;
        node = advertise();
    }

    /** Returns whether the jobs must be described again, because their tasks have changed. */
    boolean setPolicy(HostPolicy policy) {
        boolean otherLabels =
                !policy.engine().labelKeys().equals(engine.policy().labelKeys());
        boolean otherLimits = !policy.pool().concurrencyLimits().equals(machine.concurrencyLimits());
        engine.apply(new Event.PolicyChanged(policy.engine()));
        machine = machine.under(policy.pool());
        translator = new TaskTranslator(machine, users::groupsOf, policy.engine());
        if (otherLimits) {
            node = advertise();
        }
        return otherLabels || otherLimits;
    }

    /** Returns the node without any cordon, since checks of whether a job could ever run use it. */
    private Node advertise() {
        Node open = Matchmaker.advertising(machine.node(), machine.ad(), advertised);
        engine.apply(new Event.NodeUpdated(cordoned ? open.withTaint(Taint.CORDON) : open));
        return open;
    }

    Decisions round(Instant now) {
        if (!readingTime.isEmpty() && now.getEpochSecond() != advertised.getEpochSecond()) {
            advertised = now;
            node = advertise();
        }

        LoadPolicy metering = policy().metering();
        if (metering != null && !machine.runsContainers()) {
            loadSampler
                    .measure(now, metering.interval())
                    .ifPresent(load -> engine.apply(new Event.NodeMeasured(node.name(), now, load)));
        }
        return engine.roundWithoutReasons(now);
    }
}
