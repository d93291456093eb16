package dev.dunlin.engine;

import dev.dunlin.engine.Event.TaskRequeued;
import dev.dunlin.engine.cluster.Eviction;
import dev.dunlin.engine.cluster.Job;
import dev.dunlin.engine.cluster.Node;
import dev.dunlin.engine.cluster.Placement;
import dev.dunlin.engine.cluster.Reservation;
import dev.dunlin.engine.cluster.Stop;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.constraints.Constraint.Affinity;
import dev.dunlin.engine.constraints.Constraint.AntiAffinity;
import dev.dunlin.engine.constraints.Constraint.Spread;
import dev.dunlin.engine.policy.QueueQuota;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Judges one round's victims, which are already marked as leaving: each must be lawful, and none needless. */
final class VictimChecker {
    private final SharingChecker state;
    private final Quotas quotas;
    private final Decisions decisions;

    /** The room that is held for preemptors, of this round or earlier ones. */
    private final List<Placement> promised;

    VictimChecker(SharingChecker state, Quotas quotas, Decisions decisions) {
        this.state = state;
        this.quotas = quotas;
        this.decisions = decisions;
        promised = decisions.reservations().stream()
                .filter(reservation -> reservation.cause() == Reservation.Cause.PREEMPTION)
                .flatMap(reservation -> reservation.placements().stream())
                .toList();
    }

    void check() {
        if (decisions.evictions().isEmpty()) {
            return;
        }
        List<String> broken = brokenBySparing(Set.of());
        for (Eviction eviction : decisions.evictions()) {
            // Others of this round may have taken its room, as they had the right to.
            Placement preemptor = promised.stream()
                    .filter(held -> held.task().equals(eviction.preemptor()))
                    .findAny()
                    .orElse(null);
            if (preemptor != null) {
                SharingChecker.require(
                        eviction.cause() == Eviction.Cause.MOVE || isLawful(eviction, state.holding(preemptor)),
                        SharingChecker.Fault.UNLAWFUL_VICTIM,
                        eviction);
                SharingChecker.require(
                        broken.stream().noneMatch(rule -> rule.startsWith(eviction.preemptor() + ":")),
                        SharingChecker.Fault.NEEDLESS_VICTIM,
                        eviction + " does not let its preemptor run: " + broken);
            }
            Set<String> unit = unitOf(eviction.task());
            boolean needless = !unit.isEmpty()
                    && !mayBeNeededUnseen(unit)
                    && brokenBySparing(unit).isEmpty();
            SharingChecker.require(!needless, SharingChecker.Fault.NEEDLESS_VICTIM, eviction);
        }
    }

    /** The victim, or all of its gang's victims if it cannot stay without them; empty if even those are too few. */
    private Set<String> unitOf(String victim) {
        String job = state.task(victim).job().id();
        Set<String> members = decisions.evictions().stream()
                .map(Eviction::task)
                .filter(task -> state.task(task).job().id().equals(job))
                .collect(Collectors.toSet());
        return state.missing(job) <= 0 ? Set.of(victim) : members.size() >= state.missing(job) ? members : Set.of();
    }

    /**
     * This checker has no timeline. It cannot tell whether a victim is needed beside a reservation for later, or beside
     * several held shares, for each of which the engine keeps a whole device, or under the limit of a dropped queue.
     */
    private boolean mayBeNeededUnseen(Set<String> unit) {
        if (promised.size() > 1
                && promised.stream()
                        .flatMap(held -> state.task(held.task()).shape().constraints().stream())
                        .anyMatch(rule -> rule instanceof Spread || rule instanceof Affinity)) {
            // The engine does not let one preemptor count on another's having started.
            return true;
        }
        for (String victim : unit) {
            if (state.startsAfresh(state.task(victim).job(), decisions)) {
                return true;
            }
            if (Quotas.pathOf(state.queueOf(state.task(victim))).stream()
                    .anyMatch(queue -> state.everListed.contains(queue) && quotas.listed(queue) == null)) {
                return true;
            }
            String node = state.rules.placements().get(victim).node();
            List<Reservation> there = decisions.reservations().stream()
                    .filter(reservation -> reservation.placements().stream()
                            .anyMatch(held -> held.node().equals(node)))
                    .toList();
            boolean shares = there.size() > 1
                    && there.stream()
                            .flatMap(reservation -> reservation.placements().stream())
                            .anyMatch(held -> state.task(held.task())
                                    .shape()
                                    .request()
                                    .toString()
                                    .contains(RuleChecker.SHARE));
            if (shares || there.stream().anyMatch(reservation -> reservation.cause() != Reservation.Cause.PREEMPTION)) {
                return true;
            }
        }
        return false;
    }

