/** A comparison of policies as people read it: a table, and a page of charts. */
@NullMarked
package dev.dunlin.simulator.report;

import org.jspecify.annotations.NullMarked;
