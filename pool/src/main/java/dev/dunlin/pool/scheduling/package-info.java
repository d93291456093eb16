/** The pool's loop: it tells the engine of jobs, records its decisions and has a backend carry them out. */
@NullMarked
package dev.dunlin.pool.scheduling;

import org.jspecify.annotations.NullMarked;
