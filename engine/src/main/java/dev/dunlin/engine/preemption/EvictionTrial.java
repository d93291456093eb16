package dev.dunlin.engine.preemption;

import dev.dunlin.engine.feasibility.Domain;
import dev.dunlin.engine.feasibility.NodeFilter;
import dev.dunlin.engine.feasibility.PolicyFilters;
import dev.dunlin.engine.gangs.GangPlacer;
import dev.dunlin.engine.gangs.GangTrial;
import dev.dunlin.engine.ledger.Ledger;
import dev.dunlin.engine.placement.ExactSearch;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntList;
import it.unimi.dsi.fastutil.ints.IntOpenHashSet;
import it.unimi.dsi.fastutil.ints.IntSet;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.function.IntToLongFunction;

/** Finds victims and a node for each of a unit's tasks, in the domains that it is given. */
final class EvictionTrial implements GangTrial {
    /** How a gang's members are given their nodes. */
    enum Method {
        GREEDY,
        BACKTRACKING_WITHIN_BUDGETS,
        BACKTRACKING
    }

    private final Ledger ledger;
    private final PolicyFilters filters;
    private final GangPlacer gangs;
    private final CandidateNodeFinder finder;
    private final PreemptionRules rules;
    private final VictimStack victims;
    private final BitSet own;
    private final Int2ObjectOpenHashMap<VictimBounds> boundsByTask = new Int2ObjectOpenHashMap<>();
    private final List<PreemptionPlan.Member> members = new ArrayList<>();
    private Method method = Method.GREEDY;

    EvictionTrial(
            Ledger ledger,
            PolicyFilters filters,
            GangPlacer gangs,
            CandidateNodeFinder finder,
            PreemptionRules rules,
            VictimStack victims) {
        this.ledger = ledger;
        this.filters = filters;
        this.gangs = gangs;
        this.finder = finder;
        this.rules = rules;
        this.victims = victims;
        finder.preemptibleBy(rules);
        own = finder.withFurtherTargets(rules);
    }

    void use(Method newMethod) {
        method = newMethod;
    }

    List<PreemptionPlan.Member> members() {
        return members;
    }

    @Override
    public IntToLongFunction slotsFor(int task) {
        finder.countBounds(filters.base(task).eligible().size());
        return boundsOf(task)::slots;
    }

    @Override
    public double price(int task, long count, Domain domain) {
        finder.countBounds(domain.nodes().size());
        return boundsOf(task).price(count, domain.nodes().and(filters.base(task).eligible()));
    }

    @Override
    public boolean place(List<Part> parts) {
        return (method == Method.GREEDY || parts.size() == 1) ? placeGreedily(parts) : placeByBacktracking(parts);
    }

    @Override
    public Runnable checkpoint() {
        int mark = ledger.mark();
        int depth = victims.depth();
        int placed = members.size();
        return () -> {
            victims.popTo(depth);
            ledger.undoTo(mark);
            members.subList(placed, members.size()).clear();
        };
    }

    /** Nobody is evicted only to bring the members closer together. */
    @Override
    public boolean keepsClose() {
        return false;
    }

    private VictimBounds boundsOf(int task) {
        return boundsByTask.computeIfAbsent(task, unused -> finder.bounds(filters.base(task), rules, own));
    }

    /** The parts with the fewest nodes go first, and among those the largest. One that is stuck is tried again after the rest. */
    private boolean placeGreedily(List<Part> unordered) {
        List<Part> parts = new ArrayList<>(unordered);
        parts.sort(Comparator.comparingDouble(part -> gangs.freedom(part.base())));
        int[] placed = new int[parts.size()];
        int goal = members.size()
                + parts.stream().mapToInt(part -> part.tasks().size()).sum();
        int before;
        do {
            before = members.size();
            for (int index = 0; index < parts.size(); index++) {
                IntList tasks = parts.get(index).tasks();
                placed[index] += placed[index] == tasks.size()
                        ? 0
                        : placeSome(
                                tasks.subList(placed[index], tasks.size()),
                                parts.get(index).base());
            }
        } while (members.size() > before && members.size() < goal);
        return members.size() == goal;
    }

    private int placeSome(IntList tasks, NodeFilter base) {
        NodeFilter filter = filters.soon(tasks.getInt(0), base);
        IntArrayList changed = new IntArrayList();
        CandidateQueue queue =
                new CandidateQueue(ledger, victims, filter, finder, finder.bounds(filter, rules, own), 0);
        for (int placed = 0; placed < tasks.size(); placed++) {
            NodeVictimSelector.Candidate candidate = queue.best(changed, tasks.size() - placed);
            if (candidate == null) {
                return placed;
            }
            changed.addAll(place(tasks.getInt(placed), filter, candidate));
        }
        return tasks.size();
    }

    /** Finds the members' nodes as if every lawful victim had gone, and then takes only the victims that each needs. */
    private boolean placeByBacktracking(List<Part> parts) {
        List<NodeFilter> partFilters = parts.stream()
                .map(part -> filters.soon(part.tasks().getInt(0), part.base()))
                .toList();
        Runnable undo = checkpoint();
        List<ExactSearch.Assignment> assignments = finder.clearAll(
                        partFilters, rules, own, victims, method == Method.BACKTRACKING)
                ? ExactSearch.find(ledger, parts.stream().map(Part::tasks).toList(), partFilters, ledger.now())
                : List.of();
        undo.run();
        for (ExactSearch.Assignment assignment : assignments) {
            NodeVictimSelector.Candidate candidate =
                    NodeVictimSelector.of(ledger, victims, assignment.filter(), assignment.node(), 1);
            if (candidate == null) {
                return false;
            }
            place(assignment.task(), assignment.filter(), candidate);
        }
        return !assignments.isEmpty();
    }

    /** Returns the nodes that this has changed. */
    private IntSet place(int task, NodeFilter filter, NodeVictimSelector.Candidate candidate) {
        int known = victims.all().size();
        int displaced = victims.displaced().size();
        NodeVictimSelector.liftTerminating(ledger, filter, candidate.node());
        victims.contendFor(candidate.lacking());
        victims.pushAll(candidate.targets());
        ledger.place(task, candidate.node(), filter.chooseVolumes(candidate.node()));
        members.add(new PreemptionPlan.Member(task, filter, candidate.node()));
        IntSet changed = new IntOpenHashSet();
        changed.add(candidate.node());
        victims.all().subList(known, victims.all().size()).forEach(victim -> changed.add(victim.node()));
        victims.displaced()
                .subList(displaced, victims.displaced().size())
                .forEach(other -> other.reservation()
                        .slots()
                        .forEach(slot -> changed.add(ledger.nodes().numberOf(slot.node()))));
        changed.forEach(own::set);
        return changed;
    }
}
