package dev.dunlin.engine.cluster;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;

/** Capacity that is free but of no use, because its node has too little of something else. */
public final class Stranded {
    private Stranded() {}

    /**
     * By resource, the free amount on the nodes that have no room for any known task that asks for that resource. A
     * resource that no task asks for is idle, not stranded.
     */
    public static Resources in(Snapshot state) {
        Map<String, Map<String, Long>> free = new HashMap<>();
        state.nodes()
                .forEach(node ->
                        free.put(node.name(), new HashMap<>(node.capacity().amounts())));
        Map<String, Resources> requests = new HashMap<>();
        state.tasks().forEach(task -> requests.put(task.id(), task.shape().request()));
        for (Placement placement : state.placements()) {
            Map<String, Long> left = free.get(placement.node());
            if (left != null) {
                requests.getOrDefault(placement.task(), Resources.NONE)
                        .amounts()
                        .forEach((resource, amount) ->
                                left.computeIfPresent(resource, (name, old) -> Math.max(0, old - amount)));
            }
        }
        Map<String, List<Resources>> askers = new HashMap<>();
        for (Resources request : new HashSet<>(requests.values())) {
            request.amounts()
                    .keySet()
                    .forEach(resource -> askers.computeIfAbsent(resource, unused -> new ArrayList<>())
                            .add(request));
        }
        Map<String, Long> stranded = new HashMap<>();
        for (Map<String, Long> left : free.values()) {
            left.forEach((resource, amount) -> {
                List<Resources> asking = askers.get(resource);
                if (asking != null && asking.stream().noneMatch(request -> fits(request, left))) {
                    stranded.merge(resource, amount, Amounts::sum);
                }
            });
        }
        return new Resources(stranded);
    }

    private static boolean fits(Resources request, Map<String, Long> free) {
        return request.amounts().entrySet().stream()
                .allMatch(asked -> asked.getValue() <= free.getOrDefault(asked.getKey(), 0L));
    }
}
