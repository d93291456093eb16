package dev.dunlin.kubernetes.scheduler;

import static java.util.Objects.requireNonNull;

import dev.dunlin.console.HttpServer;
import dev.dunlin.console.host.Host;
import dev.dunlin.console.host.Viewer;
import dev.dunlin.engine.Engine;
import dev.dunlin.kubernetes.client.ApiServer;
import dev.dunlin.kubernetes.objects.ClusterObjects;
import dev.dunlin.kubernetes.objects.Kind;
import dev.dunlin.kubernetes.rightsizing.RightsizingWebhook;
import dev.dunlin.kubernetes.scheduler.context.ActivePolicy;
import dev.dunlin.kubernetes.scheduler.context.EngineSubscribers;
import dev.dunlin.kubernetes.scheduler.context.SchedulerContext;
import dev.dunlin.kubernetes.scheduler.context.SchedulerCounters;
import dev.dunlin.kubernetes.scheduler.context.SchedulerSettings;
import dev.dunlin.kubernetes.scheduler.informers.InformerCache;
import dev.dunlin.kubernetes.scheduler.informers.MetricsPoller;
import dev.dunlin.kubernetes.translation.PodBehaviour;
import dev.dunlin.runtime.input.InputException;
import dev.dunlin.runtime.journal.Journal;
import dev.dunlin.runtime.journal.JournalHeader;
import dev.dunlin.runtime.loop.Loop;
import dev.dunlin.runtime.loop.Threads;
import dev.dunlin.runtime.policy.HostPolicy;
import dev.dunlin.runtime.sizing.Size;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Dunlin against a running cluster: as its scheduler, or as a shadow that writes nothing. */
public final class KubernetesHost implements Host {
    public static final JournalHeader JOURNAL = JournalHeader.of("kubernetes", false);

    private final SchedulerSettings settings;
    private final @Nullable PolicyWatch policy;
    private final @Nullable TenantTokens tenants;
    private final SchedulerContext context;
    private final InformerCache cache;
    private final SchedulerMode mode;
    private final MetricsPoller metrics;
    private volatile ActivePolicy activePolicy;
    private volatile boolean running = true;

    /**
     * @param shadow null to schedule; otherwise it gets a report whenever the outcome would be different
     * @throws InputException if the kubeconfig or the policy cannot be used
     */
    public KubernetesHost(SchedulerSettings settings, @Nullable Consumer<ShadowReport> shadow, Consumer<String> log) {
        this.settings = settings;
        context = new SchedulerContext(
                new ApiServer(settings.kubeconfig(), settings.context()),
                new Loop(),
                new ClusterObjects(true),
                new SchedulerCounters(),
                new EngineSubscribers(),
                log,
                settings.schedulerNames());
        policy = settings.policy() == null
                ? null
                : new PolicyWatch(context, settings.policy(), settings.policyConfigMap(), this::isRunning);
        activePolicy = policy == null ? ActivePolicy.of(HostPolicy.DEFAULT) : policy.active();
        // A review is a write, which a shadow never sends.
        tenants = shadow != null ? null : new TenantTokens(context.server(), this::isRunning);
        context.cluster().applyPolicy(activePolicy.policy());
        metrics = new MetricsPoller(context, () -> activePolicy.policy(), this::isRunning);
        cache = new InformerCache(context, this::isRunning);
        mode = shadow != null
                ? new ShadowMode(context, activePolicy.policy().engine(), shadow)
                : new ActiveMode(context, cache, activePolicy, settings.lease(), this::isRunning);
    }

    /** Returns after {@link #stop}, once nothing is in flight and any lease has been given up. */
    public void run() throws InterruptedException {
        try (HttpServer webhook = openWebhook()) {
            context.log().accept("reading the cluster at " + context.server().address());
            cache.start(this::changed, settings.auditInterval());
            ClusterWarnings.start(context, () -> activePolicy.policy().engine(), this::isRunning, cache::isReady);
            if (policy != null) {
                Threads.start(
                        "policy", context.guarded(() -> requireNonNull(policy).run(this::adopt)));
                metrics.start(mode::measured, webhook != null);
            }
            context.loop().run(now -> {
                Instant synced = cache.syncedFrom(now);
                return synced == null || synced.isAfter(now) ? synced : mode.step(now);
            });
        } finally {
            running = false;
            cache.abortRequests();
            mode.finish();
            context.server().close();
        }
    }

    /** Makes {@link #run} return. Any thread may call it. */
    public void stop() {
        running = false;
        context.loop().stop();
    }

    /** Keeps a journal: of what the scheduler decides or, for a shadow, of what happens under whichever does. */
    public void record(Journal journal) {
        if (mode instanceof ShadowMode shadow) {
            post(() -> shadow.record(journal));
        } else {
            follow(journal::follow);
        }
    }

    /** The Kubernetes user whose token this is, who may ask why of the pods that it may read. */
    public Optional<Viewer> tenantOf(String token) {
        return tenants == null ? Optional.empty() : tenants.viewerOf(token);
    }

    @Override
    public boolean isLeader() {
        return context.counters().leader.get() == 1;
    }

    @Override
    public boolean isStandby() {
        return settings.lease() != null && !isLeader();
    }

    @Override
    public Profile profile() {
        return mode instanceof ShadowMode
                ? new Profile("Kubernetes, in shadow of", context.server().address(), PodBehaviour.VOCABULARY)
                : new Profile("Kubernetes scheduler", context.schedulerName(), PodBehaviour.VOCABULARY);
    }

    @Override
    public void follow(Consumer<Engine> subscriber) {
        post(() -> context.subscribers().add(subscriber));
    }

    @Override
    public void post(Runnable message) {
        context.loop().post(message);
    }

    @Override
    public boolean isAlive() {
        return context.loop().isResponsive();
    }

    @Override
    public boolean isReady() {
        return running && cache.isReady();
    }

    @Override
    public void bindTo(MeterRegistry registry) {
        context.counters().bindTo(registry);
        FunctionCounter.builder("dunlin.pods.resized", metrics.webhook, RightsizingWebhook::resized)
                .description("Pods whose requests the webhook has changed")
                .register(registry);
    }

    @Override
    public Optional<List<Size>> sizes() {
        return Optional.ofNullable(activePolicy.policy().sizing()).map(metrics.peaks::report);
    }

    @Override
    public Optional<Instant> submitted(String task) {
        return Optional.ofNullable(context.cluster().pods().get(task))
                .map(pod -> pod.metadata().created());
    }

    private void changed(Kind kind, String key) {
        mode.changed(kind, key);
        if (kind == Kind.NAMESPACE) {
            metrics.webhook.namespaceChanged(
                    key, context.cluster().namespaceLabels().getOrDefault(key, Map.of()));
        }
    }

    private @Nullable HttpServer openWebhook() {
        SchedulerSettings.Webhook webhook = settings.webhook();
        if (webhook == null) {
            return null;
        }
        HttpServer listener = new WebhookServer(webhook, context).listen(metrics.webhook);
        context.log()
                .accept("serving the webhook on port " + listener.port()
                        + (webhook.token().isEmpty()
                                ? "; it answers nobody until DUNLIN_WEBHOOK_TOKEN is set"
                                : activePolicy.policy().sizing() == null
                                        ? "; it resizes nothing until the policy has rightSizing"
                                        : ""));
        return listener;
    }

    private boolean isRunning() {
        return running;
    }

    private void adopt(ActivePolicy next) {
        activePolicy = next;
        context.loop().post(() -> mode.applyPolicy(next));
    }
}
