package dev.dunlin.engine.round;

import dev.dunlin.engine.cluster.EligibleNodes;
import dev.dunlin.engine.explain.PendingReasons;
import dev.dunlin.engine.explain.ScaleUpCheck;
import dev.dunlin.engine.feasibility.NodeFilter;
import dev.dunlin.engine.feasibility.NodeSet;
import dev.dunlin.engine.feasibility.PolicyFilters;
import dev.dunlin.engine.ledger.LedgerView;
import java.util.ArrayList;
import java.util.List;

/** Answers questions about waiting tasks, from the end of a round until the next event. */
public final class RoundQueries {
    private final RoundContext context;
    private final LedgerView ledger;
    private final PolicyFilters filters;
    private final PendingReasons reasons;

    RoundQueries(RoundContext context) {
        this.context = context;
        ledger = context.ledger();
        filters = context.filters();
        // An answer covers every node that a task could get. A blocked task that bars nodes is named in the reason.
        filters.lend(filters.lenders());
        filters.bar(NodeSet.EMPTY);
        reasons = new PendingReasons(
                ledger,
                context.queues(),
                context.limits(),
                filters,
                context.gangs(),
                context.reservationMaker(),
                context.quotaReservations());
    }

    /** Where the task, taken alone, could start now. Limits for the whole cluster are not considered. */
    public NodeSet candidates(int task) {
        return filters.now(task, filters.base(task)).allowed();
    }

    /** The nodes that could hold the task if they were empty, by whether they have room now. */
    public EligibleNodes eligibleNodes(int task) {
        NodeFilter base = filters.base(task);
        List<String> withRoom = new ArrayList<>();
        List<String> full = new ArrayList<>();
        base.eligible()
                .filter(base::isLargeEnough)
                .forEach(node -> (base.hasRoom(node) ? withRoom : full)
                        .add(ledger.nodes().name(node)));
        return new EligibleNodes(withRoom, full);
    }

    public PendingReasons reasons() {
        return reasons;
    }

    public ScaleUpCheck scaleUp() {
        return new ScaleUpCheck(ledger, context.limits(), filters, context.gangs(), context.quotaReservations());
    }
}
