package dev.dunlin.engine.feasibility;

import dev.dunlin.engine.cluster.Amounts;
import dev.dunlin.engine.cluster.Resources;
import dev.dunlin.engine.cluster.Shape;
import dev.dunlin.engine.constraints.Constraint;
import dev.dunlin.engine.constraints.Constraint.Blocked;
import dev.dunlin.engine.constraints.Constraint.OnNodes;
import dev.dunlin.engine.constraints.Constraint.VolumeTopology;
import dev.dunlin.engine.constraints.NodeScope;
import dev.dunlin.engine.constraints.NodeSelector;
import dev.dunlin.engine.constraints.Taint;
import dev.dunlin.engine.ledger.DeviceTable;
import dev.dunlin.engine.ledger.LedgerView;
import dev.dunlin.engine.ledger.NodeTable;
import dev.dunlin.engine.ledger.PluginChain;
import dev.dunlin.engine.ledger.ResolvedRequest;
import dev.dunlin.engine.ledger.ResourceColumn;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntOpenHashSet;
import it.unimi.dsi.fastutil.ints.IntSet;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Whether a task of one shape may run on a node now: the node is <em>eligible</em> by its labels and taints, it has
 * <em>room</em>, and it passes the <em>checks</em> against other tasks and the policy's {@link DynamicFilter}s.
 * Placing, preempting, reserving and explaining all use this one test. It follows the ledger through a round and must
 * not outlive it.
 */
public final class NodeFilter {
    private final ShapeRules rules;
    private final ResolvedRequest request;
    private final LedgerView ledger;
    private final NodeIndex index;
    private final NodeSet eligible;
    private final InterTaskCheck[] checks;
    private final TopologyDomains[] bucketKeys;
    private final @Nullable VolumeClaimMatcher claims;
    private final @Nullable DeviceMatcher devices;
    private final @Nullable Blocked selectorError;
    private final PreferenceScores preferenceScores;
    private final PromisedSpreads promisedSpreads;
    private final ResourceColumn[] columns;
    private final List<StaticFilter> staticFilters;
    private final @Nullable PluginResult pluginResult;
    private final DynamicFilter[] dynamicFilters;

    private int likeliestShort;

    NodeFilter(
            ShapeRules rules,
            LedgerView ledger,
            NodeIndex index,
            List<StaticFilter> staticFilters,
            @Nullable PluginResult pluginResult) {
        this.pluginResult = pluginResult;
        this.rules = rules;
        this.staticFilters = staticFilters;
        dynamicFilters = new DynamicFilter[0];
        this.ledger = ledger;
        this.index = index;
        request = rules.request;
        List<NodeSelector> selectors = new ArrayList<>(selectors().values());
        staticFilters.forEach(staticFilter -> selectors.add(staticFilter.nodes()));
        NodeSet usable =
                statedBlock() != null ? NodeSet.EMPTY : index.select(new NodeScope(selectors, shape().tolerations()));
        for (Constraint constraint : shape().constraints()) {
            usable = constraint instanceof Constraint.Satisfying rule
                    ? usable.and(index.select(rule.formula()))
                    : usable;
        }
        usable = pluginResult == null || pluginResult.refused().isEmpty() ? usable : usable.and(pluginResult.allowed());
        claims = request.claims().isEmpty() ? null : new VolumeClaimMatcher(request, ledger, index);
        if (claims != null) {
            rules.checks.addAll(claims.checks());
        }
        columns = new ResourceColumn[request.size()];
        Arrays.setAll(columns, entry -> ledger.nodes().column(request.column(entry)));
        devices = ledger.deviceAllocator().mayRefuse(request) ? new DeviceMatcher(request, ledger, index) : null;
        selectorError = devices == null
                ? null
                : devices.findError(
                        usable,
                        node -> hasRoom(node)
                                && rules.checks.stream()
                                        .allMatch(check -> check.allows().test(node)));
        eligible = selectorError != null ? NodeSet.EMPTY : devices == null ? usable : devices.capableAmong(usable);
        if (devices != null) {
            rules.checks.add(devices.check());
        }
        checks = rules.checks.toArray(new InterTaskCheck[0]);
        bucketKeys = rules.bucketKeys.toArray(new TopologyDomains[0]);
        promisedSpreads = new PromisedSpreads(rules, ledger, index);
        preferenceScores = new PreferenceScores(
                rules, eligible, index, pluginResult, ledger.tuning().score());
    }

