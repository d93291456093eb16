package dev.dunlin.cli.submit;

import static java.util.Objects.requireNonNull;

import dev.dunlin.cli.jobs.ReconnectPolicy;
import dev.dunlin.cli.terminal.ProgressBar;
import dev.dunlin.pool.api.JobView;
import dev.dunlin.pool.api.PoolAccess;
import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.jobs.JobState;
import dev.dunlin.pool.scheduling.Action;
import dev.dunlin.pool.scheduling.Pool;
import java.io.PrintStream;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;

/** Follows one submission to its end, and passes its jobs' output on in whole lines. */
final class OutputFollower {
    private static final long FIRST_POLL_MILLIS = 10;
    private static final long POLL_MILLIS = 80;
    /** While the end is far off, looking often would only take CPU from short jobs. */
    private static final int MANY_JOBS = 200;

    private static final long SLOW_POLL_MILLIS = 250;
    /** Output without line breaks is passed on in pieces of this size. */
    private static final int LONGEST_LINE = 1 << 16;
    /** More than this is not kept in the pool once it has been passed on. */
    private static final long MOST_KEPT_BYTES = 1 << 20;

    private static final Duration PATIENCE = Duration.ofSeconds(2);

    private final Pool.Receipt receipt;
    private final ProgressBar bar;
    private final List<PrintStream> streams;

    private final Map<JobId, JobView> ended = new TreeMap<>();
    /** The jobs that the pool has held after an attempt, which only a person can release. */
    private final Map<JobId, JobView> stuck = new TreeMap<>();

    private final Map<JobId, JobView> running = new TreeMap<>();
    private final Map<JobId, long[]> offsets = new HashMap<>();
    private final int nodes;

    /** Of a workflow: the jobs that it has submitted and that have ended, and their nodes. */
    private final Set<JobId> endedSteps = new HashSet<>();

    private final Set<String> endedNodes = new HashSet<>();
    private Runnable onRunning = () -> {};
    private long version;
    private int failed;
    private boolean removed;
    private boolean saidHeld;
    private boolean hasUnwrittenOutput;

    /** @param nodes of the workflow that the submission stands for; zero if it is none */
    OutputFollower(Pool.Receipt receipt, int nodes, ProgressBar bar, PrintStream out, PrintStream err) {
        this.receipt = receipt;
        this.nodes = nodes;

        this.bar = bar;

        streams = List.of(out, err);
    }

    void whenRunning(Runnable action) {
        onRunning = action;
    }

    /**
     * Returns the jobs in order. Once it is told to stop, it removes those that are left.
     *
     * @param explains whether to say why, if nothing has started after a moment
     */
    List<JobView> follow(ReconnectPolicy reconnect, BooleanSupplier stopping, boolean explains)
            throws InterruptedException {
        boolean explained = !explains;
        for (long pause = FIRST_POLL_MILLIS;
                ended.size() + stuck.size() < receipt.jobs();
                pause = Math.min(POLL_MILLIS, pause + FIRST_POLL_MILLIS)) {
            boolean behind = reconnect.call(pool -> catchUp(pool, stopping));
            bar.show(
                    nodes > 0 ? endedNodes.size() : ended.size(),
                    Math.max(nodes, receipt.jobs()),
                    running.size() + " running" + (failed > 0 ? "  " + failed + " failed" : ""));
            if (!explained && version == 0 && bar.elapsed().compareTo(PATIENCE) > 0) {
                explained = true;
                JobView first = reconnect
                        .call(pool -> pool.jobs(PoolAccess.Query.of(List.of(JobId.whole(receipt.submission())), 1)))
                        .jobs()
                        .get(0);
                Optional.ofNullable(first.reason()).ifPresent(why -> bar.note("job " + first.id() + " waits: " + why));
            }
            int left = receipt.jobs() - ended.size() - stuck.size();
            Thread.sleep(
                    behind || left == 0
                            ? 0
                            : Math.max(left, nodes - endedNodes.size()) > MANY_JOBS ? SLOW_POLL_MILLIS : pause);
        }

        ended.putAll(stuck);
        return List.copyOf(ended.values());
    }

