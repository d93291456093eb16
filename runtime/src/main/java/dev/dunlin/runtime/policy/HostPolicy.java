package dev.dunlin.runtime.policy;

import static java.util.Objects.requireNonNullElse;

import dev.dunlin.engine.policy.Policy;
import dev.dunlin.runtime.sizing.Sizing;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * All of a policy file: the engine's part, and what only a host acts on.
 *
 * @param sizing null unless right-sizing is turned on
 * @param yarn by the names in a queue's path, where an empty one stands for a template
 */
public record HostPolicy(
        Policy engine,
        @Nullable Sizing sizing,
        List<Extender> extenders,
        Map<List<String>, YarnSettings> yarn,
        PoolPolicy pool) {
    public static final HostPolicy DEFAULT = of(Policy.DEFAULT);

    public static HostPolicy of(Policy engine) {
        return new HostPolicy(engine, null, List.of(), Map.of(), PoolPolicy.DEFAULT);
    }

    /** The right-sizing rule, or the default one for a report that a user asks for while it is off. */
    public Sizing sizingOrDefault() {
        return requireNonNullElse(sizing, Sizing.DEFAULT);
    }
}
