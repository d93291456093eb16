package dev.dunlin.engine.round;

import dev.dunlin.engine.backfill.QuotaReservations;
import dev.dunlin.engine.backfill.ReservationMaker;
import dev.dunlin.engine.backfill.ReservationPlanner;
import dev.dunlin.engine.backfill.StarvationTimer;
import dev.dunlin.engine.cluster.BrokenGang;
import dev.dunlin.engine.cluster.Eviction;
import dev.dunlin.engine.cluster.InternalState;
import dev.dunlin.engine.cluster.Placement;
import dev.dunlin.engine.cluster.Stop;
import dev.dunlin.engine.consolidation.Consolidation;
import dev.dunlin.engine.feasibility.NodeFilterFactory;
import dev.dunlin.engine.feasibility.NodeSet;
import dev.dunlin.engine.feasibility.PolicyFilters;
import dev.dunlin.engine.gangs.GangPlacer;
import dev.dunlin.engine.gangs.SchedulingUnit;
import dev.dunlin.engine.health.LoadMeasurements;
import dev.dunlin.engine.health.NodeLoads;
import dev.dunlin.engine.ledger.EventApplier;
import dev.dunlin.engine.ledger.ExpectedTasks;
import dev.dunlin.engine.ledger.HeldParts;
import dev.dunlin.engine.ledger.JobEntry;
import dev.dunlin.engine.ledger.Ledger;
import dev.dunlin.engine.ledger.Millis;
import dev.dunlin.engine.ledger.ResolvedRequest;
import dev.dunlin.engine.ledger.TaskTable;
import dev.dunlin.engine.placement.BatchPlacer;
import dev.dunlin.engine.placement.TentativePlacements;
import dev.dunlin.engine.policy.LoadPolicy;
import dev.dunlin.engine.policy.Policy;
import dev.dunlin.engine.preemption.BrokenGangs;
import dev.dunlin.engine.preemption.EvictionTracker;
import dev.dunlin.engine.preemption.Preemption;
import dev.dunlin.engine.preemption.Reprieve;
import dev.dunlin.engine.queues.QueueLimits;
import dev.dunlin.engine.queues.QueueShares;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** One scheduling round. Start reading at {@link #run}, which lists its stages. */
public final class Round {
    /** What a round has decided, apart from the reservations, which stay in the ledger. */
    public record Outcome(
            List<Placement> placements, List<Eviction> evictions, List<Stop> stops, List<Placement> resumed) {}

    private final Ledger ledger;
    private final RoundContext context;
    private final @Nullable NodeLoads loads;
    private final StarvationTimer starvation;
    private final EvictionTracker evictionTracker;
    private final Replacements replacements;
    private final ExpectedRoom expectedRoom;
    private final BrokenGangs brokenGangs;
    private final Reprieve reprieve;
    private final Consolidation consolidation;
    private final LendingStage lending;
    private final List<Placement> resumed = new ArrayList<>();
    private final List<Stop> stops = new ArrayList<>();

    /** Whether victims were spared when no turn was left for a preemptor that this may have withdrawn. */
    private boolean sparedLate;

    private @Nullable RoundQueries queries;

    public Round(
            Ledger ledger,
            NodeFilterFactory filterFactory,
            QueueShares queues,
            List<String> silentNodes,
            LoadMeasurements measurements) {
        this.ledger = ledger;
        Policy policy = queues.tree().policy();
        LoadPolicy metering = policy.metering();
        loads = metering == null ? null : new NodeLoads(ledger, measurements, metering, ledger.now());
        starvation = new StarvationTimer(ledger, policy.timing());
        evictionTracker = new EvictionTracker(ledger, policy.timing());

        QueueLimits limits = new QueueLimits(queues);
        PolicyFilters filters = new PolicyFilters(ledger, filterFactory, queues, limits, silentNodes, loads);
        TentativePlacements tentative = new TentativePlacements(ledger, policy, filters, loads);
        BatchPlacer placer = new BatchPlacer(tentative);
        GangPlacer gangs = new GangPlacer(ledger, policy.topology(), filters, tentative, placer);
        ReservationPlanner planner = new ReservationPlanner(ledger, filters, gangs);
        ReservationMaker maker = new ReservationMaker(ledger, filters, planner, starvation, policy.backfill());
        Preemption preemption = new Preemption(ledger, queues, limits, filters, tentative, gangs, evictionTracker);
        expectedRoom = new ExpectedRoom(ledger, limits, filters, gangs);
        LentRoom lentRoom = new LentRoom(ledger, filters, policy.partitions().label());
        context = new RoundContext(
                ledger,
                queues,
                limits,
                filters,
                tentative,
                placer,
                gangs,
                preemption,
                maker,
                new QuotaReservations(ledger, queues.accounts(), filters.availability(), starvation, policy.backfill()),
                lentRoom,
                new UnitScheduler(ledger, limits, gangs, expectedRoom, lentRoom, preemption, planner, maker));

        replacements = new Replacements(ledger, limits, filters, gangs, planner, policy.timing());
        lending = new LendingStage(context, replacements);
        brokenGangs = new BrokenGangs(ledger, queues, evictionTracker);
        reprieve = new Reprieve(ledger, queues, limits, filters, gangs, planner, evictionTracker, preemption);
        consolidation = new Consolidation(
                ledger,
                filters,
                limits,
                context.quotaReservations(),
                tentative.dimensions(),
                placer,
                gangs,
                planner,
                evictionTracker);
    }

    /**
     * Runs the stages, once. Each sees the changes of those before it, so a new stage goes above {@code
     * scheduleBacklog} if it has the first call on room, and below it if it uses what is left.
     *
     * @param returned the tasks that lost nodes have come back with
     * @param owed from {@link ExpectedTasks#update}
     */
    public Outcome run(EventApplier applier, List<InternalState.Copy> returned, Map<Integer, HeldParts> owed) {
        resumeOrStop(returned, applier);
        evictionTracker.stopWaitingForSlowTerminations();
        expectedRoom.handOver(owed);
        lending.releaseHeldRoom();
        replacements.handOverLostRoom();
        brokenGangs.putFirstInTheirQueues();
        CarriedReservations carried = carryOverReservations();
        scheduleBacklog(carried);
        reserveForOvertakenTask();
        lending.offerIdleRoom();
        consolidate(applier, carried);
        spareLate();
        holdIdleRoom();
        stops.addAll(evictionTracker.issueStops());
        return commit(applier);
    }

    /** The round must have run, or must never run. */
    public RoundQueries queries() {
        if (queries == null) {
            queries = new RoundQueries(context);
        }
        return queries;
    }

    public List<BrokenGang> brokenGangs() {
        return brokenGangs.all();
    }

    /** When the passing of time alone could change a decision, which is now if work is left over, or {@link Millis#NEVER}. */
    public long nextDue() {
        long nextStart = ledger.reservations().nextStart(ledger.now() + 1);
        long nextStale = loads == null || ledger.backlog().classes().isEmpty() ? Millis.NEVER : loads.nextStale();
        return LongStream.of(
                        context.preemption().isCutShort() || sparedLate || lending.startedHead()
                                ? ledger.now()
                                : Millis.NEVER,
                        consolidation.nextDue(),
                        nextStart,
                        nextStale,
                        starvation.nextDue(),
                        evictionTracker.nextStop(),
                        ledger.backfilled().nextDue(),
                        replacements.nextExpiry(),
                        expectedRoom.nextExpiry(),
                        brokenGangs.nextStop())
                .min()
                .orElseThrow();
    }

    private void resumeOrStop(List<InternalState.Copy> returned, EventApplier applier) {
        for (InternalState.Copy copy : returned) {
            Placement placement = copy.placement();
            if (mayResume(placement)) {
                applier.resume(placement, Millis.of(copy.started()));
                resumed.add(placement);
            } else {
                stops.add(new Stop(placement.task(), placement.node(), Stop.Cause.REPLACED));
            }
        }
    }

    /** Whether a task that was requeued from a lost node can simply carry on there. A gang has moved on as a whole. */
    private boolean mayResume(Placement placement) {
        int task = ledger.tasks().numberOf(placement.task());
        if (task == TaskTable.NONE || ledger.placementOf(task) != null) {
            return false;
        }
        JobEntry job = ledger.jobOf(task);
        ResolvedRequest request = ledger.requestOf(task);
        PolicyFilters filters = context.filters();
        return job.description().gang() == null
                && job.assignment().refusal() == null
                && request.claims().isEmpty()
                && !ledger.devices().serves(request)
                && SchedulingUnit.of(ledger, IntArrayList.of(task)).obstacle(context.limits(), QueueLimits.Moment.NOW)
                        == null
                && filters.now(task, filters.base(task)).allows(ledger.nodes().numberOf(placement.node()));
    }

    /** Starts the preemptors whose room has come free, and lines up the other reservations of earlier rounds. */
    private CarriedReservations carryOverReservations() {
        ledger.readmit();
        context.lentRoom().findUnclaimed();
        context.unitScheduler().readStaleness();
        context.unitScheduler().startWaitingPreemptors();
        return new CarriedReservations(
                ledger, context.queues(), context.filters(), context.unitScheduler(), SchedulingPass.Mode.CONTEND);
    }

    /** Places, preempts and reserves in fair order, in as many passes as it takes for nothing more to change. */
    private void scheduleBacklog(CarriedReservations carried) {
        while (true) {
            boolean mayPlaceMore = new SchedulingPass(context, carried, SchedulingPass.Mode.CONTEND).run();
            boolean readmitted = ledger.readmit();
            if (!mayPlaceMore && !readmitted && !reviseDecisions()) {
                return;
            }
            ledger.readmit();
            context.reservationMaker().restart();
            context.quotaReservations().restart();
        }
    }

    /**
     * Makes the first of the changes that can be judged only once every turn is taken. Returns whether there was one.
     */
    private boolean reviseDecisions() {
        boolean revised = reprieve.grant()
                || reprieve.useSurplus()
                || brokenGangs.settleOverdue(lending::complete)
                || replacements.releaseNeedless();
        if (revised) {
            context.preemption().restart();
        }
        return revised;
    }

    /** Reserves room for the oldest starving task, if later work has just taken nodes that it could use. */
    private void reserveForOvertakenTask() {
        int overtaken = context.reservationMaker().overtaken();
        if (overtaken != TaskTable.NONE) {
            context.gangs().unitsFor(overtaken).stream()
                    .limit(1)
                    .filter(unit -> unit.obstacle(context.limits(), QueueLimits.Moment.LATER) == null)
                    .forEach(context.reservationMaker()::reserveForAge);
        }
    }

    /** Moves running tasks for those that would break a budget or still wait, and gives out the room that their reservations had held. */
    private void consolidate(EventApplier applier, CarriedReservations carried) {
        Policy policy = context.queues().tree().policy();
        if (!policy.consolidation()) {
            return;
        }
        // Without backfill the first blocked unit bars the very nodes that it needs.
        NodeSet barred = context.filters().bar(NodeSet.EMPTY);
        boolean moved = reprieve.keepBudgets(unit -> consolidation.makeRoom(unit, applier));
        moved |= consolidation.run(applier, policy.backfill() == Policy.Backfill.NONE);
        context.filters().bar(barred);
        if (moved) {
            boolean again = true;
            while (again) {
                again = new SchedulingPass(context, carried, SchedulingPass.Mode.IDLE_ONLY).run();
            }
            lending.offerIdleRoom();
        }
    }

    /** A move, or a task that has started on lent room, may meet the rule that a victim was to leave for. */
    private void spareLate() {
        sparedLate = (context.queues().tree().policy().consolidation()
                        || context.lentRoom().exists())
                && reprieve.grant();
    }

    /** Holds what nobody has taken for the gangs that have less than they expect. */
    private void holdIdleRoom() {
        expectedRoom.running().stream()
                .filter(job ->
                        context.quotaReservations().barring(job.expected().get(0)) == TaskTable.NONE)
                .forEach(expectedRoom::holdFreeRoom);
    }

    private Outcome commit(EventApplier applier) {
        boolean reservesForHeads = context.queues().tree().policy().backfill() == Policy.Backfill.HEAD;
        List<Placement> placements =
                ledger.commit(reservesForHeads && context.tentative().placed() > 0);
        replacements.spentPlaceholders().forEach(applier::end);
        return new Outcome(placements, evictionTracker.evictions(), stops, resumed);
    }
}
