package dev.dunlin.engine.preemption;

import dev.dunlin.engine.cluster.Amounts;
import dev.dunlin.engine.cluster.Eviction;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.feasibility.NodeFilter;
import dev.dunlin.engine.feasibility.PolicyFilters;
import dev.dunlin.engine.ledger.ActiveReservation;
import dev.dunlin.engine.ledger.JobEntry;
import dev.dunlin.engine.ledger.Ledger;
import dev.dunlin.engine.ledger.NodeTable;
import dev.dunlin.engine.ledger.QuotaCharge;
import dev.dunlin.engine.ledger.TaskTable;
import dev.dunlin.engine.queues.QueueAccounts;
import dev.dunlin.engine.queues.QueueShares;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntList;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A stack of tentative evictions in the ledger. Each is pushed by naming one <em>target</em>: a running task, which
 * takes its gang along unless the gang can spare it, or a weaker preemptor, which loses its reservation.
 */
final class VictimStack {
    /** @param judged the terms on which the unit has the right to evict it */
    record Victim(
            PreemptionRules.PotentialVictim judged, int node, Eviction.Cause cause, boolean violates, long level) {
        int task() {
            return judged.task();
        }
    }

    /**
     * A weaker preemptor's reservation that the unit takes.
     *
     * @param victims this round's victims for that preemptor, with the unit's own right to each
     */
    record Displaced(ActiveReservation reservation, List<Victim> victims) {}

    /** A target, and the columns for which it was taken. */
    record Choice(int target, BitSet lacking) {}

    private record Frame(Choice choice, int mark, int victims, int displaced) {}

    private final Ledger ledger;
    private final QueueShares queues;
    private final PolicyFilters filters;
    private final EvictionTracker evictionTracker;
    private final PreemptionRules rules;
    private final List<Frame> frames = new ArrayList<>();
    private final List<Victim> victims = new ArrayList<>();
    private final List<Displaced> displaced = new ArrayList<>();

    /** The columns of which the unit is short, which are those by which guarantees are judged. */
    private BitSet lacking = new BitSet();

    /** Whether the targets are away from the room that the unit is to get, as in {@link #pushFromAfar}. */
    private boolean fromAfar;

    private @Nullable String destination;

    VictimStack(
            Ledger ledger,
            QueueShares queues,
            PolicyFilters filters,
            EvictionTracker evictionTracker,
            PreemptionRules rules) {
        this.evictionTracker = evictionTracker;
        this.filters = filters;
        this.ledger = ledger;
        this.queues = queues;
        this.rules = rules;
    }

    int depth() {
        return frames.size();
    }

    List<Victim> all() {
        return victims;
    }

    List<Displaced> displaced() {
        return displaced;
    }

    boolean isLastResort() {
        return rules.lastResort();
    }

    /** From now on, targets are taken for these columns. */
    void contendFor(BitSet columns) {
        lacking = columns;
    }

    /** From now on, targets are taken for the columns that the node lacks beside its promises. Returns those columns. */
    BitSet contendFor(NodeFilter filter, int node) {
        lacking = new BitSet();
        for (int entry = 0; entry < filter.request().size(); entry++) {
            int column = filter.request().column(entry);
            long promised = entry < filter.request().requested()
                    ? ledger.nodes().column(column).promised(node)
                    : 0;
            lacking.set(column, filter.shortfall(entry, node) > -promised);
        }
        if (filter.lacksDevices(node)) {
            QuotaCharge charge = filter.request().charge();
            IntStream.range(0, charge.size())
                    .map(charge::column)
                    .filter(column -> ledger.devices()
                            .isListed(ledger.nodes().column(column).resource()))
                    .forEach(lacking::set);
        }
        return lacking;
    }

    List<Choice> choices() {
        return frames.stream().map(Frame::choice).toList();
    }

    /** Pushes each target for the columns that it was first taken for. */
    boolean repeat(List<Choice> choices) {
        for (Choice choice : choices) {
            lacking = choice.lacking();
            if (!pushAll(IntList.of(choice.target()))) {
                return false;
            }
        }
        return true;
    }

    /** The targets pushed since the stack had a depth. */
    IntArrayList targetsFrom(int depth) {
        IntArrayList targets = new IntArrayList();
        frames.subList(depth, frames.size())
                .forEach(frame -> targets.add(frame.choice().target()));
        return targets;
    }

