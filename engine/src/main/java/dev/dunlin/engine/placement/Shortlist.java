package dev.dunlin.engine.placement;

import dev.dunlin.engine.fit.Fit;
import dev.dunlin.engine.fit.NodeSet;
import dev.dunlin.engine.fit.Wishes;
import dev.dunlin.engine.ledger.Nodes;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import java.util.ArrayList;
import java.util.List;

/**
 * The nodes in the running for one group, each priced once and repriced only when it takes a task.
 *
 * <p>In a large cluster the list is a sample, which makes a round's cost follow its tasks and not shapes times nodes.
 * The sample is only ever short of every node when it holds an allowed one, so no task waits because of it.
 */
final class Shortlist {
    /** Any difference in preference outweighs any in packing. */
    private static final double COST_OF_ONE_WEIGHT = 1_000;

    /** Once some nodes are listed, at most this many are looked at for each that is asked for. */
    private static final int LOOKS_PER_NODE = 8;

    /** A sample takes stretches of neighbouring blocks, which memory delivers faster than scattered ones. */
    private static final int STRETCHES = 128;

    /** A large prime. Stepping by it visits every stretch once and mixes the parts of the cluster. */
    private static final long STRIDE = 1_000_003;

    private final Nodes nodes;
    private final Score score;
    private final NodeHeap onlyLane = new NodeHeap();
    private final List<NodeHeap> lanes = new ArrayList<>();
    private final Long2ObjectOpenHashMap<NodeHeap> laneByKey = new Long2ObjectOpenHashMap<>();
    private final int[] listedIn;
    private int edition;
    private long step;
    private NodeHeap chosen = onlyLane;

    Shortlist(Nodes nodes, Score score) {
        this.nodes = nodes;
        this.score = score;
        listedIn = new int[nodes.count()];
    }

    /** Starts afresh with about {@code length} nodes of each kind that could be best. */
    void draw(Fit fit, NodeSet within, int length) {
        edition++;
        lanes.clear();
        laneByKey.clear();
        onlyLane.clear();
        if (!fit.hasLanes()) {
            lanes.add(onlyLane);
        }
        for (Wishes.Fixed wish : fit.wishes().fixed()) {
            sample(fit, wish.nodes().and(within), length);
        }
        sample(fit, within, fit.wishes().followsTasks() ? within.size() : length);
        lanes.forEach(NodeHeap::order);
    }

    /** The best listed node that allows a task now, or {@link Nodes#NONE}. */
    int best(Fit fit) {
        int best = Nodes.NONE;
        double lowest = Double.POSITIVE_INFINITY;
        for (int index = 0; index < lanes.size(); index++) {
            NodeHeap lane = lanes.get(index);
            while (!lane.isEmpty() && !fit.passesChecksInTurn(lane.top())) {
                lane.removeTop();
            }
            if (lane.isEmpty()) {
                continue;
            }
            double cost = lane.topCost() - COST_OF_ONE_WEIGHT * fit.wishes().laneGain(lane.top());
            if (cost < lowest && (!fit.hasLanes() || fit.passesChecks(lane.top()))) {
                lowest = cost;
                best = lane.top();
                chosen = lane;
            }
        }
        return best;
    }

    /** To be called when the node returned by {@link #best} has taken a task. */
    void bestWasTaken(Fit fit) {
        int node = chosen.top();
        if (fit.hasRoom(node)) {
            chosen.repriceTop(cost(fit, node));
        } else {
            chosen.removeTop();
        }
    }

    private void sample(Fit fit, NodeSet set, int length) {
        // When idle nodes are a last resort they must not crowd busy ones out of the sample.
        int idleLength = score.sparesIdleNodes() && length < set.size() ? length / 4 : Integer.MAX_VALUE;
        int allowed = 0;
        int idle = 0;
        int notYet = 0;
        long looks = 0;
        int stretch = Math.max(1, set.blockCount() / STRETCHES);
        int stretches = (set.blockCount() + stretch - 1) / stretch;
        for (int visited = 0; visited < stretches * stretch; visited++) {
            if (allowed >= length || (allowed > 0 && looks >= (long) LOOKS_PER_NODE * length)) {
                return;
            }
            int position = (int) (step / stretch * STRIDE % stretches * stretch + step % stretch);
            step++;
            if (position >= set.blockCount()) {
                continue;
            }
            int block = set.blockAt(position);
            long word = idle >= idleLength ? set.bitsAt(position) & nodes.busyIn(block) : set.bitsAt(position);
            looks += Long.bitCount(word);
            for (word = fit.withRoom(block, word); word != 0; word &= word - 1) {
                int node = NodeSet.lowest(block, word);
                if (fit.passesChecks(node)) {
                    list(fit, node);
                    if (idleLength == Integer.MAX_VALUE || nodes.isBusy(node)) {
                        allowed++;
                    } else {
                        idle++;
                    }
                } else if (fit.hasLanes() && notYet < length && fit.passesChecksInTurn(node)) {
                    list(fit, node);
                    notYet++;
                }
            }
        }
    }

    private void list(Fit fit, int node) {
        if (listedIn[node] != edition) {
            listedIn[node] = edition;
            (fit.hasLanes() ? lane(fit.lane(node)) : onlyLane).add(node, cost(fit, node));
        }
    }

    private NodeHeap lane(long key) {
        NodeHeap lane = laneByKey.get(key);
        if (lane == null) {
            lane = new NodeHeap();
            laneByKey.put(key, lane);
            lanes.add(lane);
        }
        return lane;
    }

    private double cost(Fit fit, int node) {
        // Counted from the best gain, so that the costs that compete are small and keep their precision.
        return score.cost(node)
                + COST_OF_ONE_WEIGHT
                        * (fit.wishes().fixedGainBound() - fit.wishes().nodeGain(node));
    }
}
