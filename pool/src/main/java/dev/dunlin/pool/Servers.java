package dev.dunlin.pool;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dunlin.classad.Matchmaker;
import dev.dunlin.console.host.AccountingReport;
import dev.dunlin.console.why.Why;
import dev.dunlin.engine.Engine;
import dev.dunlin.engine.Event;
import dev.dunlin.engine.cluster.Resources;
import dev.dunlin.pool.admission.Admission;
import dev.dunlin.pool.api.ExitExplanation;
import dev.dunlin.pool.api.PoolAccess;
import dev.dunlin.pool.api.PoolClient;
import dev.dunlin.pool.api.PoolService;
import dev.dunlin.pool.api.ServerAddress;
import dev.dunlin.pool.api.SharedSocket;
import dev.dunlin.pool.forecast.SubmissionForecast;
import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.jobs.PoolException;
import dev.dunlin.pool.jobs.PoolJson;
import dev.dunlin.pool.jobs.Submission;
import dev.dunlin.pool.jobs.Variables;
import dev.dunlin.pool.machine.Machine;
import dev.dunlin.pool.machine.UnixAccounts;
import dev.dunlin.pool.machine.Users;
import dev.dunlin.pool.scheduling.Caller;
import dev.dunlin.pool.store.AbandonedJobs;
import dev.dunlin.pool.store.AttemptLog;
import dev.dunlin.pool.store.Database;
import dev.dunlin.pool.store.Home;
import dev.dunlin.pool.store.HomeLock;
import dev.dunlin.pool.store.Peaks;
import dev.dunlin.pool.supervisor.JavaProcess;
import dev.dunlin.pool.supervisor.ProcessIdentity;
import dev.dunlin.pool.supervisor.ProcessLimits;
import dev.dunlin.runtime.policy.HostPolicy;
import dev.dunlin.runtime.sizing.Size;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds, starts and stops the server that a command is to use. */
public final class Servers {
    private static final Duration PATIENCE = Duration.ofSeconds(60);
    private static final String OPTIONS_FILE = "options.json";
    private static final String SCHEDULER_FILE = "kubernetes.json";
    private static final String SCHEDULER_TOKEN_FILE = "kubernetes.token";
    private static final long POLL_MILLIS = 10;

    private final Map<String, String> environment;
    private final Home home;
    private final @Nullable PoolAccess own;

    public Servers(Map<String, String> environment) {
        this(environment, null);
    }

    /** @param own the pool of this process, if that is the home's server and runs a command for another */
    public Servers(Map<String, String> environment, @Nullable PoolAccess own) {
        this.own = own;
        this.environment = environment;
        home = Home.of(environment);
    }

    public Home home() {
        return home;
    }

    /** The one that DUNLIN_SERVER names, or else the home's if it is up, or else the machine's shared one. */
    public Optional<PoolClient> find() {
        String named = environment.getOrDefault("DUNLIN_SERVER", "");
        String token = environment.getOrDefault("DUNLIN_TOKEN", "");
        if (!named.isEmpty()) {
            return Optional.of(new PoolClient(named, token));
        }
        return ServerAddress.of(home)
                .map(server -> new PoolClient(server.url(), token.isEmpty() ? tokenIn(PoolServer.TOKEN_FILE) : token))
                .or(() -> shared().map(SharedSocket::connect));
    }

    /** For an account that has not chosen a home, and is not the one that shares its own. */
    private Optional<SharedSocket> shared() {
        return Optional.of(new SharedSocket(environment))
                .filter(socket -> environment.getOrDefault("DUNLIN_HOME", "").isEmpty()
                        && socket.exists()
                        && !rememberedOptions().contains("--shared"));
    }

    /** The one that DUNLIN_SERVER names, or else a Kubernetes scheduler that serves its API from this home. */
    public Optional<PoolClient> findScheduler() {
        return isNamed()
                ? find()
                : ServerAddress.of(home, SCHEDULER_FILE)
                        .map(server -> new PoolClient(server.url(), tokenIn(SCHEDULER_TOKEN_FILE)));
    }

    /** Lets the commands of this home find this process as the Kubernetes scheduler. */
    public void announceScheduler(String url, String token) {
        home.makePrivate().replace(SCHEDULER_TOKEN_FILE, (token + "\n").getBytes(UTF_8));
        home.replace(
                SCHEDULER_FILE,
                PoolJson.write(new ServerAddress(url, ProcessIdentity.OWN, false))
                        .getBytes(UTF_8));
    }

