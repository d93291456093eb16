package dev.dunlin.pool.jobs;

/**
 * What a submission is to the workflow that has made it.
 *
 * @param workflow the number of the workflow's own submission
 * @param run how often the workflow had failed before
 * @param retry how often the node had been retried in that run
 */
public record WorkflowStep(long workflow, String node, int run, int retry, Part part) {
    /** The parts of a node. */
    public enum Part {
        PRE,
        JOB,
        POST,
        /** The script that is run when the node's job is held. It has no say in the result. */
        HOLD
    }
}
