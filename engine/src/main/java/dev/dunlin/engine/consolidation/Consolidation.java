package dev.dunlin.engine.consolidation;

import dev.dunlin.engine.backfill.QuotaReservations;
import dev.dunlin.engine.backfill.ReservationPlanner;
import dev.dunlin.engine.cluster.Placement;
import dev.dunlin.engine.cluster.Reservation;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.feasibility.Domain;
import dev.dunlin.engine.feasibility.PolicyFilters;
import dev.dunlin.engine.gangs.GangPlacer;
import dev.dunlin.engine.gangs.SchedulingUnit;
import dev.dunlin.engine.gangs.TopologySearch;
import dev.dunlin.engine.ledger.ActiveReservation;
import dev.dunlin.engine.ledger.Backlog;
import dev.dunlin.engine.ledger.EventApplier;
import dev.dunlin.engine.ledger.JobEntry;
import dev.dunlin.engine.ledger.Ledger;
import dev.dunlin.engine.ledger.Millis;
import dev.dunlin.engine.ledger.NodeTable;
import dev.dunlin.engine.ledger.PendingClass;
import dev.dunlin.engine.ledger.PendingJobTasks;
import dev.dunlin.engine.ledger.TaskTable;
import dev.dunlin.engine.ledger.Termination;
import dev.dunlin.engine.placement.BatchPlacer;
import dev.dunlin.engine.placement.Dimensions;
import dev.dunlin.engine.preemption.EvictionTracker;
import dev.dunlin.engine.queues.QueueLimits;
import dev.dunlin.engine.tuning.ConsolidationTuning;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Moves running tasks for the units that still wait once every turn is taken. A move is an eviction, with room reserved
 * for the replacement. Nothing moves unless the whole unit then runs and every moved task has a destination.
 */
public final class Consolidation {
    private final Ledger ledger;
    private final ConsolidationTuning tuning;
    private final PolicyFilters filters;
    private final QueueLimits limits;
    private final QuotaReservations quotaReservations;
    private final Dimensions dimensions;
    private final BatchPlacer placer;
    private final GangPlacer gangs;
    private final ReservationPlanner planner;
    private final EvictionTracker evictionTracker;
    private final Set<Object> failed = new HashSet<>();
    private long nodesExamined;
    private boolean looksAgain;

    public Consolidation(
            Ledger ledger,
            PolicyFilters filters,
            QueueLimits limits,
            QuotaReservations quotaReservations,
            Dimensions dimensions,
            BatchPlacer placer,
            GangPlacer gangs,
            ReservationPlanner planner,
            EvictionTracker evictionTracker) {
        this.ledger = ledger;
        this.filters = filters;
        this.limits = limits;
        this.quotaReservations = quotaReservations;
        this.dimensions = dimensions;
        this.placer = placer;
        this.gangs = gangs;
        this.planner = planner;
        this.evictionTracker = evictionTracker;
        tuning = ledger.tuning().consolidation();
    }

    /**
     * Serves the waiting units by priority and age, and returns whether it has moved anything.
     *
     * @param onlyFirst whether no unit may pass another, as without backfill
     */
    public boolean run(EventApplier applier, boolean onlyFirst) {
        boolean any = false;
        BitSet gangsTried = new BitSet();
        for (int first : waiting()) {
            for (int task = first; task != TaskTable.NONE && hasBudget(); ) {
                int next = ledger.backlog().isOpen(task) ? ledger.backlog().nextOpen(task) : TaskTable.NONE;
                JobEntry job = ledger.jobOf(task);
                boolean starting = job.missing() > 0;
                boolean served = !gangsTried.get(job.number()) && serve(task, applier);
                gangsTried.set(job.number(), starting);
                any |= served;
                if (onlyFirst) {
                    return any;
                }
                task = served && !starting ? next : TaskTable.NONE;
            }
        }
        return any;
    }

    /** When moves might next be allowed that are not now, or {@link Millis#NEVER}. */
    public long nextDue() {
        return Math.min(
                looksAgain ? ledger.now() + tuning.worthWaitingMillis() : Millis.NEVER,
                ledger.recentMoves().nextChange(ledger.now()));
    }

    private boolean hasBudget() {
        return nodesExamined < tuning.mostNodes() && allowedMoves() > 0;
    }

