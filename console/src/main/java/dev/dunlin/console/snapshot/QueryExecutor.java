package dev.dunlin.console.snapshot;

import dev.dunlin.console.host.Host;
import dev.dunlin.console.host.PoolAnswer;
import dev.dunlin.console.host.TaskRecords;
import dev.dunlin.console.host.TaskRow;
import dev.dunlin.console.host.Viewer;
import dev.dunlin.console.why.Redaction;
import dev.dunlin.console.why.When;
import dev.dunlin.console.why.Why;
import dev.dunlin.engine.Engine;
import dev.dunlin.engine.Event;
import dev.dunlin.engine.why.DependentTasks;
import dev.dunlin.engine.why.Estimate;
import dev.dunlin.engine.why.HostVocabulary;
import dev.dunlin.engine.why.WhyService;
import io.javalin.http.TooManyRequestsResponse;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Runs costly queries one at a time, so that they never take more than one core from the host. */
public final class QueryExecutor {
    /** The time allowed for an estimate, and again for a search for remedies. */
    public static final Duration TIME_LIMIT = Duration.ofSeconds(3);

    /** Counts the query that runs and those that wait for it. */
    private static final int MOST_ADMITTED = 16;

    private final Host host;
    private final SnapshotProvider snapshots;
    private final Semaphore admissions = new Semaphore(MOST_ADMITTED);
    private final ReentrantLock running = new ReentrantLock(true);

    public QueryExecutor(Host host, SnapshotProvider snapshots) {
        this.host = host;
        this.snapshots = snapshots;
    }

    /** Explains a task, with its remedies and estimated start. Empty if the host knows no such task. */
    public Optional<Why> why(String id, Viewer viewer) {
        TaskRecords records = host.records();
        if (records == null) {
            String task = host.taskOf(id);
            return withCopy(engine -> why(engine, task, List.of()));
        }
        return records.details(id, viewer)
                .flatMap(details -> why(details, records, viewer).map(why -> why.noting(details.notes())));
    }

    private Optional<Why> why(TaskRecords.TaskDetails details, TaskRecords records, Viewer viewer) {
        TaskRow row = details.row();
        TaskRecords.Outlook outlook = details.outlook();
        if (outlook != null) {
            return Optional.of(withCopy(engine ->
                    Why.of(row, outlook, estimate(outlook.task(), engine, records.dependents(engine)), Instant.now())));
        }
        List<PoolAnswer> others = row.state().equals(TaskRow.WAITING) ? records.answersAbout(row.id()) : List.of();
        Optional<Why> answer = details.finished()
                ? Optional.empty()
                : withCopy(engine -> {
                    details.outside().stream()
                            .filter(task -> engine.task(task.id()).isEmpty())
                            .forEach(task -> engine.apply(new Event.TaskSubmitted(task, row.since())));
                    return why(engine, row.id(), records.dependents(engine));
                });
        // It may have ended or left for another pool since its details were read.
        return answer.map(why -> why.in(details.outside().isEmpty() ? why.state() : row.state(), others))
                .map(why -> host.hides(row.owner(), viewer)
                        ? OtherUsersWhy.of(why, row.confidential().inReason())
                        : why)
                .or(() -> records.details(row.id(), viewer)
                        .map(latest -> Why.ofAbsent(latest.row(), latest.ending(), Instant.now())));
    }

    private @Nullable When estimate(@Nullable String task, Engine engine, List<DependentTasks> dependents) {
        boolean known = task != null
                && (engine.task(task).isPresent()
                        || dependents.stream()
                                .flatMap(group -> group.arrivals().stream())
                                .anyMatch(arrival -> arrival.task().id().equals(task)));
        HostVocabulary vocabulary = host.profile().vocabulary();
        Estimate estimate = task == null || !known
                ? null
                : new WhyService(engine, Instant.now(), vocabulary, dependents)
                        .estimates(List.of(task), Why.within(TIME_LIMIT))
                        .get(task);
        return estimate == null ? null : When.of(estimate, vocabulary);
    }

    /** The same for a tenant, without the names in the namespaces that it may not read. */
    public Optional<Why> whyFor(String id, Viewer.Rights rights) {
        Set<String> namespaces = new HashSet<>();
        Optional<Why> whole = withCopy(engine -> {
            namespaces.addAll(Redaction.namespacesIn(engine.snapshot()));
            return why(engine, id, List.of());
        });
        String noun = host.profile().vocabulary().noun();
        return whole.map(why -> new Redaction(id, namespaces, rights::coverNamespace, noun).of(why));
    }

    /**
     * Runs a query on its own copy of the engine, which has every event that the host's has had. Blocks while others
     * run.
     *
     * @throws TooManyRequestsResponse if too many are waiting already
     */
    public <T> T withCopy(Function<Engine, T> query) {
        if (!admissions.tryAcquire()) {
            throw new TooManyRequestsResponse(MOST_ADMITTED + " questions are waiting already; ask again in a moment");
        }
        running.lock();
        try {
            return query.apply(snapshots.current().copyOfEngine());
        } finally {
            running.unlock();
            admissions.release();
        }
    }

    private Optional<Why> why(Engine engine, String id, List<DependentTasks> dependents) {
        TaskRecords records = host.records();
        return Why.of(
                        engine,
                        dependents,
                        id,
                        Instant.now(),
                        host.profile().vocabulary(),
                        TIME_LIMIT,
                        (task, remedy) -> records == null ? Optional.empty() : records.commandFor(task, remedy))
                .map(why -> host.isStandby() && why.needsRemedy()
                        ? why.noting(
                                List.of("a standby has answered, which does not know the room that the leader holds"))
                        : why);
    }
}
