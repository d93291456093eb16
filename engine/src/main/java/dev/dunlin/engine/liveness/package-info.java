/** Nodes that stop answering, and what becomes of their tasks. */
@NullMarked
package dev.dunlin.engine.liveness;

import org.jspecify.annotations.NullMarked;
