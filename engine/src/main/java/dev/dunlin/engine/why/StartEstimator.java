package dev.dunlin.engine.why;

import dev.dunlin.engine.Engine;
import dev.dunlin.engine.Event;
import dev.dunlin.engine.cluster.Job;
import dev.dunlin.engine.cluster.Node;
import dev.dunlin.engine.cluster.Reservation;
import dev.dunlin.engine.cluster.Resources;
import dev.dunlin.engine.cluster.Shape;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.constraints.Constraint;
import dev.dunlin.engine.constraints.NodeCondition;
import dev.dunlin.engine.reasons.Reason;
import dev.dunlin.engine.reasons.Refusal;
import dev.dunlin.engine.text.Phrases;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Says when waiting tasks will start, or why nobody can say. */
final class StartEstimator {
    /** Tasks of one class either can all start on an idle cluster, or none can. */
    private record TaskClass(Shape shape, Job job, Set<Task.Mark> marks) {}

    /** How far a chain of dependencies is followed, so that a long one cannot overflow the stack. */
    private static final int MOST_LINKS = 200;

    private static final Estimate UNTIL_LOAD_FALLS =
            new Estimate.Unknown("it waits for the measured load of a node to fall");

    private final CurrentState current;
    private final HostVocabulary vocabulary;
    private final BooleanSupplier mayContinue;
    private final Set<String> preemptors = new HashSet<>();
    private final Map<TaskClass, Optional<Estimate>> obstacles = new HashMap<>();
    private final Map<String, Optional<String>> hopelessDependencies = new HashMap<>();
    private @Nullable Engine idleEngine;

    StartEstimator(CurrentState current, BooleanSupplier mayContinue) {
        this.current = current;
        this.mayContinue = mayContinue;
        vocabulary = current.vocabulary;
        current.decisions.reservations().stream()
                .filter(held -> held.cause() == Reservation.Cause.PREEMPTION)
                .forEach(held -> held.placements().forEach(slot -> preemptors.add(slot.task())));
    }

    Map<String, Estimate> of(List<Task> tasks) {
        List<String> toSimulate = new ArrayList<>();
        for (Task task : tasks) {
            if (!current.waits(task)
                    || current.isDependent(task)
                    || obstacleOfClass(task).isEmpty()) {
                toSimulate.add(task.id());
            }
        }
        ForwardSimulation simulation = new ForwardSimulation(current, toSimulate, mayContinue);
        Map<Shape, List<String>> inTheWay = new HashMap<>();
        Map<TaskClass, Estimate> unknown = new HashMap<>();
        Map<String, Estimate> estimates = new LinkedHashMap<>();
        for (Task task : tasks) {
            Optional<Estimate> obstacle = current.isDependent(task)
                    ? unmetDependencies(task, simulation)
                    : current.waits(task) ? obstacleOfClass(task) : Optional.empty();
            estimates.put(task.id(), obstacle.orElseGet(() -> {
                List<String> withoutKnownEnd =
                        inTheWay.computeIfAbsent(task.shape(), shape -> blockersWithoutKnownEnd(shape, simulation));
                ForwardSimulation.Start start = simulation.startOf(task.id());
                return start == null
                        ? unknown.computeIfAbsent(classOf(task), unused -> unknown(task, simulation, withoutKnownEnd))
                        : at(start, task, simulation, withoutKnownEnd);
            }));
        }
        return estimates;
    }

    /** The task that can never start, if this one comes after such a one, however indirectly. */
    private Optional<String> hopelessDependency(String id, ForwardSimulation simulation, int depth) {
        Optional<String> found = hopelessDependencies.get(id);
        if (found == null) {
            found = Optional.empty();
            for (String other : depth < MOST_LINKS ? simulation.unfinishedDependencies(id) : List.<String>of()) {
                if (found.isEmpty()) {
                    found = neverStarts(other) ? Optional.of(other) : hopelessDependency(other, simulation, depth + 1);
                }
            }
            hopelessDependencies.put(id, found);
        }
        return found;
    }

    private boolean neverStarts(String id) {
        return current.engine
                .task(id)
                .filter(task -> current.waits(task) && !current.isDependent(task))
                .flatMap(this::obstacleOfClass)
                .filter(Estimate.Never.class::isInstance)
                .isPresent();
    }

