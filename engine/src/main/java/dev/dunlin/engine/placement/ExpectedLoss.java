package dev.dunlin.engine.placement;

import dev.dunlin.engine.cluster.Attachment;
import dev.dunlin.engine.cluster.Resources;
import dev.dunlin.engine.feasibility.NodeSet;
import dev.dunlin.engine.ledger.LedgerView;
import dev.dunlin.engine.ledger.Remainder;
import dev.dunlin.engine.ledger.ResourceColumn;
import dev.dunlin.engine.tuning.ExpectationTuning;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * What a placement takes from the work that is likely to come, as a multiple of the task's own size.
 *
 * <p>The work is divided into <em>kinds</em>, by the resources that it uses and the nodes that it may use. The kinds of
 * nodes stand in for work that has not been seen yet. A node's <em>room</em> for a kind is how much of that kind's whole
 * demand it could hold: the harmonic mean over the resources, which is low if any of them is short. A placement costs
 * each kind the part of its room in the cluster that is lost, so a node is dear if it suits a kind that has few others.
 *
 * <p>A second cost is for <em>gaps</em>: free room in which some of the usual requests do not fit. Lesser costs favour
 * full nodes and small ones, which leaves the large ones whole.
 */
final class ExpectedLoss {
    /** Stands for the inverse of nothing. It is finite, so that it may be multiplied by zero. */
    private static final double EXHAUSTED = 1e30;

    /** A bound on the cost, so that no loss to a tiny task outweighs a preference. */
    private static final double MOST = 50;

    /** Keeps the kinds of work that use no binding resource in the count. */
    private static final double LEAST_WORTH = 1e-3;

    private record KindKey(BitSet resources, NodeSet nodes) {}

    private static final class Kind {
        final NodeSet nodes;

        /** The whole demand, and once it is priced the coefficients of the harmonic mean. */
        final double[] amounts;

        double worth;
        double price;

        Kind(NodeSet nodes, int dimensions) {
            this.nodes = nodes;
            amounts = new double[dimensions];
        }
    }

    private final ExpectationTuning tuning;
    private final ResourceColumn[] columns;

    /** Whether some nodes lack the resource altogether. */
    private final boolean[] scarce;

    /** Whether it is counted in devices, such as GPUs. */
    private final boolean[] isDevice;

    /** Whether the resource is wanted about as much as any. */
    private final boolean[] binds;

    private final double[] price;
    private final double meanCapacity;
    private final Kind[] kinds;
    private final double[][] examples;

    /** In each resource, the most that an example asks for. */
    private final double[] largestExample;

    private final int nodeCount;

    /** From zero to one. A few tasks say little about the work to come. */
    private final double confidence;

    // Scratch space for one node.
    private final double[] free;
    private final double[] inverseBefore;
    private final double[] inverseAfter;

    ExpectedLoss(LedgerView ledger, Dimensions dimensions, TaskMix mix, NodeSet everyNode) {
        tuning = ledger.tuning().expectation();
        nodeCount = everyNode.size();
        int count = dimensions.count();
        columns = new ResourceColumn[count];
        Arrays.setAll(columns, dimension -> ledger.nodes().column(dimensions.column(dimension)));
        scarce = new boolean[count];
        IntStream.range(0, count).forEach(dimension -> scarce[dimension] = dimensions.isScarce(dimension));
        isDevice = new boolean[count];
        IntStream.range(0, count).forEach(dimension -> isDevice[dimension] = isDevice(columns[dimension].resource()));
        binds = new boolean[count];
        price = new double[count];
        free = new double[count];
        inverseBefore = new double[count];
        inverseAfter = new double[count];
        Map<KindKey, Kind> found = new LinkedHashMap<>();
        addKindsOfNodes(found, everyNode);
        for (TaskMix.Entry entry : mix.entries()) {
            Dimensions.add(kindOf(found, entry.need(), entry.nodes()).amounts, entry.need(), (double) entry.tasks());
        }
        long tasksSeen = mix.entries().stream().mapToLong(TaskMix.Entry::tasks).sum();
        confidence = (double) tasksSeen / (double) (tasksSeen + tuning.convincingTasks());
        priceResources(found.values());
        meanCapacity = worth(dimensions.each(ResourceColumn::totalCapacity)) / nodeCount;
        found.values().forEach(kind -> kind.worth = worth(kind.amounts));
        kinds = found.values().stream()
                .filter(kind -> kind.worth > 0)
                .sorted(Comparator.comparingDouble(kind -> -kind.worth))
                .limit(tuning.kinds())
                .toArray(Kind[]::new);
        priceKinds(worth(dimensions.free()));
        examples = examplesOf(mix);
        largestExample = new double[count];
        for (double[] example : examples) {
            Arrays.setAll(largestExample, dimension -> Math.max(largestExample[dimension], example[dimension]));
        }
    }

