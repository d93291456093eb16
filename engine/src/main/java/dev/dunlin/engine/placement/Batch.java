package dev.dunlin.engine.placement;

import java.util.List;

/**
 * Groups whose admitted tasks may be placed in any order.
 *
 * @param allOrNothing whether to place none unless all can be placed
 */
public record Batch(List<Group> groups, boolean allOrNothing) {
    public Batch {
        groups = List.copyOf(groups);
    }

    boolean isPlaced() {
        return groups.stream().allMatch(group -> group.wanted() == 0);
    }
}
