package dev.dunlin.engine;

import static dev.dunlin.engine.TestHost.cores;
import static dev.dunlin.engine.TestHost.cpu;
import static dev.dunlin.engine.TestHost.job;
import static dev.dunlin.engine.TestHost.task;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dunlin.engine.cluster.Balance;
import dev.dunlin.engine.cluster.Eviction;
import dev.dunlin.engine.cluster.Job;
import dev.dunlin.engine.cluster.Node;
import dev.dunlin.engine.cluster.Owner;
import dev.dunlin.engine.cluster.Shape;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.constraints.Constraint.AntiAffinity;
import dev.dunlin.engine.constraints.Constraint.OnNodes;
import dev.dunlin.engine.constraints.NodeSelector;
import dev.dunlin.engine.policy.Partitions;
import dev.dunlin.engine.policy.Policy;
import dev.dunlin.engine.policy.Queue;
import dev.dunlin.engine.policy.QueueQuota;
import dev.dunlin.engine.policy.ResourceBound;
import dev.dunlin.engine.why.HostVocabulary;
import dev.dunlin.engine.why.WhyService;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class PartitionsTest {
    private static final Shape ON_FAST = cores(1).requiring(new OnNodes(NodeSelector.labelled("pool", "fast")));

    @Test
    void aLimitInOnePartitionSendsTheRestElsewhere() {
        TestHost host = twoPartitions(
                Partitions.Access.OPEN,
                Queue.named("team").withPartition("fast", QueueQuota.NONE.withLimit(ResourceBound.percent(25))));
        host.submit(8, task("team", cores(1)));

        host.settle();

        assertThat(host.nodesOf("team")).containsExactly("fast", "plain", "plain", "plain", "plain");
        assertThat(host.reason("team-7").message())
                .isEqualTo(
                        "the queue team may hold 1 core in the partition fast at a time; this needs 1 on top of the 1 already taken");
        assertThat(host.balance(Balance.Holder.QUEUE, "team", "", "fast").used())
                .isEqualTo(cores(1).request());
    }

    @Test
    void aFixedLimitInThePartitionThatATaskNamesCallsForNoNodesButAPercentageDoes() {
        TestHost host = twoPartitions(
                Partitions.Access.OPEN,
                Queue.named("fixed").withPartition("fast", QueueQuota.NONE.withLimit(TestHost.cpu(1))),
                Queue.named("part").withPartition("fast", QueueQuota.NONE.withLimit(ResourceBound.percent(25))));
        host.submit(2, task("fixed", ON_FAST));
        host.submit(2, task("part", ON_FAST));

        host.settle();

        assertThat(host.engine.waitingForNodes()).containsExactly("part-1");
    }

    @Test
    void aLimitInAPartitionLeavesTheOrderOfJobsAlone() {
        TestHost host = twoPartitions(
                Partitions.Access.OPEN,
                TestHost.limited("team", 4).withPartition("fast", QueueQuota.NONE.withLimit(TestHost.cpu(4))));
        for (int job = 0; job < 8; job++) {
            Task pattern = task(job < 4 ? "early" : "late", job < 4 ? ON_FAST : cores(1));
            host.submit(1, pattern.inJob(Job.of("job" + job, Owner.user("team"))));
        }

        host.settle();

        assertThat(List.of(host.count("early"), host.count("late"))).containsExactly(4, 0);
    }

    @Test
    void weightsInAPartitionIgnoreWhatQueuesHoldElsewhere() {
        TestHost host = twoPartitions(
                Partitions.Access.OPEN, Queue.named("a").withPartition("fast", QueueQuota.NONE.withWeight(3)));
        host.run(4, Task.of("elsewhere", cores(1)).inJob(job("a")), "plain");
        host.submit(4, task("b", ON_FAST));
        host.submit(4, task("a", ON_FAST));

        host.settle();

        assertThat(List.of(host.count("a"), host.count("b"))).containsExactly(3, 1);
    }

    @Test
    void criticalWorkOverALimitEvictsAGangAndThenAnotherTask() {
        TestHost host =
                twoPartitions(Partitions.Access.OPEN, TestHost.limited("team", 4), TestHost.guaranteed("other", 1));
        Job gang = Job.of("gang", Owner.user("team")).asGang(2);
        host.run(2, task("gang", cores(1)).inJob(gang), "fast");
        host.run(2, task("team", cores(1)).withPriority(1), "plain");
        host.submit(
                1,
                Task.of("critical", cores(3))
                        .inJob(Job.of("critical", Owner.user("team")))
                        .withPriority(9)
                        .marked(Task.Mark.CRITICAL));
        host.round();

        assertThat(host.victims()).hasSize(3).contains("gang-0", "gang-1");
    }

    @Test
    void aGuaranteeInAPartitionEvictsNoRepellingTaskForANodeOutsideIt() {
        TestHost host = twoPartitions(
                Partitions.Access.OPEN,
                Queue.named("owner").withPartition("fast", QueueQuota.NONE.withGuarantee(cpu(2))));
        host.apply(
                new Event.NodeUpdated(Node.of("fast", cores(4).request())
                        .withLabel("pool", "fast")
                        .withLabel("zone", "z")),
                new Event.NodeUpdated(Node.of("plain", cores(4).request()).withLabel("zone", "z")));
        host.run(
                1, task("repelling", cores(1).requiring(new AntiAffinity(TestCluster.ofApp("owner"), "zone"))), "fast");
        host.run(3, task("kept", cores(1)).marked(Task.Mark.NEVER_PREEMPTED), "fast");
        host.submit(1, task("owner", cores(2).withLabel("app", "owner")));
        host.round();

        assertThat(host.victims()).isEmpty();
    }

    @Test
    void aGuaranteeInAPartitionIsRestoredOnlyThere() {
        TestHost host = twoPartitions(
                Partitions.Access.OPEN,
                Queue.named("owner").withPartition("fast", QueueQuota.NONE.withGuarantee(cpu(2))));
        host.submit(8, task("other", cores(1)));
        host.settle();

        host.submit(4, task("owner", cores(1)));
        host.settle();

        assertThat(host.nodesOf("owner")).containsExactly("fast", "fast");
    }

    @Test
    void aVictimThatPassesToAnotherPreemptorIsEvictedByThatOnesRight() {
        TestHost host = twoPartitions(
                Partitions.Access.OPEN,
                Queue.named("owner").withPartition("fast", QueueQuota.NONE.withGuarantee(cpu(4))));
        host.run(1, task("kept", cores(4)).marked(Task.Mark.NEVER_PREEMPTED), "plain");
        host.run(1, task("borrower", cores(4)).withPriority(1), "fast");
        host.submit(1, task("urgent", cores(4)).withPriority(2));
        host.submit(1, task("owner", cores(4)));
        host.round();

        assertThat(host.evictions).singleElement().satisfies(eviction -> {
            assertThat(eviction.preemptor()).isEqualTo("owner-0");
            assertThat(eviction.cause()).isEqualTo(Eviction.Cause.GUARANTEE);
        });
    }

    @Test
    void anExclusivePartitionRunsOnlyWhatNamesItAndDaemons() {
        TestHost host = twoPartitions(Partitions.Access.EXCLUSIVE);
        host.submit(5, task("plain", cores(1)));
        host.submit(1, task("named", ON_FAST));
        host.submit(
                1,
                task("agent", cores(1).requiring(new OnNodes(NodeSelector.named("fast"))))
                        .marked(Task.Mark.DAEMON));

        host.settle();

        assertThat(host.nodesOf("plain")).hasSize(4).containsOnly("plain");
        assertThat(host.running).containsEntry("named-0", "fast").containsEntry("agent-0", "fast");
        assertThat(host.reason("plain-4").message())
                .contains("1 node is in an exclusive partition that it does not select");
    }

    @Test
    void aLendingPartitionGivesOnlyWhatItsOwnTasksLeaveIdle() {
        TestHost host = twoPartitions(Partitions.Access.LEND);
        host.submit(8, task("borrower", cores(1)).withPriority(5));
        host.submit(3, task("named", ON_FAST));

        host.round();

        assertThat(host.count("named")).isEqualTo(3);
        assertThat(host.nodesOf("borrower")).containsExactly("fast", "plain", "plain", "plain", "plain");
    }

    @ParameterizedTest
    @EnumSource
    void aBlockedGangStartsOnItsOwnNodesAndLentOnesTogether(Policy.Backfill backfill) {
        TestHost host = twoPartitions(Partitions.Access.LEND);
        host.apply(new Event.PolicyChanged(host.engine.snapshot().policy().withBackfill(backfill)));
        host.run(2, task("running", cores(1)).lasting(TestHost.seconds(100)), "plain");
        host.submit(3, TestHost.gang("gang", 3, cores(2)));
        host.round();

        assertThat(host.nodesOf("gang")).containsExactly("fast", "fast", "plain");
    }

    @Test
    void aTaskWithAReservationGetsLentRoomBeforeLaterWorkAndAfterAHigherPriority() {
        TestHost host = twoPartitions(Partitions.Access.LEND);
        host.run(
                1, task("running", cores(4)).lasting(TestHost.seconds(100)).marked(Task.Mark.NEVER_PREEMPTED), "plain");
        host.submit(1, task("patient", cores(1)).withPriority(1).marked(Task.Mark.PATIENT));
        host.submit(1, task("first", cores(3)));
        host.submit(1, task("later", cores(3)));
        host.round();

        assertThat(host.running).containsOnlyKeys("running-0", "patient-0", "first-0");
    }

    @Test
    void aGangWhoseStartFailedIsCompletedOnLentRoomAndNotStopped() {
        TestHost host = twoPartitions(Partitions.Access.LEND);
        host.run(1, TestHost.gang("gang", 2, cores(4)), "plain");
        host.submit(1, TestHost.gang("gang", 2, cores(4)));
        host.apply(new Event.GangStartFailed("gang"));
        host.round();

        assertThat(host.stops).isEmpty();
        assertThat(host.nodesOf("gang")).containsExactly("fast", "plain");
    }

    @Test
    void nobodyIsEvictedForATaskThatIdleLentRoomHolds() {
        TestHost host = twoPartitions(Partitions.Access.LEND);
        host.run(1, task("low", cores(4)), "plain");
        host.submit(1, task("high", cores(4)).withPriority(1));
        host.settle();

        assertThat(host.victims()).isEmpty();
        assertThat(host.nodesOf("high")).containsExactly("fast");
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void laterWorkDoesNotTakeTheNodeThatAGangNeedsBesideALentOne(int priority) {
        TestHost host = twoPartitions(Partitions.Access.LEND);
        host.submit(2, TestHost.gang("gang", 2, cores(4)).withPriority(priority));
        host.submit(1, task("later", cores(1)));
        host.round();

        assertThat(host.running).containsOnlyKeys("gang-0", "gang-1");
    }

    @Test
    void aBorrowerIsToldThatItEvictsNobodyInALendingPartition() {
        TestHost host = twoPartitions(Partitions.Access.LEND);
        host.run(4, task("named", ON_FAST), "fast");
        host.run(1, task("equal", cores(4)).withPriority(1), "plain");
        host.submit(1, task("high", cores(4)).withPriority(1));
        host.round();

        assertThat(new WhyService(host.engine.copy(), Instant.EPOCH, HostVocabulary.PLAIN)
                        .explain("high-0")
                        .toString())
                .contains("it only borrows idle room in fast")
                .doesNotContain("is protected");
    }

    @Test
    void aMemberThatIsLostOnLentRoomIsReplacedThere() {
        TestHost host = twoPartitions(Partitions.Access.LEND);
        host.submit(2, TestHost.gang("gang", 2, cores(4)));
        host.round();
        String borrower = host.running.get("gang-0").equals("fast") ? "gang-0" : "gang-1";
        host.apply(new Event.TaskLost(borrower));
        host.end(borrower);
        host.round();
        host.submit(1, TestHost.gang("gang", 2, cores(4)));
        host.round();

        assertThat(host.running).containsEntry("gang-2", "fast");
    }

    private static TestHost twoPartitions(Partitions.Access fast, Queue... queues) {
        TestHost host = new TestHost(Policy.DEFAULT
                .withPartitions(new Partitions("pool", Map.of("fast", fast)))
                .withQueues(queues));
        host.node("fast", cores(4), "pool", "fast");
        host.node("plain", cores(4), "zone", "a");
        return host;
    }
}
