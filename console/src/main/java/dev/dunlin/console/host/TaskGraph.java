package dev.dunlin.console.host;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A workflow, cut down to what a page can show.
 *
 * @param omitted what has been left out, in words; or empty
 */
public record TaskGraph(List<Box> boxes, List<Arrow> arrows, String omitted) {
    /**
     * A node, or several of one level that are in the same state.
     *
     * @param row from 0, and below those of its parents
     * @param task whose page says more; null for a group
     */
    public record Box(
            String label, int row, String state, @Nullable String task) {}

    /** From a parent to a child, by their places in the list. */
    public record Arrow(int from, int to) {}
}
