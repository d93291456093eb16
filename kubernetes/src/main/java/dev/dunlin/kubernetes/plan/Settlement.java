package dev.dunlin.kubernetes.plan;

import dev.dunlin.engine.Decisions;
import dev.dunlin.engine.Engine;
import dev.dunlin.engine.Event.TaskEnded;
import dev.dunlin.engine.Event.TaskRequeued;
import dev.dunlin.engine.cluster.Eviction;
import dev.dunlin.engine.cluster.Placement;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Runs rounds at one moment until nothing changes, with victims gone at once, and keeps only the net outcome. */
final class Settlement {
    private final Engine engine;
    private final Map<String, Placement> placements = new HashMap<>();
    private final List<Eviction> evictions = new ArrayList<>();

    /** For a pod that got a node in one round and lost it in a later one, the pod that it lost it to. */
    private final Map<String, String> displacedBy = new HashMap<>();

    /** @param pods how many the engine has, which bounds the rounds that a settling cluster can need */
    Settlement(Engine engine, int pods, Instant now) {
        this.engine = engine;
        long mostRounds = 100 + 10L * pods;
        for (long round = 0; carryOut(engine.round(now)); round++) {
            if (round > mostRounds) {
                throw new IllegalStateException("the plan has not settled after " + round + " rounds");
            }
        }
    }

    @Nullable
    Placement placementOf(String task) {
        return placements.get(task);
    }

    /** Of pods that were bound at the start, each for the pod that has the room in the end. */
    List<Eviction> evictions() {
        return evictions.stream()
                .map(eviction -> new Eviction(
                        eviction.task(),
                        eviction.node(),
                        heir(eviction.preemptor()),
                        eviction.cause(),
                        eviction.deadline()))
                .toList();
    }

    /** Whether anything changed. */
    private boolean carryOut(Decisions decisions) {
        decisions.placements().forEach(placement -> placements.put(placement.task(), placement));
        for (Eviction eviction : decisions.evictions()) {
            if (placements.remove(eviction.task()) != null) {
                // It never started, so it waits as it did before.
                displacedBy.put(eviction.task(), eviction.preemptor());
                engine.apply(new TaskRequeued(eviction.task()));
            } else {
                evictions.add(eviction);
                engine.apply(new TaskEnded(eviction.task()));
            }
        }
        return !decisions.placements().isEmpty() || !decisions.evictions().isEmpty();
    }

    private String heir(String preemptor) {
        Set<String> seen = new HashSet<>();
        String heir = preemptor;
        while (!placements.containsKey(heir) && seen.add(heir)) {
            heir = displacedBy.getOrDefault(heir, heir);
        }
        return heir;
    }
}
