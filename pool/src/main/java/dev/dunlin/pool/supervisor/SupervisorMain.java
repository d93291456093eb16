package dev.dunlin.pool.supervisor;

import dev.dunlin.runtime.backend.Attempt;
import dev.dunlin.runtime.backend.Backend;
import dev.dunlin.runtime.backend.BackendCommand;
import dev.dunlin.runtime.backend.Outcome;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.FileChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The process that runs one account's tasks for a server and outlives it. It is started in its own directory, which it
 * can go on using after it has taken on an account that could not reach it.
 */
final class SupervisorMain {
    private static final long IDLE_CHECK_MILLIS = 200;
    private static final long FIRST_SERVER_PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(10);

    private volatile boolean terminated;
    private volatile @Nullable SupervisorSocket connection;

    private SupervisorMain() {}

    /**
     * Serves until no server is connected and no task is left.
     *
     * @param arguments the name of its socket, the directory for scratch space, and to change account its name, uid and gid
     */
    public static void main(String[] arguments) throws IOException, InterruptedException {
        Posix.adoptOrphans();
        Posix.detach();
        String socket = arguments[0];
        Posix.close(Posix.open(socket + ".lock", Posix.APPEND, Posix.PRIVATE));
        Supervisor supervisor;
        try (FileChannel lock = FileChannel.open(Path.of(socket + ".lock"), StandardOpenOption.WRITE)) {
            if (lock.tryLock() == null) {
                return;
            }
            openCode();
            Cgroups cgroups = Cgroups.find();
            if (arguments.length > 2) {
                int uid = Integer.parseInt(arguments[3]);
                cgroups = cgroups == null ? null : cgroups.lentTo(uid);
                Files.setAttribute(Path.of("."), "unix:uid", uid);
                Posix.become(arguments[2], uid, Integer.parseInt(arguments[4]));
            }
            supervisor = new Supervisor(Path.of("."), Path.of(arguments[1]), cgroups, true);
            supervisor.adopt();
            supervisor.begin();
            SupervisorSocket.prepare();
            supervisor.warmUp();
            new SupervisorMain().listen(supervisor, Path.of(socket));
        }
        // After SIGTERM another supervisor takes the commands, and this one stays only to write down how its tasks end.
        while (supervisor.hasOwnTasks()) {
            Thread.sleep(IDLE_CHECK_MILLIS);
        }
    }

    private void listen(Supervisor supervisor, Path socket) throws IOException {
        Thread main = Thread.currentThread();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> terminate(supervisor, main)));
        Files.deleteIfExists(socket);
        try (ServerSocketChannel listener = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
                Selector selector = Selector.open()) {
            listener.bind(UnixDomainSocketAddress.of(socket))
                    .configureBlocking(false)
                    .register(selector, SelectionKey.OP_ACCEPT);
            Files.setPosixFilePermissions(socket, PosixFilePermissions.fromString("rw-------"));
            long leaveFrom = System.nanoTime() + FIRST_SERVER_PATIENCE_NANOS;
            while (!terminated && (!supervisor.isIdle() || System.nanoTime() - leaveFrom < 0)) {
                selector.select(key -> {}, IDLE_CHECK_MILLIS);
                SocketChannel server = listener.accept();
                if (server != null) {
                    serve(supervisor, server);
                    leaveFrom = System.nanoTime();
                }
            }
        }
    }

    /** The process ends when this returns. The server is cut off first, or it would start the interrupted tasks again here. */
    private void terminate(Supervisor supervisor, Thread main) {
        terminated = true;
        Optional.ofNullable(connection).ifPresent(SupervisorSocket::close);
        supervisor.beginShutdown();
        try {
            main.join();
        } catch (InterruptedException hurried) {
            Thread.currentThread().interrupt();
        }
    }

    /** Jars stay readable once they are open, even to another account or after an upgrade has replaced them. */
    private static void openCode() {
        ClassLoader.getSystemResource("none");
        ManagementFactory.getThreadMXBean();
    }

    /** One server at a time, to the end of what it sent, so the next one learns of every command that was carried out. */
    private void serve(Supervisor supervisor, SocketChannel server) throws IOException {
        try (SupervisorSocket current = new SupervisorSocket(server)) {
            connection = current;
            supervisor.adopt();
            supervisor.attach(new Relay(current), supervisor::execute);
            while (!terminated && current.receive() instanceof BackendCommand command) {
                supervisor.execute(command);
            }
            supervisor.detach();
        }
    }

    private record Relay(SupervisorSocket connection) implements Backend.Listener {
        @Override
        public void connected(Consumer<BackendCommand> commands, Set<Attempt> known, long lastAppended) {
            connection.send(new SupervisorSocket.Connected(known, lastAppended));
        }

        @Override
        public void ended(Outcome outcome) {
            connection.send(outcome);
        }

        @Override
        public void vacated(Attempt attempt) {
            connection.send(new SupervisorSocket.Vacated(attempt));
        }

        @Override
        public void measured(Backend.Use use) {
            connection.send(use);
        }

        @Override
        public void appended(long id) {
            connection.send(new SupervisorSocket.Appended(id));
        }

        @Override
        public void unavailable(String cause) {
            System.err.println("dunlin: " + cause);
        }
    }
}
