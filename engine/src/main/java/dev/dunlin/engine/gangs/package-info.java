/** Tasks that start together or not at all. A task that is served alone is a gang of one. */
@NullMarked
package dev.dunlin.engine.gangs;

import org.jspecify.annotations.NullMarked;
