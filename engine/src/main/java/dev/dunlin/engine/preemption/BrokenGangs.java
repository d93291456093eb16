package dev.dunlin.engine.preemption;

import dev.dunlin.engine.backfill.Patience;
import dev.dunlin.engine.cluster.Stop;
import dev.dunlin.engine.ledger.Departure;
import dev.dunlin.engine.ledger.Hold;
import dev.dunlin.engine.ledger.JobEntry;
import dev.dunlin.engine.ledger.Ledger;
import dev.dunlin.engine.ledger.Strand;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Stops the gangs that have lost a member and could not replace it. One that was found short, as when a host is still
 * reporting its members, is given until the patience of those that wait runs out.
 */
public final class BrokenGangs {
    private final Ledger ledger;
    private final Patience patience;

    public BrokenGangs(Ledger ledger, Patience patience) {
        this.ledger = ledger;
        this.patience = patience;
    }

    /** To be called when the gangs have had their turns. Returns whether it stopped any. */
    public boolean disband() {
        boolean any = false;
        for (JobEntry gang : ledger.jobs().partialGangs()) {
            Hold hold = ledger.holds().ofJob(gang.number());
            if ((hold == null || !hold.isForPreemptor()) && (gang.isShaken() || hasWaitedLong(gang, hold))) {
                any = true;
                ledger.membersOf(gang.number()).forEach(member -> {
                    if (!ledger.tasks().isLeaving(member)) {
                        ledger.setDeparture(member, new Departure(Stop.Cause.GANG_BROKEN, ledger.now()));
                    }
                });
                if (hold != null) {
                    ledger.unhold(hold);
                }
            }
        }
        return any;
    }

    private boolean hasWaitedLong(JobEntry gang, @Nullable Hold hold) {
        List<Strand> strands = ledger.backlog().strandsOf(gang.number());
        if (hold == null && strands.stream().mapToInt(Strand::open).sum() < gang.missing()) {
            return false;
        }
        IntStream waiting = hold != null
                ? hold.slots().stream().mapToInt(Hold.Slot::task)
                : strands.stream().filter(strand -> strand.open() > 0).mapToInt(ledger.backlog()::firstOpen);
        int latest = waiting.boxed()
                .max(Comparator.comparingLong(ledger.tasks()::arrival))
                .orElseThrow();
        patience.watch(latest);
        return patience.hasRunOut(latest);
    }
}
