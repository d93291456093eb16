/** Health and metrics of any host, over HTTP. */
@NullMarked
package dev.dunlin.console;

import org.jspecify.annotations.NullMarked;
