/** The parts of Kubernetes objects that bear on scheduling, read with the defaults that need no other object. */
@NullMarked
package dev.dunlin.kubernetes.objects;

import org.jspecify.annotations.NullMarked;
