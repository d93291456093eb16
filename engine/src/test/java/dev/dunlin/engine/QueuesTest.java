package dev.dunlin.engine;

import static dev.dunlin.engine.TestHost.cores;
import static dev.dunlin.engine.TestHost.cpu;
import static dev.dunlin.engine.TestHost.guaranteed;
import static dev.dunlin.engine.TestHost.job;
import static dev.dunlin.engine.TestHost.limited;
import static dev.dunlin.engine.TestHost.seconds;
import static dev.dunlin.engine.TestHost.task;
import static dev.dunlin.engine.TestHost.weighted;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dunlin.engine.Event.JobUpdated;
import dev.dunlin.engine.Event.PolicyChanged;
import dev.dunlin.engine.cluster.Eviction;
import dev.dunlin.engine.cluster.Job;
import dev.dunlin.engine.cluster.Owner;
import dev.dunlin.engine.cluster.Placement;
import dev.dunlin.engine.cluster.Shape;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.constraints.Constraint.OnNodes;
import dev.dunlin.engine.constraints.NodeSelector;
import dev.dunlin.engine.policy.Caps;
import dev.dunlin.engine.policy.Owners;
import dev.dunlin.engine.policy.Policy;
import dev.dunlin.engine.policy.Queue;
import dev.dunlin.engine.policy.ResourceBound;
import dev.dunlin.engine.policy.Routing;
import dev.dunlin.engine.policy.Timing;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class QueuesTest {
    private static final Policy FIFO = Policy.DEFAULT.withRoot(Queue.named("").withOrder(Queue.Order.FIFO));

    @Test
    void weightsDivideTheClusterAtEveryLevel() {
        TestHost host = new TestHost(weighted("a", 3).withQueues(weighted("x", 2), weighted("y", 1)), weighted("b", 1));
        host.nodes(6, cores(4));
        Stream.of("b", "y", "x").forEach(name -> host.submit(24, task(name, cores(1))));

        host.settle();

        assertThat(List.of(host.count("x"), host.count("y"), host.count("b"))).containsExactly(12, 6, 6);
    }

    @Test
    void fifoQueuesTakeTurnsExactlyByTheirShares() {
        TestHost host = new TestHost(
                Queue.named("a").withOrder(Queue.Order.FIFO), Queue.named("b").withOrder(Queue.Order.FIFO));
        host.nodes(1, cores(2));
        Stream.of("a", "b").forEach(name -> host.submit(2, task(name, cores(1))));

        host.round();

        assertThat(host.running).containsOnlyKeys("a-0", "b-0");
    }

    @Test
    void fairOrderEvensDominantShares() {
        TestHost host = new TestHost();
        host.nodes(1, TestCluster.shape(9, 18));
        host.submit(9, task("memory", TestCluster.shape(1, 4)));
        host.submit(9, task("cpu", TestCluster.shape(3, 1)));

        host.settle();

        assertThat(List.of(host.count("memory"), host.count("cpu"))).containsExactly(3, 2);
    }

    @Test
    void fifoServesWholeJobsInOrderAcrossQueuesMadeOnDemand() {
        TestHost host = new TestHost(FIFO);
        host.nodes(1, cores(6));
        Stream.of("first", "second", "third").forEach(name -> host.submit(2, task(name, cores(1))));
        host.submit(3, task("first", cores(1)));

        host.settle();

        assertThat(List.of(host.count("first"), host.count("second"), host.count("third")))
                .containsExactly(5, 1, 0);
    }

    @Test
    void aSmallPoolInALargeIdleClusterIsSharedFairly() {
        TestHost host = new TestHost();
        host.nodes(50, cores(100));
        host.node("small", cores(40), "kind", "rare");
        Shape pinned = cores(1).requiring(new OnNodes(NodeSelector.labelled("kind", "rare")));
        Stream.of("a", "b").forEach(name -> host.submit(100, task(name, pinned.withLabel("app", name))));

        host.round();

        assertThat(host.count("a")).isBetween(19, 21);
        assertThat(host.running).hasSize(40);
    }

    @Test
    void aTaskThatFitsNowhereTakesNoTurnFromItsQueue() {
        TestHost host = new TestHost();
        host.nodes(1, cores(4));
        host.submit(1, task("a", cores(5)));
        host.submit(4, task("a", cores(1)));
        host.submit(4, task("b", cores(1)));

        host.settle();

        assertThat(List.of(host.count("a"), host.count("b"))).containsExactly(2, 2);
    }

    @Test
    void anIdleGuaranteeIsLentAndTakenBack() {
        TestHost host = new TestHost(guaranteed("owner", 6), guaranteed("borrower", 2));
        host.nodes(2, cores(4));
        host.submit(8, task("borrower", cores(1)).withPriority(5));
        host.settle();
        assertThat(host.count("borrower")).isEqualTo(8);

        host.submit(8, task("owner", cores(1)));
        host.settle();

        assertThat(List.of(host.count("owner"), host.count("borrower"))).containsExactly(6, 2);
        assertThat(host.evictions).hasSize(6).allMatch(eviction -> eviction.cause() == Eviction.Cause.GUARANTEE);
    }

    @Test
    void aGuaranteeGoesBeforePriorityWhenBothWait() {
        TestHost host = new TestHost(guaranteed("owner", 3));
        host.nodes(1, cores(4));
        host.submit(4, task("urgent", cores(1)).withPriority(5));
        host.submit(4, task("owner", cores(1)));

        host.settle();

        assertThat(List.of(host.count("owner"), host.count("urgent"))).containsExactly(3, 1);
        assertThat(host.victims()).isEmpty();
    }

    @Test
    void aParentsLimitCoversItsChildrenAndNamesItself() {
        TestHost host = new TestHost(limited("team", 4).withQueues(limited("x", 1), Queue.named("y")));
        host.nodes(1, cores(16));
        Stream.of("x", "y").forEach(name -> host.submit(8, task(name, cores(1))));

        host.settle();

        assertThat(List.of(host.count("x"), host.count("y"))).containsExactly(1, 3);
        assertThat(host.reason("y-7").message())
                .isEqualTo("the queue team may hold 4 cores at a time; this needs 1 on top of the 4 already taken");
    }

    @Test
    void aLimitIsTheReasonEvenWhenTheClusterIsFullToo() {
        TestHost host = new TestHost(limited("team", 4));
        host.nodes(1, cores(4));
        host.submit(5, task("team", cores(1)));

        host.settle();

        assertThat(host.reason("team-4").code()).isEqualTo("OverLimit");
    }

    @Test
    void aUsersLimitIsAShareOfWhatItsQueueMayHold() {
        TestHost host = new TestHost(limited("team", 8)
                .withCaps(Caps.NONE.withUser(ResourceBound.percent(25)))
                .withQueues(Queue.named("below")));
        host.nodes(1, cores(100));
        Stream.of("ann", "bob")
                .forEach(user ->
                        host.submit(8, Task.of(user, cores(1)).inJob(job(user).inQueue("team.below"))));

        host.settle();

        assertThat(List.of(host.count("ann"), host.count("bob"))).containsExactly(2, 2);
        assertThat(host.reason("bob-2").message()).startsWith("bob in the queue team may hold 2 cores");
    }

    @Test
    void capsOnRunningJobsLetRunningJobsGrow() {
        TestHost host = new TestHost(
                Queue.named("team").withCaps(Caps.NONE.withRunningJobs(3).withRunningJobsPerUser(2)));
        host.nodes(1, cores(100));
        for (String name : List.of("ann1", "ann2", "ann3", "bob1", "bob2")) {
            host.submit(
                    2,
                    Task.of(name, cores(1))
                            .inJob(Job.of(name, Owner.user(name.substring(0, 3)))
                                    .inQueue("team")));
        }

        host.settle();

        assertThat(host.running).containsOnlyKeys("ann1-0", "ann1-1", "ann2-0", "ann2-1", "bob1-0", "bob1-1");
        assertThat(host.reason("bob2-0").message()).isEqualTo("the queue team may run 3 jobs at once and has 3");
    }

    @Test
    void aRunningJobGrowsThoughManyCappedJobsAreAheadOfIt() {
        TestHost host = new TestHost(Queue.named("ann").withCaps(Caps.NONE.withRunningJobs(1)));
        host.nodes(1, cores(100));
        IntFunction<Task> ofJob = job -> Task.of("job" + job, cores(1)).inJob(Job.of("job" + job, Owner.user("ann")));
        IntStream.range(0, 20).forEach(job -> host.submit(1, ofJob.apply(job)));
        host.run(1, ofJob.apply(19), "n0");

        host.round();

        assertThat(host.running).containsOnlyKeys("job19-0", "job19-1");
    }

    @Test
    void serialsOrderTasksHoweverTheyArriveAndInACopyOrARestoredEngine() {
        TestHost host = new TestHost(FIFO);
        host.nodes(1, cores(1));
        List<Task> tasks = IntStream.range(0, 60)
                .mapToObj(number -> numbered("ann", number / 6, number % 6))
                .toList();
        List<Task> shuffled = new ArrayList<>(tasks);
        Collections.shuffle(shuffled, new Random(1));
        shuffled.forEach(task -> host.apply(new Event.TaskSubmitted(task)));

        for (Engine engine : List.of(host.engine.copy(), Engine.restore(host.engine.snapshot()), host.engine)) {
            for (Task task : tasks) {
                assertThat(engine.round(Instant.EPOCH).placements())
                        .map(Placement::task)
                        .containsExactly(task.id());
                engine.apply(new Event.TaskEnded(task.id()));
            }
        }
    }

    @ParameterizedTest
    @CsvSource({"FIFO, 1.0", "FAIR, 2.0"})
    void anEarlierSerialTakesAnotherUsersReservationOnlyInFifoOrder(Queue.Order order, String first) {
        TestHost host = new TestHost(Policy.DEFAULT.withRoot(Queue.named("").withOrder(order)));
        host.nodes(1, cores(1));
        host.run(1, task("blocker", cores(1)).lasting(Duration.ofSeconds(10)), "n0");
        host.apply(new Event.TaskSubmitted(numbered("bob", 2, 0)));
        assertThat(host.round().reservations()).hasSize(1);

        host.apply(new Event.TaskSubmitted(numbered("ann", 1, 0)));
        host.pass(10);

        assertThat(host.running).containsOnlyKeys(first);
    }

    /** A submission's odd and even tasks are two jobs. */
    private static Task numbered(String user, int submission, int index) {
        return Task.of(submission + "." + index, cores(1))
                .inJob(Job.of(submission + "/" + index % 2, Owner.user(user)))
                .withSerial(new Task.Serial(submission, index));
    }

    @Test
    void jobPrioritiesOrderTheirOwnersOrTheirQueueAndNeverEvict() {
        TestHost host = new TestHost(Queue.named("team").withOrder(Queue.Order.FIFO));
        host.nodes(1, cores(1));
        host.run(
                1,
                task("running", cores(1)).inJob(job("running").inQueue("team")).lasting(seconds(1)),
                "n0");
        Stream.of(
                        Job.of("annEarly", Owner.user("ann")),
                        Job.of("bobEarly", Owner.user("bob")),
                        Job.of("bobKeen", Owner.user("bob")).withOwnerPriority(9),
                        Job.of("cyUrgent", Owner.user("cy")).withQueuePriority(1))
                .forEach(job -> host.submit(1, Task.of(job.id(), cores(1)).inJob(job.inQueue("team")), seconds(1)));

        host.pass(5);

        assertThat(host.starts.keySet())
                .containsExactly("running-0", "cyUrgent-0", "annEarly-0", "bobKeen-0", "bobEarly-0");
        assertThat(host.victims()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"0, 2", "100, 0", "2000, 2"})
    void pastUseCountsAndFadesWithItsHalfLife(int idleSeconds, int startedByHeavyUser) {
        Timing timing = idleSeconds == 0
                ? Timing.DEFAULT
                : Timing.DEFAULT.withHalfLife(seconds(idleSeconds == 100 ? 1000 : 50));
        TestHost host = new TestHost(Policy.DEFAULT.withTiming(timing));
        host.nodes(1, cores(4));
        host.submit(4, task("heavy", cores(1)), seconds(10_000));
        host.round();
        host.skip(10_000);
        host.round();
        host.skip(idleSeconds);

        host.submit(4, task("heavy", cores(1)));
        host.submit(4, task("light", cores(1)));
        host.round();

        assertThat(host.count("heavy")).isEqualTo(startedByHeavyUser);
    }

    @Test
    void jobsFindTheirQueuesByNameThenByRuleThenByNamespaceOrUser() {
        Routing routing = new Routing(
                List.of(
                        new Routing.Rule(new Owners(Set.of(), Set.of("lab"), Set.of()), "groups.{group}.{user}"),
                        new Routing.Rule(new Owners(Set.of("root"), Set.of(), Set.of()), "{namespace}")),
                true);
        TestHost host = new TestHost(Policy.DEFAULT
                .withRouting(routing)
                .withQueues(Queue.named("research").withQueues(Queue.named("vision"))));
        Map<Job, String> queues = Map.of(
                Job.of("named", Owner.user("ann")).inQueue("vision"), "research.vision",
                Job.of("ruled", Owner.user("a.b{group}", "staff", "lab")), "groups.lab.a_dot_b{group}",
                Job.of("unmatched", Owner.user("root")), "root",
                Job.of("pod", Owner.namespace("shop")), "shop",
                Job.of("nobody", Owner.NOBODY), "default");

        queues.forEach((job, queue) -> {
            host.submit(1, Task.of(job.id(), cores(1)).inJob(job));
            assertThat(host.engine.queueOf(job.id())).contains(queue);
        });
    }

    @Test
    void aQueueMadeOnDemandTakesItsParentsTemplate() {
        TestHost host = new TestHost(Policy.DEFAULT.withRoot(Queue.named("").withTemplate(limited("", 2))));
        host.nodes(1, cores(8));
        Stream.of("ann", "bob").forEach(user -> host.submit(4, task(user, cores(1))));

        host.settle();

        assertThat(List.of(host.count("ann"), host.count("bob"))).containsExactly(2, 2);
    }

    @Test
    void aRefusedJobSaysWhyAndRunsOnceThePolicyAllowsIt() {
        Queue closed = Queue.named("team").withSubmitters(new Owners(Set.of("ann"), Set.of("staff"), Set.of()));
        TestHost host = new TestHost(Policy.DEFAULT
                .withRouting(new Routing(List.of(), false))
                .withQueues(closed.withQueues(Queue.named("sub"))));
        host.nodes(1, cores(8));
        host.submit(
                1,
                Task.of("staff", cores(1))
                        .inJob(Job.of("1", Owner.user("cy", "staff")).inQueue("team.sub")));
        host.submit(1, Task.of("outsider", cores(1)).inJob(job("bob").inQueue("team.sub")));
        host.submit(1, Task.of("typo", cores(1)).inJob(job("ann").inQueue("taem")));

        host.settle();
        assertThat(host.running).containsOnlyKeys("staff-0");
        assertThat(host.reason("outsider-0").message()).isEqualTo("the user bob may not use the queue team.sub");
        assertThat(host.reason("typo-0").message()).isEqualTo("there is no queue taem");

        host.apply(new JobUpdated(Job.of("1", Owner.user("cy", "staff")).inQueue("nowhere")));
        assertThat(host.engine.queueOf("1")).contains("team.sub");

        host.apply(
                new PolicyChanged(Policy.DEFAULT.withQueues(Queue.named("team").withQueues(Queue.named("sub")))));
        host.settle();
        assertThat(host.running).hasSize(3);
    }

    @Test
    void aDroppedQueueFinishesItsJobsUnderItsLimitAndTakesNoNewOne() {
        TestHost host = new TestHost(limited("old", 1));
        host.nodes(1, cores(8));
        host.submit(2, Task.of("before", cores(1)).inJob(job("ann").inQueue("old")), seconds(5));
        host.settle();

        host.apply(new PolicyChanged(Policy.DEFAULT.withRouting(new Routing(List.of(), false))));
        host.submit(1, Task.of("after", cores(1)).inJob(job("bob").inQueue("old")));
        host.pass(7);
        assertThat(host.starts).containsOnly(Map.entry("before-0", 0L), Map.entry("before-1", 5L));
        assertThat(host.reason("after-0").code()).isEqualTo("QueueDraining");

        host.pass(5);
        assertThat(host.reason("after-0").code()).isEqualTo("NoQueue");
    }

    @Test
    void aDroppedQueueThatWouldBeMadeOnDemandOnlyLosesItsSettings() {
        TestHost host = new TestHost(limited("ann", 1));
        host.nodes(1, cores(8));
        host.submit(3, task("ann", cores(1)));
        host.settle();

        host.apply(new PolicyChanged(Policy.DEFAULT));
        host.settle();

        assertThat(host.count("ann")).isEqualTo(3);
    }

    @Test
    void aLargeTaskIsNotStarvedUnderALimitByAStreamOfSmallOnes() {
        TestHost host = new TestHost(limited("team", 4));
        host.nodes(1, cores(100));
        Function<String, Job> inTeam = name -> job(name).inQueue("team");
        host.submit(1, Task.of("small", cores(1)).inJob(inTeam.apply("first")), seconds(3));
        host.pass(1);
        host.submit(1, Task.of("large", cores(4)).inJob(inTeam.apply("large")), seconds(1));
        for (int second = 0; second < 70; second++) {
            host.submit(1, Task.of("small", cores(1)).inJob(inTeam.apply("small" + second)), seconds(3));
            host.pass(1);
        }

        assertThat(host.starts.get("large-0")).isBetween(61L, 64L);
    }

    @Test
    void aSoftUserLimitLetsOneTaskPassItEvenWhenThereIsRoomForABatch() {
        TestHost soft = new TestHost(Queue.named("q")
                .withCaps(new Caps(
                        cpu(5), ResourceBound.NONE, Caps.NONE.runningJobs(), Caps.NONE.runningJobsPerUser(), true)));
        soft.nodes(10, cores(100));
        soft.submit(50, Task.of("ann", cores(2)).inJob(job("ann").inQueue("q")));
        soft.round();
        assertThat(soft.count("ann")).isEqualTo(3);
    }
}
