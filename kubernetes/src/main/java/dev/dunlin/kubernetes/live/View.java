package dev.dunlin.kubernetes.live;

import static java.util.Objects.requireNonNull;

import dev.dunlin.kubernetes.api.Answer;
import dev.dunlin.kubernetes.api.Lane;
import dev.dunlin.kubernetes.api.Watch;
import dev.dunlin.kubernetes.objects.Kind;
import dev.dunlin.runtime.input.Field;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Keeps a cluster's objects as the API server has them, and knows when they may be out of date. */
final class View implements Watch.Listener {
    /** What a broken watch has missed arrives just after it has resumed. */
    private static final Duration CATCHING_UP = Duration.ofMillis(500);

    /** Audits take no more than one part in so many of the time. */
    private static final int AUDIT_DUTY = 20;

    private static final Duration COMPLAINT_INTERVAL = Duration.ofMinutes(1);

    private final Surroundings around;
    private final Map<Kind, Watch> watches = new EnumMap<>(Kind.class);
    private final Lane timer;
    private final Set<Kind> behind = EnumSet.noneOf(Kind.class);
    private final Set<Kind> broken = EnumSet.noneOf(Kind.class);
    private final Set<Kind> forbidden = EnumSet.noneOf(Kind.class);
    private final Map<Kind, Integer> tickets = new EnumMap<>(Kind.class);
    private BiConsumer<Kind, String> observer = (kind, key) -> {};
    private Instant trustedFrom = Instant.MIN;
    private Instant nextComplaint = Instant.MIN;
    private volatile boolean ready;

    View(Surroundings around, BooleanSupplier running, Predicate<Kind> optional) {
        this.around = around;
        timer = around.server().lane(running, Lane.USUAL_PATIENCE);
        for (Kind kind : StoredObjects.KINDS) {
            watches.put(kind, new Watch(around.server(), running, kind, optional.test(kind), this));
            behind.add(kind);
        }
    }

    void start(BiConsumer<Kind, String> newObserver, Duration auditInterval) {
        observer = newObserver;
        watches.forEach((kind, watch) -> Threads.start("watch-" + kind.resource(), around.guarded(watch)));
        Threads.start("audit", around.guarded(() -> auditEvery(auditInterval)));
    }

    /** Lets the threads see that they are no longer to run. */
    void wake() {
        watches.values().forEach(Watch::wake);
    }

    /** From when the view can be acted on, or null while some kind is behind. */
    @Nullable
    Instant trustedFrom() {
        return behind.isEmpty() ? trustedFrom : null;
    }

    /** For any thread. */
    boolean isReady() {
        return ready;
    }

    /** Withholds trust until pods and nodes have been read again, so that they show all that was done before now. */
    void renew() {
        for (Kind kind : List.of(Kind.POD, Kind.NODE)) {
            tickets.put(kind, requireNonNull(watches.get(kind)).relist());
            behind.add(kind);
        }
    }

    @Override
    public void put(Kind kind, String key, Field object) {
        around.loop().post(() -> {
            StoredObjects.put(around.cluster(), kind, object, around.log());
            observer.accept(kind, key);
        });
    }

    @Override
    public void remove(Kind kind, String key) {
        around.loop().post(() -> {
            around.cluster().remove(kind, key);
            observer.accept(kind, key);
        });
    }

    @Override
    public void behind(Kind kind, @Nullable Answer cause) {
        around.loop().post(() -> {
            behind.add(kind);
            if (cause == null) {
                return;
            }
            ready = false;
            Instant now = Instant.now();
            boolean first = broken.isEmpty() || cause.status() == Answer.FORBIDDEN;
            if ((broken.add(kind) && first) || now.isAfter(nextComplaint)) {
                nextComplaint = now.plus(COMPLAINT_INTERVAL);
                around.log().accept("paused until " + kind.resource() + " can be read: " + cause.message());
            }
        });
    }

    @Override
    public void listed(Kind kind) {
        around.counters().listings.increment();
    }

    @Override
    public void current(Kind kind, int ticket) {
        around.loop().post(() -> catchUp(kind, ticket));
    }

    @Override
    public void unavailable(Kind kind, Answer cause, int ticket) {
        around.loop().post(() -> {
            if (cause.status() == Answer.FORBIDDEN && forbidden.add(kind)) {
                around.log().accept(kind.resource() + " may not be read and are taken to be absent");
            }
            catchUp(kind, ticket);
        });
    }

    private void catchUp(Kind kind, int ticket) {
        if (broken.remove(kind)) {
            trustedFrom = Instant.now().plus(CATCHING_UP);
            if (broken.isEmpty()) {
                around.log().accept("everything can be read again");
            }
        }
        if (ticket >= tickets.getOrDefault(kind, 0)) {
            behind.remove(kind);
        }
        ready |= behind.isEmpty();
    }

    private void auditEvery(Duration interval) {
        for (Duration pause = interval; timer.isPermitted(); ) {
            timer.pause(pause);
            long listing = 0;
            for (Map.Entry<Kind, Watch> watch : watches.entrySet()) {
                Watch.Audit audit = watch.getValue().audit();
                listing += audit.listingNanos();
                if (audit.differences() > 0) {
                    around.counters().auditRepairs.add(audit.differences());
                    around.log()
                            .accept("an audit found " + watch.getKey().resource() + " out of date ("
                                    + audit.differences() + ") and reads them again");
                }
            }
            around.counters().audits.increment();
            pause = Collections.max(List.of(interval, Duration.ofNanos(AUDIT_DUTY * listing)));
        }
    }
}
