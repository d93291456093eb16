package dev.dunlin.engine.why;

import dev.dunlin.engine.cluster.Amounts;
import dev.dunlin.engine.cluster.BrokenGang;
import dev.dunlin.engine.cluster.InternalState;
import dev.dunlin.engine.cluster.Node;
import dev.dunlin.engine.cluster.Placement;
import dev.dunlin.engine.cluster.Reservation;
import dev.dunlin.engine.cluster.Resources;
import dev.dunlin.engine.cluster.Shape;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.constraints.Constraint;
import dev.dunlin.engine.reasons.Reason;
import dev.dunlin.engine.reasons.Refusal;
import dev.dunlin.engine.text.Phrases;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Writes an explanation's notes: which other tasks block a waiting one, and why it preempts none of them. */
final class BlockerNotes {
    private static final int MOST_MEMBERS = 3;

    private final CurrentState current;
    private final HostVocabulary vocabulary;
    private final Task task;

    BlockerNotes(CurrentState current, Task task) {
        this.current = current;
        this.task = task;
        vocabulary = current.vocabulary;
    }

    List<String> forWaiting(Reason stated, Reason obstacle) {
        Reason reason = obstacle instanceof Reason.GangBlocked gang ? gang.next() : obstacle;
        List<String> notes = new ArrayList<>(obstacle instanceof Reason.GangBlocked ? unplaceableMembers() : List.of());
        notes.addAll(unknownLabelNotes(reason));
        boolean isPromised =
                stated instanceof Reason.Reserved held && held.reservation().cause() == Reservation.Cause.PREEMPTION;
        notes.addAll(isPromised ? List.of() : roomHoldersNotes(reason));
        notes.addAll(brokenGang());
        notes.addAll(new ExpectedRoomNotes(current, task).inTheWay(reason));
        vocabulary.behaviour().likelyCause(task, reason).ifPresent(notes::add);
        if (current.state.memory().draining().containsKey(current.queueOf(task))) {
            notes.add("its queue is no longer in the policy, and keeps its old settings until it is empty");
        }
        List<Task> conflicting =
                reason instanceof Reason.Conflict ? new BlockingTasks(current, task).conflicting() : List.of();
        if (!conflicting.isEmpty()) {
            notes.add("on the node that comes closest, it clashes with " + Phrases.names(idsOf(conflicting.stream())));
        }
        if (reason instanceof Reason.OverLimit limit) {
            limitHoldersNote(limit).ifPresent(notes::add);
        }
        if (stated instanceof Reason.Reserved reserved
                && reserved.reservation().cause() == Reservation.Cause.PREEMPTION) {
            victimsNote(reserved.reservation()).ifPresent(notes::add);
        } else {
            PreemptionObstacles obstacles = new PreemptionObstacles(current, task);
            boolean competesForRoom = reason instanceof Reason.NoRoom
                    || reason instanceof Reason.Conflict
                    || reason instanceof Reason.OverLimit;
            new TerminatingTasks(current, task)
                    .note()
                    .or(() -> competesForRoom ? obstacles.optedOut() : Optional.empty())
                    .or(() -> reason instanceof Reason.NoRoom ? noPreemptionNote() : Optional.empty())
                    .ifPresent(notes::add);
            obstacles
                    .borrowingNote()
                    .filter(note -> reason instanceof Reason.NoRoom)
                    .ifPresent(notes::add);
            obstacles.priorityCapNote().filter(note -> competesForRoom).ifPresent(notes::add);
            if (reason instanceof Reason.NoRoom && current.state.policy().consolidation()) {
                notes.addAll(immovableNotes());
                notes.addAll(tightBudgetNotes());
            }
        }
        if (reason.refusals().stream().anyMatch(Refusal.Nominated.class::isInstance)) {
            notes.add("another scheduler has nominated " + Phrases.names(nominees()));
        }
        if (!(stated instanceof Reason.Reserved)
                && (reason instanceof Reason.NoRoom
                        || reason instanceof Reason.RoomHeld
                        || reason instanceof Reason.OverLimit
                        || reason instanceof Reason.Behind)) {
            tasksAheadNote().ifPresent(notes::add);
        }
        current.engine
                .pluginFailures()
                .forEach((plugin, failure) -> notes.add("the plug-in " + plugin + " has thrown " + failure));
        return notes;
    }

    List<String> forPlaced() {
        List<String> leaving = current.state.memory().leavers().stream()
                .filter(leaver -> leaver.task().equals(task.id()))
                .map(leaver -> leaver.cause() == null ? "it is stopping" : "it is being evicted")
                .toList();
        return leaving.isEmpty()
                ? Stream.concat(brokenGang().stream(), new ExpectedRoomNotes(current, task).ofOwnGang().stream())
                        .toList()
                : leaving;
    }

    private List<String> brokenGang() {
        return current.engine.brokenGangs().stream()
                .filter(gang -> gang.job().equals(task.job().id()))
                .map(BrokenGang::message)
                .toList();
    }

