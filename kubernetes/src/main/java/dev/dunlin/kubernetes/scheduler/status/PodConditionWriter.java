package dev.dunlin.kubernetes.scheduler.status;

import dev.dunlin.engine.Engine;
import dev.dunlin.engine.cluster.Reservation;
import dev.dunlin.engine.constraints.Constraint.Blocked;
import dev.dunlin.engine.reasons.Reason;
import dev.dunlin.kubernetes.client.ApiResponse;
import dev.dunlin.kubernetes.client.RequestChannel;
import dev.dunlin.kubernetes.objects.Metadata;
import dev.dunlin.kubernetes.objects.Pod;
import dev.dunlin.kubernetes.objects.PodStatus;
import dev.dunlin.kubernetes.scheduler.context.SchedulerContext;
import dev.dunlin.kubernetes.translation.PodBehaviour;
import dev.dunlin.runtime.loop.DutyCycle;
import dev.dunlin.runtime.loop.Loop;
import dev.dunlin.runtime.loop.Threads;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadPoolExecutor;
import org.jspecify.annotations.Nullable;

/**
 * Writes to each waiting pod why it waits and the node for which it is nominated, whenever its status says otherwise.
 */
public final class PodConditionWriter {
    /** A pod that starts within this needs no reason. */
    private static final Duration DELAY = Duration.ofMillis(100);

    private static final Duration LEAST_INTERVAL = Duration.ofSeconds(1);
    /** Working out the reasons takes about a tenth of the loop's time at most. */
    private static final DutyCycle PACE = new DutyCycle(10, LEAST_INTERVAL);

    private static final PodBehaviour BEHAVIOUR = new PodBehaviour();
    /**
     * The least time between writes that change only the message, whose amounts change with every pod that starts or
     * ends.
     */
    private static final Duration MESSAGE_INTERVAL = Duration.ofSeconds(30);

    private static final Duration RETRY_INTERVAL = Duration.ofSeconds(5);
    private static final int LONGEST_MESSAGE = 1_024;

    private record Status(String reason, String message, String nominatedNode) {}

    /** A patch of one pod's status, which may still be queued. */
    private static final class Write {
        final Metadata pod;
        final Status status;
        volatile @Nullable Instant ended;

        Write(Metadata pod, Status status) {
            this.pod = pod;
            this.status = status;
        }
    }

    private final SchedulerContext context;
    private final RequestChannel channel;
    private final EventRecorder events;
    private final ThreadPoolExecutor pool = Threads.pool("status", 4);
    private final Map<String, Write> latest = new ConcurrentHashMap<>();
    private @Nullable Instant due;
    private Instant notBefore = Instant.MIN;
    private volatile String lastFault = "";

    public PodConditionWriter(SchedulerContext context, RequestChannel channel, EventRecorder events) {
        this.context = context;
        this.channel = channel;
        this.events = events;
    }

    public @Nullable Instant due() {
        return due;
    }

    public boolean isDue(Instant now) {
        return due != null && !now.isBefore(due);
    }

    public void mayHaveChanged(Instant now) {
        due = Loop.earlier(due, Collections.max(List.of(now.plus(DELAY), notBefore)));
    }

    /** Drops the unsent write of a pod that has been placed, which would only conflict with its Binding. */
    public void forget(String id) {
        latest.remove(id);
    }

    /** Drops all unsent writes, for when no pod waits. */
    public void clear() {
        latest.clear();
        due = null;
    }

