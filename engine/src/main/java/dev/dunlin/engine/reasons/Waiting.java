package dev.dunlin.engine.reasons;

import dev.dunlin.engine.cluster.Shape;

/**
 * Tasks that a round left waiting: those of one reservation, or those of one queue, user, shape and priority.
 *
 * @param firstTask the earliest, whose shape and reason these are
 */
public record Waiting(String firstTask, int tasks, Shape shape, Reason reason) {}
