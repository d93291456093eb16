package dev.dunlin.engine;

import static dev.dunlin.engine.TestHost.cores;
import static dev.dunlin.engine.TestHost.gpus;
import static dev.dunlin.engine.TestHost.job;
import static dev.dunlin.engine.TestHost.task;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dunlin.engine.cluster.Eviction;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.constraints.Constraint;
import dev.dunlin.engine.constraints.NodeSelector;
import dev.dunlin.engine.policy.Policy;
import dev.dunlin.engine.reasons.Reason;
import dev.dunlin.engine.why.HostVocabulary;
import dev.dunlin.engine.why.WhyService;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Nodes have 4 GPUs, so a small task on each keeps a whole-node task waiting. */
class ConsolidationTest {
    private static final Task SMALL =
            task("small", gpus(1)).marked(Task.Mark.MOVABLE).marked(Task.Mark.SERVICE);
    private static final Task LARGE = task("large", gpus(4));

    private final TestHost host = new TestHost(Policy.DEFAULT.withConsolidation(true));

    @Test
    void theTaskThatLosesLeastMovesAndTheWaitingOneStarts() {
        host.nodes(3, gpus(4));
        for (String node : List.of("n0", "n2", "n1")) {
            host.run(1, SMALL, node);
            host.pass(100);
        }
        host.submit(1, LARGE);

        host.settle();

        assertThat(host.evictions).singleElement().satisfies(move -> {
            assertThat(List.of(move.task(), move.node(), move.preemptor(), move.cause()))
                    .containsExactly("small-2", "n1", "large-0", Eviction.Cause.MOVE);
            assertThat(host.running)
                    .containsEntry("small-2", move.destination())
                    .containsEntry("large-0", "n1");
        });
    }

    @Test
    void nothingMovesByDefaultAndWhyOffersTheMove() {
        host.apply(new Event.PolicyChanged(Policy.DEFAULT));
        fragment(SMALL);

        assertThat(host.evictions).isEmpty();
        assertThat(new WhyService(host.engine.copy(), Instant.EPOCH, HostVocabulary.PLAIN)
                        .remedies("large-0", () -> true))
                .anySatisfy(remedy -> assertThat(remedy.message())
                        .isEqualTo("set consolidation: true in the policy; Dunlin then moves small-0 from n0 to n1"));
    }

    static Stream<Task> staying() {
        return Stream.of(
                SMALL.unmarked(Task.Mark.MOVABLE),
                SMALL.marked(Task.Mark.OPTS_OUT),
                SMALL.marked(Task.Mark.DAEMON),
                SMALL.withPriority(1),
                SMALL.inJob(job("small").asGang(1)),
                SMALL.underBudgets(List.of("spent")),
                SMALL.withShape(
                        gpus(1).requiring(new Constraint.HostPort("TCP", 80, Constraint.HostPort.ANY_ADDRESS))));
    }

    @ParameterizedTest
    @MethodSource("staying")
    void aTaskThatMustStayOrHasNowhereToGoIsNotMoved(Task small) {
        host.apply(new Event.BudgetUpdated("spent", 0));

        fragment(small);

        assertThat(host.evictions).isEmpty();
    }

