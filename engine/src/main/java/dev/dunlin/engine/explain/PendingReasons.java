package dev.dunlin.engine.explain;

import static java.util.Objects.requireNonNull;

import dev.dunlin.engine.backfill.QuotaReservations;
import dev.dunlin.engine.backfill.ReservationMaker;
import dev.dunlin.engine.cluster.Amounts;
import dev.dunlin.engine.cluster.Job;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.feasibility.NodeFilter;
import dev.dunlin.engine.feasibility.PolicyFilters;
import dev.dunlin.engine.gangs.GangPlacer;
import dev.dunlin.engine.gangs.SchedulingUnit;
import dev.dunlin.engine.ledger.ActiveReservation;
import dev.dunlin.engine.ledger.Backlog;
import dev.dunlin.engine.ledger.JobEntry;
import dev.dunlin.engine.ledger.LedgerView;
import dev.dunlin.engine.ledger.PendingClass;
import dev.dunlin.engine.ledger.PendingJobTasks;
import dev.dunlin.engine.ledger.ResolvedRequest;
import dev.dunlin.engine.ledger.ResourceColumn;
import dev.dunlin.engine.ledger.TaskTable;
import dev.dunlin.engine.queues.QueueLimits;
import dev.dunlin.engine.queues.QueueShares;
import dev.dunlin.engine.reasons.Reason;
import dev.dunlin.engine.reasons.Refusal;
import dev.dunlin.engine.reasons.Waiting;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.IntFunction;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/** Says why a task waits, for as long as the ledger does not change. What no change of load could cure comes first. */
public final class PendingReasons {
    /** Why one member of a gang finds no node. */
    private record Failure(int task, Reason reason) {}

    private final LedgerView ledger;
    private final QueueShares queues;
    private final QueueLimits limits;
    private final PolicyFilters filters;
    private final GangPlacer gangs;
    private final ReservationMaker reservationMaker;
    private final QuotaReservations quotaReservations;
    private final Map<NodeFilter, Optional<Reason>> byFilter = new HashMap<>();
    private final Map<ActiveReservation, Reason> byReservation = new HashMap<>();

    /** By filter, how far a gang of one shape got. Every gang that needs more slots than that fails alike. */
    private final Map<NodeFilter, GangPlacer.Shortfall<Failure>> filled = new HashMap<>();

    public PendingReasons(
            LedgerView ledger,
            QueueShares queues,
            QueueLimits limits,
            PolicyFilters filters,
            GangPlacer gangs,
            ReservationMaker reservationMaker,
            QuotaReservations quotaReservations) {
        this.ledger = ledger;
        this.queues = queues;
        this.limits = limits;
        this.filters = filters;
        this.gangs = gangs;
        this.reservationMaker = reservationMaker;
        this.quotaReservations = quotaReservations;
    }

    /** One entry for each reservation and each pending class. */
    public List<Waiting> summary() {
        List<Waiting> waiting = new ArrayList<>();
        for (ActiveReservation reservation : ledger.reservations().all()) {
            long tasks = reservation.slots().stream()
                    .filter(slot -> !ledger.tasks().is(slot.task(), Task.Mark.EXPECTED))
                    .count();
            if (tasks > 0) {
                waiting.add(waiting(reservation.firstTask(), (int) tasks, reserved(reservation)));
            }
        }
        for (PendingClass pendingClass : ledger.backlog().classes()) {
            int first = ledger.backlog().earliest(pendingClass);
            of(first).ifPresent(reason -> waiting.add(waiting(first, pendingClass.open(), reason)));
        }
        return waiting;
    }

