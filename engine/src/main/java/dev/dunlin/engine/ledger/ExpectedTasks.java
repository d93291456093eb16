package dev.dunlin.engine.ledger;

import dev.dunlin.engine.cluster.Amounts;
import dev.dunlin.engine.cluster.Node;
import dev.dunlin.engine.cluster.Resources;
import dev.dunlin.engine.cluster.Shape;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.constraints.Constraint;
import dev.dunlin.engine.constraints.NodeSelector;
import dev.dunlin.engine.constraints.Taint;
import dev.dunlin.engine.constraints.Toleration;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a placeholder for each part of each gang's {@link Remainder}. Before the gang starts they wait with its members,
 * and afterwards they hold room until its later tasks have come or its time is up. It works before a round is made, since
 * a placeholder may bring a new shape or resource.
 */
public final class ExpectedTasks {
    private final Ledger ledger;
    private final EventApplier applier;
    private final TaskTable tasks;

    public ExpectedTasks(Ledger ledger, EventApplier applier) {
        this.ledger = ledger;
        this.applier = applier;
        tasks = ledger.tasks();
    }

    /** When a running gang that has such placeholders gives them up. */
    public static long expiryOf(LedgerView ledger, JobEntry job) {
        return Millis.after(
                ledger.tasks().submitted(job.expected.get(0)),
                ledger.tuning().reservations().expectedMillis());
    }

    /** Returns, by job, the room that new placeholders are to take over before anyone else has a turn. */
    public Map<Integer, HeldParts> update() {
        Map<Integer, HeldParts> owed = new HashMap<>();
        for (JobEntry job : ledger.jobs().withNeeds()) {
            if (job.staying == 0) {
                updateWaiting(job);
            } else if (!job.expected.isEmpty()) {
                updateRunning(job, owed);
            } else if (wasFoundRunning(job)) {
                takeOver(job, owed);
            }
        }
        return owed;
    }

    private void updateWaiting(JobEntry job) {
        HeldParts.reservationsOf(ledger, job).forEach(held -> ledger.dropReservationOf(held.firstTask()));
        resize(job, ledger.now());
        if (!job.expected.isEmpty()) {
            // If the gang starts in this round, its time runs from now.
            tasks.setTimes(job.expected.get(0), ledger.now(), Millis.UNSET);
        }
    }

    private void updateRunning(JobEntry job, Map<Integer, HeldParts> owed) {
        if (expiryOf(ledger, job) <= ledger.now()) {
            applier.endExpected(job);
            return;
        }
        int first = job.expected.get(0);
        ActiveReservation reservation = ledger.reservations().of(first);
        if (reservation != null && !reservation.isForExpected()) {
            // A member was started by someone else.
            ledger.dropReservationOf(first);
        }
        HeldParts held = HeldParts.of(ledger, job);
        Remainder covered =
                new Remainder(ledger.requestOf(first).shape().request().times(held.count()), 0);
        if (resize(job, tasks.submitted(first)) && !job.expected.isEmpty()) {
            int count = covered.inPartsOf(
                    ledger.requestOf(job.expected.get(0)).shape().request());
            owed.put(job.number(), new HeldParts(Math.min(count, job.expected.size()), held.nodes()));
        }
    }

    /** Whether this is the first round to see a gang that runs, as after a restart. */
    private boolean wasFoundRunning(JobEntry job) {
        return ledger.placedOf(job.number()).intStream().allMatch(task -> tasks.submitted(task) == ledger.now());
    }

    private void takeOver(JobEntry job, Map<Integer, HeldParts> owed) {
        long start = ledger.placedOf(job.number())
                .intStream()
                .mapToLong(task -> Math.min(tasks.started(task), ledger.now()))
                .min()
                .orElse(ledger.now());
        if (Millis.after(start, ledger.tuning().reservations().expectedMillis()) > ledger.now() && resize(job, start)) {
            owed.put(job.number(), new HeldParts(job.expected.size(), List.of()));
        }
    }

    /** Returns whether the placeholders have been replaced. */
    private boolean resize(JobEntry job, long since) {
        Remainder remainder = Remainder.of(ledger, job);
        int parts = remainder.parts(ledger.tuning().reservations().mostExpectedParts());
        if (parts == 0) {
            applier.endExpected(job);
            return false;
        }
        IntArrayList members = Remainder.membersOf(ledger, job);
        int priority = members.intStream().map(tasks::statedPriority).min().orElseThrow();
        if (job.staying > 0) {
            members.addAll(ledger.backlog().firstOpenOf(job.number(), 1));
        }
        int latest = Collections.max(members, Comparator.comparingLong(tasks::arrival));
        Task old = job.expected.size() == parts ? tasks.description(job.expected.get(0)) : null;
        Shape shape =
                shapeOf(remainder.part(parts), parts, ledger.requestOf(latest).shape(), old);
        if (old != null && old.shape().equals(shape) && old.priority() == priority) {
            return false;
        }
        applier.endExpected(job);
        for (int part = 1; part <= parts; part++) {
            applier.submit(
                    new Task(
                            job.description.id() + " (members to come, part " + part + ")",
                            shape,
                            job.description,
                            priority,
                            Set.of(Task.Mark.PLACEHOLDER, Task.Mark.EXPECTED),
                            null,
                            null,
                            List.of()),
                    since);
        }
        return true;
    }

    /**
     * Later tasks are taken to select the nodes that the latest member does, unless those could never hold them. They
     * tolerate the taints that are named for their devices, as Kubernetes has such pods do.
     */
    private Shape shapeOf(Resources part, int parts, Shape member, @Nullable Task old) {
        List<Toleration> tolerations = new ArrayList<>(member.tolerations());
        part.amounts().keySet().stream()
                .filter(Remainder::isDevice)
                .forEach(device -> tolerations.add(new Toleration(device, null, Taint.Effect.NO_SCHEDULE)));
        Shape anywhere = new Shape(part, Map.of(), tolerations, List.of(), List.of(), List.of());
        Shape selecting = anywhere;
        List<NodeSelector> selectors = new ArrayList<>();
        for (Constraint rule : member.constraints()) {
            if (rule instanceof Constraint.OnNodes onNodes) {
                selecting = selecting.requiring(rule);
                selectors.add(onNodes.nodes());
            }
        }
        return selectors.isEmpty() || (old != null && old.shape().equals(selecting)) || slots(selectors, part) >= parts
                ? selecting
                : anywhere;
    }

    /** How many parts the selected nodes would hold if they were empty. */
    private long slots(List<NodeSelector> selectors, Resources part) {
        long slots = 0;
        for (int number = 0; number < ledger.nodes().count(); number++) {
            Node node = ledger.nodes().get(number);
            Map<String, String> labels = new HashMap<>(node.labels());
            labels.put(NodeSelector.NAME, node.name());
            if (selectors.stream().allMatch(nodes -> nodes.anyOf().stream().anyMatch(term -> term.matches(labels)))) {
                slots = Amounts.sum(
                        slots,
                        part.amounts().entrySet().stream()
                                .mapToLong(each -> node.capacity().get(each.getKey()) / each.getValue())
                                .min()
                                .orElse(0));
            }
        }
        return slots;
    }
}
