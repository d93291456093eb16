package dev.dunlin.engine;

import dev.dunlin.engine.cluster.Job;
import dev.dunlin.engine.cluster.Node;
import dev.dunlin.engine.cluster.Placement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Judges whether the members that a gang has just started keep to the domains of the gang, their roles and their slices. */
final class TopologyChecker {
    private final SharingChecker state;
    private final Job job;
    private final Decisions decisions;

    TopologyChecker(SharingChecker state, Job job, Decisions decisions) {
        this.state = state;
        this.job = job;
        this.decisions = decisions;
    }

    void check(List<Placement> started) {
        Job.Gang gang = job.gang();
        Set<String> exempt = gang.roles().stream()
                .filter(Job.Role::exempt)
                .map(Job.Role::name)
                .collect(Collectors.toSet());
        checkTogether(started, gang.topologyKey(), labels -> !exempt.contains(labels.getOrDefault(Job.Gang.ROLE, "")));
        for (Job.Role role : gang.roles()) {
            checkTogether(started, role.topologyKey(), labels -> role.name().equals(labels.get(Job.Gang.ROLE)));
        }
        for (Placement member : started) {
            Map<String, String> own = labelsOf(member);
            checkTogether(
                    started,
                    gang.sliceKey(),
                    labels -> labels.containsKey(Job.Gang.SLICE)
                            && Stream.of(Job.Gang.SLICE, Job.Gang.ROLE)
                                    .allMatch(key -> Objects.equals(labels.get(key), own.get(key))));
        }
    }

    private void checkTogether(List<Placement> started, String key, Predicate<Map<String, String>> belongs) {
        Function<Stream<Placement>, List<List<String>>> domains =
                members -> members.filter(member -> belongs.test(labelsOf(member)))
                        .map(member -> domainOf(member, key))
                        .distinct()
                        .toList();
        List<List<String>> own = domains.apply(started.stream());
        if (key.isEmpty() || own.isEmpty()) {
            return;
        }
        List<List<String>> earlier = new ArrayList<>(domains.apply(state.staying(job.id()).stream()
                .filter(member -> !started.contains(member))
                .filter(member ->
                        decisions.stops().stream().noneMatch(stop -> stop.task().equals(member.task())))));
        earlier.removeIf(List::isEmpty);
        // Relabelling can split a gang, and the member that these joined may have been evicted after them.
        List<List<String>> ofVictims = domains.apply(decisions.evictions().stream()
                .filter(eviction -> state.task(eviction.task()).job().equals(job))
                .map(eviction -> Placement.of(eviction.task(), eviction.node())));
        SharingChecker.require(
                own.size() == 1
                        && !own.get(0).isEmpty()
                        && (earlier.isEmpty() || earlier.contains(own.get(0)) || ofVictims.contains(own.get(0))),
                SharingChecker.Fault.SPLIT_GANG,
                started + " over " + key);
    }

    /** The node's values of the label and of the levels above it. It is empty if the node lacks the label. */
    private List<String> domainOf(Placement member, String key) {
        Node node = state.rules.nodes().get(member.node());
        if (node == null || node.label(key) == null) {
            return List.of();
        }
        List<String> levels = state.policy.topology();
        return (levels.contains(key) ? levels.subList(0, levels.indexOf(key) + 1) : List.of(key))
                .stream().map(level -> String.valueOf(node.label(level))).toList();
    }

    private Map<String, String> labelsOf(Placement member) {
        return state.task(member.task()).shape().labels();
    }
}