    /** To be called straight after a round. */
    public void publish(Engine engine, List<Reservation> reservations, Instant now) {
        Map<String, String> nominations = new HashMap<>();
        reservations.stream()
                .filter(reservation -> reservation.cause() == Reservation.Cause.PREEMPTION
                        || reservation.cause() == Reservation.Cause.REPLACEMENT
                        || reservation.cause() == Reservation.Cause.MOVE)
                .flatMap(reservation -> reservation.placements().stream())
                .forEach(held -> nominations.put(held.task(), held.node()));
        Map<String, Reason> reasons = engine.reasons();
        Set<String> lackingNodes = engine.waitingForNodes();
        IdentityHashMap<Reason, String> messages = new IdentityHashMap<>();
        latest.keySet().retainAll(reasons.keySet());
        due = null;
        reasons.forEach((id, reason) -> {
            // A placeholder stands for a pod that does not exist yet.
            Pod pod = context.cluster().pods().get(id);
            // The API server itself says that a pod is gated. An extender's answer, or its time-out, is only moments
            // away.
            if (pod != null
                    && pod.spec().gates().isEmpty()
                    && !(reason instanceof Reason.Held held && held.cause() == Blocked.Cause.UNANSWERED)) {
                String code = lackingNodes.contains(id) ? PodStatusPatches.UNSCHEDULABLE : codeOf(reason);
                String cause = BEHAVIOUR
                        .likelyCause(engine.task(id).orElseThrow(), reason)
                        .map(clause -> "; " + clause)
                        .orElse("");
                Status status = new Status(
                        code,
                        withoutOthersNames(
                                        messages.computeIfAbsent(reason, PodBehaviour.VOCABULARY::messageOf),
                                        reason,
                                        pod)
                                + cause,
                        nominations.getOrDefault(id, ""));
                due = Loop.earlier(due, write(pod, status, now));
            }
        });
        Instant end = Instant.now();
        notBefore = end.plus(PACE.restAfter(Duration.between(now, end)));
        due = due == null || due.isAfter(notBefore) ? due : notBefore;
    }

    /** Returns when to look at the pod again, or null. */
    private @Nullable Instant write(Pod pod, Status wanted, Instant now) {
        PodStatus.Unscheduled shown = pod.status().unscheduled();
        boolean sameButForMessage = shown != null
                && shown.reason().equals(wanted.reason())
                && pod.status().nominatedNode().equals(wanted.nominatedNode());
        if (shown != null && sameButForMessage && shown.message().equals(wanted.message())) {
            return null;
        }
        Write last = latest.get(pod.metadata().id());
        if (last != null && last.pod.uid().equals(pod.metadata().uid())) {
            Instant ended = last.ended;
            if (ended == null) {
                return now.plus(LEAST_INTERVAL);
            }
            // While the cache has the version that was written to, the write has failed or is yet to be seen.
            boolean unseen = last.pod.version().equals(pod.metadata().version());
            Instant next = ended.plus(sameButForMessage ? MESSAGE_INTERVAL : unseen ? RETRY_INTERVAL : Duration.ZERO);
            if (next.isAfter(now)) {
                return next;
            }
        }
        Write write = new Write(pod.metadata(), wanted);
        latest.put(pod.metadata().id(), write);
        pool.execute(context.guarded(() -> send(write, shown == null ? now : null)));
        return now.plus(RETRY_INTERVAL);
    }

    private void send(Write write, @Nullable Instant transition) {
        String id = write.pod.id();
        Status status = write.status;
        if (latest.get(id) != write) {
            return;
        }
        ApiResponse response = PodStatusPatches.writeUnscheduled(
                channel,
                id,
                write.pod.version(),
                status.reason(),
                status.message(),
                status.nominatedNode(),
                transition);
        write.ended = Instant.now();
        if (response.isSuccess()) {
            context.counters().statusWrites.increment();
            if (!status.reason().equals(PodStatusPatches.ERROR)) {
                events.failedScheduling(write.pod, status.message());
            }
        } else if (response.status() == ApiResponse.FORBIDDEN && lastFault.isEmpty()) {
            lastFault = response.message();
            context.log().accept("cannot say why " + id + " waits: " + lastFault);
        }
    }

    private static String codeOf(Reason reason) {
        return reason instanceof Reason.Held held && held.cause() == Blocked.Cause.START_FAILED
                ? PodStatusPatches.ERROR
                : reason.code();
    }

    /** The pod's owner may have no right to know the names in another namespace. */
    private static String withoutOthersNames(String whole, Reason reason, Pod pod) {
        Reason cause = reason instanceof Reason.GangBlocked gang ? gang.next() : reason;
        String other = cause instanceof Reason.RoomHeld held
                ? held.holder()
                : cause instanceof Reason.Behind behind ? behind.task() : "";
        String message = other.isEmpty() || other.startsWith(pod.metadata().namespace() + "/")
                ? whole
                : whole.replace(other, "a pod of another namespace");
        return message.codePointCount(0, message.length()) <= LONGEST_MESSAGE
                ? message
                : message.substring(0, message.offsetByCodePoints(0, LONGEST_MESSAGE - 3)) + "...";
    }
}
