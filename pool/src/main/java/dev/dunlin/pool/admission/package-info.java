/** Checks a submission against the policy and the machine, and fills in what it leaves to them. */
@NullMarked
package dev.dunlin.pool.admission;

import org.jspecify.annotations.NullMarked;
