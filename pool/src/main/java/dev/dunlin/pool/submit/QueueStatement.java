package dev.dunlin.pool.submit;

import dev.dunlin.classad.Value;
import dev.dunlin.runtime.input.Field;
import dev.dunlin.runtime.input.InputException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.IntBinaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * {@code queue [COUNT] [VARIABLES] [in|from|matching [SLICE] ITEMS]}
 *
 * @param count jobs for each row
 * @param variables in lower case
 */
record QueueStatement(int count, List<String> variables, List<Row> rows) {
    /**
     * @param index among the items before any slice
     * @param values null if the text has yet to be split
     */
    record Row(int index, String text, @Nullable List<String> values) {
        Row(int index, String text) {
            this(index, text, null);
        }
    }

    private static final Pattern KEYWORD = Pattern.compile("(?i)(?<=^|[\\s,])(in|from|matching)(?=$|[\\s(\\[])");
    private static final Pattern KIND = Pattern.compile("(?i)(files|dirs|any)(?=$|[\\s(\\[])\\s*");
    private static final Pattern SLICE = Pattern.compile(
            "\\[\\s*+(-?\\d{1,9})?\\s*+(?::\\s*+(-?\\d{1,9})?\\s*+(?::\\s*+(-?\\d{1,9})?\\s*+)?)?](?=$|[\\s(])\\s*");
    private static final Pattern SEPARATORS = Pattern.compile("[\\s,]+");
    private static final char UNIT_SEPARATOR = 0x1f;

    /** Whether its items follow on the next lines. */
    static boolean opensList(String text) {
        Matcher keyword = KEYWORD.matcher(text);
        if (!keyword.find()) {
            return false;
        }
        String items = withoutOptions(text.substring(keyword.end()).strip());
        return items.startsWith("(") && !items.endsWith(")");
    }

    /** @param listed the lines of a list that the statement has opened */
    static QueueStatement parse(String text, List<String> listed, SubmitSources sources, Path directory) {
        Matcher keyword = KEYWORD.matcher(text);
        if (!keyword.find()) {
            return new QueueStatement(countOf(text), List.of("item"), List.of(new Row(0, "")));
        }
        String head = text.substring(0, keyword.start());
        Deque<String> variables = new ArrayDeque<>();
        Deque<String> words = new ArrayDeque<>(wordsOf(head).toList());
        while (!words.isEmpty() && words.getLast().matches("[A-Za-z_][\\w.]*")) {
            head = head.substring(0, head.lastIndexOf(words.getLast()));
            variables.addFirst(Macros.keyOf(words.removeLast()));
        }
        String options = text.substring(keyword.end()).strip();
        String items = withoutOptions(options);
        options = Macros.keyOf(options.substring(0, options.length() - items.length()));
        boolean inline = items.startsWith("(");
        List<String> lines = new ArrayList<>(
                List.of(inline ? items.substring(1, items.length() - (items.endsWith(")") ? 1 : 0)) : items));
        lines.addAll(listed);

        Stream<String> all = switch (Macros.keyOf(keyword.group(1))) {
            case "in" -> lines.stream().flatMap(QueueStatement::wordsOf);
            case "from" ->
                (inline ? lines : linesFrom(items, sources))
                        .stream().map(String::strip).filter(line -> !line.isEmpty());
            default -> matching(lines, options, directory);
        };
        return new QueueStatement(
                countOf(head.strip()),
                variables.isEmpty() ? List.of("item") : List.copyOf(variables),
                sliced(all.toList(), options));
    }

    /** With a table's columns as its variables, and its rows as its items. */
    QueueStatement forEachRowOf(@Nullable CsvTable table) {
        if (table == null) {
            return this;
        }
        if (!rows.equals(List.of(new Row(0, "")))) {
            throw new InputException(
                    "queue: with --csv the table gives the items, so this statement can have only a count");
        }
        List<Row> items = new ArrayList<>();
        // A value is text, whatever it looks like.
        table.rows()
                .forEach(row -> items.add(new Row(
                        items.size(),
                        String.join(",", row),
                        row.stream()
                                .map(value -> value.replace("$", "$(DOLLAR)"))
                                .toList())));
        return new QueueStatement(count, table.columns(), items);
    }

