package dev.dunlin.pool.supervisor;

import static java.util.Objects.requireNonNullElse;

import dev.dunlin.pool.machine.UnixAccounts;
import dev.dunlin.runtime.backend.BackendCommand;
import java.io.File;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.SecureDirectoryStream;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The streams that a supervisor keeps for tasks that name no file for them. */
public final class KeptOutput {
    static final String DIRECTORY = "output";

    public static final String DISK_WAS_FULL =
            "the disk that holds its output was full, so some of that may be missing";

    /** With less than this, a write may have failed. */
    private static final long LEAST_ROOM_BYTES = 64 << 10;

    private KeptOutput() {}

    /**
     * Where one stream is kept.
     *
     * @param home the supervisor's directory
     */
    public static Path file(Path home, String task, boolean error) {
        return home.resolve(DIRECTORY).resolve(task + (error ? ".err" : ".out"));
    }

    /** Where a task's latest checkpoint is kept. */
    public static Path checkpoint(Path home, String task) {
        return home.resolve(DIRECTORY).resolve(task + ".checkpoint");
    }

    /** A link whose text names the last attempt that has had this stream added to its file at home. */
    public static Path appendedBy(Path home, String task, boolean error) {
        return Path.of(file(home, task, error) + ".appended");
    }

    /** Of all its files. Each begins with its task's id. */
    public static List<String> names(Path home) {
        return List.of(requireNonNullElse(home.resolve(DIRECTORY).toFile().list(), new String[0]));
    }

    /**
     * Removes all that is kept for each task.
     *
     * @throws IOException if a file stays, once all the others have gone
     */
    public static void discard(Path home, List<String> tasks) throws IOException {
        remove(
                home,
                tasks.stream()
                        .flatMap(task -> Stream.of(
                                file(home, task, false),
                                file(home, task, true),
                                checkpoint(home, task),
                                appendedBy(home, task, false),
                                appendedBy(home, task, true)))
                        .toList());
    }

    /** Renames a draft that lies in the supervisor's directory itself to one of the kept files. */
    public static Path put(Path home, Path draft, Path file) throws IOException {
        try {
            Path made = Files.createDirectory(home.resolve(DIRECTORY));
            Files.setAttribute(made, "unix:uid", Files.getAttribute(home, "unix:uid"), LinkOption.NOFOLLOW_LINKS);
        } catch (FileAlreadyExistsException usual) {
            // The supervisor has made it.
        }
        try (SecureDirectoryStream<Path> above = open(home);
                SecureDirectoryStream<Path> output = outputIn(above)) {
            above.move(draft.getFileName(), output, file.getFileName());
        }
        return file;
    }

    public static void remove(Path home, List<Path> files) throws IOException {

        if (!Files.isDirectory(home.resolve(DIRECTORY), LinkOption.NOFOLLOW_LINKS)) {
            return;
        }
        IOException refusal = null;
        try (SecureDirectoryStream<Path> above = open(home);
                SecureDirectoryStream<Path> output = outputIn(above)) {
            for (Path file : files) {
                try {
                    output.deleteFile(file.getFileName());
                } catch (NoSuchFileException empty) {
                    // A stream with nothing in it has no file.
                } catch (IOException failure) {
                    refusal = failure;
                }
            }
        }

        if (refusal != null) {
            throw refusal;
        }
    }

    @SuppressWarnings("StreamResourceLeak") // The caller closes it.
    private static SecureDirectoryStream<Path> open(Path home) throws IOException {
        return (SecureDirectoryStream<Path>) Files.newDirectoryStream(home);
    }

    /** It follows no link, since the directory is a user's and this process may be root. */
    private static SecureDirectoryStream<Path> outputIn(SecureDirectoryStream<Path> home) throws IOException {
        return home.newDirectoryStream(Path.of(DIRECTORY), LinkOption.NOFOLLOW_LINKS);
    }

    /** Gives back the disk under what is not to be kept. */
    static void tidy(Path home, BackendCommand.Start start) {
        for (boolean error : new boolean[] {false, true}) {
            try {
                long surplus = surplusOf(home, start, error);
                if (surplus > 0) {
                    Posix.punchStart(file(home, start.attempt().task(), error).toString(), surplus);
                }
            } catch (IOException failure) {
                System.err.println("dunlin: cannot tidy " + failure.getMessage());
            }
        }
    }

    /** How many bytes at the start of a stream are not to be kept. */
    private static long surplusOf(Path home, BackendCommand.Start start, boolean error) {
        BackendCommand.Sink sink = error ? start.error() : start.output();
        return sink.file() == null && sink.unnamed() == BackendCommand.Unnamed.TAIL
                ? file(home, start.attempt().task(), error).toFile().length() - BackendCommand.Unnamed.TAIL_BYTES
                : 0;
    }

    /** For the files that a task writes its streams to itself. Many programs take no notice of a write that fails. */
    static boolean hasNoRoom(BackendCommand.Start start) {
        return Stream.of(start.output(), start.error())
                .map(BackendCommand.Sink::file)
                .filter(Objects::nonNull)
                .map(File::new)
                .distinct()
                .anyMatch(file -> file.getUsableSpace() < LEAST_ROOM_BYTES
                        && file.getTotalSpace() > 0
                        && file.isFile()
                        // Root may also use the blocks that are kept from others.
                        && (UnixAccounts.uid() != 0 || file.getFreeSpace() < LEAST_ROOM_BYTES));
    }

    /** What has not been kept of a task's streams, in words; empty if nothing. */
    static String lossOf(Path home, BackendCommand.Start start) {
        return Stream.of(false, true)
                .filter(error -> surplusOf(home, start, error) > 0)
                .map(error -> "only the last " + (BackendCommand.Unnamed.TAIL_BYTES >> 20) + " MiB of its standard "
                        + (error ? "error" : "output") + " are kept, as it names no file for that")
                .collect(Collectors.joining("; "));
    }
}
