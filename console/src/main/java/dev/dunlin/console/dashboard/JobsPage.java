package dev.dunlin.console.dashboard;

import dev.dunlin.console.host.TaskRow;
import dev.dunlin.console.host.Viewer;
import dev.dunlin.console.snapshot.ClusterSnapshot;
import dev.dunlin.console.snapshot.Page;
import dev.dunlin.console.snapshot.TaskSearch;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * One page of the task list.
 *
 * @param states how many tasks the search finds in each state
 * @param mostFinished how many of the tasks that have ended are listed; 0 if the host keeps none
 */
record JobsPage(TaskSearch search, Map<String, Long> states, Page<TaskRow> tasks, boolean isFirst, int mostFinished) {
    private static final int ROWS = 50;
    private static final List<String> FIRST_STATES = List.of(TaskRow.WAITING, TaskRow.RUNNING);

    static JobsPage of(ClusterSnapshot snapshot, Viewer viewer, TaskSearch search, String cursor, int mostFinished) {
        Map<String, Long> states = new LinkedHashMap<>();
        FIRST_STATES.forEach(state -> states.put(state, 0L));
        states.putAll(search.inState("").filter(snapshot.rowsFor(viewer)).stream()
                .collect(Collectors.groupingBy(TaskRow::state, TreeMap::new, Collectors.counting())));
        return new JobsPage(
                search, states, search.page(snapshot, viewer, cursor, ROWS), cursor.isEmpty(), mostFinished);
    }

    long all() {
        return states.values().stream().mapToLong(Long::longValue).sum();
    }
}
