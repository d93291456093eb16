/** The queue tree: where a job belongs, what each queue, user and job holds, and what it may hold. */
@NullMarked
package dev.dunlin.engine.queues;

import org.jspecify.annotations.NullMarked;
