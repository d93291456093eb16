/** Traces, read or made up, as a cluster and the work that is offered to it. */
@NullMarked
package dev.dunlin.simulator.workloads;

import org.jspecify.annotations.NullMarked;
