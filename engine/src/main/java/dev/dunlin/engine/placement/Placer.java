package dev.dunlin.engine.placement;

import dev.dunlin.engine.cluster.Resources;
import dev.dunlin.engine.fit.Fit;
import dev.dunlin.engine.policy.Policy;
import java.util.Comparator;
import java.util.List;

/**
 * Places a batch. The packer goes first. If it leaves tasks out or preferences unmet, a flow plans the batch and the
 * packer tries again by that plan; the better attempt stands, and moves make room for what is still left.
 */
public final class Placer {
    /** How many times as many nodes the second attempt prices. */
    private static final int SECOND_EFFORT = 128;

    /** In a large cluster, a batch is worth a plan if it has a task for every so many nodes. */
    private static final int NODES_PLANNED_PER_TASK = 16;

    private final Draft draft;
    private final Policy.Style style;
    private final Repair repair;

    public Placer(Draft draft, Policy.Style style) {
        this.draft = draft;
        this.style = style;
        repair = new Repair(draft);
    }

    /** Grows whenever tasks are moved, which may open room for others. */
    public int moves() {
        return repair.insertions();
    }

    /** The groups' tasks may be placed in any order. */
    public void place(List<Group> batch) {
        draft.enrol(batch);
        Pressure pressure = new Pressure(draft.dimensions(), batch);
        List<Group> order = hardestFirst(batch, pressure);
        Attempt greedy = new Attempt(draft);
        Packer packer = new Packer(draft, new Score(draft, pressure, style, false), greedy, order, 1);
        order.forEach(packer::pack);
        if (order.size() > 1 && (greedy.missedWishes() || isWorthPlanning(order))) {
            tryPlan(greedy, order, pressure);
        }
        repair.makeRoomFor(order);
    }

    /**
     * A plan costs several passes over the nodes. For a few tasks in a large cluster, moves find the same gains for
     * less, unless the tasks are of one size, for which the flow is exact.
     */
    private boolean isWorthPlanning(List<Group> order) {
        Resources request = order.get(0).fit().shape().request();
        long tasks = order.stream()
                .mapToLong(group -> group.placed() + group.wanted())
                .sum();
        boolean affordable = draft.isSmallCluster() || draft.ledger().nodes().count() <= NODES_PLANNED_PER_TASK * tasks;
        boolean oneSize =
                order.stream().allMatch(group -> group.fit().shape().request().equals(request));
        return (affordable || oneSize)
                && order.stream().anyMatch(group -> group.wanted() > 0 && draft.isCrowdedOut(group.fit()));
    }

    private void tryPlan(Attempt greedy, List<Group> order, Pressure pressure) {
        double greedyLeft = leftOut(order, pressure);
        greedy.undo();
        Attempt planned = new Attempt(draft);
        boolean contended = greedyLeft > 0;
        Packer packer = new Packer(draft, new Score(draft, pressure, style, contended), planned, order, SECOND_EFFORT);
        // The plan keeps room for the constrained groups, so the largest can go first.
        List<Group> bySize = order.stream()
                .sorted(Comparator.comparingDouble(group -> -pressure.size(group)))
                .toList();
        new Planner(draft, pressure, contended).carryOut(bySize, packer);
        order.forEach(packer::pack);
        double plannedLeft = leftOut(order, pressure);
        if (plannedLeft > greedyLeft || (plannedLeft == greedyLeft && planned.gain() <= greedy.gain())) {
            planned.undo();
            greedy.redo();
        }
    }

    private static double leftOut(List<Group> groups, Pressure pressure) {
        double worth = 0;
        for (Group group : groups) {
            worth += group.wanted() * pressure.size(group);
        }
        return worth;
    }

    /** Those with the fewest nodes to choose from go first, and among them the largest. */
    private static List<Group> hardestFirst(List<Group> batch, Pressure pressure) {
        record Ranked(Group group, int freedom, double size) {}
        return batch.stream()
                .map(group -> new Ranked(group, freedom(group), pressure.size(group)))
                .sorted(Comparator.comparingInt(Ranked::freedom).thenComparingDouble(ranked -> -ranked.size()))
                .map(Ranked::group)
                .toList();
    }

    /**
     * The logarithm of the share of the nodes that a task can choose from, rounded so that size still has a say. A task
     * that has preferences, or cannot be moved later, counts as having half the choice.
     */
    private static int freedom(Group group) {
        Fit fit = group.fit();
        int choices = fit.eligible().size() - (fit.isOnePerNode() ? group.wanted() - 1 : 0);
        double share = (double) Math.max(1, choices) / fit.everyNode().size();
        return (int) (2 * StrictMath.log(fit.isMovable() && fit.wishes().isEmpty() ? share : share / 2));
    }
}
