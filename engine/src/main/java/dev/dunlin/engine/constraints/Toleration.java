package dev.dunlin.engine.constraints;

import org.jspecify.annotations.Nullable;

/** Lets a task use nodes with the taints that it matches. A null part matches anything. */
public record Toleration(@Nullable String key, @Nullable String value, Taint.@Nullable Effect effect) {
    public static final Toleration EVERY_TAINT = new Toleration(null, null, null);

    public static Toleration of(Taint taint) {
        return new Toleration(taint.key(), taint.value(), taint.effect());
    }

    public boolean tolerates(Taint taint) {
        return (key == null || key.equals(taint.key()))
                && (value == null || value.equals(taint.value()))
                && (effect == null || effect == taint.effect());
    }
}
