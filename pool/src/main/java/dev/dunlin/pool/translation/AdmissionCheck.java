package dev.dunlin.pool.translation;

import dev.dunlin.classad.ClassAdException;
import dev.dunlin.classad.Matchmaker;
import dev.dunlin.engine.Engine;
import dev.dunlin.engine.Event;
import dev.dunlin.engine.cluster.Job;
import dev.dunlin.engine.cluster.Node;
import dev.dunlin.engine.cluster.Shape;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.policy.Policy;
import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.pool.jobs.Status;
import dev.dunlin.runtime.input.InputException;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Tries jobs on an idle copy of the machine, to learn their queues and whether they could ever start. */
public final class AdmissionCheck {
    static final int MOST_KINDS = 20_000;
    private static final int MOST_OBSTACLES = 5;

    private record Kind(Shape shape, String queue) {}

    private final Engine engine;
    private final Node node;
    private final TaskTranslator translator;
    private final Map<String, Status.Route> routes = new HashMap<>();
    private final Set<Kind> kinds = new HashSet<>();
    private final Set<Job> gangs = new HashSet<>();
    private final Set<String> obstacles = new LinkedHashSet<>();

    public AdmissionCheck(Policy policy, Node node, TaskTranslator translator) {
        engine = new Engine(policy);
        engine.apply(new Event.NodeUpdated(node));
        this.node = node;
        this.translator = translator;
    }

    /**
     * The queue that the policy gives a job.
     *
     * @throws InputException if no queue takes it
     */
    public Status.Route route(PoolJob job) {
        return routes.computeIfAbsent(
                job.submission().owner() + " " + job.status().route().named(), unused -> {
                    Job group = translator.jobOf(job, 0);
                    engine.refusal(group).ifPresent(refusal -> {
                        throw new InputException(refusal.message());
                    });
                    return new Status.Route(
                            group.queue(), engine.queueFor(group).orElseThrow());
                });
    }

    /** Checks one job. Members of a gang stay in the copy, and are judged together by {@link #obstacles}. */
    public void add(PoolJob job) {
        Task task = translator.of(job);
        boolean first = kinds.add(new Kind(task.shape(), task.job().queue()));
        if (kinds.size() > MOST_KINDS) {
            throw new InputException(
                    "a submission may have at most " + MOST_KINDS + " different requests and requirements");
        }
        if (first) {
            try {
                Matchmaker.check(task.shape(), node);
            } catch (ClassAdException pastALimit) {
                throw new InputException("requirements or rank: " + pastALimit.getMessage());
            }
        }
        if (job.isInGang()) {
            if (gangs.add(task.job()) && gangs.size() > 1) {
                throw new InputException("the jobs of a gang must all have the same queue and priority");
            }
            engine.apply(new Event.TaskSubmitted(task));
        } else if (first && obstacles.size() < MOST_OBSTACLES && !Matchmaker.readsTime(task.shape())) {
            engine.apply(new Event.TaskSubmitted(task));
            engine.reason(task.id()).ifPresent(reason -> obstacles.add(PoolVocabulary.WORDS.messageOf(reason)));
            engine.apply(new Event.TaskEnded(task.id()));
        }
    }

    /** Why a job, or one member of a gang, could not start even if nothing else ran. */
    public Optional<String> obstacleOf(PoolJob job) {
        Task task = translator.of(job, 0);
        try {
            route(job);
            Matchmaker.check(task.shape(), node);
        } catch (InputException | ClassAdException refusal) {
            return Optional.of(String.valueOf(refusal.getMessage()));
        }
        engine.apply(new Event.TaskSubmitted(task));
        Optional<String> obstacle = engine.reason(task.id())
                .filter(reason -> !Matchmaker.readsTime(task.shape()))
                .map(PoolVocabulary.WORDS::messageOf);
        engine.apply(new Event.TaskEnded(task.id()));
        return obstacle;
    }

    /** Why some of the jobs could not start even if nothing else ran. */
    public List<String> obstacles() {
        if (kinds.stream().noneMatch(kind -> Matchmaker.readsTime(kind.shape()))
                && engine.roundWithoutReasons(Instant.now()).placements().isEmpty()) {
            engine.reasons().values().stream()
                    .limit(1)
                    .forEach(reason -> obstacles.add(PoolVocabulary.WORDS.messageOf(reason)));
        }
        return List.copyOf(obstacles);
    }
}
