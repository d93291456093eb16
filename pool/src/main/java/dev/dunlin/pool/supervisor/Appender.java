package dev.dunlin.pool.supervisor;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dunlin.runtime.backend.BackendCommand;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.Locale;
import java.util.Set;
import java.util.function.LongConsumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Adds to an account's event logs, in order and once each. It waits out a full disk, which would otherwise tear an entry. */
final class Appender {
    private static final long RETRY_MILLIS = 500;

    private final @Nullable Path marker;
    private final Deque<BackendCommand.Append> queue = new ArrayDeque<>();
    /** What was still queued when the listener connected, which it will therefore send again. */
    private Set<Long> carried = Set.of();

    private LongConsumer listener = id -> {};
    private long last;

    /** @param marker a file for the id of the latest append, or null if no later process needs it */
    Appender(@Nullable Path marker) throws IOException {
        this.marker = marker;
        if (marker != null) {
            Posix.close(Posix.open(marker.toString(), Posix.APPEND, Posix.PRIVATE));
            String id = Files.readString(marker).strip();
            last = id.matches("\\d{1,18}") ? Long.parseLong(id) : 0;
        }
    }

    /** @param greeting gets the id of the latest append before the listener hears of any more */
    synchronized void attach(LongConsumer greeting, LongConsumer newListener) {
        carried = queue.stream().map(BackendCommand.Append::id).collect(Collectors.toSet());
        greeting.accept(last);
        listener = newListener;
    }

    synchronized void add(BackendCommand.Append append) {
        if (!carried.contains(append.id())) {
            queue.add(append);
            notifyAll();
        }
    }

    synchronized boolean isIdle() {
        return queue.isEmpty();
    }

    /** Writes the queued entries until its thread is interrupted. */
    void run() {
        try {
            while (true) {
                BackendCommand.Append append = next();
                write(append);
                done(append).accept(append.id());
            }
        } catch (InterruptedException closed) {
            Thread.currentThread().interrupt();
        }
    }

    private synchronized BackendCommand.Append next() throws InterruptedException {
        while (queue.isEmpty()) {
            wait();
        }
        return queue.element();
    }

    private synchronized LongConsumer done(BackendCommand.Append append) {
        queue.remove();
        last = append.id();
        return listener;
    }

    private void write(BackendCommand.Append append) throws InterruptedException {
        try {
            createIfMissing(append);
            for (byte[] rest = append.text().getBytes(UTF_8); rest.length > 0; ) {
                int written = Posix.append(append.file(), rest, Posix.ORDINARY);
                rest = Arrays.copyOfRange(rest, written, rest.length);
                if (rest.length > 0) {
                    Thread.sleep(RETRY_MILLIS);
                }
            }
            if (marker != null) {
                Files.writeString(marker, String.format(Locale.ROOT, "%18d", append.id()), StandardOpenOption.WRITE);
            }
        } catch (IOException failure) {
            System.err.println("dunlin: cannot write an event log: " + failure.getMessage());
        }
    }

    /** The process's own umask is that of whichever task has started last. */
    private static void createIfMissing(BackendCommand.Append append) throws IOException, InterruptedException {
        if (!new File(append.file()).exists()) {
            Umask.hold(append.umask());
            try {
                Posix.close(Posix.open(append.file(), Posix.APPEND, Posix.ORDINARY));
            } finally {
                Umask.release();
            }
        }
    }
}
