package dev.dunlin.engine.reasons;

import dev.dunlin.engine.cluster.Shape;

/**
 * The tasks of one shape and priority that a round left waiting. They all wait for the same reason.
 *
 * @param firstTask the one that has waited longest
 */
public record Waiting(String firstTask, int tasks, Shape shape, Reason reason) {}
