package dev.dunlin.engine.why;

import dev.dunlin.engine.Engine;
import dev.dunlin.engine.cluster.Placement;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.reasons.Reason;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;

/**
 * Explains an engine's tasks at one moment: why one waits, what would start it, and when it will start.
 *
 * <pre>{@code
 * Engine copy = engine.copy(); // on the thread that owns the engine
 * WhyService why = new WhyService(copy, Instant.now(), HostVocabulary.PLAIN); // on any one thread
 * Explanation explanation = why.explain("job-1");
 * List<Remedy> remedies = why.remedies("job-1", () -> true);
 * Estimate start = why.estimates(List.of("job-1"), () -> true).get("job-1");
 * }</pre>
 *
 * <p>The answers describe the engine as it would be after one more round. The service never changes the engine, but
 * reads it on later calls, so nothing else may use that engine meanwhile. An instance is not thread-safe. Every id must
 * be that of a task which the engine knows: check with {@link Engine#task}.
 */
public final class WhyService {
    private final CurrentState current;

    /**
     * Runs one round on a copy of the engine, for a host whose tasks do not depend on each other.
     *
     * @param now the time of that round; an earlier time than the engine's latest round counts as that round's
     */
    public WhyService(Engine engine, Instant now, HostVocabulary vocabulary) {
        this(engine, now, vocabulary, List.of());
    }

    /**
     * Runs one round on a copy of the engine, for a host that keeps tasks back until others have ended.
     *
     * @param now the time of that round; an earlier time than the engine's latest round counts as that round's
     * @param dependents the tasks that are kept back. {@link #estimates} takes them into account, and accepts their
     *     ids. One that the engine knows already must have a {@code Constraint.Blocked} there.
     */
    public WhyService(Engine engine, Instant now, HostVocabulary vocabulary, List<DependentTasks> dependents) {
        current = new CurrentState(engine, now, vocabulary, dependents);
    }

    /** Says why the task waits, or where it runs or is about to start. */
    public Explanation explain(String id) {
        Task task = current.task(id);
        Placement placement = current.engine.placementOf(id).orElse(null);
        Reason reason = placement == null ? current.engine.reason(id).orElseThrow() : null;
        Reason obstacle = placement == null ? current.obstacle(task) : null;
        Task blocked = obstacle instanceof Reason.GangBlocked gang && gang.member() != null
                ? current.task(gang.member())
                : task;
        boolean running = placement != null && !startingNow().contains(id);
        return new Explanation(
                task,
                current.queueOf(task),
                (running ? current.engine.started(id) : current.engine.submitted(id)).orElse(current.now),
                running,
                placement == null ? null : placement.node(),
                reason,
                obstacle,
                current.state.nodes().size(),
                obstacle == null ? List.of() : SelectorBreakdown.of(obstacle, current.state.nodes()),
                reason == null || obstacle == null
                        ? new BlockerNotes(current, task).forPlaced()
                        : new BlockerNotes(current, blocked).forWaiting(reason, obstacle));
    }

    /**
     * Searches for the smallest changes that would start a waiting task. Each has been confirmed on a copy of the
     * engine, so a search may run hundreds of rounds.
     *
     * @param mayContinue polled between trials, to bound the time; once it is false, the remedies found so far are
     *     returned
     * @return single changes in the order of {@link Remedy.Kind}, then combinations, then any that cut a request by
     *     more than half; empty if the task does not wait, is already preempting, or was started by nothing that was tried
     */
    public List<Remedy> remedies(String id, BooleanSupplier mayContinue) {
        Task task = current.task(id);
        return current.waits(task) ? new RemedySearch(current, task, mayContinue).find() : List.of();
    }

    /**
     * Estimates when tasks will start, by running a copy of the engine forward on the tasks' declared durations. One
     * run serves all the ids, so ask for them together.
     *
     * @param mayContinue polled between rounds, to bound the time; once it is false, a start that has been neither
     *     reached nor reserved is {@link Estimate.Unknown}
     * @return the estimates by task id, in the order asked; a task that is already running has none
     */
    public Map<String, Estimate> estimates(Collection<String> ids, BooleanSupplier mayContinue) {
        Set<String> starting = startingNow();
        return new StartEstimator(current, mayContinue)
                .of(ids.stream()
                        .map(current::task)
                        .filter(task -> current.waits(task) || starting.contains(task.id()))
                        .toList());
    }

    private Set<String> startingNow() {
        return current.decisions.placements().stream().map(Placement::task).collect(Collectors.toSet());
    }
}
