/** Reads HTCondor submit files. */
@NullMarked
package dev.dunlin.pool.submit;

import org.jspecify.annotations.NullMarked;
