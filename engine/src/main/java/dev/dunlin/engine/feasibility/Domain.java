package dev.dunlin.engine.feasibility;

import dev.dunlin.engine.constraints.Requirement;
import dev.dunlin.engine.ledger.NodeTable;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The nodes that share the values of some labels, such as one rack of one block. The domains form a tree that grows as
 * it is asked for, from the whole cluster down, and lasts until a node's labels change.
 */
public final class Domain {
    private static final Comparator<@Nullable String> UNLABELLED_LAST = Comparator.nullsLast(Comparator.naturalOrder());

    private final NodeTable table;
    private final List<Requirement> labels;
    private final NodeSet nodes;
    private final Map<String, SortedMap<@Nullable String, Domain>> children = new HashMap<>();

    Domain(NodeTable table, List<Requirement> labels, NodeSet nodes) {
        this.table = table;
        this.labels = labels;
        this.nodes = nodes;
    }

    public NodeSet nodes() {
        return nodes;
    }

    /** What a node must meet to be inside, from the widest label down. */
    List<Requirement> labels() {
        return labels;
    }

    /** Its parts by the value of a label, in order of value. The nodes without the label make the last part. */
    public List<Domain> split(String key) {
        return List.copyOf(childrenBy(key).values());
    }

    /** The domains in it of a path of labels, widest first. A node is left out only if it lacks the last label. */
    public List<Domain> split(List<String> path) {
        List<Domain> domains = List.of(this);
        for (String key : path) {
            domains = domains.stream()
                    .flatMap(domain -> domain.childrenBy(key).values().stream())
                    .toList();
        }
        return domains.stream()
                .filter(domain -> domain.has(path.get(path.size() - 1)))
                .toList();
    }

    /** Whether its nodes share a value of the label. */
    public boolean has(String key) {
        for (Requirement label : labels) {
            if (label.key().equals(key) && label.operator() == Requirement.Operator.IN) {
                return true;
            }
        }
        return false;
    }

    /** Its part whose nodes have the same values as one node. It is empty if that node lacks the last label. */
    public Domain like(int node, List<String> path) {
        Domain domain = this;
        for (String key : path) {
            String value = table.get(node).label(key);
            Domain child = domain.childrenBy(key).get(value);
            domain = child != null ? child : domain.child(key, value, NodeSet.EMPTY);
        }
        String last = path.get(path.size() - 1);
        return domain.has(last) ? domain : none(last);
    }

    /** A domain of a label that no node is in. One that is empty already stays as it is, so that its own label is blamed. */
    public Domain none(String key) {
        return nodes.isEmpty() && !labels.isEmpty()
                ? this
                : new Domain(table, List.of(Requirement.in(key)), NodeSet.EMPTY);
    }

    private SortedMap<@Nullable String, Domain> childrenBy(String key) {
        return children.computeIfAbsent(key, unused -> {
            Map<@Nullable String, IntArrayList> members = new HashMap<>();
            nodes.forEach(node -> members.computeIfAbsent(table.get(node).label(key), value -> new IntArrayList())
                    .add(node));
            boolean settled = labels.stream().anyMatch(label -> label.key().equals(key));
            SortedMap<@Nullable String, Domain> parts = new TreeMap<>(UNLABELLED_LAST);
            members.forEach((value, inside) ->
                    parts.put(value, settled ? this : child(key, value, NodeSet.ofAscending(inside))));
            return parts;
        });
    }

    private Domain child(String key, @Nullable String value, NodeSet members) {
        List<Requirement> more = new ArrayList<>(labels);
        more.add(value == null ? Requirement.absent(key) : Requirement.in(key, value));
        return new Domain(table, more, members);
    }
}
