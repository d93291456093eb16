package dev.dunlin.engine.preemption;

import static java.util.Objects.requireNonNull;

import dev.dunlin.engine.cluster.BrokenGang;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.constraints.Constraint.Blocked;
import dev.dunlin.engine.ledger.ActiveReservation;
import dev.dunlin.engine.ledger.JobEntry;
import dev.dunlin.engine.ledger.Ledger;
import dev.dunlin.engine.ledger.Millis;
import dev.dunlin.engine.ledger.PendingJobTasks;
import dev.dunlin.engine.queues.QueueShares;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The gangs that run with fewer members than their minimum. Their survivors keep running, unless the gang's first start
 * has failed or its owner or queue has set a time for the missing members to wait.
 */
public final class BrokenGangs {
    private final Ledger ledger;
    private final QueueShares queues;
    private final EvictionTracker evictionTracker;

    public BrokenGangs(Ledger ledger, QueueShares queues, EvictionTracker evictionTracker) {
        this.ledger = ledger;
        this.queues = queues;
        this.evictionTracker = evictionTracker;
    }

    /** When a gang's replacements begin to wait, its queue's reservations are planned again behind them. */
    public void putFirstInTheirQueues() {
        ledger.jobs().forEachWholeGang(this::reset);
        for (JobEntry gang : ledger.jobs().partialGangs()) {
            if (noteWait(gang)) {
                ledger.unreserveBehind(
                        gang, ledger.tasks().rank(survivorsOf(gang).getInt(0)));
            }
        }
    }

    /**
     * Stops the survivors of the gangs whose time is up, unless a last try starts the missing members. Returns whether
     * there were any such gangs. Call it once the gangs have had their turns.
     */
    public boolean settleOverdue(Predicate<JobEntry> completes) {
        ledger.jobs().forEachWholeGang(this::reset);
        boolean any = false;
        for (JobEntry gang : ledger.jobs().partialGangs()) {
            noteWait(gang);
            ActiveReservation reservation = ledger.reservations().ofJob(gang.number());
            boolean due = gang.mustBeWhole() || (stopAt(gang) <= ledger.now() && mayStop(gang));
            if (due && (reservation == null || !reservation.isPromised())) {
                any = true;
                if (reservation != null) {
                    ledger.unreserve(reservation);
                }
                if (!completes.test(gang)) {
                    survivorsOf(gang).forEach(evictionTracker::stop);
                }
                reset(gang);
            }
        }
        return any;
    }

    public long nextStop() {
        return ledger.jobs().partialGangs().stream()
                .mapToLong(this::stopAt)
                .filter(time -> time > ledger.now())
                .min()
                .orElse(Millis.NEVER);
    }

    public List<BrokenGang> all() {
        return ledger.jobs().partialGangs().stream()
                .map(gang -> new BrokenGang(
                        gang.description().id(),
                        survivorsOf(gang)
                                .intStream()
                                .mapToObj(ledger.tasks()::id)
                                .toList(),
                        gang.missing(),
                        Millis.instant(stopAt(gang)),
                        stopAt(gang) == Millis.NEVER ? null : budgetAgainst(gang)))
                .toList();
    }

    private void reset(JobEntry gang) {
        ledger.setBrokenSince(gang, Millis.UNSET);
        ledger.setMustBeWhole(gang, false);
    }

    /** Returns whether the gang's replacements have only now begun to wait. */
    private boolean noteWait(JobEntry gang) {
        boolean waited = gang.brokenSince() != Millis.UNSET;
        boolean waits = waitsForNodes(gang);
        if (waits != waited) {
            ledger.setBrokenSince(gang, waits ? ledger.now() : Millis.UNSET);
        }
        return waits && !waited;
    }

    /** Whether all the missing members exist and are not gated. Otherwise stopping the survivors would gain nothing. */
    private boolean waitsForNodes(JobEntry gang) {
        ActiveReservation reservation = ledger.reservations().ofJob(gang.number());
        int waiting = reservation == null ? 0 : reservation.slots().size();
        for (PendingJobTasks jobTasks : ledger.backlog().ofJob(gang.number())) {
            waiting += jobTasks.open() == 0 || isGated(ledger.backlog().firstOpen(jobTasks)) ? 0 : jobTasks.open();
        }
        return waiting >= gang.missing();
    }

    private boolean isGated(int task) {
        return ledger.requestOf(task).shape().constraints().stream()
                .anyMatch(rule -> rule instanceof Blocked blocked && blocked.cause() == Blocked.Cause.GATED);
    }

    private long stopAt(JobEntry gang) {
        Duration span = queues.stopAfter(gang);
        ActiveReservation reservation = ledger.reservations().ofJob(gang.number());
        boolean willBeWhole = reservation != null
                && reservation.isPromised()
                && reservation.slots().size() >= gang.missing();
        return span == null
                        || gang.brokenSince() == Millis.UNSET
                        || willBeWhole
                        || requireNonNull(gang.description().gang()).changing()
                ? Millis.NEVER
                : gang.brokenSince() + Millis.of(span);
    }

    private boolean mayStop(JobEntry gang) {
        return budgetAgainst(gang) == null
                && survivorsOf(gang)
                        .intStream()
                        .noneMatch(task -> ledger.tasks().is(task, Task.Mark.NEVER_PREEMPTED));
    }

    /**
     * The first budget that does not allow for all the survivors that it covers, or null. A gang is stopped whole or
     * not at all.
     */
    private @Nullable String budgetAgainst(JobEntry gang) {
        Map<String, Integer> covered = new TreeMap<>();
        survivorsOf(gang)
                .forEach(task -> ledger.tasks()
                        .description(task)
                        .budgets()
                        .forEach(budget -> covered.merge(budget, 1, Integer::sum)));
        return covered.entrySet().stream()
                .filter(budget -> !ledger.budgets().allows(budget.getKey(), budget.getValue()))
                .map(Map.Entry::getKey)
                .findFirst()
                .orElse(null);
    }

    private IntArrayList survivorsOf(JobEntry gang) {
        IntArrayList members = ledger.membersOf(gang.number());
        members.removeIf(ledger.tasks()::isTerminating);
        return members;
    }
}
