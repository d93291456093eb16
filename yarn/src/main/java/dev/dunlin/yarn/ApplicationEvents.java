package dev.dunlin.yarn;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.dunlin.engine.Event;
import dev.dunlin.engine.cluster.Owner;
import dev.dunlin.runtime.hadoop.Import;
import dev.dunlin.yarn.applications.Application;
import dev.dunlin.yarn.applications.DunlinAppAttempt;
import dev.dunlin.yarn.applications.UsageAccounting;
import dev.dunlin.yarn.common.HadoopVersion;
import dev.dunlin.yarn.queues.QueueAccess;
import dev.dunlin.yarn.queues.QueueRule;
import dev.dunlin.yarn.queues.YarnQueue;
import dev.dunlin.yarn.queues.YarnQueues;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.hadoop.thirdparty.com.google.common.util.concurrent.SettableFuture;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.QueueACL;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.server.resourcemanager.RMContext;
import org.apache.hadoop.yarn.server.resourcemanager.placement.ApplicationPlacementContext;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.records.ApplicationStateData;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMApp;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMAppEvent;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMAppEventType;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttemptEvent;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttemptEventType;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttemptState;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainerEventType;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainerState;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerUtils;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.AppAddedSchedulerEvent;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.AppAttemptAddedSchedulerEvent;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.AppAttemptRemovedSchedulerEvent;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.AppRemovedSchedulerEvent;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The life of applications and their attempts. It is guarded by the scheduler's lock. */
final class ApplicationEvents {
    private static final Logger LOG = LoggerFactory.getLogger(DunlinScheduler.class);

    private final DunlinScheduler scheduler;
    private final RMContext context;
    private final SchedulerState state;
    private final Map<ApplicationId, Application> byId = new ConcurrentHashMap<>();

    ApplicationEvents(DunlinScheduler scheduler, RMContext context, SchedulerState state) {
        this.scheduler = scheduler;
        this.context = context;
        this.state = state;
    }

    private @Nullable Application find(ApplicationId id) {
        return byId.get(id);
    }

    Application require(ApplicationId id) throws YarnException {
        Application application = find(id);
        if (application == null) {
            throw new YarnException(id + " is not running");
        }
        return application;
    }

    /** To move an application to {@code default} is to name that queue, and not to leave the choice to the rules. */
    YarnQueue targetOf(Application application, String name) throws YarnException {
        YarnQueues queues = state.queues();
        Optional<YarnQueue> known = queues.find(name);
        if (known.isEmpty() && Stream.of(Import.Scheduler.values()).anyMatch(queues::replaces)) {
            throw new YarnException("there is no queue " + name);
        }
        Optional<YarnQueue> administered = known.filter(queue -> !queue.isClosed()
                && !queue.isParent()
                && queue.hasAccess(QueueACL.ADMINISTER_QUEUE, QueueAccess.caller()));
        YarnQueue target = administered.isPresent()
                ? administered.get()
                : admitted(
                        application.id,
                        application.user(),
                        queues.routing()
                                .resolve(
                                        known.map(YarnQueue::getQueueName).orElse(name),
                                        queues.ownerOf(application.user())));
        target.limits().checkRoomFor(application);
        // The Capacity Scheduler lets a move pass a queue's maximum.
        if (!queues.replaces(Import.Scheduler.CAPACITY)) {
            // Without the lock, a container that is being granted might not be counted yet.
            state.change(() -> target.limits().checkLimitsFor(application, state.converter()));
        }
        DunlinAppAttempt attempt = application.attempt();
        for (String label : attempt == null ? Set.<String>of() : attempt.partitions()) {
            if (!SchedulerUtils.checkQueueLabelExpression(target.getAccessibleNodeLabels(), label, context)) {
                throw new YarnException("the queue " + target.path + " may not use the partition " + label
                        + ", for which " + application.id + " has asked");
            }
        }
        return target;
    }

