package dev.dunlin.engine.why;

import static java.util.Objects.requireNonNullElse;

import dev.dunlin.engine.cluster.Node;
import dev.dunlin.engine.cluster.Resources;
import dev.dunlin.engine.cluster.Shape;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.constraints.Constraint;
import dev.dunlin.engine.reasons.Reason;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Finds the running tasks that stand in a waiting one's way. Like {@link RoughNodeFilter}, it only chooses what to try. */
final class BlockingTasks {
    /** The nodes that have one value of a label; with no label, the node of that name or all nodes. */
    private record Domain(String key, String value) {
        static final Domain EVERYWHERE = new Domain("", "");
    }

    private final CurrentState current;
    private final Task task;
    private final Shape shape;

    BlockingTasks(CurrentState current, Task task) {
        this.current = current;
        this.task = task;
        shape = task.shape();
    }

    /** The running tasks that count against a limit, the largest first. */
    List<Task> limitHolders(Reason.OverLimit limit) {
        String label = current.state.policy().partitions().label();
        return current.state.nodes().stream()
                .filter(node -> limit.partition() == null
                        || limit.partition().equals(requireNonNullElse(node.label(label), "")))
                .flatMap(node -> current.tasksOn(node).stream())
                .filter(other -> countsAgainst(limit, other))
                .sorted(Comparator.comparingDouble(
                        other -> -RoughNodeFilter.amountOf(other.shape().request(), limit.resource())))
                .toList();
    }

    /**
     * The tasks that conflict with it over a port, an exclusive name or anti-affinity, at the node with room that has
     * fewest.
     */
    List<Task> conflicting() {
        Map<Domain, List<Task>> byDomain = new LinkedHashMap<>();
        for (Node node : current.state.nodes()) {
            for (Task other : current.tasksOn(node)) {
                conflictDomains(other, node)
                        .distinct()
                        .forEach(domain -> byDomain.computeIfAbsent(domain, unused -> new ArrayList<>())
                                .add(other));
            }
        }
        Set<String> keys = byDomain.keySet().stream().map(Domain::key).collect(Collectors.toCollection(TreeSet::new));
        return usableNodes()
                .filter(node -> RoughNodeFilter.shortfall(shape, node, current.tasksOn(node)) == 0)
                .map(node -> Stream.concat(
                                Stream.of(Domain.EVERYWHERE), keys.stream().flatMap(key -> domainOf(key, node)))
                        .map(domain -> byDomain.getOrDefault(domain, List.of()))
                        .toList())
                .filter(groups -> groups.stream().anyMatch(group -> !group.isEmpty()))
                .min(Comparator.comparingInt(
                        groups -> groups.stream().mapToInt(List::size).sum()))
                .stream()
                .flatMap(groups -> groups.stream().flatMap(List::stream))
                .distinct()
                .toList();
    }

    /**
     * Up to {@code most} tasks that occupy its room on the node where the fewest must end, in the order in which to end
     * them.
     */
    List<Task> occupying(int most) {
        record Candidate(List<Task> ended, double stillLacking, double lacking) {}
        return usableNodes()
                .filter(node -> RoughNodeFilter.shortfall(shape, node, current.tasksOn(node)) > 0)
                .map(node -> {
                    List<Task> left = new ArrayList<>(current.tasksOn(node));
                    List<Task> ended = new ArrayList<>();
                    double lacking = RoughNodeFilter.shortfall(shape, node, left);
                    while (ended.size() < most
                            && RoughNodeFilter.shortfall(shape, node, left) > 0
                            && endBestTask(node, left, ended)) {}
                    return new Candidate(ended, RoughNodeFilter.shortfall(shape, node, left), lacking);
                })
                .min(Comparator.comparingDouble(Candidate::stillLacking)
                        .thenComparingInt(candidate -> candidate.ended().size())
                        .thenComparingDouble(Candidate::lacking))
                .map(Candidate::ended)
                .orElse(List.of());
    }

    /** Of the nodes that it could use and that lack room for it, the one that lacks least. */
    Optional<Node> closestFullNode() {
        ToDoubleFunction<Node> shortfall = node -> RoughNodeFilter.shortfall(shape, node, current.tasksOn(node));
        return usableNodes()
                .filter(node -> shortfall.applyAsDouble(node) > 0)
                .min(Comparator.comparingDouble(shortfall));
    }

