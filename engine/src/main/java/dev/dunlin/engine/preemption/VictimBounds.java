package dev.dunlin.engine.preemption;

import dev.dunlin.engine.cluster.Amounts;
import dev.dunlin.engine.feasibility.InterTaskCheck;
import dev.dunlin.engine.feasibility.NodeFilter;
import dev.dunlin.engine.feasibility.NodeSet;
import dev.dunlin.engine.ledger.LedgerView;
import dev.dunlin.engine.ledger.ResolvedRequest;
import dev.dunlin.engine.ledger.ResourceColumn;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Bounds from below on what it costs to make room for one filter's task on each node. They take arithmetic alone, so
 * that {@link NodeVictimSelector}, which is costly, need look only at the nodes that could be best.
 */
final class VictimBounds {
    /** The key of a node that no victims could clear. */
    static final long HOPELESS = Long.MAX_VALUE;

    /** The level of a node that may need no victim. */
    static final long FREE = Long.MIN_VALUE;

    // A key holds, from the top down: the rank of the level, the victims, the age of the youngest and the node.
    private static final int NODE_BITS = 23;
    private static final int AGE_BITS = 20;
    private static final int VICTIM_BITS = 8;
    private static final int MOST_RANK = (1 << 11) - 1;

    /** @param level no choice of victims has a lower highest priority */
    record Bound(long level, int victims, long lostMillis) {}

    private static final Bound NO_VICTIM = new Bound(FREE, 0, 0);

    /** For a node that a hurried search leaves until all others have failed. */
    private static final Bound UNLIKELY = new Bound(Long.MAX_VALUE, 0, 0);

    private final LedgerView ledger;
    private final BooleanSupplier isThorough;
    private final List<InterTaskCheck> checks;
    private final NodeFilter filter;
    private final ResolvedRequest request;
    private final ResourceColumn[] columns;
    private final PreemptionRules rules;
    private final PreemptibleResources shared;
    private final int[] priorities;
    private final boolean mayEvictElsewhere;

    /** The nodes for which the shared counts will not do, as this preemptor has more targets there or a trial has changed them. */
    private final BitSet own;

    /** @param priorities all that tasks have, in ascending order */
    VictimBounds(
            LedgerView ledger,
            NodeFilter filter,
            PreemptionRules rules,
            PreemptibleResources shared,
            BitSet own,
            int[] priorities,
            BooleanSupplier isThorough) {
        this.isThorough = isThorough;
        checks = filter.checks();
        this.ledger = ledger;
        this.filter = filter;
        this.rules = rules;
        this.shared = shared;
        this.own = own;
        this.priorities = priorities;
        request = filter.request();
        columns = new ResourceColumn[request.requested()];
        Arrays.setAll(columns, entry -> ledger.nodes().column(request.column(entry)));
        mayEvictElsewhere =
                filter.hasConflictsAcrossNodes() || !rules.excluding().isEmpty();
    }

    /** Orders the eligible nodes by their bounds. */
    long key(int node) {
        Bound bound = of(node);
        if (bound == null) {
            return HOPELESS;
        }
        long rank = bound.level() == FREE
                ? 0
                : bound.level() == UNLIKELY.level()
                        ? MOST_RANK
                        : 2
                                + Math.max(-1, Arrays.binarySearch(priorities, (int)
                                        Math.max(Integer.MIN_VALUE, bound.level())));
        long key = (Math.min(MOST_RANK, rank) << VICTIM_BITS) | Math.min((1 << VICTIM_BITS) - 1, bound.victims());
        key = (key << AGE_BITS)
                | (Float.floatToRawIntBits((float) bound.lostMillis()) >>> (Integer.SIZE - 1 - AGE_BITS));
        return (key << NODE_BITS) | node;
    }

    static int nodeOf(long key) {
        return (int) (key & ((1 << NODE_BITS) - 1));
    }

    /** An estimate for so many tasks in some eligible nodes, which orders by priority, then victims, then lost work. */
    double price(long tasks, NodeSet nodes) {
        LongArrayList keys = new LongArrayList();
        nodes.forEach(node -> keys.add(key(node)));
        keys.unstableSort(null);
        double rank = 0;
        double victims = 0;
        long left = tasks;
        for (int index = 0; index < keys.size() && left > 0 && keys.getLong(index) != HOPELESS; index++) {
            long figures = keys.getLong(index) >>> NODE_BITS;
            long taken = Math.min(left, slots(nodeOf(keys.getLong(index))));
            rank = (double) (figures >>> (AGE_BITS + VICTIM_BITS));
            victims += (double) taken * (double) ((figures >>> AGE_BITS) & ((1 << VICTIM_BITS) - 1));
            victims += (double) (figures & ((1 << AGE_BITS) - 1)) / (1 << AGE_BITS) / (double) tasks;
            left -= taken;
        }
        return rank * Integer.MAX_VALUE + victims;
    }

