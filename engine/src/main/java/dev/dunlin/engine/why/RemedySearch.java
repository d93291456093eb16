package dev.dunlin.engine.why;

import static java.util.Objects.requireNonNull;

import dev.dunlin.engine.Engine;
import dev.dunlin.engine.Event;
import dev.dunlin.engine.cluster.Eviction;
import dev.dunlin.engine.cluster.Reservation;
import dev.dunlin.engine.cluster.Shape;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.reasons.Reason;
import dev.dunlin.engine.text.Phrases;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Searches for the smallest changes that start a task.
 *
 * <ol>
 *   <li>The task's reason suggests options, and each is tried alone at its most drastic step.
 *   <li>If few work, the rest are applied together, which may uncover another reason and so more options. Once the task
 *       starts, they are dropped one by one for as long as it still does.
 *   <li>Each option that is left is bisected to its mildest step that works.
 * </ol>
 */
final class RemedySearch {
    private static final int MOST_LAYERS = 8;
    private static final int MOST_OPTIONS = 40;
    private static final int MOST_OFFERED = 8;
    private static final int MOST_MOVES_NAMED = 3;
    private static final int ENOUGH_REMEDIES = 3;
    private static final int MOST_MEMBER_SHAPES = 8;

    /** These make room without touching a rule, so a combination needs at most one of them. */
    private static final Set<Remedy.Kind> ROOM_KINDS = EnumSet.of(
            Remedy.Kind.DURATION,
            Remedy.Kind.QUEUE,
            Remedy.Kind.MOVES,
            Remedy.Kind.MORE_NODES,
            Remedy.Kind.PRIORITY,
            Remedy.Kind.OTHER_TASKS);

    /** @param remedy null if the task did not start */
    private record Trial(@Nullable Remedy remedy, Engine engine) {}

    private final CurrentState current;
    private final List<Task> members;
    private final List<Task> replicas;
    private final BooleanSupplier mayContinue;
    private final Map<Object, RemedyOption> options = new LinkedHashMap<>();

    /** The options that work alone, and so are left out of combinations. */
    private final Set<RemedyOption> sufficientAlone = new HashSet<>();

    RemedySearch(CurrentState current, Task task, BooleanSupplier mayContinue) {
        this.current = current;
        this.mayContinue = mayContinue;
        members = current.withGang(task);
        replicas = current.replicasOf(task);
    }

    List<Remedy> find() {
        Trial unchanged = runTrial(Map.of());
        if (unchanged.remedy() != null
                || (current.engine.reason(members.get(0).id()).orElseThrow() instanceof Reason.Reserved held
                        && held.reservation().cause() == Reservation.Cause.PREEMPTION)) {
            return List.of();
        }
        Optional<Remedy> waitRemedy = new TerminatingTasks(current, members.get(0)).waitRemedy();
        if (waitRemedy.isPresent()) {
            return List.of(waitRemedy.get());
        }
        addOptionsFrom(current.withoutReservation(members.get(0)));
        List<Remedy> found = new ArrayList<>();
        for (RemedyOption option : sorted(options.values())) {
            Optional<Remedy> remedy = found.size() < MOST_OFFERED ? smallest(List.of(option)) : Optional.empty();
            // Going to another team's queue in order to evict people is no advice to give.
            remedy.filter(made -> (option.kind() != Remedy.Kind.QUEUE
                                    || made.victims().isEmpty())
                            && !found.contains(made))
                    .ifPresent(found::add);
            remedy.ifPresent(unused -> sufficientAlone.add(option));
        }
        if (found.size() < ENOUGH_REMEDIES) {
            combinations().stream().limit(ENOUGH_REMEDIES).forEach(found::add);
        }
        found.sort(Comparator.comparing(this::cutsDeep));
        return found;
    }