    private Optional<Estimate> obstacleOfClass(Task task) {
        return obstacles.computeIfAbsent(classOf(task), unused -> obstacle(task, obstacles.isEmpty()));
    }

    private Optional<Estimate> unmetDependencies(Task task, ForwardSimulation simulation) {
        Optional<String> hopeless = hopelessDependency(task.id(), simulation, 0);
        if (hopeless.isPresent()) {
            return Optional.of(new Estimate.Never("it comes after " + hopeless.get() + ", which can never start"));
        }
        List<String> others = simulation.unfinishedDependencies(task.id());
        return others.isEmpty() || simulation.cutShortAt().isPresent()
                ? Optional.empty()
                : Optional.of(
                        new Estimate.Unknown("it comes after " + Phrases.names(others) + ", whose end is not known"));
    }

    private static TaskClass classOf(Task task) {
        return new TaskClass(task.shape(), task.job(), task.marks());
    }

    private Estimate at(
            ForwardSimulation.Start start, Task task, ForwardSimulation simulation, List<String> withoutKnownEnd) {
        List<String> assumptions = new ArrayList<>();
        List<String> victims = simulation.victimsOf(task.id());
        if (current.waits(task)
                && !start.time().isAfter(current.now.plusMillis(1))
                && victims.isEmpty()
                && !simulation.overdue().isEmpty()) {
            return new Estimate.Unknown(
                    "it waits for what has overrun its declared duration and may end at any moment ("
                            + Phrases.names(simulation.overdue()) + ")");
        }
        Optional<Task> holder = start.time().isAfter(current.now) ? holderOfRoom(task, start.node()) : Optional.empty();
        if (holder.isPresent()) {
            String heldFor = holder.get().is(Task.Mark.EXPECTED)
                    ? "the later " + vocabulary.noun() + "s of "
                            + holder.get().job().id()
                    : "the replacement of a gang's lost member";
            return new Estimate.Unknown("the room that it would get is held for " + heldFor
                    + "; if none comes, it starts at " + Phrases.time(start.time()));
        }

        if (start.time().isAfter(current.now)) {
            assumptions.add(
                    start.reserved()
                            ? "no " + vocabulary.noun()
                                    + " that may evict it arrives, and the nodes and policy stay as they are"
                            : "no other " + vocabulary.noun() + " arrives, and the nodes and policy stay as they are");
            if (start.reserved() || simulation.endedTasks() > 0) {
                assumptions.add(vocabulary.noun() + "s run for as long as they have declared");
            }
            if (simulation.sawShutdown()) {
                assumptions.add("what is shutting down takes the rest of its grace period");
            }
            if (simulation.hasReleasedDependents()) {
                assumptions.add(vocabulary.noun() + "s that others come after succeed");
            }
            if (!simulation.overdue().isEmpty()) {
                assumptions.add("what has overrun its duration ends now (" + Phrases.names(simulation.overdue()) + ")");
            }
            if (!victims.isEmpty() || preemptors.contains(task.id())) {
                assumptions.add("evicted " + vocabulary.noun() + "s take their whole grace period");
            } else if (!withoutKnownEnd.isEmpty()) {
                assumptions.add("what has no known end keeps running (" + Phrases.names(withoutKnownEnd) + ")");
            }
        }
        return new Estimate.At(start.time(), start.node(), victims, assumptions);
    }

    /**
     * A placeholder on whose room the start relies. The simulation frees that room, since no
     * task arrives in it, but in practice one usually does.
     */
    private Optional<Task> holderOfRoom(Task task, String node) {
        return current.placeholders.stream()
                .filter(placeholder -> !placeholder.job().id().equals(task.job().id()))
                .filter(placeholder -> isReservedOn(node, placeholder)
                        || (current.engine.reason(task.id()).orElse(null) instanceof Reason.OverLimit limit
                                && new BlockingTasks(current, task).countsAgainst(limit, placeholder)))
                .findFirst();
    }

    private boolean isReservedOn(String node, Task placeholder) {
        return current.engine.reason(placeholder.id()).orElse(null) instanceof Reason.Reserved held
                && held.reservation().placements().get(0).node().equals(node);
    }

