/**
 * Who holds and wants what: the engine's only mutable state. Nodes, tasks, shapes and resources are numbered and kept
 * in flat arrays, so that scans are fast and a copy is a handful of array copies.
 */
@NullMarked
package dev.dunlin.engine.ledger;

import org.jspecify.annotations.NullMarked;
