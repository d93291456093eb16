package dev.dunlin.benchmarks;

import com.google.ortools.Loader;
import com.google.ortools.graph.MinCostFlow;
import com.google.ortools.graph.MinCostFlowBase;
import java.util.Random;

/**
 * The peer for speed: OR-Tools on a flow graph with one vertex per task, after Quincy (Isard and others, SOSP 2009).
 * A task reaches the sink through one of four machines or two racks that hold its data, through the cluster, or through
 * its job's "unscheduled" vertex. Capacities count slots, so this graph has no resources and no constraints.
 */
final class TaskGraph {
    private static final int NODES_PER_RACK = 40;
    private static final int PREFERRED_NODES = 4;
    private static final int PREFERRED_RACKS = 2;

    /** The time of the solve alone, without building the graph or loading the library. */
    record Result(double seconds, int arcs) {}

    private TaskGraph() {}

    static Result solve(long seed, int nodes, int tasks, int jobs) {
        Loader.loadNativeLibraries();
        Random random = new Random(seed);
        int racks = (nodes + NODES_PER_RACK - 1) / NODES_PER_RACK;
        int firstNode = tasks;
        int firstRack = firstNode + nodes;
        int firstJob = firstRack + racks;
        int cluster = firstJob + jobs;
        int sink = cluster + 1;
        MinCostFlow flow = new MinCostFlow();
        for (int task = 0; task < tasks; task++) {
            flow.setNodeSupply(task, 1);
            for (int choice = 0; choice < PREFERRED_NODES; choice++) {
                flow.addArcWithCapacityAndUnitCost(task, firstNode + random.nextInt(nodes), 1, random.nextInt(30));
            }
            for (int choice = 0; choice < PREFERRED_RACKS; choice++) {
                flow.addArcWithCapacityAndUnitCost(task, firstRack + random.nextInt(racks), 1, 30 + random.nextInt(30));
            }
            flow.addArcWithCapacityAndUnitCost(task, cluster, 1, 100);
            flow.addArcWithCapacityAndUnitCost(task, firstJob + task % jobs, 1, 1000);
        }
        double slotsPerNode = tasks / RoundTimer.LOAD / nodes;
        for (int node = 0; node < nodes; node++) {
            long slots = Math.round((node + 1) * slotsPerNode) - Math.round(node * slotsPerNode);
            flow.addArcWithCapacityAndUnitCost(firstRack + node / NODES_PER_RACK, firstNode + node, slots, 0);
            flow.addArcWithCapacityAndUnitCost(firstNode + node, sink, slots, 0);
        }
        for (int rack = 0; rack < racks; rack++) {
            flow.addArcWithCapacityAndUnitCost(cluster, firstRack + rack, tasks, 0);
        }
        for (int job = 0; job < jobs; job++) {
            flow.addArcWithCapacityAndUnitCost(firstJob + job, sink, tasks, 0);
        }
        flow.setNodeSupply(sink, -tasks);
        long start = System.nanoTime();
        MinCostFlowBase.Status status = flow.solve();
        Result result = new Result(Benchmarks.secondsSince(start), flow.getNumArcs());
        flow.delete();
        if (status != MinCostFlowBase.Status.OPTIMAL) {
            throw new IllegalStateException("OR-Tools answered " + status);
        }
        return result;
    }
}
