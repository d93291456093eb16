package dev.dunlin.pool.execution;

import static java.util.Objects.requireNonNull;

import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.pool.machine.Cores;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;

/** Chooses the cores that each job is kept to. It belongs to the loop's thread. */
final class CoreAllocator {
    private static final long WHOLE = 1_000;
    private static final long SAMPLE_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** By the number of each core that this process may use, the thousandths of it that jobs have. */
    private final Map<Integer, Long> loads = new TreeMap<>();

    private final Map<JobId, PoolJob> holders = new HashMap<>();
    private Map<Integer, Long> idleTicks = Cores.idleTicks();

    /** How idle each core has lately been, in tenths of the idlest. */
    private Map<Integer, Long> idleness = Map.of();

    private long sampledNanos = System.nanoTime() - SAMPLE_NANOS;

    CoreAllocator() {
        Cores.allowed().forEach(core -> loads.put(core, 0L));
    }

    /** Empty for a job that is to have them all. Of free cores it takes the idlest, since other programs use the machine too. */
    List<Integer> choose(long millicores) {
        long count = (millicores + WHOLE - 1) / WHOLE;
        if (count >= loads.size()) {
            return List.of();
        }
        sample();
        long share = millicores / count;
        // A part of a core joins other parts where it fits, which leaves whole cores free.
        Comparator<Integer> byFit = Comparator.comparingLong(core -> {
            long load = requireNonNull(loads.get(core));
            return load + share <= WHOLE ? -load : load;
        });
        return loads.keySet().stream()
                .sorted(byFit.thenComparingLong(core -> -idleness.getOrDefault(core, 0L)))
                .limit(count)
                .sorted()
                .toList();
    }

    void take(PoolJob running) {
        holders.put(running.id(), running);
        count(running, 1);
    }

    void free(JobId id) {
        Optional.ofNullable(holders.remove(id)).ifPresent(job -> count(job, -1));
    }

    private void count(PoolJob job, int sign) {
        List<Integer> cores = requireNonNull(job.status().run()).cores();
        cores.forEach(core -> loads.computeIfPresent(
                core, (unused, load) -> load + sign * (job.spec().request().millicores() / cores.size())));
    }

    private void sample() {
        if (System.nanoTime() - sampledNanos >= SAMPLE_NANOS) {
            Map<Integer, Long> latest = Cores.idleTicks();
            Map<Integer, Long> gains = new HashMap<>(latest);
            gains.replaceAll((core, ticks) -> ticks - idleTicks.getOrDefault(core, 0L));
            long most = gains.values().stream().reduce(1L, Math::max);
            gains.replaceAll((core, ticks) -> Math.round(10.0 * ticks / most));
            idleness = gains;
            idleTicks = latest;
            sampledNanos = System.nanoTime();
        }
    }
}
