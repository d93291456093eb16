package dev.dunlin.simulator.workloads;

import dev.dunlin.engine.cluster.Node;
import dev.dunlin.engine.cluster.Resources;
import dev.dunlin.engine.text.Phrases;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.LongStream;

/** Fits a dump of Slurm's jobs and the nodes of its replay to each other. */
final class SlurmCluster {
    private SlurmCluster() {}

    /** Equal nodes, each as large as any job needs, and together as large as the jobs' peak use. */
    static List<Node> inferred(Collection<RecordedSlurmJob> jobs, TraceOptions options, List<String> notes) {
        long peakMillicores = peakOf(jobs, Resources.CPU);
        long least = largestOf(jobs, Resources.CPU);
        long millicores = options.coresPerNode != null
                ? 1000L * options.coresPerNode
                : 1000
                        * divided(
                                Math.max(least, options.nodes == null ? 0 : divided(peakMillicores, options.nodes)),
                                1000);
        long count = options.nodes != null
                ? options.nodes
                : Math.max(
                        divided(peakMillicores, millicores),
                        jobs.stream().mapToInt(RecordedSlurmJob::nodes).max().orElse(1));
        Footprint.checkJobs(2 * count);
        Resources capacity = Resources.of(millicores, 0);
        for (String resource : List.of(Resources.MEMORY, SlurmDumps.GPU)) {
            capacity = capacity.with(
                    resource, Math.max(largestOf(jobs, resource), divided(peakOf(jobs, resource), count)));
        }
        Resources each = capacity;
        notes.add("The cluster is taken to be " + Phrases.groupedCount(count, "node") + " of " + each
                + ", from what the jobs used at their peak. Other nodes could reverse the result, so also give the output of: "
                + SlurmDumps.SINFO);
        return LongStream.rangeClosed(1, count)
                .mapToObj(number -> Node.of("node-" + number, each))
                .toList();
    }

    /**
     * A job's part on each node. It did run, so it is never left out: if equal parts fit too few nodes, it is shared
     * among the largest by their sizes.
     */
    static List<Resources> split(RecordedSlurmJob job, List<Node> nodes) {
        Resources even = job.parts().get(0);
        if (nodes.stream()
                        .filter(node -> even.minus(node.capacity()).amounts().isEmpty())
                        .count()
                >= job.nodes()) {
            return job.parts();
        }
        List<Resources> largest = nodes.stream()
                .map(Node::capacity)
                .sorted(Comparator.comparingLong((Resources size) ->
                                Math.min(size.get(SlurmDumps.GPU), job.total().get(SlurmDumps.GPU)))
                        .thenComparingLong(size -> size.get(Resources.CPU))
                        .thenComparingLong(size -> size.get(Resources.MEMORY))
                        .reversed())
                .limit(job.nodes())
                .toList();
        Map<String, Double> shares = new HashMap<>();
        job.total()
                .amounts()
                .forEach((resource, amount) -> shares.put(
                        resource,
                        Math.min(
                                1,
                                (double) amount
                                        / largest.stream()
                                                .mapToDouble(size -> (double) size.get(resource))
                                                .sum())));
        return largest.stream()
                .map(size ->
                        new Resources(shares.entrySet().stream().collect(Collectors.toMap(Map.Entry::getKey, share ->
                                (long) Math.ceil(share.getValue() * (double) size.get(share.getKey()))))))
                .toList();
    }

    /** A replay on fewer nodes than the record used is no fair comparison. */
    static void noteExcess(Collection<RecordedSlurmJob> jobs, List<Node> nodes, List<String> notes) {
        Resources excess = Resources.of(0, 0);
        for (String resource : List.of(Resources.CPU, Resources.MEMORY, SlurmDumps.GPU)) {
            long capacity = nodes.stream()
                    .mapToLong(node -> node.capacity().get(resource))
                    .sum();
            excess = excess.with(resource, Math.max(0, peakOf(jobs, resource) - capacity));
        }
        if (!excess.amounts().isEmpty()) {
            notes.add("At their peak the jobs held " + excess + " more than the nodes have, so the rows do not compare."
                    + " Nodes are missing, Slurm oversubscribes them, or jobs that have ended lack an End.");
        }
    }

    private static long largestOf(Collection<RecordedSlurmJob> jobs, String resource) {
        return jobs.stream()
                .mapToLong(job -> job.parts().get(0).get(resource))
                .max()
                .orElse(0);
    }

    private static long peakOf(Collection<RecordedSlurmJob> jobs, String resource) {
        Map<Long, Long> changes = new TreeMap<>();
        for (RecordedSlurmJob job : jobs) {
            changes.merge(job.start(), job.total().get(resource), Long::sum);
            changes.merge(job.end(), -job.total().get(resource), Long::sum);
        }
        long held = 0;
        long peak = 0;
        for (long change : changes.values()) {
            held += change;
            peak = Math.max(peak, held);
        }
        return peak;
    }

    private static long divided(long amount, long parts) {
        return (amount + parts - 1) / parts;
    }
}
