package dev.dunlin.pool.dag;

import static java.util.Objects.requireNonNull;

import dev.dunlin.pool.jobs.JobRules;
import dev.dunlin.pool.jobs.JobSpec;
import dev.dunlin.pool.jobs.SweepCaps;
import dev.dunlin.pool.jobs.Workflow;
import dev.dunlin.pool.jobs.WorkflowStep;
import dev.dunlin.pool.submit.ParsedJobs;
import dev.dunlin.pool.submit.SubmitFile;
import dev.dunlin.pool.submit.Submitter;
import dev.dunlin.runtime.backend.BackendCommand;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Makes the jobs of a node: those of its description, its inner workflow or one of its scripts. */
public final class NodeJobs {
    /** Above any that a node has, so that a script gets the room which its node's job has just left. */
    private static final int SCRIPT_PRIORITY = 1_000_000_000;

    /**
     * What a node's macros and its scripts' arguments can say.
     *
     * @param status DAGMan's number for how the workflow is doing
     * @param priority that of the workflow itself, which is added to the node's
     * @param jobId of the node's latest submission, such as 12.0
     */
    public record Context(
            long workflow,
            int retry,
            int status,
            int failedNodes,
            int priority,
            int preReturn,
            int jobReturn,
            String jobId) {
        static final Context BEFORE_THE_START = new Context(1, 0, 0, 0, 0, -1, 0, "");
    }

    private NodeJobs() {}

    /**
     * The jobs of one attempt of a node.
     *
     * @throws InputException if its description cannot be read, or its jobs would fail for the files as they are
     */
    public static ParsedJobs read(
            Workflow workflow, Workflow.Node node, Context context, Submitter submitter, long number) {
        Workflow.Description description = workflow.descriptionOf(node);
        if (description.isWorkflow()) {
            return DagFile.read(
                            description.source(),
                            submitter.in(Path.of(node.directory())),
                            false,
                            UnaryOperator.identity())
                    .with(
                            job -> job.with(job.handling().withPriority(priorityOf(node, context))),
                            SweepCaps.NONE,
                            List.of());
        }
        ParsedJobs jobs = fileOf(workflow, node, context, submitter).read(number);
        jobs.refuseFaults();
        return jobs;
    }

    /**
     * The job that runs one of a node's scripts.
     *
     * @param notBefore in milliseconds since 1970, for a script that has asked to be run again later
     */
    public static JobSpec scriptOf(
            Workflow.Node node, WorkflowStep.Part part, Context context, JobSpec workflow, @Nullable Long notBefore) {
        Workflow.Script script = requireNonNull(node.scripts().get(part));
        List<String> arguments = script.command().stream()
                .skip(1)
                .map(word -> valueOf(word, node, part, context))
                .toList();
        return JobSpec.of(new JobSpec.Program(
                        script.command().get(0),
                        arguments,
                        node.directory(),
                        workflow.program().umask(),
                        false))
                .withVariables(workflow.inherited(), Map.of())
                .with(new JobSpec.Streams(
                        null,
                        script.output(),
                        script.error(),
                        null,
                        BackendCommand.Unnamed.TAIL,
                        Stream.of(script.output(), script.error())
                                .filter(Objects::nonNull)
                                .toList()))
                .with(JobSpec.Request.ofCores(1))
                .with(JobSpec.Handling.NONE.withPriority(SCRIPT_PRIORITY))
                .with(new JobSpec.Transfer("NO", null, null, null, true, null, true, false, false))
                .with(JobRules.startingAt(notBefore));
    }

    static SubmitFile fileOf(Workflow workflow, Workflow.Node node, Context context, Submitter submitter) {
        Workflow.Description description = workflow.descriptionOf(node);
        int priority = priorityOf(node, context);
        List<String> before = priority == 0
                ? node.before()
                : Stream.concat(Stream.of("priority = " + priority), node.before().stream())
                        .toList();
        SubmitFile file = new SubmitFile(description.source(), before, submitter.in(Path.of(node.directory())))
                .appending(node.after())
                .withMacros(Map.of(
                        "job", node.name(),
                        "node_name", node.name(),
                        "dag_node_name", node.name(),
                        "retry", Integer.toString(context.retry()),
                        "dagmanjobid", Long.toString(context.workflow()),
                        "dag_status", Integer.toString(context.status()),
                        "failed_count", Integer.toString(context.failedNodes())));
        List<String> lines = description.lines();
        return lines == null ? file : file.inline(lines, description.line());
    }

    private static int priorityOf(Workflow.Node node, Context context) {
        return (int)
                Math.max(-SCRIPT_PRIORITY, Math.min(SCRIPT_PRIORITY - 1L, (long) node.priority() + context.priority()));
    }

    private static String valueOf(String word, Workflow.Node node, WorkflowStep.Part part, Context context) {
        boolean isPost = part == WorkflowStep.Part.POST;
        return String.valueOf(
                switch (word.toUpperCase(Locale.ROOT)) {
                    case "$JOB", "$NODE" -> node.name();
                    case "$RETRY" -> context.retry();
                    case "$MAX_RETRIES" -> node.retries();
                    case "$DAGID" -> context.workflow();
                    case "$DAG_STATUS" -> context.status();
                    case "$FAILED_COUNT" -> context.failedNodes();
                    case "$RETURN" -> isPost ? context.jobReturn() : word;
                    case "$PRE_SCRIPT_RETURN" -> isPost ? context.preReturn() : word;
                    case "$JOBID" -> part == WorkflowStep.Part.PRE ? word : context.jobId();
                    default -> word;
                });
    }
}
