package dev.dunlin.slurm;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dunlin.pool.client.CommandContext;
import dev.dunlin.pool.client.FrontEnd;
import dev.dunlin.pool.client.ParsedSubmission;
import dev.dunlin.pool.jobs.ShellWords;
import dev.dunlin.runtime.input.InputException;
import java.util.ArrayList;
import java.util.List;

/** {@code srun} outside a job, where it makes one. {@link StepScript} runs the steps. */
final class Srun {
    /** What a step takes from the command line that has made its job. */
    private static final List<String> OF_THE_STEP = List.of(
            "output", "error", "input", "label", "open-mode", "kill-on-bad-exit", "cpus-per-task", "gpus-per-task");

    private Srun() {}

    static int run(List<String> arguments, CommandContext context) {
        Getopt options = SbatchOptions.ofSrun().read(arguments, true);
        SbatchOptions.refuseWhatWouldBeLost(options);
        if (options.operands.isEmpty()) {
            throw new InputException("No command given to execute.");
        }
        if (!context.submitter().environment().getOrDefault("SLURM_JOB_ID", "").isEmpty()) {
            // The script has not been able to use a value, and these name it.
            Allocation.of(options, context::machine);
            options.parsed("time", SlurmValues::limitSeconds);
            throw new InputException("Unable to create step: its options, or SLURM_NTASKS, are not valid");
        }
        context.submitter().beforeUsingProcess().run();
        List<String> step = new ArrayList<>(List.of("srun"));
        OF_THE_STEP.forEach(name ->
                options.value(name).ifPresent(value -> step.add("--" + name + (value.isEmpty() ? "" : "=" + value))));
        if (options.has("pty")) {
            step.add("--ntasks=1");
        }
        BatchScript script = BatchScript.of(
                "srun",
                (FrontEnd.interpreterLine() + "exec " + ShellWords.join(step) + " -- "
                                + ShellWords.quote(options.operands.get(0)) + " \"$@\"\n")
                        .getBytes(UTF_8));
        BatchJobs jobs = new BatchJobs(options, script, options.operands, false, context);
        return context.run(
                new ParsedSubmission(jobs::forNumber, false, warning -> context.warn("srun: warning: " + warning)),
                options.has("pty"));
    }
}
