package dev.dunlin.engine.constraints;

import java.util.List;
import java.util.Map;

/**
 * Something computed from a node's labels, for a rule that no selector can express. The engine asks once for each class
 * of nodes that agree in the labels read. A formula must be a value, with {@code equals}, that always answers alike.
 */
public interface NodeFormula<T> {
    /** The keys of the labels that it reads. */
    List<String> labelKeys();

    /**
     * Its value on one class of nodes.
     *
     * @param labels those of {@link #labelKeys} that the node has
     */
    T valueOn(Map<String, String> labels);
}
