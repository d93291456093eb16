package dev.dunlin.pool.dag;

import static java.util.Objects.requireNonNullElse;

import dev.dunlin.pool.submit.Statement;
import dev.dunlin.pool.submit.Statements;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** The files beside a DAG file that say which of its nodes an earlier run has done. Only the highest counts. */
public final class RescueFiles {
    /** Added to a rescue file once the workflow has succeeded, so that it is then run afresh. */
    public static final String SPENT = "# The workflow has succeeded since, so Dunlin no longer reads this file.";

    private final Path dag;
    private final NavigableMap<Integer, Path> existing = new TreeMap<>();

    RescueFiles(Path dag) {
        this.dag = dag;
        String prefix = dag.getFileName() + ".rescue";
        for (String name : requireNonNullElse(dag.resolveSibling(".").toFile().list(), new String[0])) {
            if (name.startsWith(prefix) && name.substring(prefix.length()).matches("\\d{3,9}")) {
                existing.put(Integer.parseInt(name.substring(prefix.length())), dag.resolveSibling(name));
            }
        }
    }

    /** What one holds. */
    public static String textOf(long submission, List<String> done) {
        return "# The nodes that were done when the workflow " + submission
                + " ended. Submitting its DAG file again runs the others.\n"
                + done.stream().map(name -> "DONE " + name + "\n").collect(Collectors.joining());
    }

    Optional<Path> latest() {
        return Optional.ofNullable(existing.lastEntry()).map(Map.Entry::getValue);
    }

    Path next() {
        return Path.of(
                dag + ".rescue" + String.format(Locale.ROOT, "%03d", existing.isEmpty() ? 1 : existing.lastKey() + 1));
    }

    /** Marks the nodes of a rescue file as done. Returns false if it is spent. */
    static boolean apply(Path file, WorkflowDraft workflow) {
        String name = workflow.nameOf(file);
        List<String> lines = workflow.sources.file(name);
        if (lines.contains(SPENT)) {
            return false;
        }
        Map<String, NodeDraft> nodes =
                workflow.nodes.stream().collect(Collectors.toMap(node -> node.name, node -> node));
        Statements text = new Statements(name, lines, 0);
        for (Statement next = text.next(); next != null; next = text.next()) {
            DagLine line = new DagLine(next);
            // HTCondor's own also note the retries that were left, which start afresh.
            if (line.keyword.equals("DONE")) {
                String done = line.word("a node");
                NodeDraft node = nodes.get(done);
                if (node == null) {
                    workflow.warn(next.warning("the workflow no longer has the node " + done));
                } else {
                    node.done = !node.isFinal;
                }
            } else if (!line.keyword.equals("RETRY")) {
                throw next.error("a rescue file has only DONE lines; --force starts the workflow afresh");
            }
        }
        return true;
    }
}
