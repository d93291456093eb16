/** How a pool has its tasks run. */
@NullMarked
package dev.dunlin.runtime.backend;

import org.jspecify.annotations.NullMarked;
