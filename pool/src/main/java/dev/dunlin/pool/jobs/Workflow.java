package dev.dunlin.pool.jobs;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A DAG file with all that it splices and includes. Nodes are named by their place in the list.
 *
 * @param file its absolute path
 * @param categories by name, how many of their nodes may be submitted at once
 * @param rescueFile where its finished nodes are noted if it fails
 * @param resumedFrom the latest rescue file of an earlier run, which its success makes void
 */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record Workflow(
        String file,
        List<Node> nodes,
        List<Edge> edges,
        List<Description> descriptions,
        Map<String, Integer> categories,
        Throttles throttles,
        String rescueFile,
        @Nullable String resumedFrom) {
    public static final int MOST_NODES = 250_000;

    /**
     * One node.
     *
     * @param description its place in the workflow's list
     * @param isFinal whether it runs last and gives the workflow's result
     * @param before assignments that go before its description, and {@code after} those before its queue statement
     * @param preSkip the exit status with which its PRE script says that the rest is not needed
     * @param expected what its description asked for when the workflow was checked, if it could be read then
     */
    @JsonInclude(JsonInclude.Include.NON_NULL)
    public record Node(
            String name,
            int description,
            String directory,
            boolean isFinal,
            boolean noop,
            boolean done,
            List<String> before,
            List<String> after,
            int retries,
            @Nullable Integer unlessExit,
            Map<WorkflowStep.Part, Script> scripts,
            @Nullable Integer preSkip,
            int priority,
            @Nullable String category,
            @Nullable Abort abort,
            @Nullable Expected expected) {
        public Node expecting(@Nullable Expected jobs) {
            return new Node(
                    name,
                    description,
                    directory,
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
                    jobs);
        }

        public boolean has(WorkflowStep.Part script) {
            return scripts.containsKey(script);
        }
    }

    /**
     * Every child waits for every parent. Kept as two lists, a join of many nodes with many costs only their sum.
     *
     * @param weak whether it is enough that the parents have run
     */
    public record Edge(List<Integer> parents, List<Integer> children, boolean weak) {}

    /**
     * What a node submits.
     *
     * @param lines null if {@code source} is a file to be read when the node is ready; otherwise they stand in that file
     *     from the line after {@code line}
     */
    @JsonInclude(JsonInclude.Include.NON_NULL)
    public record Description(
            String source,
            boolean isWorkflow,
            int line,
            @Nullable List<String> lines) {}

    /**
     * A script of a node.
     *
     * @param deferCode the exit status with which it asks to be run again after {@code deferSeconds}
     * @param output a file that gets its standard output, as {@code error} gets its errors
     */
    @JsonInclude(JsonInclude.Include.NON_NULL)
    public record Script(
            List<String> command,
            @Nullable Integer deferCode,
            int deferSeconds,
            @Nullable String output,
            @Nullable String error) {}

    /** The exit status of a node that ends the whole workflow, and the status that the workflow then has. */
    public record Abort(int on, int status) {}

    /**
     * The jobs of a node, for checks and estimates.
     *
     * @param seconds how long each takes, if they say
     */
    @JsonInclude(JsonInclude.Include.NON_NULL)
    public record Expected(
            int jobs, JobSpec.Request request, @Nullable Long seconds, boolean mayFlock) {}

    /**
     * How much of it may be under way at once.
     *
     * @param nodes submitted
     * @param idle submitted, and not yet started
     * @param alwaysRunsPost whether a POST script runs after a failed PRE script too
     */
    public record Throttles(int nodes, int idle, int preScripts, int postScripts, boolean alwaysRunsPost) {
        /** DAGMan's. */
        public static final Throttles USUAL = new Throttles(Integer.MAX_VALUE, 1_000, 20, 20, false);

        /** Zero leaves a cap as it is. */
        public Throttles withCaps(int mostNodes, int mostIdle, int mostPre, int mostPost) {
            return new Throttles(
                    mostNodes > 0 ? mostNodes : nodes,
                    mostIdle > 0 ? mostIdle : idle,
                    mostPre > 0 ? mostPre : preScripts,
                    mostPost > 0 ? mostPost : postScripts,
                    alwaysRunsPost);
        }
    }

    public Workflow with(List<Node> otherNodes) {
        return new Workflow(file, otherNodes, edges, descriptions, categories, throttles, rescueFile, resumedFrom);
    }

    public Description descriptionOf(Node node) {
        return descriptions.get(node.description());
    }
}
