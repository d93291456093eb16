package dev.dunlin.pool.dag;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.dunlin.pool.jobs.JobSpec;
import dev.dunlin.pool.jobs.Workflow;
import dev.dunlin.pool.jobs.WorkflowStep;
import dev.dunlin.pool.submit.ParsedJobs;
import dev.dunlin.runtime.input.InputException;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads each node's description ahead of time. What another node or a script may yet make need not exist. */
final class DagCheck {
    private static final int LONGEST_SCRIPT_BYTES = 1 << 20;

    private final Workflow workflow;
    private final WorkflowDraft draft;

    /** What the nodes' jobs and scripts name, and the files of their programs. */
    private final Set<String> mentions = new HashSet<>();

    private final Set<String> programs = new HashSet<>();

    private final Map<String, NodeDraft> missing = new LinkedHashMap<>();

    DagCheck(Workflow workflow, WorkflowDraft draft) {
        this.workflow = workflow;
        this.draft = draft;
    }

    /** Returns the workflow with what each node is expected to ask for. */
    Workflow run() {
        List<Workflow.Node> nodes = draft.nodes.stream()
                .map(node -> {
                    Workflow.Node built = workflow.nodes().get(node.index);
                    try {
                        return node.done ? built : built.expecting(check(built, node));
                    } catch (InputException fault) {
                        throw node.line.error("the node " + node.name + ": " + fault.getMessage());
                    }
                })
                .toList();
        if (!missing.isEmpty()) {
            programs.forEach(program -> mentions.add(headOf(Path.of(program))));
            String all = String.join("\n", mentions);
            missing.forEach((source, node) -> {
                if (!all.contains(String.valueOf(Path.of(source).getFileName()))) {
                    throw node.line.error(
                            "the node " + node.name + ": " + source
                                    + ": no such file or directory; if an earlier node writes it, make an empty file of that name first");
                }
            });
        }
        return workflow.with(nodes);
    }

    private Workflow.@Nullable Expected check(Workflow.Node node, NodeDraft source) {
        boolean isFirst = !source.hasParent && !node.isFinal();
        node.scripts().forEach((part, script) -> checkScript(part, script, source, isFirst));
        Workflow.Description description = workflow.descriptionOf(node);
        boolean mayChange = !isFirst || node.has(WorkflowStep.Part.PRE);
        if (node.noop()) {
            return null;
        }
        File file = source.directory.resolve(description.source()).toFile();
        if (description.lines() == null && mayChange && file.length() == 0) {
            if (!file.exists() && !description.isWorkflow() && !node.has(WorkflowStep.Part.PRE)) {
                missing.putIfAbsent(description.source(), source);
            }
            return null;
        }
        if (description.lines() == null && !file.exists()) {
            throw new InputException(description.source() + ": no such file or directory");
        }
        if (description.isWorkflow()) {
            return null;
        }
        Optional<ParsedJobs> read = NodeJobs.fileOf(workflow, node, NodeJobs.Context.BEFORE_THE_START, draft.submitter)
                .readEarly();
        read.ifPresent(jobs -> {
            if (!mayChange) {
                // Nothing comes before it, so its files must be there.
                NodeJobs.fileOf(workflow, node, NodeJobs.Context.BEFORE_THE_START, draft.submitter)
                        .read(1)
                        .refuseFaults();
            }
            jobs.warnings().forEach(draft::warn);
            jobs.jobs().stream().limit(1).forEach(this::noteMentions);
        });
        return read.filter(jobs -> !jobs.jobs().isEmpty())
                .map(jobs -> {
                    JobSpec first = jobs.jobs().get(0);
                    return new Workflow.Expected(
                            jobs.jobs().size(),
                            first.request(),
                            first.handling().expectedSeconds(),
                            first.whyItStaysHome().isEmpty());
                })
                .orElse(null);
    }

    private void checkScript(WorkflowStep.Part part, Workflow.Script script, NodeDraft node, boolean isFirst) {
        String program = script.command().get(0);
        mentions.addAll(script.command());
        if (program.startsWith("/") && programs.add(program) && !Files.isRegularFile(Path.of(program))) {
            if (isFirst && part == WorkflowStep.Part.PRE) {
                throw new InputException("its PRE script " + program + " does not exist");
            }
            draft.warn(node.line.warning(
                    "the " + part + " script of " + node.name + ", " + program + ", does not exist yet"));
        }
    }

    private void noteMentions(JobSpec job) {
        programs.add(job.program().executable());
        mentions.addAll(job.program().argv());
        job.streams().files().forEach(mentions::add);
        mentions.addAll(requireNonNullElse(job.transfer().output(), List.of()));
    }

    private static String headOf(Path program) {
        try (InputStream text =
                Files.isRegularFile(program) ? Files.newInputStream(program) : InputStream.nullInputStream()) {
            return new String(text.readNBytes(LONGEST_SCRIPT_BYTES), UTF_8);
        } catch (IOException unreadable) {
            return "";
        }
    }
}
