package dev.dunlin.engine.constraints;

import java.util.List;

/** The nodes that all the selectors match and whose taints are tolerated. */
public record NodeScope(List<NodeSelector> allOf, List<Toleration> tolerations) {
    public static final NodeScope EVERY_NODE = new NodeScope(List.of(), List.of(Toleration.EVERY_TAINT));

    public NodeScope {
        allOf = List.copyOf(allOf);
        tolerations = List.copyOf(tolerations);
    }
}
