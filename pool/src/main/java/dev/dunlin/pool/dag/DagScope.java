package dev.dunlin.pool.dag;

import static java.util.Objects.requireNonNullElseGet;

import dev.dunlin.engine.text.Spelling;
import dev.dunlin.pool.jobs.Workflow;
import dev.dunlin.pool.jobs.WorkflowStep;
import dev.dunlin.pool.submit.Statement;
import dev.dunlin.pool.submit.Statements;
import dev.dunlin.runtime.input.Field;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Stream;

/** Reads one DAG file, or one use of a splice. Its nodes are declared first, so that commands may come in any order. */
final class DagScope {
    static final int MOST_DEPTH = 20;
    static final int LONGEST_NAME = 1_000;
    private static final String ALL_NODES = "ALL_NODES";

    /** They only report on a run. */
    private static final Set<String> HARMLESS =
            Set.of("DOT", "NODE_STATUS_FILE", "JOBSTATE_LOG", "SET_JOB_ATTR", "SAVE_POINT_FILE");

    private static final Set<String> UNSUPPORTED =
            Set.of("SERVICE", "PROVISIONER", "CONNECT", "PIN_IN", "PIN_OUT", "REJECT");
    private static final List<String> COMMANDS = List.of(
            "JOB",
            "FINAL",
            "SUBDAG",
            "SPLICE",
            "SUBMIT-DESCRIPTION",
            "INCLUDE",
            "PARENT",
            "VARS",
            "RETRY",
            "SCRIPT",
            "PRE_SKIP",
            "PRIORITY",
            "CATEGORY",
            "MAXJOBS",
            "ABORT-DAG-ON",
            "DONE",
            "CONFIG");

    /** The nodes to which the edges of a node or a splice attach. */
    private record Ends(List<NodeDraft> first, List<NodeDraft> last) {}

    private final WorkflowDraft workflow;
    private final String prefix;
    private final Path directory;
    private final Map<String, NodeDraft> nodes = new LinkedHashMap<>();
    private final Map<String, Ends> splices = new HashMap<>();
    private final Map<String, Integer> descriptions = new HashMap<>();
    private final Map<NodeDraft, String> namedDescriptions = new LinkedHashMap<>();
    private final List<DagLine> later = new ArrayList<>();

    /** @param prefix of its nodes' names, such as {@code left+} */
    DagScope(WorkflowDraft workflow, String prefix, Path directory) {
        this.workflow = workflow;
        this.prefix = prefix;
        this.directory = directory;
    }

    void read(Statements text, int depth) {
        declare(text, depth);
        namedDescriptions.forEach((node, name) -> node.description = requireNonNullElseGet(
                descriptions.get(name), () -> workflow.placeOf(new Workflow.Description(name, false, 0, null))));
        later.forEach(line -> at(line, () -> apply(line)));
    }

    private void declare(Statements text, int depth) {
        for (Statement next = text.next(); next != null; next = text.next()) {
            DagLine line = new DagLine(next);
            at(line, () -> {
                switch (line.keyword) {
                    case "JOB", "NODE", "FINAL", "SUBDAG" -> declareNode(line, text);
                    case "SUBMIT-DESCRIPTION" -> {
                        String name = line.word("a name");
                        if (descriptions.put(name, inline(line.word("a description in braces"), line, text)) != null) {
                            throw line.error(name + " is defined twice");
                        }
                    }
                    case "SPLICE" -> splice(line, depth);
                    case "INCLUDE" -> {
                        Path file = directory.resolve(line.word("a file"));
                        line.end();
                        declare(open(file, line, depth), depth + 1);
                    }
                    default -> later.add(line);
                }
            });
        }
    }

