package dev.dunlin.engine.cluster;

/**
 * Work that runs on one node.
 *
 * @param priority tasks with a higher one are served first
 * @param daemon whether it is part of its node's upkeep; daemons go first within their priority, and a node that
 *     runs only daemons counts as idle
 */
public record Task(String id, Shape shape, int priority, boolean daemon) {
    public static Task of(String id, Shape shape) {
        return new Task(id, shape, 0, false);
    }

    public Task withPriority(int newPriority) {
        return new Task(id, shape, newPriority, daemon);
    }
}
