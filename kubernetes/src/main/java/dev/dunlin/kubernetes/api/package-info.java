/** Talks to an API server. */
@NullMarked
package dev.dunlin.kubernetes.api;

import org.jspecify.annotations.NullMarked;
