package dev.dunlin.pool.api;

import dev.dunlin.console.host.TaskGraph;
import dev.dunlin.console.host.TaskRecords;
import dev.dunlin.console.host.TaskRow;
import dev.dunlin.engine.text.Phrases;
import dev.dunlin.engine.text.Spelling;
import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.jobs.JobState;
import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.pool.store.JobRecords;
import dev.dunlin.pool.workflow.WorkflowForecast;
import dev.dunlin.pool.workflow.WorkflowView;
import dev.dunlin.runtime.input.Field;
import dev.dunlin.runtime.input.InputException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A workflow, or a node of one, for the console and for {@code why}. */
final class WorkflowDetails {
    private static final int WIDEST_ROW = 8;
    private static final int MOST_ROWS = 60;
    private static final int MOST_ARROWS = 2_000;
    private static final int MOST_NAMED = 3;

    private final PoolJob own;
    private final WorkflowView view;

    /** The states of the submissions that have not finished. */
    private final Map<Long, JobState> states = new HashMap<>();

    WorkflowDetails(PoolJob own, JobRecords records, boolean hidden) {
        this.own = own;
        WorkflowView whole = WorkflowView.of(own, records);
        view = hidden ? redacted(whole) : whole;
        for (WorkflowView.Node node : view.nodes()) {
            Long number = node.submission();
            if (number != null && node.state().equals(WorkflowView.SUBMITTED)) {
                Set<JobState> all = records.count(List.of(JobId.whole(number))).keySet();
                Stream.of(JobState.HELD, JobState.RUNNING, JobState.WAITING)
                        .filter(all::contains)
                        .findFirst()
                        .ifPresent(state -> states.put(number, state));
            }
        }
    }

    /** As other users see it: why a node failed may name its files. */
    static WorkflowView redacted(WorkflowView view) {
        return new WorkflowView(
                view.id(),
                view.nodes().stream()
                        .map(node -> node.state().equals(WorkflowView.FAILED)
                                ? new WorkflowView.Node(
                                        node.name(),
                                        node.index(),
                                        node.level(),
                                        node.state(),
                                        node.submission(),
                                        node.retry(),
                                        PoolJob.publicReason(node.reason()))
                                : node)
                        .toList(),
                view.edges());
    }

    WorkflowView.Node node(String name) {
        return view.nodes().stream()
                .filter(node -> node.name().equals(name))
                .findFirst()
                .orElseThrow(() -> new InputException("the workflow " + view.id() + " has no node " + Field.quote(name)
                        + Spelling.nearest(
                                        name,
                                        view.nodes().stream()
                                                .map(WorkflowView.Node::name)
                                                .toList())
                                .map(near -> "; did you mean " + near + "?")
                                .orElse("")));
    }

    /** For a node that has no job. */
    TaskRecords.TaskDetails of(WorkflowView.Node node) {
        String id = WorkflowForecast.taskOf(view.id().submission(), node.name());
        boolean isToCome =
                node.state().equals(WorkflowView.BLOCKED) || node.state().equals(WorkflowView.READY);
        String message = isToCome
                ? node.reason()
                : "it " + (node.state().equals(WorkflowView.NOT_RUN) ? "was not run" : "is " + node.state())
                        + (node.reason().isEmpty() ? "" : ": " + node.reason());
        TaskRow row = new TaskRow(
                id,
                "",
                isToCome ? TaskRow.WAITING : node.state(),
                own.submission().owner(),
                own.status().route().path(),
                Map.of(),
                null,
                own.submission().submitted(),
                message);
        return new TaskRecords.TaskDetails(
                row,
                Map.of(),
                List.of(),
                isToCome ? null : new TaskRecords.Ending(message, List.of()),
                List.of(),
                List.of(),
                List.of(),
                new TaskRecords.Outlook(TaskRecords.Outlook.NODE, message, isToCome ? id : null),
                null);
    }

