package dev.dunlin.engine.gangs;

import dev.dunlin.engine.cluster.Job;
import dev.dunlin.engine.feasibility.Domain;
import dev.dunlin.engine.feasibility.PolicyFilters;
import dev.dunlin.engine.ledger.JobEntry;
import dev.dunlin.engine.ledger.LedgerView;
import dev.dunlin.engine.placement.Dimensions;
import dev.dunlin.engine.placement.ShapeGroup;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Chooses the domains of one unit, for starting, preempting, moving and reserving alike. Counts of slots propose the
 * domains, and a {@link GangTrial} puts each to the exact test.
 *
 * <p>The unit takes the narrowest level at which one domain holds it, and there the domain in which it spans the fewest
 * racks, or else the tightest. Inside that, each role and slice takes a domain of its own. The other members fill the
 * roomiest racks first, and the last of them take the tightest that holds them.
 */
public final class TopologySearch {
    private record Group(RequiredDomains.Scope scope, List<IntArrayList> parts) {}

    private final LedgerView ledger;
    private final PolicyFilters filters;
    private final SchedulingUnit unit;
    private final RequiredDomains required;
    private final SlotCounts counts;
    private final DomainRanking ranking;

    /** The levels below the required one at which the unit should span few domains, widest first. */
    private final List<String> preferred;

    private final List<IntArrayList> inside = new ArrayList<>();
    private final List<IntArrayList> exempt = new ArrayList<>();

    TopologySearch(
            LedgerView ledger, List<String> levels, PolicyFilters filters, Dimensions dimensions, SchedulingUnit unit) {
        this.ledger = ledger;
        this.filters = filters;
        this.unit = unit;
        required = new RequiredDomains(ledger, levels, filters.cluster(), unit.job());
        counts = new SlotCounts(ledger, filters, unit, required);
        preferred = preferredLevels(unit.job(), levels);
        ranking = new DomainRanking(ledger, dimensions, unit.job(), required, counts, preferred);
        unit.parts().forEach(part -> (required.isExempt(part.getInt(0)) ? exempt : inside).add(part));
    }

    static List<String> preferredLevels(JobEntry job, List<String> levels) {
        Job.Gang gang = job.description().gang();
        if (gang == null) {
            return List.of();
        }
        int end = gang.preferredKey().isEmpty() ? levels.size() : levels.indexOf(gang.preferredKey()) + 1;
        return end == 0 && !gang.preferredKey().isEmpty()
                ? List.of(gang.preferredKey())
                : levels.subList(Math.min(end, levels.indexOf(gang.topologyKey()) + 1), end);
    }

    /** The domains to one of which the unit must keep. It is the whole cluster if nothing is required. */
    public List<Domain> required() {
        return inside.isEmpty() ? List.of(filters.cluster()) : required.ofGang();
    }

    public SlotCounts counts() {
        return counts;
    }

    /** The domain that a task must keep to if the unit takes this one. */
    public Domain domainOf(int task, Domain ofUnit) {
        return required.isExempt(task) ? filters.cluster() : ofUnit;
    }

    /** Places the unit in the best domain that holds it, among some that are {@link #required}. Otherwise changes nothing. */
    public boolean place(List<Domain> allowed, GangTrial trial) {
        for (List<Domain> tier : tiers(allowed, trial, trial.keepsClose())) {
            for (Domain domain : tier) {
                if (placeIn(domain, trial)) {
                    return true;
                }
            }
        }
        return false;
    }

    /**
     * The domains that may hold the unit, level by level from the narrowest, and best first at each. The last tier has
     * all of the allowed ones that may. Call it before any other method for each new trial.
     */
    public List<List<Domain>> tiers(List<Domain> allowed, GangTrial trial, boolean narrower) {
        counts.forgetAll();
        List<List<Domain>> tiers = new ArrayList<>();
        if (narrower && unit.job().staying() == 0 && !inside.isEmpty()) {
            List<List<Domain>> forMinimum = new ArrayList<>();
            for (int depth = preferred.size(); depth > 0; depth--) {
                List<String> path = preferred.subList(0, depth);
                List<Domain> tier = ranking
                        .rank(
                                allowed.stream()
                                        .flatMap(domain -> domain.split(path).stream())
                                        .toList(),
                                inside,
                                trial)
                        .stream()
                        .limit(ledger.tuning().packing().preferredDomains())
                        .toList();
                (tier.isEmpty() || ranking.holdsAllWaiting(tier.get(0), inside, trial) ? tiers : forMinimum).add(tier);
            }
            tiers.addAll(forMinimum);
        }
        tiers.add(
                allowed.size() == 1 && !unit.job().requiresTopology() ? allowed : ranking.rank(allowed, inside, trial));
        return tiers;
    }

