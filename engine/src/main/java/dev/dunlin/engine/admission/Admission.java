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
            latest = severalRanksAtOnce();
            if (latest != null) {
                return latest;
            }
        } else {
            settle(latest);
        }
        if (open.isEmpty() && latest != null) {
            reopen();
        }
        latest = open.isEmpty() ? null : admitHighestRank();
        return latest;
    }

    /**
     * Among the highest ranks whose tasks can all start, rank decides nothing, and one batch packs better than several.
     */
    private @Nullable Batch severalRanksAtOnce() {
        double[] allowance = dimensions.free();
        List<Group> groups = new ArrayList<>();
        int ranks = 0;
        while (!open.isEmpty()) {
            List<Group> level = takeHighestRank();
            double[] demand = dimensions.total(level, Group::unplaced);
            if (!Dimensions.covers(allowance, demand)) {
                putBack(level);
                break;
            }
            Dimensions.add(allowance, demand, -1);
            groups.addAll(level);
            ranks++;
        }
        if (ranks < 2) {
            putBack(groups);
            return null;
        }
        groups.forEach(group -> group.admit(group.unadmitted()));
        return new Batch(groups, true);
    }

    private List<Group> takeHighestRank() {
        List<Group> level = new ArrayList<>();
        long rank = open.getFirst().rank();
        while (!open.isEmpty() && open.getFirst().rank() == rank) {
            level.add(open.removeFirst());
        }
        return level;
    }

    private void putBack(List<Group> groups) {
        for (int index = groups.size() - 1; index >= 0; index--) {
            open.addFirst(groups.get(index));
        }
    }

    /** Groups that got all they were admitted for go on; the rest have had their turn in this pass. */
    private void settle(Batch batch) {
        List<Group> goingOn = new ArrayList<>();
        for (Group group : batch.groups()) {
            boolean refused = group.wanted() > 0 && !batch.allOrNothing();
            group.dismissWanted();
            if (!refused && group.unplaced() > 0 && mayYetStart(group)) {
                goingOn.add(group);
            }
        }
        putBack(goingOn);
        reach = !goingOn.isEmpty() && !batch.allOrNothing() ? 2 * reach : 1;
    }

    /** Where the group's nodes have just been filled, those tasks may be able to move to room that it cannot use. */
    private boolean mayYetStart(Group group) {
        return group.fit().hasProspects()
                || (Dimensions.covers(dimensions.free(), dimensions.of(group)) && draft.isCrowdedOut(group));
    }

    /** Later placements and moves may have let in a group that was refused. */
    private void reopen() {
        for (Group group : draft.groups()) {
            if (group.unplaced() > 0 && group.fit().firstAllowed() != Nodes.NONE) {
                open.add(group);
            }
        }
    }

    private Batch admitHighestRank() {
        List<Group> level = takeHighestRank();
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
