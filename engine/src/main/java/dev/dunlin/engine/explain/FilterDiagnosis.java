package dev.dunlin.engine.explain;

import dev.dunlin.engine.cluster.Resources;
import dev.dunlin.engine.constraints.Constraint;
import dev.dunlin.engine.constraints.Constraint.Blocked;
import dev.dunlin.engine.feasibility.InterTaskCheck;
import dev.dunlin.engine.feasibility.NodeFilter;
import dev.dunlin.engine.feasibility.NodeSet;
import dev.dunlin.engine.ledger.DeviceTable;
import dev.dunlin.engine.ledger.DeviceUsage;
import dev.dunlin.engine.ledger.LedgerView;
import dev.dunlin.engine.ledger.NodeTable;
import dev.dunlin.engine.ledger.ResolvedRequest;
import dev.dunlin.engine.ledger.ResourceColumn;
import dev.dunlin.engine.reasons.Reason;
import dev.dunlin.engine.reasons.Refusal;
import it.unimi.dsi.fastutil.ints.IntArrays;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.IntFunction;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Narrows the nodes rule by rule until none is left, noting how many each rule removes. */
final class FilterDiagnosis {
    private final NodeFilter filter;
    private final ResolvedRequest request;
    private final LedgerView ledger;
    private final NodeTable nodes;
    private final List<Refusal> refusals = new ArrayList<>();
    private NodeSet left;

    private FilterDiagnosis(NodeFilter filter, LedgerView ledger) {
        this.filter = filter;
        this.ledger = ledger;
        nodes = ledger.nodes();
        request = filter.request();
        left = filter.everyNode();
    }

    /** Why no node passes the filter. Empty if one does. */
    static Optional<Reason> explain(NodeFilter filter, LedgerView ledger) {
        Blocked blocked = filter.blocked();
        if (blocked != null) {
            return Optional.of(new Reason.Held(blocked.cause(), blocked.message()));
        }
        if (ledger.nodes().count() == 0) {
            return Optional.of(new Reason.NoNodes());
        }
        FilterDiagnosis bySize = new FilterDiagnosis(filter, ledger);
        if (filter.everyNode().find(filter::isLargeEnough) == NodeTable.NONE
                && filter.request().deviceClaims().isEmpty()) {
            bySize.removeTooSmall();
            return Optional.of(new Reason.NeverFits(bySize.refusals));
        }
        return Optional.ofNullable(bySize.narrow());
    }

    private @Nullable Reason narrow() {
        removeUnselected(false);
        if (!left.isEmpty() && !request.deviceClaims().isEmpty()) {
            removeWithoutDevices(ledger.devices().usage().idle());
            if (left.isEmpty()) {
                return new Reason.NeverFits(refusals);
            }
        }
        if (!left.isEmpty() && left.find(filter::isLargeEnough) == NodeTable.NONE) {
            removeTooSmall();
            return new Reason.NeverFits(refusals);
        }
        filter.barred()
                .forEach((taint, barred) -> keep(left.without(barred), count -> new Refusal.Tainted(taint, count)));
        filter.byStaticFilter().forEach((staticFilter, inside) -> keep(left.and(inside), staticFilter.refusal()));
        filter.objected()
                .forEach((objection, refused) -> keep(
                        left.without(refused),
                        count -> new Refusal.ByPlugin(objection.plugin(), objection.words(), count)));
        if (left.find(filter::isLargeEnough) == NodeTable.NONE) {
            removeTooSmall();
            return new Reason.NoMatchingNode(refusals);
        }
        removeLacking(entry -> filter.withEnough(entry, left), this::full);
        if (filter.choosesDevices()) {
            removeWithoutDevices(ledger.devices().usage());
        }
        if (left.isEmpty()) {
            return new Reason.NoRoom(refusals);
        }
        // An extender is only asked about nodes that have room, so its refusals are counted last.
        removeUnselected(true);
        if (left.isEmpty()) {
            return filter.eligible().find(filter::isLargeEnough) == NodeTable.NONE
                    ? new Reason.NoMatchingNode(refusals)
                    : new Reason.NoRoom(refusals);
        }
        removeConflicting();
        return left.isEmpty() ? new Reason.Conflict(refusals) : null;
    }

