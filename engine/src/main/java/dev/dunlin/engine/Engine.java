package dev.dunlin.engine;

import dev.dunlin.engine.Event.NodeRemoved;
import dev.dunlin.engine.Event.NodeUpdated;
import dev.dunlin.engine.Event.PolicyChanged;
import dev.dunlin.engine.Event.TaskEnded;
import dev.dunlin.engine.Event.TaskRequeued;
import dev.dunlin.engine.Event.TaskRunning;
import dev.dunlin.engine.Event.TaskSubmitted;
import dev.dunlin.engine.admission.Admission;
import dev.dunlin.engine.cluster.Node;
import dev.dunlin.engine.cluster.Placement;
import dev.dunlin.engine.cluster.Snapshot;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.cluster.Usage;
import dev.dunlin.engine.explain.Explainer;
import dev.dunlin.engine.fit.Fit;
import dev.dunlin.engine.fit.Fits;
import dev.dunlin.engine.ledger.Backlog;
import dev.dunlin.engine.ledger.Ledger;
import dev.dunlin.engine.ledger.Tasks;
import dev.dunlin.engine.ledger.Totals;
import dev.dunlin.engine.placement.Batch;
import dev.dunlin.engine.placement.Draft;
import dev.dunlin.engine.placement.Group;
import dev.dunlin.engine.placement.Placer;
import dev.dunlin.engine.policy.Policy;
import dev.dunlin.engine.reasons.Reason;
import dev.dunlin.engine.reasons.Waiting;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Decides what runs where. The same events give the same decisions. An engine belongs to one thread. */
public final class Engine {
    private final Ledger ledger;
    private Policy policy;

    /** Made on first use, so that a copy pays only for what it is asked. */
    private @Nullable Fits fits;

    public Engine(Policy policy) {
        this(policy, new Ledger());
    }

    private Engine(Policy policy, Ledger ledger) {
        this.policy = policy;
        this.ledger = ledger;
    }

    public static Engine restore(Snapshot snapshot) {
        Engine engine = new Engine(snapshot.policy());
        engine.reconcile(snapshot);
        return engine;
    }

    public void apply(Event event) {
        if (event instanceof TaskSubmitted submitted) {
            ledger.submit(submitted.task());
        } else if (event instanceof TaskEnded ended) {
            ledger.end(ended.id());
        } else if (event instanceof TaskRunning running) {
            ledger.report(running.task(), running.placement());
        } else if (event instanceof TaskRequeued requeued) {
            ledger.requeue(requeued.id());
        } else if (event instanceof NodeUpdated updated) {
            ledger.putNode(updated.node());
        } else if (event instanceof NodeRemoved removed) {
            ledger.removeNode(removed.name());
        } else if (event instanceof PolicyChanged changed) {
            policy = changed.policy();
        }
    }

    /** Places waiting tasks until no node allows any of the rest. */
    public Decisions round(Instant now) {
        Draft draft = new Draft(ledger, fits());
        Admission admission = new Admission(draft);
        Placer placer = new Placer(draft, policy.placement());
        for (Batch batch = admission.next(); batch != null; batch = admission.next()) {
            placer.place(batch);
        }
        List<Placement> placements = ledger.commit();
        return new Decisions(now, placements, List.of(), List.of(), List.of(), List.of(), explain(draft), null);
    }

    /** Why a task waits. Empty if it is unknown or placed, or if some node would take it now. */
    public Optional<Reason> reason(String task) {
        return fitOfWaiting(task).flatMap(fit -> Explainer.explain(fit, ledger.nodes()));
    }

    /** The reason of each waiting task that has one, at the cost of one {@link #reason} for each shape. */
    public Map<String, Reason> reasons() {
        Map<String, Reason> reasons = new LinkedHashMap<>();
        Backlog backlog = ledger.backlog();
        for (int line : backlog.lines()) {
            reason(ledger.tasks().id(backlog.first(line))).ifPresent(reason -> {
                for (int task = backlog.first(line); task != Backlog.NONE; task = backlog.next(task)) {
                    reasons.put(ledger.tasks().id(task), reason);
                }
            });
        }
        return reasons;
    }

    /** The nodes on which a waiting task, taken alone, could start now. */
    public List<String> candidates(String task) {
        List<String> names = new ArrayList<>();
        fitOfWaiting(task)
                .ifPresent(fit ->
                        fit.allowed().forEach(node -> names.add(ledger.nodes().name(node))));
        return names;
    }

    /** By resource, from the running totals. */
    public List<Usage> usage() {
        return Totals.usage(ledger);
    }

    /** By resource, counted afresh from the placements. It equals {@link #usage} unless the engine has a fault. */
    public List<Usage> recount() {
        return Totals.recount(ledger);
    }

    /** An independent engine in the same state, for trying things out. */
    public Engine copy() {
        return new Engine(policy, ledger.copy());
    }

    public Snapshot snapshot() {
        List<Node> nodes = IntStream.range(0, ledger.nodes().count())
                .mapToObj(ledger.nodes()::get)
                .toList();
        List<Task> tasks = new ArrayList<>();
        List<Placement> placements = new ArrayList<>();
        for (int task : ledger.tasks().inArrivalOrder()) {
            tasks.add(ledger.describe(task));
            Placement placement = ledger.placementOf(task);
            if (placement != null) {
                placements.add(placement);
            }
        }
        return new Snapshot(policy, nodes, tasks, placements);
    }

    /** Takes a host's whole truth, and returns the events that had to be applied to match it. */
    public List<Event> reconcile(Snapshot truth) {
        List<Event> repairs = Differences.between(snapshot(), truth);
        repairs.forEach(this::apply);
        return repairs;
    }

    private List<Waiting> explain(Draft draft) {
        List<Waiting> waiting = new ArrayList<>();
        for (Group group : draft.groups()) {
            if (group.unplaced() > 0) {
                String first = ledger.tasks().id(ledger.backlog().first(group.line()));
                Reason reason = Explainer.explain(group.fit(), ledger.nodes())
                        .orElseThrow(() -> new IllegalStateException(first + " was left waiting though it fits"));
                waiting.add(new Waiting(first, group.unplaced(), group.fit().shape(), reason));
            }
        }
        return waiting;
    }

    private Optional<Fit> fitOfWaiting(String id) {
        int task = ledger.tasks().numberOf(id);
        return task == Tasks.NONE || ledger.backlog().lineOf(task) == Backlog.NONE
                ? Optional.empty()
                : Optional.of(fits().of(ledger.tasks().shape(task)));
    }

    private Fits fits() {
        if (fits == null) {
            fits = new Fits(ledger);
        }
        fits.refresh();
        return fits;
    }
}
