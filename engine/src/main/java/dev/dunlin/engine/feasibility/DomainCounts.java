package dev.dunlin.engine.feasibility;

import dev.dunlin.engine.constraints.Constraint;
import dev.dunlin.engine.constraints.NodeScope;
import dev.dunlin.engine.ledger.LedgerView;
import it.unimi.dsi.fastutil.ints.Int2IntOpenHashMap;
import it.unimi.dsi.fastutil.ints.IntOpenHashSet;
import it.unimi.dsi.fastutil.ints.IntSet;
import org.jspecify.annotations.Nullable;

/** Counts the placed tasks of some shapes by domain. It counts when first read and keeps up from then on. */
final class DomainCounts {
    private final String topologyKey;
    private final NodeScope scope;
    private final IntOpenHashSet shapes = new IntOpenHashSet(2);
    private @Nullable Counts counts;

    DomainCounts(String topologyKey, NodeScope scope) {
        this.topologyKey = topologyKey;
        this.scope = scope;
    }

    /** The shapes that are counted. One must be added before any of its tasks is placed, or before the first read. */
    IntOpenHashSet shapes() {
        return shapes;
    }

    Counts counts(LedgerView ledger, NodeIndex index) {
        if (counts == null || counts.index != index) {
            Counts fresh = new Counts(index, ledger.nodes().layoutVersion());
            shapes.forEach(shape -> ledger.forEachNodeOf(shape, node -> fresh.add(node, 1)));
            counts = fresh;
        }
        return counts;
    }

    void counted(int node, int change, int layoutVersion) {
        if (counts != null && counts.layoutVersion == layoutVersion) {
            counts.add(node, change);
        } else {
            counts = null;
        }
    }

    /** The counts for one layout of the nodes. */
    final class Counts {
        private final NodeIndex index;
        private final int layoutVersion;
        private final TopologyDomains topology;
        private final NodeSet inScope;
        private final Int2IntOpenHashMap byDomain = new Int2IntOpenHashMap();
        private int domainCount = -1;
        private int least;

        /** How many domains hold {@link #least}; zero when that must be worked out again. */
        private int domainsWithLeast;

        private Counts(NodeIndex index, int layoutVersion) {
            this.index = index;
            this.layoutVersion = layoutVersion;
            topology = index.topology(topologyKey);
            inScope = index.select(scope);
        }

        TopologyDomains topology() {
            return topology;
        }

        boolean hasKey(int node) {
            return topology.domainOf(node) != TopologyDomains.NO_DOMAIN;
        }

        /** The count in the node's domain; zero for a node without the key. */
        int inDomainOf(int node) {
            return byDomain.get(topology.domainOf(node));
        }

        /** Whether a task of a shape on one node would count in the domain of another node. */
        boolean wouldCount(int shape, int on, int other) {
            return hasKey(on) && topology.domainOf(on) == topology.domainOf(other) && shapes.contains(shape);
        }

        IntSet shapes() {
            return shapes;
        }

        boolean isEmpty() {
            return byDomain.isEmpty();
        }

        int domainCount() {
            if (domainCount < 0) {
                domainCount = index.domainCount(scope, topologyKey);
            }
            return domainCount;
        }

        /** How many more of the counted tasks a spread allows in the node's domain. */
        int slack(Constraint.Spread spread, int node) {
            int floor = domainCount() < spread.minDomains() ? 0 : least();
            return (int) Math.min(Integer.MAX_VALUE, (long) spread.maxSkew() + floor - inDomainOf(node));
        }

        private int least() {
            if (byDomain.isEmpty() || byDomain.size() < domainCount()) {
                return 0;
            }
            if (domainsWithLeast == 0) {
                least = Integer.MAX_VALUE;
                byDomain.values().forEach(count -> {
                    domainsWithLeast = count < least ? 1 : domainsWithLeast + (count == least ? 1 : 0);
                    least = Math.min(least, count);
                });
            }
            return least;
        }

        private void add(int node, int change) {
            int domain = topology.domainOf(node);
            if (domain == TopologyDomains.NO_DOMAIN || !inScope.contains(node)) {
                return;
            }
            int before = byDomain.addTo(domain, change);
            if (before + change == 0) {
                byDomain.remove(domain);
            }
            if (change < 0) {
                domainsWithLeast = 0;
            } else if (before == least && domainsWithLeast > 0) {
                domainsWithLeast--;
            }
        }
    }
}
