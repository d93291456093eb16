package dev.dunlin.engine.policy;

/**
 * A queue's claim on the cluster or on one partition. Percentages are of that cluster or partition.
 *
 * @param weight its share beside its siblings; with zero it gets only what they leave
 * @param guarantee what it is served first for and may take back by eviction; others borrow what it leaves idle
 * @param limit the most that it may hold
 */
public record Terms(double weight, Allotment guarantee, Allotment limit) {
    public static final Terms NONE = new Terms(1, Allotment.NONE, Allotment.NONE);

    public Terms {
        if (!Double.isFinite(weight) || weight < 0) {
            throw new IllegalArgumentException("a weight must be zero or more, not " + weight);
        }
    }

    public Terms withWeight(double newWeight) {
        return new Terms(newWeight, guarantee, limit);
    }

    public Terms withGuarantee(Allotment amounts) {
        return new Terms(weight, amounts, limit);
    }

    public Terms withLimit(Allotment amounts) {
        return new Terms(weight, guarantee, amounts);
    }
}
