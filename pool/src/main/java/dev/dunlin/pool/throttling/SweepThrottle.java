package dev.dunlin.pool.throttling;

import static java.util.Objects.requireNonNull;

import dev.dunlin.engine.text.Phrases;
import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.jobs.JobState;
import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.pool.jobs.Status;
import dev.dunlin.pool.jobs.SubmissionInfo;
import dev.dunlin.pool.jobs.SweepCaps;
import dev.dunlin.pool.lifecycle.ActiveJobs;
import dev.dunlin.pool.lifecycle.JobLifecycle;
import dev.dunlin.pool.lifecycle.JobListener;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Lets only so many jobs of a submission into the engine as its caps allow, and gives up on it after too many failures. */
public final class SweepThrottle implements JobListener {
    private record Turn(int priority, JobId id) {}

    private static final class Sweep {
        final SweepCaps caps;

        /** The unfinished jobs that have been let in, and of those the ones that run. */
        final Set<JobId> inside = new HashSet<>();

        final Set<JobId> running = new HashSet<>();

        /** The jobs that wait for nothing else. */
        final NavigableSet<Turn> outside =
                new TreeSet<>(Comparator.comparingInt(Turn::priority).reversed().thenComparing(Turn::id));

        long failures;

        Sweep(SweepCaps caps) {
            this.caps = caps;
        }

        boolean hasRoom() {
            return (caps.atOnce() == 0 || inside.size() < caps.atOnce())
                    && (caps.idle() == 0 || inside.size() - running.size() < caps.idle());
        }
    }

    private final JobLifecycle lifecycle;
    private final ActiveJobs jobs;
    private final Map<Long, Sweep> sweeps = new HashMap<>();
    private final Set<Sweep> due = new LinkedHashSet<>();

    public SweepThrottle(JobLifecycle lifecycle, ActiveJobs jobs) {
        this.lifecycle = lifecycle;
        this.jobs = jobs;
    }

    @Override
    public void recovered(List<PoolJob> unfinished) {
        unfinished.stream()
                .filter(job -> isCapped(job) && job.state() == JobState.RUNNING)
                .forEach(job -> {
                    sweepOf(job.submission()).inside.add(job.id());
                    sweepOf(job.submission()).running.add(job.id());
                });
    }

    @Override
    public void admitted(SubmissionInfo info) {
        if (info.caps().failures() > 0
                && !jobs.within(JobId.whole(info.number())).isEmpty()) {
            sweepOf(info).failures = jobs.failuresIn(info.number());
        }
    }

    @Override
    public Optional<String> holdsBack(PoolJob job) {
        SweepCaps caps = job.submission().caps();
        if ((caps.atOnce() == 0 && caps.idle() == 0)
                || sweepOf(job.submission()).inside.contains(job.id())) {
            return Optional.empty();
        }
        return Optional.of(
                caps.atOnce() > 0
                        ? SweepCaps.AT_ITS_CAP + Phrases.count(caps.atOnce(), "job") + " at a time"
                        : "its submission may have only " + Phrases.count(caps.idle(), "job")
                                + " ready to start (max_idle)");
    }

    @Override
    public void heldBack(PoolJob job) {
        Sweep sweep = sweepOf(job.submission());
        sweep.outside.add(turnOf(job));
        due.add(sweep);
    }

    @Override
    public void changed(PoolJob before, PoolJob job) {
        Sweep sweep = isCapped(job) ? sweeps.get(job.id().submission()) : null;
        if (sweep == null) {
            return;
        }
        if (job.state() == JobState.RUNNING) {
            sweep.running.add(job.id());
        } else {
            sweep.running.remove(job.id());
        }
        if (job.state().isFinal() || (job.state() == JobState.HELD && sweep.caps.running() > 0)) {
            sweep.inside.remove(job.id());
        }
        due.add(sweep);
    }

    @Override
    public void finished(PoolJob job) {
        Sweep sweep = isCapped(job) ? sweeps.get(job.id().submission()) : null;
        if (sweep == null) {
            return;
        }
        if (job.state() == JobState.FAILED
                && !job.status().wasNotRun()
                && sweep.caps.failures() > 0
                && ++sweep.failures >= sweep.caps.failures()) {
            String reason = Status.NOT_RUN + Phrases.count(sweep.failures, "job") + " of its sweep had failed";
            jobs.submissionOf(job.id()).stream()
                    .filter(other -> other.state() != JobState.RUNNING)
                    .toList()
                    .forEach(other -> lifecycle.requestState(other, JobState.FAILED, reason, 0));
        }
        if (jobs.submissionOf(job.id()).isEmpty()) {
            sweeps.remove(job.id().submission());
        }
    }

    @Override
    public void beforeRound(Instant now) {
        for (Sweep sweep : List.copyOf(due)) {
            while (sweep.hasRoom() && !sweep.outside.isEmpty()) {
                Turn turn = requireNonNull(sweep.outside.pollFirst());
                PoolJob job = jobs.get(turn.id());
                if (job != null && job.state() == JobState.WAITING && turn.equals(turnOf(job))) {
                    sweep.inside.add(job.id());
                    lifecycle.enqueue(job);
                }
            }
        }
        due.clear();
    }

    @Override
    public @Nullable Instant nextDue() {
        return due.stream().anyMatch(sweep -> sweep.hasRoom() && !sweep.outside.isEmpty()) ? Instant.EPOCH : null;
    }

    private Sweep sweepOf(SubmissionInfo info) {
        return sweeps.computeIfAbsent(info.number(), unused -> new Sweep(info.caps()));
    }

    private static boolean isCapped(PoolJob job) {
        return !job.submission().caps().equals(SweepCaps.NONE);
    }

    private static Turn turnOf(PoolJob job) {
        return new Turn(job.spec().handling().priority(), job.id());
    }
}
