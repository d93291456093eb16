package dev.dunlin.yarn;

import dev.dunlin.console.Console;
import dev.dunlin.console.api.Authenticator;
import dev.dunlin.console.host.Host;
import dev.dunlin.console.host.Viewer;
import dev.dunlin.engine.Engine;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.why.HostBehaviour;
import dev.dunlin.engine.why.HostVocabulary;
import dev.dunlin.engine.why.Remedy;
import dev.dunlin.runtime.input.InputException;
import dev.dunlin.runtime.journal.Journal;
import dev.dunlin.runtime.journal.JournalHeader;
import dev.dunlin.runtime.loop.Loop;
import dev.dunlin.yarn.applications.AskTranslator;
import dev.dunlin.yarn.applications.DunlinAppAttempt;
import dev.dunlin.yarn.common.NodeLabels;
import dev.dunlin.yarn.reporting.UsageMetrics;
import io.micrometer.core.instrument.FunctionTimer;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerApplication;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What can be switched on to watch the scheduler: its usage in Hadoop's metrics, a journal and the console. */
final class YarnHost implements Host, AutoCloseable {
    static final String NOUN = "container";

    static final String PORT = "dunlin.console.port";
    static final String ADDRESS = "dunlin.console.address";
    static final String TOKEN_FILE = "dunlin.console.token-file";
    static final String JOURNAL = "dunlin.journal";
    static final String JOURNAL_SIZE = "dunlin.journal-size";

    private static final Logger LOG = LoggerFactory.getLogger(DunlinScheduler.class);
    private static final int SHORTEST_TOKEN = 16;

    private final DunlinScheduler scheduler;
    private final Loop loop;
    private final EngineThread engineThread;
    private final Profile profile;
    private @Nullable Journal journal;
    private @Nullable Console console;

    YarnHost(DunlinScheduler scheduler, Loop loop, EngineThread engineThread, Configuration settings) {
        this.scheduler = scheduler;
        this.loop = loop;
        this.engineThread = engineThread;
        HostVocabulary vocabulary = new HostVocabulary(
                NOUN,
                "release",
                EnumSet.of(
                        Remedy.Kind.REQUEST,
                        Remedy.Kind.CONSTRAINT,
                        Remedy.Kind.LIMIT,
                        Remedy.Kind.NODE_STATE,
                        Remedy.Kind.MORE_NODES,
                        Remedy.Kind.PREEMPTION),
                Set.of(NodeLabels.CONDITION),
                Set.of(),
                scheduler.state().converter().toEngine(scheduler.getMinimumResourceCapability()),
                new HostBehaviour() {
                    // An ApplicationMaster may ask again, but that is a new request.
                    @Override
                    public boolean comesBack(Task task) {
                        return false;
                    }
                });
        profile = new Profile("YARN", settings.get(YarnConfiguration.RM_CLUSTER_ID, "cluster"), vocabulary);
    }

    /** Starts the metrics, the journal and the console. It must be called before the loop runs. */
    void open(Configuration settings) throws IOException {
        DefaultMetricsSystem.instance()
                .register(
                        UsageMetrics.NAME,
                        "Use by partition",
                        new UsageMetrics(scheduler.state().queues()));
        String file = settings.getTrimmed(JOURNAL, "");
        if (!file.isEmpty()) {
            long bytes = Math.max(Journal.SMALLEST_BYTES, settings.getLongBytes(JOURNAL_SIZE, Journal.DEFAULT_BYTES));
            journal =
                    new Journal(new Journal.Settings(Path.of(file), bytes), JournalHeader.of("yarn", false), LOG::warn);
            journal.follow(engineThread.engine);
        }
        if (!settings.getTrimmed(PORT, "").isEmpty()) {
            String token = tokenOf(settings);
            console = new Console(
                    this,
                    new Console.Endpoint(settings.getTrimmed(ADDRESS, "127.0.0.1"), settings.getInt(PORT, 0), null),
                    offered -> Optional.of(new Viewer("operator", true))
                            .filter(viewer -> Authenticator.isSame(offered, token)),
                    null,
                    LOG::warn);
            settings.setInt(PORT, console.port());
            LOG.info("The console is on port {}", console.port());
        }
    }

    @Override
    public Profile profile() {
        return profile;
    }

    @Override
    public boolean isAlive() {
        return loop.isResponsive();
    }

    @Override
    public boolean isReady() {
        return isAlive();
    }

    @Override
    public void bindTo(MeterRegistry registry) {
        FunctionTimer.builder(
                        "dunlin.round",
                        engineThread,
                        all -> all.rounds.sum(),
                        all -> all.roundNanos.doubleValue(),
                        TimeUnit.NANOSECONDS)
                .description("Rounds of the engine")
                .register(registry);
    }

    @Override
    public void follow(Consumer<Engine> follower) {
        post(() -> follower.accept(engineThread.engine));
    }

    @Override
    public void post(Runnable message) {
        loop.post(message);
    }

    /** An application stands for its most urgent waiting container or, if none waits, for one that runs. */
    @Override
    public String taskOf(String id) {
        SchedulerState state = scheduler.state();
        try {
            if (id.startsWith("container_")) {
                return state.ask(() -> state.containers().taskOf(ContainerId.fromString(id)))
                        .orElse(id);
            }
            SchedulerApplication<DunlinAppAttempt> application = id.contains("/")
                    ? null
                    : scheduler
                            .getSchedulerApplications()
                            .get(
                                    id.startsWith("appattempt_")
                                            ? ApplicationAttemptId.fromString(id)
                                                    .getApplicationId()
                                            : ApplicationId.fromString(id));
            DunlinAppAttempt attempt = application == null ? null : application.getCurrentAppAttempt();
            return attempt == null
                    ? id
                    : state.ask(() -> AskTranslator.firstTaskOf(attempt)
                                    .or(() -> attempt.getLiveContainers().stream()
                                            .map(RMContainer::getContainerId)
                                            .sorted()
                                            .findFirst()
                                            .flatMap(state.containers()::taskOf)))
                            .orElseThrow(() -> new InputException(id + " holds no container and has asked for none"));
        } catch (IllegalArgumentException malformed) {
            return id;
        }
    }

    @Override
    public void close() {
        DefaultMetricsSystem.instance().unregisterSource(UsageMetrics.NAME);
        Optional.ofNullable(console).ifPresent(Console::close);
        Optional.ofNullable(journal).ifPresent(Journal::close);
    }

    /** Anybody can read a ResourceManager's settings from its web pages, so the token is in a file. */
    private static String tokenOf(Configuration settings) throws IOException {
        String file = settings.getTrimmed(TOKEN_FILE, "");
        String token = file.isEmpty() ? "" : Files.readString(Path.of(file)).strip();
        if (token.length() < SHORTEST_TOKEN) {
            throw new IOException(PORT + " needs " + TOKEN_FILE + " to name a file with a token of at least "
                    + SHORTEST_TOKEN + " characters");
        }
        return token;
    }
}
