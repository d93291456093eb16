package dev.dunlin.cli.kubernetes;

import static java.util.Objects.requireNonNull;

import dev.dunlin.cli.terminal.Table;
import dev.dunlin.cli.terminal.Terminal;
import dev.dunlin.cli.terminal.TextFormats;
import dev.dunlin.engine.cluster.Amounts;
import dev.dunlin.engine.cluster.Job;
import dev.dunlin.engine.cluster.Resources;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.reasons.Reason;
import dev.dunlin.engine.text.Phrases;
import dev.dunlin.kubernetes.plan.Plan;
import dev.dunlin.kubernetes.translation.PodBehaviour;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A plan for people: one screen, with like pods on one line and the largest groups first. */
final class PlanSummary {
    private static final int MOST_GROUPS = 10;
    private static final int MOST_NAMES = 3;

    /**
     * A DaemonSet's or a StatefulSet's pods differ in shape, by their nodes or volumes, but a reader takes them as one.
     */
    private record GroupKey(String owner, String queue, String gang, int priority, Object shape, String reason) {}

    private final Plan plan;
    private final PrintStream out;

    PlanSummary(Plan plan, PrintStream out) {
        this.plan = plan;
        this.out = out;
    }

    void print(Map<String, Integer> skipped) {
        int unbound = plan.started().size() + plan.pending().size();
        out.println(
                Phrases.count(plan.nodes(), "node") + ", " + Phrases.count(plan.running(), "pod") + " bound, " + unbound
                        + " to place: " + plan.started().size() + " would start, "
                        + plan.pending().size() + " would wait"
                        + (plan.evicted().isEmpty() ? "" : ", " + plan.evicted().size() + " would be evicted")
                        + (plan.moves().isEmpty() ? "" : ", " + plan.moves().size() + " would be moved") + ".");
        if (!plan.resources().isEmpty()) {
            printResources();
        }
        if (!plan.started().isEmpty()) {
            printStarted();
        }
        if (!plan.evicted().isEmpty()) {
            printEvicted();
        }
        if (!plan.moves().isEmpty()) {
            printMoves();
        }
        if (!plan.stopped().isEmpty()) {
            out.println();
            out.println(Phrases.count(plan.stopped().size(), "pod")
                    + " of gangs that cannot be made whole would be stopped: "
                    + Terminal.printable(
                            name(plan.stopped().get(0).task(), plan.stopped().size())));
        }
        if (!plan.pending().isEmpty()) {
            printPending();
        }
        if (!skipped.isEmpty()) {
            String kinds = skipped.entrySet().stream()
                    .map(kind -> kind.getValue() + " " + kind.getKey())
                    .collect(Collectors.joining(", "));
            out.println();
            out.println("Skipped: " + Terminal.printable(kinds));
        }
    }

    private void printResources() {
        Table table = new Table("RESOURCE", "CAPACITY", "USED NOW", "USED AFTER", "ASKED", "PLACED");
        for (Plan.Resource resource : plan.resources()) {
            table.add(
                    resource.name(),
                    Amounts.format(resource.name(), resource.capacity()),
                    TextFormats.percent(resource.usedBefore(), resource.capacity()),
                    TextFormats.percent(resource.usedAfter(), resource.capacity()),
                    Amounts.format(resource.name(), resource.asked()),
                    TextFormats.percent(resource.placed(), resource.asked()));
        }
        out.println();
        table.print(out);
    }

    private void printStarted() {
        List<List<Plan.Started>> groups =
                grouped(plan.started(), started -> groupKey(started.task(), started.owner(), ""));
        Table table = new Table("STARTS", "PODS", "EACH ASKS", "ON");
        for (List<Plan.Started> group : shown(groups)) {
            table.add(
                    name(group.get(0).task().id(), group.size()),
                    group.size(),
                    asks(group.get(0).task()),
                    nodes(group.stream().map(started -> started.placement().node())));
        }
        out.println();
        table.print(out);
        printRest(groups);
    }

