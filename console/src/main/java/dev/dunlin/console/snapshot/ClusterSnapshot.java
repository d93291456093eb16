package dev.dunlin.console.snapshot;

import static java.util.Objects.requireNonNullElse;

import dev.dunlin.console.host.Host;
import dev.dunlin.console.host.TaskRecords;
import dev.dunlin.console.host.TaskRow;
import dev.dunlin.console.host.Viewer;
import dev.dunlin.engine.Engine;
import dev.dunlin.engine.Snapshot;
import dev.dunlin.engine.cluster.InternalState;
import dev.dunlin.engine.cluster.NodeLoad;
import dev.dunlin.engine.cluster.Placement;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.constraints.Constraint;
import dev.dunlin.engine.constraints.Taint;
import dev.dunlin.engine.policy.Caps;
import dev.dunlin.engine.reasons.Reason;
import dev.dunlin.engine.reasons.Waiting;
import dev.dunlin.engine.why.StrandedCapacity;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BinaryOperator;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A host's state at one moment. Each part is worked out when it is first asked for. */
public final class ClusterSnapshot {
    private final Host host;
    private final Engine engine;
    private final Instant time;
    private final LongSupplier nanoClock;
    private final long takenNanos;
    private final AtomicLong workNanos = new AtomicLong();
    private final Supplier<Snapshot> state = lazy(() -> copyOfEngine().snapshot());
    private final Supplier<List<NodeView>> nodes = lazy(this::listNodes);
    private final Supplier<QueueViews> queueViews =
            lazy(() -> new QueueViews(state(), copyOfEngine().balances()));
    private final Supplier<List<QueueView>> queues = lazy(() -> queueViews.get().all());
    private final Supplier<List<ReservationView>> reservations = lazy(() -> ReservationView.allIn(state()));
    private final Supplier<List<TaskRow>> rows = lazy(this::listRows);
    private final Supplier<AfterRound> afterRound = lazy(this::runRound);

    private record AfterRound(Engine engine, List<Waiting> waiting) {}

    ClusterSnapshot(Host host, Engine engine, Instant time, LongSupplier nanoClock) {
        this.host = host;
        this.nanoClock = nanoClock;
        takenNanos = nanoClock.getAsLong();
        this.engine = engine;
        this.time = time;
    }

    public Instant time() {
        return time;
    }

    /** A new copy of the engine, which the caller may change. */
    public Engine copyOfEngine() {
        synchronized (engine) {
            return engine.copy();
        }
    }

    public Snapshot state() {
        return state.get();
    }

    /** Every node, sorted by name. */
    public List<NodeView> nodes() {
        return nodes.get();
    }

    /** Every queue but the root, sorted by path. */
    public List<QueueView> queues() {
        return queues.get();
    }

    /** The limits on parts of a queue's work. The root's path is empty. */
    public Caps capsOf(String queue) {
        return queueViews.get().capsOf(queue);
    }

    /** The room that is reserved for waiting tasks, the soonest first. */
    public List<ReservationView> reservations() {
        return reservations.get();
    }

    /** Every task, in the order of {@link #idOrder}. */
    public List<TaskRow> rows() {
        return rows.get();
    }

    /** The same without what the host hides from this viewer, so that a search cannot find that either. */
    public List<TaskRow> rowsFor(Viewer viewer) {
        return viewer.administrator()
                ? rows()
                : rows().stream()
                        .map(row -> host.hides(row.owner(), viewer) ? row.redacted() : row)
                        .toList();
    }

    /** The tasks whose reasons this viewer may not read. */
    public Set<String> withheldFrom(Viewer viewer) {
        return viewer.administrator()
                ? Set.of()
                : rows().stream()
                        .filter(row -> row.confidential().inReason() && host.hides(row.owner(), viewer))
                        .map(TaskRow::id)
                        .collect(Collectors.toSet());
    }

    public Comparator<String> idOrder() {
        TaskRecords records = host.records();
        return records == null ? Comparator.naturalOrder() : records.idOrder();
    }

    /** The waiting tasks in groups, each with its reason. */
    public List<Waiting> waiting() {
        return afterRound.get().waiting();
    }

    /** By queue and then by the code of their reason, how many tasks wait. */
    public Map<String, Map<String, Integer>> waitingByQueue() {
        Map<String, Map<String, Integer>> counts = new HashMap<>();
        if (state().tasks().size() > state().placements().size()) {
            Engine after = afterRound.get().engine();
            synchronized (after) {
                waiting()
                        .forEach(group -> counts.computeIfAbsent(
                                        after.task(group.firstTask())
                                                .flatMap(task ->
                                                        after.queueOf(task.job().id()))
                                                .orElse(""),
                                        unused -> new HashMap<>())
                                .merge(group.reason().code(), group.tasks(), Integer::sum));
            }
        }
        return counts;
    }

