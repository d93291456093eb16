package dev.dunlin.engine;

import static dev.dunlin.engine.TestHost.cores;
import static dev.dunlin.engine.TestHost.job;
import static dev.dunlin.engine.TestHost.seconds;
import static dev.dunlin.engine.TestHost.task;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dunlin.engine.cluster.Job;
import dev.dunlin.engine.cluster.Node;
import dev.dunlin.engine.cluster.Reservation;
import dev.dunlin.engine.cluster.Shape;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.constraints.Constraint;
import dev.dunlin.engine.constraints.NodeScope;
import dev.dunlin.engine.constraints.NodeSelector;
import dev.dunlin.engine.constraints.Preference;
import dev.dunlin.engine.policy.Policy;
import dev.dunlin.engine.why.HostVocabulary;
import dev.dunlin.engine.why.WhyService;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Nodes are named for their block and rack, such as {@code a1-0}, and take one task of a core each. */
class TopologyTest {
    private final TestHost host = new TestHost(Policy.DEFAULT.withTopology(List.of("block", "rack")));

    @Test
    void aGangTakesTheTightestRackThatHoldsIt() {
        racks("a1", 6, "a2", 2, "b1", 4, "b2", 3);

        start(4, gang(4));

        assertThat(racksOf("gang")).containsExactly(Map.entry("b1", 4L));
    }

    @Test
    void aGangTooLargeForARackTakesTheBlockInWhichItSpansFewest() {
        racks("a1", 2, "a2", 2, "a3", 2, "b1", 4, "b2", 3, "b3", 2, "b4", 1);

        start(6, gang(6));

        assertThat(racksOf("gang")).containsOnly(Map.entry("b1", 4L), Map.entry("b3", 2L));
    }

    @Test
    void aGangWithoutGpusKeepsOffATighterRackThatHasThem() {
        racks("a1", 6);
        IntStream.range(0, 2)
                .forEach(index -> host.apply(new Event.NodeUpdated(
                        Node.of("a2-" + index, cores(1).request().with("gpu", 8))
                                .withLabel("block", "a")
                                .withLabel("rack", "2"))));

        start(2, gang(2));

        assertThat(racksOf("gang")).containsOnlyKeys("a1");
    }

    @Test
    void aLeaderOnANodeInNoRackLeavesTheWorkersTogether() {
        racks("a1", 2, "a2", 2, "b1", 1, "b2", 4);
        host.node("head", cores(1), "pool", "cpu");

        submit("leader", 1, gang(5), cores(1).requiring(new Constraint.OnNodes(NodeSelector.named("head"))));
        submit("worker", 4, gang(5), cores(1));
        host.settle();

        assertThat(racksOf("worker")).containsExactly(Map.entry("b2", 4L));
    }

    @Test
    void aGangTooLargeForABlockSpansAsFewAsItCan() {
        racks("a1", 1, "b1", 2, "b2", 2, "c1", 3, "d1", 2);

        start(6, gang(6));

        assertThat(racksOf("gang")).containsOnlyKeys("b1", "b2", "d1");
    }

    @Test
    void racksOfOneNameInTwoBlocksAreTwoRacks() {
        racks("a1", 2, "b1", 2);

        start(3, gang(3).withTopology("rack", "", ""));

        assertThat(host.running).isEmpty();
        assertThat(host.reason("gang-0").message())
                .contains("in one rack and 2 would fit", "2 nodes are outside the rack")
                .doesNotContain("block");
    }

    @Test
    void aGangWithSlicesIsToldOfItsOwnLabelThatNoNodeHas() {
        racks("a1", 2);
        host.submit(
                2,
                Task.of("gang", cores(1).withLabel(Job.Gang.SLICE, "0"))
                        .inJob(job("gang").asGang(gang(2).withTopology("blok", "", "rack"))));
        host.settle();

        assertThat(host.reason("gang-0").message()).contains("2 nodes lack the label blok");
    }

    @Test
    void aGangThatRequiresABlockWaitsForOneAndPrefersARack() {
        racks("a1", 2, "a2", 2, "b1", 3);
        start(5, gang(5).withTopology("block", "rack", ""));
        assertThat(host.running).isEmpty();

        racks("b2", 2, "b3", 1, "b4", 1);
        host.settle();

        assertThat(racksOf("gang")).containsOnlyKeys("b1", "b2");
    }

    @Test
    void aGangLeavesRoomForItsMembersBeyondTheMinimum() {
        racks("a1", 2, "a2", 4, "a3", 6);

        start(4, gang(2).withTopology("rack", "", ""));

        assertThat(racksOf("gang")).containsExactly(Map.entry("a2", 4L));
    }

    @Test
    void aStatedPreferenceOutweighsTheLevels() {
        racks("a1", 2, "a2", 1, "b1", 1);
        Shape shape = cores(1).preferring(new Preference.ForNodes(NodeSelector.named("a2-0", "b1-0"), 1));

        host.submit(2, Task.of("gang", shape).inJob(job("gang").asGang(2)));
        host.settle();

        assertThat(host.nodesOf("gang")).containsExactly("a2-0", "b1-0");
    }