    private NodeFilter(NodeFilter base, DynamicFilter[] dynamicFilters) {
        this.dynamicFilters = dynamicFilters;
        rules = base.rules;
        request = base.request;
        ledger = base.ledger;
        index = base.index;
        eligible = base.eligible;
        checks = base.checks;
        bucketKeys = base.bucketKeys;
        claims = base.claims;
        devices = base.devices;
        selectorError = base.selectorError;
        preferenceScores = base.preferenceScores;
        promisedSpreads = base.promisedSpreads;
        columns = base.columns;
        staticFilters = base.staticFilters;
        pluginResult = base.pluginResult;
    }

    /** This filter with other dynamic filters in place of its own. */
    public NodeFilter withDynamicFilters(List<DynamicFilter> replacements) {
        return new NodeFilter(this, replacements.toArray(new DynamicFilter[0]));
    }

    public List<DynamicFilter> dynamicFilters() {
        return List.of(dynamicFilters);
    }

    /** The nodes that pass each static filter; {@link #eligible} is within all of them. */
    public Map<StaticFilter, NodeSet> byStaticFilter() {
        Map<StaticFilter, NodeSet> byStaticFilter = new LinkedHashMap<>();
        staticFilters.forEach(staticFilter -> byStaticFilter.put(staticFilter, index.select(staticFilter.nodes())));
        return byStaticFilter;
    }

    /** The nodes that plug-ins refuse; {@link #eligible} has none of them. */
    public Map<PluginChain.Objection, NodeSet> objected() {
        return pluginResult == null ? Map.of() : pluginResult.refused();
    }

    /** Whether what runs on other nodes can bear on the answer for a node. */
    public boolean dependsOnOtherNodes() {
        return checks.length > rules.conflicts.size() + (devices == null || devices.reachesOtherNodes() ? 0 : 1)
                || hasConflictsAcrossNodes();
    }

    /** The placed tasks that its checks count, wherever they are. */
    public IntArrayList countedTasks() {
        IntSet shapes = new IntOpenHashSet();
        rules.counted.forEach(counts -> shapes.addAll(counts.shapes()));
        IntArrayList tasks = new IntArrayList();
        shapes.forEach(shape -> tasks.addAll(ledger.placedOfShape(shape)));
        return tasks;
    }

    /** What the spread constraints of tasks with promised reservations leave to this shape. */
    public PromisedSpreads promisedSpreads() {
        return promisedSpreads;
    }

    public boolean hasConflicts() {
        return !rules.conflicts.isEmpty();
    }

    /** Whether a task on one node can keep the shape off another. */
    public boolean hasConflictsAcrossNodes() {
        for (DomainCounts.Counts conflicts : rules.conflicts) {
            if (conflicts.topology().hasSharedDomain()) {
                return true;
            }
        }
        return false;
    }

    /** Whether this shape would have to keep off a node if another were placed on some node. */
    public boolean wouldConflict(int node, int otherShape, int otherNode) {
        for (DomainCounts.Counts conflicts : rules.conflicts) {
            if (conflicts.wouldCount(otherShape, otherNode, node)) {
                return true;
            }
        }
        return false;
    }

    /** The shapes whose own anti-affinity keeps this one away. */
    public IntSet excludingShapes() {
        IntSet shapes = new IntOpenHashSet();
        rules.excluders.forEach(excluders -> shapes.addAll(excluders.shapes()));
        return shapes;
    }

