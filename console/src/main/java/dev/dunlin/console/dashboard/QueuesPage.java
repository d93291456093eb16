package dev.dunlin.console.dashboard;

import dev.dunlin.console.snapshot.ClusterSnapshot;
import dev.dunlin.console.snapshot.NodeView;
import dev.dunlin.console.snapshot.Page;
import dev.dunlin.console.snapshot.QueueView;
import dev.dunlin.engine.cluster.Resources;
import dev.dunlin.engine.policy.Caps;
import dev.dunlin.engine.policy.ResourceBound;
import dev.dunlin.engine.reasons.Reason;
import dev.dunlin.engine.reasons.Waiting;
import dev.dunlin.engine.text.Phrases;
import dev.dunlin.engine.why.HostVocabulary;
import dev.dunlin.runtime.input.Field;
import io.javalin.http.NotFoundResponse;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The queue tree, with each queue's use against its guarantee and limit.
 *
 * @param partition null for the whole cluster
 * @param root what the root of the tree limits, in words
 */
record QueuesPage(
        List<String> partitions,
        @Nullable String partition,
        List<String> resources,
        List<String> root,
        Page<Row> rows) {
    private static final int ROWS = 200;

    /** One queue. {@code blockedJobs} is whether a limit on running jobs holds some back. */
    record Row(String path, double weight, boolean blockedJobs, List<Cell> cells) {
        int depth() {
            return (int) path.chars().filter(letter -> letter == '.').count();
        }

        String name() {
            return path.substring(path.lastIndexOf('.') + 1);
        }

        String weightText() {
            return Phrases.decimal(weight);
        }
    }

    /**
     * One resource of a queue, on the scale of all that there is of it.
     *
     * @param pending all that waits, including what has room reserved
     * @param userLimit as the policy gives it; or empty
     * @param blocks the limits on it that keep tasks waiting
     */
    record Cell(
            String resource,
            long capacity,
            long used,
            long reserved,
            long pending,
            @Nullable Long guarantee,
            @Nullable Long limit,
            String userLimit,
            List<Reason.OverLimit> blocks) {
        String at(long amount) {
            return PageFormats.percent(amount, capacity) + "%";
        }

        String text(long amount) {
            return PageFormats.amount(resource, amount);
        }

        String style() {
            return "--u:" + at(used) + ";--r:" + at(reserved) + ";--s:" + at(pending - reserved);
        }

        /** How it stands to its limits; empty if they are not in the way. */
        String warning() {
            if (limit != null && used > limit) {
                return "above its limit";
            }
            return blocks.stream()
                    .min(Comparator.comparing(over -> over.user() != null))
                    .map(over -> over.kind() == Reason.OverLimit.Kind.DRIVERS
                            ? "blocked by its driver limit"
                            : over.user() != null
                                    ? "a user is blocked by the user limit"
                                    : over.partition() == null
                                            ? "blocked by its limit"
                                            : "blocked by a partition's limit")
                    .orElse(limit != null && used > 0 && used == limit ? "at its limit" : "");
        }

        /** Such as "under its guarantee of 8"; or empty. */
        String standing() {
            return guarantee == null
                    ? ""
                    : (used < guarantee ? "under" : used > guarantee ? "over" : "at") + " its guarantee of "
                            + text(guarantee);
        }
    }

    static QueuesPage of(
            ClusterSnapshot snapshot, HostVocabulary vocabulary, @Nullable String partition, String cursor) {
        if (partition != null
                && snapshot.nodes().stream().noneMatch(node -> node.partition().equals(partition))) {
            throw new NotFoundResponse("no node is in the partition " + Field.quote(partition));
        }
        List<String> partitions = snapshot.state().policy().partitions().label().isEmpty()
                ? List.of()
                : snapshot.nodes().stream()
                        .map(NodeView::partition)
                        .distinct()
                        .sorted()
                        .toList();
        List<UtilisationBar> bars = UtilisationBar.of(
                snapshot.nodes().stream()
                        .filter(node -> partition == null || node.partition().equals(partition))
                        .toList(),
                Reservations.of(snapshot),
                vocabulary);
        Map<String, List<Reason.OverLimit>> blocks = snapshot.waiting().stream()
                .map(Waiting::reason)
                .filter(Reason.OverLimit.class::isInstance)
                .map(Reason.OverLimit.class::cast)
                .filter(over -> partition == null || over.partition() == null || partition.equals(over.partition()))
                .collect(Collectors.groupingBy(Reason.OverLimit::queue));
        List<String> root = new ArrayList<>();
        for (UtilisationBar bar : bars) {
            String userLimit = userLimitOf(snapshot.capsOf(""), bar.resource());
            if (!userLimit.isEmpty()) {
                root.add(PageFormats.title(bar.resource()) + ": each user may hold " + userLimit
                        + " in all queues together");
            }
        }
        blocks.getOrDefault("", List.of()).stream()
                .findFirst()
                .ifPresent(over -> root.add("A limit on the whole cluster keeps work waiting: " + over.message()));
        List<Row> rows = snapshot.queues().stream()
                .map(queue -> rowOf(
                        queue,
                        partition,
                        bars,
                        snapshot.capsOf(queue.name()),
                        blocks.getOrDefault(queue.name(), List.of())))
                .toList();
        return new QueuesPage(
                partitions,
                partition,
                bars.stream().map(UtilisationBar::resource).toList(),
                root,
                Page.of(rows, Row::path, QueueView.PATH_ORDER, cursor, ROWS));
    }

    private static Row rowOf(
            QueueView queue,
            @Nullable String partition,
            List<UtilisationBar> bars,
            Caps caps,
            List<Reason.OverLimit> blocks) {
        QueueView part = partition == null
                ? queue
                : queue.partitions().stream()
                        .filter(there -> there.name().equals(partition))
                        .findFirst()
                        .orElse(new QueueView(
                                partition,
                                queue.weight(),
                                Map.of(),
                                Map.of(),
                                Map.of(),
                                Map.of(),
                                Map.of(),
                                List.of()));
        return new Row(
                queue.name(),
                part.weight(),
                blocks.stream().anyMatch(over -> over.kind() == Reason.OverLimit.Kind.RUNNING_JOBS),
                bars.stream()
                        .map(bar -> new Cell(
                                bar.resource(),
                                bar.capacity(),
                                part.used().getOrDefault(bar.resource(), 0L),
                                part.reserved().getOrDefault(bar.resource(), 0L),
                                part.pending().getOrDefault(bar.resource(), 0L),
                                part.guarantee().get(bar.resource()),
                                part.limit().get(bar.resource()),
                                userLimitOf(caps, bar.resource()),
                                blocks.stream()
                                        .filter(over -> Resources.sharedBy(over.resource())
                                                .equals(bar.resource()))
                                        .toList()))
                        .toList());
    }

    private static String userLimitOf(Caps caps, String resource) {
        Long amount = caps.user().units().get(resource);
        Map<String, BigDecimal> percentages = caps.user().percentages();
        BigDecimal percent = percentages.getOrDefault(resource, percentages.get(ResourceBound.EVERY_RESOURCE));
        return amount != null
                ? PageFormats.amount(resource, amount)
                : percent == null ? "" : percent.toPlainString() + "%";
    }
}
