package dev.dunlin.engine.policy;

/**
 * The operator's choices. Start from {@link #DEFAULT} and change what differs.
 *
 * @param root the top of the queue tree, whose name is empty
 */
public record Policy(
        Style placement,
        Partitions partitions,
        boolean preemption,
        Backfill backfill,
        Timing timing,
        Routing routing,
        Queue root) {
    public static final Policy DEFAULT = new Policy(
            Style.PACK, Partitions.NONE, true, Backfill.HEAD, Timing.DEFAULT, Routing.DEFAULT, Queue.named(""));

    /** How tasks are laid out when there is a choice of nodes. */
    public enum Style {
        /** On as few nodes as the work needs, which leaves whole nodes free. */
        PACK,
        /** On the least used nodes. */
        SPREAD
    }

    /** Which blocked jobs keep later work from delaying them. */
    public enum Backfill {
        /** Nothing passes a blocked job on the nodes that it could use. */
        NONE,
        /** The blocked job at the head gets a reservation. */
        HEAD,
        /** Every blocked job gets one. */
        CONSERVATIVE
    }

    public Policy {
        if (!root.name().isEmpty()) {
            throw new IllegalArgumentException("the root queue has no name, and this one is called " + root.name());
        }
    }

    public Policy withPlacement(Style style) {
        return new Policy(style, partitions, preemption, backfill, timing, routing, root);
    }

    public Policy withPartitions(Partitions newPartitions) {
        return new Policy(placement, newPartitions, preemption, backfill, timing, routing, root);
    }

    public Policy withPreemption(boolean on) {
        return new Policy(placement, partitions, on, backfill, timing, routing, root);
    }

    public Policy withBackfill(Backfill newBackfill) {
        return new Policy(placement, partitions, preemption, newBackfill, timing, routing, root);
    }

    public Policy withTiming(Timing newTiming) {
        return new Policy(placement, partitions, preemption, backfill, newTiming, routing, root);
    }

    public Policy withRouting(Routing newRouting) {
        return new Policy(placement, partitions, preemption, backfill, timing, newRouting, root);
    }

    public Policy withRoot(Queue newRoot) {
        return new Policy(placement, partitions, preemption, backfill, timing, routing, newRoot);
    }

    public Policy withQueues(Queue... queues) {
        return withRoot(root.withQueues(queues));
    }
}
