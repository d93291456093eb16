package dev.dunlin.benchmarks;

import static java.util.Objects.requireNonNull;

import com.google.ortools.Loader;
import com.google.ortools.linearsolver.MPConstraint;
import com.google.ortools.linearsolver.MPSolver;
import com.google.ortools.linearsolver.MPVariable;
import dev.dunlin.engine.cluster.Node;
import dev.dunlin.engine.cluster.Resources;
import dev.dunlin.engine.cluster.Shape;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.constraints.Constraint.OnNodes;
import dev.dunlin.simulator.workloads.FillWorkload;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * A linear programme whose optimum no placement of some pods can beat. It assigns fractions of each shape to classes of
 * equal nodes, within each class's total of every resource. Shares are packed into devices by an arc-flow model: each
 * path from empty to full is one device's load.
 */
final class FillBound {
    private static final int WHOLE = Resources.WHOLE_DEVICE;
    private static final String SHARE = Resources.shareOf(FillWorkload.GPU);

    private final MPSolver solver = MPSolver.createSolver("GLOP");
    private final Map<Shape, MPConstraint> supply = new LinkedHashMap<>();

    private FillBound() {}

    /** The share of the GPUs. */
    static double of(List<Node> nodes, List<Task> tasks) {
        Loader.loadNativeLibraries();
        return new FillBound().solve(nodes, tasks);
    }

    private double solve(List<Node> nodes, List<Task> tasks) {
        tasks.stream()
                .collect(Collectors.groupingBy(Task::shape, LinkedHashMap::new, Collectors.counting()))
                .forEach((shape, count) -> supply.put(shape, solver.makeConstraint(0, (double) count)));
        nodes.stream()
                .collect(Collectors.groupingBy(
                        node -> List.of(node.capacity(), node.labels()), LinkedHashMap::new, Collectors.toList()))
                .values()
                .forEach(this::addClass);
        solver.objective().setMaximization();
        if (solver.solve() != MPSolver.ResultStatus.OPTIMAL) {
            throw new IllegalStateException("the bound has no optimum");
        }
        return solver.objective().value()
                / (double) nodes.stream()
                        .mapToLong(node -> node.capacity().get(FillWorkload.GPU))
                        .sum();
    }

    private void addClass(List<Node> nodes) {
        Node node = nodes.get(0);
        // In nodes' worth, which keeps the coefficients near one.
        Map<String, MPConstraint> capacity = new HashMap<>();
        node.capacity()
                .amounts()
                .keySet()
                .forEach(resource -> capacity.put(resource, solver.makeConstraint(0, nodes.size())));
        Map<Integer, MPConstraint> unpackedByShare = new TreeMap<>();
        supply.forEach((shape, pods) -> {
            if (!fits(shape, node)) {
                return;
            }
            MPVariable placed = solver.makeNumVar(0, MPSolver.infinity(), "");
            pods.setCoefficient(placed, 1);
            capacity.forEach((resource, total) -> total.setCoefficient(
                    placed,
                    (double) shape.request().get(resource)
                            / (double) node.capacity().get(resource)));
            int share = (int) shape.request().get(SHARE);
            solver.objective()
                    .setCoefficient(placed, (double) shape.request().get(FillWorkload.GPU) + (double) share / WHOLE);
            if (share > 0) {
                unpackedByShare
                        .computeIfAbsent(share, unused -> solver.makeConstraint(-MPSolver.infinity(), 0))
                        .setCoefficient(placed, 1);
            }
        });
        if (!unpackedByShare.isEmpty()) {
            addDevices(
                    unpackedByShare,
                    requireNonNull(capacity.get(FillWorkload.GPU)),
                    node.capacity().get(FillWorkload.GPU));
        }
    }

    private void addDevices(Map<Integer, MPConstraint> unpackedByShare, MPConstraint gpus, long gpusPerNode) {
        // No more devices leave a load than have reached it.
        TreeMap<Integer, MPConstraint> leavingByLoad = new TreeMap<>();
        for (Integer load = 0; load != null; load = leavingByLoad.higherKey(load)) {
            for (Map.Entry<Integer, MPConstraint> share : unpackedByShare.entrySet()) {
                if (load + share.getKey() > WHOLE) {
                    break;
                }
                MPVariable devices = solver.makeNumVar(0, MPSolver.infinity(), "");
                share.getValue().setCoefficient(devices, -1);
                leavingByLoad
                        .computeIfAbsent(
                                load + share.getKey(), unused -> solver.makeConstraint(-MPSolver.infinity(), 0))
                        .setCoefficient(devices, -1);
                if (load == 0) {
                    gpus.setCoefficient(devices, 1 / (double) gpusPerNode);
                } else {
                    requireNonNull(leavingByLoad.get(load)).setCoefficient(devices, 1);
                }
            }
        }
    }

    private static boolean fits(Shape shape, Node node) {
        boolean selected = shape.constraints().stream()
                .allMatch(rule -> rule instanceof OnNodes on
                        && on.nodes().anyOf().stream().anyMatch(selector -> selector.matches(node.labels())));
        return selected
                && shape.request().amounts().entrySet().stream()
                        .allMatch(amount -> node.capacity().get(Resources.sharedBy(amount.getKey()))
                                >= (Resources.isShare(amount.getKey()) ? 1 : amount.getValue()));
    }
}
