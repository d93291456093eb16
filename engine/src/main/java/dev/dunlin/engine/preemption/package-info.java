/** Who may evict whom, and the least harmful victims that let a blocked bid start. */
@NullMarked
package dev.dunlin.engine.preemption;

import org.jspecify.annotations.NullMarked;
