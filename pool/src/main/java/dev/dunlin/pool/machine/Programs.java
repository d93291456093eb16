package dev.dunlin.pool.machine;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Asks the machine's own tools. */
final class Programs {
    private static final int PATIENCE_SECONDS = 30;

    private Programs() {}

    /** @param failure null if it has succeeded; otherwise words that follow its name */
    record Answer(List<String> lines, @Nullable String failure) {}

    /** Empty if the program is missing, fails or hangs. */
    static List<String> linesOf(String... command) {
        return run(command).lines();
    }

    static Answer run(String... command) {
        try {
            Process process = new ProcessBuilder(command).start();
            try {
                // What they print fits in a pipe.
                if (!process.waitFor(PATIENCE_SECONDS, TimeUnit.SECONDS)) {
                    return new Answer(List.of(), "did not answer in " + PATIENCE_SECONDS + "s");
                }
                List<String> lines = process.inputReader(UTF_8).lines().toList();
                return process.exitValue() == 0
                        ? new Answer(lines, null)
                        : new Answer(
                                List.of(),
                                "ended with status " + process.exitValue()
                                        + Stream.concat(
                                                        lines.stream(),
                                                        process.errorReader(UTF_8)
                                                                .lines())
                                                .filter(line -> !line.isBlank())
                                                .findFirst()
                                                .map(line -> ": " + line)
                                                .orElse(""));
            } finally {
                process.destroyForcibly();
            }
        } catch (IOException missing) {
            return new Answer(List.of(), "could not be run: " + missing.getMessage());
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            return new Answer(List.of(), "was interrupted");
        }
    }
}