    /** By queue, the longest wait of a task that its host does not hold back. */
    public Map<String, Duration> oldestWaits() {
        Map<String, String> queues = queuesByJob();
        Set<String> placed = state().placements().stream().map(Placement::task).collect(Collectors.toSet());
        Map<String, Duration> longest = new HashMap<>();
        Iterator<InternalState.TaskTimes> times = state().memory().times().iterator();
        for (Task task : state().tasks()) {
            Instant since = times.next().submitted();
            if (since != null
                    && !placed.contains(task.id())
                    && !task.is(Task.Mark.PLACEHOLDER)
                    && task.shape().constraints().stream()
                            .noneMatch(rule -> rule instanceof Constraint.Blocked blocked
                                    && blocked.cause() == Constraint.Blocked.Cause.GATED)) {
                longest.merge(
                        queues.getOrDefault(task.job().id(), ""),
                        Duration.between(since, time),
                        BinaryOperator.maxBy(Comparator.naturalOrder()));
            }
        }
        return longest;
    }

    /** The row with the engine's reason, if it waits and has no other. */
    public TaskRow withReason(TaskRow row) {
        if (!row.state().equals(TaskRow.WAITING) || row.reason() != null) {
            return row;
        }
        Engine after = afterRound.get().engine();
        synchronized (after) {
            return after.reason(row.id())
                    .map(reason -> row.because(inShort(reason)))
                    .orElse(row);
        }
    }

    /** The reason on one line. That may be cut off, so the rules that refuse the closest nodes come first. */
    public String inShort(Reason reason) {
        List<String> clauses = new ArrayList<>(host.profile().vocabulary().clausesOf(reason));
        Collections.reverse(clauses);
        return String.join("; ", clauses);
    }

    boolean isYoungerThan(Duration age) {
        return nanoClock.getAsLong() - takenNanos < age.toNanos();
    }

    /** The time spent so far on computing its parts. */
    Duration work() {
        return Duration.ofNanos(workNanos.get());
    }

    private AfterRound runRound() {
        Engine after = copyOfEngine();
        List<Waiting> groups = after.round(time).waiting().stream()
                .filter(group -> after.task(group.firstTask())
                        .filter(task -> !task.is(Task.Mark.PLACEHOLDER))
                        .isPresent())
                .toList();
        return new AfterRound(after, groups);
    }

    private List<NodeView> listNodes() {
        String label = state().policy().partitions().label();
        Map<String, NodeView.Measured> loads =
                copyOfEngine().loads(time).stream().collect(Collectors.toMap(NodeLoad::node, NodeView.Measured::of));
        return StrandedCapacity.byNode(copyOfEngine()).stream()
                .map(use -> new NodeView(
                        use.node().name(),
                        requireNonNullElse(use.node().label(label), ""),
                        use.tasks(),
                        use.node().capacity().amounts(),
                        use.used().amounts(),
                        use.stranded().amounts(),
                        use.node().taints().stream()
                                .filter(taint -> taint.effect() != Taint.Effect.PREFER_NO_SCHEDULE)
                                .map(taint -> taint.equals(Taint.CORDON) ? "cordoned" : taint.toString())
                                .toList(),
                        host.attributesOf(use.node()),
                        loads.get(use.node().name())))
                .sorted(Comparator.comparing(NodeView::name, NodeView.ORDER))
                .toList();
    }

    private List<TaskRow> listRows() {
        TaskRecords records = host.records();
        if (records != null) {
            return records.rows();
        }
        Map<String, String> queues = queuesByJob();
        Map<String, String> placed = new HashMap<>();
        state().placements().forEach(placement -> placed.put(placement.task(), placement.node()));
        List<TaskRow> all = new ArrayList<>();
        Iterator<InternalState.TaskTimes> times = state().memory().times().iterator();
        for (Task task : state().tasks()) {
            InternalState.TaskTimes own = times.next();
            if (task.is(Task.Mark.PLACEHOLDER)) {
                continue;
            }
            String node = placed.get(task.id());
            all.add(new TaskRow(
                    task.id(),
                    "",
                    node == null ? TaskRow.WAITING : TaskRow.RUNNING,
                    task.job().owner().user(),
                    queues.getOrDefault(task.job().id(), ""),
                    task.shape().request().amounts(),
                    node,
                    node == null ? own.submitted() : startOf(own),
                    null,
                    task.job().gang() == null ? "" : task.job().id(),
                    TaskRow.Confidential.NONE));
        }
        all.sort(Comparator.comparing(TaskRow::id));
        return all;
    }

    /** The engine dates a task that it finds running, with no times, by its own first round. That is not its start. */
    private static @Nullable Instant startOf(InternalState.TaskTimes times) {
        return Objects.equals(times.started(), times.submitted()) ? null : times.started();
    }

    private Map<String, String> queuesByJob() {
        Map<String, String> queues = new HashMap<>();
        state().memory().jobs().forEach(job -> queues.put(job.job().id(), requireNonNullElse(job.queue(), "")));
        return queues;
    }

    private <T> Supplier<T> lazy(Supplier<T> work) {
        return new Supplier<>() {
            private @Nullable T result;

            @Override
            public synchronized T get() {
                if (result == null) {
                    long began = nanoClock.getAsLong();
                    result = work.get();
                    workNanos.addAndGet(nanoClock.getAsLong() - began);
                }
                return result;
            }
        };
    }
}
