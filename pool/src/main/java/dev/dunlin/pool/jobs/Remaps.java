package dev.dunlin.pool.jobs;

import static java.util.Objects.requireNonNullElse;

import dev.dunlin.runtime.input.Field;
import dev.dunlin.runtime.input.InputException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** HTCondor's {@code transfer_output_remaps}: {@code name = path; name = path}, where a backslash escapes ; and =. */
public final class Remaps {
    private Remaps() {}

    /** By name, each path. It refuses a part that is no pair, or leads to a URL. */
    public static Map<String, String> parse(@Nullable String text) {
        Map<String, String> remaps = new HashMap<>();
        for (String pair : requireNonNullElse(text, "").split("(?<!\\\\);", -1)) {
            if (pair.isBlank()) {
                continue;
            }
            List<String> sides = Stream.of(pair.split("(?<!\\\\)=", 2))
                    .map(side -> side.strip().replaceAll("\\\\([;=])", "$1"))
                    .toList();
            if (sides.size() < 2 || sides.contains("") || pair.indexOf('\0') >= 0) {
                throw new InputException(Field.quote(pair.strip()) + " is not NAME = PATH");
            }
            if (sides.get(1).contains("://")) {
                throw new InputException("sending a file to " + Field.quote(sides.get(1)) + " is not implemented");
            }
            remaps.put(Path.of(sides.get(0)).normalize().toString(), sides.get(1));
        }
        return remaps;
    }
}
