package dev.dunlin.pool.flock.transport;

import static java.util.Objects.requireNonNullElse;

import dev.dunlin.pool.flock.protocol.FileTransfer;
import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.pool.staging.DigestCache;
import dev.dunlin.pool.staging.DigestingCopy;
import dev.dunlin.pool.staging.FileEntry;
import dev.dunlin.pool.staging.PermanentTransferException;
import dev.dunlin.pool.staging.StageInFiles;
import dev.dunlin.pool.staging.StageOutManifest;
import dev.dunlin.pool.staging.StageOutReceiver;
import dev.dunlin.pool.store.Home;
import dev.dunlin.runtime.input.Field;
import dev.dunlin.runtime.loop.Threads;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.Base64;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Moves files to and from one lender, on a connection for each direction, so that neither holds up the leases. */
final class TransferClient implements FileTransfer {
    /** The lender may be copying a large file. */
    private static final Duration PATIENCE = Duration.ofMinutes(5);

    private static final Duration PEEK_PATIENCE = Duration.ofSeconds(5);

    /** Opens a connection for transfers. */
    interface Connector {
        FlockChannel connect() throws IOException;
    }

    private interface Exchange<T> {
        T over(FlockChannel channel) throws IOException;
    }

    /** A connection that is kept between exchanges. */
    private final class KeptConnection {
        final ExecutorService thread = Threads.pool("flock-files", 1);
        final Duration patience;
        volatile @Nullable FlockChannel channel;

        KeptConnection(Duration patience) {
            this.patience = patience;
        }

        synchronized <T> T run(Exchange<T> exchange) throws IOException {
            FlockChannel own = channel;
            if (own == null) {
                try {
                    own = connector.connect();
                } catch (PermanentTransferException ofTheConnection) {
                    throw new IOException(ofTheConnection.getMessage(), ofTheConnection);
                }
                own.setReadTimeout(patience);
                channel = own;
            }
            try {
                return exchange.over(own);
            } catch (IOException | RuntimeException failure) {
                disconnect();
                throw failure;
            }
        }

        void queue(Exchange<Result> exchange, Consumer<Result> done) {
            thread.execute(() -> {
                try {
                    done.accept(run(exchange));
                } catch (IOException | RuntimeException failure) {
                    boolean passing =
                            failure instanceof IOException && !(failure instanceof PermanentTransferException);
                    done.accept(new Result(
                            passing ? Kind.INTERRUPTED : Kind.REFUSED, String.valueOf(failure.getMessage())));
                }
            });
        }

        void disconnect() {
            Optional.ofNullable(channel).ifPresent(FlockChannel::close);
            channel = null;
        }
    }

    private final Connector connector;
    private final long mostBytes;
    private final Home home;
    private final DigestCache digests = new DigestCache();
    private final KeptConnection stageIn = new KeptConnection(PATIENCE);
    private final KeptConnection stageOut = new KeptConnection(PATIENCE);
    private final KeptConnection peeking = new KeptConnection(PEEK_PATIENCE);

    TransferClient(Connector connector, long mostBytes, Home home) {
        this.connector = connector;
        this.mostBytes = mostBytes;
        this.home = home;
    }

    /** Reconnects once the connection for messages is new: its failure has broken these too, and no job should wait for a handshake. */
    void prepare() {
        close();
        Stream.of(stageIn, stageOut).forEach(kept -> kept.queue(channel -> Result.DONE, result -> {}));
    }

    void close() {
        Stream.of(stageIn, stageOut, peeking).forEach(KeptConnection::disconnect);
    }

    @Override
    public void deliver(List<PoolJob> jobs, Consumer<Result> done) {
        stageIn.queue(
                channel -> {
                    for (PoolJob job : jobs) {
                        deliver(job, channel);
                    }
                    channel.request(new TransferRequest.Start());
                    return Result.DONE;
                },
                done);
    }

    @Override
    public void fetch(PoolJob job, boolean withFiles, BooleanSupplier claim, Consumer<Result> done) {
        stageOut.queue(
                channel -> {
                    StageOutManifest outputs = channel.request(
                                    new TransferRequest.Fetch(job.lease().id(), withFiles))
                            .outputs();
                    if (outputs == null) {
                        return Result.VANISHED;
                    }
                    try (StageOutReceiver receiver = new StageOutReceiver(job, home, outputs, mostBytes)) {
                        for (FileEntry entry : outputs.files()) {
                            if (!receiver.receive(entry, channel.in).equals(channel.read(String.class))) {
                                throw new PermanentTransferException(
                                        Field.quote(entry.name()) + " does not have its checksum");
                            }
                        }
                        if (!claim.getAsBoolean()) {
                            throw new IOException("its lease is over");
                        }
                        return receiver.putInPlace();
                    }
                },
                done);
    }

    byte[] peek(PoolJob job, boolean error, long offset) throws IOException {
        return peeking.run(channel -> Base64.getMimeDecoder()
                .decode(requireNonNullElse(
                        channel.request(new TransferRequest.Peek(job.lease().id(), error, offset))
                                .bytes(),
                        "")));
    }

    /** Other jobs' results may change its input as it is sent, and then the next try sends the new contents. */
    private void deliver(PoolJob job, FlockChannel channel) throws IOException {
        StageInFiles inputs = new StageInFiles(job, digests, mostBytes).withCheckpointOf(job, home);
        Set<FileEntry> own = new HashSet<>(inputs.entries());
        for (FileEntry wanted : channel.request(
                        new TransferRequest.Deliver(job.lease().id(), inputs.entries()))
                .entries()) {
            if (!own.remove(wanted) || !wanted.isFile()) {
                throw new PermanentTransferException("it asked for a file that is not the job's");
            }
            try (InputStream contents = inputs.open(wanted)) {
                DigestingCopy.copy(contents, channel.out, wanted.bytes());
            }
        }
        channel.out.flush();
        channel.reply();
    }
}
