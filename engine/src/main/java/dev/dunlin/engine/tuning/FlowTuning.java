package dev.dunlin.engine.tuning;

/**
 * When a batch is planned by min-cost flow, and how large the network may be.
 *
 * @param nodesPerTask in a large cluster, a batch of mixed sizes is planned if the packer has left out a task for every
 *     so many nodes. A judgement.
 * @param sampleFactor how many times as many nodes the packer scores when it follows a plan. A judgement.
 * @param arcBudget beyond so many arcs, each group gets arcs to a rotating selection of node classes. A judgement.
 * @param leastArcsPerGroup the smallest such selection. A judgement.
 * @param arcLevelBudget arcs times cost levels. The solver makes a pass for each distinct path cost, so a large network
 *     gets coarse costs. A judgement.
 * @param leastLevels the cost levels that even the largest network may have. A judgement.
 * @param misfitLevels the cost levels for how badly a request matches the free capacity, where no group has
 *     preferences. A judgement.
 * @param preferenceLevels the cost levels for preferences in even the largest network. Chosen to tell apart every weight
 *     that a pod can state, and data on a node or in its rack.
 */
public record FlowTuning(
        int nodesPerTask,
        int sampleFactor,
        int arcBudget,
        int leastArcsPerGroup,
        int arcLevelBudget,
        int leastLevels,
        int misfitLevels,
        int preferenceLevels) {
    static final FlowTuning DEFAULT = new FlowTuning(
            /* nodesPerTask= */ 16,
            /* sampleFactor= */ 128,
            /* arcBudget= */ 1_000_000,
            /* leastArcsPerGroup= */ 16,
            /* arcLevelBudget= */ 4_000_000,
            /* leastLevels= */ 8,
            /* misfitLevels= */ 16,
            /* preferenceLevels= */ 130);
}
