package dev.dunlin.yarn;

import static java.util.Objects.requireNonNull;

import dev.dunlin.engine.Decisions;
import dev.dunlin.engine.Engine;
import dev.dunlin.engine.Event;
import dev.dunlin.engine.cluster.Placement;
import dev.dunlin.engine.cluster.Reservation;
import dev.dunlin.engine.policy.Policy;
import dev.dunlin.engine.why.HostVocabulary;
import dev.dunlin.runtime.loop.DutyCycle;
import dev.dunlin.runtime.loop.Loop;
import dev.dunlin.yarn.applications.AskTasks;
import dev.dunlin.yarn.applications.AskTranslator;
import dev.dunlin.yarn.applications.DunlinAppAttempt;
import dev.dunlin.yarn.applications.UsageAccounting;
import dev.dunlin.yarn.common.ResourceConverter;
import dev.dunlin.yarn.nodes.DunlinSchedulerNode;
import dev.dunlin.yarn.queues.QueueReport;
import dev.dunlin.yarn.queues.YarnQueue;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import org.apache.hadoop.yarn.server.resourcemanager.RMContext;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;
import org.jspecify.annotations.Nullable;

/**
 * The thread that owns the engine. It holds the scheduler's lock to gather news and to carry decisions out, but not
 * while a round runs, so heartbeats never wait for one.
 */
final class EngineThread {
    /** Heartbeats get the lock between so many grants. */
    private static final int GRANTS_AT_ONCE = 100;

    private static final Duration RECOVERY_POLL = Duration.ofMillis(100);
    private static final long LONGEST_REST_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

    /** Paces the diagnostics and metrics. */
    private static final DutyCycle REPORTING = new DutyCycle(20, Duration.ofSeconds(1));

    final Engine engine = new Engine(Policy.DEFAULT);
    final LongAdder rounds = new LongAdder();
    final LongAdder roundNanos = new LongAdder();
    private final Loop loop;
    private final AtomicBoolean hasEvents;
    private final SchedulerState state;
    private final RMContext context;
    private final Consumer<RMContainer> preempt;
    private Set<DunlinAppAttempt> diagnosed = Set.of();
    private @Nullable Instant roundDue = Instant.MIN;
    private Instant restUntil = Instant.MIN;
    private Instant tickDue = Instant.MIN;

    /** {@code news}: set by whoever wakes the loop. */
    EngineThread(
            Loop loop,
            AtomicBoolean hasEvents,
            SchedulerState state,
            RMContext context,
            Consumer<RMContainer> preempt) {
        this.loop = loop;
        this.hasEvents = hasEvents;
        this.state = state;
        this.context = context;
        this.preempt = preempt;
    }

    /** Runs rounds until the loop is stopped. */
    void run() {
        try {
            loop.run(this::step);
        } catch (InterruptedException stopped) {
            Thread.currentThread().interrupt();
        }
    }

    private Instant step(Instant now) {
        if (now.isBefore(restUntil)) {
            return restUntil;
        }
        List<Event> events = state.ask(() -> {
            state.askTranslator().syncStaleAttempts();
            hasEvents.set(false);
            return state.pendingEvents().takeEvents();
        });
        events.forEach(engine::apply);
        roundDue = events.isEmpty() ? roundDue : now;
        // After a restart, what the NodeManagers have yet to report would look like free room.
        boolean ready = !context.isWorkPreservingRecoveryEnabled() || context.isSchedulerReadyForAllocatingContainers();
        if (ready && roundDue != null && !roundDue.isAfter(now)) {
            round(now);
        }
        if (!events.isEmpty() || !tickDue.isAfter(now)) {
            state.change(() -> publishFree(state.queues().root()));
        }
        if (!tickDue.isAfter(now)) {
            tick(ready);
        }
        return requireNonNull(Loop.earlier(tickDue, ready ? roundDue : now.plus(RECOVERY_POLL)));
    }

    private void round(Instant now) {
        long began = System.nanoTime();
        Decisions decisions = engine.roundWithoutReasons(now);
        long nanos = System.nanoTime() - began;
        rounds.increment();
        roundNanos.add(nanos);
        // Resting as long as a round took lets news gather, so that a burst is placed in few and large batches.
        restUntil = Instant.now().plusNanos(Math.min(nanos, LONGEST_REST_NANOS));
        roundDue = decisions.nextRound();
        List<Placement> placements = decisions.placements();
        for (int start = 0; start < placements.size(); start += GRANTS_AT_ONCE) {
            List<Placement> some = placements.subList(start, Math.min(placements.size(), start + GRANTS_AT_ONCE));
            state.change(() -> some.forEach(state.containers()::grant));
        }
        state.change(() -> {
            decisions
                    .evictions()
                    .forEach(victim ->
                            state.containers().liveOf(victim.task()).ifPresent(state.containers()::markForPreemption));
            decisions
                    .stops()
                    .forEach(stop -> state.containers().liveOf(stop.task()).ifPresent(preempt));
            state.accounting().reserve(chargesOf(decisions.reservations()));
        });
    }

    private Map<String, UsageAccounting.Charge> chargesOf(List<Reservation> reservations) {
        Map<String, UsageAccounting.Charge> charges = new HashMap<>();
        for (Reservation reservation : reservations) {
            for (Placement slot : reservation.placements()) {
                AskTasks group = state.askTranslator().groupOf(slot.task());
                DunlinSchedulerNode schedulerNode = state.nodeSync().named(slot.node());
                if (group != null && schedulerNode != null) {
                    charges.put(
                            slot.task(),
                            new UsageAccounting.Charge(
                                    group.attempt.application,
                                    schedulerNode.getPartition(),
                                    group.ask.size(),
                                    UsageAccounting.Kind.RESERVED));
                }
            }
        }
        return charges;
    }

    private void tick(boolean ready) {
        long began = System.nanoTime();
        Map<DunlinAppAttempt, String> firstTasks = new HashMap<>();
        state.change(() -> {
            state.nodeSync().checkAll();
            state.queues().tidy();
            state.askTranslator()
                    .asking()
                    .forEach(attempt ->
                            AskTranslator.firstTaskOf(attempt).ifPresent(task -> firstTasks.put(attempt, task)));
        });
        state.queues().all().forEach(this::publishFree);
        Map<DunlinAppAttempt, String> reasons = new HashMap<>();
        firstTasks.forEach((attempt, task) -> (ready
                        ? engine.reason(task).map(HostVocabulary.PLAIN.withNoun(YarnHost.NOUN)::messageOf)
                        : Optional.of("the ResourceManager has restarted, and waits for its nodes to report"))
                .ifPresent(reason -> reasons.put(attempt, reason)));
        state.change(() -> diagnose(reasons));
        tickDue = Instant.now().plus(REPORTING.restSince(began));
    }

    private void diagnose(Map<DunlinAppAttempt, String> reasons) {
        reasons.keySet().retainAll(state.askTranslator().asking());
        diagnosed.stream().filter(attempt -> !reasons.containsKey(attempt)).forEach(attempt -> attempt.diagnose(null));
        reasons.forEach((attempt, reason) -> attempt.diagnose(
                (attempt.isWaitingForAMContainer() ? "Its ApplicationMaster waits: " : "It waits for containers: ")
                        + reason));
        diagnosed = reasons.keySet();
    }

    private void publishFree(YarnQueue queue) {
        QueueReport report = queue.report();
        for (String partition : state.queues().capacities().keySet()) {
            queue.getMetrics()
                    .setAvailableResourcesToQueue(
                            partition, report.headroom(partition, null, ResourceConverter.none()));
        }
    }
}
