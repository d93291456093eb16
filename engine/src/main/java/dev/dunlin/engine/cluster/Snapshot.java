package dev.dunlin.engine.cluster;

import dev.dunlin.engine.policy.Policy;
import java.util.List;

/**
 * An engine's whole state as plain values. An engine restored from it makes the same decisions as the one that wrote
 * it.
 *
 * @param tasks waiting and placed, in order of arrival
 */
public record Snapshot(Policy policy, List<Node> nodes, List<Task> tasks, List<Placement> placements) {
    public Snapshot {
        nodes = List.copyOf(nodes);
        tasks = List.copyOf(tasks);
        placements = List.copyOf(placements);
    }
}
