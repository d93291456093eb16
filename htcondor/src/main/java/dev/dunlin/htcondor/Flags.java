package dev.dunlin.htcondor;

import static java.util.Objects.requireNonNullElse;

import dev.dunlin.runtime.input.Field;
import dev.dunlin.runtime.input.InputException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A command line in HTCondor's manner: a flag has one dash or two, and may be cut short. */
final class Flags {
    private final Deque<String> words;

    Flags(List<String> arguments) {
        words = new ArrayDeque<>(arguments);
    }

    boolean hasMore() {
        return !words.isEmpty();
    }

    boolean isAtOperand() {
        return hasMore() && (!words.element().startsWith("-") || words.element().equals("-"));
    }

    /** Passes over the next word if it is this flag, or at least so many of its letters. */
    boolean takes(String name, int least) {
        String given = hasMore() && !isAtOperand()
                ? words.element().replaceFirst("^--?", "").toLowerCase(Locale.ROOT)
                : "";
        return given.length() >= least && name.startsWith(given) && words.poll() != null;
    }

    boolean takes(String name) {
        return takes(name, name.length());
    }

    /** Passes over a flag such as {@code -af:jr}, and gives the letters after its colon. */
    Optional<String> takesWithLetters(String names) {
        Matcher flag = Pattern.compile("--?(?:" + names + ")(?::(.*))?").matcher(hasMore() ? words.element() : "");
        return flag.matches() && words.poll() != null
                ? Optional.of(requireNonNullElse(flag.group(1), ""))
                : Optional.empty();
    }

    String value(String flag) {
        if (!hasMore()) {
            throw new InputException(flag + " needs a value");
        }
        return words.remove();
    }

    int number(String flag) {
        String text = value(flag);
        if (!text.matches("-?\\d{1,9}")) {
            throw new InputException(flag + " needs a whole number, and not " + Field.quote(text));
        }
        return Integer.parseInt(text);
    }

    /** @throws InputException if the next word is a flag, which no caller has taken */
    String operand() {
        if (!isAtOperand()) {
            throw new InputException(
                    "the flag " + Field.quote(words.element()) + " is unknown, or is not implemented in Dunlin");
        }
        return words.remove();
    }
}
