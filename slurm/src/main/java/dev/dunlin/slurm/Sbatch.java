package dev.dunlin.slurm;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dunlin.pool.client.CommandContext;
import dev.dunlin.pool.client.ParsedSubmission;
import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.scheduling.Pool;
import dev.dunlin.pool.submit.ParsedJobs;
import dev.dunlin.runtime.input.InputException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongFunction;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** {@code sbatch}. */
final class Sbatch {
    /** Of each list, an option on the command line overrides the others in the script. */
    private static final List<List<String>> RIVALS =
            List.of(List.of("mem", "mem-per-cpu", "mem-per-gpu"), List.of("requeue", "no-requeue"));

    private Sbatch() {}

    static int run(List<String> arguments, CommandContext context) {
        Getopt options = SbatchOptions.ofSbatch().read(arguments, true);
        if (options.has("wrap") && !options.operands.isEmpty()) {
            throw new InputException("Script arguments not permitted with --wrap option");
        }
        List<String> command =
                !options.operands.isEmpty() ? options.operands : List.of(options.has("wrap") ? "wrap" : "sbatch");
        BatchScript script = options.value("wrap")
                .map(text -> BatchScript.of("--wrap", ("#!/bin/sh\n" + text + "\n").getBytes(UTF_8)))
                .orElseGet(
                        () -> BatchScript.read(options.operands.isEmpty() ? "-" : command.get(0), context.submitter()));
        merge(options, script, context);
        if (options.has("wait")) {
            context.submitter().beforeUsingProcess().run();
        }
        List<String> warnings = new ArrayList<>();
        ParsedSubmission jobs = new ParsedSubmission(
                new BatchJobs(options, script, command, true, context)::forNumber, false, warnings::add);
        if (options.has("test-only")) {
            jobs.first().refuseFaults();
            warnings.forEach(warning -> context.warn("sbatch: warning: " + warning));
            context.warn("sbatch: the script is valid, and was not submitted");
            return 0;
        }
        Pool.Receipt receipt = jobs.submit(context.server(), UnaryOperator.identity(), false);
        if (options.has("parsable") || !options.has("quiet")) {
            context.out().println((options.has("parsable") ? "" : "Submitted batch job ") + receipt.submission());
        }
        context.out().flush();
        warnings.forEach(warning -> context.warn("sbatch: warning: " + warning));
        receipt.warnings()
                .forEach(why -> context.warn("sbatch: warning: the job cannot start on this machine as it is: " + why));
        if (!options.has("wait")) {
            return 0;
        }
        context.await(receipt.submission());
        return new SlurmJobs(context.records(), false)
                .named(List.of(JobId.whole(receipt.submission()))).stream()
                        .mapToInt(SlurmJob::waitStatus)
                        .max()
                        .orElse(1);
    }

    /** For Dunlin's own commands, which say themselves whether to wait. */
    static LongFunction<ParsedJobs> jobsOf(String file, List<String> arguments, CommandContext context) {
        BatchScript script = BatchScript.read(file, context.submitter());
        Getopt options = merge(SbatchOptions.ofSbatch(), script, context);
        if (options.has("test-only")) {
            throw new InputException(file + ": in place of --test-only, give Dunlin's --dry-run");
        }
        return new BatchJobs(
                options,
                script,
                Stream.concat(Stream.of(file), arguments.stream()).toList(),
                true,
                context)::forNumber;
    }

    private static Getopt merge(Getopt options, BatchScript script, CommandContext context) {
        for (Getopt weaker :
                List.of(SbatchOptions.fromEnvironment(context.submitter().environment()), script.options())) {
            RIVALS.stream()
                    .filter(rivals -> rivals.stream().anyMatch(options::has))
                    .forEach(rivals -> rivals.forEach(weaker::unset));
            options.over(weaker);
        }
        return options;
    }
}
