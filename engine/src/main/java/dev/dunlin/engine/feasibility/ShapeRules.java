package dev.dunlin.engine.feasibility;

import dev.dunlin.engine.constraints.Constraint;
import dev.dunlin.engine.constraints.Constraint.Affinity;
import dev.dunlin.engine.constraints.Constraint.AntiAffinity;
import dev.dunlin.engine.constraints.Constraint.Exclusive;
import dev.dunlin.engine.constraints.Constraint.HostPort;
import dev.dunlin.engine.constraints.Constraint.Spread;
import dev.dunlin.engine.constraints.Preference.ForSpread;
import dev.dunlin.engine.constraints.Preference.ForTasks;
import dev.dunlin.engine.ledger.LedgerView;
import dev.dunlin.engine.ledger.ResolvedRequest;
import it.unimi.dsi.fastutil.ints.IntSet;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.IntUnaryOperator;

/**
 * Turns a shape's terms, and other shapes' terms that select it, into checks and preferences that read their counts.
 */
final class ShapeRules {
    /** @param slack by node, how many more tasks its domain may take */
    record OwnSpread(TopologyDomains topology, IntUnaryOperator slack) {}

    /** A spread, of any shape, that counts this one's tasks. */
    record ImposedSpread(Spread rule, IntSet owners, DomainCounts counted) {}

    final ResolvedRequest request;
    final List<InterTaskCheck> checks = new ArrayList<>();
    final List<PreferenceScores.Counted> countedPreferences = new ArrayList<>();

    /**
     * The keys, such as the zone, by which the shape counts its own tasks. Placing one task changes the checks or scores
     * of every node in its domain, so the packer keeps a heap for each domain: a {@link NodeFilter#bucket}.
     */
    final Set<TopologyDomains> bucketKeys = new LinkedHashSet<>();

    /** The terms whose refusals may end as the tasks that they select are placed. */
    final List<Object> awaits = new ArrayList<>();

    /** The affinity and spread terms, of any shape, that select this one. */
    final List<Object> satisfies = new ArrayList<>();

    /** The tasks whose domains the shape must keep out of. */
    final List<DomainCounts.Counts> conflicts = new ArrayList<>();

    /** Those of the conflicts in which the other task's anti-affinity keeps this shape away. */
    final List<DomainCounts.Counts> excluders = new ArrayList<>();

    final List<RequiredAffinity> requiredAffinities = new ArrayList<>();

    /** The counts that its checks read. */
    final List<DomainCounts.Counts> counted = new ArrayList<>();

    /** Its spreads that count its own tasks. */
    final List<OwnSpread> ownSpreads = new ArrayList<>();

    final List<ImposedSpread> imposedSpreads = new ArrayList<>(0);

    boolean onePerNode;

    private final int shape;
    private final LedgerView ledger;
    private final AffinityIndex affinityIndex;
    private final NodeIndex index;

    ShapeRules(int shape, LedgerView ledger, AffinityIndex affinityIndex, NodeIndex index) {
        this.shape = shape;
        this.ledger = ledger;
        this.affinityIndex = affinityIndex;
        this.index = index;
        request = ledger.shapes().request(shape);
        affinityIndex.own(shape).forEach(this::addOwn);
        affinityIndex.selecting(shape).forEach(this::addImposed);
        counted.addAll(conflicts);
    }

    private void addOwn(AffinityTerm term) {
        Object rule = term.rule();
        if (rule instanceof HostPort port) {
            addHostPort(port);
        } else if (rule instanceof Exclusive exclusive) {
            keepClearOf(exclusive, term.owners());
            onePerNode = true;
        } else if (rule instanceof AntiAffinity antiAffinity) {
            keepClearOf(antiAffinity, term.selected().get(0));
            // A node without the key is in no domain, and may take any number.
            onePerNode |= selectsItself(term)
                    && counts(term.selected().get(0)).topology().coversEveryNode();
        } else if (rule instanceof Affinity affinity) {
            addAffinity(affinity, term);
        } else if (rule instanceof Spread spread) {
            addSpread(spread, term);
        } else if (rule instanceof ForTasks preference) {
            addPreference(term.selected().get(0), preference.weight(), false);
        } else if (rule instanceof ForSpread preference) {
            addPreference(term.selected().get(0), -preference.weight(), true);
        }
    }

