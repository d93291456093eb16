package dev.dunlin.pool.flock;

import dev.dunlin.pool.files.Blobs;
import dev.dunlin.pool.files.Checked;
import dev.dunlin.pool.files.Entry;
import dev.dunlin.pool.files.OutputScanner;
import dev.dunlin.pool.files.Outputs;
import dev.dunlin.pool.files.Refused;
import dev.dunlin.pool.files.Sandbox;
import dev.dunlin.pool.jobs.Lease;
import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.pool.processes.Daemons;
import dev.dunlin.pool.scheduling.Flocks;
import dev.dunlin.pool.store.Home;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** Runs one borrower's errands: takes its guests' files in, and hands their output back. It knows no other jobs. */
final class Porter {
    private static final int LONGEST_PEEK_BYTES = 1 << 20;
    private static final Errand.Reply MOVED_ON = Errand.Reply.refusing("that lease is not at this stage", true);

    private final String borrower;
    private final Flocks pool;
    private final Blobs blobs;
    private final ReentrantLock delivering = new ReentrantLock();
    private volatile @Nullable Channel deliverer;

    Porter(String borrower, Home home, Flocks pool) {
        this.borrower = borrower;
        this.pool = pool;
        blobs = new Blobs(home.path(Flock.FILES).resolve(UUID.randomUUID().toString()));
    }

    void serve(Channel channel, long mostBytes) throws IOException {
        Set<String> delivered = new HashSet<>();
        while (true) {
            Errand errand = channel.read(Errand.class);
            try {
                if (errand instanceof Errand.Deliver deliver) {
                    Errand.Reply reply = deliver(deliver, channel, mostBytes);
                    if (reply.refusal() == null) {
                        delivered.add(deliver.lease());
                    }
                    channel.write(reply);
                } else if (errand instanceof Errand.Start) {
                    start(delivered, channel);
                    channel.write(Errand.Reply.DONE);
                } else if (errand instanceof Errand.Fetch fetch) {
                    fetch(fetch, channel);
                } else if (errand instanceof Errand.Peek peek) {
                    Optional<PoolJob> guest = guest(peek.lease());
                    channel.write(
                            guest.isEmpty()
                                    ? MOVED_ON
                                    : Errand.Reply.of(Sandbox.of(guest.get())
                                            .peek(peek.error(), Math.max(0, peek.offset()), LONGEST_PEEK_BYTES)));
                } else {
                    return;
                }
            } catch (Refused refusal) {
                channel.write(Errand.Reply.refusing(String.valueOf(refusal.getMessage()), false));
                // The borrower may still be sending, and reads the refusal only once it has finished.
                channel.in.transferTo(OutputStream.nullOutputStream());
            }
        }
    }

    void tidy() {
        if (delivering.tryLock()) {
            try {
                blobs.clearIfIdle();
            } finally {
                delivering.unlock();
            }
        }
    }

    void leave() {
        Daemons.thread("sweep", () -> locked(blobs::clear)).start();
    }

    private Errand.Reply deliver(Errand.Deliver errand, Channel channel, long mostBytes) throws IOException {
        // A delivery on a connection that the borrower has given up would otherwise hold the lock for ever.
        Optional.ofNullable(deliverer).filter(other -> !other.equals(channel)).ifPresent(Channel::close);
        deliverer = channel;
        delivering.lock();
        try {
            Optional<PoolJob> guest =
                    guest(errand.lease()).filter(known -> known.lease().phase() == Lease.Phase.GRANTED);
            if (guest.isEmpty()
                    || errand.entries() == null
                    || errand.entries().stream().anyMatch(Objects::isNull)) {
                return MOVED_ON;
            }
            Sandbox.check(errand.entries(), mostBytes);
            List<Entry> missing = blobs.missingOf(errand.entries(), mostBytes);
            channel.write(Errand.Reply.lacking(missing));
            for (Entry entry : missing) {
                blobs.receive(entry, channel.in);
            }
            Sandbox sandbox = Sandbox.of(guest.get());
            try {
                sandbox.fill(errand.entries(), blobs::open);
            } finally {
                if (guest(errand.lease()).isEmpty()) {
                    sandbox.remove();
                }
            }
            return Errand.Reply.DONE;
        } finally {
            delivering.unlock();
        }
    }

    /** Under the lock, so that no sandbox is being filled again while its guest starts. */
    private void start(Set<String> delivered, Channel channel) {
        locked(() -> pool.filled(borrower, channel.equals(deliverer) ? List.copyOf(delivered) : List.of()));
        delivered.clear();
    }

    private void fetch(Errand.Fetch errand, Channel channel) throws IOException {
        Optional<PoolJob> guest =
                guest(errand.lease()).filter(known -> known.lease().phase() == Lease.Phase.ENDED);
        if (guest.isEmpty()) {
            channel.write(MOVED_ON);
            return;
        }
        Sandbox sandbox = Sandbox.of(guest.get());
        Optional<Outputs> outputs =
                OutputScanner.scan(sandbox, guest.get().spec().transfer(), errand.withFiles());
        List<Entry> files = outputs.map(Outputs::files).orElse(List.of());
        channel.write(outputs.map(Errand.Reply::of).orElse(Errand.Reply.DONE));
        for (Entry entry : files) {
            try (InputStream contents = sandbox.open(entry, guest.get().spec().transfer())) {
                channel.write(Checked.copy(contents, channel.out, entry.bytes()));
            } catch (Refused changed) {
                // Once bytes are on their way there is no place for a refusal.
                throw new IOException(changed);
            }
        }
    }

    private Optional<PoolJob> guest(@Nullable String lease) {
        return lease == null ? Optional.empty() : pool.guest(borrower, lease);
    }

    private void locked(Runnable work) {
        delivering.lock();
        try {
            work.run();
        } finally {
            delivering.unlock();
        }
    }
}
