package dev.dunlin.pool.submit;

import dev.dunlin.runtime.input.Field;
import dev.dunlin.runtime.input.InputException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** HTCondor's two ways to write arguments and variables. The new one is wrapped in double quotes. */
final class Quoting {
    private Quoting() {}

    static List<String> arguments(String text) {
        if (text.startsWith("\"")) {
            return words(inner(text));
        }
        if (text.replace("\\\"", "").contains("\"")) {
            throw new InputException(
                    "a double quote is not escaped; to group words write \"one 'two words'\", with the whole list in double quotes");
        }
        return text.isEmpty() ? List.of() : List.of(text.replace("\\\"", "\"").split("\\s+"));
    }

    static Map<String, String> environment(String text) {
        // The old way may start with its delimiter.
        String delimiter = text.startsWith("|") ? "\\|" : ";";
        List<String> entries = text.startsWith("\"")
                ? words(inner(text))
                : Stream.of(text.split(delimiter))
                        .map(String::stripLeading)
                        .filter(entry -> !entry.isEmpty())
                        .toList();
        Map<String, String> variables = new TreeMap<>();
        for (String entry : entries) {
            int equals = entry.indexOf('=');
            if (equals < 1) {
                throw new InputException(Field.quote(entry) + " is not NAME=VALUE");
            }
            variables.put(entry.substring(0, equals), entry.substring(equals + 1));
        }
        return Map.copyOf(variables);
    }

    static String unquoted(String text) {
        return text.length() >= 2 && text.startsWith("\"") && text.endsWith("\"")
                ? text.substring(1, text.length() - 1)
                : text;
    }

    /** Single quotes group, and two of them inside a group are one. */
    static List<String> words(String text) {
        List<String> words = new ArrayList<>();
        StringBuilder word = new StringBuilder();
        boolean begun = false;
        boolean grouped = false;
        for (int at = 0; at < text.length(); at++) {
            char next = text.charAt(at);
            if (next == '\'' && grouped && text.startsWith("'", at + 1)) {
                word.append(text.charAt(at++));
            } else if (next == '\'') {
                grouped = !grouped;
                begun = true;
            } else if (grouped || " \t\r\n".indexOf(next) < 0) {
                word.append(next);
                begun = true;
            } else if (begun) {
                words.add(word.toString());
                word.setLength(0);
                begun = false;
            }
        }
        if (grouped) {
            throw new InputException("a single quote is not closed; inside quotes, write '' for an apostrophe");
        }
        if (begun) {
            words.add(word.toString());
        }
        return List.copyOf(words);
    }

    private static String inner(String text) {
        String inside = unquoted(text);
        if (inside.length() == text.length() || inside.replace("\"\"", "").contains("\"")) {
            throw new InputException(
                    "what starts with a double quote must end with one, and any between must be doubled");
        }
        return inside.replace("\"\"", "\"");
    }
}
