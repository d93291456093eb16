/** The batch pool on one machine: as a server, or inside one command. */
@NullMarked
package dev.dunlin.pool;

import org.jspecify.annotations.NullMarked;
