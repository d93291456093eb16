package dev.dunlin.engine;

import static dev.dunlin.engine.TestHost.CPU;
import static dev.dunlin.engine.TestHost.cores;
import static dev.dunlin.engine.TestHost.gang;
import static dev.dunlin.engine.TestHost.gpus;
import static dev.dunlin.engine.TestHost.guaranteed;
import static dev.dunlin.engine.TestHost.job;
import static dev.dunlin.engine.TestHost.limited;
import static dev.dunlin.engine.TestHost.seconds;
import static dev.dunlin.engine.TestHost.task;
import static dev.dunlin.engine.TestHost.weighted;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dunlin.engine.Event.JobUpdated;
import dev.dunlin.engine.Event.NodeUpdated;
import dev.dunlin.engine.Event.TaskEnded;
import dev.dunlin.engine.Event.TaskRequeued;
import dev.dunlin.engine.cluster.Attachment;
import dev.dunlin.engine.cluster.Balance;
import dev.dunlin.engine.cluster.Eviction;
import dev.dunlin.engine.cluster.Job;
import dev.dunlin.engine.cluster.Node;
import dev.dunlin.engine.cluster.Owner;
import dev.dunlin.engine.cluster.Resources;
import dev.dunlin.engine.cluster.Shape;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.cluster.Usage;
import dev.dunlin.engine.constraints.Constraint.Affinity;
import dev.dunlin.engine.constraints.Constraint.AntiAffinity;
import dev.dunlin.engine.constraints.Constraint.HostPort;
import dev.dunlin.engine.policy.Caps;
import dev.dunlin.engine.policy.Partitions;
import dev.dunlin.engine.policy.Policy;
import dev.dunlin.engine.policy.Queue;
import dev.dunlin.engine.policy.QueueQuota;
import dev.dunlin.engine.policy.ResourceBound;
import dev.dunlin.engine.policy.Routing;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Situations that other schedulers have got wrong when a cluster is shared. */
class SharingScenariosTest {
    @Test
    void tasksThatWaitForGpusDoNotKeepIdleCoresFromLowerPriorities() {
        TestHost host = new TestHost();
        Shape coreAndGpu = Shape.of(Resources.of(1000, 0).with(TestCluster.GPU, 1));
        host.nodes(1, Shape.of(Resources.of(64_000, 0).with(TestCluster.GPU, 4)));
        host.run(4, task("gpu", coreAndGpu).withPriority(10), "n0");
        host.submit(16, task("gpu", coreAndGpu).withPriority(10));
        host.submit(12, task("low", cores(16)));

        host.settle();
        assertThat(host.count("low")).isEqualTo(3);

        host.pass(120);
        assertThat(host.count("low")).isEqualTo(3);
        assertThat(host.victims()).isEmpty();
    }

    @Test
    void aPreemptorThatNoEvictionHelpsEvictsNobodyAndHoldsUpNoOther() {
        TestHost host = new TestHost();
        host.nodes(4, gpus(8));
        for (int node = 0; node < 4; node++) {
            host.run(6, task("high", gpus(1)).withPriority(10), "n" + node);
            host.run(2, task("low", gpus(1)), "n" + node);
        }
        host.submit(1, task("large", gpus(8)).withPriority(10));
        host.submit(1, task("small", gpus(1)).withPriority(10));

        host.settle();

        assertThat(host.evictions).singleElement().satisfies(eviction -> {
            assertThat(eviction.task()).startsWith("low");
            assertThat(eviction.preemptor()).isEqualTo("small-0");
        });
        assertThat(host.running).containsKey("small-0").doesNotContainKey("large-0");
    }

    @Test
    void aQueueAboveItsGuaranteeEvictsNobodyEvenFromAQueueWithoutOne() {
        TestHost host = new TestHost(guaranteed("a", 150), guaranteed("b", 150), guaranteed("c", 0));
        host.nodes(1, cores(300));
        host.run(25, task("a", cores(10)), "n0");
        host.run(5, task("c", cores(10)), "n0");
        host.submit(5, task("a", cores(10)));

        host.pass(120);

        assertThat(host.victims()).isEmpty();
        assertThat(host.count("c")).isEqualTo(5);
    }

    @Test
    void queuesWithoutWeightShareWhatIsLeftAndSettle() {
        TestHost host = new TestHost(weighted("a", 0), weighted("b", 0));
        host.nodes(1, cores(8));
        host.submit(8, task("a", cores(1)));
        host.submit(8, task("b", cores(1)));

        host.pass(120);

        assertThat(List.of(host.count("a"), host.count("b"))).containsExactly(4, 4);
        assertThat(host.victims()).isEmpty();
    }

