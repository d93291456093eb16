package dev.dunlin.engine;

import static dev.dunlin.engine.TestCluster.GPU;
import static dev.dunlin.engine.TestHost.cores;
import static dev.dunlin.engine.TestHost.gang;
import static dev.dunlin.engine.TestHost.guaranteed;
import static dev.dunlin.engine.TestHost.task;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dunlin.engine.cluster.Eviction;
import dev.dunlin.engine.cluster.Job;
import dev.dunlin.engine.cluster.Owner;
import dev.dunlin.engine.cluster.Shape;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.constraints.Constraint;
import dev.dunlin.engine.policy.Queue;
import dev.dunlin.engine.policy.QueueQuota;
import dev.dunlin.engine.policy.ResourceBound;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class GuaranteesTest {
    private static final Queue RESEARCH = Queue.named("research")
            .withTerms(
                    QueueQuota.NONE.withGuarantee(new ResourceBound(Map.of(TestHost.CPU, 64_000L, GPU, 8L), Map.of())));
    private static final Shape TRAINER = Shape.of(cores(1).request().with(GPU, 1));
    private static final Shape HEAVY_TRAINER = Shape.of(cores(12).request().with(GPU, 1));

    @Test
    void aQueueBeyondItsCpuKeepsItsGuaranteedGpus() {
        TestHost host = researchBeyondItsCpu();
        host.run(8, task("research", TRAINER), "n0");
        host.submit(8, task("other", TRAINER).withPriority(1));

        host.settle();

        assertThat(host.victims()).isEmpty();
    }

    @Test
    void aQueueKeepsItsGuaranteedCoresWhereTheOthersArePromisedToAnEarlierPreemptor() {
        TestHost host = new TestHost(Queue.named("research")
                .withTerms(QueueQuota.NONE.withGuarantee(
                        new ResourceBound(Map.of(TestHost.CPU, 3000L, GPU, 8L), Map.of()))));
        host.nodes(1, Shape.of(cores(7).request().with(GPU, 12)));
        host.run(3, task("research", Shape.of(cores(1).request().with(GPU, 4))), "n0");
        host.run(1, task("other", cores(4)), "n0");
        host.submit(1, task("first", cores(4)).withPriority(2));
        host.submit(1, task("second", cores(1)).withPriority(1));
        host.round();

        assertThat(host.victims()).containsExactly("other-0");
    }

    @Test
    void theAntiAffinityOfAReservationDoesNotKeepAGuaranteeOutOfAZone() {
        TestHost host = new TestHost(guaranteed("a", 2), guaranteed("b", 6));
        host.node("n0", cores(8), "zone", "z");
        Task loner = task("a", cores(1).requiring(new Constraint.AntiAffinity(TestCluster.ofApp("b"), "zone")));
        host.run(1, task("b", cores(1).withLabel("app", "b")).lasting(TestHost.seconds(1_000_000)), "n0");
        host.submit(1, loner);
        assertThat(host.round().reservations()).hasSize(1);

        host.submit(5, task("b", cores(1).withLabel("app", "b")));
        host.settle();

        assertThat(host.count("b")).isEqualTo(6);
    }

    @Test
    void aQueueBeyondItsCpuTakesBackItsGuaranteedGpus() {
        TestHost host = researchBeyondItsCpu();
        host.run(8, task("other", TRAINER).withPriority(1), "n0");
        host.submit(4, task("research", TRAINER));

        host.settle();

        assertThat(host.victims()).hasSize(4).allMatch(victim -> victim.startsWith("other"));
        assertThat(host.count("research")).isEqualTo(20 + 4);
    }

    @Test
    void oneLargeTaskOrGangDoesNotDefeatASiblingsGuarantee() {
        for (int members : new int[] {1, 8}) {
            TestHost host = new TestHost(guaranteed("a", 1), guaranteed("b", 7));
            host.nodes(1, cores(8));
            host.run(members, gang("a", members, cores(8 / members)), "n0");
            host.submit(4, task("b", cores(1)));

            host.settle();

            assertThat(host.count("b")).isEqualTo(4);
            assertThat(host.evictions)
                    .hasSize(members)
                    .allMatch(eviction -> eviction.cause() == Eviction.Cause.GUARANTEE);
        }
    }

    @Test
    void tasksWhollyBeyondAGuaranteeGoBeforeOneThatIsPartlyWithinIt() {
        TestHost host = new TestHost(guaranteed("a", 6), guaranteed("b", 2));
        host.nodes(1, cores(8));
        host.run(1, task("a", cores(6)), "n0");
        host.run(2, task("a", cores(1)), "n0");
        host.submit(1, task("b", cores(2)));

        host.settle();

        assertThat(host.victims()).containsExactly("a-1", "a-2");
    }

    @Test
    void priorityAloneDoesNotTakeATaskThatIsPartlyWithinAGuarantee() {
        TestHost host = new TestHost(guaranteed("a", 1));
        host.nodes(1, cores(8));
        host.run(1, task("a", cores(8)), "n0");
        host.submit(1, task("b", cores(1)).withPriority(9));

        host.settle();

        assertThat(host.victims()).isEmpty();
    }

    @Test
    void aGuaranteeOfCpuIsNoClaimToGpus() {
        TestHost host = new TestHost(RESEARCH);
        host.nodes(1, Shape.of(cores(256).request().with(GPU, 16)));
        host.run(8, task("research", TRAINER), "n0");
        host.run(8, task("other", TRAINER), "n0");
        host.submit(4, task("research", HEAVY_TRAINER));

        host.settle();

        assertThat(host.victims()).isEmpty();
    }

    @Test
    void aTaskThatIsHeavyOnCpuStillKeepsAGuaranteedGpu() {
        TestHost host = researchBeyondItsCpu();
        host.run(1, task("research", HEAVY_TRAINER), "n0");
        host.submit(8, task("other", TRAINER).withPriority(1));

        host.settle();

        assertThat(host.victims()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aGuaranteeOfCpuDoesNotKeepBorrowedGpus(boolean asGangWithLauncher) {
        TestHost host = new TestHost(
                RESEARCH,
                Queue.named("borrower")
                        .withTerms(QueueQuota.NONE.withGuarantee(
                                new ResourceBound(Map.of(TestHost.CPU, 200_000L, GPU, 1L), Map.of()))));
        host.nodes(1, Shape.of(cores(256).request().with(GPU, 8)));
        host.run(8, asGangWithLauncher ? gang("borrower", 9, TRAINER) : task("borrower", HEAVY_TRAINER), "n0");
        host.run(asGangWithLauncher ? 1 : 0, gang("borrower", 9, cores(1)), "n0");
        host.submit(8, task("research", TRAINER));

        host.settle();

        assertThat(host.count("research")).isEqualTo(asGangWithLauncher ? 8 : 7);
    }

    @ParameterizedTest(name = "the other task runs already: {0}")
    @ValueSource(booleans = {false, true})
    void aGuaranteeOfGpusCoversAGangWhoseLeaderHasNone(boolean running) {
        TestHost host =
                new TestHost(Queue.named("own").withTerms(QueueQuota.NONE.withGuarantee(ResourceBound.of(GPU, 8))));
        host.nodes(1, Shape.of(cores(16).request().with(GPU, 8)));
        host.submit(1, task("other", TRAINER).withPriority(100));
        if (running) {
            host.settle();
        }
        host.submit(1, gang("own", 2, cores(1)));
        host.submit(1, gang("own", 2, Shape.of(cores(1).request().with(GPU, 8))));
        host.settle();

        assertThat(host.running).containsOnlyKeys("own-0", "own-1");
        assertThat(host.victims()).hasSize(running ? 1 : 0);
    }

    @Test
    void aSmallVictimDoesNotMakeSafeTheGangThatAloneWouldDo() {
        TestHost host = new TestHost(guaranteed("a", 8), guaranteed("b", 8));
        host.nodes(1, cores(9));
        host.run(8, gang("a", 8, cores(1)), "n0");
        host.run(1, task("small", cores(1)).inJob(Job.of("small", Owner.user("a"))), "n0");
        host.submit(1, task("b", cores(8)));

        host.settle();

        assertThat(host.running).containsOnlyKeys("b-0", "small-0");
    }

    private static TestHost researchBeyondItsCpu() {
        TestHost host = new TestHost(RESEARCH);
        host.nodes(1, Shape.of(cores(256).request().with(GPU, 8)));
        host.run(20, task("research", cores(4)), "n0");
        return host;
    }
}