    /** A bound from above on the tasks that an eligible node could take. */
    long slots(int node) {
        NodeTargets targets = targetsOn(node);
        long slots = !filter.isLargeEnough(node) ? 0 : filter.isOnePerNode() ? 1 : Integer.MAX_VALUE;
        for (int entry = 0; entry < columns.length; entry++) {
            long room = isExcludedFrom(node)
                    ? columns[entry].capacity(node)
                    : Amounts.sum(
                            withoutVictims(entry, node, targets.reserved(request.column(entry))),
                            targets.total(request.column(entry), false));
            slots = Math.min(slots, Math.max(0, room) / request.amount(entry));
        }
        return slots;
    }

    /** Null if no victims could clear the node. */
    @Nullable
    Bound of(int node) {
        if (!filter.promisedSpreads().leaveRoomForSiblings(node)) {
            return null;
        }
        if (isExcludedFrom(node)) {
            return filter.isLargeEnough(node) ? NO_VICTIM : null;
        }
        NodeTargets targets = targetsOn(node);
        boolean breaksARule = breaksARule(node);
        if (isThorough.getAsBoolean()) {
            return bound(node, targets, true, breaksARule);
        }
        // Evictions seldom mend a rule, and a preemptor whose reservation is taken only evicts elsewhere.
        Bound usual = breaksARule && !filter.choosesDevices() ? null : bound(node, targets, false, breaksARule);
        return usual != null || bound(node, targets, true, breaksARule) == null ? usual : UNLIKELY;
    }

    /** @param displaces whether weaker preemptors' reservations count as room */
    private @Nullable Bound bound(int node, NodeTargets targets, boolean displaces, boolean breaksARule) {
        long ofLowest = victims(node, targets, true, displaces);
        if (ofLowest == 0 && !breaksARule && !lacksDeviceOrSlot(node)) {
            return NO_VICTIM;
        }

        if (ofLowest != HOPELESS && targets.lowest != NodeTargets.NO_LEVEL) {
            int victims = (int) Math.min(Integer.MAX_VALUE, Math.max(ofLowest, targets.lightest));
            return new Bound(
                    targets.lowest,
                    victims,
                    Amounts.product(Math.max(0, ledger.now() - targets.youngest), Math.max(1, ofLowest)));
        }
        long ofAny = targets.second == NodeTargets.NO_LEVEL ? HOPELESS : victims(node, targets, false, displaces);
        return ofAny == HOPELESS ? null : new Bound(targets.second, (int) Math.min(Integer.MAX_VALUE, ofAny), 0);
    }

    private long victims(int node, NodeTargets targets, boolean ofLowest, boolean displaces) {
        long victims = 0;
        for (int entry = 0; entry < columns.length; entry++) {
            long lacking = Amounts.sum(
                    request.amount(entry),
                    -withoutVictims(entry, node, displaces ? targets.reserved(request.column(entry)) : 0));
            if (lacking > targets.total(request.column(entry), ofLowest)) {
                return HOPELESS;
            }
            victims = lacking <= 0
                    ? victims
                    : Math.max(victims, 1 + (lacking - 1) / targets.largest(request.column(entry), ofLowest));
        }
        return victims;
    }

    /** What the node has once its terminating tasks have gone, less the reservations that cannot be taken. */
    private long withoutVictims(int entry, int node, long displaced) {
        ResourceColumn column = columns[entry];
        return column.free(node) + column.leaving(node) - Math.max(0, column.promised(node) - displaced);
    }

    /** Whether a rule between tasks keeps the task off the node, and no task that is leaving it could be the cause. */
    private boolean breaksARule(int node) {
        for (int index = 0; index < checks.size(); index++) {
            if (!checks.get(index).allows().test(node)) {
                return ledger.tasksOn(node).intStream().noneMatch(ledger.tasks()::isTerminating)
                        && ledger.devices().leaving(ledger.nodes().name(node)).isEmpty();
            }
        }
        return false;
    }

    private boolean lacksDeviceOrSlot(int node) {
        for (int entry = request.requested(); entry < request.size(); entry++) {
            if (filter.shortfall(entry, node)
                    > ledger.nodes().column(request.column(entry)).leaving(node)) {
                return true;
            }
        }
        return false;
    }

    /** Such a node may be cleared by victims on other nodes, which its own counts leave out. */
    private boolean isExcludedFrom(int node) {
        return mayEvictElsewhere && filter.isExcludedFrom(node);
    }

    private NodeTargets targetsOn(int node) {
        return own.get(node) ? shared.count(node, rules) : shared.on(node);
    }
}
