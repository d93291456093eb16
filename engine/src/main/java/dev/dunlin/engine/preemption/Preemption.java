package dev.dunlin.engine.preemption;

import static java.util.Objects.requireNonNull;

import dev.dunlin.engine.cluster.Eviction;
import dev.dunlin.engine.cluster.Placement;
import dev.dunlin.engine.cluster.Reservation;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.feasibility.NodeFilter;
import dev.dunlin.engine.feasibility.PolicyFilters;
import dev.dunlin.engine.gangs.GangPlacer;
import dev.dunlin.engine.gangs.SchedulingUnit;
import dev.dunlin.engine.ledger.ActiveReservation;
import dev.dunlin.engine.ledger.JobEntry;
import dev.dunlin.engine.ledger.Ledger;
import dev.dunlin.engine.ledger.PendingJobTasks;
import dev.dunlin.engine.ledger.TaskTable;
import dev.dunlin.engine.placement.TentativePlacements;
import dev.dunlin.engine.queues.QueueLimits;
import dev.dunlin.engine.queues.QueueShares;
import it.unimi.dsi.fastutil.ints.Int2IntOpenHashMap;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntOpenHashSet;
import it.unimi.dsi.fastutil.ints.IntSet;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Makes room for a blocked unit by eviction. Only a plan in which the whole unit runs evicts anybody, and the room is
 * then reserved for the unit. A round's work on this is bounded, so a surge of preemptors takes several rounds.
 */
public final class Preemption {

    private record SearchKey(NodeFilter filter, PreemptionRules rules) {}

    private final Ledger ledger;
    private final QueueShares queues;
    private final QuotaVictimSelector quotaVictims;
    private final PolicyFilters filters;
    private final TentativePlacements tentative;
    private final GangPlacer gangs;
    private final EvictionTracker evictionTracker;
    private final CandidateNodeFinder candidateFinder;
    private final int lowestPriority;
    private final Map<SearchKey, CandidateQueue> searches = new HashMap<>();
    private final Int2IntOpenHashMap withdrawalsByJob = new Int2IntOpenHashMap();
    private final IntArrayList budgetBreakers = new IntArrayList();

    /** For each victim of this round, the terms on which it was evicted. */
    private final Map<Integer, PreemptionRules.PotentialVictim> judged = new HashMap<>();

    private boolean cutShort;

    /** The work that this round had done before it found its first victim. */
    private long fruitlessWork;

    public Preemption(
            Ledger ledger,
            QueueShares queues,
            QueueLimits limits,
            PolicyFilters filters,
            TentativePlacements tentative,
            GangPlacer gangs,
            EvictionTracker evictionTracker) {
        this.ledger = ledger;
        this.queues = queues;
        quotaVictims = new QuotaVictimSelector(ledger, queues, limits, filters);
        this.filters = filters;
        this.gangs = gangs;
        this.tentative = tentative;
        this.evictionTracker = evictionTracker;
        candidateFinder = new CandidateNodeFinder(ledger, queues);
        lowestPriority = Arrays.stream(ledger.tasks().priorities()).findFirst().orElse(Integer.MAX_VALUE);
    }

    /** False if no unit that has this task could gain by {@link #makeRoom}, or if that is left to the next round. */
    public boolean mayHelp(int task) {
        if (!hasRights(task)) {
            return false;
        }
        long work = candidateFinder.work() + tentative.placed() / 2;
        fruitlessWork = evictionTracker.hasVictims() ? fruitlessWork : work;
        int mostWork = ledger.tuning().preemption().mostWork();
        // Each round repeats the searches that fail, so those must not use up all of it. A broken gang cannot wait.
        boolean deferred = work >= Math.max(mostWork, fruitlessWork + mostWork / 4)
                && evictionTracker.hasVictims()
                && !ledger.jobOf(task).isBroken();

        cutShort |= deferred;
        return !deferred;
    }

    /** Whether some task has been left to the next round. */
    public boolean isCutShort() {
        return cutShort;
    }

    /** Forgets its searches, after victims or reservations have changed in some other way than by {@link #makeRoom}. */
    public void restart() {
        searches.clear();
        candidateFinder.restart();
    }

    private boolean hasRights(int task) {
        TaskTable tasks = ledger.tasks();
        JobEntry job = ledger.jobOf(task);
        if (job.isBroken() && !ledger.terminations().isEmpty()) {
            // The member that it replaces may still be shutting down.
            return true;
        }
        if (!queues.tree().policy().preemption() || tasks.is(task, Task.Mark.NEVER_PREEMPTS)) {
            return false;
        }
        return tasks.priority(task) > lowestPriority
                || tasks.statedPriority(task) > tasks.priority(task)
                || !ledger.backfilled().overrunningAgainst(job.number()).isEmpty()
                || (queues.tree().hasGuarantees() && mayBeEntitled(task, job));
    }