    void add(AppAddedSchedulerEvent event, Owner owner) {
        YarnQueue queue;
        try {
            queue = event.getIsAppRecovering() ? recoveredQueue(event.getQueue(), owner) : newQueue(event, owner);
        } catch (YarnException refused) {
            LOG.info("{} is rejected: {}", event.getApplicationId(), refused.getMessage());
            send(new RMAppEvent(
                    event.getApplicationId(), RMAppEventType.APP_REJECTED, "Rejected: " + refused.getMessage()));
            return;
        }
        RMApp record = context.getRMApps().get(event.getApplicationId());
        boolean unmanaged =
                record != null && record.getApplicationSubmissionContext().getUnmanagedAM();
        Priority priority = requireNonNullElse(event.getApplicatonPriority(), queue.getDefaultApplicationPriority());
        Application application = new Application(event.getApplicationId(), owner, queue, priority, unmanaged);
        byId.put(application.id, application);
        scheduler.getSchedulerApplications().put(application.id, application.entry);
        queue.andAbove().forEach(level -> level.applications.add(application));
        HadoopVersion.countApplication(queue.getMetrics(), owner.user(), unmanaged);
        if (record != null) {
            record.setQueue(queue.getQueueName());
        }
        if (!event.getIsAppRecovering()) {
            send(new RMAppEvent(application.id, RMAppEventType.APP_ACCEPTED));
        }
    }

    void remove(AppRemovedSchedulerEvent event) {
        Application application = find(event.getApplicationID());
        if (application == null) {
            return;
        }
        DunlinAppAttempt last = application.attempt();
        if (last != null) {
            kill(last, container -> true);
            stop(last, RMAppAttemptState.KILLED);
        }
        application.entry.stop(event.getFinalState());
        application.queue().andAbove().forEach(level -> level.applications.remove(application));
        scheduler.getSchedulerApplications().remove(application.id);
        byId.remove(application.id);
    }

    void addAttempt(AppAttemptAddedSchedulerEvent event) {
        Application application = find(event.getApplicationAttemptId().getApplicationId());
        if (application == null) {
            return;
        }
        DunlinAppAttempt previous = application.attempt();
        DunlinAppAttempt attempt =
                new DunlinAppAttempt(event.getApplicationAttemptId(), application, context, state.stale());
        if (previous != null) {
            kill(previous, container -> !event.getTransferStateFromPreviousAttempt() || container.isAMContainer());
            stop(previous, RMAppAttemptState.FAILED);
            if (event.getTransferStateFromPreviousAttempt()) {
                attempt.inherit(previous);
            }
        }
        application.entry.setCurrentAppAttempt(attempt);
        HadoopVersion.countAttempt(application.queue().getMetrics(), application.user(), application.isUnmanaged);
        if (!event.getIsAttemptRecovering()) {
            context.getDispatcher()
                    .getEventHandler()
                    .handle(new RMAppAttemptEvent(
                            attempt.getApplicationAttemptId(), RMAppAttemptEventType.ATTEMPT_ADDED));
        }
    }

    void removeAttempt(AppAttemptRemovedSchedulerEvent event) {
        DunlinAppAttempt attempt = scheduler.getApplicationAttempt(event.getApplicationAttemptID());
        if (attempt != null && attempt.getApplicationAttemptId().equals(event.getApplicationAttemptID())) {
            kill(
                    attempt,
                    container -> !event.getKeepContainersAcrossAppAttempts()
                            || container.getState() != RMContainerState.RUNNING);
            stop(attempt, event.getFinalAttemptState());
        }
    }

    /** Returns the application's new queue. It takes the scheduler's lock itself, since looking groups up may be slow. */
    YarnQueue move(Application application, String name) throws YarnException {
        YarnQueue target = targetOf(application, name);
        Owner owner = state.queues().ownerOf(application.user());
        state.change(() -> Optional.ofNullable(find(application.id))
                .ifPresent(live -> transfer(live, state.queues().at(target.getQueueName()), owner)));
        return target;
    }