    /** Whether some output could not be passed on. The pool keeps that. */
    boolean hasUnwrittenOutput() {
        return hasUnwrittenOutput;
    }

    /**
     * Takes in the jobs' changes and output, and is safe to repeat after a failure. Returns whether there is more to
     * read at once.
     */
    private boolean catchUp(PoolAccess pool, BooleanSupplier stopping) {
        if (stopping.getAsBoolean() && !removed) {
            pool.act(Action.REMOVE, List.of(JobId.whole(receipt.submission())), "");
            removed = true;
        }
        PoolAccess.Changes update = pool.changes(receipt.submission(), version);
        for (PoolAccess.Change change : update.changes()) {
            take(pool, change);
        }
        version = update.version();
        boolean behind = update.changes().size() == PoolAccess.Query.LONGEST_PAGE;
        for (JobView job : running.values()) {
            // A lender shows a stream that has a file too.
            behind |= job.stdout() == null && relay(pool, job.id(), 0, false);
            behind |= job.stderr() == null && relay(pool, job.id(), 1, false);
        }
        return behind;
    }

    private void take(PoolAccess pool, PoolAccess.Change change) {
        JobView job = change.job();
        running.remove(job.id());
        stuck.remove(job.id());
        boolean isStep = job.id().submission() != receipt.submission();
        if (job.state() == JobState.RUNNING) {
            if (!job.isWorkflow()) {
                running.put(job.id(), job);
            }
            onRunning.run();
        } else if (isStep && job.state() == JobState.HELD) {
            bar.note("the node " + job.node() + " waits for its job " + job.id() + ", which is held: " + job.reason());
        } else if (job.isHeldByThePool()) {

            relayTheRest(pool, change);
            stuck.put(job.id(), job);
        } else if (job.state() == JobState.HELD && !saidHeld) {
            saidHeld = true;
            bar.note("job " + job.id() + " is held: " + job.reason());
        } else if (job.state().isFinal() && !ended.containsKey(job.id()) && !endedSteps.contains(job.id())) {
            if (relayTheRest(pool, change) && change.stdoutBytes() + change.stderrBytes() > MOST_KEPT_BYTES) {
                pool.discardOutput(job.id());
            }
            offsets.remove(job.id());
            if (isStep) {
                endedSteps.add(job.id());
                endedNodes.add(requireNonNull(job.node()));
            } else {
                ended.put(job.id(), job);
            }
            failed += job.state() == JobState.FAILED ? 1 : 0;
        }
    }

    /** Returns whether all of the job's output has been written. */
    private boolean relayTheRest(PoolAccess pool, PoolAccess.Change change) {
        long[] sizes = {change.stdoutBytes(), change.stderrBytes()};
        boolean written = true;
        for (int stream = 0; stream < sizes.length; stream++) {
            for (boolean more = sizes[stream] > 0; more && !streams.get(stream).checkError(); ) {
                more = relay(pool, change.job().id(), stream, true);
            }
            written &= sizes[stream] == 0 || !streams.get(stream).checkError();
        }
        if (!written && !hasUnwrittenOutput) {
            hasUnwrittenOutput = true;
            bar.note("cannot pass the output on; the pool keeps it, and 'dunlin logs " + receipt.submission()
                    + "' prints it");
        }
        return written;
    }

    /** Returns whether there is more. */
    private boolean relay(PoolAccess pool, JobId id, int stream, boolean over) {
        long[] position = offsets.computeIfAbsent(id, unused -> new long[streams.size()]);
        ByteBuffer bytes = pool.output(id, stream == 1, position[stream]).bytes();
        int length = bytes.limit();
        while (!over && length > 0 && bytes.get(length - 1) != '\n') {
            length--;
        }
        length = bytes.limit() - length >= LONGEST_LINE ? bytes.limit() : length;
        if (length > 0) {
            byte[] lines = new byte[length];
            bytes.get(0, lines);
            bar.printAbove(streams.get(stream), lines);
            position[stream] += length;
        }
        return bytes.limit() == PoolAccess.Output.LARGEST_BYTES;
    }
}
