/** What a command needs in order to use a pool, whether it is Dunlin's own or stands in for another system's. */
@NullMarked
package dev.dunlin.pool.client;

import org.jspecify.annotations.NullMarked;
