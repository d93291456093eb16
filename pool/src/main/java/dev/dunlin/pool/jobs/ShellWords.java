package dev.dunlin.pool.jobs;

import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Writes words so that a shell reads each back as it is. */
public final class ShellWords {
    private static final Pattern PLAIN = Pattern.compile("[\\p{L}\\p{N}_@%+=:,./-]+");

    private ShellWords() {}

    public static String quote(String word) {
        return PLAIN.matcher(word).matches() ? word : "'" + word.replace("'", "'\\''") + "'";
    }

    public static String join(List<String> words) {
        return words.stream().map(ShellWords::quote).collect(Collectors.joining(" "));
    }

    /** A command for people, with only the last name of its program. Empty for one that is hidden from them. */
    public static String command(String executable, List<String> argv) {
        return (executable.substring(executable.lastIndexOf('/') + 1) + " " + join(argv)).strip();
    }
}
