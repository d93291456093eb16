/**
 * The one test of whether a shape may run on a node, and how much it wishes to. Everything here is derived from the
 * ledger and rebuilt on demand, so none of it is copied or written out.
 */
@NullMarked
package dev.dunlin.engine.fit;

import org.jspecify.annotations.NullMarked;
