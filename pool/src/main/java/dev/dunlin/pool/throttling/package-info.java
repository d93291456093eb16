/** Keeps jobs from starting for a while: until their time, within their sweep's caps, and while the machine is drained. */
@NullMarked
package dev.dunlin.pool.throttling;

import org.jspecify.annotations.NullMarked;
