package dev.dunlin.engine.placement;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * Shares the nodes out among a batch's groups by flow, and has the packer fill the shares. A flow counts one resource,
 * so there is one for each scarce resource in turn, over the groups that ask for it.
 */
final class Planner {
    private final Draft draft;
    private final Pressure pressure;
    private final boolean contended;

    /** Without contention only preferred nodes are shared out, and the packer is left to choose among the rest. */
    Planner(Draft draft, Pressure pressure, boolean contended) {
        this.draft = draft;
        this.pressure = pressure;
        this.contended = contended;
    }

    void carryOut(List<Group> order, Packer packer) {
        List<Group> unplanned = order;
        for (int scarce = scarcest(unplanned); scarce >= 0; scarce = scarcest(unplanned)) {
            int column = draft.dimensions().column(scarce);
            Map<Boolean, List<Group>> byNeed = unplanned.stream()
                    .collect(Collectors.partitioningBy(
                            group -> group.fit().demand().amountIn(column) > 0));
            List<Group> planned = requireNonNull(byNeed.get(true));
            List<Quota> quotas = new PlanningFlow(draft, pressure, planned, column).solve();
            fill(quotas, true, packer);
            if (contended) {
                fill(quotas, false, packer);
            }
            planned.forEach(packer::pack);
            unplanned = requireNonNull(byNeed.get(false));
        }
    }

    private static void fill(List<Quota> quotas, boolean preferred, Packer packer) {
        for (Quota quota : quotas) {
            if (quota.preferred() == preferred) {
                packer.pack(
                        quota.group(),
                        quota.nodes(),
                        Math.min(quota.tasks(), quota.group().wanted()));
            }
        }
    }

    /** The dimension of which the groups want the largest share of what is free, or -1 if they want nothing. */
    private int scarcest(List<Group> groups) {
        double[] demand = draft.dimensions().total(groups, Group::wanted);
        int scarcest = -1;
        double highest = 0;
        for (int dimension = 0; dimension < demand.length; dimension++) {
            double share = demand[dimension] / Math.max(1, pressure.free(dimension));
            if (share > highest) {
                highest = share;
                scarcest = dimension;
            }
        }
        return scarcest;
    }
}
