package dev.dunlin.pool.workflow;

import dev.dunlin.pool.jobs.Workflow;
import dev.dunlin.pool.jobs.WorkflowStep;
import org.jspecify.annotations.Nullable;

/** How far one node has come. */
final class NodeProgress {
    /** Where a node is in its life. */
    enum Phase {
        /** Some of its parents are not done. */
        BLOCKED,
        /** Its next part can be submitted. */
        READY,
        /** That part has been submitted, or is being read for that. */
        ACTIVE,
        DONE,
        FAILED
    }

    final int index;
    final Workflow.Node node;
    Phase phase = Phase.BLOCKED;
    WorkflowStep.Part part = WorkflowStep.Part.JOB;
    int openEdges;
    int retry;
    int preReturn = -1;
    int jobReturn;

    /** Its latest part's, once that has one. */
    long submission;

    /** Its latest job's. */
    String jobId = "-1.-1";

    /** Why its latest part failed. */
    String failure = "";

    @Nullable
    Long notBefore;

    NodeProgress(int index, Workflow.Node node) {
        this.index = index;
        this.node = node;
    }
}
