package dev.dunlin.cli.jobs;

import dev.dunlin.cli.terminal.OptionValues;
import dev.dunlin.engine.cluster.Resources;
import dev.dunlin.pool.jobs.JobAd;
import dev.dunlin.pool.jobs.JobEdit;
import dev.dunlin.pool.jobs.JobSpec;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that change what a job asks for. */
final class EditOptions {
    @Option(names = "--cpus", paramLabel = "N", description = "Cores, such as 2 or 0.5.")
    private @Nullable String cpus;

    @Option(names = "--memory", paramLabel = "Q", description = "Memory, such as 4Gi.")
    private @Nullable String memory;

    @Option(names = "--disk", paramLabel = "Q", description = "Disk, such as 20Gi.")
    private @Nullable String disk;

    @Option(names = "--gpus", paramLabel = "N", description = "GPUs, or a part of one such as 0.5.")
    private @Nullable String gpus;

    @Option(names = "--duration", paramLabel = "TIME", description = "How long it is expected to take.")
    private @Nullable String duration;

    @Option(names = "--time-limit", paramLabel = "TIME", description = "The longest that it may run; 0 for no limit.")
    private @Nullable String timeLimit;

    @Option(names = "--priority", paramLabel = "N", description = "Among your own jobs, the highest goes first.")
    private @Nullable Integer priority;

    @Option(
            names = "--requirements",
            paramLabel = "EXPR",
            description = "What the machine must meet, as a ClassAd expression.")
    private @Nullable String requirements;

    JobEdit edit() {
        JobSpec.Request devices = gpus == null ? null : OptionValues.withGpus(JobSpec.Request.ofCores(1), gpus);
        return new JobEdit(
                cpus == null ? null : OptionValues.millicores(cpus),
                memory == null ? null : JobAd.mebibytes(OptionValues.memoryBytes(memory)),
                disk == null ? null : (OptionValues.amount("--disk", Resources.MEMORY, disk) + 1_023) >> 10,
                devices == null ? null : devices.gpus(),
                devices == null ? null : devices.gpuShare(),
                OptionValues.seconds("--duration", duration),
                OptionValues.seconds("--time-limit", timeLimit),
                priority,
                requirements == null
                        ? null
                        : OptionValues.expression("--requirements", requirements)
                                .source());
    }
}