    /** Places all of the unit with one domain as its own, or changes nothing. */
    public boolean placeIn(Domain domain, GangTrial trial) {
        Runnable undo = trial.checkpoint();
        boolean nested = isNested();
        if (nested || (trial.keepsClose() && !preferred.isEmpty())) {
            if (fill(inside, domain, 0, trial) && fill(exempt, filters.cluster(), 0, trial)) {
                return true;
            }
            undo(undo, exempt.isEmpty() ? domain : filters.cluster());
            if (nested) {
                return unit.parts().stream().anyMatch(this::awaitsOthers)
                        && (placeJointly(domain, trial)
                                || placeExemptFirst(domain, trial)
                                || placeApart(domain, trial));
            }
            if (exempt.isEmpty()) {
                return false;
            }
        }
        if (trial.place(withoutOwnDomain(domain))) {
            return true;
        }
        undo.run();
        return false;
    }

    /** Places the members that have no domain of their own together with the first role or slice that has one. */
    private boolean placeJointly(Domain domain, GangTrial trial) {
        List<GangTrial.Part> companions = withoutOwnDomain(domain);
        GangTrial joint = new JointTrial(trial, companions);
        Runnable undo = joint.checkpoint();
        if (!companions.isEmpty()
                && fill(grouped(inside), domain, 0, joint)
                && fill(grouped(exempt), filters.cluster(), 0, joint)) {
            return true;
        }
        undo(undo, filters.cluster());
        return false;
    }

    /** For roles or slices that spread over their domains, which no order of placing them one by one allows. */
    private boolean placeApart(Domain domain, GangTrial trial) {
        DeferredTrial deferred = new DeferredTrial(trial);
        counts.forgetAll();
        boolean chosen =
                fill(grouped(inside), domain, 0, deferred) && fill(grouped(exempt), filters.cluster(), 0, deferred);
        counts.forgetAll();
        Runnable undo = trial.checkpoint();
        if (chosen
                && trial.place(Stream.concat(deferred.noted().stream(), withoutOwnDomain(domain).stream())
                        .toList())) {
            return true;
        }
        undo.run();
        return false;
    }

    /** For members that must be near an exempt one, which then does best in their own domain. */
    private boolean placeExemptFirst(Domain domain, GangTrial trial) {
        Runnable undo = trial.checkpoint();
        for (Domain ofExempt : exempt.isEmpty() ? List.<Domain>of() : List.of(domain, filters.cluster())) {
            if (fill(exempt, ofExempt, 0, trial) && fill(inside, domain, 0, trial)) {
                return true;
            }
            undo(undo, filters.cluster());
        }
        return false;
    }

    /**
     * Takes the roomiest domain, and places the roles and slices up to the first that does not fit. Returns what is left
     * out of that one or of the other members, and nothing if the whole unit is placed. Where the counts of slots see no
     * room the packer is still asked, since it may move the members that it has placed.
     */
    List<ShapeGroup> placeUpToFailure(StartTrial trial) {
        counts.forgetAll();
        Domain domain = ranking.roomiest(required(), inside, trial);
        List<GangTrial.Part> others = new ArrayList<>(withoutOwnDomain(domain));
        List<ShapeGroup> left = placeUpToFailure(inside, domain, 0, others, trial);
        left = left.isEmpty() ? placeUpToFailure(exempt, filters.cluster(), 0, others, trial) : left;
        return left.isEmpty() ? trial.placeMost(others) : left;
    }

    /** @param others are placed with the first role or slice that does not fit without them, and taken from the list */
    private List<ShapeGroup> placeUpToFailure(
            List<IntArrayList> parts, Domain within, int depth, List<GangTrial.Part> others, StartTrial trial) {
        for (Group group : groupsOf(parts, depth)) {
            if (!placeGroup(group, within, depth, countOf(group.parts()), trial)) {
                Domain domain = ranking.roomiest(required.choices(group.scope(), within), group.parts(), trial);
                List<ShapeGroup> left = placeUpToFailure(group.parts(), domain, depth + 1, others, trial);
                if (left.isEmpty()) {
                    left = trial.placeMost(Stream.concat(
                                    ungrouped(group.parts(), depth + 1).stream().map(part -> partIn(part, domain)),
                                    others.stream())
                            .toList());
                    others.clear();
                }
                if (!left.isEmpty()) {
                    return left;
                }
                counts.forgetAll();
            }
        }
        return List.of();
    }

    /** Whether some role or slice keeps to a domain of its own. */
    boolean isNested() {
        return !grouped(unit.parts()).isEmpty();
    }

    /** Whether the counts of slots suggest that some required domain holds the unit. */
    boolean seemsToFit(GangTrial trial) {
        counts.forgetAll();
        return required().stream().anyMatch(domain -> ranking.holds(domain, inside, trial));
    }

    private List<GangTrial.Part> withoutOwnDomain(Domain ofUnit) {
        return ungrouped(unit.parts(), 0).stream()
                .map(part -> partIn(part, domainOf(part.getInt(0), ofUnit)))
                .toList();
    }

