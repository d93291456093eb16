package dev.dunlin.slurm;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.dunlin.pool.jobs.Variables;
import dev.dunlin.pool.supervisor.JavaProcess;
import dev.dunlin.runtime.backend.BackendCommand;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;

/** The shell script that is {@code srun}. It runs a job's steps itself, and leaves new jobs and refusals to {@link Srun}. */
final class StepScript {
    private static final String STEPS = "dunlin_find() {\n  case $1 in\n"
            + SbatchOptions.ofSrun().shellCases(SbatchOptions::isImplemented)
            + "    *) return 1 ;;\n  esac\n}\n"
            + read().replace("@STEP@", BackendCommand.Recipients.STEP)
                    .replace("@SCRATCH@", Variables.SCRATCH)
                    .replace("@DAEMON@", JavaProcess.DAEMON);

    private StepScript() {}

    /** @param call runs the command in Java */
    static String calling(String call) {
        return "dunlin_java() { exec " + call + " \"$@\"; }\n" + STEPS;
    }

    private static String read() {
        try (InputStream script = requireNonNull(StepScript.class.getResourceAsStream("step.sh"))) {
            return new String(script.readAllBytes(), UTF_8);
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }
}