    /** Whether it leaves the task less than half of something that it asks for, which few owners can accept. */
    private boolean cutsDeep(Remedy remedy) {
        Task task = members.get(0);
        return remedy.events().stream()
                .anyMatch(event -> event instanceof Event.TaskSubmitted changed
                        && changed.task().id().equals(task.id())
                        && task.shape().request().amounts().entrySet().stream()
                                .anyMatch(asked ->
                                        changed.task().shape().request().get(asked.getKey()) < asked.getValue() / 2.0));
    }

    private Set<Remedy> combinations() {
        // An owner may not be able to make do with less, so the rest is also tried with the request left as it is.
        Predicate<Remedy.Kind> keepsSize = kind -> kind != Remedy.Kind.REQUEST && kind != Remedy.Kind.GANG;
        Set<Remedy> found = new LinkedHashSet<>();
        for (Predicate<Remedy.Kind> wanted : List.<Predicate<Remedy.Kind>>of(kind -> true, keepsSize)) {
            boolean more = true;
            for (int layer = 0; more && layer < MOST_LAYERS && mayContinue.getAsBoolean(); layer++) {
                Trial trial = runTrial(atLastStep(ruleOptions(wanted)));
                more = trial.remedy() == null && addOptionsFrom(trial.engine());
            }
            smallest(ruleOptions(wanted)).ifPresent(found::add);
        }
        List<RemedyOption> rules = ruleOptions(keepsSize);
        for (RemedyOption roomOption : sorted(options.values())) {
            if (ROOM_KINDS.contains(roomOption.kind())
                    && !sufficientAlone.contains(roomOption)
                    && !rules.isEmpty()
                    && found.size() < ENOUGH_REMEDIES) {
                smallest(Stream.concat(rules.stream(), Stream.of(roomOption)).toList())
                        .ifPresent(found::add);
            }
        }
        return found;
    }

    private List<RemedyOption> ruleOptions(Predicate<Remedy.Kind> wanted) {
        return sorted(options.values()).stream()
                .filter(option -> !ROOM_KINDS.contains(option.kind())
                        && wanted.test(option.kind())
                        && !sufficientAlone.contains(option))
                .toList();
    }

    /** Adds the options that the members' reasons in this engine suggest, and returns whether any is new. */
    private boolean addOptionsFrom(Engine engine) {
        int known = options.size();
        Set<Shape> seen = new HashSet<>();
        members.stream()
                .filter(member -> seen.add(member.shape()))
                .limit(MOST_MEMBER_SHAPES)
                .flatMap(member -> engine.reason(member.id()).stream()
                        .flatMap(reason -> new RemedyGenerator(current, members, member).optionsFor(reason)))
                .filter(option ->
                        option.steps() > 0 && current.vocabulary.offers().contains(option.kind()))
                .forEachOrdered(option -> {
                    if (options.size() < MOST_OPTIONS) {
                        options.putIfAbsent(option.key(), option);
                    }
                });
        return options.size() > known;
    }

    private Optional<Remedy> smallest(List<RemedyOption> candidates) {
        Map<RemedyOption, Integer> steps = atLastStep(candidates);
        Remedy best = confirm(steps);
        if (best == null) {
            return Optional.empty();
        }
        for (int index = candidates.size() - 1; index >= 0 && steps.size() > 1; index--) {
            Map<RemedyOption, Integer> fewer = new LinkedHashMap<>(steps);
            fewer.remove(candidates.get(index));
            Remedy without = confirm(fewer);
            if (without != null) {
                steps = fewer;
                best = without;
            }
        }
        for (RemedyOption option : List.copyOf(steps.keySet())) {
            for (int low = 0, high = option.steps() - 1; low < high; ) {
                // The mildest step is often enough, and then one trial settles it.
                int step = low == 0 ? 0 : (low + high) / 2;
                steps.put(option, step);
                Remedy milder = confirm(steps);
                if (milder != null) {
                    best = milder;
                    high = step;
                } else {
                    low = step + 1;
                }
                steps.put(option, high);
            }
        }
        // A search that was stopped halfway has a change that works, but perhaps an absurdly large one.
        return mayContinue.getAsBoolean() ? Optional.of(best) : Optional.empty();
    }