    private void removeUnselected(boolean byApproval) {
        filter.selected().forEach((constraint, selected) -> {
            if ((constraint instanceof Constraint.Approved) == byApproval) {
                keep(left.and(selected), count -> new Refusal.Unmet(constraint, count));
            }
        });
    }

    private void removeWithoutDevices(DeviceUsage usage) {
        Map<String, BitSet> byLack = new TreeMap<>();
        left.forEach(node -> {
            String lack = DeviceDiagnosis.lackOn(node, request, usage, ledger);
            if (lack != null) {
                byLack.computeIfAbsent(lack, unused -> new BitSet()).set(node);
            }
        });
        byLack.forEach(
                (lack, lacking) -> keep(left.without(NodeSet.of(lacking)), count -> new Refusal.NoDevice(lack, count)));
    }

    private void removeTooSmall() {
        removeLacking(entry -> left.filter(node -> filter.isLargeEnough(entry, node)), this::tooSmall);
    }

    /** Names first the resource that removes the most nodes, since that is the one to act on. */
    private void removeLacking(IntFunction<NodeSet> withEnough, BiFunction<Integer, NodeSet, Refusal> shortage) {
        List<NodeSet> enough =
                IntStream.range(0, request.size()).mapToObj(withEnough).toList();
        int[] entries = IntStream.range(0, request.size()).toArray();
        IntArrays.stableSort(
                entries,
                (one, other) -> enough.get(one).size() - enough.get(other).size());
        for (int entry : entries) {
            NodeSet lacking = left.without(enough.get(entry));
            keep(left.and(enough.get(entry)), count -> shortage.apply(entry, lacking));
        }
    }

    private Refusal full(int entry, NodeSet lacking) {
        ResourceColumn column = nodes.column(request.column(entry));
        long[] most = {0};
        if (request.isShare(entry)) {
            lacking.forEach(node -> Arrays.stream(ledger.devices().taken(request.column(entry), node))
                    .forEach(taken ->
                            most[0] = Math.max(most[0], column.free(node) < 0 ? 0 : DeviceTable.spareOf(taken))));
            return new Refusal.Full(Resources.shareOf(column.resource()), request.share(), most[0], lacking.size());
        }
        for (int index = 0; index < lacking.blockCount(); index++) {
            most[0] = Math.max(most[0], column.mostFree(lacking.blockAt(index), lacking.bitsAt(index)));
        }
        return new Refusal.Full(column.resource(), request.amount(entry), most[0], lacking.size());
    }

    private Refusal tooSmall(int entry, NodeSet lacking) {
        ResourceColumn column = nodes.column(request.column(entry));
        long[] largest = {0};
        lacking.forEach(node -> largest[0] = Math.max(largest[0], column.capacity(node)));
        return new Refusal.TooSmall(column.resource(), request.amount(entry), largest[0], lacking.size());
    }

    private void removeConflicting() {
        Map<Constraint, IntPredicate> own = new LinkedHashMap<>();
        List<InterTaskCheck> imposed = new ArrayList<>();
        for (InterTaskCheck check : filter.checks()) {
            if (check.imposed()) {
                imposed.add(check);
            } else {
                own.merge(check.constraint(), check.allows(), IntPredicate::and);
            }
        }
        own.forEach((constraint, allows) -> {
            NodeSet allowed = left.filter(allows);
            if (constraint instanceof Constraint.Spread spread) {
                NodeSet unlabelled =
                        left.without(allowed).filter(node -> nodes.get(node).label(spread.topologyKey()) == null);
                keep(left.without(unlabelled), count -> new Refusal.NoSpreadLabel(spread, count));
            }
            keep(allowed, count -> new Refusal.Unmet(constraint, count));
        });
        keep(
                left.filter(node ->
                        imposed.stream().allMatch(check -> check.allows().test(node))),
                Refusal.Repelled::new);
        filter.dynamicFilters()
                .forEach(dynamicFilter -> keep(left.filter(dynamicFilter.allows()), dynamicFilter.refusal()));
    }

    private void keep(NodeSet kept, IntFunction<Refusal> refusal) {
        if (kept.size() < left.size()) {
            refusals.add(refusal.apply(left.size() - kept.size()));
        }
        left = kept;
    }
}
