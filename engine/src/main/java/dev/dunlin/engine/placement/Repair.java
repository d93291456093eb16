package dev.dunlin.engine.placement;

import dev.dunlin.engine.fit.Fit;
import dev.dunlin.engine.fit.NodeSet;
import dev.dunlin.engine.ledger.Demand;
import dev.dunlin.engine.ledger.Ledger;
import dev.dunlin.engine.ledger.Nodes;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.IntPredicate;

/**
 * Makes room for tasks that the packer left out by moving others that were placed in this round. Nothing that was
 * running moves, and no task loses its place.
 *
 * <p>A task takes the place of another, which takes the place of a third, and so on until one finds a free place. This
 * is the augmenting-path search of bipartite matching, with the exact test of fit for its edges.
 */
final class Repair {
    /** A step is about one look at a node or a task. A search may look at every task, so the budget is quadratic. */
    private static final long LEAST_STEPS = 2_000;

    private static final long MOST_STEPS_IN_ROUND = 10_000_000;
    private static final long SMALL_CLUSTER_STEPS = 10_000;
    private static final int STEPS_PER_MOVE = 8;

    /** No group may use more than one such share of the steps that are left. */
    private static final int SHARES = 8;

    /** Short chains are tried for every group before long ones for any. */
    private static final List<Integer> CHAIN_LENGTHS = List.of(1, 200);

    private final Draft draft;
    private final Ledger ledger;

    /** Fits known to have no allowed node, other than one that the present chain has changed. */
    private final Set<Fit> homeless = new HashSet<>();

    /** Fits from which a chain has been sought since the last success. */
    private final Set<Fit> explored = new HashSet<>();

    private final IntArrayList changed = new IntArrayList();
    private NodeSet touched = NodeSet.EMPTY;
    private int insertions;
    private long steps;
    private long stepsLeftInRound = MOST_STEPS_IN_ROUND;

    Repair(Draft draft) {
        this.draft = draft;
        ledger = draft.ledger();
    }

    int insertions() {
        return insertions;
    }

    void makeRoomFor(List<Group> groups) {
        List<Group> wanting = groups.stream()
                .filter(group -> group.wanted() > 0 && draft.isCrowdedOut(group.fit()))
                .toList();
        if (wanting.isEmpty()) {
            return;
        }
        long tasks = draft.placed() + wanting.stream().mapToLong(Group::wanted).sum();
        long effort = draft.isSmallCluster() ? SMALL_CLUSTER_STEPS + 32 * tasks * tasks : tasks * tasks / 8;
        long budget = LEAST_STEPS + Math.min(stepsLeftInRound, effort);
        homeless.clear();
        for (int length : CHAIN_LENGTHS) {
            explored.clear();
            touched = draft.touchedNodes();
            for (int index = 0; index < wanting.size() && budget > 0; index++) {
                long share = budget / Math.min(SHARES, wanting.size() - index + 1);
                steps = share;
                insertWanted(wanting.get(index), length);
                if (steps <= 0) {
                    // A search that was cut short has ruled nothing out.
                    explored.clear();
                }
                budget -= share - steps;
                stepsLeftInRound = Math.max(0, stepsLeftInRound - (share - steps));
            }
        }
    }

    private void insertWanted(Group group, int length) {
        while (group.wanted() > 0 && steps > 0) {
            int task = group.task(group.placed());
            changed.clear();
            if (!insert(task, group.fit(), length)
                    && !onSomeNode(group.fit(), node -> displaceSeveral(task, group.fit(), node, length))) {
                return;
            }
            draft.setPlaced(group, group.placed() + 1);
            insertions++;
            homeless.clear();
            explored.clear();
        }
    }

    private boolean insert(int task, Fit fit, int length) {
        int home = allowedNode(fit);
        if (home != Nodes.NONE) {
            ledger.place(task, home, fit.chooseVolumes(home));
            draft.touch(home);
            return true;
        }
        return length > 0 && explored.add(fit) && onSomeNode(fit, node -> displaceOne(task, fit, node, length));
    }

