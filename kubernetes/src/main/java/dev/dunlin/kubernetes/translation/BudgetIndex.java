package dev.dunlin.kubernetes.translation;

import dev.dunlin.engine.constraints.Requirement;
import dev.dunlin.kubernetes.objects.DisruptionBudget;
import dev.dunlin.kubernetes.objects.Metadata;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the budgets that select a pod without trying them all. Each is filed under the one of its requirements that the
 * fewest others share, since a chart gives all its releases some labels in common.
 */
final class BudgetIndex {
    /** Something that a pod must have: a label's value, the label with any value, or only the namespace. */
    private record Trait(
            String namespace,
            @Nullable String key,
            @Nullable String value) {}

    private final Map<Trait, List<DisruptionBudget>> filed = new HashMap<>();

    BudgetIndex(Collection<DisruptionBudget> budgets) {
        Map<Trait, Integer> uses = new HashMap<>();
        budgets.stream()
                .flatMap(BudgetIndex::choices)
                .flatMap(List::stream)
                .forEach(trait -> uses.merge(trait, 1, Integer::sum));
        for (DisruptionBudget budget : budgets) {
            choices(budget)
                    .min(Comparator.comparingInt(traits -> traits.stream()
                            .mapToInt(trait -> uses.getOrDefault(trait, 0))
                            .sum()))
                    .orElse(List.of(new Trait(budget.metadata().namespace(), null, null)))
                    .forEach(trait -> filed.computeIfAbsent(trait, unused -> new ArrayList<>())
                            .add(budget));
        }
    }

    List<DisruptionBudget> selecting(Metadata pod) {
        List<DisruptionBudget> found = new ArrayList<>();
        collect(new Trait(pod.namespace(), null, null), pod, found);
        pod.labels().forEach((key, value) -> {
            collect(new Trait(pod.namespace(), key, null), pod, found);
            collect(new Trait(pod.namespace(), key, value), pod, found);
        });
        return found;
    }

    private void collect(Trait trait, Metadata pod, List<DisruptionBudget> found) {
        for (DisruptionBudget budget : filed.getOrDefault(trait, List.of())) {
            if (budget.selector().matches(pod.labels())) {
                found.add(budget);
            }
        }
    }

    /** For each requirement that needs a label, the traits of which a selected pod has exactly one. */
    private static Stream<List<Trait>> choices(DisruptionBudget budget) {
        String namespace = budget.metadata().namespace();
        return budget.selector().allOf().stream()
                .filter(requirement -> !requirement.accepts(null))
                .map(requirement -> requirement.operator() == Requirement.Operator.IN
                        ? requirement.values().stream()
                                .map(value -> new Trait(namespace, requirement.key(), value))
                                .toList()
                        : List.of(new Trait(namespace, requirement.key(), null)));
    }
}
