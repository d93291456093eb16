package dev.dunlin.pool;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.dunlin.console.Console;
import dev.dunlin.console.api.Authenticator;
import dev.dunlin.console.host.Viewer;
import dev.dunlin.pool.api.PoolAccess;
import dev.dunlin.pool.api.PoolHost;
import dev.dunlin.pool.api.PoolRoutes;
import dev.dunlin.pool.api.PoolService;
import dev.dunlin.pool.api.ServerAddress;
import dev.dunlin.pool.api.SharedSocket;
import dev.dunlin.pool.execution.EventLogBackend;
import dev.dunlin.pool.flock.transport.Flock;
import dev.dunlin.pool.history.Retention;
import dev.dunlin.pool.jobs.HostIdentity;
import dev.dunlin.pool.jobs.PoolException;
import dev.dunlin.pool.jobs.PoolJson;
import dev.dunlin.pool.machine.Machine;
import dev.dunlin.pool.machine.Users;
import dev.dunlin.pool.scheduling.Caller;
import dev.dunlin.pool.scheduling.Pool;
import dev.dunlin.pool.staging.Stager;
import dev.dunlin.pool.store.Database;
import dev.dunlin.pool.store.Home;
import dev.dunlin.pool.store.HomeLock;
import dev.dunlin.pool.store.JobStore;
import dev.dunlin.pool.store.PoolCertificate;
import dev.dunlin.pool.supervisor.ExecutableDirectory;
import dev.dunlin.pool.supervisor.JavaProcess;
import dev.dunlin.pool.supervisor.ProcessIdentity;
import dev.dunlin.pool.supervisor.SupervisedBackend;
import dev.dunlin.runtime.backend.Backend;
import dev.dunlin.runtime.backend.ContainerBackend;
import dev.dunlin.runtime.input.Field;
import dev.dunlin.runtime.input.InputException;
import dev.dunlin.runtime.journal.Journal;
import java.io.IOException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The pool as a server. Its jobs carry on when it ends, however it ends, and the next server takes them up. */
public final class PoolServer {
    public static final int USUAL_HISTORY = 1_000_000;

    static final String TOKEN_FILE = "token";

    /** A command may be testing the lock, or a killed server still letting go of it. */
    private static final Duration LOCK_PATIENCE = Duration.ofMillis(500);

    private static final Duration HAND_OVER_PATIENCE = Duration.ofSeconds(45);

    /**
     * What the operator chooses.
     *
     * @param port zero for any that is free
     * @param tls it is used in any case on an address other than loopback
     * @param policy null for the home's, if it has one
     * @param flockPort for borrowers; zero for the one that it had last
     * @param runAs under root, the account for users who have none
     * @param history how many finished jobs stay on record
     * @param shared whether every account of the machine may use it
     * @param onDemand whether a command has started it in the background
     */
    public record Settings(
            String address,
            int port,
            boolean tls,
            Machine.Settings machine,
            @Nullable Path policy,
            @Nullable String runAs,
            Journal.@Nullable Settings journal,
            int flockPort,
            @Nullable Containers containers,
            int history,
            boolean shared,
            boolean onDemand) {}

    /**
     * Where jobs run, if not on this machine.
     *
     * @param backend makes it, given what tells this pool's containers from another's
     * @param volume a directory that they can mount, if there is one
     */
    public record Containers(
            Function<String, ContainerBackend> backend,
            @Nullable Path volume) {}

    private final Home home;
    private final Settings settings;
    private final Map<String, String> environment;
    private final Consumer<String> log;
    private final CompletableFuture<Boolean> stopped = new CompletableFuture<>();
    private volatile String url = "";
    private volatile @Nullable PoolAccess access;

    public PoolServer(Home home, Settings settings, Map<String, String> environment, Consumer<String> log) {
        this.home = home;
        this.settings = settings;
        this.environment = environment;
        this.log = log;
    }

    /** Returns after {@link #stop}. */
    public void run(Consumer<String> onListening) throws InterruptedException {
        JavaProcess.requireSystem();
        InetAddress address = resolve(settings.address());
        Users users = new Users(settings.runAs());
        HomePolicy policy = new HomePolicy(home, settings.policy());
        HomeLock server = HomeLock.acquire(home.prepare(), HomeLock.SERVER, LOCK_PATIENCE)
                .orElseThrow(() -> PoolException.failed("another server is already using " + home.directory()
                        + ServerAddress.of(home)
                                .map(other -> " (pid " + other.process().pid() + ")")
                                .orElse("")
                        + "; 'dunlin serve --stop' ends it, and its jobs carry on"));
        try (server) {
            PoolCertificate tls = settings.tls() || !Console.Endpoint.isLoopback(address.getHostAddress())
                    ? PoolCertificate.of(home)
                    : null;
            Machine machine = Machine.discover(settings.machine(), environment, log);
            EmbeddedPool.resumeAny(home);
            HomeLock ledger = HomeLock.acquire(home, HomeLock.LEDGER, HAND_OVER_PATIENCE)
                    .orElseThrow(() -> PoolException.failed(
                            "a dunlin run has the machine and does not hand it over; end it, or let it finish"));
            Stager.Containers containers = containers();
            try (ledger;
                    Journal journal =
                            settings.journal() == null ? null : new Journal(settings.journal(), PoolHost.JOURNAL, log);
                    Database database = Database.open(home);
                    Backend backend = containers == null
                            ? new SupervisedBackend(home::makeAccountDirectory, EmbeddedPool.temporaryOf(environment))
                            : new EventLogBackend(containers.backend(), home, log);
                    Stager stager = new Stager(home, this::sandboxes, containers, log)) {
                Pool pool = new Pool(
                        new Pool.Setup(
                                JobStore.ofServer(database, home),
                                backend,
                                stager,
                                machine,
                                users,
                                Pool.Flocking.in(this::sandboxes, log),
                                log),
                        policy.inForce());
                if (journal != null) {
                    pool.follow(journal::follow);
                }
                serve(pool, policy, address, tls, onListening);
            }
        } catch (IOException failure) {
            throw home.unusable(failure);
        }
    }

