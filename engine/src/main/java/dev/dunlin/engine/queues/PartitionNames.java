package dev.dunlin.engine.queues;

import dev.dunlin.engine.cluster.Shape;
import dev.dunlin.engine.constraints.Constraint;
import dev.dunlin.engine.constraints.Constraint.OnNodes;
import dev.dunlin.engine.constraints.Requirement;
import java.util.Set;
import java.util.TreeSet;

/** Which partitions a shape asks for by name. */
public final class PartitionNames {
    private PartitionNames() {}

    /** The values that its node selectors list for the partition label. */
    public static Set<String> namedBy(Shape shape, String label) {
        Set<String> named = new TreeSet<>();
        for (Constraint constraint : shape.constraints()) {
            if (constraint instanceof OnNodes rule && !label.isEmpty()) {
                rule.nodes().anyOf().stream()
                        .flatMap(selector -> selector.allOf().stream())
                        .filter(test -> test.key().equals(label) && test.operator() == Requirement.Operator.IN)
                        .forEach(test -> named.addAll(test.values()));
            }
        }
        return named;
    }
}
