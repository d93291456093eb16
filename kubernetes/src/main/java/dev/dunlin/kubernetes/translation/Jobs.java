package dev.dunlin.kubernetes.translation;

import dev.dunlin.engine.cluster.Job;
import dev.dunlin.engine.cluster.Owner;
import dev.dunlin.engine.constraints.Constraint.Blocked;
import dev.dunlin.kubernetes.objects.Cluster;
import dev.dunlin.kubernetes.objects.Metadata;
import dev.dunlin.kubernetes.objects.Pod;
import dev.dunlin.kubernetes.objects.Sharing;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Sorts pods into jobs: a gang, or else the pods of one controller and queue, or else a pod alone. */
final class Jobs {
    private final Map<String, Gang> gangs = new HashMap<>();
    private final Map<String, Job> others = new HashMap<>();
    private final Map<String, Owner> owners = new HashMap<>();

    Jobs(Cluster cluster) {
        Map<String, List<Pod>> members = new HashMap<>();
        for (Pod pod : cluster.pods.values()) {
            String gang = gangId(pod);
            if (gang != null) {
                members.computeIfAbsent(gang, unused -> new ArrayList<>()).add(pod);
            }
        }
        members.forEach(
                (id, pods) -> Gang.of(id, pods, cluster.podGroups.get(id)).ifPresent(gang -> gangs.put(id, gang)));
    }

    Job of(Pod pod) {
        if (gangOf(pod) instanceof Gang.Sound gang) {
            return gang.job();
        }
        Metadata metadata = pod.metadata();
        String queue = pod.spec().sharing().queue();
        String id = metadata.namespace() + "/"
                + (metadata.controller().isEmpty() ? "Pod/" + metadata.name() : metadata.controller())
                + (queue.isEmpty() ? "" : "@" + queue);
        return others.computeIfAbsent(
                id,
                unused -> Job.of(id, owners.computeIfAbsent(metadata.namespace(), Owner::namespace))
                        .inQueue(queue));
    }

    /** What keeps every member of a pod's gang from starting. */
    Optional<Blocked> obstacle(Pod pod) {
        return gangOf(pod) instanceof Gang.Faulty gang ? Optional.of(gang.obstacle()) : Optional.empty();
    }

    /** A pod that is shutting down must not make up the minimum of the gang that replaces it. */
    private @Nullable Gang gangOf(Pod pod) {
        return pod.metadata().terminating() ? null : gangs.get(gangId(pod));
    }

    private static @Nullable String gangId(Pod pod) {
        Sharing.Membership gang = pod.spec().sharing().gang();
        return gang == null ? null : pod.metadata().namespace() + "/" + gang.name();
    }
}
