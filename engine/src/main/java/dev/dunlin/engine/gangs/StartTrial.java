package dev.dunlin.engine.gangs;

import dev.dunlin.engine.feasibility.NodeFilter;
import dev.dunlin.engine.feasibility.PolicyFilters;
import dev.dunlin.engine.feasibility.PreferenceScores;
import dev.dunlin.engine.ledger.Ledger;
import dev.dunlin.engine.ledger.NodeTable;
import dev.dunlin.engine.placement.BatchPlacer;
import dev.dunlin.engine.placement.ExactSearch;
import dev.dunlin.engine.placement.ShapeGroup;
import dev.dunlin.engine.placement.TentativePlacements;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntToLongFunction;

/** Places a unit's tasks in room that is free now. */
final class StartTrial implements GangTrial {
    /** Where the packer's choice of nodes and the search's choice of domains would disagree, a stated preference wins. */
    enum Nodes {
        /** As {@link #MOST_PREFERRED}, and off nodes with GPUs or other scarce resources that they would not use. */
        PLAIN,
        /** The members are kept close, on nodes that meet their preferences as well as any with room does. */
        MOST_PREFERRED,
        /** The packer chooses within the required domains. */
        ANY
    }

    private final Ledger ledger;
    private final PolicyFilters filters;
    private final TentativePlacements tentative;
    private final BatchPlacer placer;
    private final Nodes nodes;

    StartTrial(Ledger ledger, PolicyFilters filters, TentativePlacements tentative, BatchPlacer placer, Nodes nodes) {
        this.ledger = ledger;
        this.filters = filters;
        this.tentative = tentative;
        this.placer = placer;
        this.nodes = nodes;
    }

    @Override
    public IntToLongFunction slotsFor(int task) {
        NodeFilter filter = filters.now(task, filters.base(task));
        PreferenceScores scores = filter.preferenceScores();
        long[] best = {0};
        if (keepsClose() && !scores.fixed().isEmpty()) {
            filter.promising().forEach(node -> best[0] = Math.max(best[0], scores.fixedGain(node)));
        }
        double[] need = tentative.dimensions().of(filter.request());
        return node -> filter.isPromising(node)
                        && scores.fixedGain(node) >= best[0]
                        && !(nodes == Nodes.PLAIN && tentative.dimensions().hasUnusedScarce(need, node))
                ? filter.slots(node)
                : 0;
    }

    @Override
    public boolean place(List<Part> parts) {
        int mark = ledger.mark();
        List<ShapeGroup> groups = placeSome(parts);
        if (groups.stream().allMatch(group -> group.wanted() == 0)) {
            return true;
        }
        tentative.withdraw(groups, mark);
        List<ExactSearch.Assignment> assignments = ExactSearch.find(
                ledger,
                parts.stream().map(Part::tasks).toList(),
                groups.stream().map(ShapeGroup::filter).toList(),
                ledger.now());
        assignments.forEach(assignment -> tentative.placeOn(assignment.node(), assignment.task(), assignment.filter()));
        return !assignments.isEmpty();
    }

    /** Places the parts' tasks until none of the rest has a node, and returns the groups that have some left. */
    List<ShapeGroup> placeMost(List<Part> parts) {
        long before = tentative.placed();
        List<ShapeGroup> groups = placeSome(parts);
        List<Part> rest = new ArrayList<>();
        for (int index = 0; index < groups.size(); index++) {
            IntArrayList tasks = parts.get(index).tasks();
            if (groups.get(index).wanted() > 0) {
                rest.add(new Part(
                        new IntArrayList(tasks.subList(groups.get(index).placed(), tasks.size())),
                        parts.get(index).base()));
            }
        }
        List<ShapeGroup> left =
                groups.stream().filter(group -> group.wanted() > 0).toList();
        // The packer's last repair may have opened a node for a group that it had given up on.
        return tentative.placed() > before
                        && left.stream().anyMatch(group -> group.filter().firstAllowed() != NodeTable.NONE)
                ? placeMost(rest)
                : left;
    }

    /** Places what the packer can, and returns a group for each part. */
    private List<ShapeGroup> placeSome(List<Part> parts) {
        List<ShapeGroup> groups = new ArrayList<>();
        for (Part part : parts) {
            ShapeGroup group = new ShapeGroup(filters.now(part.tasks().getInt(0), part.base()));
            part.tasks().forEach(group::admit);
            groups.add(group);
        }
        if (!groups.isEmpty()) {
            placer.place(groups);
        }
        return groups;
    }

    @Override
    public Runnable checkpoint() {
        return tentative.checkpoint();
    }

    @Override
    public boolean keepsClose() {
        return nodes != Nodes.ANY;
    }
}
