/** What a pool's jobs are, as they are submitted, stored and shown. */
@NullMarked
package dev.dunlin.pool.jobs;

import org.jspecify.annotations.NullMarked;
