package dev.dunlin.cli.forwarding;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dunlin.pool.supervisor.ProcessLimits;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The process that forwards a command, as {@code /proc} shows it.
 *
 * @param savedInput the file in which the launcher has saved its standard input, if it has
 * @param environment the launcher's, as it was before a shell added or dropped anything
 * @param identity what two processes must have in common for one to stand in for the other
 */
record CallerProcess(
        @Nullable Path savedInput,
        List<String> arguments,
        Map<String, String> environment,
        Path directory,
        int umask,
        boolean colours,
        ProcessLimits limits,
        List<Object> identity) {
    // Positions in the command line, which is: bash -p forward FILE JAR COLOURS HAS_SAVED_INPUT ARGUMENT...
    private static final int JAR = 4;
    private static final int COLOURS = 5;
    private static final int HAS_SAVED_INPUT = 6;

    /** Throws if the process has gone, or its directory has. */
    static CallerProcess of(int pid) throws IOException {
        Path process = Path.of("/proc/" + pid);
        List<String> status = status(process);
        int launcher = Integer.parseInt(field(status, "PPid:"));
        List<String> words = strings(process.resolve("cmdline"));
        if (words.size() <= HAS_SAVED_INPUT + 1) {
            throw new IOException("process " + pid + " has ended");
        }
        Map<String, String> environment = new HashMap<>();
        for (String variable : strings(Path.of("/proc/" + launcher + "/environ"))) {
            int equals = variable.indexOf('=');
            if (equals > 0) {
                environment.putIfAbsent(variable.substring(0, equals), variable.substring(equals + 1));
            }
        }
        return new CallerProcess(
                Boolean.parseBoolean(words.get(HAS_SAVED_INPUT)) ? Path.of("/proc/" + launcher + "/fd/0") : null,
                words.subList(HAS_SAVED_INPUT + 1, words.size()),
                environment,
                process.resolve("cwd").toRealPath(),
                Integer.parseInt(field(status, "Umask:"), 8),
                Boolean.parseBoolean(words.get(COLOURS)),
                ProcessLimits.of(pid),
                identity(process, status, Path.of(words.get(JAR)), environment));
    }

    static List<Object> ownIdentity() throws IOException {
        Path self = Path.of("/proc/self");
        return identity(self, status(self), Path.of(System.getProperty("java.class.path")), System.getenv());
    }

    /** Its code, its rights, its view of files and its time zone. */
    private static List<Object> identity(Path process, List<String> status, Path jar, Map<String, String> environment)
            throws IOException {
        List<Object> identity = new ArrayList<>(List.of(
                jar.toFile().getCanonicalPath(), jar.toFile().lastModified(), environment.getOrDefault("TZ", "")));
        for (String link : List.of("ns/mnt", "ns/pid", "root")) {
            identity.add(Files.readSymbolicLink(process.resolve(link)));
        }
        List.of("Uid:", "Gid:", "Groups:").forEach(name -> identity.add(field(status, name)));
        return identity;
    }

    private static List<String> status(Path process) throws IOException {
        return read(process.resolve("status")).lines().toList();
    }

    private static String field(List<String> status, String name) {
        return status.stream()
                .filter(line -> line.startsWith(name))
                .map(line -> line.substring(name.length()).strip())
                .findFirst()
                .orElse("");
    }

    /** Each is ended by a NUL. */
    private static List<String> strings(Path file) throws IOException {
        List<String> pieces = List.of(read(file).split("\0", -1));
        return pieces.subList(0, pieces.size() - 1);
    }

    private static String read(Path file) throws IOException {
        return new String(Files.readAllBytes(file), UTF_8);
    }
}
