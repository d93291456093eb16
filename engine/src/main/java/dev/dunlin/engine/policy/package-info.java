/** The operator's choices: queues, partitions, preemption and backfill. */
@NullMarked
package dev.dunlin.engine.policy;

import org.jspecify.annotations.NullMarked;
