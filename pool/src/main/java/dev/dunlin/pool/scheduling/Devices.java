package dev.dunlin.pool.scheduling;

import dev.dunlin.classad.ClassAdException;
import dev.dunlin.classad.Expression;
import dev.dunlin.pool.jobs.JobAd;
import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.pool.machine.Gpu;
import dev.dunlin.pool.machine.Machine;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** Which of the machine's GPUs are in use. The engine counts them; this names them. */
final class Devices {
    private final Machine machine;
    private final BitSet taken = new BitSet();

    Devices(Machine machine) {
        this.machine = machine;
    }

    /** Empty if too few of the free ones meet the job's {@code require_gpus}, which only unequal devices bring about. */
    Optional<List<Integer>> choose(PoolJob job) {
        int wanted = job.spec().request().gpus();
        List<Integer> chosen = IntStream.range(0, machine.gpus().size())
                .filter(place -> !taken.get(place) && suits(machine.gpus().get(place), job))
                .limit(wanted)
                .boxed()
                .toList();
        return chosen.size() == wanted ? Optional.of(chosen) : Optional.empty();
    }

    void take(List<Integer> places) {
        places.forEach(taken::set);
    }

    void free(List<Integer> places) {
        places.forEach(taken::clear);
    }

    private static boolean suits(Gpu gpu, PoolJob job) {
        String condition = job.spec().matching().requireGpus();
        try {
            return condition == null
                    || Expression.parse(condition)
                            .evaluate(gpu.properties(), JobAd.of(job))
                            .isTrue();
        } catch (ClassAdException pastALimit) {
            return false;
        }
    }
}
