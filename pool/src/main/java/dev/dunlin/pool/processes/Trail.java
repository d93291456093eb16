package dev.dunlin.pool.processes;

import dev.dunlin.runtime.backend.Order;
import dev.dunlin.runtime.backend.Outcome;
import org.jspecify.annotations.Nullable;

/**
 * What a supervisor writes down about an attempt, so that neither its own end nor the server's loses it.
 *
 * @param start without the command and environment, which nobody needs again
 * @param process null until it has been spawned
 */
record Trail(
        Order.Start start,
        String scratch,
        long startedMillis,
        @Nullable ProcessIdentity process,
        @Nullable Outcome outcome) {}