    private @Nullable Remedy confirm(Map<RemedyOption, Integer> steps) {
        return steps.isEmpty() || !mayContinue.getAsBoolean()
                ? null
                : runTrial(steps).remedy();
    }

    private Trial runTrial(Map<RemedyOption, Integer> steps) {
        TrialChange change = new TrialChange(current, members, replicas);
        List<String> instructions = new ArrayList<>();
        steps.forEach((option, step) -> instructions.add(option.applier().apply(step, change)));
        List<Event> events = change.events();
        Engine engine = current.copyOfOriginal();
        events.forEach(engine::apply);
        TrialResult result = TrialResult.of(engine, current.now);
        if (!result.started().containsKey(members.get(0).id()) || takesAReplicasPlace(engine)) {
            return new Trial(null, engine);
        }
        Map<Boolean, List<Eviction>> byMove = result.evictionsFor(change.changed()).stream()
                .collect(Collectors.partitioningBy(eviction -> eviction.cause() == Eviction.Cause.MOVE));
        List<String> victims =
                requireNonNull(byMove.get(false)).stream().map(Eviction::task).toList();
        String message = String.join(", and ", instructions)
                + (change.changesReplicas()
                        ? " (in the template of all " + current.vocabulary.count(replicas.size()) + ")"
                        : "")
                + describe(requireNonNull(byMove.get(true)))
                + (victims.isEmpty()
                        ? ""
                        : "; it then evicts "
                                + (victims.size() > 2
                                        ? current.vocabulary.count(victims.size())
                                        : Phrases.names(victims))
                                + brokenBudgets(victims));
        return new Trial(
                new Remedy(
                        message, steps.keySet().stream().map(RemedyOption::kind).toList(), events, victims),
                engine);
    }

    private String brokenBudgets(List<String> victims) {
        Map<String, Long> spent = victims.stream()
                .flatMap(victim -> current.task(victim).budgets().stream())
                .collect(Collectors.groupingBy(budget -> budget, TreeMap::new, Collectors.counting()));
        List<String> broken = spent.keySet().stream()
                .filter(budget -> requireNonNull(spent.get(budget))
                        > current.state.budgets().getOrDefault(budget, Integer.MAX_VALUE))
                .toList();
        return broken.isEmpty() ? "" : ", which breaks the disruption budget " + Phrases.names(broken);
    }

    private String describe(List<Eviction> moves) {
        if (moves.isEmpty()) {
            return "";
        }
        return "; Dunlin then moves "
                + moves.stream()
                        .limit(MOST_MOVES_NAMED)
                        .map(move -> move.task() + " from " + move.node() + " to " + move.destination())
                        .collect(Collectors.joining(", "))
                + (moves.size() > MOST_MOVES_NAMED ? " and " + (moves.size() - MOST_MOVES_NAMED) + " more" : "");
    }

    /** Whether the task started only in place of another of the same template, which gains its owner nothing. */
    private boolean takesAReplicasPlace(Engine trial) {
        return replicas.size() > 1 && placedReplicas(trial) <= placedReplicas(current.engine);
    }

    private long placedReplicas(Engine engine) {
        return replicas.stream()
                .filter(replica -> engine.placementOf(replica.id()).isPresent())
                .count();
    }

    private static Map<RemedyOption, Integer> atLastStep(List<RemedyOption> options) {
        Map<RemedyOption, Integer> steps = new LinkedHashMap<>();
        options.forEach(option -> steps.put(option, option.steps() - 1));
        return steps;
    }

    private static List<RemedyOption> sorted(Collection<RemedyOption> options) {
        return options.stream().sorted(Comparator.comparing(RemedyOption::kind)).toList();
    }
}
