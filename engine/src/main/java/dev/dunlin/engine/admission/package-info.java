/** Chooses which waiting tasks may start, and in which batches. */
@NullMarked
package dev.dunlin.engine.admission;

import org.jspecify.annotations.NullMarked;
