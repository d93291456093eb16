package dev.dunlin.slurm;

import static java.util.Objects.requireNonNull;

import dev.dunlin.pool.client.CommandContext;
import dev.dunlin.runtime.input.Field;
import dev.dunlin.runtime.input.InputException;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The formats of {@code squeue} and {@code sinfo}: {@code -o "%.18i %T"}, and {@code -O jobid:18,state}. */
final class FormatTable<T> {
    private static final Pattern FIELD = Pattern.compile("%(\\.?)(\\d{0,4})([A-Za-z])");
    private static final Pattern NAMED = Pattern.compile("([\\w-]+)(?::(\\.?)(\\d{0,4})(.*))?");

    private record Column<R>(String title, Function<R, Object> value) {}

    private final Map<String, Column<T>> byLetter = new HashMap<>();
    private final Map<String, String> letters = new HashMap<>();

    /** @param names its letter, and then its names for {@code -O} */
    FormatTable<T> add(String names, String title, Function<T, Object> value) {
        byLetter.put(names.substring(0, 1), new Column<>(title, value));
        Stream.of(names.split(" ")).skip(1).forEach(name -> letters.put(name, names.substring(0, 1)));
        return this;
    }

    /** The format that the options ask for, with letters. */
    String formatOf(Getopt options, String usual) {
        String format = !options.has("Format")
                ? options.value("format").orElse(usual)
                : options.items("Format").stream()
                        .map(item -> {
                            Matcher field = NAMED.matcher(item);
                            String letter =
                                    field.matches() ? letters.get(field.group(1).toLowerCase(Locale.ROOT)) : null;
                            if (letter == null) {
                                throw new InputException("the field " + Field.quote(item)
                                        + " is unknown, or is not implemented in Dunlin");
                            }
                            return field.group(2) == null
                                    ? "%20" + letter
                                    : "%" + field.group(2) + field.group(3) + letter + field.group(4);
                        })
                        .collect(Collectors.joining());
        FIELD.matcher(format)
                .results()
                .filter(field -> !byLetter.containsKey(field.group(3)))
                .findFirst()
                .ifPresent(field -> {
                    throw new InputException(
                            "the field " + field.group() + " is unknown, or is not implemented in Dunlin");
                });
        return format;
    }

    static boolean uses(String format, String wanted) {
        return FIELD.matcher(format).results().anyMatch(field -> wanted.contains(field.group(3)));
    }

    /** By a list such as {@code -t,i}. */
    Comparator<T> orderOf(List<String> keys) {
        Comparator<T> order = Comparator.comparingInt(unused -> 0);
        for (String key : keys) {
            Column<T> column = byLetter.get(key.replaceFirst("^[-+]", ""));
            if (column == null) {
                throw new InputException("--sort: there is no field " + Field.quote(key));
            }
            // Shorter first, which puts numbers in order.
            Comparator<T> own = Comparator.comparing(
                    row -> column.value().apply(row).toString(),
                    Comparator.comparingInt((String text) -> text.matches("\\d.*") ? text.length() : 0)
                            .thenComparing(Comparator.naturalOrder()));
            order = order.thenComparing(key.startsWith("-") ? own.reversed() : own);
        }
        return order;
    }

    void print(String format, List<T> rows, boolean withHeader, CommandContext context) {
        if (withHeader) {
            context.out().println(line(format, Column::title));
        }
        rows.forEach(row -> context.out()
                .println(line(
                        format,
                        column -> context.printable(column.value().apply(row).toString()))));
    }

    private String line(String format, Function<Column<T>, String> cell) {
        return FIELD.matcher(format).replaceAll(field -> {
            String text = cell.apply(requireNonNull(byLetter.get(field.group(3))));
            int width = Integer.parseInt("0" + field.group(2));
            String padding = " ".repeat(Math.max(0, width - text.length()));
            return Matcher.quoteReplacement(
                    width > 0 && text.length() > width
                            ? text.substring(0, width)
                            : field.group(1).isEmpty() ? text + padding : padding + text);
        });
    }
}
