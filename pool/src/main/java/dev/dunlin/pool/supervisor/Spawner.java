package dev.dunlin.pool.supervisor;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dunlin.pool.jobs.Variables;
import dev.dunlin.runtime.backend.BackendCommand;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Objects;

/** Opens a task's streams and starts its first process, with errors that name the cause. */
final class Spawner {
    private static final String USUAL_PATH = "/usr/local/bin:/usr/bin:/bin";

    private Spawner() {}

    static int spawn(BackendCommand.Start start, Path scratch, TaskOutput streams)
            throws IOException, InterruptedException {
        List<Integer> opened = new ArrayList<>();
        Umask.hold(start.umask());
        try {
            refuseUsedPipe(start);
            int input = Posix.open(Objects.requireNonNullElse(start.input(), "/dev/null"), Posix.READ, 0);
            opened.add(input);
            int output = streams.open(false, opened);
            boolean together = start.error().file() != null && start.error().equals(start.output());
            int error = together ? output : streams.open(true, opened);
            return execute(start, scratch, new int[] {input, output, error});
        } finally {
            Umask.release();
            opened.forEach(Posix::close);
        }
    }

    /** A variable that no other task has, and that its processes pass on. */
    static String markerOf(BackendCommand.Start start, Path scratch) {
        return Variables.SCRATCH + "=" + start.environment().getOrDefault(Variables.SCRATCH, scratch.toString());
    }

    private static List<String> environmentOf(BackendCommand.Start start, Path scratch) {
        List<String> variables = new ArrayList<>(List.of(markerOf(start, scratch)));
        if (!start.environment().containsKey("TMPDIR")) {
            variables.add("TMPDIR=" + scratch);
        }
        start.environment().forEach((name, value) -> {
            if (!name.equals(Variables.SCRATCH)) {
                variables.add(name + "=" + value);
            }
        });
        return variables;
    }

    private static int execute(BackendCommand.Start start, Path scratch, int[] streams) throws IOException {
        List<String> environment = environmentOf(start, scratch);
        Path directory = Path.of(start.directory());
        String path = start.environment().getOrDefault("PATH", USUAL_PATH);
        List<String> words = new ArrayList<>(start.command());
        String script = start.script();
        if (script != null) {
            words.set(
                    0,
                    Files.write(scratch.resolve(".script"), Base64.getDecoder().decode(script))
                            .toString());
        }
        BackendCommand.Image image = start.image();
        boolean isOwnFile = script != null || start.needsNoExecuteBit();
        Path program = image != null && !isOwnFile ? directory : locate(words.get(0), path, directory);
        Path own = program;
        if (isOwnFile && Files.isRegularFile(program) && !Files.isExecutable(program)) {
            words.set(0, program.toString());
            words.addAll(0, interpreterOf(program));
            if (words.size() == start.command().size()) {
                words.set(0, executableCopyOf(program, scratch).toString());
            }
            program = directory.resolve(words.get(0));
        }
        if (image != null) {
            words = ContainerCommand.of(image, words, start, environment, List.of(scratch, own));
            program = Path.of(image.runtime());
        }
        String terminal = start.output().unnamed() == BackendCommand.Unnamed.TERMINAL ? start.input() : null;
        Posix.Surroundings around = new Posix.Surroundings(
                environment,
                start.directory(),
                streams,
                terminal,
                start.limits().cores());
        try {
            return Posix.spawn(program.toString(), words, around);
        } catch (Posix.Failure failure) {
            if (failure.number == Posix.ENOEXEC) {
                // As execvp does for a script without a first line.
                List<String> command = new ArrayList<>(List.of("/bin/sh", program.toString()));
                command.addAll(words.subList(1, words.size()));
                return Posix.spawn("/bin/sh", command, around);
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

    /** As the kernel reads a first line: the interpreter and at most one argument. Empty if it is no script. */
    private static List<String> interpreterOf(Path program) throws IOException {
        try (InputStream text = Files.newInputStream(program)) {
            String line = new String(text.readNBytes(256), UTF_8).split("\n", -1)[0];
            if (line.startsWith("#!") && line.endsWith("\r")) {
                throw new IOException(program + ": its first line has a Windows line end");
            }
            return line.matches("#!\\s*\\S.*")
                    ? List.of(line.substring(2).strip().split("[ \t]+", 2))
                    : List.of();
        }
    }

    private static Path executableCopyOf(Path program, Path scratch) throws IOException {
        Path copy = Files.copy(
                program,
                scratch.resolve(String.valueOf(program.getFileName()).replace(".script", "script")),
                StandardCopyOption.REPLACE_EXISTING);
        return Files.setPosixFilePermissions(copy, PosixFilePermissions.fromString("r-x------"));
    }

    /** An earlier attempt has taken some of it, and the rest would pass for the whole. */
    private static void refuseUsedPipe(BackendCommand.Start start) throws IOException {
        String input = start.input();
        if (input != null
                && start.attempt().number() > 1
                && Files.exists(Path.of(input))
                && ((Integer) Files.getAttribute(Path.of(input), "unix:mode") & 0170000) == 0010000) {
            throw new IOException(
                    "its standard input is a pipe, which a second attempt cannot read again; give it a file");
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
