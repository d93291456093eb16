package dev.dunlin.engine.constraints;

import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Selects the label sets that meet every requirement. With no requirement it selects everything. */
public record Selector(List<Requirement> allOf) {
    public static final Selector EVERYTHING = new Selector(List.of());
    public static final Selector NOTHING = of(Requirement.in("nothing"));

    public Selector {
        allOf = List.copyOf(allOf);
    }

    public static Selector of(Requirement... allOf) {
        return new Selector(List.of(allOf));
    }

    public static Selector label(String key, String value) {
        return of(Requirement.in(key, value));
    }

    public Selector and(Selector other) {
        return new Selector(
                Stream.concat(allOf.stream(), other.allOf.stream()).distinct().toList());
    }

    public boolean matches(Map<String, String> labels) {
        for (Requirement requirement : allOf) {
            if (!requirement.accepts(labels.get(requirement.key()))) {
                return false;
            }
        }
        return true;
    }

    @Override
    public String toString() {
        return allOf.isEmpty()
                ? "anything"
                : allOf.stream().map(Requirement::toString).collect(Collectors.joining(", "));
    }
}
