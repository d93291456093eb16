package dev.dunlin.cli.terminal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.dunlin.pool.Servers;
import dev.dunlin.pool.api.PoolAccess;
import dev.dunlin.pool.submit.Submitter;
import java.io.BufferedOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.InputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Base64;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A command's standard streams and environment.
 *
 * @param showsProgress whether standard error is a terminal that can redraw a line
 * @param colours whether standard output is a terminal that wants them
 * @param forwarded null unless this process is a server that runs the command for another
 */
public record Terminal(
        InputStream in,
        PrintStream out,
        PrintStream err,
        boolean showsProgress,
        boolean colours,
        Map<String, String> environment,
        @Nullable Forwarded forwarded) {
    /**
     * What stands in for the caller's own process.
     *
     * @param decline has that process run the command after all, and throws
     */
    public record Forwarded(Path directory, int umask, PoolAccess pool, Runnable decline) {}

    public Terminal(
            InputStream in,
            PrintStream out,
            PrintStream err,
            boolean showsProgress,
            boolean colours,
            Map<String, String> environment) {
        this(in, out, err, showsProgress, colours, environment, null);
    }

    /** Where the launcher keeps LC_ALL when it has had to change it. */
    private static final String CALLER_LOCALE = "DUNLIN_CALLER_LC_ALL";

    /** Where the launcher keeps the variables that a shell would drop, in Base64 and each ended by a NUL. */
    private static final String CALLER_VARIABLES = "DUNLIN_CALLER_VARIABLES";

    private static final Pattern CONTROL = Pattern.compile("[\\p{Cc}\\u202A-\\u202E\\u2066-\\u2069]");

    /** Java cannot tell whether standard error alone is a terminal, so the launcher does. */
    public static Terminal ofProcess() {
        return new Terminal(
                System.in,
                new PrintStream(
                        new BufferedOutputStream(new FileOutputStream(FileDescriptor.out), 1 << 16), false, UTF_8),
                new PrintStream(new FileOutputStream(FileDescriptor.err), true, UTF_8),
                Boolean.getBoolean("dunlin.terminal"),
                Boolean.getBoolean("dunlin.colours"),
                System.getenv());
    }

    /** The environment as it was before the launcher. */
    public Map<String, String> callersEnvironment() {
        Map<String, String> variables = new TreeMap<>(environment);
        byte[] dropped = Base64.getMimeDecoder().decode(requireNonNullElse(variables.remove(CALLER_VARIABLES), ""));
        Stream.of(new String(dropped, UTF_8).split("\0"))
                .map(variable -> variable.split("=", 2))
                .filter(sides -> sides.length == 2 && !sides[0].isEmpty())
                .forEach(sides -> variables.put(sides[0], sides[1]));
        String locale = variables.remove(CALLER_LOCALE);
        if (locale != null) {
            variables.compute("LC_ALL", (name, changed) -> locale.isEmpty() ? null : locale);
        }
        return variables;
    }

    /** A line of a server's log. */
    public void log(String line) {
        err.println(Instant.now().truncatedTo(ChronoUnit.MILLIS) + " " + printable(line));
    }

    /** Says something on standard error. */
    public void note(String message) {
        err.println("dunlin: " + printable(message));
    }

    public void warn(String message) {
        note("warning: " + message);
    }

    /** The servers that the environment names. */
    public Servers servers() {
        return new Servers(environment, forwarded == null ? null : forwarded.pool());
    }

    /** The caller, as the readers of files and commands need to know it. */
    public Submitter submitter() {
        return forwarded == null
                ? new Submitter(Path.of("").toAbsolutePath(), callersEnvironment(), in)
                : new Submitter(
                        forwarded.directory(), callersEnvironment(), in, forwarded.umask(), forwarded.decline());
    }

    public Terminal withoutProgress() {
        return new Terminal(in, out, err, false, colours, environment, forwarded);
    }

    /** Escapes the control characters in users' text, on which a terminal would act. */
    public static String printable(String text) {
        return CONTROL.matcher(text)
                .replaceAll(
                        match -> String.format("\\\\u%04x", (int) match.group().charAt(0)));
    }
}