    private int allowedMoves() {
        return ledger.recentMoves().allowed(ledger.now(), ledger.nodes().count());
    }

    /** The first task of each reservation that waits for its turn, and of the earliest jobs in each pending class. */
    private IntArrayList waiting() {
        IntArrayList tasks = new IntArrayList();
        for (ActiveReservation reservation : ledger.reservations().all()) {
            if (!reservation.isPromised()
                    && (!reservation.isTimed() || reservation.start() > ledger.now() + tuning.worthWaitingMillis())) {
                tasks.add(reservation.firstTask());
            }
        }
        Backlog backlog = ledger.backlog();
        for (PendingClass pendingClass : backlog.classes()) {
            IntArrayList firsts = new IntArrayList();
            int jobs = 0;
            for (PendingJobTasks jobTasks = backlog.first(pendingClass);
                    jobTasks != null && !pendingClass.isRefused();
                    jobTasks = backlog.next(jobTasks)) {
                if (jobTasks.open() > 0) {
                    // One job's groups come in no particular order, so they are taken all or none.
                    jobs += firsts.isEmpty() || ledger.tasks().job(firsts.topInt()) != jobTasks.job() ? 1 : 0;
                    if (jobs > tuning.jobsPerClass()) {
                        break;
                    }
                    firsts.add(backlog.firstOpen(jobTasks));
                }
            }
            tasks.addAll(firsts);
        }
        tasks.sort(backlog::compare);
        return tasks;
    }

    private boolean serve(int task, EventApplier applier) {
        JobEntry job = ledger.jobOf(task);
        ActiveReservation own = ledger.reservations().of(task);
        if (own == null
                && (!ledger.backlog().isOpen(task)
                        || (job.missing() > 0 && ledger.reservations().ofJob(job.number()) != null))) {
            return false;
        }
        SchedulingUnit unit = own != null
                ? SchedulingUnit.of(ledger, own)
                : gangs.unitsFor(task).stream().findFirst().orElse(null);
        if (unit != null && !unit.expected(ledger).isEmpty()) {
            // Nobody is moved for a task that may never come.
            return false;
        }
        int mark = ledger.mark();
        if (own != null) {
            ledger.unreserve(own);
        }
        if (unit != null && makeRoom(unit, applier)) {
            return true;
        }
        ledger.undoTo(mark);
        return false;
    }

    /** Moves tasks for a unit that has no reservation, and returns whether it then has one. */
    public boolean makeRoom(SchedulingUnit unit, EventApplier applier) {
        if (!hasBudget() || failed.contains(likenessOf(unit)) || !mightGain(unit)) {
            return false;
        }
        int mark = ledger.mark();
        if (moveFor(unit, applier)) {
            return true;
        }
        failed.add(likenessOf(unit));
        nodesExamined += tuning.nodesPerFailure();
        ledger.undoTo(mark);
        return false;
    }

    /** Equal for units of which none can be served if an earlier one could not. */
    private Object likenessOf(SchedulingUnit unit) {
        return List.of(
                unit.job().staying() > 0
                        ? unit.job()
                        : Optional.ofNullable(unit.job().description().gang()),
                unit.parts().stream()
                        .map(part -> List.of(filters.soon(part.getInt(0), filters.base(part.getInt(0))), part.size()))
                        .toList());
    }

    /** Moves make no room, so what is free on the unit's nodes and the others must add up to it already. */
    private boolean mightGain(SchedulingUnit unit) {
        double[] demand = new double[dimensions.count()];
        unit.parts()
                .forEach(part -> Dimensions.add(demand, dimensions.of(ledger.requestOf(part.getInt(0))), part.size()));
        return Dimensions.covers(dimensions.free(), demand)
                && gangs.completes(unit)
                && unit.obstacle(limits, QueueLimits.Moment.NOW) == null
                && unit.all(task -> !ledger.tasks().is(task, Task.Mark.NEVER_PREEMPTS)
                        && quotaReservations.barring(task) == TaskTable.NONE
                        && filters.base(task).eligible().find(filters.base(task)::isLargeEnough) != NodeTable.NONE);
    }