    /** The tasks on all the nodes that it could use, first those that hold most of what it asks for. */
    List<Task> largest() {
        return usableNodes()
                .flatMap(node -> current.tasksOn(node).stream())
                .filter(this::mayEnd)
                .sorted(Comparator.comparingDouble(other -> -shape.request().amounts().keySet().stream()
                        .map(Resources::sharedBy)
                        .mapToDouble(resource ->
                                RoughNodeFilter.amountOf(other.shape().request(), resource)
                                        / RoughNodeFilter.amountOf(shape.request(), resource))
                        .sum()))
                .toList();
    }

    /** A remedy never ends a daemon, a critical task, or the task's own gang or replicas. */
    boolean mayEnd(Task other) {
        return !other.is(Task.Mark.DAEMON)
                && !other.is(Task.Mark.CRITICAL)
                && !(other.job().id().equals(task.job().id())
                        && (task.job().gang() != null
                                || current.vocabulary.behaviour().hasTemplate(task)));
    }

    private Stream<Node> usableNodes() {
        RoughNodeFilter roughFilter = new RoughNodeFilter(shape, current.vocabulary);
        return current.eligibleNodes(shape).stream()
                .filter(node -> node.taints().stream().noneMatch(roughFilter::isKeptOffBy));
    }

    /** Moves to {@code ended} the task whose end reduces the node's shortfall most. Returns false if none may end. */
    private boolean endBestTask(Node node, List<Task> left, List<Task> ended) {
        Map<String, Double> lacking = new TreeMap<>();
        for (String name : shape.request().amounts().keySet()) {
            String resource = Resources.sharedBy(name);
            lacking.put(
                    resource,
                    RoughNodeFilter.amountOf(shape.request(), resource)
                            + RoughNodeFilter.amountOf(left, resource)
                            - node.capacity().get(resource));
        }
        Optional<Task> next = left.stream()
                .filter(this::mayEnd)
                .max(Comparator.comparingDouble(other -> lacking.entrySet().stream()
                        .mapToDouble(lack -> Math.max(
                                        0,
                                        Math.min(
                                                lack.getValue(),
                                                RoughNodeFilter.amountOf(
                                                        other.shape().request(), lack.getKey())))
                                / RoughNodeFilter.amountOf(shape.request(), lack.getKey()))
                        .sum()));
        next.ifPresent(left::remove);
        next.ifPresent(ended::add);
        return next.isPresent();
    }

    private Stream<Domain> conflictDomains(Task other, Node node) {
        Stream<Domain> own = shape.constraints().stream().flatMap(rule -> {
            if (rule instanceof Constraint.AntiAffinity antiAffinity) {
                return antiAffinity.tasks().matches(other.shape().labels())
                        ? domainOf(antiAffinity.topologyKey(), node)
                        : Stream.empty();
            }
            if (rule instanceof Constraint.HostPort port) {
                boolean taken = other.shape().constraints().stream()
                        .anyMatch(its -> its instanceof Constraint.HostPort used
                                && used.port() == port.port()
                                && used.protocol().equals(port.protocol()));
                return taken ? domainOf("", node) : Stream.empty();
            }
            return rule instanceof Constraint.Exclusive
                            && other.shape().constraints().contains(rule)
                    ? Stream.of(Domain.EVERYWHERE)
                    : Stream.empty();
        });
        Stream<Domain> others = other.shape().constraints().stream()
                .flatMap(rule -> rule instanceof Constraint.AntiAffinity antiAffinity
                                && antiAffinity.tasks().matches(shape.labels())
                        ? domainOf(antiAffinity.topologyKey(), node)
                        : Stream.empty());
        return Stream.concat(own, others);
    }

    private static Stream<Domain> domainOf(String key, Node node) {
        return Stream.ofNullable(key.isEmpty() ? node.name() : node.label(key)).map(value -> new Domain(key, value));
    }

    boolean countsAgainst(Reason.OverLimit limit, Task other) {
        return (limit.queue().isEmpty() || (current.queueOf(other) + ".").startsWith(limit.queue() + "."))
                && (limit.user() == null
                        || limit.user().equals(other.job().owner().user()))
                && (limit.kind() != Reason.OverLimit.Kind.DRIVERS || other.is(Task.Mark.DRIVER))
                && (limit.kind() == Reason.OverLimit.Kind.RUNNING_JOBS
                        || RoughNodeFilter.amountOf(other.shape().request(), limit.resource()) > 0);
    }
}