    /** Null once it has ended. */
    TaskRecords.@Nullable Outlook outlook(Optional<String> blocker) {
        if (own.state().isFinal()) {
            return null;
        }
        String progress = WorkflowView.inWords(
                view.count(WorkflowView.DONE),
                view.count(WorkflowView.FAILED),
                view.nodes().size());
        String pause = own.state() == JobState.HELD
                ? "; it is on hold, and 'dunlin release " + view.id() + "' lets it go on"
                : own.state() == JobState.WAITING
                        ? blocker.map(why -> "; " + why).orElse("")
                        : "";
        return new TaskRecords.Outlook(
                TaskRecords.Outlook.WORKFLOW,
                progress + pause,
                own.state() == JobState.RUNNING ? own.id().toString() : null);
    }

    /** A line for the nodes in each state other than done. */
    List<String> notes() {
        List<String> notes = new ArrayList<>();
        view.nodes().stream()
                .filter(node -> !node.state().equals(WorkflowView.DONE))
                .collect(Collectors.groupingBy(
                        this::stateOf,
                        LinkedHashMap::new,
                        Collectors.mapping(WorkflowView.Node::name, Collectors.toList())))
                .forEach((state, names) ->
                        notes.add((state.equals(WorkflowView.BLOCKED) ? "waiting for their parents" : state) + ": "
                                + Phrases.names(names)));
        view.nodes().stream()
                .filter(node ->
                        node.state().equals(WorkflowView.FAILED) && !own.state().isFinal())
                .limit(MOST_NAMED)
                .forEach(node -> notes.add("the node " + node.name() + " failed (" + node.reason() + ")"));
        notes.add("'dunlin why " + view.id() + ":NODE' explains a node"
                + (own.state() == JobState.FAILED
                        ? ", and 'dunlin retry " + view.id()
                                + "' runs those that are not done; after a change to the DAG file, submit that again instead"
                        : ""));
        return notes;
    }

    TaskGraph graph() {
        NavigableMap<Integer, List<WorkflowView.Node>> levels = view.nodes().stream()
                .collect(Collectors.groupingBy(WorkflowView.Node::level, TreeMap::new, Collectors.toList()));
        int open = view.nodes().stream()
                .filter(node -> !node.state().equals(WorkflowView.DONE))
                .mapToInt(WorkflowView.Node::level)
                .min()
                .orElse(0);
        int first = Math.max(0, Math.min(open - 1, levels.size() - MOST_ROWS));
        List<TaskGraph.Box> boxes = new ArrayList<>();
        Map<Integer, Integer> boxOf = new HashMap<>();
        levels.subMap(first, first + MOST_ROWS)
                .forEach((level, nodes) -> nodes.stream()
                        .collect(Collectors.groupingBy(
                                node -> nodes.size() > WIDEST_ROW ? stateOf(node) : node.name(),
                                LinkedHashMap::new,
                                Collectors.toList()))
                        .values()
                        .forEach(group -> {
                            WorkflowView.Node one = group.get(0);
                            group.forEach(node -> boxOf.put(node.index(), boxes.size()));
                            boxes.add(
                                    group.size() > 1
                                            ? new TaskGraph.Box(
                                                    Phrases.groupedCount(group.size(), "node"),
                                                    level - first,
                                                    stateOf(one),
                                                    null)
                                            : new TaskGraph.Box(
                                                    one.name(),
                                                    level - first,
                                                    stateOf(one),
                                                    WorkflowForecast.taskOf(
                                                            view.id().submission(), one.name())));
                        }));
        Function<List<Integer>, List<Integer>> shown = side -> side.stream()
                .map(boxOf::get)
                .filter(Objects::nonNull)
                .distinct()
                .toList();
        List<TaskGraph.Arrow> arrows = view.edges().stream()
                .flatMap(edge -> {
                    List<Integer> children = shown.apply(edge.children());
                    return shown.apply(edge.parents()).stream()
                            .flatMap(from -> children.stream().map(to -> new TaskGraph.Arrow(from, to)));
                })
                .distinct()
                .limit(MOST_ARROWS)
                .toList();
        return new TaskGraph(
                boxes,
                arrows,
                levels.size() <= MOST_ROWS
                        ? ""
                        : "Levels " + (first + 1) + " to " + (first + MOST_ROWS) + " of " + levels.size() + ".");
    }

    private String stateOf(WorkflowView.Node node) {
        JobState state = states.get(node.submission());
        return state == null ? node.state() : state.word();
    }
}
