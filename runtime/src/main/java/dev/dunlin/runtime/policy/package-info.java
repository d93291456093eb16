/** The policy file. */
@NullMarked
package dev.dunlin.runtime.policy;

import org.jspecify.annotations.NullMarked;
