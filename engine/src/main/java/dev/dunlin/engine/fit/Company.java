package dev.dunlin.engine.fit;

import dev.dunlin.engine.ledger.Demand;
import it.unimi.dsi.fastutil.ints.Int2LongOpenHashMap;
import java.util.List;
import java.util.function.IntToLongFunction;

/**
 * A shape's rule that it run in one domain with certain tasks. Whoever places those tasks decides where this shape can
 * go, and should ask first.
 */
public final class Company {
    private final Object term;
    private final List<Tally.Counts> byKey;

    Company(Object term, List<Tally.Counts> byKey) {
        this.term = term;
        this.byKey = byKey;
    }

    /** The token that is among {@link Fit#satisfies} for the shapes that can be this company. */
    public Object term() {
        return term;
    }

    /** Whether none of the company is placed. */
    public boolean isAbsent() {
        return byKey.get(0).isEmpty();
    }

    /**
     * Those of the nodes whose domains would still have room for so many tasks of the rule's shape, or failing that for
     * the most, once the node has taken a task of the leader.
     */
    public NodeSet leavingRoom(Fit follower, int tasks, Demand leader, NodeSet nodes) {
        NodeSet usable = follower.promising();
        NodeSet kept = nodes;
        for (Tally.Counts counts : byKey) {
            Topology topology = counts.topology();
            Int2LongOpenHashMap slotsByDomain = new Int2LongOpenHashMap();
            usable.forEach(node ->
                    slotsByDomain.addTo(topology.domainOf(node), counts.hasKey(node) ? follower.slots(node) : 0));
            IntToLongFunction slotsLeft = node -> slotsByDomain.get(topology.domainOf(node))
                    - (usable.contains(node) ? follower.slots(node) - follower.slotsBeside(leader, node) : 0);
            long[] most = {0};
            kept.forEach(node -> most[0] = Math.max(most[0], slotsLeft.applyAsLong(node)));
            kept = kept.filter(node -> slotsLeft.applyAsLong(node) >= Math.min(tasks, most[0]));
        }
        return kept;
    }
}
