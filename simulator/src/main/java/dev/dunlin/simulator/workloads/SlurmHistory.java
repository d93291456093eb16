package dev.dunlin.simulator.workloads;

import dev.dunlin.engine.Engine;
import dev.dunlin.engine.Event;
import dev.dunlin.engine.cluster.Job;
import dev.dunlin.engine.cluster.Node;
import dev.dunlin.engine.cluster.Placement;
import dev.dunlin.engine.cluster.Resources;
import dev.dunlin.engine.cluster.Shape;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.constraints.Constraint;
import dev.dunlin.engine.constraints.NodeSelector;
import dev.dunlin.engine.constraints.Selector;
import dev.dunlin.engine.policy.Policy;
import dev.dunlin.engine.text.Phrases;
import dev.dunlin.runtime.input.InputException;
import dev.dunlin.runtime.journal.JournalEntry;
import dev.dunlin.runtime.journal.RecordedHistory;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Slurm's jobs as the entries of a journal. A job is a task on each of its nodes, and a gang if those are several. */
final class SlurmHistory implements RecordedHistory {
    private static final Constraint.Blocked UNEXPLAINED =
            new Constraint.Blocked(Constraint.Blocked.Cause.GATED, "it waited for jobs that the dump lacks");

    /** In the order in which they happen at one instant. */
    private enum Change {
        END,
        ARRIVAL,
        RELEASE,
        START,
        END_AT_ONCE
    }

    private record Step(long time, Change change, RecordedSlurmJob job) {}

    private final List<Node> nodes;
    private final Set<String> partitions;
    private final List<Step> steps = new ArrayList<>();

    /** The time from which the dump has every job. */
    private final long completeFrom;

    private SlurmHistory(List<Node> nodes, Set<String> partitions, List<RecordedSlurmJob> jobs) {
        this.nodes = nodes;
        this.partitions = partitions;
        completeFrom = completeFrom(jobs);
        for (RecordedSlurmJob job : jobs) {
            steps.add(new Step(job.arrival(), Change.ARRIVAL, job));
            if (isHeld(job)) {
                steps.add(new Step(Math.min(job.start(), completeFrom), Change.RELEASE, job));
            }
            steps.add(new Step(job.start(), Change.START, job));
            if (job.end() != RecordedSlurmJob.RUNNING) {
                steps.add(new Step(job.end(), job.end() == job.start() ? Change.END_AT_ONCE : Change.END, job));
            }
        }
        steps.sort(Comparator.comparingLong(Step::time).thenComparing(Step::change));
    }

    static RecordedWorkload workload(SlurmDumps dumps, List<String> traces, TraceOptions options) {
        if (!dumps.nodes().isEmpty() && (options.nodes != null || options.coresPerNode != null)) {
            throw new InputException("give a list of nodes, or --nodes and --cores-per-node, but not both");
        }
        List<String> notes = new ArrayList<>();
        List<Node> nodes = !dumps.nodes().isEmpty() || dumps.jobs().isEmpty()
                ? dumps.nodes()
                : SlurmCluster.inferred(dumps.jobs(), options, notes);
        Set<String> partitions =
                nodes.stream().flatMap(node -> node.labels().keySet().stream()).collect(Collectors.toSet());
        Map<String, Integer> leftOut = dumps.leftOut();
        Map<List<Object>, List<Resources>> splits = new HashMap<>();
        Map<String, Integer> uses = new HashMap<>();
        List<RecordedSlurmJob> jobs = new ArrayList<>();
        for (RecordedSlurmJob job : dumps.jobs()) {
            String label = SlurmDumps.labelOf(job.partition());
            List<Resources> parts = splits.computeIfAbsent(
                    List.of(label, job.nodes(), job.total()),
                    unused -> SlurmCluster.split(
                            job,
                            nodes.stream()
                                    .filter(node -> !partitions.contains(label) || node.label(label) != null)
                                    .toList()));
            // A requeued job keeps its id.
            int use = uses.merge(job.id(), 1, Integer::sum);
            jobs.add(job.as(use == 1 ? job.id() : job.id() + "#" + use, parts));
        }
        noteOf(
                jobs,
                job -> !partitions.isEmpty()
                        && !job.partition().isEmpty()
                        && !partitions.contains(SlurmDumps.labelOf(job.partition())),
                "Jobs that may use any node, as no listed node is in their partition",
                notes);
        noteOf(jobs, RecordedSlurmJob::isCutDown, "Jobs that are cut down to what their nodes have", notes);
        SlurmCluster.noteExcess(jobs, nodes, notes);

        SlurmHistory history = new SlurmHistory(nodes, partitions, jobs);
        notes.add(
                "Slurm's priorities, limits and reservations are not in a dump, so only the policy holds a job back here.");
        long held = jobs.stream().filter(history::isHeld).count();
        if (held > 0) {
            notes.add("The dump lacks jobs that ended before its first one did. Until then, "
                    + Phrases.groupedCount(held, "job") + " wait as they really did.");
        }
        WorkloadOrigin origin = new WorkloadOrigin(traces, leftOut, notes);
        if (jobs.isEmpty()) {
            throw new InputException(String.join(", ", traces) + ": no job can be simulated"
                    + (leftOut.isEmpty() ? "" : ": " + origin.describeLeftOut()));
        }
        return new RecordedWorkload(
                history, "job", jobs.stream().mapToInt(RecordedSlurmJob::nodes).sum(), origin);
    }

