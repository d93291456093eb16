package dev.dunlin.engine.gangs;

import dev.dunlin.engine.cluster.Job;
import dev.dunlin.engine.feasibility.Domain;
import dev.dunlin.engine.ledger.JobEntry;
import dev.dunlin.engine.ledger.LedgerView;
import dev.dunlin.engine.ledger.ResolvedRequest;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The domains that a gang's members must share: the whole gang one, each role its own, and each slice its own. The first
 * member that runs in such a <em>scope</em> settles its domain.
 */
public final class RequiredDomains {
    /** The members that must share a value of a label. The role and the slice are empty where they do not matter. */
    record Scope(String key, String role, String slice) {}

    private final LedgerView ledger;
    private final List<String> levels;
    private final Domain cluster;
    private final Job.@Nullable Gang gang;

    /** For each settled scope, a node in its domain. */
    private final Map<Scope, Integer> anchors = new HashMap<>();

    RequiredDomains(LedgerView ledger, List<String> levels, Domain cluster, JobEntry job) {
        this.ledger = ledger;
        this.levels = levels;
        this.cluster = cluster;
        gang = job.requiresTopology() ? job.description().gang() : null;
        if (gang != null) {
            ledger.placedOf(job.number()).forEach(this::settleByMember);
        }
    }

    /** Settles the task's scopes that are still open as if it ran on a node, and returns the domain that they leave it. */
    public Domain settle(int task, int node) {
        Domain domain = cluster;
        for (Scope scope : scopesOf(task)) {
            domain = domain.like(anchors.computeIfAbsent(scope, unused -> node), pathOf(scope.key()));
        }
        return domain;
    }

    /** What the task's role and slice ask of it, in words, or null if they ask nothing. */
    public @Nullable String describeOwn(int task) {
        List<String> phrases = innerScopesOf(task).stream()
                .map(scope -> (scope.slice().isEmpty() ? "the role " + scope.role() : "each slice") + " in one "
                        + scope.key())
                .toList();
        return phrases.isEmpty() ? null : String.join(" and ", phrases);
    }

    /** The domains that the gang as a whole could take. */
    List<Domain> ofGang() {
        return gang == null || gang.topologyKey().isEmpty()
                ? List.of(cluster)
                : choices(new Scope(gang.topologyKey(), "", ""), cluster);
    }

    /** The domains that a scope could take inside another. There is always one, though it may be empty. */
    List<Domain> choices(Scope scope, Domain within) {
        Integer anchor = anchors.get(scope);
        List<Domain> all =
                anchor != null ? List.of(within.like(anchor, pathOf(scope.key()))) : within.split(pathOf(scope.key()));
        return all.isEmpty() ? List.of(within.none(scope.key())) : all;
    }

    boolean isSettled(Scope scope) {
        return anchors.containsKey(scope);
    }

    /** A level of the policy is taken with those above it, as two blocks may each have a rack of one name. */
    List<String> pathOf(String key) {
        int level = levels.indexOf(key);
        return level < 0 ? List.of(key) : levels.subList(0, level + 1);
    }

    /** Whether the task may run outside its gang's domain. */
    boolean isExempt(int task) {
        Job.Gang own = ledger.jobOf(task).description().gang();
        Job.Role role = own == null ? null : own.role(ledger.requestOf(task).role());
        return role != null && role.exempt();
    }

    /** The task's scopes below the whole gang, widest first. */
    List<Scope> innerScopesOf(int task) {
        if (gang == null) {
            return List.of();
        }
        List<Scope> scopes = new ArrayList<>(2);
        ResolvedRequest request = ledger.requestOf(task);
        Job.Role role = gang.role(request.role());
        if (role != null && !role.topologyKey().isEmpty()) {
            scopes.add(new Scope(role.topologyKey(), role.name(), ""));
        }
        String slice = request.shape().labels().get(Job.Gang.SLICE);
        if (slice != null && !gang.sliceKey().isEmpty()) {
            scopes.add(new Scope(gang.sliceKey(), request.role(), slice));
        }
        return scopes;
    }

    private List<Scope> scopesOf(int task) {
        if (gang == null || gang.topologyKey().isEmpty() || isExempt(task)) {
            return innerScopesOf(task);
        }
        List<Scope> scopes = new ArrayList<>(List.of(new Scope(gang.topologyKey(), "", "")));
        scopes.addAll(innerScopesOf(task));
        return scopes;
    }

    /** Members may disagree once nodes are relabelled. The lowest value then holds, whatever the order of their starts. */
    private void settleByMember(int member) {
        int node = ledger.tasks().node(member);
        for (Scope scope : ledger.tasks().isTerminating(member) ? List.<Scope>of() : scopesOf(member)) {
            if (ledger.nodes().get(node).label(scope.key()) != null) {
                anchors.merge(scope, node, (one, other) -> compare(one, other, scope.key()) <= 0 ? one : other);
            }
        }
    }

    private int compare(int node, int other, String key) {
        int order = Objects.compare(
                ledger.nodes().get(node).label(key), ledger.nodes().get(other).label(key), Comparator.naturalOrder());
        return order != 0 ? order : Integer.compare(node, other);
    }
}
