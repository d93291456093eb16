/** Turns Kubernetes objects into the engine's nodes and tasks. */
@NullMarked
package dev.dunlin.kubernetes.translation;

import org.jspecify.annotations.NullMarked;
