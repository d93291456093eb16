package dev.dunlin.pool.machine;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Asks the machine's own tools. */
final class Programs {
    private static final int PATIENCE_SECONDS = 30;

    private Programs() {}

    /** Empty if the program is missing, fails or hangs. */
    static List<String> linesOf(String... command) {
        try {
            Process process = new ProcessBuilder(command)
                    .redirectError(ProcessBuilder.Redirect.DISCARD)
                    .start();
            try {
                // What they print fits in a pipe.
                boolean done = process.waitFor(PATIENCE_SECONDS, TimeUnit.SECONDS) && process.exitValue() == 0;
                return done ? process.inputReader(UTF_8).lines().toList() : List.of();
            } finally {
                process.destroyForcibly();
            }
        } catch (IOException missing) {
            return List.of();
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            return List.of();
        }
    }
}