    @Test
    void eachSliceStaysInARackAndTheSlicesShareABlock() {
        racks("a1", 3, "a2", 3, "b1", 3, "b2", 2, "b3", 2);

        submitSlices(3, 2, 0);
        host.settle();

        assertThat(slicesOf(3)).containsExactlyInAnyOrder(Set.of("b1"), Set.of("b2"), Set.of("b3"));
    }

    @Test
    void slicesThatFitNoRacksWaitThoughTheNodesAddUp() {
        racks("a1", 3, "a2", 1);

        submitSlices(2, 2, 0);
        host.settle();

        assertThat(host.running).isEmpty();
        assertThat(host.reason("slice0-0").message())
                .contains("4 tasks to start together, with each slice in one rack, and 3 would fit");
    }

    @Test
    void slicesPreemptRackByRack() {
        racks("a1", 3, "a2", 2, "a3", 1);
        Stream.of("a1-0", "a1-1", "a2-0").forEach(node -> host.run(1, task("low", cores(1)), node));

        submitSlices(2, 2, 1);
        host.settle();

        assertThat(slicesOf(2)).containsExactlyInAnyOrder(Set.of("a1"), Set.of("a2"));
        assertThat(host.victims()).hasSize(2);
    }

    @Test
    void slicesReserveRacksThatComeFreeAndStartThere() {
        racks("a1", 2, "a2", 2, "a3", 1);
        host.run(1, task("soon", cores(1)).lasting(seconds(10)), "a1-0");

        submitSlices(2, 2, 0);
        assertThat(host.round().reservations())
                .singleElement()
                .extracting(Reservation::start)
                .isEqualTo(Instant.ofEpochSecond(10));
        host.pass(10);

        assertThat(slicesOf(2)).containsExactlyInAnyOrder(Set.of("a1"), Set.of("a2"));
    }

    @Test
    void nobodyIsEvictedOnlyToKeepAGangClose() {
        racks("a1", 2, "b1", 1, "b2", 1);
        Stream.of("a1-0", "a1-1", "b2-0").forEach(node -> host.run(1, task("low", cores(1)), node));
        racks("c1", 1);

        host.submit(3, Task.of("gang", cores(1)).inJob(job("gang").asGang(3)).withPriority(1));
        host.settle();

        assertThat(host.count("gang")).isEqualTo(3);
        assertThat(host.victims()).hasSize(1);
    }

    @Test
    void eachRoleGetsItsMinimumBeforeAnyGetsMore() {
        racks("a1", 5);
        Job.Gang gang = gang(5).withRoles(List.of(new Job.Role("server", 2, "", false)));
        submit("worker", 6, gang, cores(1));
        host.settle();
        assertThat(host.reason("worker-0").message()).isEqualTo("its gang needs 2 tasks in the role server and has 0");

        submit("server", 2, gang, cores(1));
        host.settle();

        assertThat(List.of(host.count("server"), host.count("worker"))).containsExactly(2, 3);
    }

    @Test
    void aPreemptorTakesASpareWorkerAndNotTheOnlyServer() {
        racks("a1", 3);
        Job.Gang gang = gang(2).withRoles(List.of(new Job.Role("server", 1, "", false)));
        submit("worker", 2, gang, cores(1));
        submit("server", 1, gang, cores(1));
        host.settle();

        host.submit(1, task("high", cores(1)).withPriority(1));
        host.settle();

        assertThat(host.victims()).singleElement().asString().startsWith("worker");
    }

    @Test
    void anExemptLeaderRunsOutsideTheRackAndARoleKeepsToItsOwn() {
        racks("a1", 2, "a2", 2, "a3", 1);
        host.apply(new Event.NodeUpdated(Node.of("cpu", cores(4).request())));
        Job.Gang gang = gang(5).withTopology("block", "", "")
                .withRoles(List.of(
                        new Job.Role("leader", 1, "", true),
                        new Job.Role("prefill", 2, "rack", false),
                        new Job.Role("decode", 2, "rack", false)));
        submit("leader", 1, gang, cores(4));
        submit("prefill", 2, gang, cores(1));
        submit("decode", 2, gang, cores(1));

        host.settle();

        assertThat(host.nodesOf("leader")).containsExactly("cpu");
        assertThat(List.of(racksOf("prefill").keySet(), racksOf("decode").keySet()))
                .containsExactlyInAnyOrder(Set.of("a1"), Set.of("a2"));
    }

    @ParameterizedTest(name = "the leader is exempt: {0}, and has a rack of its own: {1}")
    @CsvSource({"false, false", "true, false", "false, true", "true, true"})
    void workersInARackStartWithTheLeaderThatTheyMustBeNear(boolean exempt, boolean ownRack) {
        racks("a1", 1, "b2", 3);
        Job.Gang gang = gang(3).withTopology("block", "", "")
                .withRoles(List.of(
                        new Job.Role("leader", 1, ownRack ? "rack" : "", exempt),
                        new Job.Role("worker", 2, "rack", false)));
        submit(
                "worker",
                2,
                gang,
                cores(1).requiring(new Constraint.Affinity(TestCluster.ofApp("leader"), List.of("block"))));
        submit("leader", 1, gang, cores(1).withLabel("app", "leader"));
        host.settle();

        assertThat(host.running.values()).containsExactlyInAnyOrder("b2-0", "b2-1", "b2-2");
    }

