package dev.dunlin.console.host;

import dev.dunlin.engine.Engine;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.why.DependentTasks;
import dev.dunlin.engine.why.Remedy;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** The tasks of a host that knows more of them than its engine does. */
public interface TaskRecords {
    /** What can be done to a task from its page. */
    enum Action {
        HOLD,
        RELEASE,
        REMOVE;

        public String word() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /**
     * All that is known of one task.
     *
     * @param facts by their titles, in order
     * @param ending null if it may yet run
     * @param outside the task and its gang's members, each with a blocking constraint, if the host has not yet
     *     submitted them to the engine
     * @param notes what {@code why} should add, such as the workflow that it belongs to
     * @param outlook if it is no task of the engine's, and stands for others
     */
    record TaskDetails(
            TaskRow row,
            Map<String, String> facts,
            List<TaskEvent> events,
            @Nullable Ending ending,
            List<Task> outside,
            List<Action> actions,
            List<String> notes,
            @Nullable Outlook outlook,
            @Nullable TaskGraph graph) {
        public TaskDetails(TaskRow row, Map<String, String> facts, List<TaskEvent> events, @Nullable Ending ending) {
            this(row, facts, events, ending, List.of(), List.of(), List.of(), null, null);
        }

        public boolean finished() {
            return ending != null;
        }
    }

    /**
     * How a task has ended.
     *
     * @param message such as "it failed: exit status 3"
     * @param notes what it used, and where its output is
     */
    record Ending(String message, List<String> notes) {}

    /**
     * Where a workflow stands, or a node of one that has yet to be submitted.
     *
     * @param code {@link #WORKFLOW} or {@link #NODE}
     * @param task the one of the {@link #dependents} whose start is its end or its start; null if there is none
     */
    record Outlook(String code, String message, @Nullable String task) {
        public static final String WORKFLOW = "Workflow";
        public static final String NODE = "WorkflowNode";
    }

    /** The last lines of one of a task's streams. */
    record Tail(String stream, String text) {}

    /** How many finished tasks {@link #rows} has at most. */
    int mostFinished();

    /** What has been kept of a task's output. Empty unless the viewer may read it. */
    List<Tail> output(String id, Viewer viewer);

    /** Every task, in the order of {@link #idOrder}. */
    List<TaskRow> rows();

    Comparator<String> idOrder();

    /**
     * The record of a task, as the viewer may see it; empty if there is none. An id may stand for several tasks, of
     * which the host picks one.
     */
    Optional<TaskDetails> details(String id, Viewer viewer);

    /** The tasks that are kept from the engine until others have ended. Those that wait for none are added to this copy. */
    List<DependentTasks> dependents(Engine copy);

    /** The command with which a task's owner can carry a remedy out, if there is one. */
    Optional<String> commandFor(Task task, Remedy remedy);

    /** What other pools say of a task that waits. This may block while they are asked. */
    List<PoolAnswer> answersAbout(String id);

    void act(Action action, String id, Viewer viewer);

    /** The listener is called on the loop with a task's id and what has been done to it. */
    void report(BiConsumer<String, String> listener);
}
