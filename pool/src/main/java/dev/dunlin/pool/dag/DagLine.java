package dev.dunlin.pool.dag;

import dev.dunlin.pool.submit.Statement;
import dev.dunlin.runtime.input.Field;
import dev.dunlin.runtime.input.InputException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One command of a DAG file, which is taken apart a word at a time. Keywords ignore letter case. */
final class DagLine {
    private static final Pattern WORD = Pattern.compile("\\S++");
    private static final Pattern VARIABLE = Pattern.compile("\\s*+(\\+?[\\w.]++)\\s*+=\\s*+\"");

    final Statement statement;
    final String keyword;
    private int position;

    DagLine(Statement statement) {
        this.statement = statement;
        keyword = hasMore() ? word("").toUpperCase(Locale.ROOT) : "";
    }

    boolean hasMore() {
        return WORD.matcher(statement.text()).find(position);
    }

    /** @param what for the message if it is missing */
    String word(String what) {
        Matcher word = WORD.matcher(statement.text());
        if (!word.find(position)) {
            throw error("needs " + what);
        }
        position = word.end();
        return word.group();
    }

    /** Passes over the next word if it is this one. */
    boolean takes(String expected) {
        Matcher word = WORD.matcher(statement.text());
        boolean found = word.find(position) && word.group().equalsIgnoreCase(expected);
        position = found ? word.end() : position;
        return found;
    }

    int number(String what, int least, int most) {
        String text = word(what);
        if (!text.matches("[-+]?\\d{1,10}") || Long.parseLong(text) < least || Long.parseLong(text) > most) {
            throw error("needs " + what + " from " + least + " to " + most + ", and not " + Field.quote(text));
        }
        return Integer.parseInt(text);
    }

    int status() {
        return number("an exit status", -1_004, 255);
    }

    List<String> rest() {
        List<String> words = new ArrayList<>();
        while (hasMore()) {
            words.add(word(""));
        }
        return words;
    }

    /** The rest of a VARS line, as a submit file's assignments. */
    List<String> variables() {
        String text = statement.text();
        List<String> assignments = new ArrayList<>();
        do {
            Matcher start = VARIABLE.matcher(text).region(position, text.length());
            if (!start.lookingAt() || start.group(1).toLowerCase(Locale.ROOT).startsWith("queue")) {
                throw error("needs NAME=\"VALUE\", with the value in double quotes and no name that starts with queue");
            }
            StringBuilder value = new StringBuilder();
            for (position = start.end(); !text.startsWith("\"", position); position++) {
                if (position == text.length()) {
                    throw error("has a value without its closing quote; inside a value, write \\\" for a quote");
                }
                position += text.startsWith("\\\"", position) || text.startsWith("\\\\", position) ? 1 : 0;
                value.append(text.charAt(position));
            }
            position++;
            // A backslash at the very end would continue the line.
            assignments.add(
                    start.group(1) + " = " + value + (value.toString().strip().endsWith("\\") ? "$()" : ""));
        } while (hasMore());
        return assignments;
    }

    void end() {
        if (hasMore()) {
            String extra = word("");
            throw error("does not take " + Field.quote(extra)
                    + (extra.startsWith("#") ? "; a comment needs a line of its own" : ""));
        }
    }

    InputException error(String cause) {
        return statement.error(keyword + " " + cause);
    }
}
