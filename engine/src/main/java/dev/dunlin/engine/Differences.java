package dev.dunlin.engine;

import dev.dunlin.engine.Event.NodeRemoved;
import dev.dunlin.engine.Event.NodeUpdated;
import dev.dunlin.engine.Event.PolicyChanged;
import dev.dunlin.engine.Event.TaskEnded;
import dev.dunlin.engine.Event.TaskRequeued;
import dev.dunlin.engine.Event.TaskRunning;
import dev.dunlin.engine.Event.TaskSubmitted;
import dev.dunlin.engine.cluster.Node;
import dev.dunlin.engine.cluster.Placement;
import dev.dunlin.engine.cluster.Snapshot;
import dev.dunlin.engine.cluster.Task;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** The events that turn one state into another. */
final class Differences {
    private Differences() {}

    static List<Event> between(Snapshot known, Snapshot truth) {
        List<Event> events = new ArrayList<>();
        if (!known.policy().equals(truth.policy())) {
            events.add(new PolicyChanged(truth.policy()));
        }
        addNodeEvents(known, truth, events);
        addTaskEvents(known, truth, events);
        return events;
    }

    private static void addNodeEvents(Snapshot known, Snapshot truth, List<Event> events) {
        Map<String, Node> unconfirmed = index(known.nodes(), Node::name);
        for (Node node : truth.nodes()) {
            if (!node.equals(unconfirmed.remove(node.name()))) {
                events.add(new NodeUpdated(node));
            }
        }
        unconfirmed.keySet().forEach(name -> events.add(new NodeRemoved(name)));
    }

    private static void addTaskEvents(Snapshot known, Snapshot truth, List<Event> events) {
        Map<String, Task> unconfirmed = index(known.tasks(), Task::id);
        Map<String, Placement> knownPlacements = index(known.placements(), Placement::task);
        Map<String, Placement> truePlacements = index(truth.placements(), Placement::task);
        for (Task task : truth.tasks()) {
            boolean changed = !task.equals(unconfirmed.remove(task.id()));
            Placement placement = truePlacements.get(task.id());
            if (placement != null) {
                if (changed || !placement.equals(knownPlacements.get(task.id()))) {
                    events.add(new TaskRunning(task, placement));
                }
                continue;
            }
            if (knownPlacements.containsKey(task.id())) {
                events.add(new TaskRequeued(task.id()));
            }
            if (changed) {
                events.add(new TaskSubmitted(task));
            }
        }
        unconfirmed.keySet().forEach(id -> events.add(new TaskEnded(id)));
    }

    private static <T> Map<String, T> index(List<T> items, Function<T, String> key) {
        Map<String, T> index = new LinkedHashMap<>();
        items.forEach(item -> index.put(key.apply(item), item));
        return index;
    }
}
