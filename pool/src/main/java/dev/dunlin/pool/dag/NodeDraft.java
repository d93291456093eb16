package dev.dunlin.pool.dag;

import dev.dunlin.pool.jobs.Workflow;
import dev.dunlin.pool.jobs.WorkflowStep;
import dev.dunlin.pool.submit.Statement;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A node while its DAG file is being read. */
final class NodeDraft {
    final int index;
    final String name;
    final Statement line;
    final Path directory;
    final List<String> before = new ArrayList<>();
    final List<String> after = new ArrayList<>();
    final Map<WorkflowStep.Part, Workflow.Script> scripts = new EnumMap<>(WorkflowStep.Part.class);
    int description;
    boolean isFinal;
    boolean noop;
    boolean done;
    int retries;

    @Nullable
    Integer unlessExit;

    @Nullable
    Integer preSkip;

    int priority;

    @Nullable
    String category;

    Workflow.@Nullable Abort abort;
    boolean hasParent;
    boolean hasChild;

    NodeDraft(int index, String name, Statement line, Path directory) {
        this.index = index;
        this.name = name;
        this.line = line;
        this.directory = directory;
    }

    Workflow.Node build() {
        return new Workflow.Node(
                name,
                description,
                directory.toString(),
                isFinal,
                noop,
                done,
                before,
                after,
                retries,
                unlessExit,
                scripts,
                preSkip,
                priority,
                category,
                abort,
                null);
    }
}
