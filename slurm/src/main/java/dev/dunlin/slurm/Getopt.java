package dev.dunlin.slurm;

import dev.dunlin.runtime.input.Field;
import dev.dunlin.runtime.input.InputException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A command line as {@code getopt_long} reads it. An option's last value counts, unless all are asked for. */
final class Getopt {
    private record Known(String name, char letter, String argument) {}

    private final SortedMap<String, Known> known = new TreeMap<>();
    private final Map<String, List<String>> values = new LinkedHashMap<>();
    final List<String> operands = new ArrayList<>();

    /** @param table words such as {@code time/t=}, where = marks a value and ? one that may be left out. After | come other names */
    Getopt(String table) {
        for (String entry : table.strip().split("\\s+", -1)) {
            String bare = entry.replaceFirst("[=?]$", "");
            String[] sides = bare.split("/", -1);
            List<String> names = List.of(sides[0].split("\\|"));
            names.forEach(name -> known.put(
                    name,
                    new Known(
                            names.get(0), sides.length > 1 ? sides[1].charAt(0) : 0, entry.substring(bare.length()))));
        }
    }

    /** @param stopsAtOperand whether all that follows the first operand is another program's */
    Getopt read(List<String> words, boolean stopsAtOperand) {
        Deque<String> rest = new ArrayDeque<>(words);
        while (!rest.isEmpty()) {
            String word = rest.remove();
            boolean isOperand = !word.startsWith("-") || word.equals("-");
            if (isOperand) {
                operands.add(word);
            }
            if (word.equals("--") || (isOperand && stopsAtOperand)) {
                operands.addAll(rest);
                rest.clear();
            } else if (word.startsWith("--")) {
                String[] sides = word.substring(2).split("=", 2);
                take(longOption(sides[0]), sides.length == 2 ? sides[1] : null, rest);
            } else if (!isOperand) {
                readLetters(word, rest);
            }
        }
        return this;
    }

    /** Puts another source's options before these, which therefore override them. */
    Getopt over(Getopt weaker) {
        weaker.values.forEach(values::putIfAbsent);
        return this;
    }

    void set(String name, String value) {
        values.put(name, new ArrayList<>(List.of(value)));
    }

    void unset(String name) {
        values.remove(name);
    }

    Set<String> given() {
        return values.keySet();
    }

    boolean has(String name) {
        return values.containsKey(name);
    }

    Optional<String> value(String name) {
        return Optional.ofNullable(values.get(name)).map(all -> all.get(all.size() - 1));
    }

    /** The items of all its values, which commas separate. */
    List<String> items(String name) {
        return values.getOrDefault(name, List.of()).stream()
                .flatMap(value -> Stream.of(value.split(",")))
                .map(String::strip)
                .filter(item -> !item.isEmpty())
                .toList();
    }

    /** Errors name the option. */
    <T> Optional<T> parsed(String name, Function<String, T> parser) {
        try {
            return value(name).map(parser);
        } catch (InputException bad) {
            throw new InputException("--" + name + ": " + bad.getMessage());
        }
    }

    Getopt withoutOperands() {
        if (!operands.isEmpty()) {
            throw new InputException("Unrecognized option: " + operands.get(0));
        }
        return this;
    }

    /** The arms of a shell's {@code case} that give the name and the mark of an option, however it is spelled. */
    String shellCases(Predicate<String> wanted) {
        Map<Known, Set<String>> spellings = new LinkedHashMap<>();
        known.forEach((name, option) -> {
            Set<String> own = spellings.computeIfAbsent(option, unused -> new TreeSet<>());
            if (option.letter() != 0) {
                own.add("-" + option.letter());
            }
            for (int end = name.length(); end > 0; end--) {
                if (matching(name.substring(0, end)).equals(List.of(option))) {
                    own.add("--" + name.substring(0, end));
                }
            }
        });
        return spellings.entrySet().stream()
                .filter(arm -> wanted.test(arm.getKey().name()))
                .map(arm -> "    " + String.join("|", arm.getValue()) + ") dunlin_option="
                        + arm.getKey().name() + " dunlin_argument='"
                        + arm.getKey().argument() + "' ;;\n")
                .collect(Collectors.joining());
    }

    private void readLetters(String word, Deque<String> rest) {
        for (int at = 1; at < word.length(); at++) {
            char letter = word.charAt(at);
            Known option = known.values().stream()
                    .filter(one -> one.letter() == letter)
                    .findFirst()
                    .orElseThrow(() -> unknown("-" + letter));
            boolean hasValue = !option.argument().isEmpty() && at + 1 < word.length();
            take(option, hasValue ? word.substring(at + 1) : null, rest);
            if (hasValue) {
                return;
            }
        }
    }

    private List<Known> matching(String start) {
        return known.containsKey(start)
                ? List.of(known.get(start))
                : known.subMap(start, start + Character.MAX_VALUE).values().stream()
                        .distinct()
                        .toList();
    }

    private Known longOption(String start) {
        List<Known> matches = matching(start);
        if (matches.size() > 1) {
            throw new InputException("option '--" + start + "' is ambiguous: "
                    + matches.stream().map(one -> "--" + one.name()).collect(Collectors.joining(" ")));
        }
        return matches.stream().findFirst().orElseThrow(() -> unknown("--" + start));
    }

    private void take(Known option, @Nullable String attached, Deque<String> rest) {
        if (option.argument().isEmpty()
                ? attached != null
                : attached == null && option.argument().equals("=") && rest.isEmpty()) {
            throw new InputException("option '--" + option.name() + "' "
                    + (attached == null ? "requires an argument" : "takes no argument"));
        }
        values.computeIfAbsent(option.name(), unused -> new ArrayList<>())
                .add(attached != null ? attached : option.argument().equals("=") ? rest.remove() : "");
    }

    private static InputException unknown(String option) {
        return new InputException("the option " + Field.quote(option) + " is unknown, or is not implemented in Dunlin");
    }
}