    /** A guarantee may name nothing that a gang's leader asks for, and yet cover its workers. */
    private boolean mayBeEntitled(int task, JobEntry job) {
        IntStream shapes = job.missing() > 1 || !job.expected().isEmpty()
                ? IntStream.concat(
                        ledger.backlog().ofJob(job.number()).stream().mapToInt(PendingJobTasks::shape),
                        job.expected().stream().limit(1).mapToInt(ledger.tasks()::shape))
                : IntStream.of(ledger.tasks().shape(task));
        return shapes.anyMatch(shape -> !PreemptionRules.entitlements(
                        job.number(), ledger.shapes().request(shape).charge(), ledger, queues)
                .isEmpty());
    }

    /**
     * Evicts for the unit and returns its new reservation, or null with nothing changed.
     *
     * @param tasksAhead how many tasks like a lone one want room, itself included
     */
    public @Nullable ActiveReservation makeRoom(SchedulingUnit unit, int tasksAhead) {
        PreemptionRules rules = PreemptionRules.of(unit, ledger, queues);
        if (withdrawalsByJob.get(unit.job().number())
                >= ledger.tuning().preemption().mostWithdrawals()) {
            return makeRoom(unit, tasksAhead, rules.withoutEntitlements());
        }
        ActiveReservation reservation = makeRoom(unit, tasksAhead, rules);
        // Otherwise one large task could keep a sibling from all of its guarantee.
        return reservation == null && rules.isGuaranteed()
                ? makeRoomAsLastResort(unit, tasksAhead, rules)
                : reservation;
    }

    /** An anti-affinity keeps a guarantee out no more while its task waits with a reservation than while it runs. */
    private @Nullable ActiveReservation makeRoomAsLastResort(
            SchedulingUnit unit, int tasksAhead, PreemptionRules rules) {
        IntSet excluding = excludingShapesOf(unit);
        List<ActiveReservation> inTheWay = excluding.isEmpty()
                ? List.of()
                : ledger.reservations().all().stream()
                        .filter(other -> !other.isPromised()
                                && !ledger.tasks().is(other.firstTask(), Task.Mark.CRITICAL)
                                && !rules.isInOwnQueue(other.job(), queues)
                                && other.slots().stream()
                                        .anyMatch(slot -> excluding.contains(
                                                ledger.tasks().shape(slot.task()))))
                        .toList();
        int mark = ledger.mark();
        inTheWay.forEach(ledger::unreserve);
        if (!inTheWay.isEmpty()) {
            searches.clear();
        }
        ActiveReservation reservation = makeRoom(unit, tasksAhead, rules.asLastResort(excluding));
        if (reservation == null) {
            ledger.undoTo(mark);
        }
        return reservation;
    }

    /** Whether {@link #makeRoom} would succeed for a gang. It changes nothing. */
    public boolean couldMakeRoom(SchedulingUnit unit) {
        return planGang(unit, PreemptionRules.of(unit, ledger, queues)) != null;
    }

    /** A task of each unit whose plan in this round has broken a disruption budget. */
    IntArrayList budgetBreakers() {
        return budgetBreakers;
    }

    /** Whether a unit's guarantees, as the accounts now stand, reach the tasks that it has evicted by them. */
    boolean isStillEntitled(SchedulingUnit unit, List<Eviction> reclaimed) {
        PreemptionRules rules = PreemptionRules.of(unit, ledger, queues);
        return reclaimed.stream()
                .map(eviction -> requireNonNull(judged.get(ledger.tasks().numberOf(eviction.task()))))
                .allMatch(victim -> rules.isEntitledTo(victim, ledger, queues));
    }

    /** Notes a job whose guarantee has turned out not to cover room that it reclaimed in this round. */
    void noteWithdrawal(int job) {
        withdrawalsByJob.addTo(job, 1);
    }

    private IntSet excludingShapesOf(SchedulingUnit unit) {
        IntSet shapes = new IntOpenHashSet();
        unit.parts().forEach(part -> shapes.addAll(filters.base(part.getInt(0)).excludingShapes()));
        return shapes;
    }

    private @Nullable ActiveReservation makeRoom(SchedulingUnit unit, int tasksAhead, PreemptionRules rules) {
        boolean lone = unit.size() == 1 && !unit.job().requiresTopology() && quotaVictims.obstacle(unit) == null;
        PreemptionPlan plan = lone ? planOne(unit.first(), rules, tasksAhead) : planGang(unit, rules);

        return plan == null ? null : carryOut(plan, rules);
    }

