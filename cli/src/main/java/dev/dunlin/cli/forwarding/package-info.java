/** Has the home's server run a short command, which spares that command the start of Java. */
@NullMarked
package dev.dunlin.cli.forwarding;

import org.jspecify.annotations.NullMarked;
