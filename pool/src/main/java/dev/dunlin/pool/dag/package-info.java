/** Reads DAGMan's files, and the submit descriptions of their nodes. */
@NullMarked
package dev.dunlin.pool.dag;

import org.jspecify.annotations.NullMarked;
