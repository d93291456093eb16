package dev.dunlin.pool.processes;

import static java.util.Objects.requireNonNullElse;

import dev.dunlin.pool.machine.Accounts;
import dev.dunlin.runtime.backend.Order;
import java.io.File;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.SecureDirectoryStream;
import java.util.List;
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

    /** Of all its files. Each begins with its task's id. */
    public static List<String> names(Path home) {
        return List.of(requireNonNullElse(home.resolve(DIRECTORY).toFile().list(), new String[0]));
    }

    /**
     * Removes both streams of each task. It follows no link, since the directory is a user's and this process may be root.
     *
     * @throws IOException if a file stays, once all the others have gone
     */
    public static void discard(Path home, List<String> tasks) throws IOException {
        if (!Files.isDirectory(home.resolve(DIRECTORY), LinkOption.NOFOLLOW_LINKS)) {
            return;
        }
        IOException refusal = null;
        try (DirectoryStream<Path> above = Files.newDirectoryStream(home);
                SecureDirectoryStream<Path> output = ((SecureDirectoryStream<Path>) above)
                        .newDirectoryStream(Path.of(DIRECTORY), LinkOption.NOFOLLOW_LINKS)) {
            for (String task : tasks) {
                for (boolean error : new boolean[] {false, true}) {
                    try {
                        output.deleteFile(file(home, task, error).getFileName());
                    } catch (NoSuchFileException empty) {
                        // A stream with nothing in it has no file.
                    } catch (IOException failure) {
                        refusal = failure;
                    }
                }
            }
        }
        if (refusal != null) {
            throw refusal;
        }
    }

    /** Gives back the disk under what is not to be kept, and once the task is over removes an empty file. */
    static void tidy(Path home, Order.Start start, boolean over) {
        for (boolean error : new boolean[] {false, true}) {
            Order.Sink sink = error ? start.error() : start.output();
            if (sink.file() != null || sink.unnamed() == Order.Unnamed.INHERITED) {
                continue;
            }
            File file = file(home, start.attempt().task(), error).toFile();
            long length = file.length();
            try {
                if (length == 0 && over) {
                    Files.deleteIfExists(file.toPath());
                } else if (length > Order.Unnamed.TAIL_BYTES && sink.unnamed() == Order.Unnamed.TAIL) {
                    Posix.punchStart(file.toString(), length - Order.Unnamed.TAIL_BYTES);
                }
            } catch (IOException failure) {
                System.err.println("dunlin: cannot tidy " + failure.getMessage());
            }
        }
    }

    /** A task is not told of a write that fails unless it asks, and many do not. */
    static boolean hasNoRoom(Path home, Order.Start start) {
        return Stream.of(start.output(), start.error())
                .filter(sink -> sink.file() != null || sink.unnamed() != Order.Unnamed.INHERITED)
                .map(sink -> sink.file() == null ? home.resolve(DIRECTORY).toFile() : new File(sink.file()))
                .distinct()
                .anyMatch(file -> file.getUsableSpace() < LEAST_ROOM_BYTES
                        && file.getTotalSpace() > 0
                        && (file.isFile() || file.isDirectory())
                        // Root may also use the blocks that are kept from others.
                        && (Accounts.uid() != 0 || file.getFreeSpace() < LEAST_ROOM_BYTES));
    }

    /** What has not been kept of a task's streams, in words; empty if nothing. */
    static String lossOf(Path home, Order.Start start) {
        return Stream.of(false, true)
                .filter(error -> {
                    Order.Sink sink = error ? start.error() : start.output();
                    return sink.file() == null
                            && sink.unnamed() == Order.Unnamed.TAIL
                            && file(home, start.attempt().task(), error)
                                            .toFile()
                                            .length()
                                    > Order.Unnamed.TAIL_BYTES;
                })
                .map(error -> "only the last " + (Order.Unnamed.TAIL_BYTES >> 20) + " MiB of its standard "
                        + (error ? "error" : "output") + " are kept, as it names no file for that")
                .collect(Collectors.joining("; "));
    }
}
