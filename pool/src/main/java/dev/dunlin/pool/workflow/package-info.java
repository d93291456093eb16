/** Runs workflows: it submits each node when its parents are done, as DAGMan does. */
@NullMarked
package dev.dunlin.pool.workflow;

import org.jspecify.annotations.NullMarked;
