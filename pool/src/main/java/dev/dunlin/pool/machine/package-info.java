/** What this machine has, and who has an account on it. */
@NullMarked
package dev.dunlin.pool.machine;

import org.jspecify.annotations.NullMarked;
