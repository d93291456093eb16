/** The commands: parse, call, print. */
@NullMarked
package dev.dunlin.cli;

import org.jspecify.annotations.NullMarked;
