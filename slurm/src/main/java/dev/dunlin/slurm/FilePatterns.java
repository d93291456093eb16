package dev.dunlin.slurm;

import static java.util.Objects.requireNonNullElse;

import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Fills in the names of a job's files, such as {@code slurm-%j.out}. */
final class FilePatterns {
    private static final Pattern FIELD = Pattern.compile("%(\\d{0,2})(.)");

    private FilePatterns() {}

    /** @param values by letter. A width pads a number with zeros, and an unknown letter stays */
    static String fill(String pattern, Map<String, String> values) {
        if (pattern.contains("\\")) {
            return pattern.replace("\\", "");
        }
        return FIELD.matcher(pattern).replaceAll(field -> {
            String value = field.group(2).equals("%") ? "%" : values.getOrDefault(field.group(2), field.group());
            int width = "xuN".contains(field.group(2)) || !value.matches("\\d+")
                    ? 0
                    : Math.min(10, Integer.parseInt("0" + field.group(1)));
            return Matcher.quoteReplacement("0".repeat(Math.max(0, width - value.length())) + value);
        });
    }

    /** @param index in its array; null outside one, for which Slurm writes a number of its own */
    static Map<String, String> valuesOf(
            String jobId, String arrayId, @Nullable String index, String name, String user, String step, String task) {
        return Map.of(
                "j",
                jobId,
                "J",
                step.equals("batch") ? jobId : jobId + "." + step,
                "A",
                arrayId,
                "a",
                requireNonNullElse(index, "4294967294"),
                "x",
                name,
                "u",
                user,
                "N",
                SlurmJob.NODE,
                "n",
                "0",
                "s",
                step,
                "t",
                task);
    }
}
