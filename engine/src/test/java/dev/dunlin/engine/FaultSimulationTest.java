package dev.dunlin.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dunlin.engine.Event.NodeSilent;
import dev.dunlin.engine.Event.NodeUpdated;
import dev.dunlin.engine.Event.PolicyChanged;
import dev.dunlin.engine.Event.TaskEnded;
import dev.dunlin.engine.Event.TaskSubmitted;
import dev.dunlin.engine.cluster.Eviction;
import dev.dunlin.engine.cluster.Job;
import dev.dunlin.engine.cluster.Node;
import dev.dunlin.engine.cluster.Reservation;
import dev.dunlin.engine.cluster.Resources;
import dev.dunlin.engine.cluster.Stop;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.constraints.Taint;
import dev.dunlin.engine.policy.Policy;
import dev.dunlin.engine.policy.Queue;
import dev.dunlin.engine.policy.QueueQuota;
import dev.dunlin.engine.policy.ResourceBound;
import dev.dunlin.engine.tuning.Tuning;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Runs histories from the seed {@code dunlin.firstSeed} on, until the engine has had {@code dunlin.events} events. Set
 * those properties for a long run, or to repeat a seed that has failed.
 */
@Tag("slow")
class FaultSimulationTest {
    private static final long FIRST_SEED = Long.getLong("dunlin.firstSeed", 0);
    private static final long EVENTS = Long.getLong("dunlin.events", 100_000);
    private static final int SEEDS_TO_CATCH_A_FAULT = 60;

    @ParameterizedTest(name = "hostile tenant: {0}")
    @ValueSource(booleans = {false, true})
    void everyRoundIsSoundAndTheClusterSettles(boolean hostile) {
        Map<String, Long> counts = new TreeMap<>();
        for (long seed = FIRST_SEED; counts.getOrDefault("events", 0L) < (hostile ? EVENTS / 2.0 : EVENTS); seed++) {
            try {
                new FaultSimulation(seed, FaultSimulation.Sabotage.NONE, hostile)
                        .run(step -> {})
                        .forEach((kind, count) -> counts.merge(kind, count, Long::sum));
            } catch (AssertionError | RuntimeException failure) {
                throw new AssertionError("repeat with -Ddunlin.firstSeed=" + seed + " -Ddunlin.events=1", failure);
            }
            counts.merge("histories", 1L, Long::sum);
        }
        System.out.println(counts);
        if (EVENTS >= 100_000) {
            Stream.of(Eviction.Cause.values())
                    .filter(cause -> cause != Eviction.Cause.OVERRUN) // Too rare to count on.
                    .filter(cause -> cause != Eviction.Cause.MOVE)
                    .forEach(cause -> assertThat(counts).containsKey("evicted by " + cause));
            Stream.of(Stop.Cause.values()).forEach(cause -> assertThat(counts).containsKey("stopped as " + cause));
            Stream.of(Reservation.Cause.values())
                    .filter(cause -> cause != Reservation.Cause.MOVE)
                    .filter(cause -> cause != Reservation.Cause.EXPECTED) // No simulated gang states a need.
                    .forEach(cause -> assertThat(counts).containsKey("held by " + cause));
        }
    }

    @ParameterizedTest(name = "the tuning of a large cluster: {0}")
    @ValueSource(booleans = {false, true})
    void everyRoundIsSoundWithTopologyAndMoves(boolean large) {
        Map<String, Long> counts = new TreeMap<>();
        for (long seed = FIRST_SEED; counts.getOrDefault("events", 0L) < EVENTS / (large ? 8.0 : 2.0); seed++) {
            try {
                new FaultSimulation(
                                seed,
                                FaultSimulation.Sabotage.NONE,
                                false,
                                large ? TestTunings.LARGE_CLUSTER : Tuning.DEFAULT,
                                true)
                        .run(step -> {})
                        .forEach((kind, count) -> counts.merge(kind, count, Long::sum));
            } catch (AssertionError | RuntimeException failure) {
                throw new AssertionError("repeat with -Ddunlin.firstSeed=" + seed + " -Ddunlin.events=1", failure);
            }
        }
        System.out.println(counts);
        if (EVENTS >= 100_000) {
            assertThat(counts).containsKeys("evicted by MOVE", "held by MOVE");
        }
    }

