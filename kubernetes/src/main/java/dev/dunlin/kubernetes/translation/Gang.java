package dev.dunlin.kubernetes.translation;

import static java.util.Objects.requireNonNull;

import dev.dunlin.engine.cluster.Job;
import dev.dunlin.engine.cluster.Owner;
import dev.dunlin.engine.constraints.Constraint.Blocked;
import dev.dunlin.kubernetes.objects.Cluster;
import dev.dunlin.kubernetes.objects.Pod;
import dev.dunlin.kubernetes.objects.PodGroup;
import dev.dunlin.kubernetes.objects.Sharing;
import dev.dunlin.runtime.input.Field;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the pods that name one gang add up to. */
sealed interface Gang {
    /** Its members agree. */
    record Sound(Job job) implements Gang {}

    /** Nobody can tell what it needs, so none of its members starts. */
    record Faulty(Blocked obstacle) implements Gang {}

    /**
     * Empty if all its pods have ended or are shutting down.
     *
     * @param id {@code namespace/name}
     */
    static Optional<Gang> of(String id, List<Pod> pods, Cluster cluster) {
        PodGroup podGroup = cluster.podGroups.get(id);
        List<Pod> members = pods.stream()
                .filter(pod -> pod.isLive() && !pod.metadata().terminating())
                .toList();
        if (members.isEmpty()) {
            return Optional.empty();
        }
        Optional<String> fault = fault(members, podGroup);
        if (fault.isPresent()) {
            return Optional.of(new Faulty(PodTasks.invalid("gang " + id + ": " + fault.get())));
        }
        int size = size(members.get(0), podGroup);
        return Optional.of(
                size == 0
                        ? new Faulty(PodShapes.missing("PodGroup " + id, cluster))
                        : new Sound(job(members.get(0), size - succeeded(pods, members, size))));
    }

    private static Optional<String> fault(List<Pod> members, @Nullable PodGroup podGroup) {
        for (Pod pod : members) {
            List<String> faults = pod.spec().sharing().faults();
            if (!faults.isEmpty()) {
                return Optional.of(name(pod) + ": " + faults.get(0));
            }
            if (membership(pod).inPodGroup() && podGroup != null && podGroup.minimum() != size(pod, podGroup)) {
                return Optional.of(name(pod) + ": " + Sharing.GANG_SIZE + " is not the PodGroup's minMember, "
                        + podGroup.minimum());
            }
        }
        return disagreement(
                        members, "size", pod -> size(pod, podGroup) == 0 ? "" : Integer.toString(size(pod, podGroup)))
                .or(() -> disagreement(
                        members, Sharing.QUEUE, pod -> pod.spec().sharing().queue()))
                .or(() -> disagreement(
                        members, Sharing.GANG_TOPOLOGY, pod -> membership(pod).topologyKey()));
    }

    /** Zero if it is not known. */
    private static int size(Pod member, @Nullable PodGroup podGroup) {
        int own = membership(member).size();
        return own == 0 && podGroup != null ? podGroup.minimum() : own;
    }

    private static Job job(Pod member, int stillNeeded) {
        String namespace = member.metadata().namespace();
        return Job.of(namespace + "/Gang/" + membership(member).name(), Owner.namespace(namespace))
                .inQueue(member.spec().sharing().queue())
                .asGang(Math.max(1, stillNeeded), membership(member).topologyKey());
    }

    /** Whole gangs under controllers with no member left are earlier runs of the same name, as a CronJob leaves. */
    private static int succeeded(List<Pod> pods, List<Pod> members, int size) {
        Set<String> controllers =
                members.stream().map(pod -> pod.metadata().controller()).collect(Collectors.toSet());
        int own = 0;
        int foreign = 0;
        for (Pod pod : pods) {
            if (pod.status().succeeded() && controllers.contains(pod.metadata().controller())) {
                own++;
            } else if (pod.status().succeeded()) {
                foreign++;
            }
        }
        return own + foreign % size;
    }

    private static Optional<String> disagreement(List<Pod> members, String subject, Function<Pod, String> valueOf) {
        Pod first = members.get(0);
        return members.stream()
                .filter(pod -> !valueOf.apply(pod).equals(valueOf.apply(first)))
                .findFirst()
                .map(other -> Stream.of(first, other)
                        .map(pod -> name(pod) + " has "
                                + (valueOf.apply(pod).isEmpty() ? "none" : Field.quote(valueOf.apply(pod))))
                        .collect(Collectors.joining(" and ", "its pods differ in " + subject + ": ", "")));
    }

    private static Sharing.Membership membership(Pod member) {
        return requireNonNull(member.spec().sharing().gang());
    }

    private static String name(Pod pod) {
        return pod.metadata().name();
    }
}