    /** @param depth how many of each part's inner scopes have been given their domains */
    private boolean fill(List<IntArrayList> parts, Domain within, int depth, GangTrial trial) {
        long left = countOf(parts);
        for (Group group : groupsOf(parts, depth)) {
            if (!placeGroup(group, within, depth, left, trial)) {
                return false;
            }
            left -= countOf(group.parts());
        }
        List<IntArrayList> rest = ungrouped(parts, depth);
        if (rest.isEmpty()) {
            return true;
        }
        Runnable undo = trial.checkpoint();
        if (trial.keepsClose()
                && !preferred.isEmpty()
                && within.split(preferred).size() > 1) {
            if (rest.stream()
                    .sorted(Comparator.comparingDouble(part -> -ranking.sizeOf(part.getInt(0))))
                    .allMatch(part -> placeClose(part, within, trial) || placeAll(List.of(part), within, trial))) {
                return true;
            }
            undo(undo, within);
        }
        return placeAll(rest, within, trial);
    }

    /** @param left how many tasks are still to be placed in the domain, the group's included */
    private boolean placeGroup(Group group, Domain within, int depth, long left, GangTrial trial) {
        List<Domain> choices = required.isSettled(group.scope())
                ? required.choices(group.scope(), within)
                : ranking.nearestFirst(
                        within,
                        required.pathOf(group.scope().key()),
                        ranking.leadOf(group.parts()),
                        countOf(group.parts()),
                        left,
                        trial);
        // A slice beyond the gang's minimum starts with one member, which must leave room for the others.
        for (boolean forAll : new boolean[] {true, false}) {
            for (Domain domain : choices) {
                if (ranking.holds(domain, group.parts(), trial)
                        && ranking.holdsAllWaiting(domain, group.parts(), trial) == forAll) {
                    Runnable undo = trial.checkpoint();
                    if (fill(group.parts(), domain, depth + 1, trial)) {
                        return true;
                    }
                    undo(undo, domain);
                }
            }
        }
        return false;
    }

    private boolean placeClose(IntArrayList part, Domain within, GangTrial trial) {
        SlotCounts.Kind kind = counts.kindOf(part.getInt(0));
        Set<Domain> tried = new HashSet<>();
        Runnable undoAll = trial.checkpoint();
        for (int placed = 0; placed < part.size(); ) {
            int left = part.size() - placed;
            Domain next = ranking.nearestFirst(within, preferred, kind, 1, left, trial).stream()
                    .filter(tried::add)
                    .findFirst()
                    .orElse(null);
            if (next == null) {
                undo(undoAll, within);
                return false;
            }
            int count = (int) Math.min(left, counts.slots(kind, next, trial));
            Runnable undo = trial.checkpoint();
            if (placeAll(List.of(new IntArrayList(part.subList(placed, placed + count))), next, trial)) {
                placed += count;
            } else {
                undo(undo, next);
            }
        }
        return true;
    }

    private boolean placeAll(List<IntArrayList> parts, Domain domain, GangTrial trial) {
        boolean placed =
                trial.place(parts.stream().map(part -> partIn(part, domain)).toList());
        counts.forget(domain);
        return placed;
    }

    private void undo(Runnable undo, Domain changed) {
        undo.run();
        counts.forget(changed);
    }

    /** The parts by their scopes at a depth. Those whose domains are settled come first, then those that need no other task placed, and then the largest. */
    private List<Group> groupsOf(List<IntArrayList> parts, int depth) {
        Map<RequiredDomains.Scope, Group> groups = new LinkedHashMap<>();
        for (IntArrayList part : parts) {
            List<RequiredDomains.Scope> scopes = required.innerScopesOf(part.getInt(0));
            if (depth < scopes.size()) {
                groups.computeIfAbsent(scopes.get(depth), scope -> new Group(scope, new ArrayList<>()))
                        .parts()
                        .add(part);
            }
        }
        return groups.values().stream()
                .sorted(Comparator.comparing((Group group) -> !required.isSettled(group.scope()))
                        .thenComparing(group -> group.parts().stream().anyMatch(this::awaitsOthers))
                        .thenComparingDouble(group -> -group.parts().stream()
                                .mapToDouble(part -> part.size() * ranking.sizeOf(part.getInt(0)))
                                .sum()))
                .toList();
    }

    private List<IntArrayList> ungrouped(List<IntArrayList> parts, int depth) {
        return parts.stream()
                .filter(part -> required.innerScopesOf(part.getInt(0)).size() <= depth)
                .toList();
    }

    private List<IntArrayList> grouped(List<IntArrayList> parts) {
        return parts.stream()
                .filter(part -> !required.innerScopesOf(part.getInt(0)).isEmpty())
                .toList();
    }

    /** Whether a rule of affinity or spread may let the part in only once other tasks are placed. */
    private boolean awaitsOthers(IntArrayList part) {
        return !filters.base(part.getInt(0)).awaits().isEmpty();
    }

    private GangTrial.Part partIn(IntArrayList tasks, Domain domain) {
        return new GangTrial.Part(tasks, filters.base(tasks.getInt(0), domain));
    }

    private static long countOf(List<IntArrayList> parts) {
        return parts.stream().mapToLong(IntArrayList::size).sum();
    }
}