    private static FaultSimulation.Sabotage misreadsGangs(UnaryOperator<Job.Gang> change) {
        return misreadsTasks(task -> task.job().gang() == null
                ? task
                : task.inJob(task.job().asGang(change.apply(task.job().gang()))));
    }

    /** Takes the branches for clusters above 2,000 nodes, and runs out of samples and budgets as those do. */
    @ParameterizedTest(name = "hostile tenant: {0}")
    @ValueSource(booleans = {false, true})
    void everyRoundIsSoundWithTheTuningOfALargeCluster(boolean hostile) {
        long events = 0;
        for (long seed = FIRST_SEED; events < EVENTS / (hostile ? 10.0 : 4.0); seed++) {
            try {
                events += new FaultSimulation(seed, FaultSimulation.Sabotage.NONE, hostile, TestTunings.LARGE_CLUSTER)
                        .run(step -> {})
                        .get("events");
            } catch (AssertionError | RuntimeException failure) {
                throw new AssertionError("repeat with -Ddunlin.firstSeed=" + seed + " -Ddunlin.events=1", failure);
            }
        }
    }

    /**
     * In the first two a share of a device starts, and leaves the rest of it to a gang that has had its turn. In the
     * third, stronger work fills a cap on running jobs while a reservation is set aside. In the fourth a claim is
     * made and withdrawn again and again.
     */
    @ParameterizedTest
    @ValueSource(longs = {1907, 2686, 3660, 4})
    void rareHistoriesAreSound(long seed) {
        assertThat(new FaultSimulation(seed, FaultSimulation.Sabotage.NONE).run(step -> {}))
                .containsKey("placements");
    }

    /** In the first a refused job is renamed while it runs. In the second a claim is withdrawn after it has had victims. */
    @ParameterizedTest
    @ValueSource(longs = {70, 268})
    void rareHistoriesWithAHostileTenantAreSound(long seed) {
        assertThat(new FaultSimulation(seed, FaultSimulation.Sabotage.NONE, true).run(step -> {}))
                .containsKey("placements");
    }

    /** A running task of a refused job becomes critical under a name that is refused too. */
    @Test
    void aRareHistoryOfALargeClusterIsSound() {
        assertThat(new FaultSimulation(147, FaultSimulation.Sabotage.NONE, true, TestTunings.LARGE_CLUSTER)
                        .run(step -> {}))
                .containsKey("placements");
    }

    /** A task starts on lent room after the last turn, and meets the spread rule that a victim was to leave for. */
    @Test
    void aVictimThatALoanMakesNeedlessIsSpared() {
        assertThat(new FaultSimulation(15, FaultSimulation.Sabotage.NONE, false, TestTunings.LARGE_CLUSTER, true)
                        .run(step -> {}))
                .containsKey("placements");
    }

    /** A small task is moved for one member of a gang, and then a larger one for the next member on that node. */
    @Test
    void aMoveThatALaterOneMakesNeedlessIsTakenBack() {
        assertThat(new FaultSimulation(524, FaultSimulation.Sabotage.NONE, false, Tuning.DEFAULT, true).run(step -> {}))
                .containsKey("evicted by MOVE");
    }

    /** A preemptor starts and changes its node for a later batch, which an exact search could then place better. */
    @Test
    void aBatchIsNotPlacedAfreshOnRoomThatOnlyItsFirstPlacingMade() {
        assertThat(new FaultSimulation(1098, FaultSimulation.Sabotage.NONE, false, Tuning.DEFAULT, true)
                        .run(step -> {}))
                .containsKey("placements");
    }

