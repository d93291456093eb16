package dev.dunlin.htcondor;

import static java.util.Objects.requireNonNull;

import dev.dunlin.pool.client.CommandContext;
import dev.dunlin.pool.client.ParsedSubmission;
import dev.dunlin.pool.dag.DagFile;
import dev.dunlin.pool.jobs.JobSpec;
import dev.dunlin.pool.scheduling.Pool;
import dev.dunlin.pool.submit.ParsedJobs;
import dev.dunlin.pool.submit.SubmitFile;
import dev.dunlin.runtime.input.InputException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** {@code condor_submit} and {@code condor_submit_dag}. */
final class CondorSubmit {
    private CondorSubmit() {}

    static int file(Flags flags, CommandContext context) {
        List<String> assignments = new ArrayList<>();
        List<String> appended = new ArrayList<>();
        List<String> files = new ArrayList<>();
        String queue = null;
        boolean terse = false;
        while (flags.hasMore()) {
            if (flags.takes("terse", 2)) {
                terse = true;
            } else if (flags.takes("append", 1)) {
                appended.add(flags.value("-append"));
            } else if (flags.takes("batch-name", 1)) {
                appended.add("batch_name = " + flags.value("-batch-name"));
            } else if (flags.takes("file", 1)) {
                files.add(flags.value("-file"));
            } else if (flags.takes("queue", 1)) {
                for (queue = "queue"; flags.isAtOperand(); ) {
                    queue += " " + flags.operand();
                }
            } else {
                String word = flags.operand();
                (word.matches("(?s)\\+?[\\w.]+\\s*=.*") ? assignments : files).add(word);
            }
        }
        if (files.size() > 1) {
            throw new InputException("give one submit file, and not " + String.join(" and ", files));
        }
        for (String line : List.copyOf(appended)) {
            queue = line.matches("(?is)\\s*queue(\\s[^=]*)?") && appended.remove(line) ? line : queue;
        }
        SubmitFile file = new SubmitFile(files.isEmpty() ? "-" : files.get(0), assignments, context.submitter())
                .appending(appended)
                .endingWith(queue);
        // Nextflow takes the first word of both streams for the id.
        List<String> warnings = new ArrayList<>();
        ParsedSubmission jobs = new ParsedSubmission(file::read, false, warnings::add);
        SubmitEvent event = new SubmitEvent();
        Pool.Receipt receipt = jobs.submit(context.server(), event::expect, false);
        event.await(receipt);
        context.out()
                .println(
                        terse
                                ? receipt.submission() + ".0 - " + receipt.submission() + "." + (receipt.jobs() - 1)
                                : report(receipt));
        warn(warnings, receipt, context);
        return 0;
    }

    static int workflow(Flags flags, CommandContext context) {
        List<String> caps = List.of("maxjobs", "maxidle", "maxpre", "maxpost");
        int[] given = new int[caps.size()];
        List<String> files = new ArrayList<>();
        boolean afresh = false;
        String name = null;
        int priority = 0;
        while (flags.hasMore()) {
            Optional<String> cap = caps.stream().filter(flags::takes).findFirst();
            if (cap.isPresent()) {
                int most = flags.number("-" + cap.get());
                // To DAGMan, zero is no limit.
                given[caps.indexOf(cap.get())] = most > 0 ? most : Integer.MAX_VALUE;
            } else if (flags.takes("force", 1)) {
                afresh = true;
            } else if (flags.takes("batch-name", 7)) {
                name = flags.value("-batch-name");
            } else if (flags.takes("priority", 3)) {
                priority = flags.number("-priority");
            } else if (flags.takes("notification", 3)) {
                if (!flags.value("-notification").equalsIgnoreCase("never")) {
                    throw new InputException("Dunlin sends no mail, so -notification can only be never");
                }
            } else if (!flags.takes("import_env")
                    && !flags.takes("update_submit")
                    && !flags.takes("suppress_notification")) {
                // Those three ask for what Dunlin does anyway.
                files.add(flags.operand());
            }
        }
        if (files.size() != 1) {
            throw new InputException("give one DAG file; SPLICE or SUBDAG EXTERNAL joins several");
        }
        ParsedJobs read = DagFile.read(
                files.get(0),
                context.submitter(),
                afresh,
                usual -> usual.withCaps(given[0], given[1], given[2], given[3]));
        String log = requireNonNull(read.workflow()).file() + ".dagman.log";
        JobSpec.Handling handling = new JobSpec.Handling(priority, "", name, false, null, null, null, null, 0);
        List<String> warnings = new ArrayList<>();
        SubmitEvent event = new SubmitEvent();
        Pool.Receipt receipt = new ParsedSubmission(number -> read, false, warnings::add)
                .submit(
                        context.server(),
                        job -> event.expect(job.with(handling)
                                .with(new JobSpec.Streams(
                                        null, null, null, log, job.streams().unnamed(), null))),
                        false);
        event.await(receipt);
        context.out().println("Log of the life of the workflow: " + log + "\n\n" + report(receipt));
        warn(warnings, receipt, context);
        return 0;
    }

    private static String report(Pool.Receipt receipt) {
        return "Submitting job(s)" + ".".repeat(Math.min(receipt.jobs(), 1_000)) + "\n" + receipt.jobs()
                + " job(s) submitted to cluster " + receipt.submission() + ".";
    }

    private static void warn(List<String> warnings, Pool.Receipt receipt, CommandContext context) {
        context.out().flush();
        warnings.forEach(warning -> context.warn("WARNING: " + warning));
        receipt.warnings().forEach(why -> context.warn("WARNING: a job cannot start on this machine as it is: " + why));
    }
}