    @Test
    void aGangCombinesFreeRoomWithVictims() {
        TestHost host = new TestHost();
        host.nodes(4, cores(4));
        Stream.of("n0", "n1", "n2").forEach(node -> host.run(1, task("low", cores(4)), node));
        host.submit(4, gang("gang", 4, cores(4)).withPriority(10));

        assertThat(host.round().placements()).isEmpty();
        assertThat(host.victims()).containsExactly("low-0", "low-1", "low-2");

        host.victims().forEach(host::end);
        assertThat(host.round().placements()).hasSize(4);
    }

    static Stream<UnaryOperator<Task>> laterChecks() {
        return Stream.of(
                task -> task.inJob(task.job().inQueue("small")),
                task -> task.inJob(task.job().asGang(2)),
                task -> task.inJob(task.job().asGang(1, "rack")),
                task -> with(
                        task, task.shape().requiring(new AntiAffinity(TestCluster.ofApp("fixed"), TestCluster.HOST))),
                task -> with(
                        task,
                        task.shape().requiring(new Affinity(TestCluster.ofApp("low"), List.of(TestCluster.HOST)))),
                task -> with(task, task.shape().requiring(new HostPort("TCP", 80, HostPort.ANY_ADDRESS))),
                task -> with(task, task.shape().attaching(new Attachment("disk", "data"))));
    }

    @ParameterizedTest
    @MethodSource("laterChecks")
    void aPreemptorThatWouldFailALaterCheckEvictsNobody(UnaryOperator<Task> flaw) {
        TestHost host = new TestHost(limited("small", 3));
        host.apply(new NodeUpdated(Node.of("n0", cores(5).request()).withAttachLimit("disk", 0)));
        Shape fixed = cores(1).withLabel("app", "fixed").requiring(new HostPort("TCP", 80, HostPort.ANY_ADDRESS));
        host.run(1, task("fixed", fixed).withPriority(20), "n0");
        host.run(1, task("low", cores(4).withLabel("app", "low")), "n0");
        Task sound = task("high", cores(4)).withPriority(10);

        host.submit(1, flaw.apply(sound));
        host.settle();
        assertThat(host.victims()).isEmpty();

        host.end("high-0");
        host.submit(1, sound);
        host.settle();
        assertThat(host.victims()).containsExactly("low-0");
    }

    @Test
    void aPreemptorThatIsDeletedLeavesNoClaimBehind() {
        TestHost host = new TestHost();
        host.nodes(1, cores(4));
        host.run(1, task("low", cores(2)), "n0");
        host.submit(1, task("high", cores(4)).withPriority(10));
        host.submit(1, task("other", cores(2)));
        assertThat(host.round().placements()).isEmpty();
        assertThat(host.balance(Balance.Holder.QUEUE, "", "", "").reserved()).isEqualTo(cores(4).request());

        host.end("high-0");

        assertThat(host.round().reservations()).isEmpty();
        assertThat(host.running).containsKey("other-0");
        assertThat(host.balance(Balance.Holder.QUEUE, "", "", "").reserved()).isEqualTo(Resources.NONE);
    }

    @Test
    void aQueueWithinItsGuaranteeLosesOnlyToCriticalWork() {
        TestHost host = new TestHost(guaranteed("safe", 4), guaranteed("rival", 4));
        host.nodes(1, cores(4));
        host.run(4, task("safe", cores(1)).withPriority(-5), "n0");

        host.submit(4, task("rival", cores(1)).withPriority(Integer.MAX_VALUE));
        host.settle();
        assertThat(host.victims()).isEmpty();

        host.submit(1, task("system", cores(1)).withPriority(100).marked(Task.Mark.CRITICAL));
        host.settle();
        assertThat(host.evictions).extracting(Eviction::preemptor).containsExactly("system-0");
    }

    @Test
    void aWholeClusterGangWaitsOnlyForWhatRanBeforeItAndTheGapsAreUsed() {
        TestHost host = new TestHost();
        host.nodes(4, cores(1));
        host.run(1, task("long", cores(1)).lasting(seconds(30)), "n0");
        host.submit(4, gang("gang", 4, cores(1)).lasting(seconds(10)));
        for (int second = 0; second < 50; second++) {
            host.submit(1, task("short", cores(1)).lasting(seconds(7)));
            host.pass(1);
        }

        assertThat(host.starts).containsEntry("gang-0", 30L).containsEntry("gang-3", 30L);
        // Three nodes, each with time for four before the gang.
        assertThat(host.starts.entrySet())
                .filteredOn(start -> start.getKey().startsWith("short") && start.getValue() < 30)
                .hasSize(12);
    }

    @Test
    void aWholeClusterGangsWaitIsBoundedWithoutDurationsToo() {
        TestHost host = new TestHost();
        host.nodes(4, cores(1));
        host.submit(1, task("short", cores(1)), seconds(7));
        host.pass(1);
        host.submit(4, gang("gang", 4, cores(1)), seconds(10));
        for (int second = 0; second < 90; second++) {
            host.submit(1, task("short", cores(1)), seconds(7));
            host.pass(1);
        }

        assertThat(host.starts.get("gang-0")).isBetween(61L, 61L + 7);
    }

