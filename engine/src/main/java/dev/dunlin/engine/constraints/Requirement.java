package dev.dunlin.engine.constraints;

import java.util.Collections;
import java.util.List;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** A test of one label. */
public record Requirement(String key, Operator operator, List<String> values) {
    /** How the label is compared with the values. */
    public enum Operator {
        IN,
        /** Also true when the label is absent. */
        NOT_IN,
        EXISTS,
        DOES_NOT_EXIST,
        /** False unless the label and the one value are both integers. */
        GREATER_THAN,
        /** False unless the label and the one value are both integers. */
        LESS_THAN
    }

    public Requirement {
        values = List.copyOf(new TreeSet<>(values));
    }

    public static Requirement in(String key, String... values) {
        return new Requirement(key, Operator.IN, List.of(values));
    }

    public static Requirement exists(String key) {
        return new Requirement(key, Operator.EXISTS, List.of());
    }

    public static Requirement absent(String key) {
        return new Requirement(key, Operator.DOES_NOT_EXIST, List.of());
    }

    /** Tests the label's value, which is null when the label is absent. */
    public boolean accepts(@Nullable String label) {
        return switch (operator) {
            case IN -> lists(label);
            case NOT_IN -> !lists(label);
            case EXISTS -> label != null;
            case DOES_NOT_EXIST -> label == null;
            case GREATER_THAN -> compareAsIntegers(label) > 0;
            case LESS_THAN -> compareAsIntegers(label) < 0;
        };
    }

    private boolean lists(@Nullable String label) {
        return label != null && Collections.binarySearch(values, label) >= 0;
    }

    private int compareAsIntegers(@Nullable String label) {
        if (label == null || values.size() != 1) {
            return 0;
        }
        try {
            return Long.compare(Long.parseLong(label), Long.parseLong(values.get(0)));
        } catch (NumberFormatException notAnInteger) {
            return 0;
        }
    }

    @Override
    public String toString() {
        String listed = String.join(", ", values);
        return switch (operator) {
            case IN -> values.size() == 1 ? key + "=" + listed : key + " in (" + listed + ")";
            case NOT_IN -> values.size() == 1 ? key + "!=" + listed : key + " notin (" + listed + ")";
            case EXISTS -> key;
            case DOES_NOT_EXIST -> "!" + key;
            case GREATER_THAN -> key + ">" + listed;
            case LESS_THAN -> key + "<" + listed;
        };
    }
}
