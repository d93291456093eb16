package dev.dunlin.engine.placement;

import dev.dunlin.engine.cluster.Resources;
import dev.dunlin.engine.feasibility.NodeFilter;
import java.util.Comparator;
import java.util.List;

/**
 * Places a batch. The packer goes first. If it leaves tasks out or preferences unmet, a flow plans the batch and the
 * packer tries again by that plan; the better attempt stands, and the repairs make room for what is still left.
 */
public final class BatchPlacer {

    private final TentativePlacements tentative;
    private final AugmentingPathRepair repair;
    private final ExactRepair exactRepair;
    private int exactRepairs;

    public BatchPlacer(TentativePlacements tentative) {
        this.tentative = tentative;
        repair = new AugmentingPathRepair(tentative);
        exactRepair = new ExactRepair(tentative);
    }

    /** Grows whenever this round's tasks are rearranged, which may open room for others. */
    public int rearrangements() {
        return repair.insertions() + exactRepairs;
    }

    /** The node that the packer would give a task, or {@link NodeTable#NONE}. Nothing is placed. */
    public int bestNode(int task, NodeFilter filter) {
        ShapeGroup group = new ShapeGroup(filter);
        group.admit(task);
        NodeScorer scorer = new NodeScorer(
                tentative,
                new ResourcePrices(
                        tentative.dimensions(),
                        List.of(group),
                        tentative.tuning().score()),
                false);
        scorer.focus(group);
        NodeSample sample = new NodeSample(tentative.ledger().nodes(), scorer, tentative.tuning());
        sample.draw(filter, filter.eligible(), tentative.tuning().packing().tasksPerDraw());
        return sample.best(filter);
    }

    /** Places what it can of the groups' tasks, in whichever order packs best. */
    public void place(List<ShapeGroup> batch) {
        int mark = tentative.ledger().mark();
        tentative.register(batch);
        ResourcePrices prices = new ResourcePrices(
                tentative.dimensions(), batch, tentative.tuning().score());
        List<ShapeGroup> order = hardestFirst(batch, prices);
        PackingAttempt greedy = new PackingAttempt(tentative);
        GreedyPacker packer = new GreedyPacker(tentative, new NodeScorer(tentative, prices, false), greedy, order, 1);
        order.forEach(packer::pack);
        if (order.size() > 1 && (greedy.missedPreferences() || isWorthPlanning(order))) {
            tryPlan(greedy, order, prices);
        }
        repair.makeRoomFor(order);
        exactRepairs += exactRepair.improve(batch, mark) ? 1 : 0;
    }

    /**
     * A plan costs several passes over the nodes. Where a large cluster has left few tasks out, moves find the same
     * gains for less, unless the tasks are of one size, for which the flow is exact.
     */
    private boolean isWorthPlanning(List<ShapeGroup> order) {
        Resources request = order.get(0).filter().shape().request();
        long leftOut = order.stream().mapToLong(ShapeGroup::wanted).sum();
        boolean affordable = tentative.isSmallCluster()
                || tentative.ledger().nodes().count()
                        <= tentative.tuning().flow().nodesPerTask() * leftOut;
        boolean oneSize = order.stream()
                .allMatch(group -> group.filter().shape().request().equals(request));
        return (affordable || oneSize)
                && order.stream().anyMatch(group -> group.wanted() > 0 && tentative.isCrowdedOut(group.filter()));
    }

    private void tryPlan(PackingAttempt greedy, List<ShapeGroup> order, ResourcePrices prices) {
        double greedyLeft = leftOut(order, prices);
        greedy.undo();
        PackingAttempt planned = new PackingAttempt(tentative);
        boolean contended = greedyLeft > 0;
        GreedyPacker packer = new GreedyPacker(
                tentative,
                new NodeScorer(tentative, prices, contended),
                planned,
                order,
                tentative.tuning().flow().sampleFactor());
        // The plan keeps room for the constrained groups, so the largest can go first.
        List<ShapeGroup> bySize = order.stream()
                .sorted(Comparator.comparingDouble(group -> -prices.size(group)))
                .toList();
        new FlowPlanner(tentative, prices, contended).carryOut(bySize, packer);
        order.forEach(packer::pack);
        double plannedLeft = leftOut(order, prices);
        if (plannedLeft > greedyLeft || (plannedLeft == greedyLeft && planned.gain() <= greedy.gain())) {
            planned.undo();
            greedy.redo();
        }
    }

    private static double leftOut(List<ShapeGroup> groups, ResourcePrices prices) {
        double worth = 0;
        for (ShapeGroup group : groups) {
            worth += group.wanted() * prices.size(group);
        }
        return worth;
    }

    /** Those with the fewest nodes to choose from go first, and among them the largest. */
    private static List<ShapeGroup> hardestFirst(List<ShapeGroup> batch, ResourcePrices prices) {
        record Ranked(ShapeGroup group, int freedom, double size) {}
        return batch.stream()
                .map(group -> new Ranked(group, freedom(group), prices.size(group)))
                .sorted(Comparator.comparingInt(Ranked::freedom).thenComparingDouble(ranked -> -ranked.size()))
                .map(Ranked::group)
                .toList();
    }

    /**
     * The logarithm of the share of the nodes that a task can choose from, rounded so that size still has a say. A task
     * that has preferences, or cannot be moved later, counts as having half the choice.
     */
    private static int freedom(ShapeGroup group) {
        NodeFilter filter = group.filter();
        int choices = filter.eligible().size() - (filter.isOnePerNode() ? group.wanted() - 1 : 0);
        double share = (double) Math.max(1, choices) / filter.everyNode().size();
        return (int) (2
                * StrictMath.log(filter.isMovable() && filter.preferenceScores().isEmpty() ? share : share / 2));
    }
}
