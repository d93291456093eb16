package dev.dunlin.pool.submit;

import dev.dunlin.runtime.input.Field;
import dev.dunlin.runtime.input.InputException;
import dev.dunlin.runtime.policy.PoolPolicy;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/** Reads a list such as {@code database, matlab:2}. */
public final class ConcurrencyLimits {
    private ConcurrencyLimits() {}

    /** By name in lower case, how much of it a job holds. */
    public static Map<String, Integer> parse(String text) {
        Map<String, Integer> limits = new TreeMap<>();
        for (String item : Quoting.unquoted(text).toLowerCase(Locale.ROOT).split("[\\s,]+", -1)) {
            String[] sides = item.split(":", 2);
            if (item.isEmpty()) {
                continue;
            }
            if (!PoolPolicy.LIMIT_NAME.matcher(sides[0]).matches()
                    || (sides.length == 2 && !sides[1].matches("[1-9]\\d{0,7}"))) {
                throw new InputException(Field.quote(item) + " is not NAME or NAME:COUNT, with a whole count above 0");
            }
            limits.merge(sides[0], sides.length == 2 ? Integer.parseInt(sides[1]) : 1, Integer::sum);
        }
        return limits;
    }
}
