/** A real Kubernetes control plane on loopback, for tests and benchmarks. */
@NullMarked
package dev.dunlin.testbed;

import org.jspecify.annotations.NullMarked;
