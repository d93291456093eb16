package dev.dunlin.engine.preemption;

import java.util.Comparator;

/**
 * What a choice of victims costs, in order of weight.
 *
 * @param violations evictions that a disruption budget does not allow
 * @param displaced other preemptors that lose the room held for them
 */
record Harm(int violations, long highestPriority, int victims, long prioritySum, int displaced)
        implements Comparable<Harm> {
    private static final Comparator<Harm> ORDER = Comparator.comparingInt(Harm::violations)
            .thenComparingLong(Harm::highestPriority)
            .thenComparingInt(Harm::victims)
            .thenComparingLong(Harm::prioritySum)
            .thenComparingInt(Harm::displaced);

    @Override
    public int compareTo(Harm other) {
        return ORDER.compare(this, other);
    }
}
