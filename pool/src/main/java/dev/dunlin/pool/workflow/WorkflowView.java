package dev.dunlin.pool.workflow;

import static java.util.Objects.requireNonNull;

import dev.dunlin.engine.text.Phrases;
import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.jobs.JobState;
import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.pool.jobs.Workflow;
import dev.dunlin.pool.jobs.WorkflowStep;
import dev.dunlin.pool.store.JobRecords;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A workflow's nodes as they stand.
 *
 * @param nodes with parents before their children
 * @param edges by the nodes' {@code index}
 */
public record WorkflowView(JobId id, List<Node> nodes, List<Workflow.Edge> edges) {
    /**
     * One node.
     *
     * @param index its place in the DAG file
     * @param level how many nodes the longest path to it passes
     * @param state blocked, ready, submitted, done, failed, stopped or not run
     * @param submission of its latest job or script
     */
    public record Node(
            String name,
            int index,
            int level,
            String state,
            @Nullable Long submission,
            int retry,
            String reason) {}

    public static final String BLOCKED = "blocked";
    public static final String READY = "ready";
    public static final String SUBMITTED = "submitted";
    public static final String DONE = "done";
    public static final String FAILED = "failed";
    public static final String STOPPED = "stopped";
    public static final String NOT_RUN = "not run";

    /** From the records alone. */
    public static WorkflowView of(PoolJob own, JobRecords records) {
        WorkflowProgress progress = WorkflowProgress.replay(own, records);
        int deepest = progress.order.nodes().stream()
                .mapToInt(progress.order::levelOf)
                .max()
                .orElse(0);
        Map<Integer, Node> nodes = new LinkedHashMap<>();
        Map<Integer, List<Node>> openParents = new HashMap<>();
        for (int index : progress.order.nodes()) {
            NodeProgress node = progress.nodes.get(index);
            List<Node> parents = progress.order.edgesInto(index).stream()
                    .flatMap(edge ->
                            openParents
                                    .computeIfAbsent(
                                            edge,
                                            unused -> firstOpen(
                                                    progress.workflow.edges().get(edge), nodes))
                                    .stream())
                    .toList();
            Optional<Node> lost = parents.stream().filter(WorkflowView::isLost).findFirst();
            boolean neverStarts =
                    own.state().isFinal() || (progress.isHalted() && !node.node.isFinal()) || lost.isPresent();
            String state = switch (node.phase) {
                case BLOCKED -> neverStarts ? NOT_RUN : BLOCKED;
                case READY -> !neverStarts ? READY : node.submission == 0 ? NOT_RUN : STOPPED;
                case ACTIVE -> SUBMITTED;
                case DONE -> DONE;
                case FAILED -> FAILED;
            };
            String reason = switch (state) {
                case FAILED -> node.failure;
                case STOPPED -> "its workflow ended first";
                case NOT_RUN ->
                    lost.map(parent -> "its parent " + parent.name()
                                    + (parent.state().equals(FAILED) ? " failed" : " did not run"))
                            .orElse("its workflow ended first");
                case BLOCKED ->
                    node.node.isFinal()
                            ? "it is the FINAL node, and runs last"
                            : "it comes after "
                                    + Phrases.names(parents.stream()
                                            .map(Node::name)
                                            .distinct()
                                            .limit(3)
                                            .toList()) + (parents.size() > 3 ? ", and others" : "");
                case READY -> whyNotSubmitted(node, progress.workflow, own);
                case SUBMITTED ->
                    node.part == WorkflowStep.Part.JOB ? "" : "its " + node.part + " script has been submitted";
                default -> node.submission == 0 && node.node.done() ? "it was done before this submission" : "";
            };
            nodes.put(
                    index,
                    new Node(
                            node.node.name(),
                            index,
                            node.node.isFinal() ? deepest + 1 : progress.order.levelOf(index),
                            state,
                            node.submission == 0 ? null : node.submission,
                            node.retry,
                            reason));
        }
        return new WorkflowView(
                JobId.whole(own.id().submission()), List.copyOf(nodes.values()), progress.workflow.edges());
    }

    public long count(String state) {
        return nodes.stream().filter(node -> node.state().equals(state)).count();
    }

    /** Such as "3 of 10 nodes done, 1 failed". */
    public static String inWords(long done, long failed, int all) {
        return done + " of " + Phrases.count(all, "node") + " done" + (failed == 0 ? "" : ", " + failed + " failed");
    }

    /** A few of the parents that keep an edge's children waiting, with those first that will never be done. */
    private static List<Node> firstOpen(Workflow.Edge edge, Map<Integer, Node> nodes) {
        return edge.parents().stream()
                .map(parent -> requireNonNull(nodes.get(parent)))
                .filter(parent -> !parent.state().equals(DONE)
                        && !(edge.weak() && parent.state().equals(FAILED)))
                .sorted(Comparator.comparing(parent -> !isLost(parent)))
                .limit(4)
                .toList();
    }

    private static boolean isLost(Node node) {
        return node.state().equals(FAILED) || node.state().equals(NOT_RUN);
    }

    private static String whyNotSubmitted(NodeProgress node, Workflow workflow, PoolJob own) {
        Integer cap =
                node.node.category() == null ? null : workflow.categories().get(node.node.category());
        if (own.state() != JobState.RUNNING) {
            return "its workflow is " + own.state().word();
        }
        return cap != null && node.part == WorkflowStep.Part.JOB
                ? "its category " + node.node.category() + " may have only " + Phrases.count(cap, "node")
                        + " submitted at a time"
                : "its parents are done, and it waits for its turn to be submitted";
    }
}
