package dev.dunlin.simulator.workloads;

import dev.dunlin.engine.cluster.Owner;
import dev.dunlin.engine.cluster.Resources;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * One line of {@code sacct} for a job that started. Times are seconds since 1970.
 *
 * @param partition empty if it is not known
 * @param total what it held on all its nodes together
 * @param parts what it holds on each node
 * @param arrival when it could first have started, after any dependency or hold
 * @param end {@link #RUNNING} if it had not ended
 * @param limitSeconds negative if it had none
 */
record RecordedSlurmJob(
        String id,
        Owner owner,
        String partition,
        Resources total,
        List<Resources> parts,
        long arrival,
        long start,
        long end,
        long limitSeconds) {
    static final long RUNNING = Long.MAX_VALUE;

    /** Equal parts for so many nodes, rounded up. */
    static List<Resources> evenly(Resources total, int nodes) {
        Map<String, Long> part = new HashMap<>(total.amounts());
        part.replaceAll((resource, amount) -> (amount + nodes - 1) / nodes);
        return Collections.nCopies(nodes, new Resources(part));
    }

    int nodes() {
        return parts.size();
    }

    boolean isCutDown() {
        return !parts.stream().reduce(total, Resources::minus).amounts().isEmpty();
    }

    RecordedSlurmJob as(String newId, List<Resources> newParts) {
        return new RecordedSlurmJob(newId, owner, partition, total, newParts, arrival, start, end, limitSeconds);
    }
}