    /** Whether commands go to the machine's shared pool for want of one of their own. */
    public boolean isShared() {
        return shared().isPresent();
    }

    /** Whether DUNLIN_SERVER is set. */
    public boolean isNamed() {
        return !environment.getOrDefault("DUNLIN_SERVER", "").isEmpty();
    }

    /** A pool's server or, failing that, a Kubernetes scheduler. */
    public PoolClient requireAny() {
        return find().or(this::findScheduler).orElseThrow(() -> ServerAddress.noServer(home));
    }

    /** What would become of a submission if a server were started for it on the idle machine. */
    public SubmissionForecast forecastWithoutServer(Submission submission, PoolServer.Settings settings) {
        HostPolicy policy = new HomePolicy(home, settings.policy()).inForce();
        Machine machine =
                Machine.discover(settings.machine(), environment, unheard -> {}).under(policy.pool());
        Engine engine = new Engine(policy.engine());
        engine.apply(new Event.NodeUpdated(Matchmaker.advertising(machine.node(), machine.ad(), Instant.now())));
        Users users = new Users(null);
        if (!submission.after().isEmpty()) {
            throw new PoolException(PoolException.Kind.UNREACHABLE, "only a running server can follow --after");
        }
        long firstMemory = Math.min(
                policy.sizingOrDefault().firstMemory(),
                machine.node().capacity().get(Resources.MEMORY));
        return SubmissionForecast.of(
                Admission.withDefaults(submission, policy.pool()).sized(() -> firstMemory >> 20),
                users.administrator(),
                List.of(),
                engine,
                machine,
                users);
    }

    /** The workloads' sizes, from a running server or scheduler or else from the pool's records. */
    public List<Size> sizes() {
        return find().or(this::findScheduler).map(PoolClient::sizes).orElseGet(() -> {
            try (Database database = Database.open(home.prepare())) {
                return new Peaks(database)
                        .report(new HomePolicy(home, null).inForce().sizingOrDefault());
            }
        });
    }

    /** Who has used what, from a running server or scheduler or else from the pool's records. */
    public AccountingReport accounts(Instant from, Instant until) {
        return find().or(this::findScheduler)
                .map(server -> server.accounts(from, until))
                .orElseGet(() -> {
                    try (Database database = Database.open(home.prepare())) {
                        AbandonedJobs.abandonDeadRuns(database, home);
                        return new AttemptLog(database).overWithoutServer(from, until, home);
                    }
                });
    }

    /** Explains a job, from the server or, about a job that has ended, from the records. */
    public Why why(String id) {
        return find().map(server -> server.why(id))
                .or(() -> id.matches("[\\d.]+") && Files.isDirectory(home.directory())
                        ? ExitExplanation.why(home.prepare(), JobId.parse(id))
                        : Optional.empty())
                .orElseThrow(() -> ServerAddress.noServer(home));
    }

    public PoolClient require() {
        return find().orElseThrow(() -> ServerAddress.noServer(home));
    }

    /** The server, which must be up. */
    public PoolAccess server() {
        return own != null ? own : require();
    }

    /** The server, or without one the records. */
    public PoolAccess serverOrRecords() {
        return Optional.ofNullable(own)
                .or(this::find)
                .orElseGet(() -> new PoolService(
                        home.prepare(), null, new Caller(UnixAccounts.own().name(), true)));
    }

    public Path log() {
        return home.serverLog();
    }

    /**
     * Starts a server that outlives this process, unless one is up, and returns it once it listens. One that an earlier
     * command has started under a niceness or resource limits that this one is free of is replaced, and its jobs carry on.
     *
     * @return empty if it had nothing to start
     */
    public Optional<ServerAddress> startIfNeeded(String main, List<String> arguments) throws InterruptedException {
        if (own != null || isNamed() || hasSuitableServer() || shared().isPresent()) {
            return Optional.empty();
        }
        HomeLock turn = HomeLock.acquire(home.prepare(), HomeLock.STARTING, PATIENCE.multipliedBy(2))
                .orElseThrow(() -> PoolException.failed(
                        "another command is starting a server, and has not finished; see " + log()));
        try (turn) {
            if (hasSuitableServer()) {
                return Optional.empty();
            }
            stop();
            return Optional.of(start(main, arguments));
        }
    }