    @Test
    void aBudgetMustAllowAllTheMovesTogether() {
        host.nodes(2, gpus(4));
        host.apply(new Event.BudgetUpdated("web", 1));
        host.run(2, SMALL.underBudgets(List.of("web")), "n0");
        host.run(2, SMALL.underBudgets(List.of("web")), "n1");
        host.submit(1, LARGE);
        host.settle();
        assertThat(host.evictions).isEmpty();
        assertThat(new WhyService(host.engine.copy(), Instant.EPOCH, HostVocabulary.PLAIN)
                        .explain("large-0")
                        .notes())
                .contains("the disruption budget web lets consolidation move only 1 task at a time");

        host.apply(new Event.BudgetUpdated("web", 2));
        host.settle();

        assertThat(host.running).hasSize(5);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void movesAreTriedBeforeAPreemptorBreaksABudget(int members) {
        host.nodes(2 * members, gpus(4));
        host.apply(new Event.BudgetUpdated("spent", 0));
        for (int node = 0; node < members; node++) {
            host.run(1, task("guarded", gpus(1)).underBudgets(List.of("spent")), "n" + node);
            // The preemptor cannot evict its equals, but may move them.
            host.run(1, SMALL.withPriority(5), "n" + (members + node));
        }
        host.submit(members, LARGE.withPriority(5).inJob(job("large").asGang(members)));

        host.settle();

        assertThat(host.evictions).hasSize(members).allMatch(eviction -> eviction.cause() == Eviction.Cause.MOVE);
        assertThat(host.running).hasSize(3 * members);
    }

    @Test
    void theDestinationIsHeldForAReplacementThatComesLater() {
        host.nodes(2, gpus(4));
        host.run(1, SMALL, "n0");
        host.run(3, task("fixed", gpus(1)), "n1");
        host.submit(1, LARGE);
        host.round();
        host.end("small-0");
        host.submit(1, task("other", gpus(1)));
        host.pass(20);
        assertThat(host.reason("other-0")).isInstanceOf(Reason.RoomHeld.class);

        host.submit(1, SMALL);
        host.settle();

        assertThat(host.running)
                .containsEntry("small-1", "n1")
                .containsEntry("large-0", "n0")
                .doesNotContainKey("other-0");
    }

    @Test
    void theDestinationIsGivenUpIfNoReplacementComesOrTheEvictionIsRefused() {
        host.nodes(2, gpus(4));
        host.run(1, SMALL, "n0");
        host.run(3, task("fixed", gpus(1)), "n1");
        host.submit(1, LARGE);
        host.round();
        Engine refused = host.engine.copy();
        refused.apply(new Event.TaskSpared("small-0"));
        host.end("small-0");

        host.pass(100);

        assertThat(host.round().reservations()).isEmpty();
        Decisions afterRefusal = refused.round(Instant.EPOCH);
        assertThat(afterRefusal.reservations()).isEmpty();
        assertThat(afterRefusal.evictions()).isEmpty();
    }

    @Test
    void aRackIsClearedForAGangOnlyIfAllOfItThenRuns() {
        for (String node : List.of("a0", "a1", "b0", "b1")) {
            host.node(node, gpus(4), "rack", node.substring(0, 1));
            host.run(1, node.endsWith("0") ? SMALL : SMALL.inJob(job(node)).underBudgets(List.of(node)), node);
            host.apply(new Event.BudgetUpdated(node, 0));
        }
        host.submit(2, LARGE.inJob(job("large").asGang(2, "rack")));
        host.settle();
        assertThat(host.evictions).isEmpty();

        host.apply(new Event.BudgetUpdated("b1", 1));
        host.settle();

        assertThat(host.nodesOf("large")).containsExactly("b0", "b1");
        assertThat(host.nodesOf("small")).hasSize(4);
        assertThat(host.evictions).hasSize(2);
    }

    @Test
    void workIsThrownAwayOnlyOnceTheWaitHasCostAsMuch() {
        host.nodes(2, gpus(4));
        Stream.of("n0", "n1").forEach(node -> host.run(1, SMALL.unmarked(Task.Mark.SERVICE), node));
        host.round();
        host.skip(3_600);
        host.submit(1, LARGE);
        host.pass(700);
        assertThat(host.evictions).isEmpty();

        host.pass(200);

        assertThat(host.count("large")).isEqualTo(1);
    }

    @Test
    void aReplacementIsNotMovedAgainForAnHour() {
        host.nodes(2, gpus(4));
        host.run(1, SMALL, "n0");
        host.run(1, task("fixed", gpus(1)), "n1");
        host.submit(1, LARGE);
        host.round();
        host.end("small-0");
        host.skip(1);
        host.submit(1, SMALL);
        host.settle();
        Stream.of("large-0", "fixed-0").forEach(host::end);
        host.run(1, task("fixed", gpus(1)), "n0");
        host.submit(1, LARGE);
        host.settle();
        assertThat(host.evictions).hasSize(1);

        host.skip(3_600);
        host.settle();

        assertThat(host.running).containsEntry("large-1", "n1");
    }

    @Test
    void movesAreBoundedInRateAndGoOnLater() {
        host.nodes(200, gpus(4));
        IntStream.range(0, 200).forEach(node -> host.run(1, SMALL, "n" + node));
        host.submit(100, LARGE);
        host.settle();
        assertThat(host.evictions).hasSize(64);
        assertThat(host.round().nextRound()).isNotNull();

        host.skip(300);
        host.settle();

        assertThat(List.of(host.count("large"), host.count("small"), host.evictions.size()))
                .containsExactly(100, 200, 100);
    }

    @Test
    void aGangGetsOneRackIfThatTakesNoMoreMoves() {
        host.apply(
                new Event.PolicyChanged(Policy.DEFAULT.withConsolidation(true).withTopology(List.of("rack"))));
        for (int node = 0; node < 6; node++) {
            host.node("n" + node, gpus(4), "rack", "r" + node % 3);
            host.run(1, SMALL, "n" + node);
            host.pass(100);
        }

        host.submit(2, LARGE.inJob(TestHost.job("large").asGang(2)));
        host.settle();

        assertThat(host.nodesOf("large")).containsExactly("n2", "n5");
        assertThat(host.evictions).hasSize(2);
    }

    @Test
    void olderTasksThatNoMoveHelpsDoNotKeepALaterOneWaiting() {
        host.node("full", cores(100), "pool", "other");
        host.run(1, task("pinned", cores(100)), "full");
        host.node("idle", cores(100), "pool", "unwanted");
        for (int size = 1; size <= 30; size++) {
            host.submit(
                    1,
                    task(
                                    "hopeless" + size,
                                    cores(size)
                                            .requiring(new Constraint.OnNodes(NodeSelector.labelled("pool", "other"))))
                            .marked(Task.Mark.PATIENT));
        }
        fragment(SMALL);

        assertThat(host.count("large")).isEqualTo(1);
    }

    @Test
    void whyNamesWhatCannotMove() {
        fragment(SMALL.unmarked(Task.Mark.MOVABLE));

        assertThat(new WhyService(host.engine.copy(), Instant.EPOCH, HostVocabulary.PLAIN)
                        .explain("large-0")
                        .notes())
                .contains("consolidation cannot move small-0 and small-1: not marked as movable");
    }

    private void fragment(Task small) {
        host.nodes(2, gpus(4));
        host.run(1, small, "n0");
        host.run(1, small, "n1");
        host.submit(1, LARGE);
        host.settle();
    }
}
