/** Why a task waits, as typed values that hold the amounts. */
@NullMarked
package dev.dunlin.engine.reasons;

import org.jspecify.annotations.NullMarked;
