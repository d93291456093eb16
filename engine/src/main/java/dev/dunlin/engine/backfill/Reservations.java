package dev.dunlin.engine.backfill;

import dev.dunlin.engine.access.Access;
import dev.dunlin.engine.cluster.Reservation;
import dev.dunlin.engine.fit.Fit;
import dev.dunlin.engine.fit.NodeSet;
import dev.dunlin.engine.gangs.Bid;
import dev.dunlin.engine.ledger.Hold;
import dev.dunlin.engine.ledger.Ledger;
import dev.dunlin.engine.ledger.Nodes;
import dev.dunlin.engine.ledger.Tasks;
import dev.dunlin.engine.policy.Policy;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Decides which blocked bids get room held for them. They are offered in their turns. A bid is at the <em>head</em> if
 * it could use some node that no blocked bid before it could.
 */
public final class Reservations {
    /** Each head is planned again after most changes, and each hold slows the test of fit on its nodes. */
    private static final int MOST_HEADS = 32;

    private static final int MOST_HOLDS = 2_000;

    /** When tasks end early, only the first so many reservations look for an earlier time. Any may start at once. */
    private static final int MOST_MOVED = 16;

    /** Bounds the time spent on bids that turn out to have no future, in nodes looked at. */
    private static final int MOST_FRUITLESS_LOOKS = 500_000;

    private record Head(int task, NodeSet nodes) {}

    private final Ledger ledger;
    private final Access access;
    private final Forecast forecast;
    private final Patience patience;
    private final Policy.Backfill mode;
    private final List<Head> heads = new ArrayList<>();
    private final Set<Fit> behind = new HashSet<>();
    private NodeSet covered = NodeSet.EMPTY;
    private long fruitlessLooks;
    private int renewals;
    private int oldest = Tasks.NONE;
    private int oldestMark;

    public Reservations(Ledger ledger, Access access, Forecast forecast, Patience patience, Policy.Backfill mode) {
        this.ledger = ledger;
        this.access = access;
        this.forecast = forecast;
        this.patience = patience;
        this.mode = mode;
    }

    /** Forgets who was blocked, for another pass through the turns. */
    public void restart() {
        heads.clear();
        behind.clear();
        covered = NodeSet.EMPTY;
        access.bar(covered);
        ledger.holds().all().forEach(this::keep);
    }

    /** Whether {@link #reserve} might do anything for a task, were it blocked. */
    public boolean mayReserve(int task) {
        boolean earned = patience.backfills(task) || patience.hasRunOut(task);
        return fruitlessLooks < MOST_FRUITLESS_LOOKS
                && switch (mode) {
                    case NONE -> isAtHead(task);
                    case HEAD -> earned && heads.size() < MOST_HEADS && isAtHead(task);
                    case CONSERVATIVE -> earned && ledger.holds().all().size() < MOST_HOLDS;
                };
    }

    /** Whether nothing at all may start any more. */
    public boolean isClosed() {
        return mode == Policy.Backfill.NONE
                && !heads.isEmpty()
                && covered.size() == ledger.nodes().count();
    }

    /** Returns whether the bid has got a hold. */
    public boolean reserve(Bid bid) {
        int task = bid.first();
        boolean overdue = patience.hasRunOut(task);
        if (mode == Policy.Backfill.NONE) {
            if (forecast.couldEverStart(bid)) {
                addHead(bid);
                access.bar(covered);
            }
            return false;
        }
        Hold hold = best(bid, Reservation.Cause.TURN, overdue);
        // Tasks that are shutting down are no reason to keep a patient task's rivals waiting.
        if (hold != null && (hold.start() > ledger.now() || !patience.isEndless(task))) {
            ledger.hold(hold);
            addHead(bid);
            return true;
        }
        if (!overdue) {
            passOver(task);
        }
        return false;
    }

    /** Notes a blocked task that gets nothing now. At the head, it keeps those behind it from taking its turn. */
    public void passOver(int task) {
        if (mode == Policy.Backfill.NONE || patience.isEndless(task)) {
            return;
        }
        if (mode == Policy.Backfill.CONSERVATIVE) {
            patience.watch(task);
        } else if (patience.hasRunOut(task)) {
            noteAge(task);
        } else if (heads.size() < MOST_HEADS && isAtHead(task)) {
            patience.watch(task);
            addHead(task);
        }
    }

