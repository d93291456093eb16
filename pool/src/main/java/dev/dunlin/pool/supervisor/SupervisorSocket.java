package dev.dunlin.pool.supervisor;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dunlin.pool.jobs.PoolJson;
import dev.dunlin.runtime.backend.Attempt;
import dev.dunlin.runtime.backend.Backend;
import dev.dunlin.runtime.backend.BackendCommand;
import dev.dunlin.runtime.backend.Outcome;
import dev.dunlin.runtime.loop.Threads;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.ReadableByteChannel;
import java.nio.channels.SocketChannel;
import java.nio.charset.CodingErrorAction;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One end of the socket between a server and a supervisor. A line is a message's kind, a space and its JSON. */
final class SupervisorSocket implements AutoCloseable {
    /** Raise it with any change to the messages or to what a supervisor does with them. */
    private static final int VERSION = 3;

    record Connected(Set<Attempt> known, long lastAppended) {}

    record Appended(long id) {}

    record Vacated(Attempt attempt) {}

    /**
     * Most of a start is its environment, which differs little from the one before on the connection.
     *
     * @param start with only the variables that are new or have changed
     */
    private record NextStart(BackendCommand.Start start, List<String> unset) {}

    /** The tags are spelt out, since a supervisor outlives an upgrade and so a change of a class's name. */
    private static final Map<String, Class<?>> KINDS = Map.ofEntries(
            Map.entry("Start", NextStart.class),
            Map.entry("Stop", BackendCommand.Stop.class),
            Map.entry("Signal", BackendCommand.Signal.class),
            Map.entry("Renew", BackendCommand.Renew.class),
            Map.entry("Forget", BackendCommand.Forget.class),
            Map.entry("Append", BackendCommand.Append.class),
            Map.entry("Connected", Connected.class),
            Map.entry("Outcome", Outcome.class),
            Map.entry("Appended", Appended.class),
            Map.entry("Vacated", Vacated.class),
            Map.entry("Use", Backend.Use.class));

    private static final Map<Class<?>, String> TAGS =
            KINDS.entrySet().stream().collect(Collectors.toMap(Map.Entry::getValue, Map.Entry::getKey));

    private final SocketChannel channel;
    private final BufferedReader lines;
    /** So that a peer that has been suspended holds up nobody. */
    private final ExecutorService sender = Executors.newSingleThreadExecutor(work -> Threads.unstarted("send", work));

    /** The environment of the latest start that was sent or received. */
    private Map<String, String> environment = Map.of();

    SupervisorSocket(SocketChannel channel) {
        this.channel = channel;
        // Java 17's own stream over a channel would keep writers out while it waits.
        lines = new BufferedReader(Channels.newReader(
                new ReadableByteChannel() {
                    @Override
                    public int read(ByteBuffer bytes) throws IOException {
                        return channel.read(bytes);
                    }

                    @Override
                    public boolean isOpen() {
                        return channel.isOpen();
                    }

                    @Override
                    public void close() {}
                },
                UTF_8.newDecoder().onMalformedInput(CodingErrorAction.REPLACE),
                -1));
    }

    /** Builds what reads and writes the messages, which would otherwise delay the first task. */
    static void prepare() {
        KINDS.values().forEach(kind -> {
            PoolJson.MAPPER.readerFor(kind);
            PoolJson.MAPPER.writerFor(kind);
        });
    }

    /**
     * A supervisor passes its restrictions on to its tasks, so a server uses only one that has the same as itself, and its
     * own version. That one takes over the tasks of the others, which end once those have.
     */
    static String socketName() {
        ProcessLimits limits = ProcessLimits.own();
        return "socket-" + VERSION + "-" + limits.niceness() + "-"
                + Integer.toHexString(limits.hard().hashCode());
    }

    /** Sends without waiting. The message is lost if the connection is. */
    synchronized void send(Object message) {
        if (!sender.isShutdown()) {
            sender.execute(() -> write(message instanceof BackendCommand.Start start ? shorten(start) : message));
        }
    }

    /** Null once the peer has gone, even in the middle of a line. */
    @Nullable
    Object receive() {
        try {
            for (String line = lines.readLine(); line != null; line = lines.readLine()) {
                int space = line.indexOf(' ');
                Class<?> kind = KINDS.get(line.substring(0, Math.max(0, space)));
                if (kind != null) {
                    Object message = PoolJson.MAPPER.readValue(line.substring(space), kind);
                    return message instanceof NextStart next ? complete(next) : message;
                }
            }
            return null;
        } catch (IOException gone) {
            return null;
        }
    }

    @Override
    public synchronized void close() {
        sender.shutdownNow();
        try {
            channel.close();
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    private NextStart shorten(BackendCommand.Start start) {
        Map<String, String> before = environment;
        environment = start.environment();
        Map<String, String> changed = new HashMap<>();
        environment.forEach((name, value) -> {
            if (!value.equals(before.get(name))) {
                changed.put(name, value);
            }
        });
        List<String> unset = new ArrayList<>(before.keySet());
        unset.removeIf(environment::containsKey);
        return new NextStart(start.with(changed), unset);
    }

    private BackendCommand.Start complete(NextStart next) {
        Map<String, String> whole = new HashMap<>(environment);
        next.unset().forEach(whole::remove);
        whole.putAll(next.start().environment());
        environment = whole;
        return next.start().with(whole);
    }

    private void write(Object message) {
        ByteBuffer line =
                ByteBuffer.wrap((TAGS.get(message.getClass()) + " " + PoolJson.write(message) + "\n").getBytes(UTF_8));
        try {
            while (line.hasRemaining()) {
                channel.write(line);
            }
        } catch (IOException gone) {
            // What the peer sent before it went must still be read, so the channel is left to its reader.
            synchronized (this) {
                sender.shutdown();
            }
        }
    }
}
