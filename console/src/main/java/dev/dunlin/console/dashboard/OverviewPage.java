package dev.dunlin.console.dashboard;

import static java.util.Objects.requireNonNull;

import dev.dunlin.console.host.TaskRow;
import dev.dunlin.console.host.Viewer;
import dev.dunlin.console.snapshot.ClusterSnapshot;
import dev.dunlin.console.snapshot.TaskSearch;
import dev.dunlin.engine.reasons.Waiting;
import dev.dunlin.engine.text.Phrases;
import dev.dunlin.engine.why.HostVocabulary;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The dashboard's front page.
 *
 * @param oldest the task that has waited longest, if any waits
 */
record OverviewPage(
        int nodes,
        int closedNodes,
        long running,
        long waiting,
        @Nullable TaskRow oldest,
        List<UtilisationBar> bars,
        List<Cause> causes,
        String range) {

    /** The tasks that wait for one kind of reason, with the message of the largest group of them. */
    record Cause(String code, long tasks, String example, String message) {
        String title() {
            return Phrases.capital(code.replaceAll("(?<=.)(?=[A-Z])", " ").toLowerCase(Locale.ROOT));
        }
    }

    static OverviewPage of(ClusterSnapshot snapshot, Viewer viewer, HostVocabulary vocabulary, String range) {
        Set<String> withheld = snapshot.withheldFrom(viewer);
        List<TaskRow> waiting = new TaskSearch("", TaskRow.WAITING, "", "").filter(snapshot.rows());
        List<Cause> causes =
                snapshot.waiting().stream()
                        .collect(Collectors.groupingBy(group -> group.reason().code()))
                        .entrySet()
                        .stream()
                        .map(kind -> {
                            Waiting largest = Collections.max(kind.getValue(), Comparator.comparingInt(Waiting::tasks));
                            return new Cause(
                                    kind.getKey(),
                                    kind.getValue().stream()
                                            .mapToLong(Waiting::tasks)
                                            .sum(),
                                    largest.firstTask(),
                                    withheld.contains(largest.firstTask())
                                            ? TaskRow.WITHHELD
                                            : snapshot.inShort(largest.reason()));
                        })
                        .sorted(Comparator.comparingLong(Cause::tasks)
                                .reversed()
                                .thenComparing(Cause::code))
                        .toList();
        return new OverviewPage(
                snapshot.nodes().size(),
                (int) snapshot.nodes().stream()
                        .filter(node -> !node.taints().isEmpty())
                        .count(),
                snapshot.state().placements().size(),
                waiting.size(),
                waiting.stream()
                        .filter(row -> row.since() != null)
                        .min(Comparator.comparing(row -> requireNonNull(row.since())))
                        .orElse(null),
                UtilisationBar.of(snapshot.nodes(), Reservations.of(snapshot), vocabulary),
                causes,
                range.equals("day") ? range : "hour");
    }

    /** What the chart's script needs: each resource's name and title. */
    String series() {
        return bars.stream()
                .map(bar -> bar.resource() + "\t" + PageFormats.title(bar.resource()))
                .collect(Collectors.joining("\n"));
    }
}
