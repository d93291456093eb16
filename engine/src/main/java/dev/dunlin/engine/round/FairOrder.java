package dev.dunlin.engine.round;

import static java.util.Objects.requireNonNull;

import dev.dunlin.engine.cluster.Job;
import dev.dunlin.engine.cluster.Owner;
import dev.dunlin.engine.feasibility.PolicyFilters;
import dev.dunlin.engine.ledger.Backlog;
import dev.dunlin.engine.ledger.JobEntry;
import dev.dunlin.engine.ledger.LedgerView;
import dev.dunlin.engine.ledger.PendingClass;
import dev.dunlin.engine.ledger.PendingJobTasks;
import dev.dunlin.engine.ledger.QuotaCharge;
import dev.dunlin.engine.ledger.TaskTable;
import dev.dunlin.engine.policy.Queue;
import dev.dunlin.engine.queues.Account;
import dev.dunlin.engine.queues.EffectivePriority;
import dev.dunlin.engine.queues.QueueShares;
import it.unimi.dsi.fastutil.ints.IntOpenHashSet;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Whose turn it is: a tournament over the tree of queues, their users, those users' jobs and the jobs'
 * {@link PendingCursor}s.
 *
 * <p>A pending class's jobs are put in only as they might go next. A job that holds nothing has the least share there
 * is, so no later job of its class can come before it. A deep backlog therefore costs a round no more than a shallow
 * one.
 */
final class FairOrder {
    private record Key(Object accountOrJob, @Nullable String scope) {}

    /**
     * A job in the order. A pending class enters its jobs one at a time, so that a deep backlog costs little. The
     * <em>leaders</em> are this job's cursors whose classes have later jobs still to enter.
     */
    private static final class JobNode extends FairOrderNode {
        final List<PendingCursor> leaders = new ArrayList<>(1);

        JobNode(FairOrderNode user) {
            super(user, null, user.scope, true);
        }
    }

    private final LedgerView ledger;
    private final Backlog backlog;
    private final QueueShares queues;
    private final PolicyFilters filters;
    private final SkipSet skips;
    private final CarriedReservations carried;
    private final List<PendingClass> classes;
    private final List<JobEntry> brokenGangs;
    private final FairOrderNode root;

    // These last until the next restart.
    private Map<Key, FairOrderNode> branches = new HashMap<>();
    private Set<PendingClass> dropped = new HashSet<>();
    private Set<PendingClass> narrowed = new HashSet<>();
    private final BitSet added = new BitSet();

    /** The order is empty until {@link #restart}. */
    FairOrder(
            LedgerView ledger,
            QueueShares queues,
            PolicyFilters filters,
            CarriedReservations carried,
            List<PendingClass> classes,
            SkipSet skips) {
        this.ledger = ledger;
        this.queues = queues;
        this.filters = filters;
        this.carried = carried;
        this.classes = classes;
        this.skips = skips;
        backlog = ledger.backlog();
        brokenGangs = ledger.jobs().partialGangs();
        root = new FairOrderNode(null, null, null, queues.tree().policy().root().order() == Queue.Order.FIFO);
    }

    /**
     * Builds the order afresh from the open tasks and the current shares. What was dropped returns, unless it is
     * skipped.
     */
    void restart() {
        // Clearing a table costs its capacity, and a pass may restart often with little left.
        branches = new HashMap<>();
        dropped = new HashSet<>();
        narrowed = new HashSet<>();
        added.clear();
        root.clear();
        List<PendingClass> open = classes.stream()
                .filter(pendingClass -> pendingClass.open() > 0 && !skips.skips(pendingClass))
                .toList();
        open.forEach(pendingClass -> expand(backlog.first(pendingClass)));
        addReplacements(open);
    }

    /** The cursor whose turn it is, or null when none is left. */
    @Nullable
    PendingCursor next() {
        for (PendingCursor turn = root.head; turn != null; turn = root.head) {
            if (dropped.contains(turn.pendingClass())) {
                drop(turn);
            } else if (!backlog.isOpen(turn.task)) {
                // Its task has been placed or reserved with the rest of its gang.
                catchUp(turn);
            } else {
                return turn;
            }
        }
        return null;
    }

