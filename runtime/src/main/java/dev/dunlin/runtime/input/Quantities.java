package dev.dunlin.runtime.input;

import dev.dunlin.engine.cluster.Resources;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads amounts in Kubernetes' notation: {@code 500m}, {@code 1.5}, {@code 2Gi}, {@code 3G}, {@code 1e3}. */
public final class Quantities {
    private static final Pattern QUANTITY = Pattern.compile(
            "([+-]?(?:\\d{1,40}(?:\\.\\d{0,40})?|\\.\\d{1,40}))(?:([KMGTPE])i|([numkMGTPE])|[eE]([+-]?\\d{1,3}))?");
    private static final Pattern NEARLY = Pattern.compile("([\\d.]+) ?([kmgtpe])i?b?", Pattern.CASE_INSENSITIVE);
    private static final String BINARY_PREFIXES = "KMGTPE";

    /** From 10^-9 upwards in steps of 1,000. */
    private static final String DECIMAL_PREFIXES = "num kMGTPE";

    /** Kubernetes also caps amounts at about this, instead of refusing them. */
    private static final BigDecimal LARGEST = BigDecimal.valueOf(Long.MAX_VALUE - 1);

    private Quantities() {}

    /**
     * The amount, rounded up to thousandths as the API server does.
     *
     * @throws IllegalArgumentException with a message for the user
     */
    public static BigDecimal parse(String text) {
        Matcher parts = QUANTITY.matcher(text.strip());
        if (!parts.matches()) {
            throw new IllegalArgumentException(Field.quote(text) + " is not a quantity; " + advice(text.strip()));
        }
        BigDecimal amount = new BigDecimal(parts.group(1));
        if (amount.signum() < 0) {
            throw new IllegalArgumentException(Field.quote(text) + " is negative");
        }
        if (parts.group(2) != null) {
            amount = amount.multiply(BigDecimal.valueOf(1L << (10 * (BINARY_PREFIXES.indexOf(parts.group(2)) + 1))));
        } else if (parts.group(3) != null) {
            amount = amount.scaleByPowerOfTen(3 * DECIMAL_PREFIXES.indexOf(parts.group(3)) - 9);
        } else if (parts.group(4) != null) {
            amount = amount.scaleByPowerOfTen(Integer.parseInt(parts.group(4)));
        }
        return amount.setScale(3, RoundingMode.CEILING);
    }

    public static BigDecimal read(Field field) {
        try {
            return field.isPresent() ? parse(field.text()) : BigDecimal.ZERO;
        } catch (IllegalArgumentException bad) {
            throw field.error(String.valueOf(bad.getMessage()));
        }
    }

    /** In the engine's units, rounded up: thousandths of a core for CPU, whole units for the rest. */
    public static long toUnits(String resource, BigDecimal amount) {
        BigDecimal units = resource.equals(Resources.CPU) ? amount.movePointRight(3) : amount;
        return units.setScale(0, RoundingMode.CEILING).min(LARGEST).longValueExact();
    }

    private static String advice(String text) {
        Matcher nearly = NEARLY.matcher(text);
        return nearly.matches() && text.length() < 20
                ? "did you mean " + nearly.group(1) + nearly.group(2).toUpperCase(Locale.ROOT) + "i?"
                : "write it like 2, 0.5, 500m or 4Gi";
    }
}
