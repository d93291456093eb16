package dev.dunlin.engine.admission;

import dev.dunlin.engine.ledger.Nodes;
import dev.dunlin.engine.placement.Batch;
import dev.dunlin.engine.placement.Dimensions;
import dev.dunlin.engine.placement.Draft;
import dev.dunlin.engine.placement.Group;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/**
 * Hands out batches by priority and then by arrival, each about as large as the free capacity. Packing may reorder a
 * batch but nothing beyond it, so an awkward task is not passed over for ever. A task that fits nowhere takes no turn.
 */
public final class Admission {
    private final Draft draft;
    private final Dimensions dimensions;

    /** The groups still to be served in this pass, highest priority first. */
    private final Deque<Group> open = new ArrayDeque<>();

    private @Nullable Batch latest;

    /**
     * How many times the free capacity a batch may ask for. Capacity that the earliest tasks cannot use makes a batch
     * fall short; doubling keeps the number of batches logarithmic.
     */
    private double reach = 1;

    public Admission(Draft draft) {
        this.draft = draft;
        dimensions = draft.dimensions();
        // A task may be waiting for another of this round, so prospects are enough to take part.
        draft.groups().stream().filter(group -> group.fit().hasProspects()).forEach(open::add);
    }

    /** The next batch, given that the last one has been placed as far as it can be. Null when no task fits. */
    public @Nullable Batch next() {
        if (latest == null) {
            latest = everythingAtOnce();
            if (latest != null) {
                return latest;
            }
        } else {
            settle(latest);
        }
        if (open.isEmpty() && latest != null) {
            reopen();
        }
        latest = open.isEmpty() ? null : admitHighestPriority();
        return latest;
    }

    /** Priorities decide nothing if every task can start, and one batch packs better than several. */
    private @Nullable Batch everythingAtOnce() {
        List<Group> groups = List.copyOf(open);
        if (groups.isEmpty() || open.getFirst().priority() == open.getLast().priority()) {
            return null;
        }
        if (!Dimensions.covers(dimensions.free(), dimensions.total(groups, Group::unplaced))) {
            return null;
        }
        open.clear();
        groups.forEach(group -> group.admit(group.unadmitted()));
        return new Batch(groups, true);
    }

    /** Groups that got all they were admitted for go on; the rest have had their turn in this pass. */
    private void settle(Batch batch) {
        List<Group> groups = batch.groups();
        boolean goesOn = false;
        for (int index = groups.size() - 1; index >= 0; index--) {
            Group group = groups.get(index);
            boolean refused = group.wanted() > 0 && !batch.allOrNothing();
            group.dismissWanted();
            if (!refused && group.unplaced() > 0 && group.fit().hasProspects()) {
                open.addFirst(group);
                goesOn = true;
            }
        }
        reach = goesOn && !batch.allOrNothing() ? 2 * reach : 1;
    }

    /** Later placements and moves may have let in a group that was refused. */
    private void reopen() {
        for (Group group : draft.groups()) {
            if (group.unplaced() > 0 && group.fit().firstAllowed() != Nodes.NONE) {
                open.add(group);
            }
        }
    }

    private Batch admitHighestPriority() {
        List<Group> level = new ArrayList<>();
        int priority = open.getFirst().priority();
        while (!open.isEmpty() && open.getFirst().priority() == priority) {
            level.add(open.removeFirst());
        }
        double[] allowance = new double[dimensions.count()];
        Dimensions.add(allowance, dimensions.free(), reach);
        if (Dimensions.covers(allowance, dimensions.total(level, Group::unplaced))) {
            level.forEach(group -> group.admit(group.unadmitted()));
        } else {
            admitByArrival(level, allowance);
        }
        return new Batch(level, false);
    }

    private void admitByArrival(List<Group> level, double[] allowance) {
        PriorityQueue<Group> byArrival = new PriorityQueue<>(Comparator.comparingLong(Group::nextArrival));
        byArrival.addAll(level);
        // Sums are only a guide: a shared volume may need no slot. The first task always gets to try.
        for (boolean first = true; !byArrival.isEmpty(); first = false) {
            Group group = byArrival.remove();
            double[] demand = dimensions.of(group);
            if (first || Dimensions.covers(allowance, demand)) {
                Dimensions.add(allowance, demand, -1);
                group.admit(1);
                if (group.unadmitted() > 0) {
                    byArrival.add(group);
                }
            }
        }
    }
}