    /** One for each variable that the row has a value for. The last variable takes all that is left. */
    List<String> valuesOf(Row row) {
        if (row.values() != null) {
            return row.values();
        }
        String text = row.text();
        if (text.indexOf(UNIT_SEPARATOR) >= 0) {
            return Stream.of(text.split(String.valueOf(UNIT_SEPARATOR), -1))
                    .map(String::strip)
                    .limit(variables.size())
                    .toList();
        }
        return List.of(text.split("[ \\t]++,?[ \\t]*+|,[ \\t]*+", variables.size()));
    }

    /** What a spreadsheet may have done to a row that HTCondor takes as it stands. Null if nothing suggests that. */
    @Nullable
    String oddityOf(Row row, List<String> values) {
        if (row.values() != null) {
            return null;
        }
        if (values.stream().map(Macros::keyOf).toList().equals(variables)) {
            return "looks like a header, and makes a job; write from [1:] to leave it out, or use --csv";
        }
        if (values.get(0).startsWith("#")) {
            return "makes a job, since a file of items has no comments";
        }
        if (values.size() < variables.size()) {
            return "has " + values.size() + " of " + variables.size()
                    + " values, so the rest are empty; commas and spaces separate values";
        }
        if (variables.size() > 1 && values.stream().allMatch(String::isEmpty)) {
            return "makes a job whose values are all empty";
        }
        if (variables.size() > 1 && values.stream().anyMatch(value -> value.startsWith("\""))) {
            return "keeps its quotes, which group nothing; --csv reads a table with quotes";
        }
        return variables.size() > 1
                        && row.text().indexOf(UNIT_SEPARATOR) < 0
                        && values.get(values.size() - 1).contains(",")
                ? "has more than " + variables.size()
                        + " values, so the last takes the rest; spaces separate values as commas do"
                : null;
    }

    private static String withoutOptions(String text) {
        String rest = text;
        for (Pattern option : List.of(SLICE, KIND, SLICE)) {
            Matcher found = option.matcher(rest);
            rest = found.lookingAt() && found.end() < rest.length() ? rest.substring(found.end()) : rest;
        }
        return rest;
    }

    private static int countOf(String text) {
        Value count = text.isEmpty() ? new Value.Int(1) : MacroFunctions.evaluate(text);
        if (!count.isNumeric() || count.toDouble() < 0) {
            throw new InputException(
                    "queue: " + Field.quote(text) + " is not a number of jobs, nor followed by in, from or matching");
        }
        return (int) Math.min(Integer.MAX_VALUE, count.toLong());
    }

    private static List<String> linesFrom(String source, SubmitSources sources) {
        if (source.isEmpty()) {
            throw new InputException("queue: from needs a file, or a list in brackets");
        }
        return source.endsWith("|")
                ? sources.command(source.substring(0, source.length() - 1).strip())
                : sources.file(source);
    }

    private static Stream<String> matching(List<String> lines, String options, Path directory) {
        Globs globs = new Globs(directory);
        return lines.stream()
                .flatMap(QueueStatement::wordsOf)
                .flatMap(pattern -> globs.find(pattern, !options.contains("dirs"), !options.contains("files")).stream())
                .distinct();
    }

    private static Stream<String> wordsOf(String line) {
        return SEPARATORS.splitAsStream(line).filter(word -> !word.isEmpty());
    }

    /** As in Python, except that {@code [n]} is {@code [n:]} and the step is positive. */
    private static List<Row> sliced(List<String> items, String options) {
        Matcher slice = SLICE.matcher(options);
        boolean given = slice.find();
        IntBinaryOperator bound = (group, otherwise) -> {
            int number = given && slice.group(group) != null ? Integer.parseInt(slice.group(group)) : otherwise;
            return number < 0 && group < 3 ? Math.max(0, items.size() + number) : number;
        };
        int end = Math.min(items.size(), bound.applyAsInt(2, items.size()));
        int step = bound.applyAsInt(3, 1);
        if (step < 1) {
            throw new InputException("queue: a slice's step must be positive");
        }
        return IntStream.iterate(bound.applyAsInt(1, 0), index -> index < end, index -> index + step)
                .mapToObj(index -> new Row(index, items.get(index)))
                .toList();
    }
}