    /** A history's letters are t for topology and moves, l for the tuning of a large cluster, and h for a hostile tenant. */
    @ParameterizedTest(name = "{2}")
    @CsvSource({
        "1237, t, a claim loses its guarantee when a victim of its own queue is spared",
        "1378, tl, a guarantee in one partition would evict for the limit of a task in another",
        "1356, tl, a leader must be placed between two of its workers",
        "1899, t, only a repair finds room for a slice",
        "2289, t, a gang fits only in the order in which it is explained",
        "705, l, a repair opens a node for a member that the packer has given up on",
        "705, h, reservations take the place of a needless victim under a limit",
        "1468, '', evicted members are spared and the survivor would be stopped",
        "1979, t, a victim leaves and skews the spread of a moved task",
        "780, tl, a victim would be spared after its gang has started in another rack",
        "971, hl, a preemptor is withdrawn and another needs its victim",
        "1135, h, the use of surplus room would undo the guarantee that made it",
        "2024, tl, a loan makes a move needless"
    })
    void historiesWithARareTurnAreSound(long seed, String letters, String turn) {
        Tuning tuning = letters.contains("l") ? TestTunings.LARGE_CLUSTER : Tuning.DEFAULT;
        FaultSimulation simulation = new FaultSimulation(
                seed, FaultSimulation.Sabotage.NONE, letters.contains("h"), tuning, letters.contains("t"));

        assertThat(simulation.run(step -> {})).as(turn).containsKey("placements");
    }

    enum World {
        PLAIN,
        TOPOLOGY_AND_MOVES,
        HOSTILE_TENANT
    }

