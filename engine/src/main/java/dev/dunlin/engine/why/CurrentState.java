package dev.dunlin.engine.why;

import static java.util.Objects.requireNonNull;

import dev.dunlin.engine.Decisions;
import dev.dunlin.engine.Engine;
import dev.dunlin.engine.Event;
import dev.dunlin.engine.Snapshot;
import dev.dunlin.engine.cluster.Job;
import dev.dunlin.engine.cluster.Node;
import dev.dunlin.engine.cluster.Placement;
import dev.dunlin.engine.cluster.Reservation;
import dev.dunlin.engine.cluster.Shape;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.ledger.JobPrivileges;
import dev.dunlin.engine.queues.QueueTree;
import dev.dunlin.engine.reasons.Reason;
import dev.dunlin.engine.text.Spelling;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The caller's engine, and a copy of it after one more round with its tasks and nodes indexed. */
final class CurrentState {
    final Instant now;
    final HostVocabulary vocabulary;
    final Engine engine;
    final Decisions decisions;
    final Snapshot state;

    final List<DependentTasks> dependents;
    /** The tasks that reserve room for a gang's lost or expected members. They are not listed as waiting. */
    final List<Task> placeholders = new ArrayList<>();

    private final Map<String, Task> dependentsById = new HashMap<>();
    private final Engine original;
    private final QueueTree queues;
    private final Map<String, JobPrivileges> privileges = new HashMap<>();
    private final List<Task> waiting = new ArrayList<>();
    private final Map<String, List<Task>> byNode = new HashMap<>();

    CurrentState(Engine original, Instant now, HostVocabulary vocabulary, List<DependentTasks> dependents) {
        this.dependents = dependents;
        dependents.forEach(dependent -> dependent
                .arrivals()
                .forEach(arrival -> dependentsById.put(arrival.task().id(), arrival.task())));
        this.original = original;
        this.vocabulary = vocabulary;
        engine = original.copy();
        decisions = engine.roundWithoutReasons(now);
        state = engine.snapshot();
        queues = new QueueTree(state.policy(), state.memory().draining());
        // An engine's time never goes back, and counts in milliseconds.
        this.now = requireNonNull(state.memory().time());
        // Placements are in the order of their tasks.
        int placed = 0;
        Set<String> held = decisions.reservations().stream()
                .filter(reservation -> reservation.cause() == Reservation.Cause.EXPECTED)
                .flatMap(reservation -> reservation.placements().stream().map(Placement::task))
                .collect(Collectors.toSet());
        for (Task task : state.tasks()) {
            Placement next =
                    placed < state.placements().size() ? state.placements().get(placed) : null;
            if (next != null && next.task().equals(task.id())) {
                byNode.computeIfAbsent(next.node(), unused -> new ArrayList<>()).add(task);
                placed++;
            } else if (!task.is(Task.Mark.EXPECTED) || held.contains(task.id())) {
                (task.is(Task.Mark.PLACEHOLDER) ? placeholders : waiting).add(task);
            }
        }
    }

    /** A new copy of the caller's engine, without the extra round. */
    Engine copyOfOriginal() {
        return original.copy();
    }

    Task task(String id) {
        return engine.task(id).orElseGet(() -> requireNonNull(dependentsById.get(id)));
    }

    /** The task's placement in the caller's engine, before the extra round. */
    Optional<Placement> originalPlacement(Task task) {
        return original.placementOf(task.id());
    }

    boolean isDependent(Task task) {
        return dependentsById.containsKey(task.id());
    }

    /** The tasks that a change to this one's template reaches; none if it has no template. */
    List<Task> replicasOf(Task task) {
        return task.job().gang() != null || !vocabulary.behaviour().hasTemplate(task)
                ? List.of()
                : state.tasks().stream()
                        .filter(other -> other.job().id().equals(task.job().id()))
                        .toList();
    }

    boolean waits(Task task) {
        return engine.placementOf(task.id()).isEmpty();
    }

    Stream<Task> waiting() {
        return waiting.stream();
    }

    /** What a waiting task lacks. A reservation hides that, so it is given up on a copy. */
    Reason obstacle(Task task) {
        Reason reason = engine.reason(task.id()).orElseThrow();
        return reason instanceof Reason.Reserved
                ? withoutReservation(task).reason(task.id()).orElse(reason)
                : reason;
    }

    /** The engine, or a copy of it in which the task has no reservation. */
    Engine withoutReservation(Task task) {
        if (!(engine.reason(task.id()).orElseThrow() instanceof Reason.Reserved)) {
            return engine;
        }
        Engine copy = engine.copy();
        // Any change to a job releases its reservations, so this makes one and undoes it.
        Job job = task.job();
        copy.apply(new Event.JobUpdated(job.withOwnerPriority(job.ownerPriority() ^ 1)));
        copy.apply(new Event.JobUpdated(job));
        return copy;
    }

    List<Task> tasksOn(Node node) {
        return byNode.getOrDefault(node.name(), List.of());
    }

    /** The waiting task first, and then the other waiting members of its gang. */
    List<Task> withGang(Task task) {
        if (task.job().gang() == null) {
            return List.of(task);
        }
        Stream<Task> others = waiting()
                .filter(other ->
                        other.job().id().equals(task.job().id()) && !other.id().equals(task.id()));
        return Stream.concat(Stream.of(task), others).toList();
    }

    boolean someNodeHas(String label) {
        return state.nodes().stream().anyMatch(node -> node.label(label) != null);
    }

    /** The label that was probably meant, if no node has this one. */
    Optional<String> labelMeantBy(String label) {
        return label.isEmpty() || someNodeHas(label)
                ? Optional.empty()
                : Spelling.nearest(
                        label,
                        state.nodes().stream()
                                .flatMap(node -> node.labels().keySet().stream())
                                .collect(Collectors.toSet()));
    }

    JobPrivileges privilegesOf(Task task) {
        return privileges.computeIfAbsent(
                task.job().id(), unused -> queues.privileges(task.job().owner(), queueOf(task)));
    }

    /** As they count against each other: a queue's cap on priorities does not hold among one user's tasks in it. */
    int comparePriorities(Task one, Task other) {
        return one.job().owner().equals(other.job().owner()) && queueOf(one).equals(queueOf(other))
                ? Integer.compare(one.priority(), other.priority())
                : Integer.compare(cappedPriority(one), cappedPriority(other));
    }

    private int cappedPriority(Task task) {
        return Math.min(task.priority(), privilegesOf(task).maxPriority());
    }

    String queueOf(Task task) {
        return engine.queueOf(task.job().id()).orElse("");
    }

    /** The nodes that the shape selects and would fit if they were empty, healthy and uncordoned. */
    List<Node> eligibleNodes(Shape shape) {
        RoughNodeFilter roughFilter = new RoughNodeFilter(shape, vocabulary);
        return state.nodes().stream()
                .filter(node -> roughFilter.selects(node) && RoughNodeFilter.shortfall(shape, node, List.of()) == 0)
                .toList();
    }
}