    /** The pool as its administrator, for commands that are run in this process once it listens. */
    public PoolAccess access() {
        return requireNonNull(access);
    }

    /** Makes {@link #run} return. For any thread. */
    public void stop() {
        stopped.complete(true);
    }

    private void serve(
            Pool pool,
            HomePolicy policy,
            InetAddress address,
            @Nullable PoolCertificate tls,
            Consumer<String> onListening)
            throws IOException, InterruptedException {
        CompletableFuture<?> loop = EmbeddedPool.start(pool);
        try (Flock flock = new Flock(home, pool, address, settings.flockPort(), log);
                Retention retention = pool.newRetention(home, settings.history(), log);
                SharedSocket shared = new SharedSocket(environment)) {
            String administrator = pool.users().administrator();
            access = new PoolService(home, pool, new Caller(administrator, true));
            PoolHost host = new PoolHost(home, pool, flock, secretIn(TOKEN_FILE));
            Console.Endpoint endpoint =
                    new Console.Endpoint(address.getHostAddress(), settings.port(), tls == null ? null : tls.context());
            try (Console console = new Console(
                    host,
                    endpoint,
                    token -> shared.userOf(token)
                            .map(user -> new Viewer(user, user.equals(administrator)))
                            .or(() -> host.viewerOf(token)),
                    new PoolRoutes(home, pool, flock, () -> url),
                    log)) {
                WarmUp.of(pool);
                publish(address, console.port(), tls, shared);
                onListening.accept(url);
                // What it stored in a database that has been deleted would be lost.
                Object database = databaseIdentity();
                while (!awaitEnd(loop)
                        && Files.exists(home.path(HomeLock.SERVER))
                        && Objects.equals(database, databaseIdentity())) {
                    policy.follow(pool, log);
                    flock.tidy();
                    retention.tidy(Instant.now());
                }
                if (!Objects.equals(database, databaseIdentity())) {
                    throw PoolException.failed(
                            home.database()
                                    + " has been deleted or replaced; the next server stops any running job that it does not know");
                }
            } finally {
                home.path(ServerAddress.FILE).toFile().delete();
            }
        } finally {
            pool.stop();
            EmbeddedPool.join(loop);
        }
    }

    private Stager.@Nullable Containers containers() throws IOException {
        Containers containers = settings.containers();
        if (containers == null) {
            return null;
        }
        String id = secretIn("pool-id").substring(0, 10);
        return new Stager.Containers(containers.backend().apply(id), id, containers.volume() != null);
    }

    private Path sandboxes() {
        return Optional.ofNullable(settings.containers())
                .map(Containers::volume)
                .orElseGet(() -> ExecutableDirectory.preferring(EmbeddedPool.temporaryOf(environment)));
    }

    /** Null if it is missing. A file that takes its place has another. */
    private @Nullable Object databaseIdentity() {
        try {
            return Files.readAttributes(home.database(), BasicFileAttributes.class)
                    .fileKey();
        } catch (IOException missing) {
            return null;
        }
    }

    private boolean awaitEnd(CompletableFuture<?> loop) throws InterruptedException {
        try {
            return stopped.get(1, TimeUnit.SECONDS);
        } catch (TimeoutException | ExecutionException notYet) {
            return loop.isDone();
        }
    }

    /** The secret in a file of the home, made at random the first time. */
    private String secretIn(String file) throws IOException {
        if (!Files.exists(home.path(file)) || Files.readString(home.path(file)).isBlank()) {
            home.replace(file, (Authenticator.randomToken() + "\n").getBytes(UTF_8));
        }
        return Files.readString(home.path(file)).strip();
    }

    private void publish(InetAddress address, int port, @Nullable PoolCertificate tls, SharedSocket shared)
            throws IOException {
        String host = address instanceof Inet6Address ? "[" + address.getHostAddress() + "]" : address.getHostAddress();
        UnaryOperator<String> urlOf = name ->
                tls == null ? "http://" + name + ":" + port : "https://" + name + ":" + port + "#" + tls.fingerprint();
        url = urlOf.apply(address.isAnyLocalAddress() ? HostIdentity.NAME : host);
        ServerAddress local = new ServerAddress(
                urlOf.apply(address.isAnyLocalAddress() ? "127.0.0.1" : host),
                ProcessIdentity.OWN,
                settings.onDemand());
        if (settings.shared()) {
            shared.listen(local.url(), log);
        }
        home.replace(ServerAddress.FILE, PoolJson.write(local).getBytes(UTF_8));
    }

    private static InetAddress resolve(String address) {
        try {
            return InetAddress.getByName(address);
        } catch (UnknownHostException unknown) {
            throw new InputException(
                    "--listen: " + Field.quote(address) + " is not an address; the port goes in --port");
        }
    }
}
