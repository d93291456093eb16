package dev.dunlin.pool.jobs;

import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the jobs of one submission have in common.
 *
 * @param account whose rights they run with
 * @param workload see {@link WorkloadKeys}
 * @param isWorkflow whether its one job stands for a workflow, and has no process
 * @param step null unless a workflow has made it
 */
public record SubmissionInfo(
        long number,
        String owner,
        String account,
        Instant submitted,
        List<Prerequisite> after,
        int gangSize,
        String workload,
        SweepCaps caps,
        boolean isWorkflow,
        @Nullable WorkflowStep step) {
    /** For a submission that has yet to be stored, and so has no number. */
    public static SubmissionInfo draftOf(
            Submission submission, String owner, String account, Instant now, @Nullable WorkflowStep step) {
        return new SubmissionInfo(
                0,
                owner,
                account,
                now,
                submission.after(),
                submission.gangSize(),
                "",
                submission.caps(),
                submission.workflow() != null,
                step);
    }

    public SubmissionInfo stored(long itsNumber, String itsWorkload) {
        return new SubmissionInfo(
                itsNumber, owner, account, submitted, after, gangSize, itsWorkload, caps, isWorkflow, step);
    }
}
