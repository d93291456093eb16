package dev.dunlin.kubernetes.plan;

import dev.dunlin.engine.cluster.Node;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.policy.Allotment;
import dev.dunlin.engine.policy.Policy;
import dev.dunlin.engine.policy.Queue;
import dev.dunlin.runtime.input.Spelling;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Finds the names on which a policy and a cluster disagree, which a policy file alone cannot tell from right ones. */
public final class PolicyWarnings {
    private static final int MOST_NAMES = 5;

    private PolicyWarnings() {}

    public static List<String> of(Policy policy, List<Node> nodes) {
        if (nodes.isEmpty()) {
            return List.of();
        }
        Set<String> resources = new TreeSet<>();
        Set<String> partitions = new TreeSet<>(policy.partitions().access().keySet());
        collect(policy.root(), resources, partitions);
        resources.remove(Allotment.EVERY_RESOURCE);
        String label = policy.partitions().label();
        for (Node node : nodes) {
            resources.removeAll(node.capacity().amounts().keySet());
            String partition = node.label(label);
            if (partition != null) {
                partitions.remove(partition);
            }
        }
        List<String> warnings = new ArrayList<>();
        if (!resources.isEmpty()) {
            warnings.add("the policy names resources that no node has: " + some(resources));
        }
        if (!partitions.isEmpty()) {
            warnings.add(
                    "the policy names partitions that no node has as its label " + label + ": " + some(partitions));
        }
        return warnings;
    }

    /** A slip in a pod's queue label makes a new queue, which has none of the limits of the one that was meant. */
    public static List<String> ofQueues(Policy policy, List<Task> tasks) {
        Set<String> listed = new TreeSet<>();
        addNames(policy.root(), "", listed);
        if (listed.isEmpty() || !policy.routing().createsQueues()) {
            return List.of();
        }
        return tasks.stream()
                .map(task -> task.job().queue())
                .filter(queue -> !queue.isEmpty() && !listed.contains(queue))
                .distinct()
                .flatMap(queue -> Spelling.nearest(queue, List.copyOf(listed)).stream()
                        .map(meant -> "the queue " + queue
                                + " is not in the policy and is made on demand; did you mean " + meant + "?"))
                .limit(MOST_NAMES)
                .toList();
    }

    private static void addNames(Queue parent, String prefix, Set<String> names) {
        for (Queue queue : parent.queues()) {
            names.add(queue.name());
            names.add(prefix + queue.name());
            addNames(queue, prefix + queue.name() + ".", names);
        }
    }

    private static void collect(Queue queue, Set<String> resources, Set<String> partitions) {
        partitions.addAll(queue.partitions().keySet());
        Stream<Allotment> ofTerms = Stream.concat(Stream.of(queue.terms()), queue.partitions().values().stream())
                .flatMap(terms -> Stream.of(terms.guarantee(), terms.limit()));
        Stream.concat(ofTerms, Stream.of(queue.caps().user(), queue.caps().drivers()))
                .forEach(amounts -> {
                    resources.addAll(amounts.units().keySet());
                    resources.addAll(amounts.percentages().keySet());
                });
        Stream.concat(queue.queues().stream(), Stream.ofNullable(queue.template()))
                .forEach(child -> collect(child, resources, partitions));
    }

    private static String some(Set<String> names) {
        return String.join(", ", names.stream().limit(MOST_NAMES).toList())
                + (names.size() > MOST_NAMES ? ", ..." : "");
    }
}
