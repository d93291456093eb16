/** What Dunlin would do with a set of manifests. */
@NullMarked
package dev.dunlin.kubernetes.plan;

import org.jspecify.annotations.NullMarked;
