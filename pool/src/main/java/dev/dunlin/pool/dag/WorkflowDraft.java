package dev.dunlin.pool.dag;

import dev.dunlin.pool.jobs.Workflow;
import dev.dunlin.pool.submit.Statement;
import dev.dunlin.pool.submit.Statements;
import dev.dunlin.pool.submit.SubmitSources;
import dev.dunlin.pool.submit.Submitter;
import dev.dunlin.runtime.input.InputException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** What a DAG file and its splices have added up to so far. */
final class WorkflowDraft {
    /** What the commands that name many nodes may do in all. A name in an edge, or a variable for a node, counts as one. */
    static final long MOST_USES = 10_000_000;

    /** Of the names, directories, variables and scripts of all nodes. Each node is stored with its own copy. */
    static final long MOST_CHARACTERS = 100_000_000;

    final Submitter submitter;
    final SubmitSources sources;
    final List<NodeDraft> nodes = new ArrayList<>();
    final List<Workflow.Edge> edges = new ArrayList<>();
    final Map<String, Integer> categories = new TreeMap<>();
    final Set<String> warnings = new LinkedHashSet<>();
    Workflow.Throttles throttles = Workflow.Throttles.USUAL;
    boolean hasFinalNode;
    private final Map<Workflow.Description, Integer> descriptions = new LinkedHashMap<>();
    private long uses;
    private long characters;

    WorkflowDraft(Submitter submitter) {
        this.submitter = submitter;
        sources = new SubmitSources(submitter);
    }

    int placeOf(Workflow.Description description) {
        return descriptions.computeIfAbsent(description, unused -> descriptions.size());
    }

    List<Workflow.Description> descriptions() {
        return List.copyOf(descriptions.keySet());
    }

    void count(long more, DagLine line) {
        uses += more;
        if (uses > MOST_USES) {
            throw line.error(
                    "takes the workflow past its limit of " + MOST_USES + " uses of nodes in edges and other commands");
        }
    }

    void countCopies(int copies, List<String> texts, DagLine line) {
        count((long) copies * texts.size(), line);
        characters += copies * texts.stream().mapToLong(String::length).sum();
        if (characters > MOST_CHARACTERS) {
            throw line.error("takes the workflow past its limit of " + MOST_CHARACTERS
                    + " characters in its nodes' names, directories, variables and scripts");
        }
    }

    /** A misspelt category would otherwise run without its cap, and unnoticed. */
    void warnOfEmptyCategories() {
        Set<String> empty = new LinkedHashSet<>(categories.keySet());
        nodes.forEach(node -> empty.remove(node.category));
        empty.forEach(name -> warn("MAXJOBS caps the category " + name + ", which has no nodes"));
    }

    void warn(String text) {
        if (warnings.size() < 20) {
            warnings.add(text);
        }
    }

    /** A file as a line names it, for messages and for reading. */
    String nameOf(Path file) {
        return file.startsWith(submitter.directory())
                ? submitter.directory().relativize(file).toString()
                : file.toString();
    }

    /** @throws InputException with the line that names it, if it cannot be read */
    List<String> linesOf(Path file, DagLine line) {
        try {
            return sources.file(nameOf(file));
        } catch (InputException unreadable) {
            throw line.statement.error(String.valueOf(unreadable.getMessage()));
        }
    }

    /** Takes the settings of a CONFIG file that change what runs. */
    void configure(Path file, DagLine line) {
        Statements text = new Statements(nameOf(file), linesOf(file, line), 0);
        for (Statement setting = text.next(); setting != null; setting = text.next()) {
            String[] sides = setting.text().split("\\s*=\\s*", 2);
            String name = sides[0].toUpperCase(Locale.ROOT);
            boolean isCap = name.matches("DAGMAN_MAX_(JOBS_SUBMITTED|JOBS_IDLE|PRE_SCRIPTS|POST_SCRIPTS)");
            if (sides.length < 2 || (isCap && !sides[1].matches("\\d{1,9}"))) {
                throw setting.error("this is not NAME = " + (isCap ? "NUMBER" : "VALUE"));
            }
            int cap = isCap && Integer.parseInt(sides[1]) > 0 ? Integer.parseInt(sides[1]) : Integer.MAX_VALUE;
            boolean isPost = name.equals("DAGMAN_ALWAYS_RUN_POST");
            if (!isCap && !isPost) {
                warn(setting.warning(sides[0] + " is not implemented, and is ignored"));
            }
            throttles = new Workflow.Throttles(
                    isCap && name.endsWith("SUBMITTED") ? cap : throttles.nodes(),
                    isCap && name.endsWith("IDLE") ? cap : throttles.idle(),
                    isCap && name.endsWith("PRE_SCRIPTS") ? cap : throttles.preScripts(),
                    isCap && name.endsWith("POST_SCRIPTS") ? cap : throttles.postScripts(),
                    isPost ? sides[1].matches("(?i)true|1") : throttles.alwaysRunsPost());
        }
    }
}
