/** HTCondor's expression language, as submit files and matchmaking use it, and its way into the engine. */
@NullMarked
package dev.dunlin.classad;

import org.jspecify.annotations.NullMarked;
