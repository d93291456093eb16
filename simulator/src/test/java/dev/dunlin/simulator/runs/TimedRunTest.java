package dev.dunlin.simulator.runs;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.dunlin.engine.cluster.Owner;
import dev.dunlin.engine.policy.Policy;
import dev.dunlin.engine.policy.Queue;
import dev.dunlin.engine.policy.QueueQuota;
import dev.dunlin.engine.policy.ResourceBound;
import dev.dunlin.simulator.runs.TimedFigures.User;
import dev.dunlin.simulator.workloads.TimedJob;
import dev.dunlin.simulator.workloads.TimedWorkload;
import dev.dunlin.simulator.workloads.TraceOptions;
import dev.dunlin.simulator.workloads.Traces;
import dev.dunlin.simulator.workloads.WorkloadOrigin;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each job has a user of its own unless a test says otherwise, so a user's mean wait is one job's wait. */
class TimedRunTest {
    private final List<TimedJob> jobs = new ArrayList<>();

    @Test
    void underFifoNothingPassesABlockedJob() {
        blockedGangAndASmallJob();

        TimedFigures figures = run(4, "fifo");

        // They run from 0 to 100, from 100 to 150, and from 150 to 180.
        assertThat(waits(figures)).isEqualTo(Map.of("first", 0.0, "wide", 90.0, "small", 130.0));
        assertThat(figures.spanSeconds()).isEqualTo(180);
        assertThat(figures.utilisation()).isCloseTo((300 + 200 + 30) / (4 * 180.0), within(1e-9));
        assertThat(figures.waits().meanSeconds()).isCloseTo(220 / 3.0, within(1e-9));
        assertThat(figures.waits().percentile(50)).isEqualTo(90);
        assertThat(figures.waits().percentile(90)).isEqualTo(130);
        assertThat(figures.waits().meanBoundedSlowdown()).isCloseTo((1 + 140 / 50.0 + 160 / 30.0) / 3, within(1e-9));
    }

    @Test
    void backfillUsesTheGapAndKeepsItsPromise() {
        blockedGangAndASmallJob();

        TimedFigures figures = run(4, "backfill");

        assertThat(waits(figures)).isEqualTo(Map.of("first", 0.0, "wide", 90.0, "small", 0.0));
        assertThat(figures.reservedJobs()).isEqualTo(1);
        assertThat(figures.lateJobs()).isZero();
    }

    @Test
    void aJobThatOutrunsItsEstimateMakesTheReservedOneLate() {
        jobs.add(new TimedJob("first", Owner.user("first"), 0, 2, 1, 0, 100_000, 60_000));
        add("wide", 10, 2, 50);

        TimedFigures figures = run(2, "backfill");

        assertThat(waits(figures)).containsEntry("wide", 90.0);
        assertThat(figures.lateJobs()).isEqualTo(1);
    }

    @Test
    void aBuiltInPolicyLetsALoggedJobOverrunInTheGapThatItBackfilled() {
        add("first", 0, 1, 100);
        add("wide", 10, 2, 50);
        jobs.add(new TimedJob("brief", Owner.user("brief"), 0, 1, 1, 20_000, 300_000, 10_000));

        assertThat(waits(run(2, "backfill"))).containsEntry("wide", 310.0);
    }

    @Test
    void jobsOfNoLengthFreeTheirRoomAtOnce() {
        add("one", 0, 2, 0);
        add("two", 0, 2, 0);
        add("three", 0, 2, 5);
        add("behind", 0, 2, 0);

        TimedFigures figures = run(2, "fifo");

        assertThat(waits(figures)).isEqualTo(Map.of("one", 0.0, "two", 0.0, "three", 0.0, "behind", 5.0));
        assertThat(figures.waits().meanBoundedSlowdown()).isEqualTo(1);
    }

    @Test
    void anEndAndAnArrivalAtOneInstantShareARound() {
        add("running", 0, 1, 100);
        add("earlier", 10, 1, 10);
        addUrgent(100, 1, 10);

        TimedFigures figures = run(1, "fifo");

        assertThat(waits(figures)).isEqualTo(Map.of("running", 0.0, "urgent", 0.0, "earlier", 100.0));
        assertThat(figures.evictions()).isZero();
    }

    @Test
    void anEvictedGangLeavesAfterItsGracePeriodAndStartsOverTogether() {
        add("victim", 0, 2, 1000);
        addUrgent(100, 1, 50);

        TimedFigures figures = run(2, "fair");

        // The victim leaves at 130 and starts over at 180.
        assertThat(waits(figures)).isEqualTo(Map.of("urgent", 30.0, "victim", 180.0));
        assertThat(figures.evictions()).isPositive();
        assertThat(figures.restarts()).isEqualTo(1);
        assertThat(figures.lostCoreSeconds()).isEqualTo(2 * 130);
        assertThat(figures.utilisation()).isCloseTo((2000 + 50) / (2 * 1180.0), within(1e-9));
    }

