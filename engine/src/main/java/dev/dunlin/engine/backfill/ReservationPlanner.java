package dev.dunlin.engine.backfill;

import dev.dunlin.engine.cluster.Reservation;
import dev.dunlin.engine.feasibility.Domain;
import dev.dunlin.engine.feasibility.NodeAvailability;
import dev.dunlin.engine.feasibility.NodeFilter;
import dev.dunlin.engine.feasibility.PolicyFilters;
import dev.dunlin.engine.gangs.GangPlacer;
import dev.dunlin.engine.gangs.RequiredDomains;
import dev.dunlin.engine.gangs.SchedulingUnit;
import dev.dunlin.engine.gangs.SlotCounts;
import dev.dunlin.engine.gangs.TopologySearch;
import dev.dunlin.engine.ledger.ActiveReservation;
import dev.dunlin.engine.ledger.Ledger;
import dev.dunlin.engine.ledger.Millis;
import dev.dunlin.engine.ledger.NodeTable;
import dev.dunlin.engine.ledger.ResolvedRequest;
import dev.dunlin.engine.queues.QueueLimits;
import it.unimi.dsi.fastutil.doubles.DoubleArrayList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongFunction;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Finds where and when a blocked unit could start. Arithmetic on the nodes' availability proposes a time, and a trial
 * in the ledger, with the tasks that will have ended lifted off, puts it to the {@link NodeFilter}.
 *
 * <p>An <em>optimistic</em> plan takes tasks with no known end to be gone. Its start is then only the earliest
 * possible.
 */
public final class ReservationPlanner {
    private enum Outcome {
        FITS,
        LACKS_ROOM,
        BREAKS_A_RULE
    }

    private final Ledger ledger;
    private final PolicyFilters filters;
    private final NodeAvailability availability;
    private final GangPlacer gangs;

    public ReservationPlanner(Ledger ledger, PolicyFilters filters, GangPlacer gangs) {
        this.ledger = ledger;
        this.filters = filters;
        this.gangs = gangs;
        availability = filters.availability();
    }

    /** Whether a reservation that has been given up would still let its tasks start when it says. */
    public boolean isStillValid(ActiveReservation reservation) {
        // Taking off only the tasks of its own nodes costs less, and is mostly enough.
        Outcome nearby = replay(reservation, false);
        return (nearby == Outcome.BREAKS_A_RULE ? replay(reservation, true) : nearby) == Outcome.FITS;
    }

    /** Whether it is valid both now and once the terminating tasks on other nodes have gone, which may skew a spread. */
    public boolean staysValid(ActiveReservation reservation) {
        return isStillValid(reservation)
                && (reservation.slots().stream()
                                .noneMatch(slot -> filters.base(slot.task()).dependsOnOtherNodes())
                        || replay(reservation, true) == Outcome.FITS);
    }

    private Outcome replay(ActiveReservation reservation, boolean clearsAll) {
        boolean due = reservation.start() <= ledger.now();
        // A blocker that has overrun is expected to end any moment.
        long time = !due ? reservation.start() : reservation.isPromised() ? ledger.now() : ledger.now() + 1;
        PolicyFilters.Window window = new PolicyFilters.Window(
                time, QueueLimits.Moment.LATER.forReservation(reservation), due ? reservation : null);
        RequiredDomains domains = gangs.domainsOf(reservation.job());
        int mark = ledger.mark();
        FutureState future = new FutureState(ledger, availability, time, !reservation.isTimed());
        reservation.slots().forEach(slot -> future.clear(ledger.nodes().numberOf(slot.node())));
        if (clearsAll) {
            reservation.slots().stream()
                    .map(slot -> filters.base(slot.task()))
                    .distinct()
                    .forEach(future::clearFor);
        }

        Outcome outcome = Outcome.FITS;
        for (int index = 0; index < reservation.slots().size() && outcome == Outcome.FITS; index++) {
            ActiveReservation.Slot slot = reservation.slots().get(index);
            int node = ledger.nodes().numberOf(slot.node());
            NodeFilter base = filters.base(slot.task(), domains.settle(slot.task(), node));
            if (!future.tryOn(node, slot.task(), filters.during(window, slot.task(), base))) {
                boolean byRule = base.dependsOnOtherNodes() && base.hasRoom(node) && !base.passesChecks(node);
                outcome = byRule ? Outcome.BREAKS_A_RULE : Outcome.LACKS_ROOM;
            }
        }
        ledger.undoTo(mark);
        return outcome;
    }

    /** Whether the unit could start if every task ended that can be expected to. */
    boolean couldEverStart(SchedulingUnit unit) {
        NodeFilter base = filters.base(unit.first());
        NodeFilter filter = filters.soon(unit.first(), base);
        boolean plain = unit.parts().size() == 1
                && !unit.job().requiresTopology()
                && base.checks().isEmpty()
                && filter.dynamicFilters().size() == 1
                && ledger.reservations().isEmpty();
        if (!plain) {
            return plan(unit, Reservation.Cause.TURN, true) != null;
        }
        long[] slots = {0};
        return base.eligible().find(node -> {
                    List<NodeAvailability.Step> steps = availability.steps(base, node, true);
                    slots[0] += base.isLargeEnough(node)
                            ? steps.get(steps.size() - 1).slots()
                            : 0;
                    return slots[0] >= unit.size();
                })
                != NodeTable.NONE;
    }

