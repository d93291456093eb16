/** A minimum-cost flow solver that knows nothing about scheduling. */
@NullMarked
package dev.dunlin.engine.flow;

import org.jspecify.annotations.NullMarked;
