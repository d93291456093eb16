package dev.dunlin.engine.placement;

import dev.dunlin.engine.ledger.Column;
import dev.dunlin.engine.ledger.Demand;
import dev.dunlin.engine.ledger.Nodes;
import java.util.Arrays;
import java.util.List;
import java.util.function.ToDoubleFunction;
import java.util.function.ToIntFunction;

/**
 * The resources that bound placement in this round, as the axes of small vectors. Such vectors hold doubles and only
 * guide choices; whether a task fits is always settled in integers.
 */
public final class Dimensions {
    private final Nodes nodes;
    private final int[] columns;
    private final int[] dimensionOfColumn;

    Dimensions(Nodes nodes) {
        this.nodes = nodes;
        columns = Arrays.stream(nodes.columnsByName())
                .filter(column -> nodes.column(column).totalCapacity() > 0)
                .toArray();
        dimensionOfColumn = new int[nodes.columnCount()];
        Arrays.fill(dimensionOfColumn, -1);
        for (int dimension = 0; dimension < columns.length; dimension++) {
            dimensionOfColumn[columns[dimension]] = dimension;
        }
    }

    public int count() {
        return columns.length;
    }

    /** One task's demand. */
    public double[] of(Group group) {
        double[] vector = new double[columns.length];
        Demand demand = group.fit().demand();
        for (int entry = 0; entry < demand.size(); entry++) {
            int dimension = dimensionOfColumn[demand.column(entry)];
            if (dimension >= 0) {
                vector[dimension] = demand.amount(entry);
            }
        }
        return vector;
    }

    /** The demand of so many tasks of each group. */
    public double[] total(List<Group> groups, ToIntFunction<Group> tasks) {
        double[] total = new double[columns.length];
        for (Group group : groups) {
            add(total, of(group), tasks.applyAsInt(group));
        }
        return total;
    }

    /** What is free on all nodes together. */
    public double[] free() {
        return each(Column::totalFree);
    }

    double[] each(ToDoubleFunction<Column> figure) {
        double[] vector = new double[columns.length];
        Arrays.setAll(vector, dimension -> figure.applyAsDouble(nodes.column(columns[dimension])));
        return vector;
    }

    public static boolean covers(double[] room, double[] demand) {
        for (int dimension = 0; dimension < room.length; dimension++) {
            if (demand[dimension] > 0 && demand[dimension] > room[dimension]) {
                return false;
            }
        }
        return true;
    }

    public static void add(double[] sum, double[] vector, double times) {
        for (int dimension = 0; dimension < sum.length; dimension++) {
            sum[dimension] += times * vector[dimension];
        }
    }

    int column(int dimension) {
        return columns[dimension];
    }
}
