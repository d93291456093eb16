package dev.dunlin.cli.submit;

import static java.util.Objects.requireNonNull;

import dev.dunlin.cli.terminal.Terminal;
import dev.dunlin.pool.jobs.PoolException;
import dev.dunlin.pool.supervisor.JavaProcess;
import dev.dunlin.pool.supervisor.PseudoTerminal;
import dev.dunlin.pool.supervisor.Scratch;
import dev.dunlin.runtime.input.InputException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * What becomes of a command's own standard input. A single job of {@code run} reads it in the command's place, and takes no
 * more than it would have, so a loop around {@code run} keeps its list. Input that no job can be given is never dropped unsaid.
 */
final class StandardInput implements AutoCloseable {
    private static final Path OWN = Path.of("/proc/" + ProcessHandle.current().pid() + "/fd/0");
    private static final int PIPE = 0010000;
    private static final int FILE = 0100000;
    private static final int SOCKET = 0140000;

    private final InputStream stream;
    private final int kind;
    private @Nullable Path link;
    private boolean passed;
    private boolean reported;

    StandardInput(Terminal terminal) {
        stream = terminal.in();
        // A command that is run inside another program has a stream of that one's.
        kind = stream.equals(System.in) ? kindOfOwn() : 0;
    }

    /**
     * The path through which a job reads it, if it is a file or a pipe.
     *
     * @param once whether the job runs in this pool, and is not retried
     * @param local whether the pool is known to run it on this machine, with this user's rights
     * @throws InputException if there is input that the job could not be given
     */
    @Nullable
    String offer(boolean once, boolean local) {
        boolean hasData = hasData();
        if (kind == PIPE && hasData && !once) {
            throw new InputException(
                    "standard input is a pipe, which a retry or another pool could not read; redirect it from a file, or from /dev/null");
        }
        try {
            passed = kind == PIPE
                    ? once && (hasData || (local && !JavaProcess.isInputAtItsEnd()))
                    : kind == FILE && hasData;
            if (!passed) {
                return null;
            }
            long offset = kind == FILE ? offset() : 0;
            if (kind == FILE && offset == 0 && !local && Files.exists(Files.readSymbolicLink(OWN))) {
                return Files.readSymbolicLink(OWN).toString();
            }
            // On another machine the same pid would be a stranger's, and this name is nobody's.
            Path own = Files.createTempDirectory("dunlin-input-").resolve("stdin");
            link = own;
            if (offset == 0) {
                return Files.createSymbolicLink(own, OWN).toString();
            }
            // Opening the file again would start at its beginning.
            try (InputStream rest = Files.newInputStream(OWN)) {
                rest.skipNBytes(offset);
                Files.copy(rest, own);
            }
            return own.toString();
        } catch (IOException failure) {
            throw InputException.unreadable("standard input", failure);
        }
    }

    /** Makes a terminal for the job, which {@link #path} then leads to. The caller closes it. */
    PseudoTerminal offerTerminal() {
        try {
            PseudoTerminal own = new PseudoTerminal();
            passed = true;
            link = Files.createSymbolicLink(
                    Files.createTempDirectory("dunlin-input-").resolve("terminal"), own.path());
            return own;
        } catch (IOException failure) {
            throw PoolException.failed(String.valueOf(failure.getMessage()));
        }
    }

    String path() {
        return requireNonNull(link).toString();
    }

    /** Says so once, if there is input that no job gets. */
    void warnIfUnread(Terminal terminal) {
        if (!passed && !reported && hasData()) {
            reported = true;
            terminal.warn(
                    "no job gets this command's standard input; give a job a file, as in sh -c 'sort < data', or add </dev/null");
        }
    }

    @Override
    public void close() {
        if (link != null) {
            Scratch.remove(requireNonNull(link.getParent()));
        }
    }

    private boolean hasData() {
        try {
            return (kind == PIPE || kind == FILE || kind == SOCKET) && stream.available() > 0;
        } catch (IOException closed) {
            return false;
        }
    }

    private static long offset() throws IOException {
        return Long.parseLong(
                Files.readAllLines(Path.of("/proc/self/fdinfo/0")).get(0).replaceAll("\\D", ""));
    }

    private static int kindOfOwn() {
        try {
            return (Integer) Files.getAttribute(OWN, "unix:mode") & 0170000;
        } catch (IOException closed) {
            return 0;
        }
    }
}
