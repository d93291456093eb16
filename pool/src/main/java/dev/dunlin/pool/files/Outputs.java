package dev.dunlin.pool.files;

import java.util.List;

/**
 * What a job has left in its sandbox.
 *
 * @param entries its streams, and what it has created, changed or removed and is to come back
 * @param missing the outputs that it lists and has not made
 * @param leftBehind what else it has created or changed, or the first few of that
 */
public record Outputs(List<Entry> entries, List<String> missing, List<String> leftBehind) {
    public Outputs {
        entries = List.copyOf(entries);
        missing = List.copyOf(missing);
        leftBehind = List.copyOf(leftBehind);
    }

    /** Those that have contents to send, in order. */
    public List<Entry> files() {
        return entries.stream().filter(Entry::isFile).toList();
    }
}