    private int allowedNode(Fit fit) {
        for (int index = 0; index < changed.size(); index++) {
            if (fit.allows(changed.getInt(index))) {
                return changed.getInt(index);
            }
        }
        if (homeless.contains(fit)) {
            return Nodes.NONE;
        }
        steps -= fit.eligible().blockCount();
        int node = fit.firstAllowed();
        if (node == Nodes.NONE) {
            homeless.add(fit);
        }
        return node;
    }

    /** Tries the eligible nodes that have taken a task in this round. */
    private boolean onSomeNode(Fit fit, IntPredicate succeeds) {
        NodeSet nodes = fit.eligible().and(touched);
        for (int index = 0; index < nodes.blockCount() && steps > 0; index++) {
            for (long word = nodes.bitsAt(index); word != 0 && steps-- > 0; word &= word - 1) {
                int node = NodeSet.lowest(nodes.blockAt(index), word);
                if (!changed.contains(node) && succeeds.test(node)) {
                    return true;
                }
            }
        }
        return false;
    }

    private boolean displaceOne(int task, Fit fit, int node, int length) {
        Fit tried = fit;
        for (int other : movableOn(node, fit)) {
            Fit owner = draft.fitOf(other);
            if (owner != tried && freesEnough(owner, fit, node)) {
                tried = owner;
                int mark = ledger.mark();
                lift(other);
                if (takeOver(task, fit, node, IntArrayList.of(other), length)) {
                    return true;
                }
                ledger.undoTo(mark);
            }
        }
        return false;
    }

    /** For a task that is larger than those in its way. They were placed largest first, so the smallest leave. */
    private boolean displaceSeveral(int task, Fit fit, int node, int length) {
        if (!fit.isLargeEnough(node)) {
            return false;
        }
        int mark = ledger.mark();
        IntArrayList lifted = new IntArrayList();
        for (int other : movableOn(node, fit)) {
            if (relieves(draft.fitOf(other), fit, node)) {
                lift(other);
                lifted.add(other);
            }
        }
        if (lifted.size() > 1 && takeOver(task, fit, node, lifted, length)) {
            return true;
        }
        ledger.undoTo(mark);
        return false;
    }

    /** Places the task where others have been lifted, and finds them new places. The caller undoes a failure. */
    private boolean takeOver(int task, Fit fit, int node, IntArrayList lifted, int length) {
        if (!fit.allows(node)) {
            return false;
        }
        ledger.place(task, node, fit.chooseVolumes(node));
        int changedBefore = changed.size();
        changed.add(node);
        while (!lifted.isEmpty() && insert(lifted.topInt(), draft.fitOf(lifted.topInt()), length - 1)) {
            lifted.popInt();
        }
        if (!lifted.isEmpty()) {
            changed.size(changedBefore);
        }
        return lifted.isEmpty();
    }

    private void lift(int task) {
        steps -= STEPS_PER_MOVE;
        ledger.lift(task);
    }

    /** The tasks of other fits that may leave the node, latest first. */
    private IntArrayList movableOn(int node, Fit newcomer) {
        IntArrayList others = draft.othersOn(node, newcomer);
        steps -= others.size();
        others.removeIf(task -> !draft.fitOf(task).isMovable());
        return others;
    }

    private boolean freesEnough(Fit leaver, Fit newcomer, int node) {
        Demand demand = newcomer.demand();
        for (int entry = 0; entry < demand.requested(); entry++) {
            if (leaver.demand().amountIn(demand.column(entry)) < newcomer.shortfall(entry, node)) {
                return false;
            }
        }
        return true;
    }

    private boolean relieves(Fit leaver, Fit newcomer, int node) {
        Demand demand = newcomer.demand();
        for (int entry = 0; entry < demand.size(); entry++) {
            if (newcomer.shortfall(entry, node) > 0 && leaver.demand().amountIn(demand.column(entry)) > 0) {
                return true;
            }
        }
        return false;
    }
}
