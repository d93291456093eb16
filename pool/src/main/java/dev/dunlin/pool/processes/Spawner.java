package dev.dunlin.pool.processes;

import dev.dunlin.runtime.backend.Order;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** Opens a task's streams and starts its first process, with errors that name the cause. */
final class Spawner {
    private static final String USUAL_PATH = "/usr/local/bin:/usr/bin:/bin";

    private Spawner() {}

    /** @param home the supervisor's directory */
    static int spawn(Order.Start start, Path scratch, Path home) throws IOException, InterruptedException {
        List<Integer> opened = new ArrayList<>();
        Umask.hold(start.umask());
        try {
            int input = open(Objects.requireNonNullElse(start.input(), "/dev/null"), Posix.READ, 0, opened);
            int output = open(start.output(), false, start, home, opened);
            boolean together = start.error().file() != null && start.error().equals(start.output());
            int error = together ? output : open(start.error(), true, start, home, opened);
            return execute(start, environmentOf(start, scratch), new int[] {input, output, error});
        } finally {
            Umask.release();
            opened.forEach(Posix::close);
        }
    }

    /** A variable that no other task has, and that its processes pass on. */
    static String markerOf(Path scratch) {
        return "_CONDOR_SCRATCH_DIR=" + scratch;
    }

    private static List<String> environmentOf(Order.Start start, Path scratch) {
        List<String> variables = new ArrayList<>(List.of(markerOf(scratch)));
        if (!start.environment().containsKey("TMPDIR")) {
            variables.add("TMPDIR=" + scratch);
        }
        start.environment().forEach((name, value) -> {
            if (!name.equals("_CONDOR_SCRATCH_DIR")) {
                variables.add(name + "=" + value);
            }
        });
        return variables;
    }

    private static int open(Order.Sink sink, boolean error, Order.Start start, Path home, List<Integer> opened)
            throws IOException {
        String file = sink.file();
        if (file != null) {
            return open(file, Posix.APPEND | Posix.TRUNCATE, Posix.ORDINARY, opened);
        }
        if (sink.unnamed() == Order.Unnamed.INHERITED) {
            return error ? 2 : 1;
        }
        return open(
                KeptOutput.file(home, start.attempt().task(), error).toString(), Posix.APPEND, Posix.PRIVATE, opened);
    }

    private static int open(String file, int flags, int mode, List<Integer> opened) throws IOException {
        int descriptor = Posix.open(file, flags, mode);
        opened.add(descriptor);
        return descriptor;
    }

    private static int execute(Order.Start start, List<String> environment, int[] streams) throws IOException {
        Path directory = Path.of(start.directory());
        Path program = locate(start.command().get(0), start.environment().getOrDefault("PATH", USUAL_PATH), directory);
        try {
            return Posix.spawn(program.toString(), start.command(), environment, start.directory(), streams);
        } catch (Posix.Failure failure) {
            if (failure.number == Posix.ENOEXEC) {
                // As execvp does for a script without a first line.
                List<String> command = new ArrayList<>(List.of("/bin/sh", program.toString()));
                command.addAll(start.command().subList(1, start.command().size()));
                return Posix.spawn("/bin/sh", command, environment, start.directory(), streams);
            }
            if (!Files.isDirectory(directory) || !Files.isExecutable(directory)) {
                throw new IOException("its directory " + directory + " is missing or closed to its user", failure);
            }
            if (failure.number == Posix.ENOENT && Files.exists(program)) {
                throw new IOException(
                        program
                                + ": its interpreter is missing; check its first line, and that it has no Windows line ends",
                        failure);
            }
            throw failure;
        }
    }

    private static Path locate(String program, String path, Path directory) throws Posix.Failure {
        if (program.contains("/")) {
            return directory.resolve(program);
        }
        for (String entry : path.split(":", -1)) {
            File candidate = directory.resolve(entry).resolve(program).toFile();
            if (candidate.isFile() && candidate.canExecute()) {
                return candidate.toPath();
            }
        }
        throw new Posix.Failure(program, Posix.ENOENT);
    }
}
