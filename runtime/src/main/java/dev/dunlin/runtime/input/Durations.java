package dev.dunlin.runtime.input;

import static java.util.Objects.requireNonNull;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads spans of time: {@code 500ms}, {@code 45s}, {@code 1h30m}, {@code 1.5h}, {@code 2d}. */
public final class Durations {
    private static final String NUMBER = "(?:\\d{1,20}(?:\\.\\d{0,20})?|\\.\\d{1,20})";
    private static final Pattern BARE_NUMBER = Pattern.compile(NUMBER);
    private static final Pattern PART = Pattern.compile("(" + NUMBER + ") *(ms|[smhd]) *");
    private static final Map<String, Long> MILLISECONDS =
            Map.of("ms", 1L, "s", 1_000L, "m", 60_000L, "h", 3_600_000L, "d", 86_400_000L);

    /** A century, so that sums of spans and times cannot overflow. */
    private static final Duration LONGEST = Duration.ofDays(36_500);

    private Durations() {}

    /**
     * The span, rounded up to milliseconds.
     *
     * @throws IllegalArgumentException with a message for the user
     */
    public static Duration parse(String text) {
        String plain = text.strip().toLowerCase(Locale.ROOT);
        if (BARE_NUMBER.matcher(plain).matches()) {
            if (new BigDecimal(plain).signum() == 0) {
                return Duration.ZERO;
            }
            throw refusal(text, "has no unit; write " + plain + "s, " + plain + "m or " + plain + "h");
        }
        BigDecimal total = BigDecimal.ZERO;
        Matcher part = PART.matcher(plain);
        int end = 0;
        do {
            if (!part.region(end, plain.length()).lookingAt()) {
                throw refusal(
                        text,
                        plain.startsWith("-")
                                ? "is negative"
                                : "is not a duration; write it like 45s, 90m, 1h30m or 2d");
            }
            BigDecimal unit = BigDecimal.valueOf(requireNonNull(MILLISECONDS.get(part.group(2))));
            total = total.add(new BigDecimal(part.group(1)).multiply(unit));
            end = part.end();
        } while (end < plain.length());
        if (total.compareTo(BigDecimal.valueOf(LONGEST.toMillis())) > 0) {
            throw refusal(text, "is longer than the limit of " + LONGEST.toDays() + "d");
        }
        return Duration.ofMillis(total.setScale(0, RoundingMode.CEILING).longValueExact());
    }

    /** Refuses an absent field too. */
    public static Duration read(Field field) {
        try {
            return parse(field.requiredText());
        } catch (IllegalArgumentException bad) {
            throw field.error(String.valueOf(bad.getMessage()));
        }
    }

    private static IllegalArgumentException refusal(String text, String cause) {
        return new IllegalArgumentException(Field.quote(text) + " " + cause);
    }
}
