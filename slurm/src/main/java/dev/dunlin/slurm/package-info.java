/** Slurm's commands and batch scripts, carried out on a pool. */
@NullMarked
package dev.dunlin.slurm;

import org.jspecify.annotations.NullMarked;
