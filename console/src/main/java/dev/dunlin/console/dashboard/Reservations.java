package dev.dunlin.console.dashboard;

import dev.dunlin.console.snapshot.ClusterSnapshot;
import dev.dunlin.console.snapshot.NodeView;
import dev.dunlin.console.snapshot.ReservationView;
import dev.dunlin.engine.cluster.Amounts;
import dev.dunlin.engine.cluster.Task;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** Some reservations: what they keep on each node, and where they lie on a timeline that begins now. */
final class Reservations {
    private static final int MOST_SHOWN = 30;
    private static final Duration SHORTEST_SPAN = Duration.ofMinutes(1);

    private final List<ReservationView> all;
    private final Instant now;
    private final Map<String, Map<String, Long>> byNode = new HashMap<>();
    private Duration span = SHORTEST_SPAN;

    Reservations(ClusterSnapshot snapshot, Predicate<ReservationView> wanted) {
        all = snapshot.reservations().stream().filter(wanted).toList();
        now = snapshot.time();
        all.forEach(held -> held.room()
                .forEach((node, room) ->
                        room.forEach((resource, amount) -> byNode.computeIfAbsent(node, unused -> new HashMap<>())
                                .merge(resource, amount, Amounts::sum))));
        for (ReservationView held : shown()) {
            Duration duration = held.first().duration();
            // Without a duration, there is still room to show that it goes on.
            Duration end = duration == null
                    ? waitOf(held).plus(waitOf(held).dividedBy(2))
                    : waitOf(held).plus(duration);
            span = held.start() != null && end.compareTo(span) > 0 ? end : span;
        }
    }

    static Reservations of(ClusterSnapshot snapshot) {
        return new Reservations(snapshot, held -> true);
    }

    /** What is free on a node, but kept for waiting work. */
    long idleOn(NodeView node, String resource) {
        long reserved = byNode.getOrDefault(node.name(), Map.of()).getOrDefault(resource, 0L);
        long free = node.capacity().getOrDefault(resource, 0L) - node.used().getOrDefault(resource, 0L);
        return Math.max(0, Math.min(reserved, free));
    }

    int count() {
        return all.size();
    }

    List<ReservationView> shown() {
        return all.subList(0, Math.min(MOST_SHOWN, all.size()));
    }

    Duration span() {
        return span;
    }

    Duration waitOf(ReservationView held) {
        Instant start = held.start();
        return start == null || start.isBefore(now) ? Duration.ZERO : Duration.between(now, start);
    }

    /** The CSS that lays its bar on the timeline. */
    String style(ReservationView held) {
        Duration duration = held.first().duration();
        int from = PageFormats.percent(waitOf(held).toSeconds(), span.toSeconds());
        int length = duration == null ? 100 : PageFormats.percent(duration.toSeconds(), span.toSeconds());
        return "left:" + from + "%;width:" + Math.min(100 - from, length) + "%";
    }

    static String holder(ReservationView held) {
        return isOfAJob(held) ? held.first().job().id() : held.first().id();
    }

    static String link(ReservationView held) {
        return held.first().job().gang() != null
                ? Links.gang(holder(held))
                : isOfAJob(held) ? "/jobs" : Links.job(holder(held));
    }

    static String cause(ReservationView held) {
        return switch (held.cause()) {
            case PREEMPTION -> "its victims are leaving";
            case TURN -> "it is next in line";
            case AGE -> "it has waited long";
            case REPLACEMENT -> "it lost a member";
            case MOVE -> "it is being moved";
            case EXPECTED -> "more members will come";
        };
    }

    private static boolean isOfAJob(ReservationView held) {
        return held.first().job().gang() != null || held.first().is(Task.Mark.PLACEHOLDER);
    }
}
