package dev.dunlin.engine.feasibility;

import static java.util.Objects.requireNonNull;

import dev.dunlin.engine.cluster.Shape;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.constraints.NodeSelector;
import dev.dunlin.engine.constraints.Requirement;
import dev.dunlin.engine.constraints.Selector;
import dev.dunlin.engine.health.NodeLoads;
import dev.dunlin.engine.ledger.ActiveReservation;
import dev.dunlin.engine.ledger.LedgerView;
import dev.dunlin.engine.ledger.Millis;
import dev.dunlin.engine.ledger.NodeTable;
import dev.dunlin.engine.ledger.QuotaCharge;
import dev.dunlin.engine.plugins.Plugin;
import dev.dunlin.engine.policy.Partitions;
import dev.dunlin.engine.policy.Policy;
import dev.dunlin.engine.queues.Account;
import dev.dunlin.engine.queues.PartitionNames;
import dev.dunlin.engine.queues.QueueLimits;
import dev.dunlin.engine.queues.QueueShares;
import dev.dunlin.engine.reasons.Refusal;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Makes the node filters of one round, with the policy's partitions, limits and reservations. Tasks that are treated
 * alike get the same instance.
 */
public final class PolicyFilters {
    /**
     * When a task would run.
     *
     * @param moment how the limits count
     * @param ahead null, or a reservation that is due and so need not respect those that come after it
     */
    public record Window(
            long from, QueueLimits.Moment moment, @Nullable ActiveReservation ahead) {}

    private record BaseKey(int shape, boolean daemon, Set<String> lending, Domain domain, Plugin.@Nullable Work work) {}

    private record Key(
            NodeFilter base,
            long until,
            @Nullable Account queue,
            QueueLimits.Moment moment,
            boolean avoidsHotNodes,
            @Nullable Integer nomineesFrom,
            Policy.@Nullable Style style) {}

    private final LedgerView ledger;
    private final NodeFilterFactory filterFactory;
    private final QueueShares queues;
    private final QueueLimits limits;
    private final NodeAvailability availability;
    private final @Nullable NodeLoads loads;
    private final Partitions partitions;
    private final List<StaticFilter> common = new ArrayList<>();
    private final Map<BaseKey, NodeFilter> bases = new HashMap<>();
    private final Map<Key, NodeFilter> views = new HashMap<>();
    private final Map<NodeFilter, Optional<String>> homes = new HashMap<>();
    private final BitSet barred = new BitSet();
    private Set<String> lending = Set.of();

    public PolicyFilters(
            LedgerView ledger,
            NodeFilterFactory filterFactory,
            QueueShares queues,
            QueueLimits limits,
            Collection<String> silentNodes,
            @Nullable NodeLoads loads) {
        this.loads = loads;
        this.ledger = ledger;
        this.filterFactory = filterFactory;
        this.queues = queues;
        this.limits = limits;
        availability = new NodeAvailability(ledger);
        partitions = queues.tree().policy().partitions();
        if (!silentNodes.isEmpty()) {
            common.add(new StaticFilter(excluding(NodeSelector.NAME, silentNodes), Refusal.Silent::new));
        }
    }

    public NodeAvailability availability() {
        return availability;
    }

    /** The partitions that lend. */
    public Set<String> lenders() {
        return partitions.label().isEmpty()
                ? Set.of()
                : partitions.access().keySet().stream()
                        .filter(partition -> partitions.access().get(partition) == Partitions.Access.LEND)
                        .collect(Collectors.toUnmodifiableSet());
    }

    /** From now on, filters include these of the partitions that lend. Returns those that they included before. */
    public Set<String> lend(Set<String> lenders) {
        Set<String> before = lending;
        lending = lenders;
        return before;
    }

    /** Keeps all tasks off these nodes, in place of those that were barred before, which it returns. */
    public NodeSet bar(NodeSet nodes) {
        NodeSet before = NodeSet.of(barred);
        barred.clear();
        nodes.forEach(barred::set);
        return before;
    }

    /** The task's filter without reservations, limits, nominations and load. */
    public NodeFilter base(int task) {
        return base(task, cluster());
    }

    /** The domain of all the nodes. */
    public Domain cluster() {
        return filterFactory.cluster();
    }

    /** The nodes that the task's node selectors and tolerations allow. It costs far less than a filter. */
    public NodeSet selectedBy(int task) {
        return filterFactory.selectedBy(ledger.tasks().shape(task));
    }

    /** The style that the task's queue sets, or null. Tasks of different styles never share a whole filter. */
    public Policy.@Nullable Style styleOf(int task) {
        return queues.tree().placementOf(ledger.jobOf(task).assignment().queue());
    }

    /** The task's whole filter for a start now. */
    public NodeFilter now(int task, NodeFilter base) {
        return shared(task, base, QueueLimits.Moment.NOW);
    }

    /** The task's whole filter for a start as soon as the terminating tasks have gone. */
    public NodeFilter soon(int task, NodeFilter base) {
        return shared(task, base, QueueLimits.Moment.LATER);
    }

    public NodeFilter during(Window window, int task, NodeFilter base) {
        return view(
                window, task, base, Millis.after(window.from(), ledger.tasks().duration(task)));
    }

    /**
     * The partition in which the task competes for its turn: the only one that could hold it. Null if there are
     * several, or if no queue has a quota for any partition.
     */
    public @Nullable String home(int task) {
        return queues.tree().hasPartitionQuotas()
                ? homes.computeIfAbsent(base(task), this::onlyPartition).orElse(null)
                : null;
    }

