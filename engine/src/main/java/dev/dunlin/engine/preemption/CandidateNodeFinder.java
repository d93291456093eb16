package dev.dunlin.engine.preemption;

import dev.dunlin.engine.feasibility.NodeFilter;
import dev.dunlin.engine.ledger.ActiveReservation;
import dev.dunlin.engine.ledger.HeldParts;
import dev.dunlin.engine.ledger.Ledger;
import dev.dunlin.engine.ledger.NodeTable;
import dev.dunlin.engine.queues.QueueShares;
import dev.dunlin.engine.tuning.PreemptionTuning;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntCollection;
import it.unimi.dsi.fastutil.ints.IntList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntConsumer;

/** Narrows the nodes to those on which a unit might find room by eviction, and counts the round's work on that. */
final class CandidateNodeFinder {
    /** Bounding so many nodes costs about as much as choosing the victims on one. */
    private static final int BOUNDS_PER_SELECTION = 100;

    /** Counting the targets on so many nodes does too. */
    private static final int COUNTS_PER_SELECTION = 10;

    private final Ledger ledger;
    private final QueueShares queues;
    private final int[] priorities;
    private final Map<PreemptibleResources.Reach, PreemptibleResources> byReach = new HashMap<>();

    /** The nodes on which this round's preemptors have freed or taken room, once for each time. */
    private final IntArrayList changes = new IntArrayList();

    private final long thoroughBounds;
    private long bounded;

    CandidateNodeFinder(Ledger ledger, QueueShares queues) {
        this.ledger = ledger;
        this.queues = queues;
        priorities = ledger.tasks().priorities();
        PreemptionTuning tuning = ledger.tuning().preemption();
        thoroughBounds = ledger.reservations().hasPromised(tuning.surge())
                ? 0
                : (long) tuning.thoroughWork() * BOUNDS_PER_SELECTION;
    }

    /** The round's work so far, in selections of victims on one node. */
    long work() {
        return bounded / BOUNDS_PER_SELECTION;
    }

    /** Whether the search can afford to look for the very best victims. It cannot once a surge is under way. */
    boolean isThorough() {
        return bounded < thoroughBounds;
    }

    void countBounds(int nodes) {
        bounded += nodes;
    }

    void countSelection() {
        bounded += BOUNDS_PER_SELECTION;
    }

    IntList changes() {
        return changes;
    }

    /** Call it outside any trial. */
    void noteChanged(IntCollection nodes) {
        changes.addAll(nodes);
        byReach.values().forEach(shared -> nodes.forEach(shared::recount));
    }

    /** Forgets what it has counted, after changes that were not noted. */
    void restart() {
        byReach.clear();
    }

    /** The counts are shared, so the first call for some rules must be outside any trial. */
    PreemptibleResources preemptibleBy(PreemptionRules rules) {
        return byReach.computeIfAbsent(PreemptibleResources.Reach.of(rules), reach -> {
            bounded += (long) ledger.nodes().count() * BOUNDS_PER_SELECTION / COUNTS_PER_SELECTION;
            return new PreemptibleResources(ledger, queues, reach);
        });
    }

    /** @param own from {@link #withFurtherTargets}, and with the nodes that a trial changes */
    VictimBounds bounds(NodeFilter filter, PreemptionRules rules, BitSet own) {
        return new VictimBounds(ledger, filter, rules, preemptibleBy(rules), own, priorities, this::isThorough);
    }

    /** Pushes every lawful target on the nodes that the filters could use. Returns false if those are too many. */
    boolean clearAll(
            List<NodeFilter> filters, PreemptionRules rules, BitSet own, VictimStack victims, boolean mayViolate) {
        BitSet nodes = new BitSet();
        for (NodeFilter filter : filters) {
            VictimBounds bounds = bounds(filter, rules, own);
            filter.eligible().filter(node -> bounds.of(node) != null).forEach(nodes::set);
        }
        if (nodes.cardinality() > ledger.tuning().preemption().mostNodesCleared()) {
            return false;
        }
        nodes.stream().forEach(node -> {
            filters.forEach(filter -> NodeVictimSelector.liftTerminating(ledger, filter, node));
            BitSet lacking = new BitSet();
            filters.forEach(filter -> lacking.or(victims.contendFor(filter, node)));
            victims.contendFor(lacking);
            NodeVictimSelector.candidates(ledger, victims, node).forEach(target -> {
                if (mayViolate || !victims.wouldViolate(target)) {
                    victims.push(target);
                }
            });
        });
        return true;
    }

    /** The nodes with targets of these rules that {@link PreemptibleResources} does not share. */
    BitSet withFurtherTargets(PreemptionRules rules) {
        BitSet nodes = new BitSet();
        rules.overrunning()
                .intStream()
                .map(ledger.tasks()::node)
                .filter(node -> node != NodeTable.NONE)
                .forEach(nodes::set);
        if (rules.capped() == null
                && (!queues.tree().hasGuarantees()
                        || rules.priority() <= priorities[0]
                        || rules.queue().hasChildren())) {
            return nodes;
        }
        IntConsumer addReservation = task -> {
            ActiveReservation reservation = ledger.reservations().of(task);
            if (reservation != null && reservation.isPromised() && rules.outranks(task, ledger, queues)) {
                reservation.slots().forEach(slot -> nodes.set(ledger.nodes().numberOf(slot.node())));
            }
        };
        rules.queue().runningJobs().forEach(job -> {
            ledger.placedOf(job).forEach(task -> {
                if (rules.outranks(task, ledger, queues)) {
                    nodes.set(ledger.tasks().node(task));
                }
            });
            ledger.reservations().allOfJob(job).forEach(reservation -> addReservation.accept(reservation.firstTask()));
            ledger.jobs().get(job).placeholders().forEach(addReservation::accept);
            HeldParts.reservationsOf(ledger, ledger.jobs().get(job))
                    .forEach(held -> addReservation.accept(held.firstTask()));
        });
        return nodes;
    }
}
