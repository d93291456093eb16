package dev.dunlin.slurm;

import dev.dunlin.console.snapshot.NodeView;
import dev.dunlin.engine.cluster.Resources;
import dev.dunlin.runtime.input.Field;
import dev.dunlin.runtime.input.InputException;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a job's options come to on one machine.
 *
 * @param memoryMib null if it does not ask
 */
record Allocation(
        int tasks,
        int cpusPerTask,
        int cpus,
        int gpus,
        @Nullable Long memoryMib) {
    private static final Pattern GPUS = Pattern.compile("(?i)(?:gres[:/])?gpu(?::[^:]*[^:\\d][^:]*)?(?::(\\d{1,4}))?");

    /** @param machine asked only for a job that wants all of something */
    static Allocation of(Getopt options, Supplier<NodeView> machine) {
        Function<String, Optional<Integer>> count = name -> options.parsed(name, SlurmValues::count);
        Function<String, Optional<Integer>> typed =
                name -> options.parsed(name, text -> SlurmValues.count(text.replaceFirst(".*:", "")));
        int stated = Stream.of(
                        typed.apply("gpus"), typed.apply("gpus-per-node"), options.parsed("gres", Allocation::gpusIn))
                .flatMap(Optional::stream)
                .reduce(0, Math::max);
        Optional<Integer> perNode = count.apply("ntasks-per-node");
        int tasks = count.apply("ntasks")
                .or(() -> perNode)
                .or(() -> count.apply("ntasks-per-gpu").map(each -> each * Math.max(1, stated)))
                .orElse(1);
        if (tasks > perNode.orElse(tasks)) {
            throw new InputException("--ntasks=" + tasks + " with --ntasks-per-node=" + perNode.orElseThrow()
                    + " needs several nodes, and the pool is one machine");
        }
        long gpus = Math.max(stated, (long) tasks * typed.apply("gpus-per-task").orElse(0));
        int perTask = count.apply("cpus-per-task").orElse(1);
        long cpus = Math.max(
                (long) perTask * (options.has("overcommit") ? 1 : tasks),
                Math.max(
                        gpus * count.apply("cpus-per-gpu").orElse(0),
                        count.apply("mincpus").orElse(1)));
        if (tasks == 0 || perTask == 0 || cpus > 1_000_000 || gpus > 1_000_000) {
            throw new InputException("a job has from 1 to a million tasks and cores");
        }
        long all = options.value("exclusive").filter(String::isEmpty).isPresent()
                ? Math.max(cpus, machine.get().capacity().getOrDefault(Resources.CPU, 0L) / 1_000)
                : cpus;
        if (Stream.of("mem", "mem-per-cpu", "mem-per-gpu").filter(options::has).count() > 1) {
            throw new InputException("--mem, --mem-per-cpu, and --mem-per-gpu are mutually exclusive");
        }
        Long memory = options.parsed("mem", SlurmValues::mebibytes)
                .or(() -> options.parsed("mem-per-cpu", SlurmValues::mebibytes).map(each -> each * cpus))
                .or(() -> options.parsed("mem-per-gpu", SlurmValues::mebibytes).map(each -> each * Math.max(1, gpus)))
                .map(amount -> amount > 0 ? amount : machine.get().capacity().getOrDefault(Resources.MEMORY, 0L) >> 20)
                .orElse(null);
        return new Allocation(tasks, perTask, (int) all, (int) gpus, memory);
    }

    /** A GPU's model is a site's own name for it, and is not matched. */
    private static int gpusIn(String resources) {
        int gpus = 0;
        for (String item : resources.split(",", -1)) {
            Matcher gpu = GPUS.matcher(item);
            if (gpu.matches()) {
                gpus += gpu.group(1) == null ? 1 : Integer.parseInt(gpu.group(1));
            } else if (!item.matches("(?i)none|(tmp|tmpspace|lscratch|scratch):.*")) {
                throw new InputException("the pool has no " + Field.quote(item) + "; its only generic resource is gpu");
            }
        }
        return gpus;
    }
}
