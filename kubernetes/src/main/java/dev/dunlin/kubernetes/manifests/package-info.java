/** Reads manifests from files and makes the pods that their workloads would. */
@NullMarked
package dev.dunlin.kubernetes.manifests;

import org.jspecify.annotations.NullMarked;
