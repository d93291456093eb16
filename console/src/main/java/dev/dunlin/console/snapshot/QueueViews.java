package dev.dunlin.console.snapshot;

import static java.util.Objects.requireNonNullElse;

import dev.dunlin.engine.Snapshot;
import dev.dunlin.engine.cluster.Amounts;
import dev.dunlin.engine.cluster.Balance;
import dev.dunlin.engine.cluster.Node;
import dev.dunlin.engine.cluster.Resources;
import dev.dunlin.engine.policy.Caps;
import dev.dunlin.engine.policy.Queue;
import dev.dunlin.engine.policy.QueueQuota;
import dev.dunlin.engine.policy.ResourceBound;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;

/** The queues of the policy and those made on demand, with what they hold. */
final class QueueViews {
    private final Map<String, Queue> settings = new TreeMap<>(QueueView.PATH_ORDER);
    private final Map<String, List<Balance>> balances = new HashMap<>();
    private final Map<String, Map<String, Long>> capacities = new TreeMap<>();
    private final Map<String, Long> capacity = new TreeMap<>();
    private final boolean hasPartitions;

    QueueViews(Snapshot state, List<Balance> all) {
        String label = state.policy().partitions().label();
        hasPartitions = !label.isEmpty();
        for (Node node : state.nodes()) {
            add(node.capacity(), capacity);
            add(
                    node.capacity(),
                    capacities.computeIfAbsent(requireNonNullElse(node.label(label), ""), unused -> new TreeMap<>()));
        }
        list("", state.policy().root());
        state.memory().draining().forEach(settings::putIfAbsent);
        all.stream()
                .filter(balance -> balance.holder() == Balance.Holder.QUEUE)
                .sorted(Comparator.comparing(Balance::queue, QueueView.PATH_ORDER))
                .forEachOrdered(balance -> {
                    String path = balance.queue();
                    balances.computeIfAbsent(path, unused -> new ArrayList<>()).add(balance);
                    Queue parent = settings.get(path.substring(0, Math.max(0, path.lastIndexOf('.'))));
                    settings.putIfAbsent(
                            path, requireNonNullElse(parent == null ? null : parent.template(), Queue.named("")));
                });
    }

    List<QueueView> all() {
        return settings.entrySet().stream()
                .filter(queue -> !queue.getKey().isEmpty())
                .map(queue -> view(queue.getKey(), queue.getValue()))
                .toList();
    }

    Caps capsOf(String path) {
        Queue queue = settings.get(path);
        return queue == null ? Caps.NONE : queue.caps();
    }

    private QueueView view(String path, Queue queue) {
        List<Balance> own = balances.getOrDefault(path, List.of());
        Set<String> names = new TreeSet<>(queue.partitions().keySet());
        own.forEach(balance -> names.add(balance.partition()));
        List<QueueView> partitions = names.stream()
                .filter(name -> hasPartitions)
                .map(name -> view(
                        name,
                        queue.partitions()
                                .getOrDefault(
                                        name,
                                        QueueQuota.NONE.withWeight(queue.terms().weight())),
                        own.stream()
                                .filter(balance -> balance.partition().equals(name))
                                .toList(),
                        capacities.getOrDefault(name, Map.of()),
                        List.of()))
                .toList();
        return view(path, queue.terms(), own, capacity, partitions);
    }

    private static QueueView view(
            String name, QueueQuota quota, List<Balance> held, Map<String, Long> whole, List<QueueView> partitions) {
        return new QueueView(
                name,
                quota.weight(),
                sum(held, Balance::used),
                sum(held, Balance::pending),
                sum(held, Balance::reserved),
                amountsOf(quota.guarantee(), whole),
                amountsOf(quota.limit(), whole),
                partitions);
    }

    private void list(String path, Queue queue) {
        settings.put(path, queue);
        queue.queues().forEach(child -> list(path.isEmpty() ? child.name() : path + "." + child.name(), child));
    }

    private static Map<String, Long> sum(List<Balance> balances, Function<Balance, Resources> part) {
        Map<String, Long> sums = new TreeMap<>();
        balances.forEach(balance -> add(part.apply(balance), sums));
        return sums;
    }

    private static void add(Resources amounts, Map<String, Long> sums) {
        amounts.amounts().forEach((resource, amount) -> sums.merge(resource, amount, Amounts::sum));
    }

    private static Map<String, Long> amountsOf(ResourceBound bound, Map<String, Long> capacity) {
        Map<String, Long> amounts = new TreeMap<>(bound.units());
        capacity.forEach(
                (resource, whole) -> bound.amount(resource, whole).ifPresent(amount -> amounts.put(resource, amount)));
        return amounts;
    }
}