    /** The reason of each waiting task that has one, by task id. */
    public Map<String, Reason> all() {
        Map<String, Reason> reasons = new LinkedHashMap<>();
        Backlog backlog = ledger.backlog();
        for (ActiveReservation reservation : ledger.reservations().all()) {
            Reason reason = reserved(reservation);
            reservation.slots().forEach(slot -> reasons.put(ledger.tasks().id(slot.task()), reason));
        }
        for (JobEntry job : ledger.jobs().all()) {
            List<PendingJobTasks> pending = backlog.ofJob(job.number());
            pending.sort((one, other) -> backlog.compare(backlog.firstOpen(one), backlog.firstOpen(other)));
            for (PendingJobTasks jobTasks : pending) {
                of(backlog.firstOpen(jobTasks)).ifPresent(reason -> {
                    for (int task = backlog.firstOpen(jobTasks);
                            task != TaskTable.NONE;
                            task = backlog.nextOpen(task)) {
                        reasons.put(ledger.tasks().id(task), reason);
                    }
                });
            }
        }
        return reasons;
    }

    /** Why a waiting task waits. Empty if it could start now. */
    public Optional<Reason> of(int task) {
        JobEntry job = ledger.jobOf(task);
        ActiveReservation reservation =
                job.missing() > 0 && ledger.reservations().of(task) == null
                        ? ledger.reservations().ofJob(job.number())
                        : ledger.reservations().of(task);
        if (reservation != null) {
            return Optional.of(reserved(reservation));
        }
        Optional<Reason> own =
                byFilter.computeIfAbsent(filterOf(task), filter -> FilterDiagnosis.explain(filter, ledger));
        if (job.assignment().refusal() != null) {
            return Optional.of(job.assignment().refusal());
        }
        if (own.isPresent() && !(own.get() instanceof Reason.NoRoom || own.get() instanceof Reason.Conflict)) {
            return own;
        }
        List<SchedulingUnit> units = gangs.unitsFor(task);
        if (units.isEmpty()) {
            for (Map.Entry<Job.Role, Integer> role : gangs.lackedRoles(job).entrySet()) {
                return Optional.of(new Reason.GangIncomplete(
                        role.getValue(), role.getKey().minimum(), role.getKey().name()));
            }
            int minimum = requireNonNull(job.description().gang()).minimum();
            int waiting = ledger.backlog().ofJob(job.number()).stream()
                    .mapToInt(PendingJobTasks::open)
                    .sum();
            return Optional.of(new Reason.GangIncomplete(minimum - job.missing() + waiting, minimum));
        }
        SchedulingUnit unit = units.get(0);
        QueueLimits.Obstacle obstacle = unit.obstacle(limits, QueueLimits.Moment.FOR_A_REASON);
        if (obstacle != null) {
            return Optional.of(obstacle.reason());
        }
        Optional<Reason> reason = gangs.isScheduledAlone(job)
                ? ofGang(unit)
                : own.map(found -> withHolder(filterOf(task), withLimit(task, filterOf(task), found)));
        return reason.or(() -> unit.parts().stream()
                .flatMap(part -> behindReason(part.getInt(0)).stream())
                .findFirst());
    }

    private Reason reserved(ActiveReservation reservation) {
        return byReservation.computeIfAbsent(
                reservation, unused -> new Reason.Reserved(reservation.description(), lacking(reservation)));
    }

    private List<String> lacking(ActiveReservation reservation) {
        record Place(int node, int column) {}
        Map<Place, Long> needed = new HashMap<>();
        Set<String> lacking = new TreeSet<>();
        for (ActiveReservation.Slot slot : reservation.slots()) {
            int node = ledger.nodes().numberOf(slot.node());
            ResolvedRequest request = slot.request();
            for (int entry = 0; entry < request.requested(); entry++) {
                ResourceColumn column = ledger.nodes().column(request.column(entry));
                if (needed.merge(new Place(node, request.column(entry)), request.amount(entry), Amounts::sum)
                        > column.free(node)) {
                    lacking.add(column.resource());
                }
            }
        }
        return List.copyOf(lacking);
    }