    private void declareNode(DagLine line, Statements text) {
        boolean isWorkflow = line.keyword.equals("SUBDAG");
        if (isWorkflow && !line.takes("EXTERNAL")) {
            throw line.error("needs the word EXTERNAL");
        }
        String name = newName(line);
        String source = line.word(isWorkflow ? "a DAG file" : "a submit file or a description");
        Path own = directory;
        Set<String> flags = new HashSet<>();
        while (line.hasMore()) {
            if (line.takes("DIR")) {
                own = directory.resolve(line.word("a directory after DIR"));
            } else {
                Stream.of("NOOP", "DONE").filter(line::takes).findFirst().ifPresentOrElse(flags::add, line::end);
            }
        }
        if (workflow.nodes.size() == Workflow.MOST_NODES) {
            throw line.error("takes the workflow past its limit of " + Workflow.MOST_NODES + " nodes");
        }
        workflow.countCopies(1, List.of(prefix + name, own.toString()), line);
        NodeDraft node = new NodeDraft(workflow.nodes.size(), prefix + name, line.statement, own);
        node.noop = flags.contains("NOOP");
        node.done = flags.contains("DONE");
        node.isFinal = line.keyword.equals("FINAL");
        if (node.isFinal && (workflow.hasFinalNode || !prefix.isEmpty() || node.done)) {
            throw line.error("may come only once, not in a splice, and not with DONE");
        }
        workflow.hasFinalNode |= node.isFinal;
        if (isWorkflow) {
            node.description = workflow.placeOf(new Workflow.Description(source, true, 0, null));
        } else if (source.equals("{") || source.startsWith("@=")) {
            node.description = inline(source, line, text);
        } else {
            // A path that the system cannot have is refused here, with its line.
            namedDescriptions.put(node, Path.of(source).toString());
        }
        workflow.nodes.add(node);
        nodes.put(name, node);
    }

    private int inline(String opening, DagLine line, Statements text) {
        line.end();
        if (!opening.equals("{") && !opening.startsWith("@=")) {
            throw line.error("needs { or @=TAG at the end of its line");
        }
        String closing = opening.equals("{") ? "}" : "@" + opening.substring(2);
        String body = text.upTo(closing);
        if (body == null) {
            throw line.error("has a description that no line closes with " + closing);
        }
        return workflow.placeOf(new Workflow.Description(
                line.statement.source(),
                false,
                line.statement.number(),
                body.lines().toList()));
    }

    private void splice(DagLine line, int depth) {
        String name = newName(line);
        String file = line.word("a DAG file");
        Path own = line.takes("DIR") ? directory.resolve(line.word("a directory after DIR")) : directory;
        line.end();
        int first = workflow.nodes.size();
        new DagScope(workflow, prefix + name + "+", own).read(open(own.resolve(file), line, depth), depth + 1);
        List<NodeDraft> inside = workflow.nodes.subList(first, workflow.nodes.size());
        if (inside.isEmpty()) {
            throw line.error("names " + file + ", which has no nodes");
        }
        splices.put(
                name,
                new Ends(
                        inside.stream().filter(node -> !node.hasParent).toList(),
                        inside.stream().filter(node -> !node.hasChild).toList()));
    }

    private Statements open(Path file, DagLine line, int depth) {
        if (depth == MOST_DEPTH) {
            throw line.error("is nested more than " + MOST_DEPTH + " deep; does a file splice or include itself?");
        }
        return new Statements(workflow.nameOf(file), workflow.linesOf(file, line), 0);
    }

    private String newName(DagLine line) {
        String name = line.word("a name");
        if (prefix.length() + name.length() > LONGEST_NAME) {
            throw line.error("has a name of more than " + LONGEST_NAME + " characters, counting those of its splices");
        }
        if (name.contains("+") || name.matches("(?i)PARENT|CHILD|" + ALL_NODES)) {
            throw line.error("cannot have the name " + Field.quote(name)
                    + ": a name has no +, and is not PARENT, CHILD or " + ALL_NODES);
        }
        if (nodes.containsKey(name) || splices.containsKey(name)) {
            throw line.error(name + " is defined twice");
        }
        return name;
    }