    /** What would stop the preemptors, or break a limit, if every leaver but these went. */
    private List<String> brokenBySparing(Set<String> spared) {
        RuleChecker future = state.rules.copy();
        state.leaving.stream()
                .filter(task -> !spared.contains(task))
                .forEach(task -> future.apply(new TaskRequeued(task)));
        List<String> broken = new ArrayList<>();
        for (Placement held : promised) {
            // Other victims and other starts can change who is near, which no eviction promises.
            future.place(held).stream()
                    .filter(rule -> !spared.isEmpty() || !(rule.equals("Affinity") || rule.equals("Spread")))
                    .forEach(rule -> broken.add(held.task() + ": " + rule));
        }
        List<Quotas.Holding> all = state.holdings(Stream.concat(
                future.placements().values().stream(),
                decisions.reservations().stream()
                        .flatMap(reservation -> reservation.placements().stream())
                        .filter(held -> !promised.contains(held))));
        spared.forEach(task -> broken.addAll(
                quotas.brokenLimits(all, state.holding(state.rules.placements().get(task)))));
        return broken;
    }

    private boolean isLawful(Eviction eviction, Quotas.Holding preemptor) {
        Quotas.Holding victim = state.holding(state.rules.placements().get(eviction.task()));
        Set<Task.Mark> marks = victim.task().marks();
        boolean lower = victim.task().priority() < preemptor.task().priority();
        if (!state.policy.preemption()
                || marks.contains(Task.Mark.NEVER_PREEMPTED)
                || preemptor.task().marks().contains(Task.Mark.NEVER_PREEMPTS)) {
            return false;
        }
        if (lower && preemptor.task().marks().contains(Task.Mark.CRITICAL)) {
            return true;
        }
        if (eviction.cause() == Eviction.Cause.OVERRUN) {
            return lostWith(eviction.task()).anyMatch(lost -> state.hasOverrun(lost.id(), decisions.time()))
                    && !marks.contains(Task.Mark.CRITICAL);
        }
        List<String> theirs = new ArrayList<>(Quotas.pathOf(victim.queue()));
        List<String> ours = new ArrayList<>(Quotas.pathOf(preemptor.queue()));
        List<Quotas.Holding> unit = state.holdings(promised.stream()
                .filter(held ->
                        state.task(held.task()).job().equals(preemptor.task().job())));
        theirs.removeAll(Quotas.pathOf(preemptor.queue()));
        ours.removeAll(Quotas.pathOf(victim.queue()));
        return !marks.contains(Task.Mark.CRITICAL)
                && (excludesOthers(eviction) || theirs.stream().noneMatch(queue -> isLeftShort(queue, victim)))
                && ((lower && !marks.contains(Task.Mark.OPTS_OUT))
                        || ours.stream()
                                .anyMatch(queue -> unit.stream()
                                        .anyMatch(member -> unit.stream()
                                                .anyMatch(any -> isWithinGuarantee(queue, member, any.node())))));
    }

    /** No guarantee protects a task whose anti-affinity is in the way of another guarantee. */
    private boolean excludesOthers(Eviction eviction) {
        return eviction.cause() == Eviction.Cause.GUARANTEE
                && lostWith(eviction.task())
                        .flatMap(lost -> lost.shape().constraints().stream())
                        .anyMatch(rule -> rule instanceof AntiAffinity);
    }

    /** Losses that the guarantee does not guard against, to critical work, within the queue or of a broken gang, are left out. */
    private boolean isLeftShort(String queue, Quotas.Holding victim) {
        if (mayHaveLostAPromise(queue)) {
            return false;
        }
        return quotas.termsOn(queue, victim.node()).entrySet().stream()
                .anyMatch(terms -> isLeftShort(queue, victim, terms));
    }

