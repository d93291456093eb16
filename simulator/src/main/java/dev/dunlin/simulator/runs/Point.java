package dev.dunlin.simulator.runs;

/** One point of a curve. */
public record Point(double x, double y) {}
