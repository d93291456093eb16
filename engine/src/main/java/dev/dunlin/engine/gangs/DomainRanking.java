package dev.dunlin.engine.gangs;

import dev.dunlin.engine.feasibility.Domain;
import dev.dunlin.engine.ledger.JobEntry;
import dev.dunlin.engine.ledger.LedgerView;
import dev.dunlin.engine.ledger.NodeTable;
import dev.dunlin.engine.ledger.PendingJobTasks;
import dev.dunlin.engine.placement.Dimensions;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.ToIntFunction;

/** Orders domains for a gang's waiting members, by counts of slots alone. */
final class DomainRanking {
    private final LedgerView ledger;
    private final Dimensions dimensions;
    private final JobEntry job;
    private final RequiredDomains required;
    private final SlotCounts counts;
    private final List<String> preferred;

    DomainRanking(
            LedgerView ledger,
            Dimensions dimensions,
            JobEntry job,
            RequiredDomains required,
            SlotCounts counts,
            List<String> preferred) {
        this.ledger = ledger;
        this.dimensions = dimensions;
        this.job = job;
        this.required = required;
        this.counts = counts;
        this.preferred = preferred;
    }

    /**
     * The domains of a path that have some slots. At each level those come first that have members already, then the
     * tightest in which the tasks that are left span fewest, and then the roomiest.
     */
    List<Domain> nearestFirst(
            Domain within, List<String> path, SlotCounts.Kind kind, long least, long left, GangTrial trial) {
        BitSet used = new BitSet();
        ledger.placedOf(job.number()).forEach(member -> {
            if (!ledger.tasks().isTerminating(member) && !required.isExempt(member)) {
                used.set(ledger.tasks().node(member));
            }
        });
        List<Domain> domains = List.of(within);
        for (String key : path) {
            domains = domains.stream()
                    .flatMap(parent -> sorted(
                            parent.split(key).stream()
                                    .filter(domain -> counts.slots(kind, domain, trial) > 0)
                                    .toList(),
                            domain -> {
                                double slots = (double) counts.slots(kind, domain, trial);
                                return new double[] {
                                    trial.price(kind.task(), least, domain),
                                    domain.nodes().find(used::get) == NodeTable.NONE ? 1 : 0,
                                    slots >= (double) left ? 0 : 1,
                                    slots >= (double) left && !key.equals(path.get(path.size() - 1))
                                            ? span(domain, kind, left, trial)
                                            : 0,
                                    slots >= (double) left ? slots : -slots
                                };
                            })
                            .stream())
                    .toList();
        }
        return domains.stream()
                .filter(domain -> domain.has(path.get(path.size() - 1)))
                .toList();
    }

    /** The domains that may hold the members inside, best first. */
    List<Domain> rank(List<Domain> domains, List<IntArrayList> inside, GangTrial trial) {
        List<Domain> holding =
                domains.stream().filter(domain -> holds(domain, inside, trial)).toList();
        if (holding.size() < 2) {
            return holding;
        }
        SlotCounts.Kind lead = leadOf(inside);
        return sorted(holding, domain -> new double[] {
            trial.price(lead.task(), lead.count(), domain),
            holdsAllWaiting(domain, inside, trial) ? 0 : 1,
            span(domain, lead, lead.count(), trial),
            (double) counts.slots(lead, domain, trial)
        });
    }

    Domain roomiest(List<Domain> domains, List<IntArrayList> parts, GangTrial trial) {
        Map<SlotCounts.Kind, Integer> wanted = byKind(parts, IntArrayList::size);
        return Collections.max(
                domains,
                Comparator.comparingLong(domain -> wanted.entrySet().stream()
                        .mapToLong(kind -> Math.min(kind.getValue(), counts.slots(kind.getKey(), domain, trial)))
                        .sum()));
    }

    boolean holds(Domain domain, List<IntArrayList> parts, GangTrial trial) {
        return holds(domain, parts, IntArrayList::size, trial);
    }

    private boolean holds(Domain domain, List<IntArrayList> parts, ToIntFunction<IntArrayList> count, GangTrial trial) {
        return byKind(parts, count).entrySet().stream()
                .allMatch(kind -> counts.slots(kind.getKey(), domain, trial) >= kind.getValue());
    }

    /** Whether the domain may also hold the gang's other waiting members of the same shapes. */
    boolean holdsAllWaiting(Domain domain, List<IntArrayList> parts, GangTrial trial) {
        return holds(
                domain,
                parts,
                part -> {
                    PendingJobTasks alike = ledger.backlog().ofTask(part.getInt(0));
                    return Math.max(part.size(), alike == null ? 0 : alike.open());
                },
                trial);
    }

    /** The kind that makes up the most of the parts, by which domains are compared. */
    SlotCounts.Kind leadOf(List<IntArrayList> parts) {
        return Collections.max(
                        byKind(parts, IntArrayList::size).entrySet(),
                        Comparator.comparingDouble(
                                kind -> kind.getValue() * sizeOf(kind.getKey().task())))
                .getKey();
    }

    double sizeOf(int task) {
        return dimensions.shareOfCluster(ledger.requestOf(task));
    }

    private static List<Domain> sorted(List<Domain> domains, Function<Domain, double[]> key) {
        return domains.size() < 2
                ? domains
                : domains.stream()
                        .map(domain -> Map.entry(domain, key.apply(domain)))
                        .sorted(Map.Entry.comparingByValue(Arrays::compare))
                        .map(Map.Entry::getKey)
                        .toList();
    }

    /** The fewest domains of the narrowest level that could hold so many of a kind's tasks. */
    private int span(Domain within, SlotCounts.Kind kind, long tasks, GangTrial trial) {
        if (preferred.isEmpty()) {
            return 1;
        }
        long[] slots = within.split(preferred).stream()
                .mapToLong(domain -> counts.slots(kind, domain, trial))
                .sorted()
                .toArray();
        int taken = 0;
        for (long left = tasks; left > 0 && taken < slots.length; taken++) {
            left -= slots[slots.length - 1 - taken];
        }
        return taken;
    }

    private Map<SlotCounts.Kind, Integer> byKind(List<IntArrayList> parts, ToIntFunction<IntArrayList> count) {
        Map<SlotCounts.Kind, Integer> sums = new LinkedHashMap<>();
        parts.forEach(part -> sums.merge(counts.kindOf(part.getInt(0)), count.applyAsInt(part), Integer::sum));
        return sums;
    }
}
