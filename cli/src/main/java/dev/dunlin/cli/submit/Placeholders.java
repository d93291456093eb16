package dev.dunlin.cli.submit;

import static java.util.Objects.requireNonNullElse;

import dev.dunlin.cli.terminal.OptionValues;
import dev.dunlin.pool.jobs.ShellWords;
import dev.dunlin.pool.jobs.Submission;
import dev.dunlin.pool.submit.CsvTable;
import dev.dunlin.runtime.input.Field;
import dev.dunlin.runtime.input.InputException;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Fills in {@code {}} and {@code {column}} in the words of a command. */
final class Placeholders {
    private static final Pattern PLACE =
            Pattern.compile("\\{\\{}}|\\{}|\\{\\{([^{}]{1,200})}}|(\\$?)\\{([^{}]{1,200})}");

    /** Other text in braces, such as JSON or a program for awk, stands for a column only if it is its very heading. */
    private static final Pattern NAME = Pattern.compile("\\p{N}*[\\p{L}_][\\p{L}\\p{N}_. -]*");

    private final @Nullable CsvTable table;
    private final int copies;
    private final boolean indexed;

    /** @param count of each row's jobs; null if it was not given */
    Placeholders(@Nullable CsvTable table, @Nullable Integer count) {
        this.table = table;
        copies = OptionValues.within("--count", requireNonNullElse(count, 1), 1, Submission.MOST_JOBS);
        indexed = count != null || table != null;
        if ((long) copies * (table == null ? 1 : table.rows().size()) > Submission.MOST_JOBS) {
            throw new InputException("a submission may have at most " + Submission.MOST_JOBS + " jobs");
        }
    }

    int jobs() {
        return copies * (table == null ? 1 : table.rows().size());
    }

    boolean varies(@Nullable String word) {
        return indexed && word != null && word.contains("{");
    }

    /** @param isScript whether a shell will read the word as commands */
    String fill(String word, int index, boolean isScript) {
        return !varies(word)
                ? word
                : PLACE.matcher(word).replaceAll(place -> Matcher.quoteReplacement(valueOf(place, index, isScript)));
    }

    private String valueOf(MatchResult place, int index, boolean isScript) {
        if (place.group(1) == null && place.group(3) == null) {
            return place.group().equals("{}") ? Integer.toString(index) : "{}";
        }
        String name = requireNonNullElse(place.group(1), place.group(3));
        if (table == null || (table.indexOf(name) < 0 && !NAME.matcher(name).matches())) {
            return place.group();
        }
        if (place.group(1) != null) {
            return "{" + name + "}";
        }
        int column =
                table.indexOf(name) >= 0 ? table.indexOf(name) : table.columns().indexOf(CsvTable.keyOf(name));

        // With a $ before it, it is the shell's.
        if (!place.group(2).isEmpty() || (column < 0 && name.contains(" "))) {
            return place.group();
        }
        if (column < 0) {
            throw new InputException("--csv: there is no column " + Field.quote(name) + "; the table has "
                    + String.join(", ", table.columns()) + ". Write {{" + name + "}} for the braces themselves");
        }
        String value = table.rows().get(index / copies).get(column);
        if (isScript && !value.isEmpty() && !ShellWords.quote(value).equals(value)) {
            throw new InputException(
                    "--csv: the shell would not take " + Field.quote(value) + " as one word of text; pass {" + name
                            + "} as an argument, as in: sh -c 'echo \"$1\"' sh {" + name + "}");
        }
        return value;
    }
}