    /** Whether the anti-affinity of a placed task keeps this shape off a node. */
    public boolean isExcludedFrom(int node) {
        return rules.excluders.stream().anyMatch(excluders -> excluders.inDomainOf(node) > 0);
    }

    /** The tasks on other nodes whose anti-affinity keeps this shape off a node, in order of arrival. */
    public IntArrayList excludersOnOtherNodes(int node) {
        IntSet tasks = new IntOpenHashSet(0);
        for (DomainCounts.Counts excluders : rules.excluders) {
            if (excluders.inDomainOf(node) > 0 && excluders.topology().hasSharedDomain()) {
                IntSet others = new IntOpenHashSet();
                excluders
                        .shapes()
                        .forEach(shape -> ledger.forEachNodeOf(shape, other -> {
                            if (other != node && excluders.wouldCount(shape, other, node)) {
                                others.add(other);
                            }
                        }));
                others.forEach(other -> ledger.tasksOn(other)
                        .intStream()
                        .filter(task ->
                                excluders.shapes().contains(ledger.tasks().shape(task)))
                        .forEach(tasks::add));
            }
        }
        IntArrayList ordered = new IntArrayList(tasks);
        ordered.sort((one, other) ->
                Long.compare(ledger.tasks().arrival(one), ledger.tasks().arrival(other)));
        return ordered;
    }

    public Shape shape() {
        return request.shape();
    }

    public ResolvedRequest request() {
        return request;
    }

    public PreferenceScores preferenceScores() {
        return preferenceScores;
    }

    public NodeSet everyNode() {
        return index.all();
    }

    /**
     * The nodes whose labels and taints suit the shape. Shapes with equal selectors and tolerations get the same
     * instance.
     */
    public NodeSet eligible() {
        return eligible;
    }

    /** Whether the node passes every part of the filter. */
    public boolean allows(int node) {
        return eligible.contains(node) && hasRoom(node) && passesChecks(node);
    }

    public NodeSet allowed() {
        return eligible.narrow(this::withRoom).filter(this::passesChecks);
    }

    /** The lowest allowed node, or {@link NodeTable#NONE}. */
    public int firstAllowed() {
        return firstWithRoom(this::passesChecks);
    }

    /** The nodes that are allowed, or that further placements could make so. */
    public NodeSet promising() {
        return eligible.narrow(this::withRoom).filter(node -> passes(node, InterTaskCheck.Outlook.FIRM));
    }

    /** Whether an eligible node is among the {@link #promising} ones. */
    public boolean isPromising(int node) {
        return hasRoom(node) && passes(node, InterTaskCheck.Outlook.FIRM);
    }

    /** False if no further placement could make any node allowed. */
    public boolean hasPromisingNode() {
        return firstWithRoom(node -> passes(node, InterTaskCheck.Outlook.FIRM)) != NodeTable.NONE;
    }

    /** Whether some eligible node has the resources, whatever the checks say. */
    public boolean hasNodeWithRoom() {
        return firstWithRoom(node -> true) != NodeTable.NONE;
    }

    /** An upper bound on how many tasks the nodes can take, counted no further than it takes to reach a number. */
    public long countSlots(long enough) {
        long[] slots = {0};
        firstWithRoom(node -> {
            slots[0] += passes(node, InterTaskCheck.Outlook.FIRM) ? slots(node) : 0;
            return slots[0] >= enough;
        });
        return slots[0];
    }

    public boolean hasRoom(int node) {
        for (int entry = 0; entry < columns.length; entry++) {
            if (isShort(entry, node)) {
                return false;
            }
        }
        return true;
    }

    /** {@link #hasRoom} for some nodes of a block, as bits. */
    public long withRoom(int block, long word) {
        long kept = word;
        // The resource that ruled out the last block is likely to rule out this one.
        for (int tried = 0, entry = likeliestShort; tried < columns.length && kept != 0; tried++) {
            kept = withEnough(entry, block, kept);
            if (kept == 0) {
                likeliestShort = entry;
            }
            entry = entry + 1 == columns.length ? 0 : entry + 1;
        }
        return kept;
    }