    @Test
    void aVictimThatFinishesInItsGracePeriodLosesNothing() {
        jobs.add(new TimedJob("victim", Owner.user("victim"), 0, 1, 1, 0, 110_000, TimedJob.UNDECLARED));
        addUrgent(100, 1, 50);

        TimedFigures figures = run(1, "fair");

        assertThat(waits(figures)).isEqualTo(Map.of("victim", 0.0, "urgent", 10.0));
        assertThat(figures.evictions()).isEqualTo(1);
        assertThat(figures.restarts()).isZero();
    }

    @Test
    void fairnessComparesWhatEachUserHeldWithAnEqualSplit() {
        add("ada", 0, 2, 100);
        add("ben", 0, 2, 100);

        TimedFigures figures = run(2, "fifo");

        // Each is due one core until 100, which Ben does not get. Then he is due two, and gets them.
        assertThat(figures.users()).map(User::shareReceived).containsExactly(1.0, 200 / 300.0);
        assertThat(figures.fairness()).isCloseTo(25 / 26.0, within(1e-9));
    }

    @Test
    void aRunEndsAndGivesTheReasonWhenJobsCanNeverStart() {
        add("small", 0, 1, 10);
        add("wide", 5, 3, 10);
        add("wide", 6, 3, 10);
        Policy limited = Policy.DEFAULT.withQueues(
                Queue.named("wide").withTerms(QueueQuota.NONE.withLimit(ResourceBound.of("cpu", 2000))));

        TimedFigures figures = run(4, new NamedPolicy("limited", limited));

        assertThat(figures.finishedJobs()).isEqualTo(1);
        assertThat(figures.neverStarted()).singleElement().satisfies(left -> {
            assertThat(left.count()).isEqualTo(2);
            assertThat(left.first()).isEqualTo("2");
            assertThat(left.message()).contains("wide", "2 cores");
        });
    }

    @Test
    void theCurvesShowCoresInUseAndWaitingWorkInAFewHundredPoints() {
        add("long", 0, 1, 10_000_000);
        add("next", 0, 2, 1);

        TimedFigures figures = run(2, "fifo");

        assertThat(figures.inUse())
                .hasSizeBetween(200, 400)
                .first()
                .extracting(Point::y)
                .isEqualTo(0.5);
        assertThat(figures.waitingWork()).first().extracting(Point::y).isEqualTo(2.0);
    }

    /** Repairs that come before and after the engine gives a node up. The cluster refuses an impossible placement. */
    @ParameterizedTest
    @CsvSource({"2", "10", "60"})
    void everyJobFinishesDespiteFailuresWhichAreTheSameUnderEveryPolicy(int repairMinutes) {
        TimedWorkload workload = (TimedWorkload) Traces.read(
                List.of(Traces.SYNTHETIC),
                new TraceOptions()
                        .jobs(120)
                        .nodes(8)
                        .mtbf(Duration.ofHours(8))
                        .repair(Duration.ofMinutes(repairMinutes)));
        List<NamedPolicy> policies = NamedPolicy.usualFor(workload);

        List<TimedFigures> runs =
                Comparison.timed(workload, policies, Comparison.Progress.NONE).runs();

        assertThat(runs).allSatisfy(run -> {
            assertThat(run.finishedJobs()).isEqualTo(120);
            assertThat(run.nodeFailures()).isPositive().isEqualTo(runs.get(0).nodeFailures());
            assertThat(run.lostCoreSeconds()).isPositive();
        });
        assertThat(Comparison.timed(workload, policies, Comparison.Progress.NONE)
                        .runs())
                .isEqualTo(runs);
    }

    private void blockedGangAndASmallJob() {
        add("first", 0, 3, 100);
        add("wide", 10, 4, 50);
        add("small", 20, 1, 30);
    }

    private void add(String user, int arrival, int tasks, int seconds) {
        add(user, 0, arrival, tasks, seconds);
    }

    private void addUrgent(int arrival, int tasks, int seconds) {
        add("urgent", 10, arrival, tasks, seconds);
    }

    private void add(String user, int priority, int arrival, int tasks, int seconds) {
        String id = Integer.toString(jobs.size() + 1);
        jobs.add(new TimedJob(
                id, Owner.user(user), priority, tasks, 1, arrival * 1000L, seconds * 1000L, seconds * 1000L));
    }

    private TimedFigures run(int nodes, String policy) {
        return run(nodes, NamedPolicy.of(policy));
    }

    private TimedFigures run(int nodes, NamedPolicy policy) {
        WorkloadOrigin origin = new WorkloadOrigin(List.of(), Map.of(), List.of());
        return new TimedRun(new TimedWorkload(nodes, 1, jobs, null, origin), policy).run(done -> {});
    }

    private static Map<String, Double> waits(TimedFigures figures) {
        return figures.users().stream().collect(toMap(User::name, User::meanWaitSeconds));
    }
}