    /**
     * The cost of a node that has room. It is about zero where nothing is lost but what the task uses.
     *
     * @param tasks how many such tasks want room. Only a lone one should keep off large nodes
     */
    double cost(double[] need, int tasks, int node) {
        double size = Double.MIN_NORMAL;
        double room = 0;
        double capacity = Double.MIN_NORMAL;
        double unusedScarce = 0;
        boolean usesDevices = false;
        boolean takesLastDevice = false;
        read(node);
        for (int dimension = 0; dimension < need.length; dimension++) {
            inverseAfter[dimension] = inverse(free[dimension] - need[dimension]);
            size += price[dimension] * need[dimension];
            if (columns[dimension].isBounded(node)) {
                double whole = (double) columns[dimension].capacity(node);
                room += price[dimension] * free[dimension];
                capacity += price[dimension] * whole;
                unusedScarce += scarce[dimension] && need[dimension] == 0 ? free[dimension] / whole : 0;
                if (isDevice[dimension] && need[dimension] > 0) {
                    usesDevices = true;
                    takesLastDevice |= need[dimension] == free[dimension] && free[dimension] < whole;
                }
            }
        }
        double loss = tuning.gap() * growthOfGap(need, usesDevices);
        for (int dimension = 0; takesLastDevice && dimension < need.length; dimension++) {
            // Whichever task takes that device strands the rest. A charge for that would only put it off, and spread
            // small tasks over every node.
            inverseBefore[dimension] = need[dimension] > 0 ? 1 / need[dimension] : inverseBefore[dimension];
            inverseAfter[dimension] = need[dimension] > 0 ? EXHAUSTED : inverseAfter[dimension];
        }
        for (Kind kind : kinds) {
            if (kind.nodes.size() == nodeCount || kind.nodes.contains(node)) {
                loss += kind.price * (roomFor(kind, inverseBefore) - roomFor(kind, inverseAfter));
            }
        }

        return Math.min(MOST, loss / size - 1)
                + tuning.emptiness() * (room - size) / capacity
                + tuning.largeNode() * (1 - 2 * meanCapacity / (meanCapacity + capacity)) / tasks
                + tuning.scarceNode() * unusedScarce;
    }

    /** The cost of opening an idle node. It is higher while little is known, since a whole node suits any work. */
    double ofOpening() {
        return tuning.idleNode() + tuning.idleNodeAtFirst() * (1 - confidence) * (1 - confidence);
    }

    private static boolean isDevice(String resource) {
        return Resources.isGpu(resource) || (Remainder.isDevice(resource) && !Attachment.isResource(resource));
    }

    private void read(int node) {
        for (int dimension = 0; dimension < free.length; dimension++) {
            free[dimension] = (double) Math.max(0, columns[dimension].free(node));
            inverseBefore[dimension] = inverse(free[dimension]);
        }
    }

    private static double inverse(double amount) {
        return amount > 0 ? 1 / amount : EXHAUSTED;
    }

    private static double roomFor(Kind kind, double[] inverseOfFree) {
        double sum = 0;
        for (int dimension = 0; dimension < inverseOfFree.length; dimension++) {
            sum += kind.amounts[dimension] * inverseOfFree[dimension];
        }
        return 1 / sum;
    }

    /** A node's gap is its room, times the part of the examples that do not fit in it. Only resources that bind count as room. */
    private double growthOfGap(double[] need, boolean usesDevices) {
        if (!misses(largestExample, need, 1)) {
            return 0;
        }
        int before = 0;
        int after = 0;
        for (double[] example : examples) {
            if (misses(example, need, 1)) {
                after++;
                before += misses(example, need, 0) ? 1 : 0;
            }
        }
        return after == 0
                ? 0
                : (after * roomAfter(need, 1, usesDevices) - before * roomAfter(need, 0, usesDevices))
                        / examples.length;
    }

    /** Whether the request does not fit after so many tasks. */
    private boolean misses(double[] request, double[] need, int tasks) {
        for (int dimension = 0; dimension < need.length; dimension++) {
            if (request[dimension] > free[dimension] - tasks * need[dimension]) {
                return true;
            }
        }
        return false;
    }

