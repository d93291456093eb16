/** What a task demands of, and prefers in, the place where it runs. All types are immutable values. */
@NullMarked
package dev.dunlin.engine.constraints;

import org.jspecify.annotations.NullMarked;