    private Estimate unknown(Task task, ForwardSimulation simulation, List<String> withoutKnownEnd) {
        if (simulation.cutShortAt().isPresent()) {
            return new Estimate.Unknown("there is too much work ahead of it to follow in the time allowed; it had not"
                    + " started by "
                    + Phrases.time(simulation.cutShortAt().get()));
        }
        Optional<String> stuck = mayContinue.getAsBoolean() && !current.isDependent(task)
                ? new TerminatingTasks(current, task).stuck()
                : Optional.empty();
        if (stuck.isPresent()) {
            return new Estimate.Unknown("it waits for " + stuck.get());
        }
        // A gang's members do not end while it lacks one.
        boolean incomplete = current.engine.reason(task.id()).orElse(null) instanceof Reason.GangBlocked;
        List<String> others = (withoutKnownEnd.isEmpty()
                        ? nonDaemonsWithoutKnownEnd(simulation).map(Map.Entry::getKey)
                        : withoutKnownEnd.stream())
                .filter(id -> !incomplete
                        || !current.task(id).job().id().equals(task.job().id()))
                .toList();
        return new Estimate.Unknown(
                others.isEmpty()
                        ? "it does not start even when every other " + vocabulary.noun()
                                + " that can has run to its end"
                        : "it waits for " + vocabulary.noun()
                                + "s that have declared no duration or have long overrun it (" + Phrases.names(others)
                                + ")");
    }

    /** The tasks with no known end that hold what the shape asks for, on nodes that it could use. */
    private List<String> blockersWithoutKnownEnd(Shape shape, ForwardSimulation simulation) {
        if (simulation.withoutKnownEnd().isEmpty()) {
            return List.of();
        }
        Set<String> nodes =
                current.eligibleNodes(shape).stream().map(Node::name).collect(Collectors.toSet());
        return nonDaemonsWithoutKnownEnd(simulation)
                .filter(task -> nodes.contains(task.getValue())
                        && (simulation.hasUnstartedTasks() || simulation.startOf(task.getKey()) == null)
                        && competes(current.task(task.getKey()).shape(), shape))
                .map(Map.Entry::getKey)
                .toList();
    }

    private boolean competes(Shape one, Shape other) {
        return one.request().amounts().keySet().stream()
                .anyMatch(resource -> !vocabulary.fixedResources().contains(resource)
                        && RoughNodeFilter.amountOf(other.request(), Resources.sharedBy(resource)) > 0);
    }

    private Stream<Map.Entry<String, String>> nonDaemonsWithoutKnownEnd(ForwardSimulation simulation) {
        return simulation.withoutKnownEnd().entrySet().stream()
                .filter(task -> !current.task(task.getKey()).is(Task.Mark.DAEMON));
    }

    /** The estimate for a task that would wait even if all other work had ended; empty for any other task. */
    private Optional<Estimate> obstacle(Task task, boolean isFirst) {
        Reason own = current.engine.reason(task.id()).orElse(null);
        if (own == null || own instanceof Reason.Reserved || !(isFirst || mayContinue.getAsBoolean())) {
            return Optional.empty();
        }
        if (own.refusals().stream().anyMatch(Refusal.Hot.class::isInstance)) {
            return Optional.of(UNTIL_LOAD_FALLS);
        }
        if (own.refusals().stream().anyMatch(Refusal.Nominated.class::isInstance)) {
            return Optional.of(new Estimate.Unknown("it depends on what another scheduler does with its nominee"));
        }
        List<Task> members = current.withGang(task);
        Engine trial = idleEngine(task.job().gang() == null ? null : task.job(), members);
        if (TrialResult.of(trial, current.now).started().containsKey(task.id())) {
            return Optional.empty();
        }
        // A gang's spare member may only have to wait for the others to end.
        return trial.reason(task.id())
                .filter(reason -> members.stream()
                        .noneMatch(member -> trial.placementOf(member.id()).isPresent()))
                .flatMap(reason -> estimateFrom(reason, members, own));
    }