    private Optional<Reason> ofGang(SchedulingUnit unit) {
        NodeFilter filter = filterOf(unit.first());
        boolean uniform = unit.parts().size() == 1
                && !unit.job().requiresTopology()
                && filter.checks().isEmpty();
        GangPlacer.Shortfall<Failure> known = uniform ? filled.get(filter) : null;
        Optional<GangPlacer.Shortfall<Failure>> shortfall = known != null && known.fitting() < unit.size()
                ? Optional.of(known)
                : gangs.shortfall(
                        unit,
                        (task, next) -> FilterDiagnosis.explain(next, ledger)
                                .map(found -> new Failure(task, withHolder(next, withLimit(task, next, found)))));
        if (uniform) {
            shortfall.ifPresent(found -> filled.put(filter, found));
        }
        return shortfall.map(found -> {
            Reason next = found.next().reason();
            List<Integer> expected = unit.expected(ledger);
            int members = unit.size() - expected.size();
            boolean named =
                    unit.parts().size() > 1 && !expected.contains(found.next().task());
            return unit.job().missing() <= 0 || next instanceof Reason.OverLimit
                    ? next
                    : new Reason.GangBlocked(
                            Math.min(found.fitting(), members),
                            members,
                            unit.job().topologyKey(),
                            next,
                            named ? ledger.tasks().id(found.next().task()) : null,
                            expected.isEmpty()
                                    ? null
                                    : ledger.requestOf(expected.get(0))
                                            .shape()
                                            .request()
                                            .times(expected.size()),
                            gangs.domainsOf(unit.job().number())
                                    .describeOwn(found.next().task()));
        });
    }

    /** Where a partition's limit alone keeps the task off a node, that limit is the reason. */
    private Reason withLimit(int task, NodeFilter filter, Reason reason) {
        if (reason.refusals().stream().noneMatch(Refusal.PartitionLimit.class::isInstance)) {
            return reason;
        }
        IntFunction<QueueLimits.@Nullable Obstacle> obstacleOn = node -> limits.checkIn(
                requireNonNull(queues.accounts().partitionOf(node)),
                ledger.tasks().job(task),
                filter.request().charge(),
                QueueLimits.Moment.NOW);
        int node = filter.withDynamicFilters(List.of()).allowed().find(allowed -> obstacleOn.apply(allowed) != null);
        return requireNonNull(obstacleOn.apply(node)).reason();
    }

    private Reason withHolder(NodeFilter filter, Reason reason) {
        if (reason.refusals().stream().noneMatch(Refusal.RoomHeld.class::isInstance)) {
            return reason;
        }
        NodeFilter ungated = filter.withDynamicFilters(List.of());
        for (ActiveReservation reservation : ledger.reservations().all()) {
            for (ActiveReservation.Slot slot : reservation.slots()) {
                if (ungated.allows(ledger.nodes().numberOf(slot.node()))) {
                    return new Reason.RoomHeld(
                            reason.refusals(),
                            ledger.tasks().id(slot.task()),
                            reservation.description().start());
                }
            }
        }
        // A task with a reservation on another node of its domain repels this one.
        return reason;
    }

    private Optional<Reason> behindReason(int task) {
        int limited = quotaReservations.barring(task);
        NodeFilter filter = filterOf(task);
        // A member may be allowed on a node only once the rest of its gang is placed.
        IntPredicate usable = ledger.jobOf(task).missing() > 1
                ? node -> filter.eligible().contains(node) && filter.isPromising(node)
                : filter::allows;
        int ahead = limited != TaskTable.NONE ? limited : reservationMaker.barring(usable);
        return ahead == TaskTable.NONE
                ? Optional.empty()
                : Optional.of(new Reason.Behind(ledger.tasks().id(ahead)));
    }

    private NodeFilter filterOf(int task) {
        return filters.now(task, filters.base(task));
    }

    private Waiting waiting(int first, int tasks, Reason reason) {
        return new Waiting(
                ledger.tasks().id(first), tasks, ledger.requestOf(first).shape(), reason);
    }
}
