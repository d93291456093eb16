package dev.dunlin.pool;

import dev.dunlin.engine.Engine;
import dev.dunlin.engine.Event.NodeUpdated;
import dev.dunlin.engine.Event.TaskEnded;
import dev.dunlin.engine.Event.TaskSubmitted;
import dev.dunlin.engine.cluster.Node;
import dev.dunlin.engine.cluster.Shape;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.policy.Policy;
import dev.dunlin.engine.reasons.Reason;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Runs one job to its end inside the calling process. The engine decides when each task starts. */
public final class EmbeddedPool {
    /** How often progress is reported while nothing changes. */
    private static final Duration TICK = Duration.ofSeconds(1);

    /** The counts of tasks at one moment. */
    public record Progress(int running, int succeeded, int failed, int total) {}

    private final Job job;
    private final Engine engine = new Engine(Policy.DEFAULT);
    private final Processes processes;
    private final Duration grace;

    /** An empty entry only wakes the loop. */
    private final BlockingQueue<Optional<Outcome>> inbox = new LinkedBlockingQueue<>();

    private final List<Outcome> outcomes = new ArrayList<>();
    private volatile boolean stopping;
    private int running;
    private int succeeded;

    /** @param grace how long a process may take to end after SIGTERM */
    public EmbeddedPool(Node machine, Job job, Output output, Duration grace) {
        this.job = job;
        this.grace = grace;
        processes = new Processes(output);
        engine.apply(new NodeUpdated(machine));
        Shape shape = Shape.of(job.request());
        for (int index = 0; index < job.count(); index++) {
            engine.apply(new TaskSubmitted(Task.of(Integer.toString(index), shape)));
        }
    }

    /** Why the job's tasks cannot run even on the idle machine, if that is so. Ask before {@link #run}. */
    public Optional<Reason> obstacle() {
        return engine.reason("0");
    }

    /** Returns the outcomes of the tasks that had their turn, by index. No process outlives the call. */
    public List<Outcome> run(Consumer<Progress> onProgress) throws InterruptedException {
        try {
            while (!stopping) {
                engine.round(Instant.now())
                        .placements()
                        .forEach(placement -> start(Integer.parseInt(placement.task())));
                onProgress.accept(new Progress(running, succeeded, outcomes.size() - succeeded, job.count()));
                if (running == 0) {
                    break;
                }
                settle(inbox.poll(TICK.toMillis(), TimeUnit.MILLISECONDS));
            }
        } finally {
            processes.stopAll(grace);
        }
        settle(inbox.poll());
        outcomes.sort(Comparator.comparingInt(Outcome::index));
        return outcomes;
    }

    /** Makes {@link #run} start nothing more and stop what runs. Any thread may call it. */
    public void stop() {
        stopping = true;
        inbox.add(Optional.empty());
    }

    private void start(int index) {
        if (stopping) {
            return;
        }
        running++;
        long start = System.nanoTime();
        List<String> command = job.commandOf(index);
        try {
            processes.start(command, job.environment(), status -> {
                Duration took = Duration.ofNanos(System.nanoTime() - start);
                inbox.add(Optional.of(
                        stopping ? new Outcome.Stopped(index, took) : new Outcome.Exited(index, status, took)));
            });
        } catch (IOException failure) {
            // Java 17 says "error=2, CAUSE" and Java 25 "Exec failed, error: 2 (CAUSE)".
            String cause = String.valueOf(
                    Objects.requireNonNullElse(failure.getCause(), failure).getMessage());
            inbox.add(Optional.of(new Outcome.NotStarted(
                    index,
                    command.get(0) + ": "
                            + cause.strip()
                                    .replaceFirst("^(?:error=\\d+, |Exec failed, error: \\d+ \\()(.*?)\\)?$", "$1"))));
        }
    }

    /** Takes in the first entry, if there was one, and all that have come since. */
    @SuppressWarnings("NullableOptional")
    private void settle(@Nullable Optional<Outcome> first) {
        for (Optional<Outcome> entry = first; entry != null; entry = inbox.poll()) {
            entry.ifPresent(outcome -> {
                engine.apply(new TaskEnded(Integer.toString(outcome.index())));
                outcomes.add(outcome);
                running--;
                succeeded += outcome.succeeded() ? 1 : 0;
            });
        }
    }
}
