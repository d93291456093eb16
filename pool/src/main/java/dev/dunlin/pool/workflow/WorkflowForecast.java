package dev.dunlin.pool.workflow;

import static java.util.Objects.requireNonNull;

import dev.dunlin.engine.Engine;
import dev.dunlin.engine.Event;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.why.DependentTasks;
import dev.dunlin.pool.jobs.JobSpec;
import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.pool.jobs.Workflow;
import dev.dunlin.pool.jobs.WorkflowStep;
import dev.dunlin.pool.store.JobRecords;
import dev.dunlin.pool.translation.TaskTranslator;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Describes the nodes that a workflow has yet to submit, for the engine's estimates. A last task, which has the id of
 * the workflow's own job, starts when the workflow ends. Every node is taken to succeed, and scripts to take no time.
 */
public final class WorkflowForecast {
    /** Of a node with more jobs, the rest are left out. */
    private static final int MOST_JOBS = 1_000;

    private final PoolJob own;
    private final WorkflowProgress progress;
    private final TaskTranslator translator;
    private final Engine engine;

    /** By node, the tasks whose ends are its end. */
    private final Map<Integer, List<String>> tasks = new HashMap<>();

    private final IdentityHashMap<Set<String>, List<Event.TaskSubmitted>> groups = new IdentityHashMap<>();

    private WorkflowForecast(PoolJob own, JobRecords records, TaskTranslator translator, Engine engine) {
        this.own = own;
        this.translator = translator;
        this.engine = engine;
        progress = WorkflowProgress.replay(own, records);
    }

    /**
     * Describes a workflow's unfinished nodes as tasks.
     *
     * @param engine a copy, which gets the tasks that wait for no other
     */
    public static List<DependentTasks> of(
            PoolJob own, List<PoolJob> unfinished, JobRecords records, TaskTranslator translator, Engine engine) {
        return new WorkflowForecast(own, records, translator, engine)
                .describe(unfinished.stream()
                        .filter(job -> job.submission().step() != null)
                        .collect(Collectors.groupingBy(
                                job -> job.id().submission(),
                                Collectors.mapping(job -> job.id().toString(), Collectors.toList()))));
    }

    /** The id under which a node's first job is described. */
    public static String taskOf(long workflow, String node) {
        return workflow + ":" + node;
    }

    private List<DependentTasks> describe(Map<Long, List<String>> submitted) {
        Map<String, List<Integer>> turns = new HashMap<>();
        progress.active().stream()
                .filter(node -> node.part == WorkflowStep.Part.JOB && node.submission > 0)
                .forEach(node -> {
                    tasks.put(node.index, submitted.getOrDefault(node.submission, List.of()));
                    Optional.ofNullable(node.node.category())
                            .ifPresent(name -> turns.computeIfAbsent(name, unused -> new ArrayList<>())
                                    .add(node.index));
                });
        Set<Integer> lost = new HashSet<>();
        Map<List<Integer>, Optional<Set<String>>> byEdges = new HashMap<>();
        for (int index : progress.order.nodes()) {
            NodeProgress node = progress.nodes.get(index);
            Optional<Set<String>> after =
                    byEdges.computeIfAbsent(progress.order.edgesInto(index), edges -> parentsOn(edges, lost));
            if (isToCome(node) && !node.node.isFinal()) {
                if (after.isEmpty() || progress.isHalted()) {
                    lost.add(index);
                } else {
                    add(node, inTurn(node, after.get(), turns));
                }
            }
        }
        Optional.ofNullable(progress.finalNode()).filter(this::isToCome).ifPresent(last -> add(last, everyTask()));
        add(everyTask(), List.of(taskOf(null).withId(own.id().toString()).lasting(Duration.ZERO)));
        return groups.entrySet().stream()
                .sorted(Comparator.comparing(
                        group -> group.getValue().get(0).task().id()))
                .map(group -> new DependentTasks(group.getKey(), group.getValue()))
                .toList();
    }

    private boolean isToCome(NodeProgress node) {
        boolean isOpen = node.phase != NodeProgress.Phase.DONE && node.phase != NodeProgress.Phase.FAILED;
        return isOpen
                && !tasks.containsKey(node.index)
                && (node.phase == NodeProgress.Phase.BLOCKED || node.part != WorkflowStep.Part.POST);
    }

    /** Empty if one of them will never be done. */
    private Optional<Set<String>> parentsOn(List<Integer> edges, Set<Integer> lost) {
        Set<String> after = new LinkedHashSet<>();
        for (int place : edges) {
            Workflow.Edge edge = progress.workflow.edges().get(place);
            for (int parent : edge.parents()) {
                if (lost.contains(parent)
                        || (progress.nodes.get(parent).phase == NodeProgress.Phase.FAILED && !edge.weak())) {
                    return Optional.empty();
                }
                after.addAll(tasks.getOrDefault(parent, List.of()));
            }
        }
        return Optional.of(after);
    }

    /** In a category of N, a node takes the place of the Nth before it. */
    private Set<String> inTurn(NodeProgress node, Set<String> parents, Map<String, List<Integer>> turns) {
        String category = node.node.category();
        Integer cap = category == null ? null : progress.workflow.categories().get(category);
        if (category == null || cap == null) {
            return parents;
        }
        List<Integer> earlier = turns.computeIfAbsent(category, unused -> new ArrayList<>());
        Set<String> after = new LinkedHashSet<>(
                earlier.size() < cap ? List.of() : requireNonNull(tasks.get(earlier.get(earlier.size() - cap))));
        after.addAll(parents);
        earlier.add(node.index);
        return after;
    }

    private void add(NodeProgress node, Set<String> after) {
        Workflow.Expected expected = node.node.expected();
        Task task = node.node.noop() ? taskOf(null).lasting(Duration.ZERO) : taskOf(expected);
        String id = taskOf(own.id().submission(), node.node.name());
        List<Task> copies = IntStream.range(0, expected == null ? 1 : Math.max(1, Math.min(MOST_JOBS, expected.jobs())))
                .mapToObj(copy -> task.withId(copy == 0 ? id : id + " " + copy))
                .toList();
        tasks.put(node.index, copies.stream().map(Task::id).toList());
        add(after, copies);
    }

    private void add(Set<String> after, List<Task> arrivals) {
        for (Task task : arrivals) {
            Event.TaskSubmitted arrival =
                    new Event.TaskSubmitted(task, own.submission().submitted());
            if (after.isEmpty()) {
                engine.apply(arrival);
            } else {
                groups.computeIfAbsent(after, unused -> new ArrayList<>()).add(arrival);
            }
        }
    }

    private Task taskOf(Workflow.@Nullable Expected expected) {
        JobSpec spec = own.spec();
        Long seconds = expected == null ? null : expected.seconds();
        Task task = translator.unconstrained(
                own.with(spec.with(expected == null ? JobSpec.Request.ofCores(0) : expected.request())));
        return seconds == null ? task : task.lasting(Duration.ofSeconds(Math.max(0, seconds)));
    }

    private Set<String> everyTask() {
        return tasks.values().stream().flatMap(List::stream).collect(Collectors.toCollection(LinkedHashSet::new));
    }
}
