package dev.dunlin.kubernetes.translation;

import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;

/** Lets equal values share one instance. It forgets them all when it is full, so a long run does not grow. */
final class Interner<T> {
    private static final int MOST_VALUES = 20_000;

    private final Map<T, T> values = new HashMap<>();

    T intern(T value) {
        if (values.size() >= MOST_VALUES) {
            values.clear();
        }
        return values.computeIfAbsent(value, Function.identity());
    }
}
