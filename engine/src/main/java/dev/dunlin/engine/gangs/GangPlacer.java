package dev.dunlin.engine.gangs;

import static java.util.Objects.requireNonNull;

import dev.dunlin.engine.cluster.Job;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.feasibility.Domain;
import dev.dunlin.engine.feasibility.NodeFilter;
import dev.dunlin.engine.feasibility.PolicyFilters;
import dev.dunlin.engine.ledger.ActiveReservation;
import dev.dunlin.engine.ledger.JobEntry;
import dev.dunlin.engine.ledger.Ledger;
import dev.dunlin.engine.ledger.NodeTable;
import dev.dunlin.engine.ledger.PendingJobTasks;
import dev.dunlin.engine.placement.BatchPlacer;
import dev.dunlin.engine.placement.Dimensions;
import dev.dunlin.engine.placement.ShapeGroup;
import dev.dunlin.engine.placement.TentativePlacements;
import dev.dunlin.engine.queues.QueueLimits;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.IntToDoubleFunction;
import java.util.function.IntToLongFunction;

/** Chooses the members that a gang starts with, and starts it. */
public final class GangPlacer {
    /**
     * How far a unit got.
     *
     * @param next why one more of its tasks could not start
     */
    public record Shortfall<T>(int fitting, T next) {}

    private final Ledger ledger;
    private final List<String> levels;
    private final PolicyFilters filters;
    private final TentativePlacements tentative;
    private final BatchPlacer placer;
    private final RoomHolder holder;

    public GangPlacer(
            Ledger ledger,
            List<String> levels,
            PolicyFilters filters,
            TentativePlacements tentative,
            BatchPlacer placer) {
        this.levels = levels;
        this.ledger = ledger;
        this.filters = filters;
        this.tentative = tentative;
        this.placer = placer;
        holder = new RoomHolder(ledger, filters, tentative.dimensions());
    }

    public RoomHolder holder() {
        return holder;
    }

    /**
     * Holds room for up to so many more of a running gang's placeholders, in the gang's domain.
     *
     * @param own the nodes on which the room was the gang's just now
     */
    public void hold(JobEntry job, int count, List<String> own) {
        List<Integer> parts = holder.unheld(job).stream().limit(count).toList();
        IntArrayList placed = ledger.placedOf(job.number());
        if (!parts.isEmpty() && !placed.isEmpty()) {
            int anchor = ledger.tasks().node(placed.getInt(0));
            holder.hold(parts, domainsOf(job.number()).settle(parts.get(0), anchor), own);
        }
    }

    /** Whether a job's tasks cannot go in a batch with others. */
    public boolean isScheduledAlone(JobEntry job) {
        return job.missing() > 0 || hasTopology(job) || !job.expected().isEmpty();
    }

    /** Whether it is a gang whose members must or should share domains. */
    public boolean hasTopology(JobEntry job) {
        return job.requiresTopology()
                || !TopologySearch.preferredLevels(job, levels).isEmpty();
    }

    /**
     * The ways in which an open task could start. A gang offers its earliest members, and if it has others to spare,
     * its smallest as well. Each role gets its minimum first. It offers nothing while it has too few.
     */
    public List<SchedulingUnit> unitsFor(int task) {
        JobEntry job = ledger.jobOf(task);
        if (job.missing() <= 0) {
            return List.of(SchedulingUnit.of(ledger, IntArrayList.of(task)));
        }
        IntArrayList members = ledger.backlog().firstOpenOf(job.number(), job.missing());

        if (members.size() < job.missing() || !lackedRoles(job).isEmpty()) {
            return List.of();
        }
        if (members.size() == job.missing()) {
            return List.of(withExpected(job, members));
        }

        Map<NodeFilter, Double> sizes = new HashMap<>();
        IntToDoubleFunction size = member -> sizes.computeIfAbsent(filters.base(member), this::size);
        SchedulingUnit earliest =
                firstOf(members, job.missing(), member -> Double.isFinite(size.applyAsDouble(member)) ? 0 : 1);
        SchedulingUnit smallest = firstOf(members, job.missing(), size);
        return earliest.parts().equals(smallest.parts()) ? List.of(earliest) : List.of(earliest, smallest);
    }

