package dev.dunlin.console.dashboard;

import dev.dunlin.console.host.TaskRow;
import dev.dunlin.console.host.Viewer;
import dev.dunlin.console.snapshot.ClusterSnapshot;
import dev.dunlin.engine.cluster.InternalState;
import dev.dunlin.engine.cluster.Job;
import dev.dunlin.runtime.input.Field;
import io.javalin.http.NotFoundResponse;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A gang and its members.
 *
 * @param rule null if the engine does not have it, as when it has ended
 * @param states how many members are in each
 * @param shown the first of its members
 * @param waiter a member that waits, whose {@code why} stands for the gang's; or null
 */
record GangPage(
        String name,
        Job.@Nullable Gang rule,
        int members,
        Map<String, Long> states,
        List<TaskRow> shown,
        @Nullable String waiter,
        Reservations reservations) {
    private static final int ROWS = 200;

    static GangPage of(ClusterSnapshot snapshot, Viewer viewer, String name) {
        List<TaskRow> members = snapshot.rowsFor(viewer).stream()
                .filter(row -> !name.isEmpty() && row.gang().equals(name))
                .toList();
        if (members.isEmpty()) {
            throw new NotFoundResponse("no list has a member of the gang " + Field.quote(name));
        }
        return new GangPage(
                name,
                snapshot.state().memory().jobs().stream()
                        .map(InternalState.JobState::job)
                        .filter(job -> job.id().equals(name))
                        .findFirst()
                        .map(Job::gang)
                        .orElse(null),
                members.size(),
                members.stream().collect(Collectors.groupingBy(TaskRow::state, TreeMap::new, Collectors.counting())),
                members.stream().limit(ROWS).map(snapshot::withReason).toList(),
                members.stream()
                        .filter(row -> row.state().equals(TaskRow.WAITING))
                        .findFirst()
                        .map(TaskRow::id)
                        .orElse(null),
                new Reservations(snapshot, held -> held.first().job().id().equals(name)));
    }
}