    /** The server that a {@code run} has handed its jobs to, once that listens. */
    public PoolClient awaitSuccessor() {
        while (find().isEmpty() && HomeLock.isHeld(home, HomeLock.SERVER)) {
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(5 * POLL_MILLIS));
        }
        return require();
    }

    private boolean hasSuitableServer() {
        return ServerAddress.of(home)
                .filter(server -> !server.onDemand()
                        || !ProcessLimits.of(server.process().pid()).isTighterThan(ProcessLimits.own()))
                .isPresent();
    }

    private ServerAddress start(String main, List<String> arguments) throws InterruptedException {
        List<String> options = new ArrayList<>(List.of("-Xms64m", "-XX:+ExitOnOutOfMemoryError"));
        // The options that the launcher gives to 'dunlin serve'.
        String jvm = System.getProperty("dunlin.jvm");
        if (jvm != null) {
            options.addAll(
                    List.of("@" + jvm + "/serve.options", "-XX:CompilerDirectivesFile=" + jvm + "/serve.directives"));
        }
        Stream.of(environment.getOrDefault("DUNLIN_JAVA_OPTIONS", "").split("\\s+"))
                .filter(word -> !word.isEmpty())
                .forEach(options::add);
        Map<String, String> variables = new HashMap<>(environment);
        // The pool is for everybody. Each job keeps to the GPUs that its own submitter could see.
        variables.remove(Variables.VISIBLE_GPUS);
        variables.remove(Variables.SCRATCH);
        if (variables.remove(Variables.JOB_ID) != null) {
            variables.remove("TMPDIR");
        }
        variables.put("DUNLIN_HOME", home.directory().toString());
        variables.computeIfPresent(
                "DUNLIN_PLUGINS", (name, path) -> path.isEmpty() ? null : new File(path).getAbsolutePath());
        try {
            Process server = JavaProcess.of(options, main, arguments, variables, home.privateFile(log()))
                    .directory(new File("/"))
                    .start();
            for (long deadline = System.nanoTime() + PATIENCE.toNanos(); System.nanoTime() - deadline < 0; ) {
                boolean over = server.waitFor(POLL_MILLIS, TimeUnit.MILLISECONDS);
                Optional<ServerAddress> address = ServerAddress.of(home);
                if (address.isPresent()) {
                    return address.get();
                }
                // Somebody may have run serve at the same moment.
                if (over && !HomeLock.isHeld(home, HomeLock.SERVER)) {
                    throw PoolException.failed("the server did not start: " + JavaProcess.lastWords(log()));
                }
                Thread.sleep(over ? 10 * POLL_MILLIS : 0);
            }
            throw PoolException.failed("the server did not start within a minute; see " + log());
        } catch (IOException failure) {
            throw PoolException.failed("cannot start a server: " + failure.getMessage());
        }
    }

    /** Stores a server's options, so that a server that has to be started later is the one that the operator has set up. */
    public void remember(List<String> options) {
        home.replace(OPTIONS_FILE, PoolJson.write(options).getBytes(UTF_8));
    }

    public List<String> rememberedOptions() {
        try {
            return Files.exists(home.path(OPTIONS_FILE))
                    ? List.of(PoolJson.MAPPER.readValue(home.path(OPTIONS_FILE).toFile(), String[].class))
                    : List.of();
        } catch (IOException failure) {
            throw home.unusable(failure);
        }
    }

    /** Returns the one that it has stopped, if one was up. */
    public Optional<ServerAddress> stop() throws InterruptedException {
        Optional<ServerAddress> server = ServerAddress.of(home);
        if (server.isPresent()) {
            ProcessIdentity process = server.get().process();
            ProcessHandle.of(process.pid()).ifPresent(ProcessHandle::destroy);
            for (long deadline = System.nanoTime() + PATIENCE.toNanos(); process.isAlive(); Thread.sleep(POLL_MILLIS)) {
                if (System.nanoTime() - deadline > 0) {
                    throw PoolException.failed(
                            "the server (pid " + process.pid() + ") has not stopped within a minute");
                }
            }
        }
        return server;
    }

    private String tokenIn(String file) {
        try {
            return Files.readString(home.path(file));
        } catch (IOException failure) {
            throw home.unusable(failure);
        }
    }
}