    /** Stores the new priority and then applies it. It takes the scheduler's lock itself, after the slow store. */
    void setPriority(Application application, Priority priority, SettableFuture<Object> stored) {
        RMApp record = requireNonNull(context.getRMApps().get(application.id));
        record.getApplicationSubmissionContext().setPriority(priority);
        ApplicationStateData data = ApplicationStateData.newInstance(
                record.getSubmitTime(),
                record.getStartTime(),
                record.getApplicationSubmissionContext(),
                record.getUser(),
                record.getRealUser(),
                record.getCallerContext());
        data.setApplicationTimeouts(record.getApplicationTimeouts());
        data.setLaunchTime(record.getLaunchTime());
        context.getStateStore().updateApplicationStateSynchronously(data, false, stored);
        state.change(() -> {
            application.setPriority(priority);
            Optional.ofNullable(application.attempt()).ifPresent(attempt -> attempt.setPriority(priority));
            state.pendingEvents().tell(new Event.JobUpdated(application.job()));
        });
    }

    /** Moves an application to another queue, with its containers, its reserved room and its asks. */
    private void transfer(Application application, YarnQueue target, Owner owner) {
        YarnQueue source = application.queue();
        DunlinAppAttempt attempt = application.attempt();
        List<UsageAccounting.Charge> charges =
                new ArrayList<>(state.accounting().reservedFor(application));
        charges.addAll(attempt == null ? List.of() : state.containers().chargesOf(attempt));
        charges.forEach(UsageAccounting::remove);
        source.andAbove().forEach(level -> level.applications.remove(application));
        application.moveTo(target, owner);
        target.andAbove().forEach(level -> level.applications.add(application));
        if (attempt != null) {
            attempt.move(target);
        }
        charges.forEach(UsageAccounting::add);
        state.pendingEvents().tell(new Event.JobUpdated(application.job()));
    }

    private void kill(DunlinAppAttempt attempt, Predicate<RMContainer> which) {
        for (RMContainer container : attempt.getLiveContainers()) {
            if (which.test(container)) {
                scheduler.end(container, SchedulerUtils.COMPLETED_APPLICATION, RMContainerEventType.KILL);
            }
        }
    }

    private void stop(DunlinAppAttempt attempt, RMAppAttemptState end) {
        if (!attempt.isStopped()) {
            attempt.stop(end);
            attempt.diagnose(null);
            state.askTranslator().withdraw(attempt);
            attempt.application
                    .queue()
                    .getAbstractUsersManager()
                    .deactivateApplication(attempt.getUser(), attempt.getApplicationId());
        }
    }

    /** The queue of a new application. If {@link QueueRule} found none, it is routed again to learn the reason. */
    private YarnQueue newQueue(AppAddedSchedulerEvent event, Owner owner) throws YarnException {
        ApplicationPlacementContext placed = event.getPlacementContext();
        YarnQueue queue = placed != null
                ? state.queues().at(placed.getQueue())
                : admitted(
                        event.getApplicationId(),
                        event.getUser(),
                        state.queues().routing().place(event.getQueue(), owner));
        queue.limits().checkRoomFor(null);
        return queue;
    }

    /** A move is stored under the name that was typed. A queue that the policy has dropped is made again. */
    private YarnQueue recoveredQueue(String name, Owner owner) {
        YarnQueues queues = state.queues();
        return queues.find(name)
                .filter(found -> found.parent != null && !found.isParent())
                .orElseGet(() -> {
                    try {
                        return queues.leafAt(queues.routing().resolve(name, owner));
                    } catch (YarnException refused) {
                        return queues.at(name);
                    }
                });
    }

    private YarnQueue admitted(ApplicationId id, String user, String path) throws YarnException {
        YarnQueue queue = state.queues().leafAt(path);
        if (!state.queues().access().maySubmit(QueueAccess.userNamed(user), queue, id, null)) {
            throw new YarnException(QueueAccess.denial(user, queue));
        }
        return queue;
    }

    private void send(RMAppEvent event) {
        context.getDispatcher().getEventHandler().handle(event);
    }
}
