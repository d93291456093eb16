package dev.dunlin.pool.submit;

import dev.dunlin.classad.ClassAd;
import dev.dunlin.classad.ClassAdException;
import dev.dunlin.classad.Expression;
import dev.dunlin.classad.Value;
import dev.dunlin.runtime.input.Field;
import dev.dunlin.runtime.input.InputException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The macros that compute, such as {@code $INT(x,%03d)}. An argument that names a variable stands for its value. */
final class MacroFunctions {
    private static final Pattern NAMES = Pattern.compile(
            "ENV|INT|REAL|STRING|EVAL|CHOICE|SUBSTR|RANDOM_CHOICE|RANDOM_INTEGER|BASENAME|DIRNAME|F[abdfnpquwxABDFNPQUWX]*");

    private final Macros macros;
    private final Submitter submitter;

    MacroFunctions(Macros macros, Submitter submitter) {
        this.macros = macros;
        this.submitter = submitter;
    }

    static boolean exists(String function) {
        return NAMES.matcher(function).matches();
    }

    String apply(String function, String body) {
        List<String> arguments = itemsOf(body);
        String first = arguments.get(0);
        String format = arguments.size() == 1
                ? ""
                : body.substring(body.indexOf(',') + 1).strip();
        return switch (function) {
            case "ENV" -> {
                String[] parts = body.strip().split(":", 2);
                yield submitter.environment().getOrDefault(parts[0], parts.length == 2 ? parts[1] : "UNDEFINED");
            }
            case "INT" -> Printf.ofInteger(format, number(first, function).toLong());
            case "REAL" -> Printf.ofReal(format, number(first, function).toDouble());
            case "STRING" ->
                Printf.ofText(
                        format,
                        evaluate(valueOrSelf(first)) instanceof Value.Text text ? text.text() : valueOrSelf(first));
            case "EVAL" -> evaluate(valueOrSelf(body.strip())).plain();
            case "CHOICE" -> choice(number(first, function).toLong(), arguments.subList(1, arguments.size()));
            case "SUBSTR" -> substring(arguments);
            case "RANDOM_CHOICE" ->
                choice(
                        random(
                                0,
                                arguments.size() == 1
                                        ? itemsOf(valueOrSelf(first)).size()
                                        : arguments.size()),
                        arguments);
            case "RANDOM_INTEGER" -> randomInteger(arguments);
            case "BASENAME" -> {
                String name = FileNames.part("nx", valueOrSelf(first), submitter.directory());
                yield name.endsWith(format) ? name.substring(0, name.length() - format.length()) : name;
            }
            case "DIRNAME" -> FileNames.part("p", valueOrSelf(first), submitter.directory());
            default ->
                FileNames.part(Macros.keyOf(function.substring(1)), valueOrSelf(body.strip()), submitter.directory());
        };
    }

    /** Error if it does not parse. */
    static Value evaluate(String source) {
        try {
            return source.matches("-?\\d{1,18}")
                    ? new Value.Int(Long.parseLong(source))
                    : Expression.parse(source).evaluate(new ClassAd());
        } catch (ClassAdException bad) {
            if (bad.isSyntax()) {
                return Value.Special.ERROR;
            }
            throw new InputException(String.valueOf(bad.getMessage()));
        }
    }

    private String valueOrSelf(String name) {
        return Objects.requireNonNullElse(macros.value(Macros.keyOf(name)), name);
    }

    private Value number(String argument, String function) {
        Value value = evaluate(valueOrSelf(argument));
        if (!value.isNumeric()) {
            throw new InputException("$" + function + ": " + Field.quote(valueOrSelf(argument)) + " is not a number");
        }
        return value;
    }

    private String choice(long index, List<String> given) {
        String list = given.size() == 1 ? macros.value(Macros.keyOf(given.get(0))) : "";
        if (list == null) {
            throw new InputException("$CHOICE: there is no list named " + Field.quote(given.get(0)));
        }
        List<String> items = given.size() == 1 ? itemsOf(list) : given;
        if (index < 0 || index >= items.size()) {
            throw new InputException("$CHOICE: the index " + index + " is outside a list of " + items.size());
        }
        return items.get((int) index);
    }

    private String substring(List<String> arguments) {
        if (arguments.size() < 2 || arguments.size() > 3) {
            throw new InputException("$SUBSTR takes a name, a start and perhaps a length");
        }
        List<Expression> values = new ArrayList<>();
        values.add(new Expression.Literal(
                new Value.Text(Objects.requireNonNullElse(macros.value(Macros.keyOf(arguments.get(0))), ""))));
        arguments.stream()
                .skip(1)
                .forEach(argument -> values.add(new Expression.Literal(
                        new Value.Int(number(argument, "SUBSTR").toLong()))));
        return new Expression.Call("substr", values).evaluate(new ClassAd()).plain();
    }

    private String randomInteger(List<String> arguments) {
        long[] bounds = arguments.stream()
                .mapToLong(argument -> number(argument, "RANDOM_INTEGER").toLong())
                .toArray();
        long step = bounds.length == 3 ? bounds[2] : 1;
        if (bounds.length < 2
                || bounds.length > 3
                || bounds[1] < bounds[0]
                || step < 1
                || (bounds[1] - bounds[0]) / step + 1 <= 0) {
            throw new InputException("$RANDOM_INTEGER takes a least value, a greatest one and perhaps a step");
        }
        return Long.toString(bounds[0] + step * random(0, (bounds[1] - bounds[0]) / step + 1));
    }

    private long random(long from, long below) {
        macros.varies();
        return ThreadLocalRandom.current().nextLong(from, below);
    }

    private static List<String> itemsOf(String list) {
        return Stream.of(list.split(",", -1)).map(String::strip).toList();
    }
}