    private boolean isLeftShort(String queue, Quotas.Holding victim, Map.Entry<String, QueueQuota> terms) {
        Set<String> resources = Quotas.sum(lostWith(victim.task().id())).keySet();
        Set<String> unguarded = decisions.evictions().stream()
                .filter(other -> {
                    Task preemptor = state.task(other.preemptor());
                    return preemptor.marks().contains(Task.Mark.CRITICAL)
                            || other.cause() == Eviction.Cause.MOVE
                            || excludesOthers(other)
                            || !Quotas.sum(lostWith(other.task())).keySet().equals(resources)
                            || Quotas.pathOf(state.queueOf(preemptor)).contains(queue);
                })
                .map(Eviction::task)
                .collect(Collectors.toCollection(HashSet::new));
        decisions.stops().stream()
                .filter(stop -> stop.cause() == Stop.Cause.GANG_BROKEN)
                .forEach(stop -> unguarded.add(stop.task()));
        List<Quotas.Holding> after =
                new ArrayList<>(settled(task -> !state.leaving.contains(task) || unguarded.contains(task)));
        // A promise may have lapsed after the victim was chosen.
        after.addAll(state.promisedBefore.stream()
                .map(held -> new Quotas.Holding(
                        held.task(),
                        state.rules.nodes().getOrDefault(held.node().name(), held.node()),
                        held.queue()))
                .filter(held -> held.task().is(Task.Mark.PLACEHOLDER)
                        || state.rules.tasks().containsKey(held.task().id()))
                .filter(held -> after.stream()
                        .noneMatch(counted ->
                                counted.task().id().equals(held.task().id())))
                .toList());
        // A guarantee may take one task or gang that lies partly beyond this one.
        for (Eviction claimed : decisions.evictions()) {
            if (claimed.cause() == Eviction.Cause.GUARANTEE) {
                List<Quotas.Holding> before = new ArrayList<>(after);
                before.addAll(state.holdings(lostWith(claimed.task())
                        .map(task -> state.rules.placements().get(task.id()))));
                if (compare(terms, queue, before, resources).anyMatch(sign -> sign > 0)) {
                    return false;
                }
            }
        }
        return compare(terms, queue, after, resources).max().orElse(0) < 0;
    }

    /** A victim, with the other victims of its gang. */
    private Stream<Task> lostWith(String victim) {
        Job job = state.task(victim).job();
        return decisions.evictions().stream()
                .map(eviction -> state.task(eviction.task()))
                .filter(task -> task.id().equals(victim)
                        || (job.gang() != null && task.job().id().equals(job.id())));
    }

    /** Room promised to the queue early in a round, and lawfully taken by another unit later in it, leaves no trace. */
    private boolean mayHaveLostAPromise(String queue) {
        List<Task> winners = Stream.concat(promised.stream(), decisions.placements().stream())
                .map(placement -> state.task(placement.task()))
                .toList();
        return winners.size() > 1
                && state.rules.waiting().stream()
                        .map(state::task)
                        .anyMatch(task -> !winners.contains(task)
                                && Quotas.pathOf(state.queueOf(task)).contains(queue));
    }

    /** Later starts of this round may take the queue beyond it, so they are left out. */
    private boolean isWithinGuarantee(String queue, Quotas.Holding preemptor, Node wanted) {
        Set<String> later = Stream.concat(decisions.placements().stream(), promised.stream())
                .map(Placement::task)
                .filter(task -> !task.equals(preemptor.task().id()))
                .collect(Collectors.toSet());
        List<Quotas.Holding> after = settled(task -> !state.leaving.contains(task) && !later.contains(task));
        return quotas.termsOn(queue, wanted).entrySet().stream()
                .anyMatch(terms -> compare(
                                terms,
                                queue,
                                after,
                                Quotas.sum(Stream.of(preemptor.task())).keySet())
                        .anyMatch(sign -> sign <= 0));
    }

    private List<Quotas.Holding> settled(Predicate<String> counts) {
        return state.holdings(Stream.concat(state.rules.placements().values().stream(), promised.stream())
                .filter(placement -> counts.test(placement.task())));
    }

    /**
     * What is held against what is guaranteed, for each of the resources that the guarantee names. This checker does not know
     * which of them the preemptor lacked, so it asks only for what must hold whichever they were.
     */
    private IntStream compare(
            Map.Entry<String, QueueQuota> terms, String queue, List<Quotas.Holding> holdings, Set<String> resources) {
        Map<String, Long> held = quotas.held(holdings, queue, terms.getKey());
        return resources.stream()
                .flatMapToInt(resource -> Stream.ofNullable(
                                quotas.amount(terms.getValue().guarantee(), resource, terms.getKey()))
                        .mapToInt(guarantee -> Long.compare(held.getOrDefault(resource, 0L), guarantee)));
    }
}
