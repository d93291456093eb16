package dev.dunlin.runtime.policy;

import dev.dunlin.engine.cluster.Resources;
import dev.dunlin.runtime.input.Durations;
import dev.dunlin.runtime.input.Field;
import dev.dunlin.runtime.input.Quantities;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The policy's section {@code pool}, on which only a pool acts.
 *
 * @param concurrencyLimits by name in lower case, how much of it the running jobs may hold together
 * @param onSubmissionEnd a command for the shell
 * @param showCommands whether users see each other's commands, directories and attributes
 */
public record PoolPolicy(
        @Nullable Duration defaultTimeLimit,
        @Nullable Duration maxTimeLimit,
        @Nullable Long defaultMemoryBytes,
        Map<String, Integer> concurrencyLimits,
        @Nullable String onSubmissionEnd,
        boolean showCommands) {
    public static final PoolPolicy DEFAULT = new PoolPolicy(null, null, null, Map.of(), null, false);
    public static final Pattern LIMIT_NAME = Pattern.compile("[a-z_][a-z0-9_.-]{0,99}");

    static PoolPolicy read(Field pool) {
        pool.allowOnly(List.of(
                "defaultTimeLimit",
                "maxTimeLimit",
                "defaultMemory",
                "concurrencyLimits",
                "onSubmissionEnd",
                "showCommands"));
        Duration usual = span(pool.get("defaultTimeLimit"));
        Duration longest = span(pool.get("maxTimeLimit"));
        if (usual != null && longest != null && usual.compareTo(longest) > 0) {
            throw pool.get("defaultTimeLimit").error("is longer than maxTimeLimit");
        }
        String hook = pool.get("onSubmissionEnd").text();
        return new PoolPolicy(
                usual,
                longest,
                memory(pool.get("defaultMemory")),
                limits(pool.get("concurrencyLimits")),
                hook.isBlank() ? null : hook,
                pool.get("showCommands").isTrue());
    }

    private static @Nullable Duration span(Field field) {
        Duration span = field.isPresent() ? Durations.read(field) : null;
        if (span != null && (span.toSeconds() < 1 || span.toSeconds() > Integer.MAX_VALUE)) {
            throw field.error("must be from 1s to 68 years; leave it out for no limit");
        }
        return span;
    }

    private static @Nullable Long memory(Field field) {
        Long bytes = field.isPresent() ? Quantities.toUnits(Resources.MEMORY, Quantities.read(field)) : null;
        if (bytes != null && (bytes < 1L << 20 || bytes > 1L << 50)) {
            throw field.error(Field.quote(field.text()) + " is not from 1Mi to 1Pi; write it like 4Gi");
        }
        return bytes;
    }

    private static Map<String, Integer> limits(Field field) {
        Map<String, Integer> limits = new TreeMap<>();
        for (String written : field.keys()) {
            String name = written.toLowerCase(Locale.ROOT);
            Field cap = field.get(written);
            if (!LIMIT_NAME.matcher(name).matches()) {
                throw cap.error("a name has only letters, digits and _ . -");
            }
            cap.requiredText();
            if (limits.put(name, cap.integerOr(0, 0, 1_000_000_000)) != null) {
                throw cap.error("is listed twice; letter case does not count");
            }
        }
        return limits;
    }
}