    /** The targets that took some such victim with them. */
    Set<Integer> targetsWith(Predicate<Victim> test) {
        Set<Integer> targets = new HashSet<>();
        for (int depth = 0; depth < depth(); depth++) {
            int end = depth + 1 < depth() ? frames.get(depth + 1).victims() : victims.size();
            if (victims.subList(frames.get(depth).victims(), end).stream().anyMatch(test)) {
                targets.add(frames.get(depth).choice().target());
            }
        }
        return targets;
    }

    /** Whether the unit has the right to a task's room on a node, leaving the task's gang aside. */
    boolean mayTake(int task, int node) {
        return rightToEvict(alone(task, node, node)) != null;
    }

    /** Lower for a running task that should go sooner. */
    long levelOf(int task) {
        return rules.levelOf(task, ledger, queues);
    }

    /** How many tasks a push of the target would evict. */
    int weight(int target) {
        JobEntry job = ledger.jobOf(target);
        return ledger.reservations().of(target) != null
                ? 0
                : job.canSpare(ledger.requestOf(target).role()) ? 1 : Math.max(1, job.staying());
    }

    /** Whether a task could run on no other node. */
    boolean isPinned(int task) {
        return ledger.tasks().is(task, Task.Mark.DAEMON)
                || filters.base(task).eligible().size() == 1;
    }

    boolean wouldViolate(int task) {
        for (String budget : ledger.tasks().description(task).budgets()) {
            if (!ledger.budgets().allows(budget, 1)) {
                return true;
            }
        }
        return false;
    }

    /**
     * Evicts or displaces a target. Returns false, with nothing changed, if it is gone already or the unit has no right
     * to all of it.
     */
    boolean push(int target) {
        frames.add(new Frame(new Choice(target, lacking), ledger.mark(), victims.size(), displaced.size()));
        ActiveReservation reservation = ledger.reservations().of(target);
        int node = ledger.tasks().node(target);
        boolean taken = reservation != null
                ? displace(reservation, nodeOf(reservation, target))
                : node != NodeTable.NONE && evictWithGang(target, node);
        if (!taken) {
            popTo(depth() - 1);
        }
        return taken;
    }

    /** Pushes tasks on other nodes whose anti-affinity keeps the unit off a node. Returns false at the first refusal. */
    boolean pushExcluders(IntList excluders, int node) {
        return excluders.isEmpty() || pushFromAfar(excluders, queues.accounts().partitionOf(node));
    }

    /**
     * Pushes targets whose own room the unit does not want. Returns false at the first refusal.
     *
     * @param partition where the unit is to run, or null if that is not known
     */
    boolean pushFromAfar(IntList targets, @Nullable String partition) {
        fromAfar = true;
        destination = partition;
        boolean pushed = pushAll(targets);
        fromAfar = false;
        return pushed;
    }

    boolean pushAll(IntList targets) {
        for (int index = 0; index < targets.size(); index++) {
            int target = targets.getInt(index);
            boolean gone = ledger.tasks().node(target) == NodeTable.NONE
                    && ledger.reservations().of(target) == null;
            if (!gone && !push(target)) {
                return false;
            }
        }
        return true;
    }

    /** Undoes the pushes above a depth, and whatever else the ledger has done since the first of them. */
    void popTo(int depth) {
        if (depth < depth()) {
            Frame frame = frames.get(depth);
            ledger.undoTo(frame.mark());
            victims.subList(frame.victims(), victims.size()).clear();
            displaced.subList(frame.displaced(), displaced.size()).clear();
            frames.subList(depth, depth()).clear();
        }
    }

    /** The cost of what has been pushed since the stack had a depth. */
    PreemptionCost costFrom(int depth) {
        Frame frame = depth < depth()
                ? frames.get(depth)
                : new Frame(new Choice(TaskTable.NONE, lacking), 0, victims.size(), displaced.size());
        int violations = 0;
        long highest = Long.MIN_VALUE;
        long sum = 0;
        int pinned = 0;
        long lost = 0;
        for (Victim victim : victims.subList(frame.victims(), victims.size())) {
            violations += victim.violates() ? 1 : 0;
            highest = Math.max(highest, victim.level());
            sum += ledger.tasks().priority(victim.task());
            pinned += isPinned(victim.task()) ? 1 : 0;
            lost = Amounts.sum(lost, Math.max(0, ledger.now() - ledger.tasks().started(victim.task())));
        }
        return new PreemptionCost(
                violations,
                highest,
                victims.size() - frame.victims(),
                sum,
                displaced.size() - frame.displaced(),
                pinned,
                lost);
    }

