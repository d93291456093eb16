package dev.dunlin.pool.submit;

import dev.dunlin.pool.jobs.Variables;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * What {@code getenv} takes from the submitter's environment.
 *
 * @param named those that it asks for by a name or a pattern, which go with the job to a lender
 * @param inherited the others, which stay at home
 */
record Getenv(Map<String, String> named, Map<String, String> inherited) {
    static final Getenv NONE = new Getenv(Map.of(), Map.of());

    /** @param text true, false, or a list of names with wildcards, where ! leaves one out */
    static Getenv of(String text, Map<String, String> environment) {
        String lower = Macros.keyOf(text);
        if (lower.matches("false|no")) {
            return NONE;
        }
        List<String> patterns = lower.matches("true|yes") ? List.of("*") : List.of(lower.split("[\\s,;]+"));
        boolean takesAll = patterns.stream().anyMatch(pattern -> pattern.matches("\\*+|true"))
                || patterns.stream().allMatch(pattern -> pattern.startsWith("!"));
        Getenv taken = new Getenv(new TreeMap<>(), new TreeMap<>());
        Variables.inheritable(environment).forEach((name, value) -> {
            String key = Macros.keyOf(name);
            boolean isNamed =
                    patterns.stream().anyMatch(pattern -> !pattern.matches("\\*+") && Globs.matches(pattern, key));
            if ((isNamed || takesAll)
                    && patterns.stream()
                            .noneMatch(
                                    pattern -> pattern.startsWith("!") && Globs.matches(pattern.substring(1), key))) {
                (isNamed && !Variables.LOCAL.contains(name) ? taken.named : taken.inherited).put(name, value);
            }
        });
        return taken;
    }

    /** A job keeps to the GPUs that its submitter could see, whether or not it takes that one's variables. */
    Map<String, String> inheritedWithGpusOf(Map<String, String> environment) {
        String visible = environment.containsKey(Variables.JOB_ID) ? null : environment.get(Variables.VISIBLE_GPUS);
        if (visible == null || inherited.containsKey(Variables.VISIBLE_GPUS)) {
            return inherited;
        }
        Map<String, String> variables = new TreeMap<>(inherited);
        variables.put(Variables.VISIBLE_GPUS, visible);
        return variables;
    }
}
