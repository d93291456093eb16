package dev.dunlin.console.snapshot;

import dev.dunlin.engine.Snapshot;
import dev.dunlin.engine.cluster.Amounts;
import dev.dunlin.engine.cluster.InternalState;
import dev.dunlin.engine.cluster.Placement;
import dev.dunlin.engine.cluster.Reservation;
import dev.dunlin.engine.cluster.Task;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Room that is reserved for a task or a gang.
 *
 * @param first the first of the tasks that it is for, which may be one of the engine's placeholders
 * @param room by node and then by resource
 * @param start null if what is in the way has no known end
 */
public record ReservationView(
        Task first,
        Reservation.Cause cause,
        Map<String, Map<String, Long>> room,
        @Nullable Instant start) {
    static List<ReservationView> allIn(Snapshot state) {
        if (state.memory().heldRoom().isEmpty()) {
            return List.of();
        }
        Map<String, Task> tasks = new HashMap<>();
        state.tasks().forEach(task -> tasks.put(task.id(), task));
        List<ReservationView> all = new ArrayList<>();
        for (InternalState.HeldRoom held : state.memory().heldRoom()) {
            Map<String, Map<String, Long>> room = new TreeMap<>(NodeView.ORDER);
            Task first = null;
            for (Placement placement : held.reservation().placements()) {
                Task task = tasks.get(placement.task());
                if (task != null) {
                    first = first == null ? task : first;
                    Map<String, Long> there = room.computeIfAbsent(placement.node(), unused -> new TreeMap<>());
                    task.shape()
                            .request()
                            .amounts()
                            .forEach((resource, amount) -> there.merge(resource, amount, Amounts::sum));
                }
            }
            if (first != null) {
                all.add(new ReservationView(
                        first,
                        held.reservation().cause(),
                        room,
                        held.reservation().start()));
            }
        }
        all.sort(Comparator.comparing(view -> view.start() == null ? Instant.MAX : view.start()));
        return all;
    }

    /** The room on all its nodes together. */
    public Map<String, Long> total() {
        Map<String, Long> sums = new TreeMap<>();
        room.values().forEach(there -> there.forEach((resource, amount) -> sums.merge(resource, amount, Amounts::sum)));
        return sums;
    }
}