    @Test
    void cappedDriversLeaveRoomForTheirWorkersSoBothJobsFinishInTurn() {
        TestHost host =
                new TestHost(Queue.named("apps").withCaps(Caps.NONE.withDrivers(ResourceBound.percent(100.0 / 3))));
        host.nodes(1, Shape.of(Resources.of(3100, 0)));
        List<Job> jobs = List.of(job("first").inQueue("apps"), job("second").inQueue("apps"));
        jobs.forEach(job ->
                host.submit(1, Task.of(job.id() + "Driver", cores(1)).inJob(job).marked(Task.Mark.DRIVER)));
        host.pass(120);
        assertThat(host.reason("secondDriver-0").message())
                .startsWith("the drivers in the queue apps may hold 1.033 cores");

        for (Job job : jobs) {
            assertThat(host.running).containsOnlyKeys(job.id() + "Driver-0");
            host.submit(1, Task.of(job.id() + "Worker", cores(2)).inJob(job), seconds(5));
            host.pass(5);
            assertThat(host.starts).containsKey(job.id() + "Worker-0");
            host.end(job.id() + "Driver-0");
            host.settle();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "common"})
    void aUserWithFewJobsIsServedAsSlotsFreeUp(String queue) {
        TestHost host = new TestHost();
        host.nodes(20, cores(1));
        for (int index = 0; index < 310; index++) {
            String user = index < 300 ? "a" : "b";
            host.submit(
                    1,
                    Task.of(user, cores(1))
                            .inJob(Job.of("job" + index, Owner.user(user)).inQueue(queue)));
            if (index == 299) {
                host.pass(120);
            }
        }

        for (int index = 0; index < 11; index++) {
            host.end("a-" + index);
            host.pass(100);
        }

        // One slot was reserved for the first user before the second came.
        assertThat(host.count("b")).isEqualTo(10);
    }

    @Test
    void aVictimWhoseBindFailsIsReleasedOnce() {
        TestHost host = new TestHost();
        host.nodes(1, cores(4));
        host.submit(1, task("low", cores(4)));
        host.round();
        host.submit(1, task("high", cores(4)).withPriority(10));
        host.round();
        assertThat(host.victims()).containsExactly("low-0");

        host.apply(new TaskRequeued("low-0"));
        assertThat(host.engine.balances()).isEqualTo(host.engine.recountBalances());
        host.end("low-0");
        host.apply(new TaskEnded("low-0"));
        host.round();

        assertThat(host.running).containsOnlyKeys("high-0");
        assertThat(host.engine.usage()).containsExactly(new Usage(CPU, 4000, 4000));
        assertThat(host.engine.balances()).allMatch(row -> row.used().equals(cores(4).request()));
    }

    @Test
    void everyTotalFollowsAJobThatMovesAndANodeThatChangesPartition() {
        TestHost host = new TestHost(Policy.DEFAULT
                .withPartitions(new Partitions("pool", Map.of()))
                .withRouting(Routing.DEFAULT.withConfinement(false)));
        host.node("n0", cores(4), "pool", "old");
        Job job = job("ann").inQueue("from.below");
        host.submit(3, Task.of("work", cores(3)).inJob(job));
        host.pass(60);

        host.apply(new JobUpdated(job.inQueue("to.below")));
        host.node("n0", cores(4), "pool", "new");
        host.round();

        assertThat(host.engine.balances())
                .extracting(row -> String.join(" ", row.holder().name(), row.queue(), row.name())
                        .replaceAll(" +", " ")
                        .strip())
                .containsOnly(
                        "QUEUE",
                        "USER ann",
                        "QUEUE to",
                        "USER to ann",
                        "QUEUE to.below",
                        "USER to.below ann",
                        "JOB to.below ann");
        assertThat(host.engine.balances())
                .extracting(row -> row.partition() + ": " + row.used() + "/" + row.pending())
                .containsOnly("new: cpu 3/", ": /cpu 6");
    }

    @Test
    void sharesOfDevicesCountAgainstALimitOfWholeOnes() {
        TestHost host = new TestHost(
                Queue.named("gang").withTerms(QueueQuota.NONE.withLimit(ResourceBound.of(TestCluster.GPU, 1))));
        host.nodes(1, gpus(4));
        host.submit(2, gang("gang", 2, Shape.of(Resources.NONE.withShare(TestCluster.GPU, 600))));

        host.settle();

        assertThat(host.running).isEmpty();
        assertThat(host.reason("gang-1").message()).isEqualTo("the queue gang may hold 1 GPU; this alone needs 1.2");
    }

    private static Task with(Task task, Shape shape) {
        return Task.of(task.id(), shape).inJob(task.job()).withPriority(task.priority());
    }
}
