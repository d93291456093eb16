/** Runs tasks as processes on this machine. */
@NullMarked
package dev.dunlin.pool;

import org.jspecify.annotations.NullMarked;
