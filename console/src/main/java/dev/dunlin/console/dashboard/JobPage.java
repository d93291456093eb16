package dev.dunlin.console.dashboard;

import dev.dunlin.console.host.Host;
import dev.dunlin.console.host.TaskEvent;
import dev.dunlin.console.host.TaskRecords;
import dev.dunlin.console.host.TaskRow;
import dev.dunlin.console.host.Viewer;
import dev.dunlin.console.snapshot.Activity;
import dev.dunlin.console.snapshot.ClusterSnapshot;
import dev.dunlin.console.snapshot.SnapshotProvider;
import dev.dunlin.engine.Snapshot;
import dev.dunlin.engine.cluster.InternalState;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.text.Phrases;
import dev.dunlin.runtime.input.Field;
import io.javalin.http.NotFoundResponse;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One task's page.
 *
 * @param events its timeline, the oldest first
 * @param actions those that the viewer may take
 */
record JobPage(
        TaskRow row,
        Map<String, String> facts,
        List<TaskEvent> events,
        TaskRecords.@Nullable Ending ending,
        List<TaskRecords.Tail> output,
        List<TaskRecords.Action> actions,
        @Nullable GraphDrawing graph) {
    private static final int MOST_EVENTS = 100;

    static JobPage of(Host host, SnapshotProvider snapshots, Activity activity, String id, Viewer viewer) {
        TaskRecords records = host.records();
        TaskRecords.TaskDetails dossier = (records == null
                        ? fromEngine(host, snapshots, activity, host.taskOf(id))
                        : records.details(id, viewer))
                .orElseThrow(() -> new NotFoundResponse(
                        "this scheduler knows no " + host.profile().vocabulary().noun() + " " + Field.quote(id)));
        List<TaskEvent> seen = activity.of(dossier.row().id());
        // The host's own record fills in what has been forgotten, or happened before this process began.
        List<TaskEvent> events = Stream.concat(
                        dossier.events().stream()
                                .filter(own -> seen.stream().noneMatch(noted -> noted.kind() == own.kind())),
                        seen.stream().skip(Math.max(0, seen.size() - MOST_EVENTS)))
                .sorted(Comparator.comparing(TaskEvent::time))
                .toList();
        boolean mayAct =
                viewer.administrator() || viewer.user().equals(dossier.row().owner());
        return new JobPage(
                dossier.row(),
                dossier.facts(),
                events,
                dossier.ending(),
                // A workflow and its nodes have no output of their own.
                records == null || dossier.outlook() != null || dossier.graph() != null
                        ? List.of()
                        : records.output(dossier.row().id(), viewer),
                mayAct ? dossier.actions() : List.of(),
                dossier.graph() == null ? null : GraphDrawing.of(dossier.graph()));
    }

    boolean waits() {
        return ending == null && (graph != null || !row.state().equals(TaskRow.RUNNING));
    }

    private static Optional<TaskRecords.TaskDetails> fromEngine(
            Host host, SnapshotProvider snapshots, Activity activity, String id) {
        ClusterSnapshot snapshot = snapshots.recent();
        Optional<TaskRecords.TaskDetails> known = snapshot.rows().stream()
                .filter(row -> row.id().equals(id))
                .findFirst()
                .map(row -> dossierOf(
                        row,
                        snapshot.state(),
                        snapshots.tryOnLoop(engine -> host.submitted(id)).flatMap(time -> time)));
        if (known.isPresent() || activity.of(id).isEmpty()) {
            return known;
        }
        TaskRow gone = new TaskRow(id, "", "ended", "", "", Map.of(), null, null, null);
        return Optional.of(new TaskRecords.TaskDetails(
                gone, Map.of(), List.of(), new TaskRecords.Ending("it has ended", List.of())));
    }

    private static TaskRecords.TaskDetails dossierOf(TaskRow row, Snapshot state, Optional<Instant> submitted) {
        Task task = state.tasks().stream()
                .filter(known -> known.id().equals(row.id()))
                .findFirst()
                .orElseThrow();
        InternalState.TaskTimes times = state.memory().times().get(state.tasks().indexOf(task));
        Map<String, String> facts = new LinkedHashMap<>();
        facts.put("Priority", Integer.toString(task.priority()));
        Optional.ofNullable(task.duration()).ifPresent(span -> facts.put("Duration", Phrases.roughly(span)));
        Optional.ofNullable(task.job().gang()).ifPresent(gang -> facts.put("Gang size", "at least " + gang.minimum()));
        if (!task.shape().labels().isEmpty()) {
            facts.put(
                    "Labels",
                    new TreeMap<>(task.shape().labels())
                            .entrySet().stream().map(Object::toString).collect(Collectors.joining(", ")));
        }
        List<TaskEvent> events = new ArrayList<>();
        boolean runs = row.state().equals(TaskRow.RUNNING);
        Instant started = runs ? row.since() : null;
        // The engine is not told when a task that it finds running was submitted.
        submitted
                .or(() -> Optional.ofNullable(times.submitted())
                        .filter(time -> !runs || (started != null && time.isBefore(started))))
                .ifPresent(time -> events.add(new TaskEvent(time, TaskEvent.Kind.SUBMITTED, "Submitted", null)));
        if (started != null) {
            events.add(new TaskEvent(started, TaskEvent.Kind.STARTED, "Started on " + row.node(), null));
        }
        return new TaskRecords.TaskDetails(row, facts, events, null);
    }
}
