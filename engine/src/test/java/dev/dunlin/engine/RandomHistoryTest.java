package dev.dunlin.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dunlin.engine.cluster.Placement;
import dev.dunlin.engine.reasons.Refusal;
import dev.dunlin.engine.reasons.Waiting;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Rounds after random events, judged by {@link RuleChecker}. */
@net.jqwik.api.Tag("slow")
@Tag("slow")
class RandomHistoryTest {
    private static final int ROUNDS = 5;

    @Property(tries = 300, seed = "20")
    void noPlanBreaksAHardConstraintOrLeavesOutATaskThatFits(@ForAll long seed) {
        checkHistory(seed, 2 + Math.floorMod(seed, 9), 20);
    }

    @Property(tries = 2, seed = "21")
    void theSameHoldsAcrossSeveralBlocksOfNodes(@ForAll long seed) {
        checkHistory(seed, 135, 40);
    }

    @Property(tries = 300, seed = "22")
    void aCopyAndARestoredSnapshotGoOnToDecideAsTheOriginalDoes(@ForAll long seed) {
        RandomEvents random = new RandomEvents(seed, 2 + Math.floorMod(seed, 150));
        Engine original = new Engine(RandomEvents.POLICY);
        random.nodes().forEach(original::apply);
        List<Engine> twins = new ArrayList<>();
        for (int round = 0; round < ROUNDS; round++) {
            for (Event event : Stream.generate(random::next).limit(60).toList()) {
                original.apply(event);
                twins.forEach(twin -> twin.apply(event));
            }
            twins.addAll(List.of(original.copy(), Engine.restore(original.snapshot())));
            Decisions decisions = original.round(Instant.EPOCH);
            twins.forEach(twin -> assertThat(twin.round(Instant.EPOCH)).isEqualTo(decisions));
        }
    }

    @Test
    void theCheckerNoticesEveryKindOfBrokenRule() {
        Set<String> noticed = new TreeSet<>();
        for (int seed = 0; seed < 30; seed++) {
            RandomEvents random = new RandomEvents(seed, 3);
            RuleChecker checker = new RuleChecker();
            Stream.generate(random::next).limit(60).forEach(checker::apply);
            random.nodes().forEach(checker::apply);
            checker.waiting()
                    .forEach(task -> noticed.addAll(checker.place(Placement.of(task, "n" + task.length() % 2))));
        }

        assertThat(noticed)
                .contains(
                        "too little cpu",
                        "too little gpu",
                        "attach limit",
                        "taint",
                        "OnNodes",
                        "VolumeTopology",
                        "AntiAffinity",
                        "another task's Apart",
                        "Affinity",
                        "Spread",
                        "HostPort",
                        "Exclusive",
                        "VolumeClaim",
                        "wrong volume for x");
    }

    private static void checkHistory(long seed, int nodes, int eventsPerRound) {
        RandomEvents random = new RandomEvents(seed, nodes);
        Engine engine = new Engine(RandomEvents.POLICY);
        RuleChecker checker = new RuleChecker();
        Consumer<Event> both = ((Consumer<Event>) engine::apply).andThen(checker::apply);
        random.nodes().forEach(both);
        for (int round = 0; round < ROUNDS; round++) {
            Stream.generate(random::next).limit(eventsPerRound).forEach(both);
            checker.waiting()
                    .forEach(task -> assertThat(engine.candidates(task))
                            .as(task)
                            .containsExactlyInAnyOrderElementsOf(checker.candidates(task)));

            Decisions decisions = engine.round(Instant.EPOCH);

            decisions
                    .placements()
                    .forEach(placement -> assertThat(checker.place(placement))
                            .as(placement.toString())
                            .isEmpty());
            checker.waiting()
                    .forEach(task ->
                            assertThat(checker.candidates(task)).as(task).isEmpty());
            assertThat(engine.reasons().keySet()).isEqualTo(Set.copyOf(checker.waiting()));
            assertThat(decisions.waiting().stream().mapToInt(Waiting::tasks).sum())
                    .isEqualTo(checker.waiting().size());
            int nodeCount = engine.snapshot().nodes().size();
            decisions
                    .waiting()
                    .forEach(waiting -> assertThat(waiting.reason().refusals().stream()
                                    .mapToInt(Refusal::nodes)
                                    .sum())
                            .isEqualTo(nodeCount));
            assertThat(engine.usage()).isEqualTo(engine.recount()).isEqualTo(checker.usage());
        }
    }
}