    /**
     * The worth of the binding resources that are left after so many tasks. For a task with devices it goes by the
     * resource that runs out first: the cores beside the last free GPU are mostly lost already.
     */
    private double roomAfter(double[] need, int tasks, boolean usesDevices) {
        double sum = 0;
        double least = EXHAUSTED;
        int used = 0;
        for (int dimension = 0; dimension < need.length; dimension++) {
            if (binds[dimension]) {
                double left = price[dimension] * (free[dimension] - tasks * need[dimension]);
                sum += left;
                least = need[dimension] > 0 ? Math.min(least, left) : least;
                used += need[dimension] > 0 ? 1 : 0;
            }
        }
        return usesDevices ? used * least : sum;
    }

    private void addKindsOfNodes(Map<KindKey, Kind> found, NodeSet everyNode) {
        double[] capacity = new double[columns.length];
        Kind kind = null;
        for (int node = 0; node < nodeCount; node++) {
            boolean alike = kind != null;
            for (int dimension = 0; dimension < capacity.length; dimension++) {
                ResourceColumn column = columns[dimension];
                alike &= column.isBounded(node) == (capacity[dimension] > 0);
                capacity[dimension] = column.isBounded(node) ? (double) column.capacity(node) : 0;
            }
            kind = kind != null && alike ? kind : kindOf(found, capacity, everyNode);
            Dimensions.add(kind.amounts, capacity, tuning.assumedLoad());
        }
    }

    private static Kind kindOf(Map<KindKey, Kind> found, double[] need, NodeSet nodes) {
        return found.computeIfAbsent(
                new KindKey(ResourcePrices.kindOf(need), nodes), unused -> new Kind(nodes, need.length));
    }

    /**
     * A resource is worth a power of the part of it that is wanted, so one that never binds counts little. That part may
     * exceed one, or a long queue would make every resource seem to bind.
     */
    private void priceResources(Collection<Kind> all) {
        all.forEach(kind -> Dimensions.add(price, kind.amounts, 1));
        double[] wanted = new double[price.length];
        // Most nodes state no limit on attachments, so those never bind. A node that runs out of them loses its room
        // all the same.
        Arrays.setAll(
                wanted,
                dimension -> Math.min(
                        Attachment.isResource(columns[dimension].resource()) ? tuning.assumedLoad() : Double.MAX_VALUE,
                        price[dimension] / columns[dimension].totalCapacity()));
        double most = Arrays.stream(wanted).max().orElse(0);

        for (int dimension = 0; dimension < price.length; dimension++) {
            double ratio = StrictMath.pow(wanted[dimension] / most, confidence);
            binds[dimension] = ratio >= tuning.binding() && !Attachment.isResource(columns[dimension].resource());
            double worth = StrictMath.pow(ratio, tuning.pricePower()) * (binds[dimension] ? 1 : tuning.slack());

            price[dimension] = Math.max(LEAST_WORTH, worth) / columns[dimension].totalCapacity();
        }
    }

    /** Scales the prices so that the room of all the kinds is worth as much as what is free. */
    private void priceKinds(double worthOfFree) {
        double worthOfAll = 0;
        for (Kind kind : kinds) {
            worthOfAll += kind.worth;
            Arrays.setAll(
                    kind.amounts,
                    dimension -> price[dimension] * kind.amounts[dimension] * kind.amounts[dimension] / kind.worth);
        }
        int stride = Math.max(1, nodeCount / tuning.sampledNodes());
        TaskMix.sample(nodeCount, stride).forEach(node -> {
            read(node);
            for (Kind kind : kinds) {
                kind.price += kind.nodes.contains(node) ? stride * roomFor(kind, inverseBefore) : 0;
            }
        });
        for (Kind kind : kinds) {
            // The tenth keeps the price of a kind that has no room left within bounds.
            kind.price = kind.worth / worthOfAll * worthOfFree / (kind.price + 0.1);
        }
    }

    /** Requests at equal steps through the tasks in order of size. */
    private double[][] examplesOf(TaskMix mix) {
        List<TaskMix.Entry> bySize = mix.entries().stream()
                .sorted(Comparator.comparingDouble(entry -> worth(entry.need())))
                .toList();
        double step = (double) bySize.stream().mapToLong(TaskMix.Entry::tasks).sum() / tuning.examples();
        List<double[]> chosen = new ArrayList<>();
        long passed = 0;
        for (TaskMix.Entry entry : bySize) {
            passed += entry.tasks();
            while ((chosen.size() + 0.5) * step < (double) passed) {
                chosen.add(entry.need());
            }
        }
        return chosen.toArray(double[][]::new);
    }

    private double worth(double[] amounts) {
        double worth = 0;
        for (int dimension = 0; dimension < amounts.length; dimension++) {
            worth += price[dimension] * amounts[dimension];
        }
        return worth;
    }
}
