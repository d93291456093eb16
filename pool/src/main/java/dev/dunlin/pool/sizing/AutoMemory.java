package dev.dunlin.pool.sizing;

import dev.dunlin.engine.cluster.Resources;
import dev.dunlin.engine.policy.Queue;
import dev.dunlin.pool.jobs.JobAd;
import dev.dunlin.pool.jobs.JobPolicy;
import dev.dunlin.pool.jobs.JobSpec;
import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.pool.jobs.Status;
import dev.dunlin.pool.jobs.Submission;
import dev.dunlin.pool.jobs.WorkloadKeys;
import dev.dunlin.pool.lifecycle.AttemptSizer;
import dev.dunlin.pool.lifecycle.RetryPolicy;
import dev.dunlin.pool.machine.Machine;
import dev.dunlin.pool.store.Peaks;
import dev.dunlin.runtime.backend.Outcome;
import dev.dunlin.runtime.policy.HostPolicy;
import dev.dunlin.runtime.sizing.Sizing;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** Gives memory to the jobs whose request for it varies. It belongs to the loop's thread. */
public final class AutoMemory implements AttemptSizer {
    private static final int MOST_REMEMBERED = 1_000;

    private record Workload(String owner, String name) {
        static Workload of(PoolJob job) {
            return new Workload(job.submission().owner(), job.submission().workload());
        }
    }

    private static final class History {
        /** Its peaks of use, the latest first. */
        final Deque<Resources> peaks;

        /** What its waiting jobs were last given; zero if that is not known. */
        long givenMib;

        History(List<Resources> peaks) {
            this.peaks = new ArrayDeque<>(peaks);
        }
    }

    private final Peaks stored;
    private final long machineBytes;
    private final Map<Workload, History> histories = new HashMap<>();
    private Sizing rule;
    private Queue root;

    public AutoMemory(Peaks stored, Machine machine, HostPolicy policy) {
        this.stored = stored;
        rule = policy.sizingOrDefault();
        root = policy.engine().root();
        machineBytes = machine.node().capacity().get(Resources.MEMORY);
    }

    void setPolicy(HostPolicy policy) {
        rule = policy.sizingOrDefault();
        root = policy.engine().root();
    }

    /** The submission with memory for its {@code auto} jobs. The route is its first job's, and is asked for only if needed. */
    public Submission sized(Submission submission, String owner, Supplier<Status.Route> route) {
        return submission.sized(() -> {
            History history = historyOf(new Workload(owner, WorkloadKeys.nameOf(submission.common())));
            return within(rule.memoryFor(history.peaks), route.get());
        });
    }

    @Override
    public boolean mayGrow(PoolJob job, Outcome outcome) {
        JobSpec.Retries retries = job.spec().handling().retries();
        // A job that can release itself says itself how often it is tried.
        boolean hasTries = job.spec().request().memoryExpression() == null
                || (!JobPolicy.PERIODIC_RELEASE.isSetFor(job)
                        && job.status().failures() < (retries == null ? JobSpec.Retries.USUAL : retries.most()));
        return outcome.cause() == Outcome.Cause.MEMORY_LIMIT
                && hasTries
                && forNextAttempt(job.with(RetryPolicy.measured(job, outcome)), outcome)
                                .spec()
                                .request()
                                .memoryBytes()
                        > job.spec().request().memoryBytes();
    }

    @Override
    public PoolJob forNextAttempt(PoolJob ended, Outcome outcome) {
        PoolJob job = RequestGrowth.grown(ended);
        JobSpec.Request request = job.spec().request();
        boolean wentOver = outcome.cause() == Outcome.Cause.MEMORY_LIMIT;
        long bytes = request.autoMemory() && wentOver
                ? rule.memoryAfter(request.memoryBytes(), historyOf(Workload.of(job)).peaks)
                : RequestGrowth.nextMemoryMib(ended, wentOver) << 20;
        // An attempt that was evicted early has not shown what the job needs, so its memory never falls.
        return bytes > request.memoryBytes()
                ? job.withMemory(within(bytes, job.status().route()))
                : job;
    }

    /**
     * Learns from a job that has succeeded.
     *
     * @return those of the others that have yet to run and get another amount now
     */
    List<PoolJob> resizedAfter(PoolJob ended, Collection<PoolJob> unfinished) {
        Workload workload = Workload.of(ended);
        History history = ended.spec().request().autoMemory() ? historyOf(workload) : histories.get(workload);
        if (history == null) {
            return List.of();
        }
        history.peaks.addFirst(WorkloadKeys.useOf(ended));
        if (history.peaks.size() > Sizing.MOST_SAMPLES) {
            history.peaks.removeLast();
        }
        long mebibytes = JobAd.mebibytes(rule.memoryFor(history.peaks));
        // A small fall is not worth a change to every job of a long queue.
        if (mebibytes <= history.givenMib && mebibytes > history.givenMib * 7 / 8) {
            return List.of();
        }
        history.givenMib = mebibytes;
        return unfinished.stream()
                .filter(job -> job.spec().request().autoMemory()
                        && job.status().run() == null
                        && Workload.of(job).equals(workload)
                        && job.spec().request().memoryBytes()
                                != within(mebibytes << 20, job.status().route()) << 20)
                .map(job -> job.withMemory(within(mebibytes << 20, job.status().route())))
                .toList();
    }

    private History historyOf(Workload workload) {
        if (histories.size() >= MOST_REMEMBERED && !histories.containsKey(workload)) {
            histories.clear();
        }
        return histories.computeIfAbsent(workload, unused -> new History(stored.of(workload.owner(), workload.name())));
    }

    private long within(long bytes, Status.Route route) {
        return Math.max(1, Math.min(mostMib(route), JobAd.mebibytes(bytes)));
    }

    /** The most memory that a job may be given. With more than its queue or owner may hold, it would wait for ever. */
    private long mostMib(Status.Route route) {
        List<Queue> path = new ArrayList<>(List.of(root));
        for (String name : route.path().split("\\.", -1)) {
            path.add(path.get(path.size() - 1).child(name));
        }
        long ofQueue = machineBytes;
        long ofUser = machineBytes;
        for (Queue queue : path) {
            ofQueue = Math.min(
                    ofQueue,
                    queue.terms().limit().amount(Resources.MEMORY, machineBytes).orElse(ofQueue));
            ofUser = Math.min(
                    ofUser,
                    queue.caps().user().amount(Resources.MEMORY, ofQueue).orElse(ofUser));
        }
        return Math.min(ofQueue, ofUser) >> 20;
    }
}
