package dev.dunlin.engine.fit;

import dev.dunlin.engine.constraints.NodeSelector;
import dev.dunlin.engine.constraints.VolumeChoices;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A claim's choices, arranged by the nodes that can reach them. */
final class ReachableVolumes {
    /** The volumes, best first, that exactly these nodes reach. */
    private record Site(NodeSet nodes, IntArrayList ranks) {}

    private final VolumeChoices choices;
    private final Map<String, NodeSet> nodesByVolume = new HashMap<>();
    private final Int2ObjectOpenHashMap<List<Site>> sitesByNode = new Int2ObjectOpenHashMap<>();

    ReachableVolumes(VolumeChoices choices, NodeIndex index) {
        this.choices = choices;
        Map<NodeSelector, Site> sites = new HashMap<>();
        for (int rank = 0; rank < choices.volumes().size(); rank++) {
            VolumeChoices.Volume volume = choices.volumes().get(rank);
            Site site =
                    sites.computeIfAbsent(volume.nodes(), nodes -> new Site(index.select(nodes), new IntArrayList()));
            site.ranks().add(rank);
            nodesByVolume.put(volume.name(), site.nodes());
        }
        for (Site site : sites.values()) {
            site.nodes()
                    .forEach(node -> sitesByNode
                            .computeIfAbsent(node, unused -> new ArrayList<>())
                            .add(site));
        }
    }

    boolean reaches(int node, String volume) {
        return nodesByVolume.getOrDefault(volume, NodeSet.EMPTY).contains(node);
    }

    /** The best free volume that the node reaches, if there is one. */
    @Nullable
    String best(int node, Predicate<String> isFree) {
        int best = choices.volumes().size();
        for (Site site : sitesByNode.getOrDefault(node, List.of())) {
            for (int index = 0; index < site.ranks().size() && site.ranks().getInt(index) < best; index++) {
                if (isFree.test(name(site.ranks().getInt(index)))) {
                    best = site.ranks().getInt(index);
                }
            }
        }
        return best < choices.volumes().size() ? name(best) : null;
    }

    private String name(int rank) {
        return choices.volumes().get(rank).name();
    }
}
