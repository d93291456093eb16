package dev.dunlin.console.dashboard;

import dev.dunlin.console.snapshot.NodeView;
import dev.dunlin.engine.cluster.Amounts;
import dev.dunlin.engine.why.HostVocabulary;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * How one resource of some nodes is taken up.
 *
 * @param reserved free, but kept for waiting work
 */
record UtilisationBar(String resource, long capacity, long used, long reserved, long stranded) {
    static UtilisationBar of(String resource, List<NodeView> nodes, Reservations reservations) {
        return new UtilisationBar(
                resource,
                sum(resource, nodes, NodeView::capacity),
                sum(resource, nodes, NodeView::used),
                nodes.stream()
                        .mapToLong(node -> reservations.idleOn(node, resource))
                        .reduce(0, Amounts::sum),
                sum(resource, nodes, NodeView::stranded));
    }

    static List<UtilisationBar> of(List<NodeView> nodes, Reservations reservations, HostVocabulary vocabulary) {
        return PageFormats.resourcesToShow(nodes, vocabulary).stream()
                .map(resource -> of(resource, nodes, reservations))
                .toList();
    }

    int usedPercent() {
        return PageFormats.percent(used, capacity);
    }

    int reservedPercent() {
        return Math.min(100 - usedPercent(), PageFormats.percent(reserved, capacity));
    }

    int strandedPercent() {
        return Math.min(100 - usedPercent() - reservedPercent(), PageFormats.percent(stranded, capacity));
    }

    /** The CSS variables that size a bar or shade a heat map's cell. */
    String style() {
        return "--u:" + usedPercent() + (reserved == 0 ? "" : "%;--r:" + reservedPercent()) + "%;--s:"
                + strandedPercent() + "%";
    }

    String usedOfAll() {
        return PageFormats.amount(resource, used) + " of " + PageFormats.amount(resource, capacity);
    }

    private static long sum(String resource, List<NodeView> nodes, Function<NodeView, Map<String, Long>> part) {
        return nodes.stream()
                .mapToLong(node -> part.apply(node).getOrDefault(resource, 0L))
                .reduce(0, Amounts::sum);
    }
}
