package dev.dunlin.engine.feasibility;

import dev.dunlin.engine.cluster.Amounts;
import dev.dunlin.engine.cluster.DeviceAllocation;
import dev.dunlin.engine.cluster.Resources;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.constraints.DeviceRequest;
import dev.dunlin.engine.ledger.ActiveReservation;
import dev.dunlin.engine.ledger.DeviceSearch;
import dev.dunlin.engine.ledger.DeviceUsage;
import dev.dunlin.engine.ledger.LedgerView;
import dev.dunlin.engine.ledger.Millis;
import dev.dunlin.engine.ledger.ResolvedRequest;
import dev.dunlin.engine.ledger.TaskTable;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A node's future as far as it is known: its tasks end, and the tasks that have reserved it start and end.
 *
 * <p>It errs on the safe side with shared devices. A share takes a whole device, and gives one back only when the last
 * task on that device ends.
 */
public final class NodeAvailability {
    /** From a time on, the node could take so many tasks of a shape. */
    public record Step(long time, long slots) {}

    /**
     * A change in what a node has free.
     *
     * @param reserved whether it is the start or end of a reservation
     */
    private record Change(long time, ResolvedRequest request, int sign, boolean reserved) {}

    private final LedgerView ledger;
    private final TaskTable tasks;

    NodeAvailability(LedgerView ledger) {
        this.ledger = ledger;
        tasks = ledger.tasks();
    }

    /**
     * When a placed task is taken to have gone.
     *
     * @param optimistic whether one with no known end might go at once. A service never does, nor do the tasks that
     *     wait for others: daemons, drivers and the members of a gang whose replacements wait
     */
    public long endOf(int task, boolean optimistic) {
        long end = ledger.endOf(task);
        return end == Millis.NEVER && optimistic && !stays(task) ? ledger.now() : end;
    }

    private boolean stays(int task) {
        return tasks.is(task, Task.Mark.SERVICE)
                || tasks.is(task, Task.Mark.DAEMON)
                || tasks.is(task, Task.Mark.DRIVER)
                || ledger.jobOf(task).brokenSince() != Millis.UNSET;
    }

    /** When the room of a slot is expected to be free again. */
    public long endOf(ActiveReservation.Slot slot) {
        return Millis.after(startOf(slot), slot.duration());
    }

    /** How many tasks of the filter's shape the node could take, in order of time from now on. */
    public List<Step> steps(NodeFilter filter, int node, boolean optimistic) {
        return sweep(filter, node, changes(node, optimistic, null), false);
    }

    /** Whether a task could run on the node from one time until another and delay no reservation. */
    boolean allows(NodeFilter filter, int node, long from, long until, @Nullable ActiveReservation ahead) {
        if (!filter.promisedSpreads().leaveRoomForSiblings(node)
                || ((ahead == null || !ahead.isPromised())
                        && !filter.promisedSpreads().leaveRoomForOthers(node))
                || (filter.hasConflicts() && conflicts(filter, node, from, until, ahead))) {
            return false;
        }
        boolean overlaps = false;
        for (ActiveReservation.Slot slot :
                ledger.reservations().on(ledger.nodes().name(node))) {
            overlaps |= overlaps(slot, from, until, ahead);
        }
        if (!overlaps) {
            return true;
        }
        List<Step> steps = sweep(filter, node, changes(node, false, ahead), true);
        for (int index = 0; index < steps.size() && steps.get(index).time() < until; index++) {
            boolean over = index + 1 < steps.size() && steps.get(index + 1).time() <= from;
            if (!over && steps.get(index).slots() == 0) {
                return false;
            }
        }
        return !ledger.deviceAllocator().mayRefuse(filter.request())
                || leavesDevices(filter.request(), node, from, until, ahead);
    }

    /** Whether the very devices that a task would take are ones that the reservations can do without. */
    private boolean leavesDevices(
            ResolvedRequest request, int node, long from, long until, @Nullable ActiveReservation ahead) {
        DeviceSearch.Result chosen = ledger.deviceAllocator().choose(request, node);
        List<ActiveReservation.Slot> slots = ledger
                .reservations()
                .on(ledger.nodes().name(node))
                .stream()
                .filter(slot ->
                        overlaps(slot, from, until, ahead) && ledger.devices().serves(slot.request()))
                .sorted(Comparator.comparing(ActiveReservation.Slot::reservation))
                .toList();
        if (chosen == null || slots.isEmpty()) {
            return true;
        }
        int served = countServed(slots, node, chosen.devices());
        return served == slots.size() || served >= countServed(slots, node, List.of());
    }

    /** How many of the slots would find devices at their times, beside a task that has some. */
    private int countServed(List<ActiveReservation.Slot> slots, int node, List<DeviceAllocation> beside) {
        DeviceUsage usage = ledger.devices().usage().fork();
        usage.count(beside, 1);
        ledger.devices().leaving(ledger.nodes().name(node)).forEach(hold -> usage.count(hold.devices(), -1));
        IntArrayList staying = ledger.tasksOn(node);
        int served = 0;
        for (int index = 0; index < slots.size(); index++) {
            ActiveReservation.Slot slot = slots.get(index);
            for (int at = staying.size() - 1; at >= 0; at--) {
                if (endOf(staying.getInt(at), !slot.reservation().isTimed()) <= startOf(slot)) {
                    usage.count(ledger.devices().of(staying.removeInt(at)), -1);
                }
            }
            List<DeviceRequest> later = slots.subList(index + 1, slots.size()).stream()
                    .flatMap(other -> DeviceSearch.requestsOf(other.request().deviceClaims()))
                    .toList();
            DeviceSearch.Result result =
                    ledger.deviceAllocator().search(slot.request(), node, usage).find(later);
            if (result != null) {
                served++;
                usage.count(result.devices(), 1);
            }
        }
        return served;
    }

