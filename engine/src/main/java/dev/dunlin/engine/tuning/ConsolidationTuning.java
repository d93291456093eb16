package dev.dunlin.engine.tuning;

/**
 * How often running tasks may be moved, and the budgets of the search for moves. docs/consolidation.md states the first five.
 *
 * @param windowMillis the span over which moves are counted. A judgement: about what a restart takes.
 * @param movesPerWindow the most moves in that span. A judgement: enough to clear a rack.
 * @param nodesPerMove a large cluster may make one move in that span for every so many nodes. A judgement.
 * @param restMillis for how long a moved task and its replacement stay where they are. A judgement.
 * @param worthWaitingMillis nothing is moved for a task whose reservation starts so soon anyway, and any other is taken
 *     to have so long to wait. A judgement.
 * @param leastAgeMillis what a restart is taken to lose of a task that has only just started. A judgement.
 * @param jobsPerClass the earliest jobs of each pending class that are served. A judgement.
 * @param nodesPerFailure what a search in vain counts for against {@code mostNodes}, beyond its own nodes. A judgement.
 * @param mostNodes the nodes on which one round chooses tasks to move, for all its units. A judgement.
 * @param choicesPerNode the cheapest sets of tasks that are tried on one node. A judgement.
 * @param stepsPerNode the steps in finding those. A judgement.
 * @param triesPerTask the sets for which destinations are sought, for one waiting task. A judgement.
 */
public record ConsolidationTuning(
        long windowMillis,
        int movesPerWindow,
        int nodesPerMove,
        long restMillis,
        long worthWaitingMillis,
        long leastAgeMillis,
        int jobsPerClass,
        int nodesPerFailure,
        int mostNodes,
        int choicesPerNode,
        int stepsPerNode,
        int triesPerTask) {
    static final ConsolidationTuning DEFAULT = new ConsolidationTuning(
            /* windowMillis= */ 300_000,
            /* movesPerWindow= */ 64,
            /* nodesPerMove= */ 20,
            /* restMillis= */ 3_600_000,
            /* worthWaitingMillis= */ 300_000,
            /* leastAgeMillis= */ 60_000,
            /* jobsPerClass= */ 8,
            /* nodesPerFailure= */ 50,
            /* mostNodes= */ 30_000,
            /* choicesPerNode= */ 4,
            /* stepsPerNode= */ 300,
            /* triesPerTask= */ 64);
}
