package dev.dunlin.engine.consolidation;

import dev.dunlin.engine.cluster.Amounts;
import dev.dunlin.engine.ledger.LedgerView;
import dev.dunlin.engine.ledger.ResolvedRequest;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.IntToDoubleFunction;

/** Finds the cheapest sets of tasks whose moves would leave one node enough of each resource for a waiting task. */
final class MoveChoices {
    /** A set from which no task can be left out. It is empty if the node needs no move. */
    record Choice(int node, IntList tasks, double lostWork) {}

    private final LedgerView ledger;
    private final ResolvedRequest request;
    private final int node;
    private final IntList movable;
    private final IntToDoubleFunction lostWork;
    private final int most;
    private final long[] lacking;
    private final IntArrayList chosen = new IntArrayList();
    private final List<Choice> found = new ArrayList<>();
    private int steps;

    private MoveChoices(
            LedgerView ledger, ResolvedRequest request, int node, IntList movable, IntToDoubleFunction lostWork) {
        this.ledger = ledger;
        this.request = request;
        this.node = node;
        this.movable = movable;
        this.lostWork = lostWork;
        most = ledger.tuning().consolidation().choicesPerNode();
        steps = ledger.tuning().consolidation().stepsPerNode();
        lacking = new long[request.requested()];
        Arrays.setAll(
                lacking,
                entry -> Amounts.sum(
                        request.amount(entry),
                        -ledger.nodes().column(request.column(entry)).freeSoon(node)));
    }

    /** Cheapest first. */
    static List<Choice> on(
            int node, LedgerView ledger, ResolvedRequest request, IntList movable, IntToDoubleFunction lostWork) {
        MoveChoices search = new MoveChoices(ledger, request, node, movable, lostWork);
        search.extend(0, 0);
        return search.found;
    }

    private void extend(int from, double cost) {
        if (suffices()) {
            keep();
            return;
        }
        for (int index = from; index < movable.size() && couldSuffice(index) && steps-- > 0; index++) {
            int task = movable.getInt(index);
            double more = cost + lostWork.applyAsDouble(task);
            if (relieves(task)
                    && (found.size() < most || more < found.get(most - 1).lostWork())) {
                take(task, 1);
                chosen.add(task);
                extend(index + 1, more);
                chosen.popInt();
                take(task, -1);
            }
        }
    }

    /** Leaves out the tasks that later, larger ones have made needless, dearest first. */
    private void keep() {
        IntArrayList needed = chosen.clone();
        IntArrayList spared = new IntArrayList();
        for (int index = needed.size() - 1; index >= 0; index--) {
            take(needed.getInt(index), -1);
            if (suffices()) {
                spared.add(needed.removeInt(index));
            } else {
                take(needed.getInt(index), 1);
            }
        }
        spared.forEach(task -> take(task, 1));
        if (found.stream().noneMatch(choice -> choice.tasks().equals(needed))) {
            found.add(new Choice(
                    node, needed, needed.intStream().mapToDouble(lostWork).sum()));
            found.sort(Comparator.comparingDouble(Choice::lostWork));
            found.subList(Math.min(most, found.size()), found.size()).clear();
        }
    }

    private boolean couldSuffice(int from) {
        for (int entry = 0; entry < lacking.length; entry++) {
            long sum = 0;
            for (int index = from; index < movable.size() && sum < lacking[entry]; index++) {
                sum += amountOf(movable.getInt(index), entry);
            }
            if (sum < lacking[entry]) {
                return false;
            }
        }
        return true;
    }

    private boolean relieves(int task) {
        for (int entry = 0; entry < lacking.length; entry++) {
            if (lacking[entry] > 0 && amountOf(task, entry) > 0) {
                return true;
            }
        }
        return false;
    }

    private boolean suffices() {
        for (long amount : lacking) {
            if (amount > 0) {
                return false;
            }
        }
        return true;
    }

    private void take(int task, int sign) {
        Arrays.setAll(lacking, entry -> lacking[entry] - sign * amountOf(task, entry));
    }

    private long amountOf(int task, int entry) {
        return ledger.requestOf(task).amountIn(request.column(entry));
    }
}
