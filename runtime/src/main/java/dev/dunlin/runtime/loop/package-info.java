/** The one thread that owns a live host's state. */
@NullMarked
package dev.dunlin.runtime.loop;

import org.jspecify.annotations.NullMarked;