    private void addImposed(AffinityTerm term) {
        Object rule = term.rule();
        if (rule instanceof AntiAffinity antiAffinity && !isOnlyOwner(term)) {
            DomainCounts.Counts owners = counts(term.owners());
            conflicts.add(owners);
            excluders.add(owners);
            checks.add(new InterTaskCheck(
                    antiAffinity, true, InterTaskCheck.Outlook.FIRM, node -> owners.inDomainOf(node) == 0));
        } else if (rule instanceof ForTasks preference) {
            addPreference(term.owners(), preference.weight(), false);
        } else if (rule instanceof Affinity || rule instanceof Spread) {
            satisfies.add(term);
            if (rule instanceof Spread spread) {
                imposedSpreads.add(new ImposedSpread(
                        spread, term.owners().shapes(), term.selected().get(0)));
            }
        }
    }

    private void addHostPort(HostPort port) {
        onePerNode = true;
        List<Object> conflicts = port.address().equals(HostPort.ANY_ADDRESS)
                ? List.of(new AffinityTerm.AnyAddress(port.protocol(), port.port()))
                : List.of(port, new HostPort(port.protocol(), port.port(), HostPort.ANY_ADDRESS));
        for (Object conflict : conflicts) {
            AffinityTerm term = affinityIndex.find(conflict);
            if (term != null) {
                keepClearOf(port, term.owners());
            }
        }
    }

    private void keepClearOf(Constraint constraint, DomainCounts domainCounts) {
        DomainCounts.Counts counts = counts(domainCounts);
        conflicts.add(counts);
        checks.add(InterTaskCheck.firm(constraint, node -> counts.inDomainOf(node) == 0));
    }

    private void addAffinity(Affinity affinity, AffinityTerm term) {
        List<DomainCounts.Counts> byKey =
                term.selected().stream().map(this::counts).toList();
        boolean mayBeFirst = selectsItself(term);
        counted.addAll(byKey);
        requiredAffinities.add(new RequiredAffinity(term, byKey));
        awaits.add(term);
        checks.add(new InterTaskCheck(affinity, false, InterTaskCheck.Outlook.MAY_RELAX, node -> {
            boolean accompanied = true;
            boolean first = mayBeFirst;
            for (DomainCounts.Counts counts : byKey) {
                if (!counts.hasKey(node)) {
                    return false;
                }
                accompanied &= counts.inDomainOf(node) > 0;
                first &= counts.isEmpty();
            }
            return accompanied || first;
        }));
    }

    private void addSpread(Spread spread, AffinityTerm term) {
        DomainCounts domainCounts = term.selected().get(0);
        DomainCounts.Counts counts = counts(domainCounts);
        int itself = selectsItself(term) ? 1 : 0;
        InterTaskCheck.Outlook outlook =
                makesBuckets(domainCounts) ? InterTaskCheck.Outlook.BY_BUCKET : InterTaskCheck.Outlook.MAY_RELAX;
        awaits.add(term);
        counted.add(counts);
        IntUnaryOperator slack = node -> counts.slack(spread, node);
        if (itself > 0) {
            ownSpreads.add(new OwnSpread(counts.topology(), slack));
        }
        checks.add(new InterTaskCheck(
                spread, false, outlook, node -> counts.hasKey(node) && slack.applyAsInt(node) >= itself));
    }

    private void addPreference(DomainCounts domainCounts, int weight, boolean needsKey) {
        countedPreferences.add(
                new PreferenceScores.Counted(counts(domainCounts), weight, needsKey, makesBuckets(domainCounts)));
    }

    private boolean makesBuckets(DomainCounts domainCounts) {
        TopologyDomains topology = counts(domainCounts).topology();
        if (!domainCounts.shapes().contains(shape) || !topology.hasSharedDomain()) {
            return false;
        }
        bucketKeys.add(topology);
        return true;
    }

    private boolean selectsItself(AffinityTerm term) {
        return term.selected().get(0).shapes().contains(shape);
    }

    /** Whether no other shape has the term, so that this shape's own check covers every task that has it. */
    private boolean isOnlyOwner(AffinityTerm term) {
        return term.owners().shapes().size() == 1 && term.owners().shapes().contains(shape);
    }

    private DomainCounts.Counts counts(DomainCounts domainCounts) {
        return domainCounts.counts(ledger, index);
    }
}
