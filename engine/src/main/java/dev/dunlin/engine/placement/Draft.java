package dev.dunlin.engine.placement;

import dev.dunlin.engine.fit.Fit;
import dev.dunlin.engine.fit.Fits;
import dev.dunlin.engine.fit.NodeSet;
import dev.dunlin.engine.ledger.Backlog;
import dev.dunlin.engine.ledger.Ledger;
import dev.dunlin.engine.ledger.Nodes;
import dev.dunlin.engine.ledger.Tasks;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A round's work in progress: the backlog as groups, and their tentative placements in the ledger. */
public final class Draft {
    private static final int SMALL_CLUSTER = 2_000;

    private final Ledger ledger;
    private final List<Group> groups = new ArrayList<>();
    private final @Nullable Group[] groupOfLine;
    private final Dimensions dimensions;
    private final BitSet touched = new BitSet();
    private long placed;

    public Draft(Ledger ledger, Fits fits) {
        this.ledger = ledger;
        groupOfLine = new Group[ledger.backlog().lineBound()];
        for (int line : ledger.backlog().lines()) {
            Group group = new Group(line, ledger, fits);
            groupOfLine[line] = group;
            groups.add(group);
        }
        dimensions = new Dimensions(ledger.nodes());
    }

    /** Highest priority first, then longest waiting. */
    public List<Group> groups() {
        return groups;
    }

    public Dimensions dimensions() {
        return dimensions;
    }

    /** How many tasks this round has placed so far. */
    long placed() {
        return placed;
    }

    void setPlaced(Group group, int tasks) {
        placed += tasks - group.placed();
        group.setPlaced(tasks);
    }

    /** Rounds in a small cluster are quick anyway, so they can afford to search harder. */
    boolean isSmallCluster() {
        return ledger.nodes().count() <= SMALL_CLUSTER;
    }

    Ledger ledger() {
        return ledger;
    }

    /** Null for a task that was placed before this round. */
    @Nullable
    Group groupOf(int task) {
        int line = ledger.backlog().lineOf(task);
        return line == Backlog.NONE ? null : groupOfLine[line];
    }

    /** Places the group's earliest unplaced task on a node that allows it. */
    void placeNext(Group group, int node) {
        ledger.place(group.task(group.placed()), node, group.fit().chooseVolumes(node));
        setPlaced(group, group.placed() + 1);
        touch(node);
    }

    /** Whether some node would have room for the group but for other groups' tasks of this round. */
    public boolean isCrowdedOut(Group group) {
        return group.fit().eligible().and(touchedNodes()).find(node -> isCrowdedOut(group, node)) != Nodes.NONE;
    }

    private boolean isCrowdedOut(Group group, int node) {
        Fit fit = group.fit();
        if (!fit.isLargeEnough(node)) {
            return false;
        }
        IntArrayList others = othersOn(node, group);
        for (int entry = 0; entry < fit.demand().size(); entry++) {
            long shortfall = fit.shortfall(entry, node);
            for (int index = 0; index < others.size() && shortfall > 0; index++) {
                shortfall -= ledger.demandOf(others.getInt(index))
                        .amountIn(fit.demand().column(entry));
            }
            if (shortfall > 0) {
                return false;
            }
        }
        return !others.isEmpty();
    }

    /** The other groups' tasks that the node has taken in this round, latest first. */
    IntArrayList othersOn(int node, Group group) {
        IntArrayList others = new IntArrayList();
        for (int task = ledger.lastOn(node);
                task != Tasks.NONE && groupOf(task) != null;
                task = ledger.placedBefore(task)) {
            if (groupOf(task) != group) {
                others.add(task);
            }
        }
        return others;
    }

    void touch(int node) {
        touched.set(node);
    }

    /** The nodes that have taken a task in this round, even if that was undone. */
    NodeSet touchedNodes() {
        return NodeSet.of(touched);
    }
}
