package dev.dunlin.engine.round;

import dev.dunlin.engine.feasibility.NodeSet;
import dev.dunlin.engine.ledger.ActiveReservation;
import dev.dunlin.engine.ledger.JobEntry;
import dev.dunlin.engine.ledger.Ledger;
import dev.dunlin.engine.ledger.TaskTable;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.util.List;

/** Gives what is idle in the partitions that lend to the work that still waits once every turn is taken. */
final class LendingStage {
    private final RoundContext context;
    private final Ledger ledger;
    private final LentRoom room;
    private final Replacements replacements;
    private boolean startedHead;

    LendingStage(RoundContext context, Replacements replacements) {
        this.context = context;
        this.replacements = replacements;
        ledger = context.ledger();
        room = context.lentRoom();
    }

    /** Lent room is not held for a lost task's replacement, which could not use it out of turn. */
    void releaseHeldRoom() {
        for (JobEntry job : room.exists() ? ledger.jobs().withPlaceholders() : List.<JobEntry>of()) {
            job.placeholders().stream()
                    .map(ledger.reservations()::of)
                    .filter(reservation -> reservation != null
                            && isOnLentNode(reservation.slots().get(0)))
                    .toList()
                    .forEach(ledger::unreserve);
        }
    }

    void offerIdleRoom() {
        boolean again = room.exists();
        while (again) {
            again = room.withAll(this::runPass);
        }
    }

    /** Whether a unit that barred nodes has started, so that the work behind it needs another round. */
    boolean startedHead() {
        return startedHead;
    }

    /**
     * Starts a broken gang's missing members on any idle room, lent or barred, and returns whether it has. That costs
     * less than stopping its survivors.
     */
    boolean complete(JobEntry gang) {
        IntArrayList waiting = ledger.backlog().firstOpenOf(gang.number(), 1);
        NodeSet barred = context.filters().bar(NodeSet.EMPTY);
        boolean started = !waiting.isEmpty() && room.withAll(() -> start(waiting.getInt(0)));
        context.filters().bar(barred);
        return started;
    }

    /** Returns whether another pass might place more. */
    private boolean runPass() {
        startedHead |= context.reservationMaker().retryHeads(this::start);
        CarriedReservations reserved = new CarriedReservations(
                ledger, context.queues(), context.filters(), context.unitScheduler(), SchedulingPass.Mode.IDLE_ONLY);
        return new SchedulingPass(context, reserved, SchedulingPass.Mode.IDLE_ONLY).run()
                || replacements.releaseNeedless();
    }

    private boolean isOnLentNode(ActiveReservation.Slot slot) {
        return room.isLentTo(slot.task(), ledger.nodes().numberOf(slot.node()));
    }

    private boolean start(int task) {
        return ledger.backlog().isOpen(task)
                && ledger.jobOf(task).assignment().refusal() == null
                && context.quotaReservations().barring(task) == TaskTable.NONE
                && context.gangs().unitsFor(task).stream().anyMatch(context.unitScheduler()::start);
    }
}