    /** Each makes the engine act as one with that bug would, and must be caught as that kind of fault. */
    enum Bug {
        OVERRATES_NODES(
                World.PLAIN,
                SharingChecker.Fault.OVER_CAPACITY,
                misleads(NodeUpdated.class, event -> new NodeUpdated(doubled(event.node())))),
        MISSES_ENDS(
                World.PLAIN,
                SharingChecker.Fault.WRONG_TOTALS,
                misleads(TaskEnded.class, event -> event.id().endsWith("7") ? null : event)),
        IGNORES_SILENCE(World.PLAIN, SharingChecker.Fault.BROKEN_RULE, misleads(NodeSilent.class, event -> null)),
        IGNORES_LIMITS(
                World.PLAIN,
                SharingChecker.Fault.OVER_LIMIT,
                misreadsTerms(terms -> terms.withLimit(ResourceBound.NONE))),
        IGNORES_GUARANTEES(
                World.PLAIN,
                SharingChecker.Fault.UNLAWFUL_VICTIM,
                misreadsTerms(terms -> terms.withGuarantee(ResourceBound.NONE))),
        IGNORES_GANGS(
                World.PLAIN,
                SharingChecker.Fault.PARTIAL_GANG,
                misreadsTasks(task -> task.job().gang() == null
                        ? task
                        : task.inJob(task.job().asGang(1, task.job().gang().topologyKey())))),
        TAKES_ONE_VICTIM_MORE(
                World.PLAIN,
                SharingChecker.Fault.NEEDLESS_VICTIM,
                new FaultSimulation.Sabotage(event -> event, FaultSimulationTest::withOneVictimMore)),
        KEEPS_OFF_A_NODE(
                World.PLAIN,
                SharingChecker.Fault.IDLE_ROOM,
                misleads(
                        NodeUpdated.class,
                        event -> event.node().name().equals("n0")
                                ? new NodeUpdated(event.node().withTaint(Taint.CORDON))
                                : event)),
        NEVER_RESTS(
                World.PLAIN,
                SharingChecker.Fault.UNSETTLED,
                new FaultSimulation.Sabotage(event -> event, FaultSimulationTest::withARestart)),
        IGNORES_SLICES(
                World.TOPOLOGY_AND_MOVES,
                SharingChecker.Fault.SPLIT_GANG,
                misreadsGangs(gang -> gang.withTopology(gang.topologyKey(), "", ""))),
        IGNORES_LEVELS(
                World.TOPOLOGY_AND_MOVES,
                SharingChecker.Fault.SPLIT_GANG,
                misreads(policy -> policy.withTopology(List.of()))),
        IGNORES_THE_MINIMUMS_OF_ROLES(
                World.TOPOLOGY_AND_MOVES,
                SharingChecker.Fault.PARTIAL_GANG,
                misreadsGangs(gang -> gang.withRoles(gang.roles().stream()
                        .map(role -> new Job.Role(role.name(), 0, role.topologyKey(), role.exempt()))
                        .toList()))),
        MOVES_ANYTHING(
                World.TOPOLOGY_AND_MOVES,
                SharingChecker.Fault.UNLAWFUL_MOVE,
                misreadsTasks(task -> task.marked(Task.Mark.MOVABLE))),
        MOVES_PAST_BUDGETS(
                World.TOPOLOGY_AND_MOVES,
                SharingChecker.Fault.UNLAWFUL_MOVE,
                misleads(Event.BudgetUpdated.class, event -> null)),
        MOVES_TO_NOWHERE(
                World.TOPOLOGY_AND_MOVES,
                SharingChecker.Fault.UNLAWFUL_MOVE,
                new FaultSimulation.Sabotage(
                        event -> event,
                        (decisions, engine) -> changed(
                                decisions,
                                decisions.evictions().stream()
                                        .map(move -> new Eviction(
                                                move.task(),
                                                move.node(),
                                                move.preemptor(),
                                                move.cause(),
                                                move.deadline(),
                                                "elsewhere"))
                                        .toList(),
                                decisions.stops()))),
        TRUSTS_QUEUE_NAMES(
                World.HOSTILE_TENANT,
                SharingChecker.Fault.OUTSIDE_ITS_QUEUES,
                misreads(policy -> policy.withRouting(policy.routing().withConfinement(false)))),
        IGNORES_A_TENANTS_LIMITS(
                World.HOSTILE_TENANT,
                SharingChecker.Fault.OVER_LIMIT,
                misreadsTerms(terms -> terms.withLimit(ResourceBound.NONE))),
        TRUSTS_PRIORITIES(
                World.HOSTILE_TENANT,
                SharingChecker.Fault.UNLAWFUL_VICTIM,
                misreads(policy -> policy.withRouting(
                        policy.routing().withSystemNamespaces(Set.of(HostileTenant.OWNER.namespace()))))),
        HONOURS_EVERY_OPT_OUT(
                World.HOSTILE_TENANT,
                SharingChecker.Fault.DENIED_GUARANTEE,
                misreadsTasks(task -> task.is(Task.Mark.OPTS_OUT) ? task.marked(Task.Mark.NEVER_PREEMPTED) : task)),
        HONOURS_EVERY_GRACE_PERIOD(
                World.HOSTILE_TENANT,
                SharingChecker.Fault.DENIED_GUARANTEE,
                misreads(policy -> policy.withTiming(policy.timing().withMaxGracePeriod(Duration.ofDays(99_999))))),
        EVICTS_FOR_NOBODY(
                World.HOSTILE_TENANT,
                SharingChecker.Fault.NEEDLESS_VICTIM,
                new FaultSimulation.Sabotage(event -> event, FaultSimulationTest::withAVictimForNobody));

        private final World world;
        private final SharingChecker.Fault fault;

        @SuppressWarnings("ImmutableEnumChecker") // Its functions keep no state.
        private final FaultSimulation.Sabotage sabotage;

        Bug(World world, SharingChecker.Fault fault, FaultSimulation.Sabotage sabotage) {
            this.world = world;
            this.fault = fault;
            this.sabotage = sabotage;
        }
    }

    @ParameterizedTest
    @EnumSource
    void theCheckerCatchesABugThatIsPutInOnPurpose(Bug bug) {
        Set<SharingChecker.Fault> caught = new HashSet<>();
        for (int seed = 0; seed < SEEDS_TO_CATCH_A_FAULT && !caught.contains(bug.fault); seed++) {
            try {
                new FaultSimulation(
                                seed,
                                bug.sabotage,
                                bug.world == World.HOSTILE_TENANT,
                                Tuning.DEFAULT,
                                bug.world == World.TOPOLOGY_AND_MOVES)
                        .run(step -> {});
            } catch (SharingChecker.Found found) {
                caught.add(found.fault);
            }
        }
        assertThat(caught).contains(bug.fault);
    }

