package dev.dunlin.engine.round;

import dev.dunlin.engine.feasibility.PolicyFilters;
import dev.dunlin.engine.gangs.SchedulingUnit;
import dev.dunlin.engine.ledger.ActiveReservation;
import dev.dunlin.engine.ledger.JobEntry;
import dev.dunlin.engine.ledger.Ledger;
import dev.dunlin.engine.queues.Account;
import dev.dunlin.engine.queues.EffectivePriority;
import dev.dunlin.engine.queues.QueueShares;
import it.unimi.dsi.fastutil.ints.Int2IntOpenHashMap;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * The reservations of earlier rounds, apart from those of {@link Replacements}, each to be scheduled once. One goes
 * before all other work of its effective priority. Unless it is promised it does not bind higher priorities, so it is
 * set aside while they are scheduled, and then put back or planned again in its old order. If one is late, all are set
 * aside, so that it pushes the rest back and does not fall behind them.
 */
final class CarriedReservations {
    private static final class Entry {
        ActiveReservation reservation;
        final long effectivePriority;
        boolean setAside;

        Entry(ActiveReservation reservation, long effectivePriority) {
            this.reservation = reservation;
            this.effectivePriority = effectivePriority;
        }
    }

    private final Ledger ledger;
    private final UnitScheduler unitScheduler;
    private final List<Entry> entries = new ArrayList<>();
    private final Map<Account, Long> highestUnguaranteed = new HashMap<>();
    private final Int2IntOpenHashMap unscheduledByJob = new Int2IntOpenHashMap();
    private final boolean idleOnly;
    private int scheduled;
    private int timesSetAside;
    private long setAsideBelow = Long.MIN_VALUE;

    /** @param mode in a pass over idle room, a reserved unit either starts at once or keeps its reservation as it is */
    CarriedReservations(
            Ledger ledger,
            QueueShares queues,
            PolicyFilters filters,
            UnitScheduler unitScheduler,
            SchedulingPass.Mode mode) {
        idleOnly = mode == SchedulingPass.Mode.IDLE_ONLY;
        this.ledger = ledger;
        this.unitScheduler = unitScheduler;
        for (ActiveReservation reservation : ledger.reservations().all()) {
            if (reservation.isForReplacement() || (idleOnly && reservation.isPromised())) {
                continue;
            }
            int task = reservation.firstTask();
            unscheduledByJob.addTo(reservation.job(), 1);
            boolean mayBe = queues.tree().hasGuarantees() && !reservation.isPromised();
            boolean guaranteed = mayBe
                    && queues.guaranteedDepth(
                                    reservation.job(),
                                    filters.home(task),
                                    SchedulingUnit.of(ledger, reservation).charge())
                            > 0;
            entries.add(new Entry(reservation, EffectivePriority.of(ledger.tasks(), task, guaranteed)));
            Account queue = mayBe && !guaranteed
                    ? queues.accounts().userAccountOf(reservation.job()).queue()
                    : null;
            for (; queue != null; queue = queue.parent()) {
                highestUnguaranteed.merge(queue, ledger.tasks().rank(task), Math::max);
            }
        }
        entries.sort((one, other) -> Long.compare(other.effectivePriority, one.effectivePriority));
        if (ledger.reservations().all().stream()
                .anyMatch(reservation ->
                        !reservation.isPromised() && reservation.isTimed() && reservation.start() < ledger.now())) {
            setAsideBelow(Long.MAX_VALUE);
        }
    }

    /**
     * Whether the queue has a reservation beyond its guarantee that is ahead of a task. That task must not use the
     * guarantee to pass it, or a stream of small tasks would starve a large one of their own queue.
     */
    boolean outranks(Account queue, int task) {
        return !highestUnguaranteed.isEmpty()
                && highestUnguaranteed.getOrDefault(queue, Long.MIN_VALUE)
                        >= ledger.tasks().rank(task);
    }

    /** Whether the job has a reservation that is yet to be scheduled. */
    boolean includes(JobEntry job) {
        return unscheduledByJob.get(job.number()) > 0;
    }

    int timesSetAside() {
        return timesSetAside;
    }

    boolean hasAtLeast(long effectivePriority) {
        return scheduled < entries.size() && entries.get(scheduled).effectivePriority >= effectivePriority;
    }

    /** Schedules the reservations of at least an effective priority, and returns whether any has started. */
    boolean scheduleDownTo(long effectivePriority) {
        boolean started = false;
        while (hasAtLeast(effectivePriority)) {
            long level = entries.get(scheduled).effectivePriority;
            setAsideBelow(level);
            int end = scheduled;
            while (end < entries.size() && entries.get(end).effectivePriority == level) {
                putBack(entries.get(end++));
            }
            for (; scheduled < end; scheduled++) {
                ActiveReservation reservation = entries.get(scheduled).reservation;
                unscheduledByJob.addTo(reservation.job(), -1);
                // A preemptor may have taken its room.
                started |= ledger.reservations().of(reservation.firstTask()) == reservation
                        && (idleOnly
                                ? unitScheduler.startInstead(reservation)
                                : unitScheduler.scheduleReserved(reservation));
            }
        }
        return started;
    }

    void setAsideBelow(long effectivePriority) {
        if (idleOnly || effectivePriority <= setAsideBelow) {
            return;
        }
        setAsideBelow = effectivePriority;
        for (Entry entry : entries.subList(scheduled, entries.size())) {
            if (entry.effectivePriority < effectivePriority && !entry.setAside && !entry.reservation.isPromised()) {
                entry.setAside = true;
                ledger.unreserve(entry.reservation);
                timesSetAside++;
            }
        }
    }

    private void putBack(Entry entry) {
        if (entry.setAside) {
            entry.setAside = false;
            entry.reservation = Objects.requireNonNullElse(unitScheduler.putBack(entry.reservation), entry.reservation);
        }
    }
}
