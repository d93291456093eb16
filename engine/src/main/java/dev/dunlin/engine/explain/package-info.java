/** Works out reasons by taking the parts of the test of fit one at a time. */
@NullMarked
package dev.dunlin.engine.explain;

import org.jspecify.annotations.NullMarked;
