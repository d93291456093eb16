package dev.dunlin.pool.workflow;

import static java.util.Objects.requireNonNull;

import dev.dunlin.engine.text.Phrases;
import dev.dunlin.pool.jobs.JobState;
import dev.dunlin.pool.jobs.PoolJob;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How a workflow that is over has ended.
 *
 * @param exitStatus null if it was removed
 */
record WorkflowVerdict(
        JobState state, String reason, @Nullable Integer exitStatus) {
    private static final int MOST_NAMED = 3;

    static WorkflowVerdict of(WorkflowProgress progress, PoolJob own) {
        if (own.status().next() == JobState.REMOVED) {
            return new WorkflowVerdict(JobState.REMOVED, own.status().reason(), null);
        }
        NodeProgress aborter = progress.abortedBy();
        NodeProgress last = progress.finalNode();
        int status = last != null
                ? last.phase == NodeProgress.Phase.DONE ? 0 : 1
                : aborter != null ? requireNonNull(aborter.node.abort()).status() : Math.min(1, progress.failed());
        List<String> parts = new ArrayList<>();
        if (aborter != null) {
            parts.add("the node " + aborter.node.name() + " aborted it");
        }
        List<NodeProgress> failed = progress.nodes.stream()
                .filter(node -> node.phase == NodeProgress.Phase.FAILED && !node.failure.isEmpty())
                .toList();
        failed.stream()
                .limit(MOST_NAMED)
                .forEach(node -> parts.add("the node " + node.node.name() + " failed (" + node.failure + ")"));
        if (failed.size() > MOST_NAMED) {
            parts.add(failed.size() - MOST_NAMED + " more failed");
        }
        if (progress.done() < progress.nodes.size()) {
            parts.add(progress.done() + " of " + Phrases.count(progress.nodes.size(), "node") + " done");
        }
        if (last != null && status == 0 && !parts.isEmpty()) {
            parts.add("its FINAL node has succeeded, which decides");
        }
        return new WorkflowVerdict(
                status == 0 ? JobState.SUCCEEDED : JobState.FAILED, String.join("; ", parts), status);
    }
}
