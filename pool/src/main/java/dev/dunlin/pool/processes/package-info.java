/** The backend that runs tasks as Linux processes. */
@NullMarked
package dev.dunlin.pool.processes;

import org.jspecify.annotations.NullMarked;
