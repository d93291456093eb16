package dev.dunlin.console.dashboard;

import dev.dunlin.console.host.TaskRow;
import dev.dunlin.console.host.Viewer;
import dev.dunlin.console.snapshot.ClusterSnapshot;
import dev.dunlin.console.snapshot.NodeView;
import dev.dunlin.console.snapshot.Page;
import dev.dunlin.console.snapshot.TaskSearch;
import dev.dunlin.engine.why.HostVocabulary;
import dev.dunlin.runtime.input.Field;
import io.javalin.http.NotFoundResponse;
import java.util.List;

record NodePage(NodeView node, List<UtilisationBar> bars, Page<TaskRow> tasks) {
    private static final int ROWS = 100;

    static NodePage of(ClusterSnapshot snapshot, Viewer viewer, HostVocabulary vocabulary, String name) {
        NodeView node = snapshot.nodes().stream()
                .filter(known -> known.name().equals(name))
                .findFirst()
                .orElseThrow(() -> new NotFoundResponse("there is no node " + Field.quote(name)));
        return new NodePage(
                node,
                UtilisationBar.of(List.of(node), vocabulary),
                new TaskSearch("", TaskRow.RUNNING, "", name).page(snapshot, viewer, "", ROWS));
    }
}
