package dev.dunlin.engine.cluster;

import java.util.Map;

/**
 * A task on a node.
 *
 * @param volumes the existing volume chosen for each of the task's claims; a claim that is not listed has its volume
 *     made for this node
 */
public record Placement(String task, String node, Map<String, String> volumes) {
    public Placement {
        volumes = Map.copyOf(volumes);
    }

    public static Placement of(String task, String node) {
        return new Placement(task, node, Map.of());
    }
}
