package dev.dunlin.engine.placement;

import dev.dunlin.engine.fit.Fit;
import dev.dunlin.engine.fit.Fits;
import dev.dunlin.engine.ledger.Ledger;
import dev.dunlin.engine.ledger.Tasks;
import it.unimi.dsi.fastutil.ints.IntArrayList;

/** One line of the backlog during a round. Its earliest tasks are admitted, and the earliest of those placed. */
public final class Group {
    private final int line;
    private final Fit fit;
    private final long rank;
    private final int length;
    private final Ledger ledger;
    private final IntArrayList front = new IntArrayList();
    private int admitted;
    private int placed;

    Group(int line, Ledger ledger, Fits fits) {
        this.line = line;
        this.ledger = ledger;
        int first = ledger.backlog().first(line);
        fit = fits.of(ledger.tasks().shape(first));
        rank = ledger.tasks().rank(first);
        length = ledger.backlog().length(line);
        front.add(first);
    }

    public int line() {
        return line;
    }

    public Fit fit() {
        return fit;
    }

    /** See {@link Tasks#rank}. */
    public long rank() {
        return rank;
    }

    public int unplaced() {
        return length - placed;
    }

    /** Tasks that are admitted and not placed. */
    public int wanted() {
        return admitted - placed;
    }

    public int unadmitted() {
        return length - admitted;
    }

    long firstArrival() {
        return ledger.tasks().arrival(task(0));
    }

    /** When the earliest task that is not admitted arrived. */
    public long nextArrival() {
        return ledger.tasks().arrival(task(admitted));
    }

    public void admit(int tasks) {
        admitted += tasks;
    }

    /** Takes back the admission of the tasks that found no place. */
    public void dismissWanted() {
        admitted = placed;
    }

    int placed() {
        return placed;
    }

    void setPlaced(int tasks) {
        placed = tasks;
    }

    int task(int position) {
        while (front.size() <= position) {
            front.add(ledger.backlog().next(front.topInt()));
        }
        return front.getInt(position);
    }
}
