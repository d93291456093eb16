/** Reads the JSON and YAML that users bring, so that every complaint can name its file, line and field. */
@NullMarked
package dev.dunlin.runtime.input;

import org.jspecify.annotations.NullMarked;