    /** The effective priority of the {@link #next} cursor. */
    long nextEffectivePriority() {
        return root.effectivePriority;
    }

    /** Moves a cursor to its first open task, after one has been placed or reserved. No batch may be filling. */
    void catchUp(PendingCursor turn) {
        turn.task = backlog.firstOpen(turn.jobTasks);
        turn.left = turn.jobTasks.open();
        update(turn);
    }

    void drop(PendingCursor turn) {
        turn.task = TaskTable.NONE;
        update(turn);
    }

    void dropClass(PendingCursor turn) {
        dropped.add(turn.pendingClass());
        drop(turn);
    }

    /** Adds no more of a class's jobs, other than these. */
    void narrow(PendingClass pendingClass, IntOpenHashSet jobs) {
        if (narrowed.add(pendingClass)) {
            jobs.forEach(job -> backlog.ofJob(job).stream()
                    .filter(jobTasks -> jobTasks.pendingClass() == pendingClass)
                    .forEach(this::add));
        }
    }

    /** Puts a cursor in its new place after its task or its share has changed. */
    void update(PendingCursor turn) {
        refresh(turn);
        List<PendingCursor> leaders = ((JobNode) requireNonNull(turn.parent)).leaders;
        while (!leaders.isEmpty()) {
            PendingJobTasks last = leaders.remove(leaders.size() - 1).jobTasks;
            if (!dropped.contains(last.pendingClass()) && !narrowed.contains(last.pendingClass())) {
                PendingJobTasks next = backlog.next(last);
                while (next != null && next.job() == last.job()) {
                    next = backlog.next(next);
                }
                expand(next);
            }
        }
    }

    /** Adds a class's jobs from this group on, up to the first that none after it can precede. */
    private void expand(@Nullable PendingJobTasks from) {
        PendingCursor leader = null;
        for (PendingJobTasks jobTasks = from; jobTasks != null; jobTasks = backlog.next(jobTasks)) {
            // Between the jobs of one submission, their tasks decide.
            if (leader != null && ledger.jobs().get(jobTasks.job()).arrival() != leader.job.arrival()) {
                ((JobNode) requireNonNull(leader.parent)).leaders.add(leader);
                return;
            }
            PendingCursor turn = add(jobTasks);
            if (turn != null) {
                leader = requireNonNull(turn.parent).share == 0 ? turn : null;
            }
        }
    }

    /** Adds the broken gangs, which go first in their queues wherever they stand in their classes. */
    private void addReplacements(List<PendingClass> openClasses) {
        Set<PendingClass> open = brokenGangs.isEmpty() ? Set.of() : Set.copyOf(openClasses);
        brokenGangs.forEach(gang -> backlog.ofJob(gang.number()).stream()
                .filter(jobTasks -> open.contains(jobTasks.pendingClass()))
                .forEach(this::add));
    }

    /** Adds a cursor for the tasks. Returns null if none is open, or if they are skipped or have a cursor already. */
    private @Nullable PendingCursor add(PendingJobTasks jobTasks) {
        if (jobTasks.open() == 0 || added.get(jobTasks.number()) || skips.skips(jobTasks)) {
            return null;
        }
        added.set(jobTasks.number());
        int task = backlog.firstOpen(jobTasks);
        PendingCursor turn = new PendingCursor(
                jobNode(jobTasks.job(), queues.tree().hasPartitionShares() ? filters.home(task) : null),
                jobTasks,
                ledger.jobs().get(jobTasks.job()),
                task);
        refresh(turn);
        return turn;
    }

    private FairOrderNode jobNode(int job, @Nullable String scope) {
        FairOrderNode user = branch(
                queues.accounts().userAccountOf(job),
                ledger.jobs().get(job).description().owner(),
                scope);
        return branches.computeIfAbsent(new Key(ledger.jobs().get(job), scope), key -> new JobNode(user));
    }

