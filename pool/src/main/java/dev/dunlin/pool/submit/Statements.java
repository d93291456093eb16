package dev.dunlin.pool.submit;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** Walks through a text, a statement at a time. */
public final class Statements {
    private final String source;
    private final List<String> lines;
    private final int linesBefore;
    private int position;

    /** @param linesBefore how many lines of the source come before these */
    public Statements(String source, List<String> lines, int linesBefore) {
        this.linesBefore = linesBefore;
        this.source = source;
        this.lines = lines;
    }

    /** Passes over blank lines and comments, and joins lines that end with a backslash. Null at the end. */
    public @Nullable Statement next() {
        StringBuilder text = new StringBuilder();
        int first = 0;
        while (position < lines.size()) {
            String line = lines.get(position++).strip();
            if (line.startsWith("#") || (line.isEmpty() && first == 0)) {
                continue;
            }
            first = first == 0 ? position : first;
            if (!line.endsWith("\\")) {
                text.append(line);
                break;
            }
            text.append(line, 0, line.length() - 1);
        }
        return first == 0
                ? null
                : new Statement(source, linesBefore + first, text.toString().strip());
    }

    /** The lines, as they are, before one that holds this and no more. Null if there is none. */
    public @Nullable String upTo(String end) {
        for (int start = position; position < lines.size(); ) {
            if (lines.get(position++).strip().equals(end)) {
                return String.join("\n", lines.subList(start, position - 1));
            }
        }
        return null;
    }
}
