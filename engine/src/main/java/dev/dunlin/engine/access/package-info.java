/** What the policy adds to a shape's own fit: partitions, silent nodes, a gang's domain, limits and held room. */
@NullMarked
package dev.dunlin.engine.access;

import org.jspecify.annotations.NullMarked;
