package dev.dunlin.engine.cluster;

import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Amounts of named resources: CPU in thousandths of a core, memory and storage in bytes, the rest in units. */
public record Resources(Map<String, Long> amounts) {
    public static final String CPU = "cpu";
    public static final String MEMORY = "memory";
    public static final Resources NONE = new Resources(Map.of());

    /** Sorts by name and drops zeros, so that equal requests are equal values. */
    public Resources {
        SortedMap<String, Long> positive = new TreeMap<>();
        amounts.forEach((resource, amount) -> {
            if (amount < 0) {
                throw new IllegalArgumentException("negative amount of " + resource + ": " + amount);
            }
            if (amount > 0) {
                positive.put(resource, amount);
            }
        });
        amounts = Collections.unmodifiableSortedMap(positive);
    }

    public static Resources of(long millicores, long memoryBytes) {
        return new Resources(Map.of(CPU, millicores, MEMORY, memoryBytes));
    }

    public Resources with(String resource, long amount) {
        Map<String, Long> changed = new HashMap<>(amounts);
        changed.put(resource, amount);
        return new Resources(changed);
    }

    public long get(String resource) {
        return amounts.getOrDefault(resource, 0L);
    }

    @Override
    public String toString() {
        return amounts.entrySet().stream()
                .map(entry -> entry.getKey() + " " + Amounts.format(entry.getKey(), entry.getValue()))
                .collect(Collectors.joining(", "));
    }
}
