package dev.dunlin.pool.dag;

import dev.dunlin.engine.text.Phrases;
import dev.dunlin.pool.jobs.JobSpec;
import dev.dunlin.pool.jobs.SweepCaps;
import dev.dunlin.pool.jobs.Variables;
import dev.dunlin.pool.jobs.Workflow;
import dev.dunlin.pool.jobs.WorkflowOrder;
import dev.dunlin.pool.submit.ParsedJobs;
import dev.dunlin.pool.submit.Statements;
import dev.dunlin.pool.submit.Submitter;
import dev.dunlin.runtime.input.InputException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;

/** Reads a DAG file into a workflow, and checks all of it that can be checked before anything has run. */
public final class DagFile {
    private DagFile() {}

    public static boolean isNamedAsOne(String name) {
        return name.toLowerCase(Locale.ROOT).endsWith(".dag");
    }

    /**
     * Reads and checks a whole workflow.
     *
     * @param afresh whether to run every node, whatever a rescue file says
     * @param throttles changes those that the file gives
     * @throws InputException with the file, line and cause
     */
    public static ParsedJobs read(
            String name, Submitter submitter, boolean afresh, UnaryOperator<Workflow.Throttles> throttles) {
        WorkflowDraft draft = new WorkflowDraft(submitter);
        new DagScope(draft, "", submitter.directory()).read(new Statements(name, draft.sources.file(name), 0), 0);
        if (draft.nodes.isEmpty()) {
            throw new InputException(name + ": there is no JOB line, so there are no nodes");
        }
        draft.warnOfEmptyCategories();
        Path file = submitter.directory().resolve(name).normalize();
        RescueFiles rescues = new RescueFiles(file);
        Optional<Path> resumed = rescues.latest().filter(rescue -> !afresh && RescueFiles.apply(rescue, draft));
        resumed.ifPresent(rescue -> draft.warn("resuming from " + draft.nameOf(rescue) + ", with "
                + draft.nodes.stream().filter(node -> node.done).count() + " of "
                + Phrases.count(draft.nodes.size(), "node") + " done; --force starts afresh"));
        if (!Files.isWritable(file.resolveSibling("."))) {
            draft.warn("no rescue file can be written beside " + name + ", so only 'dunlin retry' could resume it");
        }
        Workflow workflow = new Workflow(
                file.toString(),
                draft.nodes.stream().map(NodeDraft::build).toList(),
                draft.edges,
                draft.descriptions(),
                draft.categories,
                throttles.apply(draft.throttles),
                rescues.next().toString(),
                rescues.latest()
                        .filter(rescue -> afresh || resumed.isPresent())
                        .map(Path::toString)
                        .orElse(null));
        List<String> cycle = new WorkflowOrder(workflow).cycle();
        if (!cycle.isEmpty()) {
            throw new InputException(name + ": these nodes form a cycle, so none of them could ever start: "
                    + String.join(" -> ", cycle));
        }
        Workflow checked = new DagCheck(workflow, draft).run();
        JobSpec job = JobSpec.of(new JobSpec.Program(
                        file.toString(), List.of(), submitter.directory().toString(), submitter.umask(), false))
                .withVariables(Variables.inheritable(submitter.environment()), Map.of())
                .with(JobSpec.Request.ofCores(1));
        return new ParsedJobs(
                List.of(job),
                0,
                SweepCaps.NONE,
                List.of(),
                checked,
                0,
                List.copyOf(draft.warnings),
                List.of(),
                List.of());
    }
}
