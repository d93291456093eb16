package dev.dunlin.engine;

import static dev.dunlin.engine.SharingChecker.require;
import static dev.dunlin.engine.TestHost.cores;

import dev.dunlin.engine.SharingChecker.Fault;
import dev.dunlin.engine.cluster.Eviction;
import dev.dunlin.engine.cluster.Job;
import dev.dunlin.engine.cluster.Node;
import dev.dunlin.engine.cluster.Owner;
import dev.dunlin.engine.cluster.Placement;
import dev.dunlin.engine.cluster.Reservation;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.policy.Policy;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The end of a history with a {@link HostileTenant}. Nothing fails and nothing ends by itself, so what must happen is
 * known: the tenant fills the cluster, and a queue then gets all of its guarantee while the tenant goes on.
 */
final class Contention {
    static final String OWED = "owed";

    private static final int NODES = 3;
    private static final int CORES = 8;
    private static final int OWED_CORES = NODES * CORES - HostileTenant.GUARANTEED_CORES;
    private static final int ROUNDS_TO_FILL = 12;
    private static final int ROUNDS_TO_RECLAIM = 24;
    private static final long SECONDS_A_ROUND = HostileTenant.LONGEST_GRACE.toSeconds() / 4;

    private final FaultyWorld world;
    private final Engine engine;
    private final Supplier<Decisions> round;

    /** The preemptors that have had victims and have yet to start, as they were then, with the nodes held for them. */
    private final Map<Task, Set<String>> promised = new HashMap<>();

    /** Those of them on whose nodes a higher priority or another preemptor has started. Their reservations may lapse some rounds later. */
    private final Set<Task> overtaken = new HashSet<>();

    private Set<String> heldBefore = Set.of();

    Contention(FaultyWorld world, Engine engine, Supplier<Decisions> round) {
        this.world = world;
        this.engine = engine;
        this.round = round;
    }

    void run() {
        world.restage(
                HostileTenant.admittedTo(Policy.DEFAULT.withQueues(TestHost.guaranteed(OWED, OWED_CORES)), false),
                IntStream.range(0, NODES)
                        .mapToObj(index ->
                                Node.of("m" + index, cores(CORES).request()).withLabel("rack", "r"))
                        .toList());
        submit("filler", 6);
        IntStream.range(0, ROUNDS_TO_FILL).forEach(unused -> play(6));
        List<String> owed = submit(OWED, OWED_CORES);
        IntStream.range(0, ROUNDS_TO_RECLAIM).forEach(unused -> play(3));
        // The tuning of a large cluster allows two victims a round, so the last may only just have been told.
        List<String> waiting = owed.stream()
                .filter(id -> engine.placementOf(id).isEmpty())
                .filter(id ->
                        promised.keySet().stream().noneMatch(task -> task.id().equals(id)))
                .toList();
        require(waiting.isEmpty(), Fault.DENIED_GUARANTEE, waiting);
        for (int rounds = 0; rounds < ROUNDS_TO_RECLAIM && !promised.isEmpty(); rounds++) {
            play(0);
        }
        require(promised.isEmpty(), Fault.NEEDLESS_VICTIM, "these preemptors never ran: " + promised);
    }

    private List<String> submit(String user, int count) {
        Job job = Job.of(user, Owner.user(user));
        List<String> ids =
                IntStream.range(0, count).mapToObj(index -> user + index).toList();
        ids.forEach(id -> world.submit(Task.of(id, cores(1)).inJob(job)));
        return ids;
    }

    private void play(int tenantsActs) {
        world.linger(SECONDS_A_ROUND);
        world.provoke(tenantsActs);
        Decisions decisions = round.get();
        List<Placement> taken = Stream.concat(
                        decisions.placements().stream(),
                        decisions.reservations().stream()
                                .filter(held -> held.cause() == Reservation.Cause.PREEMPTION)
                                .flatMap(held -> held.placements().stream()))
                .toList();
        for (Eviction eviction : decisions.evictions()) {
            require(!eviction.task().startsWith(OWED), Fault.DENIED_GUARANTEE, eviction);
            promised.put(engine.task(eviction.preemptor()).orElseThrow(), nodesOf(eviction.preemptor(), taken));
        }
        for (Placement start : decisions.placements()) {
            int priority = engine.task(start.task()).orElseThrow().priority();
            promised.forEach((preemptor, nodes) -> {
                if (nodes.contains(start.node())
                        && (priority > preemptor.priority() || heldBefore.contains(start.task()))) {
                    overtaken.add(preemptor);
                }
            });
        }
        heldBefore = taken.stream().map(Placement::task).collect(Collectors.toSet());
        promised.entrySet().removeIf(promise -> isSettled(promise.getKey(), promise.getValue(), taken));
    }

    /** It has started, the tenant has withdrawn or changed it or its gang, or a stronger preemptor has taken the room. */
    private boolean isSettled(Task preemptor, Set<String> nodes, List<Placement> taken) {
        if (engine.placementOf(preemptor.id()).isPresent() || world.hasChanged(preemptor)) {
            return true;
        }
        return !preemptor.id().startsWith(OWED)
                && nodesOf(preemptor.id(), taken).isEmpty()
                && (overtaken.contains(preemptor)
                        || taken.stream()
                                .anyMatch(other -> nodes.contains(other.node())
                                        || preemptor.job().gang() != null));
    }

    private static Set<String> nodesOf(String task, List<Placement> taken) {
        return taken.stream()
                .filter(held -> held.task().equals(task))
                .map(Placement::node)
                .collect(Collectors.toSet());
    }
}
