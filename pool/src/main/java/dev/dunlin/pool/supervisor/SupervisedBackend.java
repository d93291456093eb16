package dev.dunlin.pool.supervisor;

import dev.dunlin.pool.jobs.PoolException;
import dev.dunlin.pool.machine.UnixAccounts;
import dev.dunlin.runtime.backend.Backend;
import dev.dunlin.runtime.backend.Outcome;
import dev.dunlin.runtime.loop.Threads;
import java.io.IOException;
import java.net.SocketException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/** Runs each account's tasks under a supervisor process that has that account's rights and no others. */
public final class SupervisedBackend implements Backend {
    private static final long RETRY_MILLIS = 10;
    private static final long PAUSE_MILLIS = 1_000;
    /** A supervisor that has gone may be the first sign of a shutdown, in which no job should start. */
    private static final long RESTART_PAUSE_MILLIS = 3_000;

    private static final int FAILURES_BEFORE_SAYING_SO = 3;

    private final Function<String, Path> homes;
    private final Path temporary;
    private final String socket = SupervisorSocket.socketName();
    private final Set<SupervisorSocket> connections = ConcurrentHashMap.newKeySet();
    private volatile boolean closed;

    /** @param homes makes and gives an account's directory */
    public SupervisedBackend(Function<String, Path> homes, Path temporary) {
        this.homes = homes;
        this.temporary = temporary.toAbsolutePath();
    }

    @Override
    public void connect(String account, Listener listener) {
        Threads.start("link-" + account, () -> stayConnected(account, listener));
    }

    /** The supervisors carry on for as long as they have tasks. */
    @Override
    public void close() {
        closed = true;
        connections.forEach(SupervisorSocket::close);
    }

    private void stayConnected(String account, Listener listener) {
        try {
            for (int failures = 0; !closed; ) {
                try (SupervisorSocket connection = new SupervisorSocket(reach(account))) {
                    failures = 0;
                    connections.add(connection);
                    boolean served = listen(connection, listener);
                    connections.remove(connection);
                    Thread.sleep(served ? RESTART_PAUSE_MILLIS : 0);
                } catch (IOException | PoolException failure) {
                    if (++failures >= FAILURES_BEFORE_SAYING_SO) {
                        listener.unavailable("cannot run jobs as " + account + ": " + failure.getMessage());
                        Thread.sleep(PAUSE_MILLIS * Math.min(failures, 30));
                    }
                }
            }
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    /** Returns whether the supervisor has answered at all. One that is idle may be just ending. */
    private boolean listen(SupervisorSocket connection, Listener listener) {
        for (boolean served = false; !closed; served = true) {
            Object message = connection.receive();
            if (message instanceof SupervisorSocket.Connected connected) {
                listener.connected(connection::send, connected.known(), connected.lastAppended());
            } else if (message instanceof Outcome outcome) {
                listener.ended(outcome);
            } else if (message instanceof SupervisorSocket.Appended appended) {
                listener.appended(appended.id());
            } else if (message instanceof Use use) {
                listener.measured(use);
            } else if (message instanceof SupervisorSocket.Vacated vacated) {
                listener.vacated(vacated.attempt());
            } else {
                return served;
            }
        }
        return false;
    }

    private SocketChannel reach(String account) throws IOException, InterruptedException {
        Path home = homes.apply(account);
        Process started = null;
        while (!closed) {
            try {
                return dial(home);
            } catch (SocketException nobodyListens) {
                if (started == null) {
                    started = start(account, home);
                    SupervisorSocket.prepare();
                } else if (started.waitFor(RETRY_MILLIS, TimeUnit.MILLISECONDS)) {
                    if (started.exitValue() != 0) {
                        throw new IOException(JavaProcess.lastWords(home.resolve("log")), nobodyListens);
                    }
                    // Another has the lock, and is about to listen or to end.
                    started = null;
                }
            }
        }
        throw new IOException("the server is stopping");
    }

    /** Through a link, since a socket's path may have only 107 bytes. */
    private SocketChannel dial(Path home) throws IOException {
        Path link = Path.of("/tmp", "dunlin-" + UUID.randomUUID());
        Files.createSymbolicLink(link, home);
        try {
            return SocketChannel.open(UnixDomainSocketAddress.of(link.resolve(socket)));
        } finally {
            Files.delete(link);
        }
    }

    private Process start(String name, Path home) throws IOException {
        List<String> arguments = new ArrayList<>(List.of(socket, temporary.toString()));
        if (!name.equals(UnixAccounts.own().name())) {
            UnixAccounts.Account account =
                    UnixAccounts.find(name).orElseThrow(() -> new IOException("the machine has no such user"));
            arguments.addAll(List.of(name, Integer.toString(account.uid()), Integer.toString(account.gid())));
        }
        ProcessBuilder builder = JavaProcess.of(
                List.of("-Xms16m", "-Xmx256m", "-XX:+ExitOnOutOfMemoryError", "-XX:+DisableAttachMechanism"),
                SupervisorMain.class.getName(),
                arguments,
                Map.of("LC_ALL", "C.UTF-8"),
                home.resolve("log"));
        Files.newByteChannel(
                        home.resolve("log"),
                        Set.of(StandardOpenOption.CREATE, StandardOpenOption.APPEND, LinkOption.NOFOLLOW_LINKS),
                        PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")))
                .close();
        return builder.directory(home.toFile()).start();
    }
}
