package dev.dunlin.console.dashboard;

import dev.dunlin.console.host.TaskRow;
import dev.dunlin.console.host.Viewer;
import dev.dunlin.console.snapshot.ClusterSnapshot;
import dev.dunlin.console.snapshot.NodeView;
import dev.dunlin.console.snapshot.Page;
import dev.dunlin.console.snapshot.TaskSearch;
import dev.dunlin.engine.cluster.Amounts;
import dev.dunlin.engine.why.HostVocabulary;
import dev.dunlin.runtime.input.Field;
import io.javalin.http.NotFoundResponse;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * One node, which for a pool is its machine.
 *
 * @param held by owner and then by resource
 */
record NodePage(
        NodeView node,
        List<UtilisationBar> bars,
        Map<String, Map<String, Long>> held,
        Reservations reservations,
        Page<TaskRow> tasks) {
    private static final int ROWS = 100;

    static NodePage of(ClusterSnapshot snapshot, Viewer viewer, HostVocabulary vocabulary, String name) {
        NodeView node = snapshot.nodes().stream()
                .filter(known -> known.name().equals(name))
                .findFirst()
                .orElseThrow(() -> new NotFoundResponse("there is no node " + Field.quote(name)));
        TaskSearch running = new TaskSearch("", TaskRow.RUNNING, "", name);
        Map<String, Map<String, Long>> held = new TreeMap<>();
        running.filter(snapshot.rows())
                .forEach(row -> row.request()
                        .forEach((resource, amount) -> held.computeIfAbsent(row.owner(), unused -> new TreeMap<>())
                                .merge(resource, amount, Amounts::sum)));
        Reservations reservations =
                new Reservations(snapshot, reserved -> reserved.room().containsKey(name));
        return new NodePage(
                node,
                UtilisationBar.of(List.of(node), reservations, vocabulary),
                held,
                reservations,
                running.page(snapshot, viewer, "", ROWS));
    }

    /** An owner's part of one of the node's resources. */
    UtilisationBar partOf(String owner, UtilisationBar whole) {
        return new UtilisationBar(
                whole.resource(),
                whole.capacity(),
                held.getOrDefault(owner, Map.of()).getOrDefault(whole.resource(), 0L),
                0,
                0);
    }
}
