package dev.dunlin.engine;

import static dev.dunlin.engine.TestHost.cores;
import static dev.dunlin.engine.TestHost.gang;
import static dev.dunlin.engine.TestHost.gpus;
import static dev.dunlin.engine.TestHost.job;
import static dev.dunlin.engine.TestHost.seconds;
import static dev.dunlin.engine.TestHost.task;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dunlin.engine.Event.JobUpdated;
import dev.dunlin.engine.Event.NodeRemoved;
import dev.dunlin.engine.Event.TaskRequeued;
import dev.dunlin.engine.cluster.Stop;
import dev.dunlin.engine.cluster.Task;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class GangsTest {
    private final TestHost host = new TestHost();

    @Test
    void membersOfDifferentShapesStartTogetherOrNotAtAll() {
        host.nodes(2, cores(4));
        host.submit(1, gang("gang", 3, gpus(1)));
        host.submit(2, gang("gang", 3, cores(4)));

        host.settle();
        assertThat(host.running).isEmpty();
        assertThat(host.reason("gang-1").message())
                .isEqualTo(
                        "its gang needs 3 tasks to start together and 2 would fit: for its member gang-0, needs 1 of gpu; no node has any");

        host.node("gpu", gpus(1), "kind", "gpu");
        assertThat(host.round().placements()).hasSize(3);
    }

    @Test
    void aGangWaitsUntilEnoughMembersAreKnown() {
        host.nodes(1, cores(8));
        host.submit(2, gang("gang", 3, cores(1)));

        host.pass(100);

        assertThat(host.reason("gang-0").message()).isEqualTo("its gang needs 3 tasks and has 2");
    }

    @Test
    void aFinishedMemberThatTheHostTakesOffTheMinimumCountsOnce() {
        host.nodes(1, cores(3));
        host.run(3, gang("gang", 3, cores(1)), "n0");
        host.end("gang-0");
        host.apply(new JobUpdated(TestHost.job("gang").asGang(2)));
        host.submit(1, task("high", cores(2)).withPriority(1));

        host.round();

        assertThat(host.victims()).containsExactly("gang-1", "gang-2");
    }

    @Test
    void twoGangsDoNotSplitTheCluster() {
        host.nodes(4, cores(1));
        for (int member = 0; member < 3; member++) {
            Stream.of("a", "b").forEach(name -> host.submit(1, gang(name, 3, cores(1))));
        }

        host.settle();

        assertThat(List.of(host.count("a"), host.count("b"))).containsExactly(3, 0);
    }

    @Test
    void membersBeyondTheMinimumFollowAsRoomAllowsEvenAfterTheFirstHaveEnded() {
        host.nodes(1, cores(3));
        host.submit(1, gang("gang", 3, cores(9)));
        host.submit(4, gang("gang", 3, cores(1)), seconds(5));

        host.pass(6);

        assertThat(host.starts)
                .containsOnly(
                        Map.entry("gang-1", 0L),
                        Map.entry("gang-2", 0L),
                        Map.entry("gang-3", 0L),
                        Map.entry("gang-4", 5L));
    }

    @Test
    void aGangKeepsToTheSmallestRackThatHoldsItsMinimum() {
        Map.of("tiny", 2, "snug", 3, "roomy", 5)
                .forEach((rack, nodes) ->
                        IntStream.range(0, nodes).forEach(index -> host.node(rack + index, cores(1), "rack", rack)));
        host.submit(6, Task.of("gang", cores(1)).inJob(job("gang").asGang(3, "rack")));

        host.settle();

        assertThat(host.nodesOf("gang")).containsExactly("snug0", "snug1", "snug2");
        assertThat(host.reason("gang-3").message()).contains("7 nodes are outside the rack that it must keep to");
    }

    @Test
    void aGangPreemptsInTheRackWhereItDoesLeastHarm() {
        for (String node : List.of("a0", "a1", "b0", "b1")) {
            host.node(node, cores(2), "rack", node.substring(0, 1));
        }
        host.run(2, task("low", cores(1)), "a0");
        host.run(1, task("other", cores(2)), "b0");
        host.submit(
                2,
                Task.of("gang", cores(2)).inJob(job("gang").asGang(2, "rack")).withPriority(1));

        host.round();

        assertThat(host.victims()).containsExactly("other-0");
    }

    @Test
    void aMemberWhoseFirstBindFailsIsReplacedOrElseItsGangIsStopped() {
        host.nodes(3, cores(1));
        host.submit(2, gang("gang", 2, cores(1)));
        host.round();

        host.apply(new NodeRemoved(host.running.get("gang-0")), new TaskRequeued("gang-0"));
        assertThat(host.round().placements()).hasSize(1);

        host.apply(
                new NodeRemoved(host.running.get("gang-0")),
                new TaskRequeued("gang-0"),
                new Event.GangStartFailed("gang"));
        assertThat(host.round().stops())
                .containsExactly(new Stop("gang-1", host.running.get("gang-1"), Stop.Cause.GANG_BROKEN));
        assertThat(host.evictions).isEmpty();
    }

    @Test
    void aMemberDoesNotEvictItsOwnGang() {
        host.nodes(1, cores(2));
        host.run(2, gang("gang", 3, cores(1)), "n0");
        host.submit(1, gang("gang", 3, cores(1)).withPriority(5));

        assertThat(host.round().evictions()).isEmpty();
    }

    @Test
    void membersThatAreMadeAnewAfterAFailureStartTogetherAgain() {
        host.nodes(2, cores(1));
        host.submit(2, gang("gang", 2, cores(1)));
        host.round();

        for (int member = 0; member < 2; member++) {
            host.end("gang-" + member);
            host.submit(1, gang("gang", 2, cores(1)));
        }
        host.apply(new NodeRemoved("n0"));

        assertThat(host.round().placements()).isEmpty();
    }
}
