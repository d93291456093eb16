/** HTCondor's commands, carried out on a pool. */
@NullMarked
package dev.dunlin.htcondor;

import org.jspecify.annotations.NullMarked;
