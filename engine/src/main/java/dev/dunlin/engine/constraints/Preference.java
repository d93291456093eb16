package dev.dunlin.engine.constraints;

import java.util.List;

/**
 * A wish that never keeps a task from starting. Weights add up, and a node that gains more weight is chosen over one
 * that is merely packed better. A negative weight avoids.
 */
public sealed interface Preference {
    int weight();

    /** Gains the weight on these nodes. */
    record ForNodes(NodeSelector nodes, int weight) implements Preference {}

    /** Gains the weight for each step up among the values that a formula has on the nodes that the task may use. */
    record ForHighest(NodeFormula<Double> formula, int weight) implements Preference {}

    /**
     * Gains the weight for each selected task in the node's domain. It works both ways: a selected task that comes
     * later gains or loses the same.
     */
    record ForTasks(Selector tasks, String topologyKey, int weight) implements Preference {}

    /** Loses the weight for each selected task in the node's domain, and ranks nodes without the key last. */
    record ForSpread(Selector tasks, String topologyKey, NodeScope over, int weight) implements Preference {}

    /** Data locality: best on one of the nodes that hold the data, next best in one of the racks. */
    static List<Preference> locality(List<String> nodes, String rackKey, List<String> racks) {
        return List.of(
                new ForNodes(NodeSelector.named(nodes.toArray(String[]::new)), 100),
                new ForNodes(NodeSelector.labelled(rackKey, racks.toArray(String[]::new)), 30));
    }
}
