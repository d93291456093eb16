package dev.dunlin.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.dunlin.engine.cluster.Resources;
import dev.dunlin.engine.cluster.Shape;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.constraints.Toleration;
import dev.dunlin.engine.policy.Policy;
import dev.dunlin.engine.reasons.Reason;
import dev.dunlin.engine.why.Estimate;
import dev.dunlin.engine.why.HostVocabulary;
import dev.dunlin.engine.why.Remedy;
import dev.dunlin.engine.why.WhyService;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Asks about the waiting tasks of seeded clusters, and holds each answer against a cluster that lives it out. */
@Tag("slow")
class RandomExplanationsTest {
    private static final int SEEDS = Integer.getInteger("dunlin.seeds", 80);
    private static final int SECONDS = 20;

    /** A cluster that is built from its seed by events alone, and so owes nothing to {@link Engine#copy}. */
    private static final class World implements Engine.Observer {
        final TestHost host = new TestHost(Policy.DEFAULT);
        final RuleChecker rules = new RuleChecker();
        Policy policy;
        Decisions latest;
        boolean changed;

        World(int seed) {
            host.engine.observe(this);
            if (seed % 2 == 0) {
                RandomSharing make = new RandomSharing(new Random(seed));
                host.apply(new Event.PolicyChanged(make.policy()));
                IntStream.range(0, 2 + seed % 5)
                        .forEach(index -> host.apply(new Event.NodeUpdated(make.node("n" + index))));
                for (int second = 0; second < SECONDS; second += 5) {
                    IntStream.range(0, 3).forEach(job -> make.job().forEach(task -> host.submit(1, task)));
                    host.settle();
                    host.skip(5);
                }
            } else {
                RandomEvents events = new RandomEvents(seed, 2 + seed % 5);
                host.apply(new Event.PolicyChanged(RandomEvents.POLICY));
                events.nodes().forEach(host::apply);
                Stream.generate(events::next)
                        .filter(Event.TaskSubmitted.class::isInstance)
                        .limit(25)
                        .forEach(host::apply);
                host.skip(SECONDS);
            }
            host.settle();
        }

        @Override
        public void applied(Event event) {
            // The engine chooses the device of a share that is reported without one.
            rules.apply(
                    event instanceof Event.TaskRunning running
                            ? new Event.TaskRunning(
                                    running.task(),
                                    host.engine.placementOf(running.task().id()).orElseThrow())
                            : event);
            changed = true;
            policy = event instanceof Event.PolicyChanged changed ? changed.policy() : policy;
        }

        @Override
        public void decided(Decisions decisions) {
            latest = decisions;
            changed = false;
            decisions
                    .placements()
                    .forEach(placement -> assertThat(rules.place(placement)).isEmpty());
        }

        /** Lets tasks end on time and victims take their grace, and returns the second at which each task first starts. */
        Map<String, Long> liveOut() {
            Map<String, Long> starts = new HashMap<>();
            Map<String, Long> deadlines = new LinkedHashMap<>();
            for (long second = SECONDS; second < 3_000; host.skip(1), second++) {
                long now = second;
                changed |= second == SECONDS
                        || (latest.nextRound() != null && latest.nextRound().getEpochSecond() <= now);
                while (true) {
                    deadlines.keySet().retainAll(host.running.keySet());
                    deadlines.entrySet().stream()
                            .filter(leaver -> leaver.getValue() <= now)
                            .forEach(leaver -> {
                                host.running.remove(leaver.getKey());
                                host.apply(new Event.TaskRequeued(leaver.getKey()));
                            });
                    deadlines.values().removeIf(deadline -> deadline <= now);
                    if (!changed) {
                        break;
                    }
                    host.round().placements().forEach(placement -> starts.putIfAbsent(placement.task(), now));
                    latest.evictions()
                            .forEach(victim -> deadlines.put(
                                    victim.task(), victim.deadline().getEpochSecond()));
                    latest.stops().forEach(stop -> deadlines.put(stop.task(), now));
                }
            }
            return starts;
        }

        WhyService whyService() {
            return new WhyService(host.engine.copy(), Instant.ofEpochSecond(SECONDS), HostVocabulary.PLAIN);
        }

