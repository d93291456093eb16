package dev.dunlin.engine.explain;

import dev.dunlin.engine.constraints.Constraint;
import dev.dunlin.engine.constraints.Constraint.Blocked;
import dev.dunlin.engine.fit.Check;
import dev.dunlin.engine.fit.Fit;
import dev.dunlin.engine.fit.NodeSet;
import dev.dunlin.engine.ledger.Column;
import dev.dunlin.engine.ledger.Demand;
import dev.dunlin.engine.ledger.Nodes;
import dev.dunlin.engine.reasons.Reason;
import dev.dunlin.engine.reasons.Refusal;
import it.unimi.dsi.fastutil.ints.IntArrays;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.function.IntPredicate;
import java.util.function.ToLongBiFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Narrows the nodes rule by rule until none is left, noting how many each rule removes. */
public final class Explainer {
    private final Fit fit;
    private final Demand demand;
    private final Nodes nodes;
    private final List<Refusal> refusals = new ArrayList<>();
    private NodeSet left;

    private Explainer(Fit fit, Nodes nodes) {
        this.fit = fit;
        this.nodes = nodes;
        demand = fit.demand();
        left = fit.everyNode();
    }

    /** Empty if some node allows the shape. */
    public static Optional<Reason> explain(Fit fit, Nodes nodes) {
        Blocked blocked = fit.blocked();
        if (blocked != null) {
            return Optional.of(new Reason.Held(blocked.cause(), blocked.message()));
        }
        if (nodes.count() == 0) {
            return Optional.of(new Reason.NoNodes());
        }
        Explainer bySize = new Explainer(fit, nodes);
        if (fit.everyNode().find(fit::isLargeEnough) == Nodes.NONE) {
            bySize.removeTooSmall();
            return Optional.of(new Reason.NeverFits(bySize.refusals));
        }
        return Optional.ofNullable(bySize.narrow());
    }

    private @Nullable Reason narrow() {
        fit.selected()
                .forEach((constraint, selected) ->
                        keep(left.and(selected), count -> new Refusal.Unmet(constraint, count)));
        if (!left.isEmpty() && left.find(fit::isLargeEnough) == Nodes.NONE) {
            removeTooSmall();
            return new Reason.NeverFits(refusals);
        }
        fit.barred().forEach((taint, barred) -> keep(left.without(barred), count -> new Refusal.Tainted(taint, count)));
        if (left.find(fit::isLargeEnough) == Nodes.NONE) {
            removeTooSmall();
            return new Reason.NoMatchingNode(refusals);
        }
        removeLacking(entry -> fit.withEnough(entry, left), Explainer::mostFree, Refusal.Full::new);
        if (left.isEmpty()) {
            return new Reason.NoRoom(refusals);
        }
        removeConflicting();
        return left.isEmpty() ? new Reason.Conflict(refusals) : null;
    }

    private void removeTooSmall() {
        removeLacking(
                entry -> left.filter(node -> fit.isLargeEnough(entry, node)),
                Explainer::largest,
                Refusal.TooSmall::new);
    }

    private interface Shortage {
        Refusal of(String resource, long needed, long most, int nodes);
    }

    /** Names first the resource that removes the most nodes, since that is the one to act on. */
    private void removeLacking(
            IntFunction<NodeSet> withEnough, ToLongBiFunction<Column, NodeSet> mostOn, Shortage shortage) {
        List<NodeSet> enough =
                IntStream.range(0, demand.size()).mapToObj(withEnough).toList();
        int[] entries = IntStream.range(0, demand.size()).toArray();
        IntArrays.stableSort(
                entries,
                (one, other) -> enough.get(one).size() - enough.get(other).size());
        for (int entry : entries) {
            Column column = nodes.column(demand.column(entry));
            long most = mostOn.applyAsLong(column, left.without(enough.get(entry)));
            keep(
                    left.and(enough.get(entry)),
                    count -> shortage.of(column.resource(), demand.amount(entry), most, count));
        }
    }

    private static long mostFree(Column column, NodeSet nodes) {
        long most = 0;
        for (int index = 0; index < nodes.blockCount(); index++) {
            most = Math.max(most, column.mostFree(nodes.blockAt(index), nodes.bitsAt(index)));
        }
        return most;
    }

    private static long largest(Column column, NodeSet nodes) {
        long[] largest = {0};
        nodes.forEach(node -> largest[0] = Math.max(largest[0], column.capacity(node)));
        return largest[0];
    }

    private void removeConflicting() {
        Map<Constraint, IntPredicate> own = new LinkedHashMap<>();
        List<Check> imposed = new ArrayList<>();
        for (Check check : fit.checks()) {
            if (check.imposed()) {
                imposed.add(check);
            } else {
                own.merge(check.constraint(), check.allows(), IntPredicate::and);
            }
        }
        own.forEach((constraint, allows) -> keep(left.filter(allows), count -> new Refusal.Unmet(constraint, count)));
        keep(
                left.filter(node ->
                        imposed.stream().allMatch(check -> check.allows().test(node))),
                Refusal.Repelled::new);
    }

    private void keep(NodeSet kept, IntFunction<Refusal> refusal) {
        if (kept.size() < left.size()) {
            refusals.add(refusal.apply(left.size() - kept.size()));
        }
        left = kept;
    }
}
