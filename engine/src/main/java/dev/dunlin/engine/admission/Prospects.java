package dev.dunlin.engine.admission;

import dev.dunlin.engine.access.Access;
import dev.dunlin.engine.fit.Fit;
import dev.dunlin.engine.ledger.JobEntry;
import dev.dunlin.engine.ledger.Ledger;
import dev.dunlin.engine.ledger.Line;
import dev.dunlin.engine.ledger.Strand;
import dev.dunlin.engine.ledger.Times;
import dev.dunlin.engine.placement.Dimensions;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** What is known of the room in one pass, so that turns which plainly have none cost little. */
final class Prospects {
    /** No more than so many of a line's tasks could start if they last at least so long. */
    private record Bound(long duration, long slots) {}

    private final Ledger ledger;
    private final Access access;
    private final Set<Fit> withRoom = new HashSet<>();
    private final Int2ObjectOpenHashMap<List<Bound>> boundsByLine = new Int2ObjectOpenHashMap<>();
    private final long ampleFrom;
    private int boundsEdition;

    /** @param lines highest rank first */
    Prospects(Ledger ledger, Access access, Dimensions dimensions, List<Line> lines) {
        this.ledger = ledger;
        this.access = access;
        double[] room = dimensions.free();
        long lowestAmple = Long.MIN_VALUE;
        for (Line line : lines) {
            int task = ledger.backlog().earliest(line);
            Fit base = access.base(task);
            // A task may be waiting for another of this round, so prospects are enough to take part.
            if (withRoom.contains(base) || base.hasProspects()) {
                withRoom.add(base);
                double[] demand = new double[room.length];
                Dimensions.add(demand, dimensions.of(base.demand()), line.open());
                if (!Dimensions.covers(room, demand)) {
                    lowestAmple = Math.max(lowestAmple, ledger.tasks().rank(task) + 1);
                }
                Dimensions.add(room, demand, -1);
            }
        }
        ampleFrom = lowestAmple;
    }

    /** Whether some node had room as the pass began. */
    boolean hadRoom(Fit base) {
        return withRoom.contains(base);
    }

    /** The free capacity covers all the tasks of this rank and above; all there are, if it is the least number. */
    long ampleFrom() {
        return ampleFrom;
    }

    /**
     * Whether a strand is all that its gang has waiting, and has fewer slots than the gang needs.
     *
     * @param edition changes whenever held room is given up; until then, a count that has fallen short stays a bound
     */
    boolean isTooLarge(Strand strand, int edition) {
        JobEntry job = ledger.jobs().get(strand.job());
        if (strand.open() != job.tasks() - job.staying()) {
            return false;
        }
        if (edition != boundsEdition) {
            boundsEdition = edition;
            boundsByLine.clear();
        }
        int missing = job.missing();
        List<Bound> bounds = boundsByLine.computeIfAbsent(strand.line().number(), line -> new ArrayList<>());
        for (int index = 0; index < bounds.size(); index++) {
            if (bounds.get(index).duration() <= strand.duration()
                    && bounds.get(index).slots() < missing) {
                return true;
            }
        }
        int task = ledger.backlog().firstOpen(strand);
        long slots = access.now(task, access.base(task)).countSlots(missing);
        if (slots < missing) {
            long lastOutlasted = ledger.holds().previousStart(Times.after(ledger.now(), strand.duration()));
            bounds.add(new Bound(Math.max(lastOutlasted, ledger.now()) - ledger.now() + 1, slots));
        }
        return slots < missing;
    }
}
