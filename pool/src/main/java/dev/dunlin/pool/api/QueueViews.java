package dev.dunlin.pool.api;

import dev.dunlin.engine.cluster.Balance;
import dev.dunlin.engine.cluster.Resources;
import dev.dunlin.engine.policy.Allotment;
import dev.dunlin.engine.policy.Queue;
import dev.dunlin.engine.policy.Terms;
import dev.dunlin.pool.scheduling.Pool;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The queues of the policy and those made on demand, with what they hold. */
final class QueueViews {
    private final Resources capacity;
    private final Map<String, Terms> terms = new TreeMap<>();
    private final Map<String, Balance> balances = new HashMap<>();
    private final Map<String, Queue> listed = new HashMap<>();

    QueueViews(Pool.Snapshot snapshot, Resources capacity) {
        this.capacity = capacity;
        list("", snapshot.policy().root());
        for (Balance balance : snapshot.balances()) {
            if (balance.holder() == Balance.Holder.QUEUE && !balance.queue().isEmpty()) {
                balances.put(balance.queue(), balance);
                Queue parent = listed.get(
                        balance.queue().substring(0, Math.max(0, balance.queue().lastIndexOf('.'))));
                Queue template = parent == null ? null : parent.template();
                terms.putIfAbsent(balance.queue(), template == null ? Terms.NONE : template.terms());
            }
        }
    }

    List<PoolAccess.QueueView> all() {
        return terms.entrySet().stream()
                .map(queue -> {
                    Balance balance = balances.get(queue.getKey());
                    return new PoolAccess.QueueView(
                            queue.getKey(),
                            queue.getValue().weight(),
                            balance == null ? Map.of() : balance.used().amounts(),
                            balance == null ? Map.of() : balance.pending().amounts(),
                            amountsOf(queue.getValue().guarantee()),
                            amountsOf(queue.getValue().limit()));
                })
                .toList();
    }

    private void list(String path, Queue queue) {
        listed.put(path, queue);
        for (Queue child : queue.queues()) {
            String below = path.isEmpty() ? child.name() : path + "." + child.name();
            terms.put(below, child.terms());
            list(below, child);
        }
    }

    private Map<String, Long> amountsOf(Allotment allotment) {
        Map<String, Long> amounts = new TreeMap<>(allotment.units());
        capacity.amounts()
                .forEach((resource, whole) ->
                        allotment.amount(resource, whole).ifPresent(amount -> amounts.put(resource, amount)));
        return amounts;
    }
}
