package dev.dunlin.engine.round;

import dev.dunlin.engine.feasibility.PolicyFilters;
import dev.dunlin.engine.ledger.ActiveReservation;
import dev.dunlin.engine.ledger.JobEntry;
import dev.dunlin.engine.ledger.Ledger;
import dev.dunlin.engine.ledger.TaskTable;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.util.List;

/** Gives what is idle in the partitions that lend to the work that still waits once every turn is taken. */
final class Lending {
    private final RoundContext context;
    private final Ledger ledger;
    private final PolicyFilters filters;
    private final Replacements replacements;
    private boolean startedHead;

    Lending(RoundContext context, Ledger ledger, Replacements replacements) {
        this.context = context;
        this.ledger = ledger;
        this.replacements = replacements;
        filters = context.filters();
    }

    /** Lent room is not held for a lost task's replacement, which could not use it out of turn. */
    void releaseHeldRoom() {
        for (JobEntry job : filters.hasLenders() ? ledger.jobs().withPlaceholders() : List.<JobEntry>of()) {
            job.placeholders().stream()
                    .map(ledger.reservations()::of)
                    .filter(reservation -> reservation != null
                            && isOnLentNode(reservation.slots().get(0)))
                    .toList()
                    .forEach(ledger::unreserve);
        }
    }

    void offerIdleRoom() {
        if (!filters.hasLenders()) {
            return;
        }
        filters.setLending(true);
        boolean again = true;
        while (again) {
            startedHead |= context.reservationMaker().retryHeads(this::start);
            CarriedReservations reserved =
                    CarriedReservations.forIdleRoom(ledger, context.queues(), filters, context.unitScheduler());
            again = new SchedulingPass(context, reserved, SchedulingPass.Mode.IDLE_ONLY).run()
                    || replacements.releaseNeedless();
        }
        filters.setLending(false);
    }

    /** Whether a unit that barred nodes has started, so that the work behind it needs another round. */
    boolean startedHead() {
        return startedHead;
    }

    /** Starts a broken gang's missing members if lent room lets it, and returns whether it has. */
    boolean complete(JobEntry gang) {
        IntArrayList waiting = ledger.backlog().firstOpenOf(gang.number(), 1);
        if (!filters.hasLenders() || waiting.isEmpty()) {
            return false;
        }
        filters.setLending(true);
        boolean started = start(waiting.getInt(0));
        filters.setLending(false);
        return started;
    }

    private boolean isOnLentNode(ActiveReservation.Slot slot) {
        int node = ledger.nodes().numberOf(slot.node());
        filters.setLending(true);
        boolean usable = filters.base(slot.task()).eligible().contains(node);
        filters.setLending(false);
        return usable && !filters.base(slot.task()).eligible().contains(node);
    }

    private boolean start(int task) {
        return ledger.backlog().isOpen(task)
                && ledger.jobOf(task).assignment().refusal() == null
                && context.quotaReservations().barring(task) == TaskTable.NONE
                && context.gangs().unitsFor(task).stream().anyMatch(context.unitScheduler()::start);
    }
}
