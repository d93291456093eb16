package dev.dunlin.engine.constraints;

import java.util.List;
import java.util.stream.Collectors;

/** Selects the nodes that any of its selectors matches. With no selector it selects no node. */
public record NodeSelector(List<Selector> anyOf) {
    /** A label that every node has, whose value is the node's name. As a topology key it means "the same node". */
    public static final String NAME = "<name>";

    public static final NodeSelector EVERY_NODE = of(Selector.EVERYTHING);
    public static final NodeSelector NO_NODE = of();

    public NodeSelector {
        anyOf = List.copyOf(anyOf);
    }

    public static NodeSelector of(Selector... anyOf) {
        return new NodeSelector(List.of(anyOf));
    }

    public static NodeSelector labelled(String key, String... values) {
        return of(Selector.of(Requirement.in(key, values)));
    }

    public static NodeSelector named(String... names) {
        return labelled(NAME, names);
    }

    @Override
    public String toString() {
        return anyOf.isEmpty()
                ? "no node"
                : anyOf.stream().map(Selector::toString).collect(Collectors.joining(" or "));
    }
}