        List<String> someWaiting() {
            List<String> waiting = new ArrayList<>(rules.waiting());
            Collections.shuffle(waiting, new Random(1));
            return waiting.subList(0, Math.min(3, waiting.size()));
        }
    }

    @Test
    void everyRemedyStartsItsTask() {
        Set<Remedy.Kind> kinds = EnumSet.noneOf(Remedy.Kind.class);
        int asked = 0;
        int helped = 0;
        for (int seed = 0; seed < SEEDS; seed++) {
            World world = new World(seed);
            for (String task : world.someWaiting()) {
                List<Remedy> remedies = world.whyService().remedies(task, () -> true);
                asked++;
                helped += remedies.isEmpty() ? 0 : 1;
                for (Remedy remedy : remedies) {
                    World mended = new World(seed);
                    remedy.events().forEach(mended.host::apply);
                    mended.host.settle();
                    assertThat(mended.rules.placements())
                            .as("seed %d, %s: %s", seed, task, remedy.message())
                            .containsKey(task);
                    kinds.addAll(remedy.kinds());
                }
            }
        }
        System.out.println(helped + " of " + asked + " waiting tasks were offered a remedy");
        assertThat(helped).isGreaterThan(asked * 3 / 4);
        assertThat(EnumSet.complementOf(EnumSet.copyOf(kinds)))
                .isSubsetOf(Remedy.Kind.GATE, Remedy.Kind.MORE_MEMBERS, Remedy.Kind.DURATION, Remedy.Kind.MOVES);
    }

    @Test
    void everyReasonIsTrue() {
        Set<String> codes = new TreeSet<>();
        for (int seed = 0; seed < SEEDS; seed++) {
            World world = new World(seed);
            WhyService whyService = world.whyService();
            // An whyService begins with a round, in which reservations may move.
            world.host.round();
            ReasonChecker checker = checkerOf(world);
            for (String id : world.rules.waiting()) {
                Reason reason = whyService.explain(id).reason();
                assertThatCode(() -> checker.check(world.rules.tasks().get(id), reason))
                        .as("seed %d, %s: %s", seed, id, reason)
                        .doesNotThrowAnyException();
                codes.add(reason.code());
            }
        }
        assertThat(codes)
                .contains(
                        "NeverFits",
                        "NoMatchingNode",
                        "NoRoom",
                        "Conflict",
                        "OverLimit",
                        "GangBlocked",
                        "Reserved",
                        "RoomHeld",
                        "Behind");
    }

    @Test
    void theCheckerNoticesAReasonThatBelongsToAnotherTask() {
        World world = new World(1);
        WhyService whyService = world.whyService();
        Task idle = Task.of("idle", Shape.of(Resources.NONE).tolerating(Toleration.EVERY_TAINT));
        assertThat(world.rules.waiting())
                .isNotEmpty()
                .allSatisfy(id -> assertThatThrownBy(() -> checkerOf(world)
                                .check(idle, whyService.explain(id).reason()))
                        .isInstanceOf(AssertionError.class));
    }

    @Test
    void everyEstimateComesTrueIfNothingElseArrives() {
        Set<Class<?>> kinds = new HashSet<>();
        for (int seed = 0; seed < SEEDS; seed++) {
            World world = new World(seed);
            Map<String, Estimate> estimates = world.whyService().estimates(world.rules.waiting(), () -> true);
            Map<String, Long> starts = world.liveOut();
            for (Map.Entry<String, Estimate> entry : estimates.entrySet()) {
                kinds.add(entry.getValue().getClass());
                Long start = starts.get(entry.getKey());
                String subject = "seed " + seed + ", " + entry;
                if (!(entry.getValue() instanceof Estimate.At at)) {
                    assertThat(start).as(subject).isNull();
                } else if (world.policy.backfill() != Policy.Backfill.CONSERVATIVE) {
                    assertThat(start).as(subject).isEqualTo(at.start().getEpochSecond());
                } else {
                    assertThat(start).as(subject).isLessThanOrEqualTo(at.start().getEpochSecond());
                }
            }
        }
        assertThat(kinds).hasSize(3);
    }

    private static ReasonChecker checkerOf(World world) {
        return new ReasonChecker(world.rules, world.policy, world.latest.reservations(), world.host.engine::queueOf);
    }
}
