package dev.dunlin.engine.fit;

import dev.dunlin.engine.constraints.NodeSelector;
import dev.dunlin.engine.ledger.Ledger;
import java.util.List;

/** Makes the {@link Fit} of any known shape. */
public final class Fits {
    private final Ledger ledger;
    private final Relations relations;
    private NodeIndex index;

    public Fits(Ledger ledger) {
        this.ledger = ledger;
        relations = new Relations(ledger);
        index = new NodeIndex(ledger.nodes());
    }

    /** Catches up with the nodes, which ends the life of the fits made so far. Call it after events. */
    public void refresh() {
        if (index.isStale()) {
            index = new NodeIndex(ledger.nodes());
        }
    }

    public Fit of(int shape, List<Fence> fences) {
        return new Fit(new ShapeRules(shape, ledger, relations, index), ledger, index, fences);
    }

    public NodeSet select(NodeSelector selector) {
        return index.select(selector);
    }
}
