package dev.dunlin.cli.forwarding;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dunlin.cli.terminal.Terminal;
import dev.dunlin.console.api.Authenticator;
import dev.dunlin.pool.api.PoolAccess;
import dev.dunlin.pool.store.Home;
import dev.dunlin.pool.supervisor.ProcessIdentity;
import dev.dunlin.pool.supervisor.ProcessLimits;
import dev.dunlin.runtime.loop.Threads;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Runs the commands that the launchers forward, for processes that are alike in all but directory, umask and environment.
 * It listens on loopback, since a shell cannot open a Unix socket. A file in the home holds a secret for each side.
 */
public final class CommandServer implements AutoCloseable {
    /** Runs a command line, and returns its exit status. */
    public interface Commands {
        int execute(Terminal terminal, String[] arguments);
    }

    private static final String FILE = "commands";

    /** The caller's secret, pid and time of start. */
    private static final Pattern GREETING = Pattern.compile("(\\S+) (\\d{1,9}) (\\d{1,18})");

    /** These change nothing, so a caller may run one again if the server dies. */
    private static final Pattern READS_ONLY =
            Pattern.compile("jobs|history|nodes|queues|squeue|sacct|sinfo|condor_(q|history|status)");

    /** A caller that is turned away runs the command itself. */
    private static final int MOST_AT_ONCE = 256;

    private static final int GREETING_MILLIS = 5_000;

    private final Home home;
    private final Commands commands;
    private final boolean onDemand;
    private final Consumer<String> log;
    private final String callersSecret = Authenticator.randomToken();
    private final String ownProof = Authenticator.randomToken();
    private final ExecutorService threads = Threads.cached("command");
    private final Semaphore places = new Semaphore(MOST_AT_ONCE);
    private @Nullable ServerSocket listener;

    /** @param onDemand whether a command with fewer restrictions is to replace this server */
    public CommandServer(Home home, Commands commands, boolean onDemand, Consumer<String> log) {
        this.home = home;
        this.commands = commands;
        this.onDemand = onDemand;
        this.log = log;
    }

    /** For the holder of the home's lock. If it cannot listen, commands run in their own processes. */
    public void listen(PoolAccess pool) {
        try {
            List<Object> identity = CallerProcess.ownIdentity();
            ServerSocket own = new ServerSocket(0, MOST_AT_ONCE, InetAddress.getByAddress(new byte[] {127, 0, 0, 1}));
            listener = own;
            home.replace(
                    FILE,
                    (ProcessIdentity.OWN.pid() + " " + own.getLocalPort() + " " + callersSecret + " " + ownProof + "\n")
                            .getBytes(UTF_8));
            Threads.start("commands", () -> accept(own, client -> serve(client, identity, pool)));
        } catch (IOException failure) {
            log.accept(
                    "commands will start more slowly, as the server cannot listen for them: " + failure.getMessage());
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

    private void accept(ServerSocket own, Consumer<Socket> serve) {
        while (!own.isClosed()) {
            try {
                Socket client = own.accept();
                if (places.tryAcquire()) {
                    threads.execute(() -> serve.accept(client));
                } else {
                    client.close();
                }
            } catch (IOException closedOrExhausted) {
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(10));
            }
        }
    }

    private void serve(Socket client, List<Object> identity, PoolAccess pool) {
        try (client) {
            client.setSoTimeout(GREETING_MILLIS);
            ForwardedCommand command = new ForwardedCommand(client);
            CallerProcess caller = callerOf(command.readLine());
            if (caller == null || !canStandIn(caller, identity)) {
                return;
            }
            List<String> words = caller.arguments();
            String name = words.get(words.get(0).equals("shim") && words.size() > 2 ? 2 : 0);
            client.setSoTimeout(0);
            command.send(ownProof + (READS_ONLY.matcher(name).matches() ? " reads\n" : " changes\n"));
            // A caller that has tired of waiting for the proof runs the command itself, and sends no such line.
            command.readLine();
            Terminal terminal = command.terminal(caller, pool);
            int status = commands.execute(terminal, words.toArray(String[]::new));
            terminal.out().flush();
            command.exit(status);
        } catch (IOException | UncheckedIOException gone) {
            // Its caller has been interrupted.
        } finally {
            places.release();
        }
    }

    /** The time of start shows that the pid means the same process to both sides. */
    private @Nullable CallerProcess callerOf(String greeting) throws IOException {
        Matcher parts = GREETING.matcher(greeting);
        if (!parts.matches() || !Authenticator.isSame(parts.group(1), callersSecret)) {
            return null;
        }
        int pid = Integer.parseInt(parts.group(2));
        return new ProcessIdentity(ProcessIdentity.THIS_BOOT, pid, Long.parseLong(parts.group(3))).isAlive()
                ? CallerProcess.of(pid)
                : null;
    }

    /** A home that is named by a relative path would be another one here. */
    private boolean canStandIn(CallerProcess caller, List<Object> identity) throws IOException {
        return caller.identity().equals(identity)
                && Files.isSameFile(Home.of(caller.environment()).directory(), home.directory())
                && !(onDemand && ProcessLimits.own().isTighterThan(caller.limits()));
    }
}
