package dev.dunlin.pool.jobs;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** The nodes of a workflow with parents before their children, as far as there is such an order. */
public final class WorkflowOrder {
    private final Workflow workflow;
    private final List<List<Integer>> edgesInto = new ArrayList<>();
    private final List<List<Integer>> edgesFrom = new ArrayList<>();
    private final List<Integer> order = new ArrayList<>();
    private final int[] levels;
    private final int[] openEdges;
    private final int[] openParents;

    public WorkflowOrder(Workflow workflow) {
        this.workflow = workflow;
        int nodes = workflow.nodes().size();
        levels = new int[nodes];
        openEdges = new int[nodes];
        openParents = new int[workflow.edges().size()];
        for (int node = 0; node < nodes; node++) {
            edgesInto.add(new ArrayList<>());
            edgesFrom.add(new ArrayList<>());
        }
        for (int edge = 0; edge < openParents.length; edge++) {
            openParents[edge] = workflow.edges().get(edge).parents().size();
            for (int parent : workflow.edges().get(edge).parents()) {
                edgesFrom.get(parent).add(edge);
            }
            for (int child : workflow.edges().get(edge).children()) {
                edgesInto.get(child).add(edge);
                openEdges[child]++;
            }
        }
        sort();
    }

    public List<Integer> nodes() {
        return order;
    }

    /** How many nodes the longest path to it passes. */
    public int levelOf(int node) {
        return levels[node];
    }

    /** By their places in the workflow's list. */
    public List<Integer> edgesInto(int node) {
        return edgesInto.get(node);
    }

    public List<Integer> edgesFrom(int node) {
        return edgesFrom.get(node);
    }

    /** The names on a cycle, each a parent of the next, with the first again at the end. Empty if there is none. */
    public List<String> cycle() {
        Map<Integer, Integer> places = new HashMap<>();
        List<String> path = new ArrayList<>();
        int node = IntStream.range(0, openEdges.length)
                .filter(open -> openEdges[open] > 0)
                .findFirst()
                .orElse(-1);
        if (node < 0) {
            return path;
        }
        Map<Integer, Integer> openParentOfEdge = new HashMap<>();
        while (places.putIfAbsent(node, path.size()) == null) {
            path.add(workflow.nodes().get(node).name());
            int edge = edgesInto(node).stream()
                    .filter(open -> openParents[open] > 0)
                    .findFirst()
                    .orElseThrow();
            node = openParentOfEdge.computeIfAbsent(
                    edge,
                    unused -> workflow.edges().get(edge).parents().stream()
                            .filter(parent -> openEdges[parent] > 0)
                            .findFirst()
                            .orElseThrow());
        }
        List<String> cycle = new ArrayList<>(path.subList(requireNonNull(places.get(node)), path.size()));
        cycle.add(cycle.get(0));
        Collections.reverse(cycle);
        return cycle;
    }

    private void sort() {
        IntStream.range(0, levels.length).filter(node -> openEdges[node] == 0).forEach(order::add);
        for (int next = 0; next < order.size(); next++) {
            int node = order.get(next);
            for (int edge : edgesFrom(node)) {
                if (--openParents[edge] > 0) {
                    continue;
                }
                for (int child : workflow.edges().get(edge).children()) {
                    if (--openEdges[child] == 0) {
                        levels[child] = levels[node] + 1;
                        order.add(child);
                    }
                }
            }
        }
    }
}