    /** Notes on the gang's members of other shapes that could not start even alone, unless they need the others near. */
    private List<String> unplaceableMembers() {
        Set<Shape> seen = new HashSet<>(Set.of(task.shape()));
        return current.withGang(task).stream()
                .filter(member ->
                        member.shape().constraints().stream().noneMatch(Constraint.Affinity.class::isInstance))
                .filter(member -> seen.add(member.shape())
                        && current.engine.candidates(member.id()).isEmpty())
                .limit(MOST_MEMBERS)
                .map(member -> "its gang's member " + member.id() + " has no node even when taken alone")
                .toList();
    }

    private List<String> nominees() {
        Set<String> nodes = Set.copyOf(current.engine.eligibleNodes(task.id()).withRoom());
        return current.state.memory().nominees().stream()
                .filter(nominee ->
                        nodes.contains(nominee.node()) && nominee.task().priority() >= task.priority())
                .map(nominee -> nominee.task().id() + " for " + nominee.node())
                .toList();
    }

    private List<String> unknownLabelNotes(Reason reason) {
        return reason.refusals().stream()
                .flatMap(refusal -> refusal instanceof Refusal.NoGangLabel missing
                        ? Stream.of(missing.topologyKey())
                        : refusal instanceof Refusal.NoSpreadLabel missing
                                ? Stream.of(missing.spread().topologyKey())
                                : Stream.empty())
                .distinct()
                .filter(label -> !current.someNodeHas(label))
                .map(label -> "no node has the label " + label
                        + current.labelMeantBy(label)
                                .map(meant -> "; " + meant + " may be what was meant")
                                .orElse(""))
                .toList();
    }

    /** Says who has each resource that is lacking, on the node that comes closest to having room. */
    private List<String> roomHoldersNotes(Reason reason) {
        if (!(reason instanceof Reason.NoRoom)) {
            return List.of();
        }
        return new BlockingTasks(current, task)
                .closestFullNode().stream()
                        .flatMap(node -> task.shape().request().amounts().keySet().stream()
                                .map(Resources::sharedBy)
                                .distinct()
                                .flatMap(resource -> roomHoldersNote(node, resource).stream()))
                        .toList();
    }

    private Optional<String> roomHoldersNote(Node node, String resource) {
        ToDoubleFunction<Task> amount =
                other -> RoughNodeFilter.amountOf(other.shape().request(), resource);
        List<Task> holders = current.tasksOn(node).stream()
                .filter(other -> amount.applyAsDouble(other) > 0)
                .sorted(Comparator.comparingDouble(amount).reversed())
                .toList();
        double used = RoughNodeFilter.amountOf(holders, resource);
        long capacity = node.capacity().get(resource);
        if (holders.isEmpty() || used + amount.applyAsDouble(task) <= capacity) {
            return Optional.empty();
        }
        String place = current.state.nodes().size() == 1
                ? vocabulary.behaviour().onlyNode().orElse(node.name())
                : node.name() + ", which comes closest,";
        String part = used >= capacity
                ? "all"
                : used == Math.rint(used)
                        ? Amounts.format(resource, (long) used)
                        : Phrases.decimal(Math.rint(used * 1000) / 1000);
        return Optional.of(place + " has " + Phrases.amount(resource, capacity) + ", with " + part + " in use by "
                + Phrases.names(idsOf(holders.stream())));
    }

    private Optional<String> limitHoldersNote(Reason.OverLimit limit) {
        List<Task> holders = new BlockingTasks(current, task).limitHolders(limit);
        return holders.isEmpty()
                ? Optional.empty()
                : Optional.of("the limit is taken up by " + Phrases.names(idsOf(holders.stream())));
    }

    private Optional<String> victimsNote(Reservation reservation) {
        Set<String> nodes =
                reservation.placements().stream().map(Placement::node).collect(Collectors.toSet());
        List<String> leavers = current.state.memory().leavers().stream()
                .map(InternalState.Leaver::task)
                .filter(id -> nodes.contains(
                        current.engine.placementOf(id).orElseThrow().node()))
                .toList();
        return leavers.isEmpty() ? Optional.empty() : Optional.of("leaving for it: " + Phrases.names(leavers));
    }

    private Optional<String> noPreemptionNote() {
        List<Task> neighbours = tasksOnItsNodes()
                .filter(other ->
                        !other.job().id().equals(task.job().id()) || task.job().gang() == null)
                .toList();
        List<Task> lower = neighbours.stream()
                .filter(other -> current.comparePriorities(other, task) < 0)
                .toList();
        boolean hasGuarantee = PolicyEdits.isGuaranteed(current.state.policy(), current.queueOf(task));
        if (neighbours.isEmpty()
                || (lower.isEmpty() && !hasGuarantee && !vocabulary.offers().contains(Remedy.Kind.PRIORITY))) {
            return Optional.empty();
        }
        return Optional.of("it evicts nobody, because " + whyNoPreemption(lower, hasGuarantee));
    }

