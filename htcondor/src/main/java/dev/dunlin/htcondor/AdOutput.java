package dev.dunlin.htcondor;

import dev.dunlin.classad.ClassAd;
import dev.dunlin.classad.Expression;
import dev.dunlin.classad.Value;
import dev.dunlin.pool.jobs.JobExpression;
import dev.dunlin.pool.jobs.PoolJson;
import dev.dunlin.pool.submit.Printf;
import dev.dunlin.runtime.input.InputException;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The ways of printing ClassAds that {@code condor_q}, {@code condor_history} and {@code condor_status} share. */
final class AdOutput {
    private static final Pattern CONVERSION = Pattern.compile("%[-+ #0-9.]*[hl]*([a-zA-Z])");

    /** @param format null for {@code -af} */
    private record Column(
            String source,
            JobExpression expression,
            @Nullable String format) {}

    private final List<Column> columns = new ArrayList<>();
    private final Set<String> attributes = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    private String letters = "";
    private boolean whole;
    private boolean json;

    /** Returns whether the next flag was one of these. */
    boolean take(Flags flags) {
        Optional<String> given = flags.takesWithLetters("af|autoformat");
        if (given.isPresent()) {
            letters += given.get();
            if (!letters.matches("[jlhVr,tng]*")) {
                throw new InputException("-af takes only the letters j l h V r t n g and a comma");
            }
            do {
                add(flags.value("-af"), null);
            } while (flags.isAtOperand());
        } else if (flags.takes("format", 1)) {
            String format = flags.value("-format").replace("\\n", "\n").replace("\\t", "\t");
            add(flags.value("-format"), format);
        } else if (flags.takes("attributes", 2)) {
            attributes.addAll(List.of(flags.value("-attributes").split("[\\s,]+")));
        } else if (flags.takes("json")) {
            json = true;
        } else if (flags.takes("long", 1)) {
            whole = true;
        } else {
            return false;
        }
        return true;
    }

    boolean isAskedFor() {
        return whole || json || !columns.isEmpty();
    }

    void print(List<ClassAd> ads, PrintStream out) {
        if (json) {
            out.print(
                    ads.isEmpty()
                            ? ""
                            : ads.stream().map(this::jsonOf).collect(Collectors.joining("\n,\n", "[\n", "\n]\n")));
        } else if (columns.isEmpty()) {
            ads.forEach(ad -> {
                chosenOf(ad).forEach((name, expression) -> out.println(name + " = " + expression.source()));
                out.println();
            });
        } else {
            String separator =
                    letters.contains("n") ? "\n" : letters.contains("t") ? "\t" : letters.contains(",") ? ", " : " ";
            if (letters.contains("h") && !ads.isEmpty()) {
                out.println((letters.contains("j") ? "ID" + separator : "")
                        + columns.stream().map(Column::source).collect(Collectors.joining(separator)));
            }
            ads.forEach(ad -> out.print(rowOf(ad, separator)));
        }
    }

    private void add(String source, @Nullable String format) {
        columns.add(new Column(source, JobExpression.parse(source), format));
    }

    private String rowOf(ClassAd ad, String separator) {
        if (columns.stream().allMatch(column -> column.format() != null)) {
            return columns.stream().map(column -> cellOf(column, ad)).collect(Collectors.joining());
        }
        Stream<String> id = letters.contains("j")
                ? Stream.of(
                        ad.value("ClusterId").plain() + "." + ad.value("ProcId").plain())
                : Stream.empty();
        return Stream.concat(id, columns.stream().map(column -> cellOf(column, ad)))
                .collect(Collectors.joining(separator, letters.contains("g") ? "\n" : "", "\n"));
    }

    private String cellOf(Column column, ClassAd ad) {
        Value value = column.expression().valueFor(ad);
        String format = column.format();
        if (format != null) {
            return value instanceof Value.Special ? "" : formatted(format, value);
        }
        Expression raw = letters.contains("r") ? ad.get(column.source()) : null;
        return (letters.contains("l") ? column.source() + " = " : "")
                + (raw != null
                        ? raw.source()
                        : letters.contains("V") || letters.contains("r") ? value.source() : value.plain());
    }

    private static String formatted(String format, Value value) {
        Matcher conversion = CONVERSION.matcher(format.replace("%%", "  "));
        if (!conversion.find()) {
            return format.replace("%%", "%");
        }
        String asText = format.substring(0, conversion.start(1)) + "s" + format.substring(conversion.end());
        return switch (conversion.group(1)) {
            case "s", "v" -> Printf.ofText(asText, value.plain());
            case "V" -> Printf.ofText(asText, value.source());
            case "f", "e", "E", "g", "G" -> Printf.ofReal(format, value.toDouble());
            default -> Printf.ofInteger(format, value.toLong());
        };
    }

    /** An expression that is no constant is written as HTCondor writes it. */
    private String jsonOf(ClassAd ad) {
        Map<String, @Nullable Object> fields = new LinkedHashMap<>();
        chosenOf(ad).forEach((name, expression) -> {
            Value value = expression instanceof Expression.Literal
                            || expression.source().matches("-[\\d.]+")
                    ? expression.evaluate(ad)
                    : Value.Special.ERROR;
            fields.put(
                    name,
                    value == Value.Special.UNDEFINED
                            ? null
                            : value instanceof Value.Bool
                                    ? (Object) value.isTrue()
                                    : value instanceof Value.Int
                                            ? (Object) value.toLong()
                                            : value instanceof Value.Real
                                                    ? (Object) value.toDouble()
                                                    : value instanceof Value.Text
                                                            ? value.plain()
                                                            : "/Expr(" + expression.source() + ")/");
        });
        return PoolJson.write(fields);
    }

    private Map<String, Expression> chosenOf(ClassAd ad) {
        Map<String, Expression> chosen = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        ad.forEach(chosen::put);
        chosen.keySet().removeIf(name -> !attributes.isEmpty() && !attributes.contains(name));
        return chosen;
    }
}