    /** Those of the nodes that have enough free of one of the request's entries. */
    public NodeSet withEnough(int entry, NodeSet nodes) {
        return nodes.narrow((block, word) -> withEnough(entry, block, word));
    }

    /** How much of one of the request's entries a task would take on the node. */
    private long need(int entry, int node) {
        if (request.isShare(entry)) {
            return ledger.devices().tightestGap(request.column(entry), node, request.share()) == 0
                            || columns[entry].free(node) < 0
                    ? 1
                    : 0;
        }
        return isSameEverywhere(entry)
                ? request.amount(entry)
                : ledger.volumes().slotsNeeded(request, entry, node);
    }

    private boolean isSameEverywhere(int entry) {
        return entry < request.requested()
                || (!request.isShare(entry) && !ledger.volumes().isAttachedSomewhere(request, entry));
    }

    /**
     * How much more of one of the request's entries the node would need to have free; not positive if it has enough.
     */
    public long shortfall(int entry, int node) {
        long need = need(entry, node);
        // A task that needs none of a resource may join a node that is over its capacity in it.
        return need == 0 ? 0 : Amounts.sum(need, -columns[entry].free(node));
    }

    /** Whether the node would have room if it were empty. */
    public boolean isLargeEnough(int node) {
        for (int entry = 0; entry < request.size(); entry++) {
            if (!isLargeEnough(entry, node)) {
                return false;
            }
        }
        return true;
    }

    public boolean isLargeEnough(int entry, int node) {
        return columns[entry].capacity(node) >= need(entry, node);
    }

    /** An upper bound on how many tasks an allowed node can take. */
    public long slots(int node) {
        return slotsBeside(null, node);
    }

    /** The {@link #slots} that the node would have after taking a task of another shape. */
    long slotsBeside(@Nullable ResolvedRequest other, int node) {
        long slots = rules.onePerNode ? 1 : Integer.MAX_VALUE;
        for (int entry = 0; entry < request.requested(); entry++) {
            long free = columns[entry].free(node) - (other == null ? 0 : other.amountIn(request.column(entry)));
            slots = Math.min(slots, Math.max(0, free) / request.amount(entry));
        }
        if (request.share() > 0) {
            long devices = Math.min(Integer.MAX_VALUE, Math.max(0, columns[request.requested()].free(node)));
            long shares = devices * (Resources.WHOLE_DEVICE / request.share());
            for (int taken : ledger.devices().taken(request.column(request.requested()), node)) {
                shares += DeviceTable.spareOf(taken) / request.share();
            }
            slots = Math.min(slots, shares);
        }
        return slots;
    }

    public boolean passesChecks(int node) {
        return passes(node, InterTaskCheck.Outlook.BY_BUCKET);
    }

    /** Whether the node passes the checks, leaving out those that placements in other buckets can make it pass. */
    public boolean passesChecksWithinBucket(int node) {
        return passes(node, InterTaskCheck.Outlook.MAY_RELAX);
    }

    public List<InterTaskCheck> checks() {
        return List.of(checks);
    }

    public boolean hasBuckets() {
        return bucketKeys.length > 0;
    }

    /**
     * The key of the node's bucket. Nodes of one bucket share every domain in which the shape's own tasks are counted,
     * so each placement changes their checks and scores alike.
     */
    public long bucket(int node) {
        long bucket = 0;
        for (TopologyDomains key : bucketKeys) {
            bucket = bucket * 1_000_003 + key.domainOf(node) + 1;
        }
        return bucket;
    }

    public List<RequiredAffinity> requiredAffinities() {
        return rules.requiredAffinities;
    }

    public boolean isOnePerNode() {
        return rules.onePerNode;
    }

    /** Tokens for the rules that may let this shape in once other tasks are placed. */
    public List<Object> awaits() {
        return rules.awaits;
    }