    private void apply(DagLine line) {
        switch (line.keyword) {
            case "PARENT" -> connect(line, false);
            case "WEAK" -> {
                if (!line.takes("PARENT")) {
                    throw line.error("must be followed by PARENT");
                }
                connect(line, true);
            }
            case "VARS" -> {
                List<NodeDraft> named = named(line, true);
                boolean appends = line.takes("APPEND");
                line.takes("PREPEND");
                List<String> assignments = line.variables();
                workflow.countCopies(named.size(), assignments, line);
                named.forEach(node -> (appends ? node.after : node.before).addAll(assignments));
            }
            case "RETRY" -> {
                List<NodeDraft> named = named(line, false);
                int retries = line.number("a number of retries", 0, 1_000_000);
                Integer unless = line.takes("UNLESS-EXIT") ? line.status() : null;
                named.forEach(node -> node.retries = retries);
                named.forEach(node -> node.unlessExit = unless);
            }
            case "SCRIPT" -> script(line);
            case "PRE_SKIP" ->
                set(named(line, true), line.number("an exit status", 1, 255), (node, status) -> node.preSkip = status);
            case "PRIORITY" ->
                set(
                        named(line, false),
                        line.number("a priority", -1_000_000, 1_000_000),
                        (node, value) -> node.priority = value);
            case "CATEGORY" -> {
                List<NodeDraft> named = named(line, false);
                String category = category(line);
                workflow.countCopies(named.size(), List.of(category), line);
                set(named, category, (node, name) -> node.category = name);
            }
            case "MAXJOBS" ->
                workflow.categories.put(category(line), line.number("a number of nodes", 1, Integer.MAX_VALUE));
            case "ABORT-DAG-ON" -> {
                List<NodeDraft> named = named(line, false);
                int on = line.status();
                int status = line.takes("RETURN") ? line.number("an exit status", 0, 255) : on < 0 ? 1 : on;
                set(named, new Workflow.Abort(on, status), (node, abort) -> node.abort = abort);
            }
            case "DONE" -> named(line, false).forEach(node -> node.done = true);
            case "CONFIG" -> workflow.configure(directory.resolve(line.word("a file")), line);
            default -> other(line);
        }
        line.end();
    }

    private void other(DagLine line) {
        if (line.keyword.equals("ENV") && line.takes("GET")) {
            // Scripts and submit files see all of the submitter's variables anyway.
            line.rest();
        } else if (HARMLESS.contains(line.keyword)) {
            workflow.warn(line.statement.warning(line.keyword + " is not implemented, and is ignored"));
            line.rest();
        } else if (UNSUPPORTED.contains(line.keyword) || line.keyword.equals("ENV")) {
            throw line.error("is not implemented, and the workflow would not do as it says without it");
        } else {
            throw line.statement.error(Field.quote(line.keyword) + " is not a command of a DAG file"
                    + Spelling.nearest(line.keyword, COMMANDS)
                            .map(near -> "; did you mean " + near + "?")
                            .orElse(""));
        }
    }

    private void connect(DagLine line, boolean weak) {
        Set<NodeDraft> parents = new LinkedHashSet<>();
        Set<NodeDraft> children = new LinkedHashSet<>();
        do {
            addAll(
                    parents,
                    endsOf(line.word("parents, and then the word CHILD"), line).last(),
                    line);
        } while (!line.takes("CHILD"));
        do {
            addAll(children, endsOf(line.word("a node after CHILD"), line).first(), line);
        } while (line.hasMore());
        parents.forEach(node -> node.hasChild = true);
        children.forEach(node -> node.hasParent = true);
        workflow.edges.add(new Workflow.Edge(
                parents.stream().map(node -> node.index).toList(),
                children.stream().map(node -> node.index).toList(),
                weak));
    }

