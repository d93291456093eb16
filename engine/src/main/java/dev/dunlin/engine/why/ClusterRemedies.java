package dev.dunlin.engine.why;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.dunlin.engine.Event;
import dev.dunlin.engine.cluster.Job;
import dev.dunlin.engine.cluster.Node;
import dev.dunlin.engine.cluster.Resources;
import dev.dunlin.engine.cluster.Shape;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.constraints.Constraint;
import dev.dunlin.engine.constraints.Taint;
import dev.dunlin.engine.reasons.Reason;
import dev.dunlin.engine.text.Phrases;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BinaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The remedy options that reopen or add nodes, or end other tasks. */
final class ClusterRemedies {
    private static final int MOST_NEW_NODES = 1_000;
    private static final int MOST_ENDED = 4;
    private static final int MOST_MODELS = 3;

    private final CurrentState current;
    private final String id;
    private final Shape shape;
    private final BlockingTasks blockers;
    private final RoughNodeFilter roughFilter;

    ClusterRemedies(CurrentState current, Task task) {
        this.current = current;
        blockers = new BlockingTasks(current, task);
        id = task.id();
        shape = task.shape();
        roughFilter = new RoughNodeFilter(shape, current.vocabulary);
    }

    boolean isCondition(Taint taint) {
        return current.vocabulary.isCondition(taint);
    }

    /** A node may be both cordoned and unhealthy, so all its conditions go together. */
    RemedyOption reopen(Taint taint) {
        List<Node> closed = current.state.nodes().stream()
                .filter(node -> node.taints().contains(taint))
                .sorted(Comparator.comparing((Node node) -> !roughFilter.selects(node))
                        .thenComparingDouble(this::shortfall))
                .toList();
        return new RemedyOption(Remedy.Kind.NODE_STATE, taint, closed.size(), (step, change) -> {
            List<Node> opened = closed.subList(0, step + 1);
            opened.forEach(node -> change.add(new Event.NodeUpdated(healthyCopy(node, node.name(), node.capacity()))));
            String names = Phrases.names(opened.stream().map(Node::name).toList());
            List<Taint> conditions = opened.stream()
                    .flatMap(node -> node.taints().stream())
                    .filter(other -> isCondition(other) && !other.equals(Taint.CORDON))
                    .toList();
            return conditions.isEmpty()
                    ? "uncordon " + names
                    : "bring " + names + " back into service (" + conditions.get(0) + ")";
        });
    }

    /**
     * Adds nodes of each class, modelled on the smallest that would do or, if none is large enough, on the closest made
     * larger.
     */
    Stream<RemedyOption> moreNodes() {
        return moreNodes((int) Math.min(MOST_NEW_NODES, current.waiting().count()));
    }

    /** Adds nodes so that a limit given as a percentage grows. Empty if the task is not blocked by such a limit. */
    Stream<RemedyOption> moreNodesForAPercentage() {
        return current.engine.waitingForNodes().contains(id) ? moreNodes(MOST_NEW_NODES) : Stream.empty();
    }

    private Stream<RemedyOption> moreNodes(int most) {
        Comparator<Node> better = Comparator.comparingDouble(
                        (Node node) -> RoughNodeFilter.shortfall(shape, node, daemonsOn(node)))
                .thenComparingDouble(this::size)
                .thenComparingInt(node -> node.taints().size());
        Map<String, Node> models = new TreeMap<>();
        current.state.nodes().stream()
                .filter(roughFilter::selects)
                .forEach(node -> models.merge(nodeClassOf(node), node, BinaryOperator.minBy(better)));
        return (current.state.nodes().isEmpty()
                        ? Stream.of(Node.of("", Resources.NONE))
                        : models.values().stream().sorted(better).limit(MOST_MODELS))
                .map(node -> new RemedyOption(
                        Remedy.Kind.MORE_NODES,
                        "nodes like " + node.name(),
                        most,
                        (step, change) -> add(step + 1, node, change)));
    }

    RemedyOption endOccupying() {
        return ending(blockers.occupying(MOST_ENDED));
    }

    RemedyOption endConflicting() {
        return ending(blockers.conflicting());
    }

    RemedyOption endLargest() {
        return ending(blockers.largest());
    }

    RemedyOption endLimitHolders(Reason.OverLimit limit) {
        return ending(blockers.limitHolders(limit));
    }

    RemedyOption withdraw(String ahead) {
        List<Task> members = current.withGang(current.task(ahead));
        return RemedyOption.of(
                Remedy.Kind.OTHER_TASKS,
                "withdraw " + ahead + (members.size() > 1 ? " and its gang" : ""),
                change -> members.forEach(member -> change.add(new Event.TaskEnded(member.id()))));
    }

