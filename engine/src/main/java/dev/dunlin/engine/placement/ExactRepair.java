package dev.dunlin.engine.placement;

import dev.dunlin.engine.feasibility.NodeFilter;
import dev.dunlin.engine.ledger.Ledger;
import dev.dunlin.engine.tuning.RepairTuning;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;

/** Places a small batch afresh by {@link ExactSearch}, if that starts more of its tasks and leaves none of them out. */
final class ExactRepair {
    private final TentativePlacements tentative;
    private final Ledger ledger;
    private final RepairTuning tuning;
    private int searchesLeft;

    ExactRepair(TentativePlacements tentative) {
        this.tentative = tentative;
        ledger = tentative.ledger();
        tuning = ledger.tuning().repair();
        searchesLeft = tuning.exactSearches();
    }

    /**
     * Returns whether it placed more.
     *
     * @param mark the ledger's, before the batch was placed
     */
    boolean improve(List<ShapeGroup> batch, int mark) {
        int placed = batch.stream().mapToInt(ShapeGroup::placed).sum();
        if (placed == 0
                || placed > tuning.exactTasks()
                || batch.stream().noneMatch(this::mightGain)
                // Withdrawing the batch would bring such a task back, into room that the search had counted on.
                || ledger.hasMovedEarlierTaskSince(mark)
                || batch.stream()
                        .anyMatch(group -> !group.filter().request().claims().isEmpty())) {
            return false;
        }
        int before = ledger.mark();
        batch.forEach(
                group -> IntStream.range(0, group.placed()).map(group::task).forEach(ledger::lift));
        List<ExactSearch.Assignment> best = hasFewNodes(batch) ? search(batch) : List.of();
        ledger.undoTo(before);
        if (best.isEmpty()) {
            return false;
        }
        tentative.withdraw(batch, mark);
        Int2ObjectOpenHashMap<ShapeGroup> groupOf = new Int2ObjectOpenHashMap<>();
        batch.forEach(group -> IntStream.range(0, Math.min(group.wanted(), best.size()))
                .forEach(index -> groupOf.put(group.task(index), group)));
        best.forEach(assignment -> tentative.placeNext(groupOf.get(assignment.task()), assignment.node()));
        return true;
    }

    private boolean mightGain(ShapeGroup group) {
        return group.wanted() > 0 && (!group.filter().awaits().isEmpty() || tentative.isCrowdedOut(group.filter()));
    }

    private boolean hasFewNodes(List<ShapeGroup> batch) {
        BitSet nodes = new BitSet();
        for (int index = 0; index < batch.size() && nodes.cardinality() <= tuning.exactNodes(); index++) {
            batch.get(index).filter().promising().forEach(nodes::set);
        }
        return nodes.cardinality() <= tuning.exactNodes();
    }

    /** Tries all the tasks, and failing that one more at a time, in the order of their turns. */
    private List<ExactSearch.Assignment> search(List<ShapeGroup> batch) {
        int[] all = batch.stream()
                .mapToInt(group -> group.placed() + group.wanted())
                .toArray();
        List<ExactSearch.Assignment> best = search(batch, all);
        if (!best.isEmpty() || batch.stream().mapToInt(ShapeGroup::wanted).sum() == 1) {
            return best;
        }
        int[] counts = batch.stream().mapToInt(ShapeGroup::placed).toArray();
        for (int index = 0; index < counts.length; index++) {
            while (counts[index] < all[index]) {
                counts[index]++;
                List<ExactSearch.Assignment> found = search(batch, counts);
                if (found.isEmpty()) {
                    counts[index]--;
                    break;
                }
                best = found;
            }
        }
        return best;
    }

    private List<ExactSearch.Assignment> search(List<ShapeGroup> batch, int[] counts) {
        if (searchesLeft == 0 || Arrays.stream(counts).sum() > tuning.exactTasks()) {
            return List.of();
        }
        searchesLeft--;
        List<IntArrayList> parts = new ArrayList<>();
        List<NodeFilter> filters = new ArrayList<>();
        for (int index = 0; index < counts.length; index++) {
            if (counts[index] > 0) {
                parts.add(IntArrayList.toList(IntStream.range(0, counts[index]).map(batch.get(index)::task)));
                filters.add(batch.get(index).filter());
            }
        }
        return ExactSearch.find(ledger, parts, filters, ledger.now(), tuning.exactSteps());
    }
}