    private static FaultSimulation.Sabotage misreads(UnaryOperator<Policy> change) {
        return misleads(PolicyChanged.class, event -> new PolicyChanged(change.apply(event.policy())));
    }

    /** Also evicts the first victim for itself. */
    private static Decisions withAVictimForNobody(Decisions decisions, Engine engine) {
        List<Eviction> evictions = new ArrayList<>(decisions.evictions());
        decisions.evictions().stream()
                .limit(1)
                .forEach(first -> evictions.add(
                        new Eviction(first.task(), first.node(), first.task(), first.cause(), first.deadline())));
        return changed(decisions, evictions, decisions.stops());
    }

    private static <T extends Event> FaultSimulation.Sabotage misleads(Class<T> kind, Function<T, Event> change) {
        return new FaultSimulation.Sabotage(
                event -> kind.isInstance(event) ? change.apply(kind.cast(event)) : event,
                (decisions, engine) -> decisions);
    }

    private static FaultSimulation.Sabotage misreadsTasks(UnaryOperator<Task> change) {
        return misleads(TaskSubmitted.class, event -> new TaskSubmitted(change.apply(event.task())));
    }

    private static FaultSimulation.Sabotage misreadsTerms(UnaryOperator<QueueQuota> change) {
        return misleads(
                PolicyChanged.class,
                event -> new PolicyChanged(event.policy()
                        .withQueues(event.policy().root().queues().stream()
                                .map(queue -> queue.withTerms(change.apply(queue.terms())))
                                .toArray(Queue[]::new))));
    }

    private static Node doubled(Node node) {
        Resources capacity =
                node.capacity().with(Resources.CPU, 2 * node.capacity().get(Resources.CPU));
        return new Node(node.name(), capacity, node.labels(), node.taints(), node.attachLimits());
    }

    /** Also evicts a task just like the first victim, wherever it runs. */
    private static Decisions withOneVictimMore(Decisions decisions, Engine engine) {
        if (decisions.evictions().isEmpty()) {
            return decisions;
        }
        Snapshot state = engine.snapshot();
        Map<String, Task> tasks = state.tasks().stream().collect(Collectors.toMap(Task::id, task -> task));
        Eviction first = decisions.evictions().get(0);
        Task victim = tasks.get(first.task());
        List<Eviction> evictions = new ArrayList<>(decisions.evictions());
        state.placements().stream()
                .filter(other -> tasks.get(other.task()).job().equals(victim.job())
                        && victim.job().gang() == null)
                .filter(other -> state.memory().leavers().stream()
                        .noneMatch(leaver -> leaver.task().equals(other.task())))
                .filter(other ->
                        state.nodes().stream().anyMatch(node -> node.name().equals(other.node())))
                .limit(1)
                .forEach(other -> evictions.add(
                        new Eviction(other.task(), other.node(), first.preemptor(), first.cause(), first.deadline())));
        return changed(decisions, evictions, decisions.stops());
    }

    /** Tells a task to stop in every round, which a host answers with a requeue. */
    private static Decisions withARestart(Decisions decisions, Engine engine) {
        List<Stop> stops = new ArrayList<>(decisions.stops());
        engine.snapshot().placements().stream()
                .limit(1)
                .forEach(any -> stops.add(new Stop(any.task(), any.node(), Stop.Cause.GRACE_OVER)));
        return changed(decisions, decisions.evictions(), stops);
    }

    private static Decisions changed(Decisions old, List<Eviction> evictions, List<Stop> stops) {
        return new Decisions(
                old.time(),
                old.placements(),
                evictions,
                stops,
                old.resumed(),
                old.reservations(),
                old.waiting(),
                old.nextRound());
    }
}