    /** Names the tasks on its nodes that consolidation must leave where they are. */
    private List<String> immovableNotes() {
        Map<String, List<String>> byCause = new TreeMap<>();
        tasksOnItsNodes()
                .filter(other -> !other.is(Task.Mark.DAEMON))
                .forEach(other -> whyImmovable(other)
                        .ifPresent(cause -> byCause.computeIfAbsent(cause, unused -> new ArrayList<>())
                                .add(other.id())));
        return byCause.entrySet().stream()
                .map(cause -> "consolidation cannot move " + Phrases.names(cause.getValue()) + ": " + cause.getKey())
                .toList();
    }

    /** Names the budgets that let consolidation move some of the tasks on its nodes, but not all. */
    private List<String> tightBudgetNotes() {
        Map<String, Long> covered = tasksOnItsNodes()
                .filter(other -> whyImmovable(other).isEmpty())
                .flatMap(other -> other.budgets().stream())
                .collect(Collectors.groupingBy(budget -> budget, TreeMap::new, Collectors.counting()));
        List<String> notes = new ArrayList<>();
        covered.forEach((budget, tasks) -> {
            int allowed = current.state.budgets().getOrDefault(budget, Integer.MAX_VALUE);
            if (allowed < tasks) {
                notes.add("the disruption budget " + budget + " lets consolidation move only "
                        + vocabulary.count(allowed) + " at a time");
            }
        });
        return notes;
    }

    private Optional<String> whyImmovable(Task other) {
        if (!other.is(Task.Mark.MOVABLE)) {
            return Optional.of(vocabulary.behaviour().whyImmovable());
        }
        if (other.is(Task.Mark.OPTS_OUT) || current.comparePriorities(other, task) > 0) {
            return Optional.of("not preemptible, or of a higher priority");
        }
        return other.budgets().stream()
                .filter(budget -> current.state.budgets().getOrDefault(budget, 1) <= 0)
                .findFirst()
                .map(budget -> "the disruption budget " + budget + " allows no eviction");
    }

    private String whyNoPreemption(List<Task> lower, boolean hasGuarantee) {
        if (!current.state.policy().preemption()) {
            return "the policy turns preemption off";
        }
        if (current.withGang(task).stream().anyMatch(member -> member.is(Task.Mark.NEVER_PREEMPTS))) {
            return "it is marked as never preempting";
        }
        List<String> beyond = hasGuarantee ? new PreemptionObstacles(current, task).beyondGuarantee() : List.of();
        String guarantee = !beyond.isEmpty()
                ? ", and it would take its queue beyond its guarantee of " + String.join(" and ", beyond)
                : hasGuarantee ? ", and its queue's guarantee would not win it enough room" : "";
        if (lower.isEmpty()) {
            return "nothing on the nodes that it could use has a lower priority" + guarantee;
        }
        if (lower.stream().allMatch(other -> other.is(Task.Mark.NEVER_PREEMPTED) || other.is(Task.Mark.OPTS_OUT))) {
            return "all that has a lower priority is protected from preemption" + guarantee;
        }
        return "what has a lower priority (" + Phrases.names(idsOf(lower.stream()))
                + ") is protected or would not leave enough room" + guarantee;
    }

    private Optional<String> tasksAheadNote() {
        String queue = current.queueOf(task);
        List<String> ahead = new ArrayList<>();
        boolean older = true;
        for (Task other : current.waiting().toList()) {
            older &= !other.id().equals(task.id());
            int order = ((Comparator<Task>) current::comparePriorities)
                    .thenComparingInt(one -> one.job().queuePriority())
                    .thenComparingInt(
                            one -> other.job().owner().equals(task.job().owner())
                                    ? one.job().ownerPriority()
                                    : 0)
                    .compare(other, task);
            if ((order > 0 || (order == 0 && older))
                    && (task.job().gang() == null
                            || !other.job().id().equals(task.job().id()))
                    && current.queueOf(other).equals(queue)) {
                ahead.add(other.id());
            }
        }
        return ahead.isEmpty()
                ? Optional.empty()
                : Optional.of(Phrases.count(ahead.size(), "waiting " + vocabulary.noun()) + " of its queue "
                        + (ahead.size() == 1 ? "is older or has" : "are older or have") + " a higher priority: "
                        + Phrases.names(ahead));
    }

    private Stream<Task> tasksOnItsNodes() {
        PreemptionObstacles obstacles = new PreemptionObstacles(current, task);
        return current.eligibleNodes(task.shape()).stream()
                .filter(node -> obstacles.borrowedPartitionOf(node).isEmpty())
                .flatMap(node -> current.tasksOn(node).stream());
    }

    private static List<String> idsOf(Stream<Task> tasks) {
        return tasks.map(Task::id).toList();
    }
}