    private boolean moveFor(SchedulingUnit unit, EventApplier applier) {
        MovableTasks movable = new MovableTasks(ledger, filters, dimensions, unit);
        MoveTrial trial = new MoveTrial(ledger, filters, limits, placer, gangs, movable, allowedMoves());
        TopologySearch search = gangs.searchFor(unit);
        Runnable undo = trial.checkpoint();
        boolean runs = search.place(search.required(), trial);
        Map<Integer, MoveTrial.Move> moves = runs ? trial.neededMoves() : Map.of();
        List<Placement> members = List.copyOf(trial.members());
        undo.run();
        // A leader that needs no move may have gone where the members that must be near it find no room.
        boolean mayRunCloser =
                !runs && !unit.all(task -> filters.base(task).awaits().isEmpty());
        List<Domain> closer = (!moves.isEmpty() || mayRunCloser) && gangs.hasTopology(unit.job())
                ? closerDomains(search, trial)
                : List.of();
        for (Domain domain : closer) {
            Map<Integer, MoveTrial.Move> others = search.placeIn(domain, trial) ? trial.neededMoves() : null;
            List<Placement> placed = List.copyOf(trial.members());
            undo.run();
            if (others != null
                    && (!runs
                            || (others.size() <= moves.size()
                                    && movable.thrownAway(others.keySet()) <= movable.thrownAway(moves.keySet())))) {
                moves = others;
                members = placed;
                break;
            }
        }
        looksAgain |= !runs && movable.mayAffordMore();
        nodesExamined += trial.nodesExamined();
        if (moves.isEmpty()) {
            return false;
        }
        List<ActiveReservation> destinations = new ArrayList<>();
        moves.forEach((task, move) -> destinations.add(reservation(
                List.of(Placement.of(
                        applier.addPlaceholder(task, ledger.now()),
                        ledger.nodes().name(move.to()))),
                Reservation.Cause.MOVE,
                ledger.now())));
        if (!wouldAllStart(
                moves.keySet(), destinations, reservation(members, Reservation.Cause.PREEMPTION, ledger.now()))) {
            return false;
        }
        carryOut(moves, members);
        destinations.forEach(ledger::reserve);
        return true;
    }

    /** The best domain at each level below the required one, narrowest first. */
    private static List<Domain> closerDomains(TopologySearch search, MoveTrial trial) {
        List<List<Domain>> tiers = search.tiers(search.required(), trial, true);
        return tiers.subList(0, tiers.size() - 1).stream()
                .flatMap(tier -> tier.stream().limit(1))
                .toList();
    }

    /** The trial had every task in place at once. In truth each starts by its reservation, whenever its room is free. */
    private boolean wouldAllStart(Set<Integer> moved, List<ActiveReservation> destinations, ActiveReservation ofUnit) {
        int mark = ledger.mark();
        moved.forEach(task -> ledger.terminate(task, Termination.VOLUNTARY));
        List<ActiveReservation> all =
                Stream.concat(destinations.stream(), Stream.of(ofUnit)).toList();
        all.forEach(ledger::reserve);
        boolean valid = all.stream().allMatch(reservation -> {
            int before = ledger.mark();
            ledger.unreserve(reservation);
            boolean holds = planner.staysValid(reservation);
            ledger.undoTo(before);
            return holds;
        });
        ledger.undoTo(mark);
        return valid;
    }

    private void carryOut(Map<Integer, MoveTrial.Move> moves, List<Placement> members) {
        Map<String, String> memberOn = new HashMap<>();
        members.forEach(member -> memberOn.putIfAbsent(member.node(), member.task()));
        moves.forEach((task, move) -> {
            String member = memberOn.getOrDefault(
                    ledger.nodes().name(move.from()), members.get(0).task());
            evictionTracker.move(
                    task, ledger.tasks().numberOf(member), ledger.nodes().name(move.to()));
            ledger.noteMove(task);
        });
        long start = ledger.now();
        for (Placement member : members) {
            start = Math.max(
                    start,
                    evictionTracker.lastDeadlineOf(ledger.tasksOn(ledger.nodes().numberOf(member.node()))));
        }
        ledger.reserve(reservation(members, Reservation.Cause.PREEMPTION, start));
    }

    private ActiveReservation reservation(List<Placement> placements, Reservation.Cause cause, long expected) {
        return ActiveReservation.fromNow(placements, cause, expected, ledger);
    }
}