    /** An engine with nothing but the daemons, the members and what their gang has done so far. */
    private Engine idleEngine(@Nullable Job gang, List<Task> members) {
        if (gang != null || current.state.memory().draining().containsKey(current.queueOf(members.get(0)))) {
            Set<String> kept = members.stream().map(Task::id).collect(Collectors.toSet());
            return without(task -> !kept.contains(task.id()));
        }
        if (idleEngine == null) {
            idleEngine = without(task -> true);
        }
        Engine trial = idleEngine.copy();
        Task task = members.get(0);
        // The job keeps the queue that it has, whatever the policy would give it now.
        if (!trial.refusal(task.job())
                .equals(current.engine.reason(task.id()).filter(Reason.Refused.class::isInstance))) {
            return without(other -> !other.id().equals(task.id()));
        }
        trial.apply(new Event.TaskSubmitted(task));
        return trial;
    }

    private Engine without(Predicate<Task> removed) {
        Engine engine = current.engine.copy();
        for (Task task : current.state.tasks()) {
            boolean stays = task.is(Task.Mark.DAEMON) && task.duration() == null && !current.waits(task);
            if (!stays && removed.test(task)) {
                engine.apply(new Event.TaskEnded(task.id()));
            }
        }
        current.state.memory().leavers().forEach(leaver -> engine.apply(new Event.TaskEnded(leaver.task())));
        current.state
                .memory()
                .nominees()
                .forEach(nominee ->
                        engine.apply(new Event.NominationEnded(nominee.task().id())));
        return engine;
    }

    private Optional<Estimate> estimateFrom(Reason idleReason, List<Task> members, Reason own) {
        Reason reason = idleReason instanceof Reason.GangBlocked gang ? gang.next() : idleReason;
        if (reason instanceof Reason.Held held) {
            if (held.cause() == Constraint.Blocked.Cause.GATED) {
                // Tasks of one class share an estimate, so it names none of them.
                return Optional.of(new Estimate.Unknown("it waits for somebody to " + vocabulary.ungate()
                        + (own instanceof Reason.Held ? " this " + vocabulary.noun() : " a member of its gang")));
            }
            boolean lasts = held.cause() == Constraint.Blocked.Cause.UNSUPPORTED
                    || held.cause() == Constraint.Blocked.Cause.INVALID;
            return Optional.of(
                    lasts
                            ? new Estimate.Never(held.message())
                            : new Estimate.Unknown("nothing says how long this will last"
                                    + (own instanceof Reason.Held ? "" : " for a member of its gang") + ": "
                                    + held.message()));
        }
        if (reason instanceof Reason.GangIncomplete) {
            return Optional.of(new Estimate.Unknown("its gang has fewer members than its minimum"));
        }
        for (Refusal refusal : reason.refusals()) {
            if (refusal instanceof Refusal.Hot) {
                return Optional.of(UNTIL_LOAD_FALLS);
            }
            if (refusal instanceof Refusal.Unmet unmet && unmet.constraint() instanceof Constraint.Approved) {
                return Optional.of(new Estimate.Unknown(
                        "an extender or a kubelet refuses it now, and may not when it is asked again"));
            }
            if (refusal instanceof Refusal.Silent) {
                return Optional.of(new Estimate.Unknown("it needs nodes that have stopped answering"));
            }
            if (refusal instanceof Refusal.Unmet unmet
                    && unmet.constraint() instanceof Constraint.Satisfying rule
                    && rule.formula() instanceof NodeCondition condition
                    && condition.readsTime()) {
                return Optional.of(new Estimate.Unknown(condition + " may come true as time passes"));
            }
        }
        if (reason instanceof Reason.Conflict
                && members.stream().anyMatch(StartEstimator::mayNeedOthers)
                && reason.refusals().stream()
                        .noneMatch(refusal -> refusal instanceof Refusal.NoSpreadLabel missing
                                && !current.someNodeHas(missing.spread().topologyKey()))) {
            return Optional.empty();
        }
        String subject = idleReason.message().startsWith("needs ") ? "it " : "";
        return Optional.of(new Estimate.Never("even if nothing else ran, " + subject + idleReason.message()));
    }

    private static boolean mayNeedOthers(Task task) {
        return task.shape().constraints().stream()
                .anyMatch(rule -> rule instanceof Constraint.Affinity || rule instanceof Constraint.Spread);
    }
}
