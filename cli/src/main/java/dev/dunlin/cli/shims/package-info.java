/** Other batch systems' commands: writes them into a directory, and runs them. */
@NullMarked
package dev.dunlin.cli.shims;

import org.jspecify.annotations.NullMarked;
