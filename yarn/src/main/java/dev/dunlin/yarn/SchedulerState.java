package dev.dunlin.yarn;

import dev.dunlin.yarn.applications.AskTranslator;
import dev.dunlin.yarn.applications.Containers;
import dev.dunlin.yarn.applications.PlacementConstraintTranslator;
import dev.dunlin.yarn.applications.ShapeTranslator;
import dev.dunlin.yarn.applications.StaleAttempts;
import dev.dunlin.yarn.applications.UsageAccounting;
import dev.dunlin.yarn.common.PendingEvents;
import dev.dunlin.yarn.common.ResourceConverter;
import dev.dunlin.yarn.nodes.NodeSync;
import dev.dunlin.yarn.queues.PolicySource;
import dev.dunlin.yarn.queues.QueueAccess;
import dev.dunlin.yarn.queues.YarnQueues;
import java.util.concurrent.locks.Lock;
import java.util.function.Supplier;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.resourcemanager.RMContext;
import org.apache.hadoop.yarn.server.resourcemanager.nodelabels.RMNodeLabelsManager;

/** All that stands between the ResourceManager's calls and the engine. One lock guards it. */
record SchedulerState(
        Lock lock,
        ResourceConverter converter,
        PendingEvents pendingEvents,
        StaleAttempts stale,
        YarnQueues queues,
        NodeSync nodeSync,
        PlacementConstraintTranslator placementRules,
        UsageAccounting accounting,
        AskTranslator askTranslator,
        Containers containers) {

    /** A node is closed once it has missed ten heartbeats, and this long has passed. */
    private static final long LEAST_SILENCE_MILLIS = 30_000;

    static SchedulerState of(Lock lock, PolicySource source, RMContext context, Configuration settings, Runnable wake) {
        ResourceConverter converter = new ResourceConverter(source.memoryOnly());
        PendingEvents pendingEvents = new PendingEvents(wake);
        RMNodeLabelsManager labels = context.getNodeLabelManager();
        YarnQueues queues = new YarnQueues(
                source.policy(),
                source.scheduler(),
                new QueueAccess(settings, source.asksProvider(settings)),
                pendingEvents,
                settings,
                labels::getClusterNodeLabelNames);
        long heartbeat = settings.getLong(
                YarnConfiguration.RM_NM_HEARTBEAT_INTERVAL_MS, YarnConfiguration.DEFAULT_RM_NM_HEARTBEAT_INTERVAL_MS);
        NodeSync nodeSync =
                new NodeSync(pendingEvents, converter, queues, labels, Math.max(LEAST_SILENCE_MILLIS, 10 * heartbeat));
        ShapeTranslator shapes = new ShapeTranslator(converter, nodeSync, queues);
        PlacementConstraintTranslator placementRules = new PlacementConstraintTranslator(context);
        UsageAccounting accounting = new UsageAccounting();
        StaleAttempts stale = new StaleAttempts(wake);
        AskTranslator askTranslator =
                new AskTranslator(stale, pendingEvents, converter, queues, shapes, placementRules, accounting);
        return new SchedulerState(
                lock,
                converter,
                pendingEvents,
                stale,
                queues,
                nodeSync,
                placementRules,
                accounting,
                askTranslator,
                new Containers(pendingEvents, converter, nodeSync, askTranslator, shapes));
    }

    <T> T ask(Supplier<T> question) {
        lock.lock();
        try {
            return question.get();
        } finally {
            lock.unlock();
        }
    }

    /** It may refuse, with an exception of its own. */
    interface Change<E extends Exception> {
        void run() throws E;
    }

    <E extends Exception> void change(Change<E> change) throws E {
        lock.lock();
        try {
            change.run();
        } finally {
            lock.unlock();
        }
    }
}
