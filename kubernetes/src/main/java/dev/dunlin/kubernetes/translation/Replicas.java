package dev.dunlin.kubernetes.translation;

import dev.dunlin.engine.cluster.Resources;
import dev.dunlin.engine.constraints.NodeSelector;
import dev.dunlin.engine.constraints.Preference;
import dev.dunlin.engine.constraints.Preference.ForNodes;
import dev.dunlin.engine.constraints.Preference.ForTasks;
import dev.dunlin.engine.constraints.Selector;
import dev.dunlin.kubernetes.objects.Pod;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Spreads a workload's replicas over nodes and zones when their pod says nothing about spreading. */
final class Replicas {
    private static final String LABEL = "<replica of>";
    private static final String ZONE = "topology.kubernetes.io/zone";
    private static final List<String> KINDS =
            List.of("ReplicaSet/", "StatefulSet/", "ReplicationController/", "Deployment/");

    /** Lets even the lightest of the pod's own preferences outweigh a difference of 25 replicas between nodes. */
    private static final int OWN_WEIGHT = 50;

    private Replicas() {}

    /** Spreading pods that hold devices would leave no node with many free. */
    static boolean areSpread(Pod pod, Resources request) {
        String controller = pod.metadata().controller();
        return !controller.isEmpty()
                && !pod.metadata().terminating()
                && pod.spec().affinity().spread().isEmpty()
                && KINDS.stream().anyMatch(controller::startsWith)
                && request.amounts().keySet().stream().noneMatch(resource -> resource.contains("/"));
    }

    static Map<String, String> labelled(Pod pod, Map<String, String> labels) {
        Map<String, String> more = new HashMap<>(labels);
        more.put(LABEL, workloadOf(pod));
        return more;
    }

    static List<Preference> spread(Pod pod, List<Preference> own) {
        Selector siblings = Selector.label(LABEL, workloadOf(pod));
        List<Preference> preferences = new ArrayList<>();
        for (Preference preference : own) {
            if (preference instanceof ForNodes wish) {
                preferences.add(new ForNodes(wish.nodes(), OWN_WEIGHT * wish.weight()));
            } else if (preference instanceof ForTasks wish) {
                preferences.add(new ForTasks(wish.tasks(), wish.topologyKey(), OWN_WEIGHT * wish.weight()));
            }
        }
        preferences.add(new ForTasks(siblings, NodeSelector.NAME, own.isEmpty() ? -2 : -1));
        // A zone holds so many replicas that their sum would outweigh any preference.
        if (own.isEmpty()) {
            preferences.add(new ForTasks(siblings, ZONE, -1));
        }
        return preferences;
    }

    private static String workloadOf(Pod pod) {
        return pod.metadata().namespace() + "/" + pod.metadata().controller();
    }
}
