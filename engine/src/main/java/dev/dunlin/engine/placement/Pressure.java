package dev.dunlin.engine.placement;

import dev.dunlin.engine.ledger.Column;
import java.util.List;

/** How hard a batch presses on each resource, and so what each is worth. */
final class Pressure {
    /** Even a resource that nobody uses counts a little, so that tasks with no use for GPUs keep off their nodes. */
    private static final double LEAST_WEIGHT = 0.1;

    private final Dimensions dimensions;
    private final double[] capacity;
    private final double[] free;
    private final double[] demand;
    private final double[] weight;

    Pressure(Dimensions dimensions, List<Group> batch) {
        this.dimensions = dimensions;
        capacity = dimensions.each(Column::totalCapacity);
        free = dimensions.free();
        demand = dimensions.total(batch, Group::wanted);
        weight = new double[dimensions.count()];
        double highest = Double.MIN_NORMAL;
        for (int dimension = 0; dimension < weight.length; dimension++) {
            weight[dimension] = Math.min(1, 1 + (demand[dimension] - free[dimension]) / capacity[dimension]);
            highest = Math.max(highest, weight[dimension]);
        }
        for (int dimension = 0; dimension < weight.length; dimension++) {
            weight[dimension] = Math.max(LEAST_WEIGHT, weight[dimension] / highest);
        }
    }

    /** The resource's use across the cluster once the batch has started, relative to the most used one. */
    double weight(int dimension) {
        return weight[dimension];
    }

    /** The worth of one unit of the resource. */
    double price(int dimension) {
        return weight[dimension] * weight[dimension] / capacity[dimension];
    }

    double[] demand() {
        return demand.clone();
    }

    /** As the batch began. */
    double free(int dimension) {
        return free[dimension];
    }

    /** The worth of one task. It is above zero even for a task that asks for nothing. */
    double size(Group group) {
        double[] vector = dimensions.of(group);
        double size = 1e-12;
        for (int dimension = 0; dimension < vector.length; dimension++) {
            size += price(dimension) * vector[dimension];
        }
        return size;
    }
}
