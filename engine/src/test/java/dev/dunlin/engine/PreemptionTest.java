package dev.dunlin.engine;

import static dev.dunlin.engine.TestHost.cores;
import static dev.dunlin.engine.TestHost.gang;
import static dev.dunlin.engine.TestHost.guaranteed;
import static dev.dunlin.engine.TestHost.job;
import static dev.dunlin.engine.TestHost.limited;
import static dev.dunlin.engine.TestHost.seconds;
import static dev.dunlin.engine.TestHost.task;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dunlin.engine.Event.BudgetUpdated;
import dev.dunlin.engine.Event.PolicyChanged;
import dev.dunlin.engine.Event.TaskLeaving;
import dev.dunlin.engine.Event.TaskRequeued;
import dev.dunlin.engine.Event.TaskSpared;
import dev.dunlin.engine.cluster.Eviction;
import dev.dunlin.engine.cluster.Node;
import dev.dunlin.engine.cluster.Placement;
import dev.dunlin.engine.cluster.Resources;
import dev.dunlin.engine.cluster.Shape;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.constraints.Constraint;
import dev.dunlin.engine.constraints.Constraint.HostPort;
import dev.dunlin.engine.constraints.NodeScope;
import dev.dunlin.engine.constraints.NodeSelector;
import dev.dunlin.engine.constraints.Preference.ForTasks;
import dev.dunlin.engine.constraints.Selector;
import dev.dunlin.engine.policy.Caps;
import dev.dunlin.engine.policy.Policy;
import dev.dunlin.engine.policy.Queue;
import dev.dunlin.engine.policy.QueueQuota;
import dev.dunlin.engine.policy.ResourceBound;
import dev.dunlin.engine.why.HostVocabulary;
import dev.dunlin.engine.why.WhyService;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PreemptionTest {
    private static final Task HIGH = task("high", cores(4)).withPriority(10);

    private final TestHost host = new TestHost();

    @Test
    void theLowestPrioritiesGoEvenIfMoreOfThemMust() {
        host.nodes(2, cores(4));
        host.run(1, task("middle", cores(4)).withPriority(5), "n0");
        host.run(2, task("low", cores(2)).withPriority(1), "n1");
        host.submit(1, HIGH);

        host.round();

        assertThat(host.victims()).containsExactly("low-0", "low-1");
    }

    @Property(tries = 300, seed = "31")
    void noSmallerSetOfVictimsWouldDo(@ForAll long seed) {
        Random random = new Random(seed);
        TestHost cluster = new TestHost();
        int[][][] sizes = new int[3][7][];
        for (int node = 0; node < sizes.length; node++) {
            Arrays.setAll(sizes[node], task -> new int[] {1 + random.nextInt(8), 1 + random.nextInt(8)});
            int[] sum = sum(sizes[node], -1);
            cluster.node("n" + node, TestCluster.shape(sum[0], sum[1]), "kind", "any");
            for (int[] size : sizes[node]) {
                cluster.run(1, task("low", TestCluster.shape(size[0], size[1])), "n" + node);
            }
        }
        int[] wanted = {4 + random.nextInt(16), 4 + random.nextInt(16)};
        cluster.submit(1, task("high", TestCluster.shape(wanted[0], wanted[1])).withPriority(1));

        cluster.round();

        int fewest = Arrays.stream(sizes)
                .flatMapToInt(node -> IntStream.range(0, 1 << node.length)
                        .filter(subset -> sum(node, subset)[0] >= wanted[0] && sum(node, subset)[1] >= wanted[1]))
                .map(Integer::bitCount)
                .min()
                .orElse(0);
        assertThat(cluster.victims()).hasSize(fewest);
    }

    @Test
    void oneLargeVictimServesSeveralPreemptors() {
        host.nodes(2, cores(4));
        host.run(4, task("small", cores(1)), "n0");
        host.run(1, task("large", cores(4)), "n1");
        host.submit(4, task("high", cores(1)).withPriority(10));

        host.settle();

        assertThat(host.victims()).containsExactly("large-0");
        assertThat(host.count("high")).isEqualTo(4);
    }

    @Test
    void aVictimThatALaterPreemptorMakesNeedlessIsSpared() {
        host.nodes(1, cores(8));
        host.run(1, task("small", cores(1)), "n0");
        host.run(1, task("large", cores(7)).withPriority(1), "n0");
        host.submit(1, task("first", cores(1)).withPriority(20));
        host.submit(1, HIGH);

        host.settle();

        assertThat(host.victims()).containsExactly("large-0");
        assertThat(host.running).containsOnlyKeys("small-0", "first-0", "high-0");
    }

    @Test
    void budgetsAreKeptWhileAnyChoiceKeepsThemAndAreCountedDown() {
        host.nodes(3, cores(4));
        host.apply(new BudgetUpdated("web", 1));
        Stream.of("n0", "n1").forEach(node -> host.run(1, task("web", cores(4)).underBudgets(List.of("web")), node));
        host.run(2, task("middle", cores(2)).withPriority(5), "n2");

        host.submit(2, HIGH);
        host.round();
        assertThat(host.victims()).containsExactly("middle-0", "middle-1", "web-0");

        host.submit(1, HIGH);
        host.round();
        assertThat(host.victims()).contains("web-1");
    }

    @Test
    void aVictimHasItsGracePeriodAndThenIsStoppedUntilItGoes() {
        host.nodes(1, cores(4));
        host.run(1, task("low", cores(4)).withGracePeriod(seconds(20)), "n0");
        host.submit(1, HIGH);

        assertThat(host.round().nextRound()).isEqualTo(Instant.ofEpochSecond(20));
        assertThat(host.reason("high-0").code()).isEqualTo("Preempting");
        for (int second = 1; second <= 50; second++) {
            host.skip(1);
            assertThat(host.round().stops()).hasSize(second == 20 || second == 50 ? 1 : 0);
        }
        assertThat(host.evictions)
                .containsExactly(
                        new Eviction("low-0", "n0", "high-0", Eviction.Cause.PRIORITY, Instant.ofEpochSecond(20)));
    }

    @Test
    void freedRoomAndPortsAreHeldWhileTheOtherVictimsLeave() {
        HostPort port = new HostPort("TCP", 80, HostPort.ANY_ADDRESS);
        host.nodes(1, cores(4));
        host.run(2, task("low", cores(2)), "n0");
        host.submit(1, task("high", cores(4).requiring(port)).withPriority(10));
        host.submit(1, task("listener", cores(0).requiring(port)));
        host.round();

        host.apply(new TaskRequeued("low-0"));
        assertThat(host.round().placements()).isEmpty();
        assertThat(host.reason("low-0").message())
                .isEqualTo("1 node has room, but it is held for another job (high-0, from 1970-01-01T00:00:30Z)");

        host.apply(new TaskRequeued("low-1"));
        assertThat(host.round().placements()).extracting(Placement::task).containsExactly("high-0");
    }

    @Test
    void aStrongerPreemptorTakesHeldRoomBeforeItEvictsAnother() {
        host.nodes(2, cores(4));
        host.run(1, task("low", cores(4)), "n0");
        host.run(1, task("middle", cores(4)).withPriority(10), "n1");
        host.submit(1, HIGH);
        host.round();

        host.submit(1, task("highest", cores(4)).withPriority(20));
        host.round();
        host.end("low-0");
        host.round();

        assertThat(host.victims()).containsExactly("low-0");
        assertThat(host.running).containsOnlyKeys("middle-0", "highest-0");
    }

    @Test
    void aTaskThatIsShuttingDownSparesAVictimUnlessItStays() {
        host.nodes(2, cores(4));
        host.run(1, task("low", cores(4)), "n0");
        host.run(1, task("done", cores(4)).withPriority(50), "n1");
        host.apply(new TaskLeaving("done-0"));
        host.submit(1, HIGH);
        host.round();
        assertThat(host.victims()).isEmpty();

        host.apply(new TaskSpared("done-0"));
        host.round();
        assertThat(host.victims()).containsExactly("low-0");
    }

    @Test
    void marksAndThePolicyCanRuleEvictionOut() {
        host.nodes(2, cores(4));
        host.run(1, task("safe", cores(4)).marked(Task.Mark.NEVER_PREEMPTED), "n0");
        host.run(1, task("low", cores(4)).withPriority(1), "n1");
        host.submit(1, HIGH.marked(Task.Mark.NEVER_PREEMPTS));
        host.submit(1, task("system", cores(4)).withPriority(1).marked(Task.Mark.CRITICAL));
        host.settle();
        host.apply(new PolicyChanged(Policy.DEFAULT.withPreemption(false)));
        host.submit(1, HIGH);
        host.settle();

        assertThat(host.victims()).isEmpty();
    }

    @Test
    void priorityReachesIntoAnotherQueueOnlyAboveItsGuarantee() {
        host.apply(new PolicyChanged(
                Policy.DEFAULT.withQueues(guaranteed("team", 5).withQueues(Queue.named("low")))));
        host.nodes(1, cores(8));
        host.run(4, task("low", cores(2)), "n0");
        host.submit(4, task("high", cores(2)).withPriority(10));

        host.settle();

        assertThat(List.of(host.count("low"), host.count("high"))).containsExactly(3, 1);
    }

    @Test
    void aQueueAtItsLimitMakesRoomUnderItForPriorityAndForAChildsGuarantee() {
        host.apply(new PolicyChanged(Policy.DEFAULT.withQueues(
                limited("team", 4).withQueues(guaranteed("owner", 1), Queue.named("low"), Queue.named("high")))));
        host.nodes(2, cores(16));
        host.run(4, task("low", cores(1)), "n0");
        host.run(1, task("outsider", cores(1)).withPriority(-1), "n1");
        host.submit(2, task("owner", cores(1)));
        host.submit(1, task("high", cores(2)).withPriority(10));

        host.settle();

        assertThat(host.running).containsOnlyKeys("owner-0", "high-0", "low-0", "outsider-0");
    }

    @Test
    void nobodyIsEvictedForAJobThatACapHoldsBack() {
        Queue team = Queue.named("team").withCaps(Caps.NONE.withRunningJobs(1)).withQueues(limited("below", 4));
        host.apply(new PolicyChanged(Policy.DEFAULT.withQueues(team)));
        host.nodes(2, cores(4));
        host.run(1, Task.of("low", cores(4)).inJob(job("low").inQueue("below")), "n0");
        host.submit(1, HIGH.inJob(job("high").inQueue("below")));

        assertThat(host.round().evictions()).isEmpty();
    }

    @Test
    void aGangIsEvictedWholeUnlessItCanSpareMembers() {
        host.nodes(3, cores(4));
        Stream.of("n0", "n1", "n2").forEach(node -> host.run(1, gang("gang", 2, cores(4)), node));

        host.submit(1, HIGH);
        host.settle();
        assertThat(host.victims()).hasSize(1);

        host.submit(1, HIGH);
        host.settle();
        assertThat(host.running).containsOnlyKeys("high-0", "high-1");
    }

    @Test
    void aGuaranteeAndTwoPrioritiesDoNotChaseEachOtherForEver() {
        Queue team = Queue.named("team").withTerms(QueueQuota.NONE.withGuarantee(ResourceBound.of(TestCluster.GPU, 1)));
        host.apply(new PolicyChanged(Policy.DEFAULT.withQueues(team)));
        Shape withGpu = Shape.of(cores(4).request().with(TestCluster.GPU, 1));
        host.nodes(1, withGpu);
        host.run(1, task("outsider", cores(4)).withPriority(3), "n0");
        host.submit(1, Task.of("claimant", withGpu).inJob(job("team")).withPriority(1));
        host.submit(1, Task.of("colleague", cores(4)).inJob(job("team")).withPriority(2));

        host.pass(200);

        assertThat(host.evictions.size()).isBetween(1, 3);
    }

    private static int[] sum(int[][] sizes, int subset) {
        int[] sum = new int[2];
        for (int task = 0; task < sizes.length; task++) {
            sum[0] += (subset >> task & 1) * sizes[task][0];
            sum[1] += (subset >> task & 1) * sizes[task][1];
        }
        return sum;
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void replicasThatPreemptKeepApart(boolean oneAtATime) {
        TestHost host = new TestHost(Policy.DEFAULT);
        host.nodes(3, cores(3));
        List.of("n0", "n1", "n2").forEach(node -> host.run(3, task("low", cores(1)), node));
        Task replica = task(
                        "web",
                        cores(1).withLabel("app", "web")
                                .preferring(new ForTasks(Selector.label("app", "web"), NodeSelector.NAME, -100)))
                .withPriority(5);

        for (int count = 0; count < 3; count++) {
            host.submit(1, replica);
            if (oneAtATime || count == 2) {
                host.round();
            }
        }

        assertThat(host.evictions).extracting(Eviction::node).containsExactlyInAnyOrder("n0", "n1", "n2");
    }

    @Test
    void aSurgeTakesSeveralRoundsWhileOtherWorkStarts() {
        Engine engine = new Engine(Policy.DEFAULT, TestTunings.LARGE_CLUSTER);
        for (int index = 0; index < 20; index++) {
            engine.apply(
                    new Event.NodeUpdated(Node.of("n" + index, TestHost.cores(1).request())));
            engine.apply(new Event.TaskRunning(Task.of("low" + index, TestHost.cores(1)), "n" + index));
            engine.apply(new Event.TaskSubmitted(
                    Task.of("high" + index, TestHost.cores(1)).withPriority(1)));
        }
        engine.apply(new Event.NodeUpdated(Node.of("gpu", TestHost.gpus(1).request())));
        engine.apply(new Event.TaskSubmitted(Task.of("other", TestHost.gpus(1))));

        Decisions round = engine.round(Instant.EPOCH);

        assertThat(round.placements()).extracting(Placement::task).containsExactly("other");
        assertThat(round.evictions().size()).isBetween(1, 19);
        int evicted = round.evictions().size();
        for (int rounds = 0; rounds < 20 && Instant.EPOCH.equals(round.nextRound()); rounds++) {
            round = engine.round(Instant.EPOCH);
            evicted += round.evictions().size();
        }
        assertThat(evicted).isEqualTo(20);
        assertThat(round.nextRound()).isAfter(Instant.EPOCH);
    }

    @Test
    void preemptorsThatFindNoVictimsDoNotUseUpEveryRound() {
        Engine engine = new Engine(Policy.DEFAULT);
        for (int index = 0; index < 100; index++) {
            String node = "n" + index;
            engine.apply(new Event.NodeUpdated(Node.of(node, TestHost.cores(3).request())));
            engine.apply(new Event.TaskRunning(Task.of("low" + index, TestHost.cores(2)), node));
            engine.apply(new Event.TaskRunning(
                    Task.of("db" + index, TestHost.cores(1).withLabel("app", "db"))
                            .withPriority(9),
                    node));
            Shape shy = Shape.of(Resources.of(1_000 + index, 0))
                    .requiring(new Constraint.AntiAffinity(Selector.label("app", "db"), NodeSelector.NAME));
            engine.apply(new Event.TaskSubmitted(Task.of("shy" + index, shy).withPriority(2)));
            engine.apply(new Event.TaskSubmitted(
                    Task.of("high" + index, TestHost.cores(2)).withPriority(1)));
        }

        assertThat(engine.round(Instant.EPOCH).evictions()).hasSize(100);
    }

    @Test
    void aNewcomerDoesNotTakeTheSkewThatAPreemptorHasEvictedFor() {
        TestHost host = new TestHost();
        host.node("roomy", cores(8), "zone", "a");
        host.node("full", cores(1), "zone", "b");
        Shape web = cores(1).withLabel("app", "web");
        host.run(1, task("kept", cores(1)).withPriority(9), "full");
        host.run(1, task("low", web), "roomy");
        host.submit(
                1,
                task(
                                "spread",
                                web.requiring(new Constraint.Spread(
                                        TestCluster.ofApp("web"), "zone", 1, 1, NodeScope.EVERY_NODE)))
                        .withPriority(1));
        host.round();
        host.submit(1, task("newcomer", web));
        host.round();
        host.end("low-0");
        host.settle();

        assertThat(host.victims()).containsExactly("low-0");
        assertThat(host.running).containsKeys("spread-0", "newcomer-0");
    }

    @Test
    void anEarlierPreemptorTakesTheRoomThatALaterOnesVictimsLeaveOver() {
        TestHost host = new TestHost();
        host.nodes(3, cores(8));
        host.run(1, TestHost.gang("gang", 2, cores(8)), "n0");
        host.run(1, TestHost.gang("gang", 2, cores(8)), "n1");
        host.run(1, task("single", cores(8)), "n2");
        host.submit(2, task("high", cores(8)).withPriority(1));
        host.settle();

        assertThat(host.victims()).containsExactly("gang-0", "gang-1");
        assertThat(host.nodesOf("high")).containsExactly("n0", "n1");
    }

    @Test
    void aRemedySaysThatItsEvictionBreaksABudget() {
        TestHost host = new TestHost();
        host.nodes(1, cores(8));
        host.apply(new Event.BudgetUpdated("web", 0));
        host.run(1, task("web", cores(8)).underBudgets(List.of("web")), "n0");
        host.submit(1, task("large", cores(8)));
        host.round();

        assertThat(new WhyService(host.engine.copy(), Instant.EPOCH, HostVocabulary.PLAIN)
                        .remedies("large-0", () -> true))
                .anyMatch(remedy ->
                        remedy.message().endsWith("it then evicts web-0, which breaks the disruption budget web"));
    }

    @Test
    void replicasThatMustSpreadEvictNobodyInVain() {
        TestHost zones = new TestHost(Policy.DEFAULT);
        for (int index = 0; index < 8; index++) {
            zones.node("n" + index, TestHost.cores(1), "zone", "z" + index / 4);
            zones.run(1, TestHost.task("low", TestHost.cores(1)).withPriority(index / 4), "n" + index);
        }
        Shape spread = TestHost.cores(1)
                .withLabel("app", "web")
                .requiring(new Constraint.Spread(TestCluster.ofApp("web"), "zone", 1, 1, NodeScope.EVERY_NODE));
        zones.submit(4, TestHost.task("web", spread).withPriority(5));

        zones.settle();

        assertThat(zones.count("web")).isEqualTo(4);
        assertThat(zones.evictions)
                .filteredOn(eviction -> eviction.preemptor().startsWith("web"))
                .hasSize(4);
    }
}
