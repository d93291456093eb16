package dev.dunlin.engine.cluster;

/** The operator's choices. */
public record Policy(Style placement) {
    public static final Policy DEFAULT = new Policy(Style.PACK);

    /** How tasks are laid out when there is a choice of nodes. */
    public enum Style {
        /** On as few nodes as the work needs, which leaves whole nodes free. */
        PACK,
        /** On the least used nodes. */
        SPREAD
    }
}
