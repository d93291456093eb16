package dev.dunlin.engine.cluster;

/** How much of one resource the nodes have, and how much of it their tasks hold. A shared device counts as one. */
public record Usage(String resource, long capacity, long used) {}
