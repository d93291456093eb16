package dev.dunlin.engine.round;

import dev.dunlin.engine.feasibility.NodeFilter;
import dev.dunlin.engine.feasibility.NodeSet;
import dev.dunlin.engine.feasibility.PolicyFilters;
import dev.dunlin.engine.gangs.SchedulingUnit;
import dev.dunlin.engine.ledger.LedgerView;
import dev.dunlin.engine.ledger.NodeTable;
import dev.dunlin.engine.queues.PartitionNames;
import java.util.HashSet;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/**
 * The nodes of the partitions that lend. One that no waiting task names is <em>unclaimed</em>, and a blocked unit may
 * have its idle room at once, before it evicts anybody and before later work takes the other nodes that it needs.
 */
final class LentRoom {
    private final LedgerView ledger;
    private final PolicyFilters filters;
    private final String label;
    private final Set<String> lenders;
    private final Set<NodeFilter> withoutRoom = new HashSet<>();
    private Set<String> unclaimed = Set.of();

    /** @param label the one that makes the partitions */
    LentRoom(LedgerView ledger, PolicyFilters filters, String label) {
        this.ledger = ledger;
        this.filters = filters;
        this.label = label;
        lenders = filters.lenders();
    }

    boolean exists() {
        return !lenders.isEmpty();
    }

    /** Call it before any reservation is set aside. */
    void findUnclaimed() {
        if (!exists()) {
            return;
        }
        Set<String> left = new HashSet<>(lenders);
        IntStream.concat(
                        ledger.backlog().classes().stream()
                                .filter(pendingClass -> !pendingClass.isRefused())
                                .mapToInt(ledger.backlog()::earliest),
                        ledger.reservations().all().stream()
                                .flatMap(reservation -> reservation.slots().stream())
                                .mapToInt(slot -> slot.task()))
                .map(ledger.tasks()::shape)
                .distinct()
                .forEach(shape -> left.removeAll(
                        PartitionNames.namedBy(ledger.shapes().request(shape).shape(), label)));
        unclaimed = Set.copyOf(left);
    }

    /** Whether some node of an unclaimed partition has room for a task that does not name it. */
    boolean hasUnclaimedRoomFor(int task) {
        if (unclaimed.isEmpty()) {
            return false;
        }
        NodeFilter base = filters.base(task);
        if (!withoutRoom.contains(base) && nodesFor(task, unclaimed).find(base::hasRoom) == NodeTable.NONE) {
            withoutRoom.add(base);
        }
        return !withoutRoom.contains(base);
    }

    /** Tries a start with the unclaimed partitions open, if they have room for some of the unit. */
    boolean withUnclaimed(SchedulingUnit unit, BooleanSupplier start) {
        return !unit.all(task -> !hasUnclaimedRoomFor(task)) && with(unclaimed, start::getAsBoolean);
    }

    /** Takes a step with every partition that lends open. */
    boolean withAll(BooleanSupplier step) {
        return with(lenders, step::getAsBoolean);
    }

    /** Whether a task can use a node only because its partition lends. */
    boolean isLentTo(int task, int node) {
        return nodesFor(task, lenders).contains(node);
    }

    private NodeSet nodesFor(int task, Set<String> partitions) {
        return with(partitions, () -> filters.base(task))
                .eligible()
                .without(filters.base(task).eligible());
    }

    private <T> T with(Set<String> partitions, Supplier<T> step) {
        Set<String> before = filters.lend(partitions);
        T result = step.get();
        filters.lend(before);
        return result;
    }
}