    /**
     * Takes another preemptor's reservation. The unit must have the right to evict its tasks, and also the victims that
     * this round has evicted for them.
     */
    private boolean displace(ActiveReservation reservation, int wantedNode) {
        QueueAccounts accounts = queues.accounts();
        int mark = ledger.mark();
        boolean lawful = true;
        for (ActiveReservation.Slot slot : reservation.slots()) {
            int node = ledger.nodes().numberOf(slot.node());
            lawful &= rightToEvict(alone(slot.task(), node, wantedNode)) != null;
            ledger.anticipate(slot.task(), accounts.partitionOf(node), -1);
        }
        List<Victim> inherited = new ArrayList<>();
        for (Eviction eviction : evictionTracker.evictedFor(reservation)) {
            int task = ledger.tasks().numberOf(eviction.task());
            int node = ledger.nodes().numberOf(eviction.node());
            int beforeVictim = ledger.mark();
            ledger.anticipate(task, accounts.partitionOf(node), 1);
            PreemptionRules.PotentialVictim victim = alone(task, node, wantedNode);
            Eviction.Cause cause = rightToEvict(victim);
            if (cause == null) {
                lawful = false;
            } else {
                inherited.add(new Victim(victim, node, cause, false, 0));
            }
            ledger.undoTo(beforeVictim);
        }
        ledger.undoTo(mark);
        if (!lawful) {
            return false;
        }
        ledger.unreserve(reservation);
        displaced.add(new Displaced(reservation, inherited));
        return true;
    }

    private int nodeOf(ActiveReservation reservation, int task) {
        return reservation.slots().stream()
                .filter(slot -> slot.task() == task)
                .mapToInt(slot -> ledger.nodes().numberOf(slot.node()))
                .findAny()
                .orElseThrow();
    }

    private boolean evictWithGang(int target, int node) {
        JobEntry job = ledger.jobOf(target);
        if (job.canSpare(ledger.requestOf(target).role())) {
            PreemptionRules.PotentialVictim victim = alone(target, node, node);
            return evict(victim, causeOf(victim));
        }
        IntArrayList members = ledger.placedOf(job.number());
        members.removeIf(ledger.tasks()::isTerminating);
        members.sort(ledger.backlog()::compare);
        // A gang is evicted whole, so guarantees judge its whole charge.
        QuotaCharge charge = ledger.requestOf(target).charge().times(0);
        for (int index = 0; index < members.size(); index++) {
            charge = charge.plus(ledger.requestOf(members.getInt(index)).charge(), 1);
        }
        boolean optsOut = members.intStream().allMatch(member -> ledger.tasks().is(member, Task.Mark.OPTS_OUT));
        List<PreemptionRules.PotentialVictim> judged = new ArrayList<>();
        List<Eviction.Cause> causes = new ArrayList<>();
        for (int index = 0; index < members.size(); index++) {
            int member = members.getInt(index);
            String where = queues.accounts().partitionOf(ledger.tasks().node(member));
            judged.add(new PreemptionRules.PotentialVictim(
                    member, target, optsOut, charge, where, queues.accounts().partitionOf(node), lacking));
            Eviction.Cause cause = causeOf(judged.get(index));
            if (cause == null) {
                return false;
            }
            causes.add(cause);
        }
        return IntStream.range(0, members.size()).allMatch(index -> evict(judged.get(index), causes.get(index)));
    }

    /** The right to evict a placed task, or null. One that this round has placed had an earlier turn, and keeps its place. */
    private Eviction.@Nullable Cause causeOf(PreemptionRules.PotentialVictim victim) {
        return ledger.tasks().isTentative(victim.task()) ? null : rightToEvict(victim);
    }

    private boolean evict(PreemptionRules.PotentialVictim victim, Eviction.@Nullable Cause cause) {
        if (cause == null) {
            return false;
        }
        int task = victim.task();
        victims.add(new Victim(victim, ledger.tasks().node(task), cause, wouldViolate(task), levelOf(task)));
        ledger.spendBudgets(task);
        ledger.lift(task);
        return true;
    }

    private PreemptionRules.PotentialVictim alone(int task, int node, int wantedNode) {
        QueueAccounts accounts = queues.accounts();
        return PreemptionRules.PotentialVictim.alone(
                task, accounts.partitionOf(node), accounts.partitionOf(wantedNode), lacking, ledger);
    }

    /** A guarantee in one partition gives no right to evict there for the sake of a node in another. */
    private Eviction.@Nullable Cause rightToEvict(PreemptionRules.PotentialVictim victim) {
        Eviction.Cause cause = rules.rightToEvict(victim, ledger, queues);
        return cause == Eviction.Cause.GUARANTEE && fromAfar
                ? rules.rightToEvict(victim.forRoomIn(destination), ledger, queues)
                : cause;
    }
}