    /** The best reservation for the unit, which is not yet in the ledger; null if it could not start at any time. */
    @Nullable
    ActiveReservation plan(SchedulingUnit unit, Reservation.Cause cause, boolean optimistic) {
        record Prospect(
                Domain domain, Map<SlotCounts.Kind, FreeIntervals> intervals, long earliest, double shortfall) {}
        TopologySearch search = gangs.searchFor(unit);
        Map<List<Object>, FreeIntervals> known = new HashMap<>();
        List<Prospect> prospects = new ArrayList<>();
        for (Domain domain : search.required()) {
            Map<SlotCounts.Kind, FreeIntervals> intervals = new LinkedHashMap<>();
            double shortfall = 0;
            for (SlotCounts.Kind kind : search.counts().kinds()) {
                NodeFilter base = filters.base(kind.task());
                Domain own = search.domainOf(kind.task(), domain);
                long duration = optimistic ? Millis.NEVER : ledger.tasks().duration(kind.task());
                intervals.put(
                        kind,
                        known.computeIfAbsent(
                                List.of(kind, own),
                                unused -> new FreeIntervals(
                                        availability, base, own.nodes(), duration, kind.count(), optimistic)));
                shortfall += optimistic && search.required().size() > 1 ? leastShortfall(base, own, kind.count()) : 0;
            }
            prospects.add(new Prospect(
                    domain, intervals, earliest(List.copyOf(intervals.values()), ledger.now()), shortfall));
        }
        prospects.sort(Comparator.comparingLong(Prospect::earliest).thenComparingDouble(Prospect::shortfall));
        ActiveReservation best = null;
        int planned = 0;
        for (Prospect prospect : prospects) {
            if (prospect.earliest() == Millis.NEVER
                    || planned == ledger.tuning().reservations().mostDomainsPlanned()
                    || (best != null && !optimistic && best.start() <= prospect.earliest())) {
                break;
            }
            ActiveReservation reservation = earliestFrom(
                    prospect.earliest(),
                    time -> attempt(search, prospect.domain(), prospect.intervals(), time, cause, optimistic));
            planned += reservation == null ? 0 : 1;
            if (reservation != null && (best == null || isBetter(reservation, best))) {
                best = reservation;
            }
        }
        return best;
    }

    /** What the nodes of a domain that lack least now lack for so many tasks, at one task for each. */
    private double leastShortfall(NodeFilter base, Domain domain, int tasks) {
        DoubleArrayList lacks = new DoubleArrayList();
        base.eligible()
                .and(domain.nodes())
                .forEach(node -> lacks.add(ReservationTrial.shortfall(ledger, node, base.request(), 1)));
        return lacks.doubleStream().sorted().limit(tasks).sum();
    }

    /** A known start beats an unknown one. Of two unknown ones, the better has less in its way. */
    boolean isBetter(ActiveReservation reservation, ActiveReservation other) {
        if (reservation.isTimed() != other.isTimed()) {
            return reservation.isTimed();
        }
        return reservation.isTimed() ? reservation.start() < other.start() : shortfall(reservation) < shortfall(other);
    }

    private @Nullable ActiveReservation earliestFrom(long start, LongFunction<@Nullable ActiveReservation> attempt) {
        ActiveReservation reservation = attempt.apply(start);
        if (reservation != null) {
            return reservation;
        }

        // The parts compete, or a rule between tasks is in the way. Later is mostly easier, so bisect.
        long[] ends = endsAfter(start);
        for (int low = 0, high = ends.length - 1; low <= high; ) {
            int middle = reservation == null ? high : (low + high) / 2;
            ActiveReservation later = attempt.apply(ends[middle]);
            if (later != null) {
                reservation = later;
                high = middle - 1;
            } else {
                low = middle + 1;
            }
        }
        return reservation;
    }

    private static long earliest(List<FreeIntervals> parts, long notBefore) {
        long time = notBefore;
        for (int agreed = 0, next = 0;
                agreed < parts.size() && time != Millis.NEVER;
                next = (next + 1) % parts.size()) {
            long earliest = parts.get(next).earliest(time);
            agreed = earliest == time ? agreed + 1 : 1;
            time = earliest;
        }
        return time;
    }

    private long[] endsAfter(long time) {
        LongStream ofTasks = Arrays.stream(ledger.tasks().all())
                .filter(task -> ledger.tasks().node(task) != NodeTable.NONE)
                .mapToLong(ledger::endOf);
        LongStream ofReservations = ledger.reservations().all().stream()
                .flatMap(reservation -> reservation.slots().stream())
                .mapToLong(availability::endOf);
        return LongStream.concat(ofTasks, ofReservations)
                .filter(end -> end > time && end != Millis.NEVER)
                .sorted()
                .distinct()
                .toArray();
    }

    private @Nullable ActiveReservation attempt(
            TopologySearch search,
            Domain domain,
            Map<SlotCounts.Kind, FreeIntervals> intervals,
            long time,
            Reservation.Cause cause,
            boolean optimistic) {
        int mark = ledger.mark();
        ReservationTrial trial = new ReservationTrial(ledger, filters, search.counts(), intervals, time, optimistic);
        boolean fits = search.place(List.of(domain), trial);
        ledger.undoTo(mark);
        return fits
                ? new ActiveReservation(
                        new Reservation(trial.placements(), cause, optimistic ? null : Millis.instant(time)),
                        time,
                        ledger)
                : null;
    }

    private double shortfall(ActiveReservation reservation) {
        record Use(String node, ResolvedRequest request) {}
        Map<Use, Long> counts = new LinkedHashMap<>();
        reservation
                .slots()
                .forEach(slot -> counts.merge(new Use(slot.node(), ledger.requestOf(slot.task())), 1L, Long::sum));
        return counts.entrySet().stream()
                .mapToDouble(use -> ReservationTrial.shortfall(
                        ledger,
                        ledger.nodes().numberOf(use.getKey().node()),
                        use.getKey().request(),
                        use.getValue()))
                .sorted()
                .sum();
    }
}
