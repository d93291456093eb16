package dev.dunlin.engine;

import static dev.dunlin.engine.TestHost.cores;
import static dev.dunlin.engine.TestHost.gang;
import static dev.dunlin.engine.TestHost.gpus;
import static dev.dunlin.engine.TestHost.guaranteed;
import static dev.dunlin.engine.TestHost.seconds;
import static dev.dunlin.engine.TestHost.task;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dunlin.engine.cluster.Job;
import dev.dunlin.engine.cluster.Owner;
import dev.dunlin.engine.cluster.Reservation;
import dev.dunlin.engine.cluster.Shape;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.constraints.Constraint;
import dev.dunlin.engine.constraints.Constraint.HostPort;
import dev.dunlin.engine.policy.Policy;
import dev.dunlin.engine.policy.Queue;
import dev.dunlin.engine.policy.Timing;
import dev.dunlin.engine.reasons.Reason;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class BackfillTest {
    @ParameterizedTest
    @CsvSource({"NONE, 10, 20, 30, 30", "HEAD, 10, 33, 0, 0", "CONSERVATIVE, 10, 20, 30, 0"})
    void eachModeProtectsTheJobsThatItSaysItDoes(Policy.Backfill mode, long head, long second, long slim, long brief) {
        TestHost host = fifo(mode);
        host.nodes(5, cores(1));
        host.submit(3, gang("running", 3, cores(1)).lasting(seconds(10)));
        host.submit(4, gang("head", 4, cores(1)).lasting(seconds(10)));
        host.submit(5, gang("second", 5, cores(1)).lasting(seconds(10)));
        host.submit(1, task("slim", cores(1)).lasting(seconds(33)));
        host.submit(1, task("brief", cores(1)).lasting(seconds(10)));

        host.pass(40);

        assertThat(Stream.of("head", "second", "slim", "brief").map(name -> host.starts.get(name + "-0")))
                .containsExactly(head, second, slim, brief);
    }

    @Test
    void withoutBackfillATaskThatFitsIsToldWhomItWaitsBehind() {
        TestHost host = fifo(Policy.Backfill.NONE);
        host.nodes(1, cores(4));
        host.node("gpu", gpus(1), "kind", "gpu");
        host.submit(1, task("hopeless", cores(5)));
        host.submit(2, task("large", cores(3)));
        host.submit(1, task("small", cores(1)));
        host.submit(1, task("elsewhere", gpus(1)));

        host.round();

        assertThat(host.running).containsOnlyKeys("large-0", "elsewhere-0");
        assertThat(host.reason("small-0")).isEqualTo(new Reason.Behind("large-1"));
    }

    @ParameterizedTest
    @EnumSource(names = {"HEAD", "CONSERVATIVE"})
    void aReservationMovesForwardWhenItsBlockerEndsEarly(Policy.Backfill mode) {
        TestHost host = fifo(mode);
        host.nodes(1, cores(2));
        host.submit(1, task("early", cores(1)).lasting(seconds(100)), seconds(5));
        host.submit(1, task("steady", cores(1)).lasting(seconds(20)));
        host.submit(1, task("large", cores(2)).lasting(seconds(10)));
        assertThat(host.round().reservations())
                .extracting(Reservation::start)
                .containsExactly(Instant.ofEpochSecond(100));

        host.skip(5);
        host.submit(1, task("late", cores(1)).lasting(seconds(50)));
        host.pass(30);

        assertThat(host.starts).containsEntry("large-0", 20L).containsEntry("late-0", 30L);
    }

    @Test
    void aLongLineOfReservationsLeavesNoGapAfterAnEarlyEnd() {
        TestHost host = fifo(Policy.Backfill.CONSERVATIVE);
        host.nodes(1, cores(1));
        host.submit(1, task("early", cores(1)).lasting(seconds(3000)), seconds(100));
        host.submit(40, task("line", cores(1)).lasting(seconds(100)));
        host.settle();
        for (int ends = 0; ends < 40; ends++) {
            host.skip(100);
            host.settle();
        }

        assertThat(host.starts).containsEntry("line-39", 4000L);
    }

    @Test
    void withoutBackfillAGangIsToldWhomItWaitsBehindThoughOneMemberNeedsAnother() {
        TestHost host = fifo(Policy.Backfill.NONE);
        host.node("barred", cores(4), "zone", "a");
        host.node("small", gpus(1), "zone", "a");
        host.submit(2, task("large", cores(3)));
        host.submit(1, gang("gang", 2, gpus(1).withLabel("app", "leader")));
        host.submit(
                1,
                gang(
                        "gang",
                        2,
                        cores(1).requiring(new Constraint.Affinity(TestCluster.ofApp("leader"), List.of("zone")))));
        host.round();

        assertThat(host.reason("gang-0")).isEqualTo(new Reason.Behind("large-1"));
    }

    @Test
    void reservationsKeepTheirOrderWhenABlockerOverruns() {
        TestHost host = fifo(Policy.Backfill.CONSERVATIVE);
        host.nodes(1, cores(2));
        host.submit(1, task("slow", cores(2)).lasting(seconds(10)), seconds(35));
        Stream.of("first", "second", "third")
                .forEach(name -> host.submit(1, task(name, cores(2)).lasting(seconds(10))));

        host.pass(60);

        assertThat(host.starts)
                .containsEntry("first-0", 35L)
                .containsEntry("second-0", 45L)
                .containsEntry("third-0", 55L);
    }

    @Test
    void aReservationWaitsForAPortAsForAResource() {
        TestHost host = fifo(Policy.Backfill.HEAD);
        Shape listener = cores(1).requiring(new HostPort("TCP", 80, HostPort.ANY_ADDRESS));
        host.nodes(1, cores(8));
        host.submit(1, task("other", cores(1)).lasting(seconds(50)));
        host.submit(2, task("listener", listener).lasting(seconds(20)));

        assertThat(host.round().reservations())
                .extracting(Reservation::start)
                .containsExactly(Instant.ofEpochSecond(20));
    }

    @Test
    void aHigherPriorityIsNotBoundByAReservation() {
        TestHost host = new TestHost();
        host.nodes(1, cores(2));
        host.submit(1, task("running", cores(1)).lasting(seconds(10)));
        host.submit(1, task("large", cores(2)));
        host.round();

        host.submit(1, task("equal", cores(1)).lasting(seconds(20)));
        host.submit(1, task("urgent", cores(1)).withPriority(1).lasting(seconds(20)));

        assertThat(host.round().reservations())
                .extracting(Reservation::start)
                .containsExactly(Instant.ofEpochSecond(20));
        assertThat(host.running).containsOnlyKeys("running-0", "urgent-0");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aPatientTaskHoldsNoRoomUnlessThePolicySaysSo(boolean saysSo) {
        TestHost host = new TestHost(
                Policy.DEFAULT.withTiming(saysSo ? Timing.DEFAULT.withReserveAfter(seconds(30)) : Timing.DEFAULT));
        host.nodes(1, cores(2));
        host.run(1, task("running", cores(1)), "n0");
        host.submit(1, task("large", cores(2)).marked(Task.Mark.PATIENT));
        assertThat(host.round().nextRound()).isEqualTo(saysSo ? Instant.ofEpochSecond(30) : null);

        host.skip(3600);
        host.submit(1, task("small", cores(1)));
        host.round();

        assertThat(host.count("small")).isEqualTo(saysSo ? 0 : 1);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aPatientTaskHoldsRoomBehindKnownEndsOnlyIfItDeclaresItsOwnDuration(boolean declares) {
        TestHost host = new TestHost();
        host.nodes(1, cores(2));
        host.run(1, task("running", cores(1)).lasting(seconds(60)), "n0");
        Task large = task("large", cores(2)).marked(Task.Mark.PATIENT);
        host.submit(1, declares ? large.lasting(seconds(5)) : large);
        host.round();
        host.submit(1, task("small", cores(1)).inJob(large.job()));

        host.round();

        assertThat(host.engine
                        .reason("small-0")
                        .map(reason -> reason.code() + ": " + reason.message())
                        .orElse("started"))
                .isEqualTo(
                        declares
                                ? "RoomHeld: 1 node has room, but it is held for another job (large-0, from 1970-01-01T00:01:00Z)"
                                : "started");
    }

    @Test
    void aWaitCountsFromTheTimeThatTheHostGives() {
        TestHost host = new TestHost();
        host.nodes(1, cores(2));
        host.run(1, task("running", cores(1)), "n0");
        host.skip(100);
        host.apply(new Event.TaskSubmitted(task("large", cores(2)), Instant.ofEpochSecond(70)));

        assertThat(host.round().nextRound()).isEqualTo(Instant.ofEpochSecond(130));
    }

    @Test
    void jobsThatAreBlockedOnDifferentNodesAreEachAtTheHead() {
        TestHost host = new TestHost();
        host.nodes(1, cores(1));
        host.node("gpu", gpus(1), "kind", "gpu");
        host.submit(3, task("cpu", cores(1)).lasting(seconds(10)));
        host.submit(3, task("gpu", gpus(1)).lasting(seconds(10)));

        assertThat(host.round().reservations())
                .extracting(held -> held.placements().get(0).task())
                .containsExactlyInAnyOrder("cpu-1", "gpu-1");
    }

    /** Streams of smaller work from several users keep the cluster busy, and the large job's own user among them. */
    @Property(tries = 60, seed = "32")
    void nothingStarvesAmongEqualPriorities(
            @ForAll long seed, @ForAll Policy.Backfill mode, @ForAll Queue.Order order) {
        Random random = new Random(seed);
        Queue own = random.nextBoolean() ? guaranteed("user0", 3) : Queue.named("user0");
        Timing timing = Timing.DEFAULT.withReserveAfter(seconds(10));
        TestHost host = new TestHost(Policy.DEFAULT
                .withBackfill(mode)
                .withTiming(timing)
                .withRoot(Queue.named("").withOrder(order).withQueues(own)));
        host.nodes(2, cores(4));
        int declaredInFour = 2 * random.nextInt(3);
        for (int second = 0; second < 150 && !host.starts.containsKey("large-0"); second++) {
            if (second == 10) {
                host.submit(
                        2,
                        Task.of("large", cores(4))
                                .inJob(Job.of("large", Owner.user("user0")).asGang(2)));
            }
            int user = random.nextInt(3);
            Task task = Task.of("small", cores(user == 0 ? 1 : 1 + random.nextInt(3)))
                    .inJob(Job.of("job" + second, Owner.user("user" + user)));
            Duration runTime = seconds(2 + random.nextInt(8));
            host.submit(1, random.nextInt(4) < declaredInFour ? task.lasting(runTime) : task, runTime);
            host.settle();
            host.skip(1);
        }

        assertThat(host.starts).containsKey("large-0");
    }

    private static TestHost fifo(Policy.Backfill mode) {
        return new TestHost(
                Policy.DEFAULT.withBackfill(mode).withRoot(Queue.named("").withOrder(Queue.Order.FIFO)));
    }
}