    private RemedyOption ending(List<Task> inTheWay) {
        List<String> ids = inTheWay.stream()
                .filter(blockers::mayEnd)
                .limit(MOST_ENDED)
                .map(Task::id)
                .toList();
        return new RemedyOption(Remedy.Kind.OTHER_TASKS, ids, ids.size(), (step, change) -> {
            List<String> ended = ids.subList(0, step + 1);
            ended.forEach(id -> change.add(new Event.TaskEnded(id)));
            List<String> nodes = ended.stream()
                    .map(id -> current.engine.placementOf(id).orElseThrow().node())
                    .distinct()
                    .toList();
            List<String> gangs = gangsLeftShort(ended);
            return "end " + Phrases.names(ended) + " on " + Phrases.names(nodes)
                    + (gangs.isEmpty()
                            ? ""
                            : ", which breaks the running " + (gangs.size() == 1 ? "gang " : "gangs ")
                                    + Phrases.names(gangs));
        });
    }

    /** The gangs that would still have members running, but fewer than they need. */
    private List<String> gangsLeftShort(List<String> ended) {
        return ended.stream()
                .map(id -> current.task(id).job())
                .filter(job -> job.gang() != null)
                .distinct()
                .filter(job -> {
                    long left = current.state.tasks().stream()
                            .filter(other -> other.job().id().equals(job.id())
                                    && !current.waits(other)
                                    && !ended.contains(other.id()))
                            .count();
                    return left > 0 && left < requireNonNull(job.gang()).minimum();
                })
                .map(Job::id)
                .toList();
    }

    /** A new node gets the model's daemons, which take their part of it. */
    private String add(int count, Node model, TrialChange change) {
        List<Task> daemons = daemonsOn(model);
        Resources capacity = model.capacity();
        List<String> enlarged = new ArrayList<>();
        for (String name : shape.request().amounts().keySet()) {
            String resource = Resources.sharedBy(name);
            long needed = (long) Math.ceil(
                    RoughNodeFilter.amountOf(shape.request(), resource) + RoughNodeFilter.amountOf(daemons, resource));
            if (needed > capacity.get(resource)) {
                capacity = capacity.with(resource, needed);
                enlarged.add(Phrases.amount(resource, needed));
            }
        }
        for (int index = 1; index <= count; index++) {
            String name = model.name() + "+" + index;
            change.add(new Event.NodeUpdated(healthyCopy(model, name, capacity)));
            for (Task daemon : daemons) {
                change.add(new Event.TaskRunning(daemon.withId(daemon.id() + "+" + index), name));
            }
        }
        return "add " + (count == 1 ? "a node" : count + " nodes")
                + (model.name().isEmpty() ? "" : " like " + model.name() + (enlarged.isEmpty() ? "" : ", but"))
                + (enlarged.isEmpty() ? "" : " with " + String.join(" and ", enlarged));
    }

    /** Whether a label is a host name. One that equals the node's name is, unless it names a zone or region. */
    private static boolean isHostName(String key, Node node) {
        return key.endsWith("/hostname")
                || (node.name().equals(node.label(key)) && !key.endsWith("zone") && !key.endsWith("region"));
    }

    /**
     * The node's partition and its domains in the task's spreads. Nodes of different classes cannot stand in for each
     * other.
     */
    private String nodeClassOf(Node node) {
        return Stream.concat(
                        Stream.of(current.state.policy().partitions().label()),
                        shape.constraints().stream()
                                .flatMap(rule -> rule instanceof Constraint.Spread spread
                                        ? Stream.of(spread.topologyKey())
                                        : Stream.empty())
                                .filter(key -> !isHostName(key, node)))
                .map(key -> requireNonNullElse(node.label(key), ""))
                .collect(Collectors.joining("\n"));
    }

    /** A copy of the model with no cordon or health taints, and with host name labels that match its new name. */
    private Node healthyCopy(Node model, String name, Resources capacity) {
        Map<String, String> labels = new HashMap<>(model.labels());
        labels.replaceAll((key, value) -> isHostName(key, model) ? name : value);
        return new Node(
                name,
                capacity,
                name.equals(model.name()) ? model.labels() : labels,
                model.taints().stream().filter(taint -> !isCondition(taint)).toList(),
                model.attachLimits(),
                name.equals(model.name()) ? model.devices() : List.of());
    }

    private List<Task> daemonsOn(Node node) {
        return current.tasksOn(node).stream()
                .filter(other -> other.is(Task.Mark.DAEMON))
                .toList();
    }

    private double shortfall(Node node) {
        return RoughNodeFilter.shortfall(shape, node, current.tasksOn(node));
    }

    /** A node with a resource that the task has no use for, such as a GPU, counts as larger than any without. */
    private double size(Node node) {
        return node.capacity().amounts().size() * 1e12 + node.capacity().get(Resources.CPU);
    }
}
