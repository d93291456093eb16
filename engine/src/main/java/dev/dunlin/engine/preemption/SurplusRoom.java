package dev.dunlin.engine.preemption;

import dev.dunlin.engine.cluster.Eviction;
import dev.dunlin.engine.cluster.Placement;
import dev.dunlin.engine.cluster.Reservation;
import dev.dunlin.engine.feasibility.NodeFilter;
import dev.dunlin.engine.feasibility.PolicyFilters;
import dev.dunlin.engine.ledger.ActiveReservation;
import dev.dunlin.engine.ledger.Ledger;
import dev.dunlin.engine.ledger.ResolvedRequest;
import dev.dunlin.engine.queues.Account;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Sends lone preemptors to room that the victims of later ones leave over, such as the other nodes of an evicted gang,
 * so that their own victims can be spared.
 */
final class SurplusRoom {
    private final Ledger ledger;
    private final PolicyFilters filters;
    private final EvictionTracker evictionTracker;
    private final SparingTrial trial;
    private final Set<Integer> sentOn = new HashSet<>();

    SurplusRoom(Ledger ledger, PolicyFilters filters, EvictionTracker evictionTracker, SparingTrial trial) {
        this.ledger = ledger;
        this.filters = filters;
        this.evictionTracker = evictionTracker;
        this.trial = trial;
    }

    /** Returns whether it has sent any on. */
    boolean use() {
        IntArrayList evicted = evictionTracker.victims();
        // Each success costs the round another pass, and in a surge later preemptors use the surplus anyway.
        if (evicted.isEmpty()
                || ledger.reservations()
                        .hasPromised(ledger.tuning().preemption().surge())) {
            return false;
        }
        int[] cleared = evicted.intStream()
                .map(ledger.tasks()::node)
                .distinct()
                .sorted()
                .toArray();
        Map<NodeFilter, int[]> roomy = new HashMap<>();
        Set<Account> reclaiming = evictionTracker.evictions().stream()
                .filter(eviction -> eviction.cause() == Eviction.Cause.GUARANTEE)
                .map(eviction -> topOf(eviction.preemptor()))
                .collect(Collectors.toSet());
        boolean any = false;
        for (int preemptor :
                evicted.intStream().map(evictionTracker::preemptorOf).distinct().toArray()) {
            ActiveReservation old = ledger.reservations().of(preemptor);
            if (old != null
                    && old.isPromised()
                    && old.slots().size() == 1
                    && !sentOn.contains(preemptor)
                    // A claim may be covered only because a victim of its own queue leaves.
                    && evictionTracker.evictedFor(old).stream()
                            .noneMatch(own -> reclaiming.contains(topOf(own.task())))) {
                NodeFilter base = filters.base(preemptor);
                int[] nodes = roomy.computeIfAbsent(
                        base,
                        unused -> Arrays.stream(cleared)
                                .filter(node -> base.eligible().contains(node) && hasSurplus(node, base.request()))
                                .toArray());
                if (Arrays.stream(nodes)
                        .filter(node -> hasSurplus(node, base.request()))
                        .limit(ledger.tuning().preemption().leastCandidates())
                        .anyMatch(node -> sendOn(old, node))) {
                    any = sentOn.add(preemptor);
                }
            }
        }
        return any;
    }

    private boolean hasSurplus(int node, ResolvedRequest request) {
        for (int entry = 0; entry < request.requested(); entry++) {
            if (ledger.nodes().column(request.column(entry)).freeSoon(node) < request.amount(entry)) {
                return false;
            }
        }
        return true;
    }

    private boolean sendOn(ActiveReservation old, int node) {
        int task = old.firstTask();
        IntArrayList victims = IntArrayList.toList(evictionTracker.evictedFor(old).stream()
                .mapToInt(eviction -> ledger.tasks().numberOf(eviction.task())));
        long start = Math.max(ledger.now(), evictionTracker.lastDeadlineOf(ledger.tasksOn(node)));
        ActiveReservation fresh = ActiveReservation.fromNow(
                List.of(Placement.of(ledger.tasks().id(task), ledger.nodes().name(node))),
                Reservation.Cause.PREEMPTION,
                start,
                ledger);
        int mark = ledger.mark();
        ledger.unreserve(old);
        ledger.reserve(fresh);
        int beforeSparing = ledger.mark();
        trial.findThoseDependingOnOtherNodes();
        boolean spares = trial.trySparing(victims, false)
                && victims.intStream().allMatch(victim -> ledger.jobOf(victim).missing() <= 0)
                && trial.isStillValid(fresh);
        ledger.undoTo(spares ? beforeSparing : mark);
        return spares;
    }

    private Account topOf(String task) {
        return trial.topOf(ledger.tasks().job(ledger.tasks().numberOf(task)));
    }
}
