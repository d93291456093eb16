package dev.dunlin.pool.supervisor;

import dev.dunlin.runtime.backend.Attempt;
import dev.dunlin.runtime.backend.BackendCommand;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Carries one stream of a task to the file that keeps it. With the file itself as its stream, a task would empty that by
 * writing to {@code /dev/stdout}. The pipe has a name, and the task has both of its ends, so if the supervisor is killed the
 * task at worst waits for the next one.
 */
final class OutputPipe {
    private static final String DIRECTORY = "pipes";

    /** A process that has escaped the task may still have the pipe. */
    private static final long DRAIN_MILLIS = 1_000;

    private final Path pipe;
    private final Path file;
    private final CountDownLatch drained = new CountDownLatch(1);
    private volatile boolean isOpen;
    private volatile boolean hasLost;

    private OutputPipe(Path pipe, Path file) {
        this.pipe = pipe;
        this.file = file;
    }

    static void makeDirectory(Path home) {
        Posix.makePrivateDirectory(home.resolve(DIRECTORY));
    }

    /**
     * Null if the task is to have its stream directly, as a shell would give it a file that its user names. A guest's file
     * stands for whatever its own pool does with the stream.
     */
    static @Nullable OutputPipe of(BackendCommand.Start start, boolean error, Path home) {
        BackendCommand.Sink sink = error ? start.error() : start.output();
        String named = sink.file();
        if (named == null
                ? sink.unnamed() == BackendCommand.Unnamed.INHERITED
                        || sink.unnamed() == BackendCommand.Unnamed.TERMINAL
                : start.lease() == null || named.equals("/dev/null")) {
            return null;
        }
        Attempt attempt = start.attempt();
        return new OutputPipe(
                home.resolve(DIRECTORY).resolve(attempt.task() + "-" + attempt.number() + (error ? ".err" : ".out")),
                named == null ? KeptOutput.file(home, attempt.task(), error) : Path.of(named));
    }

    /** Begins to carry. Returns the task's descriptor, which the caller closes. */
    int open(Executor threads) throws IOException {
        Posix.makePipe(pipe);
        int descriptor = Posix.open(pipe.toString(), Posix.READ_AND_WRITE, 0);
        InputStream from = new FileInputStream(pipe.toFile());
        isOpen = true;
        threads.execute(() -> carry(from));
        return descriptor;
    }

    /** For a task that has ended. Returns whether all that it wrote is in the file. */
    boolean finish() throws InterruptedException {
        if (isOpen) {
            drained.await(DRAIN_MILLIS, TimeUnit.MILLISECONDS);
            pipe.toFile().delete();
        }
        return !hasLost;
    }

    /** The file is made only if there is something to keep. */
    private void carry(InputStream from) {
        int to = -1;
        try (from) {
            byte[] buffer = new byte[16 << 10];
            for (int count = from.read(buffer); count >= 0; count = from.read(buffer)) {
                try {
                    to = to >= 0 ? to : Posix.open(file.toString(), Posix.APPEND, Posix.PRIVATE);
                    if (!Posix.write(to, buffer, count)) {
                        hasLost = true;
                    }
                } catch (Posix.Failure unwritable) {
                    hasLost = true;
                }
            }
        } catch (IOException broken) {
            hasLost = true;
        } finally {
            if (to >= 0) {
                Posix.close(to);
            }
            drained.countDown();
        }
    }
}
