package dev.dunlin.console.snapshot;

import static java.util.Objects.requireNonNullElse;

import dev.dunlin.console.host.TaskRow;
import dev.dunlin.console.host.Viewer;
import dev.dunlin.runtime.input.InputException;
import io.javalin.http.Context;
import java.util.List;
import java.util.Locale;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * A filter for the task list. An empty part matches every task.
 *
 * @param words each must be in the id, name, command, gang, owner, queue or node, in any letter case
 * @param queue this one or one below it
 */
public record TaskSearch(String words, String state, String queue, String node) {
    private static final int MOST_WORDS = 10;
    private static final List<String> STATES = List.of("waiting", "running", "held", "succeeded", "failed", "removed");

    public static TaskSearch of(Context request) {
        UnaryOperator<String> part = name -> requireNonNullElse(request.queryParam(name), "");
        if (!part.apply("state").isEmpty() && !STATES.contains(part.apply("state"))) {
            throw new InputException("state must be one of " + String.join(", ", STATES));
        }
        return new TaskSearch(part.apply("search"), part.apply("state"), part.apply("queue"), part.apply("node"));
    }

    public TaskSearch inState(String newState) {
        return new TaskSearch(words, newState, queue, node);
    }

    public List<TaskRow> filter(List<TaskRow> rows) {
        List<String> parts = Stream.of(words.strip().toLowerCase(Locale.ROOT).split("\\s+", MOST_WORDS))
                .filter(word -> !word.isEmpty())
                .toList();
        String below = queue + ".";
        return rows.stream()
                .filter(row -> (state.isEmpty() || row.state().equals(state))
                        && (node.isEmpty() || node.equals(row.node()))
                        && (queue.isEmpty()
                                || row.queue().equals(queue)
                                || row.queue().startsWith(below))
                        && (parts.isEmpty() || mentions(row, parts)))
                .toList();
    }

    /** One page of the tasks that match, with the reason of each that waits. */
    public Page<TaskRow> page(ClusterSnapshot snapshot, Viewer viewer, String cursor, int limit) {
        Page<TaskRow> page = Page.of(filter(snapshot.rowsFor(viewer)), TaskRow::id, snapshot.idOrder(), cursor, limit);
        return new Page<>(page.items().stream().map(snapshot::withReason).toList(), page.next(), page.total());
    }

    private static boolean mentions(TaskRow row, List<String> parts) {
        String text = String.join(
                        "\n",
                        row.id(),
                        row.name(),
                        row.confidential().command(),
                        row.gang(),
                        row.owner(),
                        row.queue(),
                        requireNonNullElse(row.node(), ""))
                .toLowerCase(Locale.ROOT);
        return parts.stream().allMatch(text::contains);
    }
}
