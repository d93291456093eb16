package dev.dunlin.kubernetes.objects;

import dev.dunlin.runtime.input.Field;
import java.util.function.Consumer;

/** A pod that is in the input or that a workload would make. */
public record Pod(Metadata metadata, PodSpec spec, boolean finished) {
    public static Pod read(Field pod, Metadata metadata, Consumer<String> unknownField) {
        String phase = pod.get("status").get("phase").oneOf("Pending", "Running", "Succeeded", "Failed", "Unknown");
        return new Pod(metadata, PodSpec.read(pod, unknownField), phase.equals("Succeeded") || phase.equals("Failed"));
    }

    public boolean isBound() {
        return !spec.nodeName().isEmpty();
    }

    /** Whether it holds a node's resources or wants to. */
    public boolean isLive() {
        return !finished && (isBound() || !metadata.terminating());
    }

    /** A DaemonSet's pod, or the mirror of a static one. */
    public boolean isDaemon() {
        return metadata.controller().startsWith("DaemonSet/")
                || metadata.controller().startsWith("Node/");
    }
}
