package dev.dunlin.cli.forwarding;

import dev.dunlin.cli.terminal.Terminal;
import dev.dunlin.pool.api.PoolAccess;
import dev.dunlin.pool.store.Home;
import dev.dunlin.pool.supervisor.ProcessLimits;
import dev.dunlin.runtime.loop.Threads;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.UserPrincipal;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import jdk.net.ExtendedSocketOptions;
import org.jspecify.annotations.Nullable;

/** Runs the commands that {@link CommandClient} sends, for processes that are alike in all but directory, umask and environment. */
public final class CommandServer implements AutoCloseable {
    /** Runs a command line, and returns its exit status. */
    public interface Commands {
        int execute(Terminal terminal, String[] arguments);
    }

    /** These change nothing, so a client may run one again if the server dies. */
    private static final Pattern READS_ONLY =
            Pattern.compile("jobs|history|nodes|queues|squeue|sacct|sinfo|condor_(q|history|status)");

    private final Path socket;
    private final Commands commands;
    private final boolean onDemand;
    private final Consumer<String> log;
    private final ExecutorService threads = Threads.cached("command");
    private @Nullable ServerSocketChannel listener;

    /** @param onDemand whether a command with fewer restrictions is to replace this server */
    public CommandServer(Home home, Commands commands, boolean onDemand, Consumer<String> log) {
        socket = home.path(CommandClient.SOCKET);
        this.commands = commands;
        this.onDemand = onDemand;
        this.log = log;
    }

    /** For the holder of the home's lock. If it cannot listen, commands run in their own processes. */
    public void listen(PoolAccess pool) {
        try {
            String identity = CommandClient.identity();
            Files.deleteIfExists(socket);
            ServerSocketChannel own = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
            listener = own;
            Path shortPath = CommandClient.reach(socket);
            try {
                own.bind(UnixDomainSocketAddress.of(shortPath), 1_000);
            } finally {
                CommandClient.leave(shortPath, socket);
            }
            UserPrincipal owner = Files.getOwner(socket);
            Threads.start("commands", () -> accept(own, client -> serve(client, owner, identity, pool)));
        } catch (IOException failure) {
            log.accept("commands will start more slowly, as " + socket + " cannot be made: " + failure.getMessage());
        }
    }

    /** Lets the commands that are under way give their answers. */
    @Override
    public void close() {
        try {
            if (listener != null) {
                listener.close();
            }
            threads.shutdown();
            threads.awaitTermination(2, TimeUnit.SECONDS);
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        } catch (InterruptedException hurried) {
            Thread.currentThread().interrupt();
        }
    }

    private void accept(ServerSocketChannel own, Consumer<SocketChannel> serve) {
        while (own.isOpen()) {
            try {
                SocketChannel client = own.accept();
                threads.execute(() -> serve.accept(client));
            } catch (IOException closedOrExhausted) {
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(10));
            }
        }
    }

    private void serve(SocketChannel client, UserPrincipal owner, String identity, PoolAccess pool) {
        try (client) {
            if (!client.getOption(ExtendedSocketOptions.SO_PEERCRED).user().equals(owner)) {
                return;
            }
            ForwardedCommand command = new ForwardedCommand(client);
            if (!command.identity.equals(identity)
                    || (onDemand && ProcessLimits.own().isTighterThan(ProcessLimits.of(command.pid)))) {
                command.end(CommandClient.DECLINED, 0);
                return;
            }
            String[] arguments = command.arguments;
            if (!READS_ONLY
                    .matcher(arguments[0].equals("shim") && arguments.length > 2 ? arguments[2] : arguments[0])
                    .matches()) {
                command.send(CommandClient.MAY_CHANGE, 0);
            }
            Terminal terminal = command.terminal(pool);
            int status = commands.execute(terminal, arguments);
            terminal.out().flush();
            command.end(CommandClient.EXIT, status);
        } catch (IOException | UncheckedIOException gone) {
            // Its client has been interrupted.
        }
    }
}
