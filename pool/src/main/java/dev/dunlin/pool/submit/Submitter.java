package dev.dunlin.pool.submit;

import dev.dunlin.pool.supervisor.Umask;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/**
 * Where a submit file is read from: relative paths start in the submitter's directory, as in HTCondor.
 *
 * @param beforeUsingProcess called before a command is run or a path such as {@code /dev/fd/3} is read, for which
 *     another process cannot stand in. It throws if this one is not the submitter's
 */
public record Submitter(
        Path directory, Map<String, String> environment, InputStream input, int umask, Runnable beforeUsingProcess) {
    /** For the submitter's own process. */
    public Submitter(Path directory, Map<String, String> environment, InputStream input) {
        this(directory, environment, input, Umask.own(), () -> {});
    }

    public Submitter in(Path otherDirectory) {
        return new Submitter(otherDirectory, environment, input, umask, beforeUsingProcess);
    }

    /** The name {@code -} is standard input. */
    public InputStream open(String name) throws IOException {
        Path file = directory.resolve(name);
        if (name.equals("-") || name.equals("/dev/stdin")) {
            return input;
        }
        if (file.startsWith("/dev") || file.startsWith("/proc")) {
            beforeUsingProcess.run();
        }
        return Files.newInputStream(file);
    }
}