    /**
     * Holds room again for a bid whose hold has been given up, moving it only for the better.
     *
     * @return whether the room is held just as it was
     */
    public boolean renew(Bid bid, Hold old) {
        if (mode == Policy.Backfill.NONE) {
            return false;
        }
        if (mode == Policy.Backfill.CONSERVATIVE && renewals++ >= MOST_MOVED && forecast.stillHolds(old)) {
            ledger.hold(old);
            return true;
        }
        Hold fresh = replan(bid, old);
        // At the same start, the fresh plan leaves more to those that backfill.
        boolean ties = fresh != null && mode == Policy.Backfill.HEAD && fresh.isTimed() && fresh.start() == old.start();
        boolean better = fresh != null && (ties || forecast.isBetter(fresh, old));
        Hold kept = !better && forecast.stillHolds(old) ? old : fresh;
        if (kept != null) {
            ledger.hold(kept);
            keep(kept);
        }
        return kept == old || (kept != null && kept.reservation().equals(old.reservation()));
    }

    /** The best hold in place of one that has been given up. It is not yet in the ledger. */
    public @Nullable Hold replan(Bid bid, Hold old) {
        return best(bid, old.reservation().cause(), !old.isTimed() || patience.hasRunOut(bid.first()));
    }

    /** Notes a hold that stands. */
    public void keep(Hold hold) {
        if (hold.reservation().cause() == Reservation.Cause.TURN) {
            addHead(hold.firstTask());
        }
    }

    /**
     * The task that has a claim to a hold for its age, or {@link Tasks#NONE}. In fair order a large task can stay off
     * the head for ever, because its owner's smaller tasks pass it and keep the owner's share up.
     */
    public int overtaken() {
        if (oldest == Tasks.NONE
                || !ledger.backlog().isOpen(oldest)
                || ledger.holds().all().stream()
                        .anyMatch(hold -> hold.reservation().cause() == Reservation.Cause.AGE)) {
            return Tasks.NONE;
        }
        Fit base = access.base(oldest);
        boolean[] passed = {false};
        ledger.forEachDrafted(oldestMark, task -> {
            int node = ledger.tasks().node(task);
            passed[0] |= base.eligible().contains(node) && base.isLargeEnough(node);
        });
        return passed[0] ? oldest : Tasks.NONE;
    }

    public void reserveForAge(Bid bid) {
        Hold hold = best(bid, Reservation.Cause.AGE, true);
        if (hold != null) {
            ledger.hold(hold);
        }
    }

    /** Without backfill, a blocked task that bars a node which the fit allows; otherwise {@link Tasks#NONE}. */
    public int barring(Fit fit) {
        for (Head head : mode == Policy.Backfill.NONE ? heads : List.<Head>of()) {
            if (head.nodes().find(fit::allows) != Nodes.NONE) {
                return head.task();
            }
        }
        return Tasks.NONE;
    }

    private @Nullable Hold best(Bid bid, Reservation.Cause cause, boolean mayHope) {
        Hold timed = patience.backfills(bid.first()) ? plan(bid, cause, false) : null;
        return timed == null && mayHope ? plan(bid, cause, true) : timed;
    }

    private @Nullable Hold plan(Bid bid, Reservation.Cause cause, boolean hopeful) {
        Hold hold = forecast.plan(bid, cause, hopeful);
        fruitlessLooks += hold == null ? access.base(bid.first()).eligible().size() : 0;
        return hold;
    }

    private void noteAge(int task) {
        long arrival = ledger.jobOf(task).arrival();
        if (oldest != Tasks.NONE && ledger.jobOf(oldest).arrival() <= arrival) {
            return;
        }
        for (Head head : heads) {
            if (ledger.jobOf(head.task()).arrival() > arrival
                    && ledger.tasks().rank(head.task()) <= ledger.tasks().rank(task)) {
                Fit base = access.base(task);
                if (base.eligible().and(head.nodes()).find(base::isLargeEnough) != Nodes.NONE) {
                    oldest = task;
                    oldestMark = ledger.mark();
                    return;
                }
            }
        }
    }

    public boolean isAtHead(int task) {
        Fit base = access.base(task);
        if (!behind.contains(base) && base.eligible().without(covered).find(base::isLargeEnough) == Nodes.NONE) {
            behind.add(base);
        }
        return !behind.contains(base);
    }

    private void addHead(Bid bid) {
        bid.parts().forEach(part -> addHead(part.getInt(0)));
    }

    private void addHead(int task) {
        if (mode != Policy.Backfill.CONSERVATIVE && isAtHead(task)) {
            Fit base = access.base(task);
            NodeSet usable = base.eligible().filter(base::isLargeEnough);
            heads.add(new Head(task, usable));
            covered = base.everyNode().without(base.everyNode().without(covered).without(usable));
        }
    }
}
