package dev.dunlin.engine.consolidation;

import static java.util.Objects.requireNonNull;

import dev.dunlin.engine.cluster.Placement;
import dev.dunlin.engine.cluster.Resources;
import dev.dunlin.engine.feasibility.Domain;
import dev.dunlin.engine.feasibility.NodeFilter;
import dev.dunlin.engine.feasibility.PolicyFilters;
import dev.dunlin.engine.gangs.GangPlacer;
import dev.dunlin.engine.gangs.GangTrial;
import dev.dunlin.engine.ledger.Ledger;
import dev.dunlin.engine.ledger.NodeTable;
import dev.dunlin.engine.ledger.ResolvedRequest;
import dev.dunlin.engine.placement.BatchPlacer;
import dev.dunlin.engine.queues.QueueLimits;
import it.unimi.dsi.fastutil.doubles.DoubleArrayList;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntList;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Gives each of a unit's tasks the node on which moves lose least work, and each moved task another node. The caller undoes it all. */
final class MoveTrial implements GangTrial {
    /** Where a task ran, and where it is to run. */
    record Move(int from, int to) {}

    private final Ledger ledger;
    private final PolicyFilters filters;
    private final QueueLimits limits;
    private final BatchPlacer placer;
    private final GangPlacer gangs;
    private final MovableTasks movable;
    private final int mostMoves;

    /** By request and node, the choices as they were when first asked for. */
    private final Map<Resources, Int2ObjectOpenHashMap<List<MoveChoices.Choice>>> known = new HashMap<>();

    /** The nodes for which those no longer hold. */
    private final BitSet changed = new BitSet();

    private Map<Integer, Move> moves = new LinkedHashMap<>();
    private final List<Placement> members = new ArrayList<>();
    private int nodesExamined;

    MoveTrial(
            Ledger ledger,
            PolicyFilters filters,
            QueueLimits limits,
            BatchPlacer placer,
            GangPlacer gangs,
            MovableTasks movable,
            int mostMoves) {
        this.ledger = ledger;
        this.filters = filters;
        this.limits = limits;
        this.placer = placer;
        this.gangs = gangs;
        this.movable = movable;
        this.mostMoves = mostMoves;
    }

    /** By task, once every member is placed. A large task moved for a late member may let a small one stay after all. */
    Map<Integer, Move> neededMoves() {
        Map<Integer, Move> needed = new LinkedHashMap<>(moves);
        int start = ledger.mark();
        for (int task : moves.keySet().stream()
                .sorted(Comparator.<Integer>comparingDouble(movable::lostWork).reversed())
                .toList()) {
            int from = requireNonNull(moves.get(task)).from();
            int mark = ledger.mark();
            ledger.lift(task);
            if (filters.soon(task, filters.base(task)).allows(from)) {
                ledger.relocate(task, from);
                needed.remove(task);
            } else {
                ledger.undoTo(mark);
            }
        }
        ledger.undoTo(start);
        return needed;
    }

    List<Placement> members() {
        return members;
    }

    int nodesExamined() {
        return nodesExamined;
    }

    @Override
    public IntToLongFunction slotsFor(int task) {
        NodeFilter base = filters.base(task);
        ResolvedRequest request = base.request();
        return node -> {
            long slots = choices(base, node).isEmpty() ? 0 : base.isOnePerNode() ? 1 : Integer.MAX_VALUE;
            IntList tasks = slots > 1 ? movable.on(node) : IntList.of();
            for (int entry = 0; entry < request.requested() && slots > 1; entry++) {
                int column = request.column(entry);
                long room = ledger.nodes().column(column).freeSoon(node)
                        + tasks.intStream()
                                .mapToLong(other -> ledger.requestOf(other).amountIn(column))
                                .sum();
                slots = Math.min(slots, room / request.amount(entry));
            }
            return slots;
        };
    }

    @Override
    public double price(int task, long count, Domain domain) {
        NodeFilter base = filters.base(task);
        DoubleArrayList losses = new DoubleArrayList();
        base.eligible()
                .and(domain.nodes())
                .forEach(
                        node -> choices(base, node).stream().limit(1).forEach(choice -> losses.add(choice.lostWork())));
        return losses.doubleStream().sorted().limit(count).sum();
    }

    @Override
    public boolean place(List<Part> parts) {
        for (Part part : parts.stream()
                .sorted(Comparator.comparingDouble(one -> gangs.freedom(one.base())))
                .toList()) {
            NodeFilter filter = filters.soon(part.tasks().getInt(0), part.base());
            if (!part.tasks().intStream().allMatch(task -> place(task, filter))) {
                return false;
            }
        }
        return true;
    }

    @Override
    public Runnable checkpoint() {
        int mark = ledger.mark();
        int placed = members.size();
        Map<Integer, Move> before = new LinkedHashMap<>(moves);
        return () -> {
            ledger.undoTo(mark);
            members.subList(placed, members.size()).clear();
            moves = new LinkedHashMap<>(before);
        };
    }