    private void addAll(Set<NodeDraft> side, List<NodeDraft> more, DagLine line) {
        workflow.count(more.size(), line);
        side.addAll(more);
    }

    private void script(DagLine line) {
        Integer deferCode = line.takes("DEFER") ? line.status() : null;
        int deferSeconds = deferCode == null ? 0 : line.number("a number of seconds", 0, Integer.MAX_VALUE);
        String debug = line.takes("DEBUG") ? line.word("a file after DEBUG") : null;
        boolean output = debug != null && !line.takes("STDERR");
        boolean error = debug != null && !(output && line.takes("STDOUT"));
        if (output && error && !line.takes("ALL")) {
            throw line.error("needs STDOUT, STDERR or ALL after its DEBUG file");
        }
        WorkflowStep.Part part = Stream.of(WorkflowStep.Part.PRE, WorkflowStep.Part.POST, WorkflowStep.Part.HOLD)
                .filter(kind -> line.takes(kind.name()))
                .findFirst()
                .orElseThrow(() -> line.error("needs PRE, POST or HOLD"));
        List<NodeDraft> named = named(line, true);
        String program = line.word("a program");
        List<String> arguments = line.rest();
        workflow.countCopies(named.size(), List.of(line.statement.text()), line);
        for (NodeDraft node : named) {
            String file = debug == null ? null : node.directory.resolve(debug).toString();
            node.scripts.put(
                    part,
                    new Workflow.Script(
                            Stream.concat(Stream.of(locate(program, node.directory)), arguments.stream())
                                    .toList(),
                            deferCode,
                            deferSeconds,
                            output ? file : null,
                            error ? file : null));
        }
    }

    /** A bare name is on the PATH only if it is not in the node's directory. */
    private String locate(String program, Path own) {
        boolean onPath = !program.contains("/")
                && !Files.exists(own.resolve(program))
                && Stream.of(workflow.submitter
                                .environment()
                                .getOrDefault("PATH", "")
                                .split(":"))
                        .anyMatch(entry -> entry.startsWith("/") && Files.isExecutable(Path.of(entry, program)));
        return onPath ? program : own.resolve(program).toString();
    }

    /** A category is its splice's own, unless its name starts with +. */
    private String category(DagLine line) {
        String name = line.word("a category");
        return name.startsWith("+") ? name : prefix + name;
    }

    private List<NodeDraft> named(DagLine line, boolean mayBeFinal) {
        if (line.takes(ALL_NODES)) {
            workflow.count(nodes.size(), line);
            return nodes.values().stream().filter(node -> !node.isFinal).toList();
        }
        String name = line.word("a node");
        if (splices.containsKey(name)) {
            throw line.error("cannot apply to the splice " + name + "; write it in that file, or use SUBDAG EXTERNAL");
        }
        return List.of(node(name, mayBeFinal, line));
    }

    private Ends endsOf(String name, DagLine line) {
        return requireNonNullElseGet(splices.get(name), () -> {
            List<NodeDraft> one = List.of(node(name, false, line));
            return new Ends(one, one);
        });
    }

    private NodeDraft node(String name, boolean mayBeFinal, DagLine line) {
        NodeDraft node = nodes.get(name);
        if (node == null) {
            throw line.error("names " + Field.quote(name) + ", which is no node"
                    + Spelling.nearest(name, nodes.keySet())
                            .map(near -> "; did you mean " + near + "?")
                            .orElse(""));
        }
        if (node.isFinal && !mayBeFinal) {
            throw line.error("cannot name the FINAL node " + name);
        }
        return node;
    }

    private static <T> void set(List<NodeDraft> named, T value, BiConsumer<NodeDraft, T> setter) {
        named.forEach(node -> setter.accept(node, value));
    }

    private static void at(DagLine line, Runnable step) {
        try {
            step.run();
        } catch (InvalidPathException bad) {
            throw line.statement.error(String.valueOf(bad.getMessage()));
        }
    }
}
