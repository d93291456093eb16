package dev.dunlin.console.dashboard;

import dev.dunlin.console.snapshot.ClusterSnapshot;
import dev.dunlin.console.snapshot.NodeView;
import dev.dunlin.engine.cluster.Resources;
import dev.dunlin.engine.why.HostVocabulary;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * The heat map of one resource.
 *
 * @param worst the nodes that strand the most of it
 */
record NodesPage(
        List<String> resources,
        String resource,
        List<Group> groups,
        List<NodeView> worst,
        int cells,
        Reservations reservations) {
    private static final int WORST = 8;
    private static final int MOST_NAMED = 150;
    private static final int MOST_MEDIUM = 800;
    private static final String ZONE = "topology.kubernetes.io/zone";

    /** The nodes of one partition that have the resource. */
    record Group(String partition, UtilisationBar bar, int nodes, List<Rack> racks) {}

    /** Those of them in one rack. The title is empty if the cluster has no racks. */
    record Rack(String title, List<NodeView> nodes) {}

    static NodesPage of(ClusterSnapshot snapshot, HostVocabulary vocabulary, String asked) {
        List<String> resources = PageFormats.resourcesToShow(snapshot.nodes(), vocabulary);
        String resource = resources.contains(asked) ? asked : Resources.CPU;
        Reservations reservations = Reservations.of(snapshot);
        List<NodeView> having = snapshot.nodes().stream()
                .filter(node -> node.capacity().containsKey(resource))
                .toList();
        String label = rackLabel(snapshot);
        List<Group> groups = having.stream()
                .collect(Collectors.groupingBy(NodeView::partition, TreeMap::new, Collectors.toList()))
                .entrySet()
                .stream()
                .map(partition -> new Group(
                        partition.getKey(),
                        UtilisationBar.of(resource, partition.getValue(), reservations),
                        partition.getValue().size(),
                        racksOf(partition.getValue(), label)))
                .toList();
        List<NodeView> worst = having.stream()
                .filter(node -> node.stranded().containsKey(resource))
                .sorted(Comparator.comparingLong(node -> -node.stranded().getOrDefault(resource, 0L)))
                .limit(WORST)
                .toList();
        return new NodesPage(resources, resource, groups, worst, having.size(), reservations);
    }

    /** The fewer the nodes, the larger their cells. Large ones are named. */
    String size() {
        return cells <= MOST_NAMED ? "large" : cells <= MOST_MEDIUM ? "medium" : "small";
    }

    UtilisationBar barOf(String ofResource, NodeView node) {
        return UtilisationBar.of(ofResource, List.of(node), reservations);
    }

    String label(NodeView node, UtilisationBar bar) {
        return node.name() + ": " + bar.usedOfAll() + " used"
                + (bar.reserved() == 0 ? "" : ", " + PageFormats.amount(resource, bar.reserved()) + " reserved")
                + (bar.stranded() == 0 ? "" : ", " + PageFormats.amount(resource, bar.stranded()) + " stranded")
                + (node.taints().isEmpty() ? "" : "; " + String.join(", ", node.taints()));
    }

    /** The policy's narrowest level; or else a label that is called rack; or else the zone; or empty. */
    private static String rackLabel(ClusterSnapshot snapshot) {
        List<String> levels = snapshot.state().policy().topology();
        if (!levels.isEmpty()) {
            return levels.get(levels.size() - 1);
        }
        return snapshot.nodes().stream()
                .flatMap(node -> node.attributes().keySet().stream())
                .filter(key -> key.equals("rack") || key.endsWith("/rack") || key.equals(ZONE))
                .min(Comparator.comparing((String key) -> key.equals(ZONE)).thenComparing(Comparator.naturalOrder()))
                .orElse("");
    }

    private static List<Rack> racksOf(List<NodeView> nodes, String label) {
        Map<String, List<NodeView>> racks = nodes.stream()
                .collect(Collectors.groupingBy(
                        node -> node.attributes().getOrDefault(label, ""),
                        () -> new TreeMap<>(NodeView.ORDER),
                        Collectors.toList()));
        String unnamed = racks.size() == 1 ? "" : "No " + label.substring(label.lastIndexOf('/') + 1);
        return racks.entrySet().stream()
                .map(rack -> new Rack(rack.getKey().isEmpty() ? unnamed : rack.getKey(), rack.getValue()))
                .toList();
    }
}
