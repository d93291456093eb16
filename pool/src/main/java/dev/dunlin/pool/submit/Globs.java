package dev.dunlin.pool.submit;

import dev.dunlin.runtime.input.InputException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/** Finds files as the shell would: sorted, and without hidden ones unless the pattern names the dot. */
final class Globs {
    static final int MOST_ENTRIES = 2_000_000;

    private final Path directory;
    private int entries;

    Globs(Path directory) {
        this.directory = directory;
    }

    /** Directories end with a slash. */
    List<String> find(String pattern, boolean files, boolean directories) {
        List<String> found = List.of(pattern.startsWith("/") ? "/" : "");
        for (String segment : pattern.split("/", -1)) {
            if (!segment.isEmpty()) {
                found = found.stream()
                        .filter(parent -> parent.isEmpty() || parent.endsWith("/"))
                        .flatMap(parent -> below(parent, segment))
                        .toList();
            }
        }
        return found.stream()
                .filter(path -> path.endsWith("/") ? directories : files && !pattern.endsWith("/"))
                .sorted()
                .toList();
    }

    /** With {@code *}, {@code ?} and, if they are closed, brackets. It never goes back further than the last star. */
    static boolean matches(String pattern, String name) {
        int star = -1;
        int starAt = 0;
        int at = 0;
        for (int position = 0; position < name.length(); ) {
            int end = at < pattern.length() && pattern.charAt(at) != '*'
                    ? matchOne(pattern, at, name.charAt(position))
                    : -1;
            if (end >= 0) {
                at = end;
                position++;
            } else if (pattern.startsWith("*", at)) {
                star = ++at;
                starAt = position;
            } else if (star >= 0) {
                at = star;
                position = ++starAt;
            } else {
                return false;
            }
        }
        return pattern.chars().skip(at).allMatch(rest -> rest == '*');
    }

    /** Where the pattern goes on if its next element takes the character, or else -1. */
    private static int matchOne(String pattern, int at, char character) {
        boolean negated = pattern.startsWith("[!", at) || pattern.startsWith("[^", at);
        int first = at + (negated ? 2 : 1);
        int close = pattern.charAt(at) == '[' ? pattern.indexOf(']', first + 1) : -1;
        if (close < 0) {
            return pattern.charAt(at) == '?' || pattern.charAt(at) == character ? at + 1 : -1;
        }
        boolean listed = false;
        for (int index = first; index < close; ) {
            int last = index + 2 < close && pattern.charAt(index + 1) == '-' ? index + 2 : index;
            listed |= character >= pattern.charAt(index) && character <= pattern.charAt(last);
            index = last + 1;
        }
        return listed != negated ? close + 1 : -1;
    }

    private Stream<String> below(String parent, String segment) {
        boolean literal = segment.chars().noneMatch(character -> "*?[".indexOf(character) >= 0);
        String[] names = literal
                ? new String[] {segment}
                : Objects.requireNonNullElse(directory.resolve(parent).toFile().list(), new String[0]);
        entries += names.length;
        if (entries > MOST_ENTRIES) {
            throw new InputException("the patterns go through more than " + MOST_ENTRIES + " files");
        }
        return Stream.of(names)
                .filter(name -> (segment.startsWith(".") || !name.startsWith(".")) && matches(segment, name))
                .map(name -> parent + name)
                .filter(this::exists)
                .map(path -> Files.isDirectory(directory.resolve(path)) ? path + "/" : path);
    }

    private boolean exists(String path) {
        boolean exists = Files.exists(directory.resolve(path));
        if (!exists && path.indexOf('\uFFFD') >= 0) {
            throw new InputException("the name of " + path + " is not UTF-8; rename it");
        }
        return exists;
    }
}