    /** The roles of which a gang has too few members, running and waiting together, each with how many it has. */
    public Map<Job.Role, Integer> lackedRoles(JobEntry job) {
        Map<Job.Role, Integer> lacked = new LinkedHashMap<>();
        int lacking = 0;
        for (Job.Role role : requireNonNull(job.description().gang()).roles()) {
            int waiting = ledger.backlog().ofJob(job.number()).stream()
                    .filter(tasks -> tasks.open() > 0
                            && ledger.requestOf(ledger.backlog().firstOpen(tasks))
                                    .role()
                                    .equals(role.name()))
                    .mapToInt(PendingJobTasks::open)
                    .sum();
            if (waiting < job.missingIn(role)) {
                lacking += job.missingIn(role) - waiting;
                lacked.put(role, role.minimum() - job.missingIn(role) + waiting);
            }
        }
        return lacking > job.finished() ? lacked : Map.of();
    }

    /** Whether the unit is just what its gang lacks, or one task of a job that lacks nothing. */
    public boolean completes(SchedulingUnit unit) {
        JobEntry job = unit.job();
        Job.Gang gang = job.description().gang();
        int lacking = 0;
        for (Job.Role role : gang == null ? List.<Job.Role>of() : gang.roles()) {
            lacking += Math.max(
                    0,
                    job.missingIn(role)
                            - unit.parts().stream()
                                    .filter(part -> ledger.requestOf(part.getInt(0))
                                            .role()
                                            .equals(role.name()))
                                    .mapToInt(IntArrayList::size)
                                    .sum());
        }
        return unit.size() - unit.expected(ledger).size() == Math.max(1, job.missing()) && lacking <= job.finished();
    }

    public TopologySearch searchFor(SchedulingUnit unit) {
        return new TopologySearch(ledger, levels, filters, tentative.dimensions(), unit);
    }

    /** The domains that a job's running members have settled. */
    public RequiredDomains domainsOf(int job) {
        return new RequiredDomains(
                ledger, levels, filters.cluster(), ledger.jobs().get(job));
    }

    /** Places all of the unit's members and holds room for its placeholders, or changes nothing. */
    public boolean start(SchedulingUnit unit) {
        List<Integer> expected = unit.expected(ledger);
        if (expected.isEmpty()) {
            return place(unit);
        }
        // A placeholder never starts, so placing the whole unit only finds the members' nodes and the domain.
        int mark = ledger.mark();
        Runnable undo = tentative.checkpoint();
        if (!place(unit)) {
            return false;
        }
        Map<Integer, Integer> nodes = new LinkedHashMap<>();
        ledger.forEachPlacedSince(mark, task -> nodes.put(task, ledger.tasks().node(task)));
        undo.run();
        int anchor = requireNonNull(nodes.get(expected.get(0)));
        expected.forEach(nodes::remove);
        for (Map.Entry<Integer, Integer> member : nodes.entrySet()) {
            NodeFilter filter = filters.now(member.getKey(), filters.base(member.getKey()));
            if (!filter.hasRoom(member.getValue())) {
                // The packer had moved other work of this round, which the next round will not.
                undo.run();
                return false;
            }
            tentative.placeOn(member.getValue(), member.getKey(), filter);
        }
        Domain domain = domainsOf(unit.job().number()).settle(expected.get(0), anchor);
        if (holder.hold(expected, domain, List.of()) < expected.size()) {
            undo.run();
            return false;
        }
        return true;
    }

    private boolean place(SchedulingUnit unit) {
        for (IntArrayList part : unit.parts()) {
            if (filters.now(part.getInt(0), filters.base(part.getInt(0))).countSlots(part.size()) < part.size()) {
                return false;
            }
        }
        TopologySearch search = searchFor(unit);
        if (hasTopology(unit.job())) {
            if ((fitsOnPlainNodes(unit) && search.place(search.required(), trial(StartTrial.Nodes.PLAIN)))
                    || search.place(search.required(), trial(StartTrial.Nodes.MOST_PREFERRED))) {
                return true;
            }
            if (unit.all(task -> filters.base(task).preferenceScores().fixed().isEmpty())) {
                return placeInRoomiest(search);
            }
        }
        return search.place(search.required(), trial(StartTrial.Nodes.ANY)) || placeInRoomiest(search);
    }

    /** The last try for roles and slices. It is the one that {@link #shortfall} makes, so a unit that fails has a reason. */
    private boolean placeInRoomiest(TopologySearch search) {
        StartTrial trial = trial(StartTrial.Nodes.ANY);
        Runnable undo = trial.checkpoint();
        if (search.isNested()
                && search.seemsToFit(trial)
                && search.placeUpToFailure(trial).isEmpty()) {
            return true;
        }
        undo.run();
        return false;
    }

