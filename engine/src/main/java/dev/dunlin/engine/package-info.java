/** The scheduling engine: events and the time go in, decisions and reasons come out. */
@NullMarked
package dev.dunlin.engine;

import org.jspecify.annotations.NullMarked;
