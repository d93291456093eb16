package dev.dunlin.engine.constraints;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The existing volumes that would satisfy a claim, best first. Claims that ask for the same should share one instance,
 * since the list may be as long as the cluster is large.
 */
public record VolumeChoices(List<Volume> volumes) {
    public static final VolumeChoices NONE = new VolumeChoices(List.of());

    /** A volume and the nodes that can reach it. */
    public record Volume(String name, NodeSelector nodes) {}

    public VolumeChoices {
        volumes = List.copyOf(volumes);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return this == other || (other instanceof VolumeChoices choices && volumes.equals(choices.volumes));
    }

    /** Takes constant time, so that interning a shape does not cost a pass over the cluster's volumes. */
    @Override
    public int hashCode() {
        return volumes.isEmpty() ? 0 : 31 * volumes.size() + volumes.get(0).hashCode();
    }
}