    /** Nothing is moved only to bring the members closer together. */
    @Override
    public boolean keepsClose() {
        return false;
    }

    private boolean place(int task, NodeFilter filter) {
        List<MoveChoices.Choice> all = new ArrayList<>();
        filter.eligible().forEach(node -> all.addAll(choices(filter, node)));
        all.sort(Comparator.comparingDouble(MoveChoices.Choice::lostWork));
        int tries = ledger.tuning().consolidation().triesPerTask();
        for (int index = 0; index < all.size() && tries > 0; index++) {
            if (!isAllowed(all.get(index).tasks())) {
                continue;
            }

            Runnable undo = checkpoint();
            IntArrayList lifted = clear(all.get(index), filter);
            if (lifted != null) {
                tries--;
                int node = all.get(index).node();
                ledger.place(task, node, filter.chooseVolumes(node));
                members.add(Placement.of(ledger.tasks().id(task), ledger.nodes().name(node)));
                changed.set(node);
                if (lifted.intStream().allMatch(other -> relocate(other, node)) && isAllowed(IntList.of())) {
                    return true;
                }
            }
            undo.run();
        }
        return false;
    }

    /**
     * Lifts the chosen tasks, and any more that a rule or a shared device needs gone. Returns them, largest first, or
     * null if the node is still of no use.
     */
    private @Nullable IntArrayList clear(MoveChoices.Choice choice, NodeFilter filter) {
        int node = choice.node();
        ledger.tasksOn(node).intStream().filter(ledger.tasks()::isTerminating).forEach(ledger::lift);
        ledger.liftLeavingDevices(node);
        IntArrayList lifted = new IntArrayList(choice.tasks());
        IntArrayList others = movable.on(node);
        others.removeAll(lifted);
        lifted.forEach(ledger::lift);
        while (!filter.allows(node)) {
            if (others.isEmpty()) {
                return null;
            }
            lifted.add(others.removeInt(0));
            ledger.lift(lifted.topInt());
        }
        for (int index = lifted.size() - 1; index >= 0; index--) {
            int mark = ledger.mark();
            ledger.relocate(lifted.getInt(index), node);
            if (filter.allows(node)) {
                lifted.removeInt(index);
            } else {
                ledger.undoTo(mark);
            }
        }
        lifted.sort(
                (one, other) -> Double.compare(gangs.freedom(filters.base(one)), gangs.freedom(filters.base(other))));
        return lifted;
    }

    /** A task that an earlier member had moved here moves once all the same, or not at all if it can go back. */
    private boolean relocate(int task, int liftedFrom) {
        Move earlier = moves.get(task);
        int from = earlier == null ? liftedFrom : earlier.from();
        NodeFilter filter = filters.soon(task, filters.base(task));
        int to = filter.allows(from) ? from : placer.bestNode(task, filter);
        if (to == NodeTable.NONE
                || limits.check(
                                ledger.tasks().job(task),
                                ledger.requestOf(task).charge(),
                                null,
                                0,
                                QueueLimits.Moment.LATER)
                        != null) {
            return false;
        }
        ledger.relocate(task, to);
        changed.set(to);
        moves.compute(task, (unused, old) -> to == from ? null : new Move(from, to));
        return true;
    }

    /** Whether the moves so far, with some more, are worth their loss and within the rate and every disruption budget. */
    private boolean isAllowed(IntList more) {
        int[] all = IntStream.concat(
                        moves.keySet().stream().mapToInt(task -> task),
                        more.intStream().filter(task -> !moves.containsKey(task)))
                .toArray();
        Map<String, Integer> spent = new HashMap<>();
        for (int task : all) {
            ledger.tasks().description(task).budgets().forEach(budget -> spent.merge(budget, 1, Integer::sum));
        }
        return all.length <= mostMoves
                && movable.areWorthMoving(IntList.of(all))
                && spent.entrySet().stream()
                        .allMatch(budget -> ledger.budgets().allows(budget.getKey(), budget.getValue()));
    }

    private List<MoveChoices.Choice> choices(NodeFilter filter, int node) {
        if (!filter.isLargeEnough(node)) {
            return List.of();
        }
        return changed.get(node)
                ? find(filter, node)
                : known.computeIfAbsent(filter.shape().request(), unused -> new Int2ObjectOpenHashMap<>())
                        .computeIfAbsent(node, unused -> find(filter, node));
    }

    private List<MoveChoices.Choice> find(NodeFilter filter, int node) {
        nodesExamined++;
        return MoveChoices.on(
                node,
                ledger,
                filter.request(),
                movable.on(node),
                task -> moves.containsKey(task) ? 0 : movable.lostWork(task));
    }
}
