/** Measures Dunlin beside its peers. The methods and the current figures are in docs/benchmarks.md. */
@NullMarked
package dev.dunlin.benchmarks;

import org.jspecify.annotations.NullMarked;