    private Optional<String> onlyPartition(NodeFilter base) {
        int first = base.eligible().find(base::isLargeEnough);
        String partition = first == NodeTable.NONE ? null : queues.accounts().partitionOf(first);
        if (partition == null) {
            return Optional.empty();
        }
        NodeSelector inside = partition.isEmpty()
                ? NodeSelector.of(Selector.of(Requirement.absent(partitions.label())))
                : NodeSelector.labelled(partitions.label(), partition);
        boolean only =
                base.eligible().without(filterFactory.select(inside)).find(base::isLargeEnough) == NodeTable.NONE;
        return only ? Optional.of(partition) : Optional.empty();
    }

    /** The task's {@link #base(int)} filter within one domain. */
    public NodeFilter base(int task, Domain domain) {
        boolean daemon = ledger.tasks().is(task, Task.Mark.DAEMON);
        int shape = ledger.tasks().shape(task);
        BaseKey key = new BaseKey(
                shape,
                daemon,
                lending,
                domain,
                ledger.workOf(shape, ledger.tasks().job(task)));
        NodeFilter base = bases.get(key);
        return base != null ? base : bases.computeIfAbsent(key, this::newBase);
    }

    private NodeFilter newBase(BaseKey key) {
        List<StaticFilter> staticFilters = new ArrayList<>(common);
        if (!key.daemon()
                && !partitions.label().isEmpty()
                && !partitions.access().isEmpty()) {
            Shape shape = ledger.shapes().request(key.shape()).shape();
            Set<String> closed = new TreeSet<>();
            partitions.access().forEach((partition, access) -> {
                if (access == Partitions.Access.EXCLUSIVE
                        || (access == Partitions.Access.LEND && !key.lending().contains(partition))) {
                    closed.add(partition);
                }
            });
            closed.removeAll(PartitionNames.namedBy(shape, partitions.label()));
            staticFilters.add(new StaticFilter(excluding(partitions.label(), closed), Refusal.OtherPartition::new));
        }
        List<Requirement> labels = key.domain().labels();
        if (!labels.isEmpty()) {
            // The levels above only tell apart domains of one name, so a refusal names the narrowest.
            Requirement narrowest = labels.get(labels.size() - 1);
            if (narrowest.operator() == Requirement.Operator.IN) {
                staticFilters.add(new StaticFilter(
                        NodeSelector.of(Selector.of(Requirement.exists(narrowest.key()))),
                        nodes -> new Refusal.NoGangLabel(narrowest.key(), nodes)));
            }
            staticFilters.add(new StaticFilter(
                    NodeSelector.of(new Selector(labels)), nodes -> new Refusal.OutsideGang(narrowest.key(), nodes)));
        }
        return filterFactory.of(key.shape(), staticFilters, key.work());
    }

    private NodeFilter shared(int task, NodeFilter base, QueueLimits.Moment moment) {
        int job = ledger.tasks().job(task);
        Account queue = isLimitedInPartitions(job)
                ? queues.accounts().userAccountOf(job).queue()
                : null;
        // Durations that no reservation can tell apart share a filter, which takes the longest of them.
        long until = ledger.reservations()
                .nextStart(Millis.after(ledger.now(), ledger.tasks().duration(task)));
        return views.computeIfAbsent(
                new Key(base, until, queue, moment, avoidsHotNodes(task), nomineesFrom(task), styleOf(task)),
                key -> view(new Window(ledger.now(), moment, null), task, base, until));
    }

    private NodeFilter view(Window window, int task, NodeFilter base, long until) {
        List<DynamicFilter> dynamicFilters = new ArrayList<>(2);
        int job = ledger.tasks().job(task);
        if (isLimitedInPartitions(job)) {
            QuotaCharge charge = base.request().charge();
            dynamicFilters.add(new DynamicFilter(
                    node -> limits.checkIn(
                                    requireNonNull(queues.accounts().partitionOf(node)), job, charge, window.moment())
                            == null,
                    Refusal.PartitionLimit::new));
        }
        dynamicFilters.add(new DynamicFilter(
                node -> (window.ahead() != null || !barred.get(node))
                        && (ledger.reservations().isEmpty()
                                || availability.allows(base, node, window.from(), until, window.ahead())),
                Refusal.RoomHeld::new));
        Integer nomineesFrom = nomineesFrom(task);
        if (nomineesFrom != null) {
            dynamicFilters.add(new DynamicFilter(
                    node -> ledger.nominations().passesBeside(nomineesFrom, node, base::allows),
                    Refusal.Nominated::new));
        }
        // Room that is reserved, perhaps at the cost of evictions, is taken however hot its node has become.
        if (avoidsHotNodes(task) && window.ahead() == null) {
            NodeLoads known = requireNonNull(loads);
            int level = requireNonNull(known.rule().closeAbove());
            dynamicFilters.add(new DynamicFilter(known::isOpen, nodes -> new Refusal.Hot(level, nodes)));
        }
        return base.withDynamicFilters(dynamicFilters);
    }

    private @Nullable Integer nomineesFrom(int task) {
        return ledger.nominations().levelFor(ledger.tasks().priority(task));
    }

    private boolean avoidsHotNodes(int task) {
        return loads != null
                && loads.rule().closeAbove() != null
                && !ledger.tasks().is(task, Task.Mark.DAEMON)
                && !ledger.tasks().is(task, Task.Mark.CRITICAL);
    }

    private boolean isLimitedInPartitions(int job) {
        return queues.tree().hasPartitionQuotas() && limits.applyInPartitionsTo(job);
    }

    private static NodeSelector excluding(String key, Collection<String> values) {
        return NodeSelector.of(Selector.of(new Requirement(key, Requirement.Operator.NOT_IN, List.copyOf(values))));
    }
}
