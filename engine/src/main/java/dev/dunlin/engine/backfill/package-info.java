/** Room that is kept for blocked jobs, so that later work may pass them only if it does not delay them. */
@NullMarked
package dev.dunlin.engine.backfill;

import org.jspecify.annotations.NullMarked;