    private boolean conflicts(NodeFilter filter, int node, long from, long until, @Nullable ActiveReservation ahead) {
        Predicate<ActiveReservation.Slot> conflicts = slot -> overlaps(slot, from, until, ahead)
                && filter.wouldConflict(
                        node, tasks.shape(slot.task()), ledger.nodes().numberOf(slot.node()));
        for (ActiveReservation.Slot slot :
                ledger.reservations().on(ledger.nodes().name(node))) {
            if (conflicts.test(slot)) {
                return true;
            }
        }
        return filter.hasConflictsAcrossNodes()
                && ledger.reservations().all().stream()
                        .anyMatch(reservation -> reservation.slots().stream().anyMatch(conflicts));
    }

    private boolean overlaps(ActiveReservation.Slot slot, long from, long until, @Nullable ActiveReservation ahead) {
        return binds(slot.reservation(), ahead) && startOf(slot) < until && endOf(slot) > from;
    }

    /**
     * Whether a reservation must be respected by the one that is due, if any. Only earlier and promised ones must: once
     * overruns make reservations overlap, each would otherwise wait for the other, and victims would have left for
     * nothing.
     */
    private static boolean binds(ActiveReservation reservation, @Nullable ActiveReservation ahead) {
        return ahead == null || reservation.isPromised() || (!ahead.isPromised() && reservation.compareTo(ahead) < 0);
    }

    private long startOf(ActiveReservation.Slot slot) {
        return Math.max(ledger.now(), slot.reservation().start());
    }

    private List<Change> changes(int node, boolean optimistic, @Nullable ActiveReservation ahead) {
        List<ActiveReservation.Slot> slots =
                ledger.reservations().on(ledger.nodes().name(node));
        List<Change> changes = new ArrayList<>(2 * slots.size() + 4);
        for (int task = ledger.lastOn(node); task != TaskTable.NONE; task = ledger.placedBefore(task)) {
            long end = endOf(task, optimistic);
            if (end != Millis.NEVER) {
                ResolvedRequest request = ledger.requestOf(task);
                boolean freesAll = request.share() == 0 || isLastOnDevice(task, node, optimistic);
                changes.add(new Change(end, freesAll ? request : request.withoutShare(), 1, false));
            }
        }
        for (ActiveReservation.Slot slot : slots) {
            if (binds(slot.reservation(), ahead)) {
                changes.add(new Change(startOf(slot), slot.request(), -1, true));
                if (slot.duration() != Millis.NEVER) {
                    changes.add(new Change(endOf(slot), slot.request(), 1, true));
                }
            }
        }
        changes.sort((one, other) -> Long.compare(one.time(), other.time()));
        return changes;
    }

    private boolean isLastOnDevice(int task, int node, boolean optimistic) {
        ResolvedRequest request = ledger.requestOf(task);
        long end = endOf(task, optimistic);
        for (int other = ledger.lastOn(node); other != TaskTable.NONE; other = ledger.placedBefore(other)) {
            ResolvedRequest its = ledger.requestOf(other);
            if (its.share() > 0
                    && ledger.devices()
                            .deviceOfShare(other)
                            .equals(ledger.devices().deviceOfShare(task))
                    && its.column(its.requested()) == request.column(request.requested())
                    && (endOf(other, optimistic) > end || (endOf(other, optimistic) == end && other > task))) {
                return false;
            }
        }
        return true;
    }

    /**
     * Turns changes into steps.
     *
     * @param onlyReserved whether a resource counts only while some of it is reserved
     */
    private List<Step> sweep(NodeFilter filter, int node, List<Change> changes, boolean onlyReserved) {
        ResolvedRequest request = filter.request();
        long[] free = new long[request.resources()];
        long[] reserved = new long[free.length];
        Arrays.setAll(
                free, entry -> ledger.nodes().column(request.column(entry)).free(node));
        List<Step> steps = new ArrayList<>();
        long time = ledger.now();
        for (int next = 0; ; time = changes.get(next).time()) {
            for (; next < changes.size() && changes.get(next).time() <= time; next++) {
                Change change = changes.get(next);
                for (int entry = 0; entry < free.length; entry++) {
                    long amount = change.sign()
                            * (change.request() == request
                                    ? request.amount(entry)
                                    : change.request().amountIn(request.column(entry)));
                    free[entry] += amount;
                    reserved[entry] -= change.reserved() ? amount : 0;
                }
            }
            long slots = filter.isOnePerNode() ? 1 : Integer.MAX_VALUE;
            for (int entry = 0; entry < free.length; entry++) {
                long perUnit = request.isShare(entry) ? Resources.WHOLE_DEVICE / request.share() : 1;
                long most = free[entry] < request.amount(entry)
                        ? 0
                        : Amounts.product(free[entry] / request.amount(entry), perUnit);
                slots = onlyReserved && reserved[entry] == 0 ? slots : Math.min(slots, most);
            }
            if (steps.isEmpty() || steps.get(steps.size() - 1).slots() != slots) {
                steps.add(new Step(time, slots));
            }
            if (next == changes.size()) {
                return steps;
            }
        }
    }
}
