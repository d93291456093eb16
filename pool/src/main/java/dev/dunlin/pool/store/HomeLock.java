package dev.dunlin.pool.store;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;

/** A lock in a pool's home, which is held until it is closed or its process ends, however that ends. */
public final class HomeLock implements AutoCloseable {
    /** Held by the home's one server, from before it waits for {@link #LEDGER}. */
    public static final String SERVER = "server.lock";

    /** Held by the one process that hands the machine out: the server, or a {@code run} while there is none. */
    public static final String LEDGER = "ledger.lock";

    /** Held by a command while it starts a server, so that many at once start one. */
    public static final String STARTING = "starting.lock";

    private static final long RETRY_MILLIS = 20;

    /** Closing any descriptor of a file would release this process's lock on it, so those are not opened again. */
    private static final Set<Path> HELD = new HashSet<>();

    private final Path file;
    private final FileChannel channel;

    private HomeLock(Path file, FileChannel channel) {
        this.file = file;
        this.channel = channel;
    }

    /** Empty if another holds it. */
    public static Optional<HomeLock> tryAcquire(Home home, String name) {
        return tryAcquire(home, name, false);
    }

    /** Empty if another has held it all that time. */
    public static Optional<HomeLock> acquire(Home home, String name, Duration patience) throws InterruptedException {
        for (long deadline = System.nanoTime() + patience.toNanos(); ; Thread.sleep(RETRY_MILLIS)) {
            Optional<HomeLock> lock = tryAcquire(home, name);
            if (lock.isPresent() || System.nanoTime() - deadline > 0) {
                return lock;
            }
        }
    }

    /** For a moment, the test itself keeps others from acquiring it. */
    public static boolean isHeld(Home home, String name) {
        Optional<HomeLock> lock = tryAcquire(home, name, true);
        lock.ifPresent(HomeLock::close);
        return lock.isEmpty();
    }

    @Override
    public void close() {
        synchronized (HELD) {
            try {
                if (channel.isOpen()) {
                    HELD.remove(file);
                    channel.close();
                }
            } catch (IOException failure) {
                throw new UncheckedIOException(failure);
            }
        }
    }

    private static Optional<HomeLock> tryAcquire(Home home, String name, boolean shared) {
        Path file = home.path(name);
        synchronized (HELD) {
            if (HELD.contains(file)) {
                return Optional.empty();
            }
            try {
                FileChannel channel =
                        FileChannel.open(home.privateFile(file), StandardOpenOption.READ, StandardOpenOption.WRITE);
                if (channel.tryLock(0, Long.MAX_VALUE, shared) == null) {
                    channel.close();
                    return Optional.empty();
                }
                HELD.add(file);
                return Optional.of(new HomeLock(file, channel));
            } catch (IOException failure) {
                throw home.unusable(failure);
            }
        }
    }
}
