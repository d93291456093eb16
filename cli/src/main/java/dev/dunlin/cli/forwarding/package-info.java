/** Has the home's server run a short command, which spares the command's own process the loading of all its code. */
@NullMarked
package dev.dunlin.cli.forwarding;

import org.jspecify.annotations.NullMarked;
