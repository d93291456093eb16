package dev.dunlin.pool.submit;

import com.fasterxml.jackson.databind.MappingIterator;
import com.fasterxml.jackson.dataformat.csv.CsvMapper;
import com.fasterxml.jackson.dataformat.csv.CsvParser;
import com.fasterxml.jackson.dataformat.csv.CsvSchema;
import dev.dunlin.engine.text.Phrases;
import dev.dunlin.pool.jobs.Submission;
import dev.dunlin.runtime.input.Field;
import dev.dunlin.runtime.input.InputException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * A table with a header, as a spreadsheet saves it.
 *
 * @param headings as the file has them
 * @param columns their {@link #keyOf keys}, which can be the names of macros
 */
public record CsvTable(List<String> headings, List<String> columns, List<List<String>> rows) {
    private static final String SEPARATORS = ",;\t|";

    /**
     * Reads a table whose first line names its columns.
     *
     * @throws InputException with the file, line and cause
     */
    public static CsvTable read(String name, Submitter submitter) {
        List<String> lines = new SubmitSources(submitter).file(name);
        char separator = separatorOf(
                name, lines.stream().filter(line -> !line.isBlank()).findFirst().orElse(""));
        List<String> headings = List.of();
        List<String> columns = null;
        List<List<String>> rows = new ArrayList<>();
        int line = 1;
        try (MappingIterator<List<String>> records = new CsvMapper()
                .readerForListOf(String.class)
                .with(CsvSchema.emptySchema().withColumnSeparator(separator))
                .with(CsvParser.Feature.WRAP_AS_ARRAY)
                .with(CsvParser.Feature.TRIM_SPACES)
                .readValues(String.join("\n", lines))) {
            for (; records.hasNextValue(); line = records.getCurrentLocation().getLineNr()) {
                List<String> row = records.nextValue();
                if (row.stream().allMatch(String::isEmpty)) {
                    continue;
                }
                if (columns == null) {
                    columns = columnsOf(name, line, row);
                    headings = row.stream().limit(columns.size()).toList();
                } else if (row.size() < columns.size()
                        || !row.stream().skip(columns.size()).allMatch(String::isEmpty)) {
                    throw InputException.at(
                            name,
                            line,
                            "this row has " + Phrases.count(row.size(), "value") + ", and the header has "
                                    + columns.size()
                                    + (rows.isEmpty()
                                            ? "; the header must be the first line, and a value that holds the separator needs double quotes"
                                            : "; put a value in double quotes if it holds the separator"));
                } else {
                    rows.add(List.copyOf(row.subList(0, columns.size())));
                }
            }
        } catch (IOException malformed) {
            throw InputException.at(name, line, "a quoted value is not closed, or has text after its closing quote");
        }
        if (columns == null || rows.isEmpty() || rows.size() > Submission.MOST_JOBS) {
            throw new InputException(
                    name + ": a table needs a header, and then from 1 to " + Submission.MOST_JOBS + " rows");
        }
        return new CsvTable(headings, columns, rows);
    }

    /** Such as {@code dose_mg} for "Dose (mg)". */
    public static String keyOf(String heading) {
        return heading.toLowerCase(Locale.ROOT)
                .replace("%", " percent ")
                .replaceAll("[^\\p{L}\\p{M}\\p{N}_.]+", " ")
                .strip()
                .replace(' ', '_');
    }

    /** The column with this very heading, in any letter case, or -1. */
    public int indexOf(String heading) {
        return IntStream.range(0, headings.size())
                .filter(place -> headings.get(place).equalsIgnoreCase(heading))
                .findFirst()
                .orElse(-1);
    }

    private static char separatorOf(String name, String header) {
        String bare = header.replaceAll("\"[^\"]*\"", "");
        int[] used = SEPARATORS
                .chars()
                .filter(separator -> bare.indexOf(separator) >= 0)
                .toArray();
        if (used.length > 1) {
            throw new InputException(
                    name
                            + ": its header has more than one of comma, semicolon, tab and |, so it is unclear which separates the columns");
        }
        return used.length == 0 ? ',' : (char) used[0];
    }

    /** A column without a name is pandas' index, or an empty one at the end. */
    private static List<String> columnsOf(String name, int line, List<String> header) {
        List<String> columns =
                new ArrayList<>(header.stream().map(CsvTable::keyOf).toList());
        while (header.get(columns.size() - 1).isEmpty()) {
            columns.remove(columns.size() - 1);
        }
        Set<String> seen = new HashSet<>();
        for (int place = 0; place < columns.size(); place++) {
            columns.set(place, columns.get(place).isEmpty() ? "column" + (place + 1) : columns.get(place));
            if (columns.get(place).matches("[\\d._]+")) {
                throw InputException.at(
                        name,
                        line,
                        Field.quote(header.get(place))
                                + " looks like a value; the first row must name the columns, and a name needs a letter");
            }
            if (!seen.add(columns.get(place))) {
                throw InputException.at(
                        name,
                        line,
                        "the first row must give each column a name of its own, and has "
                                + Field.quote(columns.get(place)) + " twice");
            }
        }

        return columns;
    }
}
