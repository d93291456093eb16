package dev.dunlin.engine.placement;

import dev.dunlin.engine.fit.NodeSet;

/** A flow's advice: so many of a group's tasks on these nodes. */
record Quota(Group group, NodeSet nodes, int tasks, boolean preferred) {}