    @Test
    void slicesThatSpreadOverRacksGetOneEach() {
        racks("a1", 4, "a2", 4);
        Job job = job("gang").asGang(gang(4).withTopology("", "", "rack"));
        Shape shape = cores(1).withLabel("app", "gang")
                .requiring(new Constraint.Spread(TestCluster.ofApp("gang"), "rack", 1, 1, NodeScope.EVERY_NODE));
        Stream.of("0", "1")
                .forEach(slice -> host.submit(
                        2,
                        Task.of("slice" + slice, shape.withLabel(Job.Gang.SLICE, slice))
                                .inJob(job)));
        host.settle();

        assertThat(slicesOf(2)).containsExactlyInAnyOrder(Set.of("a1"), Set.of("a2"));
    }

    @Test
    void aRoleThatFitsNoRackIsNamedAndOfferedMore() {
        racks("a1", 2, "a2", 2);
        submit("worker", 3, gang(3).withRoles(List.of(new Job.Role("worker", 3, "rack", false))), cores(1));
        host.settle();

        assertThat(host.reason("worker-0").message()).contains("with the role worker in one rack");
        assertThat(new WhyService(host.engine.copy(), Instant.EPOCH, HostVocabulary.PLAIN)
                        .remedies("worker-0", () -> true))
                .anyMatch(remedy -> remedy.message().equals("let the role worker span more than one rack"));
    }

    @Test
    void tasksAreMovedWhereALeaderCanHaveItsWorkersNear() {
        host.apply(new Event.PolicyChanged(host.engine.snapshot().policy().withConsolidation(true)));
        for (String node : List.of("a0", "a1", "b0", "b1")) {
            host.apply(new Event.NodeUpdated(Node.of(
                            node,
                            node.endsWith("0")
                                    ? cores(1).request()
                                    : TestHost.gpus(4).request())
                    .withLabel("block", node.substring(0, 1))
                    .withLabel("rack", "1")));
        }
        host.run(1, task("pinned", TestHost.gpus(1)), "a1");
        host.run(1, task("small", TestHost.gpus(1)).marked(Task.Mark.MOVABLE).marked(Task.Mark.SERVICE), "b1");
        submit("leader", 1, gang(2), cores(1).withLabel("app", "leader"));
        submit(
                "worker",
                1,
                gang(2),
                TestHost.gpus(4).requiring(new Constraint.Affinity(TestCluster.ofApp("leader"), List.of("block"))));
        host.settle();

        assertThat(host.running).containsEntry("leader-0", "b0").containsEntry("worker-0", "b1");
    }

    @Test
    void singleTasksFillOneRackBeforeTheyOpenAnother() {
        for (int index = 0; index < 6; index++) {
            host.apply(new Event.NodeUpdated(
                    Node.of("a" + index % 2 + "-" + index, cores(2).request()).withLabel("rack", "r" + index % 2)));
        }

        for (int index = 0; index < 6; index++) {
            host.submit(1, task("single", cores(1)));
            host.settle();
        }

        assertThat(racksOf("single")).hasSize(1);
    }

    /** Takes a rack's name and its number of nodes in turn. */
    private void racks(Object... namesAndSizes) {
        for (int at = 0; at < namesAndSizes.length; at += 2) {
            String rack = (String) namesAndSizes[at];
            IntStream.range(0, (Integer) namesAndSizes[at + 1])
                    .forEach(index -> host.apply(new Event.NodeUpdated(Node.of(rack + "-" + index, cores(1).request())
                            .withLabel("block", rack.substring(0, 1))
                            .withLabel("rack", rack.substring(1)))));
        }
    }

    private static Job.Gang gang(int minimum) {
        return new Job.Gang(minimum, "");
    }

    private void start(int members, Job.Gang gang) {
        host.submit(members, Task.of("gang", cores(1)).inJob(job("gang").asGang(gang)));
        host.settle();
    }

    private void submit(String role, int members, Job.Gang gang, Shape shape) {
        host.submit(
                members,
                Task.of(role, shape.withLabel(Job.Gang.ROLE, role))
                        .inJob(job("gang").asGang(gang)));
    }

    private void submitSlices(int slices, int size, int priority) {
        Job job = job("gang").asGang(gang(slices * size).withTopology("", "", "rack"));
        for (int slice = 0; slice < slices; slice++) {
            host.submit(
                    size,
                    Task.of("slice" + slice, cores(1).withLabel(Job.Gang.SLICE, "s" + slice))
                            .inJob(job)
                            .withPriority(priority));
        }
    }

    private List<Set<String>> slicesOf(int slices) {
        return IntStream.range(0, slices)
                .mapToObj(slice -> racksOf("slice" + slice).keySet())
                .toList();
    }

    private Map<String, Long> racksOf(String name) {
        return host.nodesOf(name).stream()
                .collect(Collectors.groupingBy(node -> node.substring(0, 2), Collectors.counting()));
    }
}
