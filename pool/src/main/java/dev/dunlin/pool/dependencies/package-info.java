/** Keeps jobs from starting until those that they come after have done what they wait for. */
@NullMarked
package dev.dunlin.pool.dependencies;

import org.jspecify.annotations.NullMarked;
