package dev.dunlin.engine;

import dev.dunlin.engine.cluster.Placement;
import dev.dunlin.engine.reasons.Waiting;
import java.time.Instant;
import java.util.List;

/**
 * The outcome of a round. The engine counts the placements as made.
 *
 * @param placements in an order in which each is valid once those before it have been made
 */
public record Decisions(Instant time, List<Placement> placements, List<Waiting> waiting) {
    public Decisions {
        placements = List.copyOf(placements);
        waiting = List.copyOf(waiting);
    }
}
