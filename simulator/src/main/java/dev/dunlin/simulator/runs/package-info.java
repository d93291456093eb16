/** The engine run on a workload in virtual time, and the figures that come of it. */
@NullMarked
package dev.dunlin.simulator.runs;

import org.jspecify.annotations.NullMarked;