    private FairOrderNode branch(Account account, Owner owner, @Nullable String scope) {
        if (account.user() == null && account.parent() == null) {
            return root;
        }
        Key key = new Key(account, scope);
        FairOrderNode branch = branches.get(key);
        if (branch == null) {
            // A queue that a user has made up shares that user's turns in its parent, or each new name would add a
            // share.
            Account above =
                    account.user() == null || queues.isInventedBy(owner, account) ? account.parent() : account.queue();
            branch = new FairOrderNode(
                    branch(requireNonNull(above), owner, scope), account, scope, queues.isFifo(account));
            branches.put(key, branch);
        }
        return branch;
    }

    /** Works out the keys again from a cursor up to the root. */
    private void refresh(PendingCursor turn) {
        turn.head = turn.task == TaskTable.NONE ? null : turn;
        if (turn.head != null) {
            turn.effectivePriority = EffectivePriority.of(ledger.tasks(), turn.task, false);
            turn.statedPriority = ledger.tasks().statedPriority(turn.task);
            turn.jobArrival = turn.job.arrival();
            turn.rank = turn.pendingClass().rank();
            turn.arrival = ledger.tasks().arrival(turn.task);
        }
        FairOrderNode child = turn;
        for (FairOrderNode branch = turn.parent; branch != null; child = branch, branch = branch.parent) {
            branch.reposition(child);
            FairOrderNode top = branch.top();
            branch.head = top == null ? null : top.head;
            if (top != null) {
                rekey(branch, top, requireNonNull(top.head));
            }
        }
    }

    private void rekey(FairOrderNode branch, FairOrderNode top, PendingCursor head) {
        Account account = branch.account;
        boolean isQueue = account != null && account.user() == null;
        FairOrderNode parent = branch.parent;
        boolean isUsersOwn = parent != null && parent.account != null && parent.account.user() != null;
        branch.guaranteed =
                top.guaranteed || (account != null && (isQueue || isUsersOwn) && isGuaranteed(account.queue(), head));
        branch.effectivePriority = EffectivePriority.of(ledger.tasks(), head.task, branch.guaranteed);
        branch.jobArrival = head.jobArrival;
        branch.arrival = head.arrival;
        if (parent == null) {
            return;
        }
        Job job = head.job.description();
        branch.replaces = !isQueue && head.job.isBroken();
        branch.queuePriority = isQueue ? 0 : job.queuePriority();
        branch.statedPriority = isUsersOwn ? head.statedPriority : 0;
        branch.ownerPriority = isUsersOwn ? job.ownerPriority() : 0;
        branch.rank = isQueue ? 0 : head.rank;
        branch.share = parent.fifo
                ? 0
                : account == null
                        ? queues.shareOfJob(head.job.number(), branch.scope)
                        : queues.share(account, branch.scope);
    }

    private boolean isGuaranteed(Account queue, PendingCursor head) {
        if (!queues.tree().hasGuarantees() || carried.outranks(queue, head.task)) {
            return false;
        }
        QuotaCharge charge = head.job.missing() > 1
                ? chargeOfMissing(head)
                : ledger.requestOf(head.task).charge();
        List<Integer> expected = head.job.expected();
        if (head.job.staying() == 0 && !expected.isEmpty()) {
            charge = charge.plus(ledger.requestOf(expected.get(0)).charge(), expected.size());
        }
        return queues.guarantees(queue, head.scope, charge);
    }

    /** What the members that a gang lacks would take. They may differ, as a leader without GPUs does from its workers. */
    private QuotaCharge chargeOfMissing(PendingCursor head) {
        List<PendingJobTasks> groups = backlog.ofJob(head.job.number());
        groups.removeIf(group -> group.open() == 0);
        groups.sort((one, other) -> backlog.compare(backlog.firstOpen(one), backlog.firstOpen(other)));
        QuotaCharge charge = null;
        int left = head.job.missing();
        for (int index = 0; index < groups.size() && left > 0; index++) {
            QuotaCharge each =
                    ledger.shapes().request(groups.get(index).shape()).charge();
            int taken = index == groups.size() - 1
                    ? left
                    : Math.min(left, groups.get(index).open());
            charge = charge == null ? each.times(taken) : charge.plus(each, taken);
            left -= taken;
        }
        return charge == null ? ledger.requestOf(head.task).charge() : charge;
    }
}