    private static void noteOf(
            List<RecordedSlurmJob> jobs, Predicate<RecordedSlurmJob> test, String subject, List<String> notes) {
        List<String> ids = jobs.stream().filter(test).map(RecordedSlurmJob::id).toList();
        if (!ids.isEmpty()) {
            notes.add(subject + ": " + Phrases.names(ids) + ".");
        }
    }

    @Override
    public boolean victimsReturn() {
        return true;
    }

    @Override
    public void read(Predicate<JournalEntry> reader) {
        Engine empty = new Engine(Policy.DEFAULT);
        nodes.forEach(node -> empty.apply(new Event.NodeUpdated(node)));
        boolean wanted = reader.test(new JournalEntry.State(false, empty.snapshot()));
        List<Placement> starts = new ArrayList<>();
        for (int index = 0; wanted && index < steps.size(); index++) {
            Step step = steps.get(index);
            if (step.change() == Change.START) {
                idsOf(step.job()).forEach(id -> starts.add(Placement.of(id, "")));
            } else {
                wanted = eventsOf(step).allMatch(event -> reader.test(new JournalEntry.Told(event)));
            }
            if (wanted && (index + 1 == steps.size() || !sharesRound(step, steps.get(index + 1)))) {
                wanted = reader.test(new JournalEntry.Round(
                        Instant.ofEpochSecond(step.time()), List.copyOf(starts), List.of(), List.of(), List.of(), 0));
                starts.clear();
            }
        }
    }

    private static boolean sharesRound(Step step, Step next) {
        return step.time() == next.time()
                && (step.change() == Change.END_AT_ONCE) == (next.change() == Change.END_AT_ONCE);
    }

    /**
     * sacct lists the jobs that were alive in a period, and not those that they had waited for before it. Gaps among the
     * ids of the earliest jobs show that, and a replay must then not start those jobs on a cluster that only seems empty.
     */
    private static long completeFrom(List<RecordedSlurmJob> jobs) {
        long firstEnd = jobs.stream().mapToLong(RecordedSlurmJob::end).min().orElse(0);
        LongSummaryStatistics ids = jobs.stream()
                .filter(job -> job.arrival() < firstEnd)
                .map(job -> job.id().replaceFirst("(?s)\\D.*", ""))
                .filter(number -> number.matches("\\d{1,18}"))
                .mapToLong(Long::parseLong)
                .distinct()
                .summaryStatistics();
        return ids.getCount() > 0 && ids.getMax() - ids.getMin() >= 2 * ids.getCount() ? firstEnd : Long.MIN_VALUE;
    }

    private boolean isHeld(RecordedSlurmJob job) {
        return job.arrival() < Math.min(job.start(), completeFrom);
    }

    private Stream<Event> eventsOf(Step step) {
        RecordedSlurmJob job = step.job();
        if (step.change() == Change.END || step.change() == Change.END_AT_ONCE) {
            return idsOf(job).map(Event.TaskEnded::new);
        }
        boolean held = step.change() == Change.ARRIVAL && isHeld(job);
        Job alone = Job.of(job.id(), job.owner());
        Job described = job.nodes() > 1 ? alone.asGang(new Job.Gang(job.nodes(), "", Duration.ZERO)) : alone;
        return IntStream.range(0, job.nodes()).mapToObj(index -> {
            Shape shape = shapeOf(job, job.parts().get(index));
            return new Event.TaskSubmitted(new Task(
                    job.id() + "." + index,
                    held ? shape.requiring(UNEXPLAINED) : shape,
                    described,
                    0,
                    Set.of(),
                    declaredBy(job),
                    null,
                    List.of()));
        });
    }

    private Shape shapeOf(RecordedSlurmJob job, Resources part) {
        Shape shape = Shape.of(part);
        String partition = SlurmDumps.labelOf(job.partition());
        if (partitions.contains(partition)) {
            shape = shape.requiring(new Constraint.OnNodes(NodeSelector.labelled(partition, "")));
        }
        return job.nodes() == 1
                ? shape
                : shape.withLabel("job", job.id())
                        .requiring(new Constraint.AntiAffinity(Selector.label("job", job.id()), NodeSelector.NAME));
    }

    /** Slurm lets a job pass its limit by a little before it is killed, which must not count as an overrun. */
    private @Nullable Duration declaredBy(RecordedSlurmJob job) {
        return job.limitSeconds() < 0
                ? null
                : Duration.ofSeconds(Math.max(
                        job.limitSeconds(), job.end() == RecordedSlurmJob.RUNNING ? 0 : job.end() - job.start()));
    }

    private static Stream<String> idsOf(RecordedSlurmJob job) {
        return IntStream.range(0, job.nodes()).mapToObj(index -> job.id() + "." + index);
    }
}