    private void printEvicted() {
        List<List<Plan.Evicted>> groups = grouped(
                plan.evicted(),
                evicted -> groupKey(evicted.task(), evicted.owner(), PlanJson.cause(evicted.eviction())));
        Table table = new Table("EVICTED", "PODS", "EACH FREES", "FROM", "FOR", "BY");
        for (List<Plan.Evicted> group : shown(groups)) {
            Plan.Evicted first = group.get(0);
            long preemptors = group.stream()
                    .map(evicted -> evicted.eviction().preemptor())
                    .distinct()
                    .count();
            table.add(
                    group.size() <= MOST_NAMES
                            ? group.stream().map(evicted -> evicted.task().id()).collect(Collectors.joining(", "))
                            : name(first.task().id(), group.size()),
                    group.size(),
                    asks(first.task()),
                    nodes(group.stream().map(evicted -> evicted.eviction().node())),
                    name(first.eviction().preemptor(), preemptors),
                    PlanJson.cause(first.eviction()));
        }
        out.println();
        table.print(out);
        printRest(groups);
        printBrokenBudgets();
    }

    private void printMoves() {
        Table table = new Table("MOVED", "FROM", "TO", "FOR");
        plan.moves().stream()
                .limit(MOST_GROUPS)
                .forEach(move ->
                        table.add(move.task(), move.node(), requireNonNull(move.destination()), move.preemptor()));
        out.println();
        table.print(out);
        if (plan.moves().size() > MOST_GROUPS) {
            out.println("... and " + Phrases.count(plan.moves().size() - MOST_GROUPS, "more pod")
                    + "; -o json lists every pod");
        }
    }

    private void printBrokenBudgets() {
        Map<String, List<String>> victims = new LinkedHashMap<>();
        for (Plan.Evicted evicted : plan.evicted()) {
            evicted.brokenBudgets()
                    .forEach(budget -> victims.computeIfAbsent(budget, unused -> new ArrayList<>())
                            .add(evicted.task().id()));
        }
        victims.forEach((budget, pods) -> out.println(Terminal.printable("This breaks the disruption budget " + budget
                + " by " + Phrases.count(pods.size(), "pod") + ": " + name(pods.get(0), pods.size()))));
    }

    private void printPending() {
        List<List<Plan.Pending>> groups = grouped(
                plan.pending(),
                pending -> groupKey(
                        pending.task(), pending.owner(), pending.reason().code()));
        out.println();
        out.println("WAITS");
        for (List<Plan.Pending> group : shown(groups)) {
            Task task = group.get(0).task();
            Reason reason = group.get(0).reason();
            out.println(Terminal.printable(name(task.id(), group.size()) + " (" + Phrases.count(group.size(), "pod")
                    + "; " + asks(task) + "): " + reason.code()));
            PodBehaviour.VOCABULARY.clausesOf(reason).forEach(clause -> out.println("  " + Terminal.printable(clause)));
        }
        printRest(groups);
    }

    private void printRest(List<? extends List<?>> groups) {
        if (groups.size() > MOST_GROUPS) {
            long pods = groups.stream().skip(MOST_GROUPS).mapToLong(List::size).sum();
            out.println("... and " + Phrases.count(pods, "more pod") + " of "
                    + Phrases.count(groups.size() - MOST_GROUPS, "shape") + "; -o json lists every pod");
        }
    }

    private static GroupKey groupKey(Task task, String owner, String reason) {
        boolean varies = owner.contains("/DaemonSet/") || owner.contains("/StatefulSet/");
        Job job = task.job();
        String queue = job.owner().namespace() + "/" + job.queue();
        return new GroupKey(
                owner,
                queue,
                job.gang() == null ? "" : job.id(),
                task.priority(),
                varies ? task.shape().request() : task.shape(),
                reason);
    }

    private static <T> List<List<T>> grouped(List<T> pods, Function<T, GroupKey> groupKey) {
        return pods.stream()
                .collect(Collectors.groupingBy(groupKey, LinkedHashMap::new, Collectors.toList()))
                .values()
                .stream()
                .sorted(Comparator.comparingInt(group -> -group.size()))
                .toList();
    }

    private static <T> List<T> shown(List<T> groups) {
        return groups.subList(0, Math.min(MOST_GROUPS, groups.size()));
    }

    private static String name(String first, long pods) {
        return pods == 1 ? first : first + ", ...";
    }

    private static String nodes(Stream<String> names) {
        List<String> nodes = names.distinct().sorted().toList();
        return nodes.size() <= MOST_NAMES ? String.join(", ", nodes) : Phrases.count(nodes.size(), "node");
    }

    /** Every pod takes one pod slot, which goes without saying. */
    private static String asks(Task task) {
        Resources request = task.shape().request().with("pods", 0);
        return request.amounts().isEmpty() ? "no requests" : request.toString();
    }
}
