/** What a pool keeps on disk. */
@NullMarked
package dev.dunlin.pool.store;

import org.jspecify.annotations.NullMarked;
