/** Nodes, tasks and amounts, as a host describes them to the engine. All types are immutable values. */
@NullMarked
package dev.dunlin.engine.cluster;

import org.jspecify.annotations.NullMarked;
