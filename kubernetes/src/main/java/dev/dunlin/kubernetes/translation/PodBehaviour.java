package dev.dunlin.kubernetes.translation;

import dev.dunlin.engine.cluster.Resources;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.reasons.Reason;
import dev.dunlin.engine.why.HostBehaviour;
import dev.dunlin.engine.why.HostVocabulary;
import dev.dunlin.engine.why.Remedy;
import dev.dunlin.kubernetes.objects.SchedulingAnnotations;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Reads what controllers and admission do to a pod from its task alone, so that it holds for a journal too. */
public final class PodBehaviour implements HostBehaviour {
    public static final HostVocabulary VOCABULARY = new HostVocabulary(
            "pod",
            "remove the scheduling gates of",
            EnumSet.allOf(Remedy.Kind.class),
            Set.of("node.kubernetes.io/", "dunlin.dev/"),
            Set.of("pods"),
            Resources.NONE,
            new PodBehaviour());

    private static final String OVERHEAD = "<overhead of> ";

    /** Notes a pod's overhead among its task's labels, under keys that no selector can name. */
    static Map<String, String> labelled(Map<String, String> labels, Resources overhead) {
        if (overhead.amounts().isEmpty()) {
            return labels;
        }
        Map<String, String> more = new HashMap<>(labels);
        overhead.amounts().forEach((resource, amount) -> more.put(OVERHEAD + resource, amount.toString()));
        return more;
    }

    /** A DaemonSet's pods share a template too, but never a node. */
    @Override
    public boolean hasTemplate(Task task) {
        return !PodJobs.isOfABarePod(task.job()) && !task.is(Task.Mark.DAEMON);
    }

    @Override
    public boolean comesBack(Task task) {
        return !PodJobs.isOfABarePod(task.job());
    }

    @Override
    public Optional<String> likelyCause(Task task, Reason reason) {
        return reason instanceof Reason.GangIncomplete
                        && DefaultSpread.controllerOf(task.shape()).startsWith("StatefulSet/")
                ? Optional.of(
                        "a StatefulSet makes its next pod only when the last is ready, so its gang can never start "
                                + "without podManagementPolicy: Parallel")
                : Optional.empty();
    }

    @Override
    public long overheadOf(Task task, String resource) {
        return Long.parseLong(task.shape().labels().getOrDefault(OVERHEAD + resource, "0"));
    }

    @Override
    public String whyImmovable() {
        return "only replicas without local data move, unless " + SchedulingAnnotations.MOVABLE + " says otherwise";
    }
}