    /** The tokens of {@link #awaits} for which this shape's tasks count. */
    public List<Object> satisfies() {
        return rules.satisfies;
    }

    /** Whether a placed task can move to any allowed node without breaking a rule that has been checked already. */
    public boolean isMovable() {
        return claims == null
                && (devices == null || !devices.reachesOtherNodes())
                && rules.awaits.isEmpty()
                && rules.satisfies.isEmpty();
    }

    /** The volumes that a task would take on an allowed node. */
    public Map<String, String> chooseVolumes(int node) {
        return claims == null ? Map.of() : claims.choose(node);
    }

    /** Whether it matters which of a node's devices are free, and not only how many. */
    public boolean choosesDevices() {
        return devices != null;
    }

    public boolean lacksDevices(int node) {
        return devices != null && !devices.check().allows().test(node);
    }

    /** How many of its claims' alternatives a task would have to pass over on an allowed node. */
    public int laterAlternatives(int node) {
        return devices == null ? 0 : devices.laterAlternatives(node);
    }

    /** Null unless the task can start nowhere for a cause that the host has stated, or because a selector of devices fails. */
    public @Nullable Blocked blocked() {
        return selectorError != null ? selectorError : statedBlock();
    }

    private @Nullable Blocked statedBlock() {
        for (Constraint constraint : shape().constraints()) {
            if (constraint instanceof Blocked blocked) {
                return blocked;
            }
        }
        return null;
    }

    /** The nodes that each of the shape's selectors admits; {@link #eligible} is within all of them. */
    public Map<Constraint, NodeSet> selected() {
        Map<Constraint, NodeSet> selected = new LinkedHashMap<>();
        selectors().forEach((constraint, selector) -> selected.put(constraint, index.select(selector)));
        for (Constraint constraint : shape().constraints()) {
            if (constraint instanceof Constraint.Satisfying rule) {
                selected.put(rule, index.select(rule.formula()));
            }
        }
        return selected;
    }

    /** The nodes that each untolerated taint bars; {@link #eligible} has none of them. */
    public Map<Taint, NodeSet> barred() {
        return index.untolerated(shape().tolerations(), false);
    }

    private Map<Constraint, NodeSelector> selectors() {
        Map<Constraint, NodeSelector> selectors = new LinkedHashMap<>();
        for (Constraint constraint : shape().constraints()) {
            if (constraint instanceof OnNodes rule) {
                selectors.put(rule, rule.nodes());
            } else if (constraint instanceof VolumeTopology rule) {
                selectors.put(rule, rule.nodes());
            } else if (constraint instanceof Constraint.Approved rule) {
                selectors.put(rule, rule.nodes());
            }
        }
        return selectors;
    }

    private boolean passes(int node, InterTaskCheck.Outlook upTo) {
        for (InterTaskCheck check : checks) {
            if (check.outlook().compareTo(upTo) <= 0 && !check.allows().test(node)) {
                return false;
            }
        }
        for (DynamicFilter dynamicFilter : dynamicFilters) {
            if (!dynamicFilter.allows().test(node)) {
                return false;
            }
        }
        return true;
    }

    private int firstWithRoom(IntPredicate test) {
        for (int position = 0; position < eligible.blockCount(); position++) {
            int block = eligible.blockAt(position);
            for (long word = withRoom(block, eligible.bitsAt(position)); word != 0; word &= word - 1) {
                if (test.test(NodeSet.lowest(block, word))) {
                    return NodeSet.lowest(block, word);
                }
            }
        }
        return NodeTable.NONE;
    }

    private boolean isShort(int entry, int node) {
        return entry < request.requested()
                ? columns[entry].free(node) < request.amount(entry)
                : shortfall(entry, node) > 0;
    }

    private long withEnough(int entry, int block, long word) {
        return isSameEverywhere(entry)
                ? columns[entry].withFree(request.amount(entry), block, word)
                : NodeSet.keep(block, word, node -> !isShort(entry, node));
    }
}
