/** What commands can ask of a pool, in this process or over HTTP. */
@NullMarked
package dev.dunlin.pool.api;

import org.jspecify.annotations.NullMarked;