    private @Nullable PreemptionPlan planGang(SchedulingUnit unit, PreemptionRules rules) {
        return new GangPreemption(ledger, filters, gangs, quotaVictims, candidateFinder, unit, rules, newStack(rules))
                .plan();
    }

    /** Plans for a single task. Preemptors with the same filter and rules share one search. */
    private @Nullable PreemptionPlan planOne(int task, PreemptionRules rules, int tasksAhead) {
        NodeFilter filter = filters.soon(task, filters.base(task));
        if (filter.promisedSpreads().awaitsSiblings()) {
            return null;
        }
        SearchKey key = new SearchKey(filter, rules);
        CandidateQueue queue = searches.computeIfAbsent(
                key,
                unused -> new CandidateQueue(
                        ledger,
                        newStack(rules),
                        filter,
                        candidateFinder,
                        candidateFinder.bounds(filter, rules, candidateFinder.withFurtherTargets(rules)),
                        candidateFinder.changes().size()));
        NodeVictimSelector.Candidate candidate = queue.best(candidateFinder.changes(), tasksAhead);
        if (candidate == null) {
            return null;
        }
        queue.noteReserved(task, candidate.node());
        return new PreemptionPlan(
                candidate
                        .targets()
                        .intStream()
                        .mapToObj(target -> new VictimStack.Choice(target, candidate.lacking()))
                        .toList(),
                List.of(new PreemptionPlan.Member(task, filter, candidate.node())),
                candidate.cost());
    }

    private VictimStack newStack(PreemptionRules rules) {
        return new VictimStack(ledger, queues, filters, evictionTracker, rules);
    }

    private ActiveReservation carryOut(PreemptionPlan plan, PreemptionRules rules) {
        VictimStack victims = newStack(rules);
        IntSet changes = new IntOpenHashSet();
        victims.repeat(plan.choices());
        List<VictimStack.Victim> chosen = List.copyOf(victims.all());
        List<VictimStack.Displaced> displaced = List.copyOf(victims.displaced());
        victims.popTo(0);
        IntArrayList losers = new IntArrayList();
        chosen.forEach(victim -> losers.add(victim.task()));
        displaced.forEach(other -> other.reservation().slots().forEach(slot -> losers.add(slot.task())));
        losers.forEach(ledger::notePreempted);
        if (rules.isGuaranteed() && losers.intStream().anyMatch(task -> !rules.outranks(task, ledger, queues))) {
            plan.members().forEach(member -> ledger.noteReclaim(member.task()));
        }
        for (VictimStack.Displaced other : displaced) {
            ledger.unreserve(other.reservation());
            for (VictimStack.Victim victim : other.victims()) {
                evictionTracker.redirect(victim.task(), plan.members().get(0).task(), victim.cause());
                judged.put(victim.task(), victim.judged());
            }
            other.reservation()
                    .slots()
                    .forEach(slot -> changes.add(ledger.nodes().numberOf(slot.node())));
        }
        Int2IntOpenHashMap memberOn = new Int2IntOpenHashMap();
        memberOn.defaultReturnValue(plan.members().get(0).task());
        List<Placement> placements = new ArrayList<>();
        for (PreemptionPlan.Member member : plan.members()) {
            memberOn.putIfAbsent(member.node(), member.task());
            changes.add(member.node());
            placements.add(Placement.of(
                    ledger.tasks().id(member.task()), ledger.nodes().name(member.node())));
        }
        long start = ledger.now();
        for (VictimStack.Victim victim : chosen) {
            start = Math.max(start, evictionTracker.evict(victim.task(), memberOn.get(victim.node()), victim.cause()));
            changes.add(victim.node());
            judged.put(victim.task(), victim.judged());
        }
        for (VictimStack.Victim victim : chosen) {
            // Members on nodes that are not known cannot be victims, and must not run on alone.
            JobEntry job = ledger.jobOf(victim.task());
            ledger.setMustBeWhole(job, job.isBroken());
        }
        for (PreemptionPlan.Member member : plan.members()) {
            start = Math.max(start, evictionTracker.lastDeadlineOf(ledger.tasksOn(member.node())));
            start = Math.max(
                    start, evictionTracker.lastDeadlineOf(member.filter().excludersOnOtherNodes(member.node())));
        }
        ActiveReservation reservation =
                ActiveReservation.fromNow(placements, Reservation.Cause.PREEMPTION, start, ledger);
        ledger.reserve(reservation);
        if (plan.cost().violations() > 0) {
            budgetBreakers.add(reservation.firstTask());
        }
        candidateFinder.noteChanged(changes);
        return reservation;
    }
}
