package dev.dunlin.engine.feasibility;

import dev.dunlin.engine.ledger.ActiveReservation;
import dev.dunlin.engine.ledger.LedgerView;
import java.util.List;

/** Keeps one shape from using up the skew that a preemptor's spread constraint needs once its victims have gone. */
public final class PromisedSpreads {
    private final ShapeRules rules;
    private final LedgerView ledger;
    private final NodeIndex index;

    PromisedSpreads(ShapeRules rules, LedgerView ledger, NodeIndex index) {
        this.rules = rules;
        this.ledger = ledger;
        this.index = index;
    }

    /** Whether {@link #leaveRoomForSiblings} holds nowhere, so that the task must wait for its siblings to start. */
    public boolean awaitsSiblings() {
        return rules.ownSpreads.size() == 1
                && !siblings().isEmpty()
                && rules.ownSpreads.get(0).topology().representatives().noneMatch(this::leaveRoomForSiblings);
    }

    /**
     * Whether the promised tasks of the same shape could start beside one on the node, in any order. Otherwise they would
     * all be promised the emptiest zone, and most of their victims go for nothing.
     */
    public boolean leaveRoomForSiblings(int node) {
        for (int at = 0; at < rules.ownSpreads.size() && !siblings().isEmpty(); at++) {
            ShapeRules.OwnSpread spread = rules.ownSpreads.get(at);
            if (spread.slack().applyAsInt(node) <= countInDomain(siblings(), spread.topology(), node)) {
                return false;
            }
        }
        return true;
    }

    /** The same for promised tasks of other shapes, which would otherwise evict again for each newcomer to their zone. */
    boolean leaveRoomForOthers(int node) {
        for (int at = 0; at < rules.imposedSpreads.size(); at++) {
            ShapeRules.ImposedSpread spread = rules.imposedSpreads.get(at);
            int promised = 0;
            int counted = 0;
            for (List<ActiveReservation.Slot> slots : ledger.reservations().promisedWithSpread()) {
                int shape = ledger.tasks().shape(slots.get(0).task());
                if (slots.get(0).request() != rules.request && spread.owners().contains(shape)) {
                    int near = countInDomain(slots, index.topology(spread.rule().topologyKey()), node);
                    promised += near;
                    counted += spread.counted().shapes().contains(shape) ? near : 0;
                }
            }
            if (promised > 0 && spread.counted().counts(ledger, index).slack(spread.rule(), node) <= counted) {
                return false;
            }
        }
        return true;
    }

    private List<ActiveReservation.Slot> siblings() {
        return ledger.reservations().promisedWithSpread(rules.request);
    }

    private int countInDomain(List<ActiveReservation.Slot> slots, TopologyDomains topology, int node) {
        int count = 0;
        for (ActiveReservation.Slot slot : slots) {
            count += topology.domainOf(ledger.nodes().numberOf(slot.node())) == topology.domainOf(node) ? 1 : 0;
        }
        return count;
    }
}
