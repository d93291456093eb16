package dev.dunlin.pool.processes;

import dev.dunlin.runtime.backend.Attempt;
import dev.dunlin.runtime.backend.Backend;
import dev.dunlin.runtime.backend.Order;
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
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * The process that runs one account's tasks for a server and outlives it. It is started in its own directory, which it
 * can go on using after it has taken on an account that could not reach it.
 */
final class SupervisorMain {
    private static final long IDLE_CHECK_MILLIS = 200;
    private static final long FIRST_SERVER_PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(10);

    private SupervisorMain() {}

    /**
     * Serves until no server is connected and no task is left.
     *
     * @param arguments the directory for scratch space, and to change account its name, uid and gid
     */
    public static void main(String[] arguments) throws IOException, InterruptedException {
        Posix.adoptOrphans();
        Posix.detach();
        Posix.close(Posix.open("lock", Posix.APPEND, Posix.PRIVATE));
        try (FileChannel lock = FileChannel.open(Path.of("lock"), StandardOpenOption.WRITE);
                ServerSocketChannel door = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
                Selector selector = Selector.open()) {
            if (lock.tryLock() == null) {
                return;
            }
            openCode();
            Cgroups cgroups = Cgroups.find();
            if (arguments.length > 1) {
                int uid = Integer.parseInt(arguments[2]);
                cgroups = cgroups == null ? null : cgroups.lentTo(uid);
                Files.setAttribute(Path.of("."), "unix:uid", uid);
                Posix.become(arguments[1], uid, Integer.parseInt(arguments[3]));
            }
            Supervisor supervisor = new Supervisor(Path.of("."), Path.of(arguments[0]), cgroups, true);
            supervisor.begin();
            Wire.prepare();
            supervisor.rehearse();
            Files.deleteIfExists(Path.of(Wire.SOCKET));
            door.bind(UnixDomainSocketAddress.of(Wire.SOCKET))
                    .configureBlocking(false)
                    .register(selector, SelectionKey.OP_ACCEPT);
            Files.setPosixFilePermissions(Path.of(Wire.SOCKET), PosixFilePermissions.fromString("rw-------"));
            long leaveFrom = System.nanoTime() + FIRST_SERVER_PATIENCE_NANOS;
            while (!supervisor.isIdle() || System.nanoTime() - leaveFrom < 0) {
                selector.select(key -> {}, IDLE_CHECK_MILLIS);
                SocketChannel server = door.accept();
                if (server != null) {
                    serve(supervisor, server);
                    leaveFrom = System.nanoTime();
                }
            }
        }
    }

    /** Jars stay readable once they are open, even to another account or after an upgrade has replaced them. */
    private static void openCode() {
        ClassLoader.getSystemResource("none");
        ManagementFactory.getThreadMXBean();
    }

    /** One server at a time, to the end of what it sent, so the next one learns of every order that was carried out. */
    private static void serve(Supervisor supervisor, SocketChannel server) {
        try (Wire wire = new Wire(server)) {
            supervisor.attach(new Relay(wire), supervisor::obey);
            for (Object message = wire.receive(); message instanceof Order order; message = wire.receive()) {
                supervisor.obey(order);
            }
            supervisor.detach();
        }
    }

    private record Relay(Wire wire) implements Backend.Listener {
        @Override
        public void connected(Consumer<Order> orders, Set<Attempt> known, long lastAppended) {
            wire.send(new Wire.Connected(known, lastAppended));
        }

        @Override
        public void ended(Outcome outcome) {
            wire.send(outcome);
        }

        @Override
        public void appended(long id) {
            wire.send(new Wire.Appended(id));
        }

        @Override
        public void unavailable(String cause) {
            System.err.println("dunlin: " + cause);
        }
    }
}
