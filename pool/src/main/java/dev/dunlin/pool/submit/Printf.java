package dev.dunlin.pool.submit;

import dev.dunlin.runtime.input.Field;
import dev.dunlin.runtime.input.InputException;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** C's formats, with one conversion each. Java's own differ in precision, rounding and {@code %g}. */
public final class Printf {
    private static final Pattern FORMAT = Pattern.compile(
            "((?:[^%]|%%){0,200}+)%([-+ #0]{0,5})(\\d{0,3})(?:\\.(\\d{0,2}))?[hl]{0,2}([a-zA-Z])((?:[^%]|%%){0,200}+)");

    private final Matcher parts;
    private final char conversion;

    private Printf(String format, String conversions) {
        parts = FORMAT.matcher(format);
        if (!parts.matches() || !conversions.contains(parts.group(5))) {
            throw new InputException(
                    Field.quote(format) + " is not a format with one of %" + String.join(", %", conversions.split("")));
        }
        conversion = parts.group(5).charAt(0);
    }

    public static String ofInteger(String format, long number) {
        if (format.isEmpty()) {
            return Long.toString(number);
        }
        Printf printf = new Printf(format, "diuxXo");
        boolean signed = printf.conversion == 'd' || printf.conversion == 'i';
        int radix = printf.conversion == 'o' ? 8 : Character.toLowerCase(printf.conversion) == 'x' ? 16 : 10;
        String digits = Long.toUnsignedString(signed ? Math.abs(number) : number, radix);
        String prefix = signed
                ? printf.sign(number < 0)
                : printf.has('#') && number != 0 && radix != 10 ? (radix == 8 ? "0" : "0x") : "";
        return printf.padded(
                prefix,
                "0".repeat(Math.max(0, printf.precision(0) - digits.length())) + digits,
                printf.parts.group(4) == null);
    }

    public static String ofReal(String format, double number) {
        Printf printf = new Printf(format.isEmpty() ? "%.16G" : format, "feEgG");
        if (!Double.isFinite(number)) {
            return printf.padded(printf.sign(number < 0), Double.isNaN(number) ? "nan" : "inf", false);
        }
        BigDecimal exact = new BigDecimal(Math.abs(number));
        int precision = printf.precision(6);
        String digits = switch (Character.toLowerCase(printf.conversion)) {
            case 'f' -> exact.setScale(precision, RoundingMode.HALF_EVEN).toPlainString();
            case 'e' -> scientific(exact, precision);
            default -> general(exact, Math.max(1, precision));
        };
        String text = printf.padded(printf.sign(number < 0), digits, true);
        // HTCondor keeps a formatted real from reading as an integer.
        return format.isEmpty() || text.contains(".") ? text : text + ".0";
    }

    public static String ofText(String format, String text) {
        Printf printf = new Printf(format.isEmpty() ? "%s" : format, "s");
        return printf.padded("", text.substring(0, Math.min(text.length(), printf.precision(text.length()))), false);
    }

    private static String scientific(BigDecimal number, int decimals) {
        BigDecimal rounded = number.round(new MathContext(decimals + 1, RoundingMode.HALF_EVEN));
        int exponent = rounded.signum() == 0 ? 0 : rounded.precision() - rounded.scale() - 1;
        return rounded.movePointLeft(exponent)
                        .setScale(decimals, RoundingMode.HALF_EVEN)
                        .toPlainString()
                + String.format(Locale.ROOT, "e%+03d", exponent);
    }

    private static String general(BigDecimal number, int digits) {
        BigDecimal rounded =
                number.round(new MathContext(digits, RoundingMode.HALF_EVEN)).stripTrailingZeros();
        int exponent = rounded.precision() - rounded.scale() - 1;
        return exponent < -4 || exponent >= digits
                ? scientific(rounded, rounded.precision() - 1)
                : rounded.toPlainString();
    }

    private boolean has(char flag) {
        return parts.group(2).indexOf(flag) >= 0;
    }

    private int precision(int otherwise) {
        return parts.group(4) == null ? otherwise : Integer.parseInt("0" + parts.group(4));
    }

    private String sign(boolean negative) {
        return negative ? "-" : has('+') ? "+" : has(' ') ? " " : "";
    }

    private String padded(String prefix, String digits, boolean takesZeros) {
        int missing = Math.max(0, Integer.parseInt("0" + parts.group(3)) - prefix.length() - digits.length());
        String field = has('-')
                ? prefix + digits + " ".repeat(missing)
                : has('0') && takesZeros
                        ? prefix + "0".repeat(missing) + digits
                        : " ".repeat(missing) + prefix + digits;
        return parts.group(1).replace("%%", "%")
                + (Character.isUpperCase(conversion) ? field.toUpperCase(Locale.ROOT) : field)
                + parts.group(6).replace("%%", "%");
    }
}
