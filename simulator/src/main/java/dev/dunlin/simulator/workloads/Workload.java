package dev.dunlin.simulator.workloads;

import dev.dunlin.engine.cluster.Node;
import java.util.List;

/** A cluster and the work that is offered to it. */
public sealed interface Workload permits TimedWorkload, FillWorkload {
    List<Node> nodes();

    Origin origin();

    /** How many jobs or pods are offered; at least one. */
    int size();
}
