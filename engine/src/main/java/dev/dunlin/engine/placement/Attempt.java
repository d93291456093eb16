package dev.dunlin.engine.placement;

import dev.dunlin.engine.fit.Wishes;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.util.ArrayList;
import java.util.List;

/** The placements of one try at a batch, which can be judged, undone and made again. */
final class Attempt {
    private final Draft draft;
    private final int mark;
    private final List<Group> groups = new ArrayList<>();
    private final IntArrayList nodes = new IntArrayList();
    private long gain;
    private boolean missedWishes;

    Attempt(Draft draft) {
        this.draft = draft;
        mark = draft.ledger().mark();
    }

    void place(Group group, int node) {
        Wishes wishes = group.fit().wishes();
        gain += wishes.nodeGain(node) + wishes.laneGain(node);
        missedWishes |= wishes.fixedGain(node) < wishes.fixedGainBound();
        groups.add(group);
        nodes.add(node);
        draft.placeNext(group, node);
    }

    /** The weight of the preferences that were met. */
    long gain() {
        return gain;
    }

    /** Whether some task might have done better by its preferences for fixed nodes. */
    boolean missedWishes() {
        return missedWishes;
    }

    /** Also undoes any repair made since. */
    void undo() {
        draft.ledger().undoTo(mark);
        groups.forEach(group -> draft.setPlaced(group, group.placed() - 1));
    }

    void redo() {
        for (int index = 0; index < groups.size(); index++) {
            draft.placeNext(groups.get(index), nodes.getInt(index));
        }
    }
}