    /** Whether the unit could take nodes with scarce resources that it would not use, and seems to fit without them. */
    private boolean fitsOnPlainNodes(SchedulingUnit unit) {
        Dimensions dimensions = tentative.dimensions();
        StartTrial plain = trial(StartTrial.Nodes.PLAIN);
        return unit.parts().stream().map(part -> filters.base(part.getInt(0))).anyMatch(base -> {
                    double[] need = dimensions.of(base.request());
                    return dimensions.skipsScarce(need)
                            && base.eligible().find(node -> dimensions.hasUnusedScarce(need, node)) != NodeTable.NONE;
                })
                && unit.parts().stream().allMatch(part -> {
                    IntToLongFunction slots = plain.slotsFor(part.getInt(0));
                    long[] sum = {0};
                    filters.base(part.getInt(0))
                            .eligible()
                            .find(node -> (sum[0] += slots.applyAsLong(node)) >= part.size());
                    return sum[0] >= part.size();
                });
    }

    /** Places the tasks of a reservation that has been given up on its very nodes, or places none of them. */
    public boolean startOn(ActiveReservation reservation) {
        Runnable undo = tentative.checkpoint();
        PolicyFilters.Window window = new PolicyFilters.Window(
                ledger.now(),
                QueueLimits.Moment.NOW.forReservation(reservation),
                reservation.start() <= ledger.now() ? reservation : null);
        RequiredDomains domains = domainsOf(reservation.job());
        for (ActiveReservation.Slot slot : reservation.slots()) {
            int node = ledger.nodes().numberOf(slot.node());
            NodeFilter base = filters.base(slot.task(), domains.settle(slot.task(), node));
            if (!filters.during(window, slot.task(), base).allows(node)) {
                undo.run();
                return false;
            }
            if (ledger.tasks().is(slot.task(), Task.Mark.EXPECTED)) {
                ledger.reserve(holder.promise(slot.task(), slot.node()));
            } else {
                tentative.placeOn(node, slot.task(), filters.now(slot.task(), base));
            }
        }
        holder.merge(ledger.jobs().get(reservation.job()));
        return true;
    }

    /** Places what it can of the unit in its roomiest domain, asks about the first task left out, and undoes it all. */
    public <T> Optional<Shortfall<T>> shortfall(SchedulingUnit unit, BiFunction<Integer, NodeFilter, Optional<T>> why) {
        StartTrial trial = trial(StartTrial.Nodes.ANY);
        Runnable undo = trial.checkpoint();
        long before = tentative.placed();
        List<ShapeGroup> groups = searchFor(unit).placeUpToFailure(trial);
        int fitting = (int) (tentative.placed() - before);
        Optional<Shortfall<T>> shortfall = groups.stream()
                // A member that no node of the domain could ever take is more to blame than one that lacks room.
                .sorted(Comparator.comparing(group -> Double.isFinite(size(group.filter()))))
                .flatMap(group -> why.apply(group.task(group.placed()), group.filter()).stream())
                .findFirst()
                .map(next -> new Shortfall<>(fitting, next));
        undo.run();
        return shortfall;
    }

    /** Lower for tasks that should choose their nodes first: those with few to choose from, and then large ones. */
    public double freedom(NodeFilter base) {
        return base.eligible().size() + 1 / (1 + tentative.dimensions().shareOfCluster(base.request()));
    }

    private StartTrial trial(StartTrial.Nodes nodes) {
        return new StartTrial(ledger, filters, tentative, placer, nodes);
    }

    /** A task's share of the cluster; infinite if no node could hold it. */
    private double size(NodeFilter base) {
        return base.eligible().find(base::isLargeEnough) == NodeTable.NONE
                ? Double.POSITIVE_INFINITY
                : tentative.dimensions().shareOfCluster(base.request());
    }

    private SchedulingUnit firstOf(IntArrayList members, int count, IntToDoubleFunction key) {
        IntArrayList sorted = members.clone();
        sorted.sort((one, other) -> {
            int byKey = Double.compare(key.applyAsDouble(one), key.applyAsDouble(other));
            return byKey != 0 ? byKey : ledger.backlog().compare(one, other);
        });
        JobEntry job = ledger.jobOf(members.getInt(0));
        Map<String, Integer> lacking = new HashMap<>();
        requireNonNull(job.description().gang()).roles().forEach(role -> lacking.put(role.name(), job.missingIn(role)));
        IntArrayList chosen = new IntArrayList();
        IntArrayList others = new IntArrayList();
        sorted.forEach(member ->
                (lacking.merge(ledger.requestOf(member).role(), -1, Integer::sum) >= 0 ? chosen : others).add(member));
        chosen.addAll(others);
        chosen.size(count);
        return withExpected(job, chosen);
    }

    private SchedulingUnit withExpected(JobEntry job, IntArrayList members) {
        if (job.staying() == 0) {
            members.addAll(holder.unheld(job));
        }
        return SchedulingUnit.of(ledger, members);
    }
}
