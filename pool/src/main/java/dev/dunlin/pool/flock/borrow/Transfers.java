package dev.dunlin.pool.flock.borrow;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.dunlin.pool.flock.protocol.FileTransfer;
import dev.dunlin.pool.flock.protocol.Message;
import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.jobs.JobState;
import dev.dunlin.pool.jobs.Lease;
import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.pool.lifecycle.ActiveJobs;
import dev.dunlin.pool.lifecycle.JobLifecycle;
import dev.dunlin.runtime.backend.Outcome;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Has the files of jobs that are away staged in and out, and tries again for as long as the lease stands. */
final class Transfers {
    private static final long RETRY_MILLIS = 500;

    private record Retry(Lender lender, Message.Report report, long due) {}

    private final Borrowing borrowing;
    private final JobLifecycle lifecycle;
    private final LenderBackoff backoff;
    private final ActiveJobs jobs;
    private final Executor loop;
    private final LongSupplier clock;

    /** The leases whose files are on their way, and of those the ones whose results are being put in place. */
    private final Set<String> inTransit = new HashSet<>();

    private final Set<String> claimed = new HashSet<>();
    private final Deque<Retry> retries = new ArrayDeque<>();

    Transfers(
            Borrowing borrowing,
            JobLifecycle lifecycle,
            ActiveJobs jobs,
            LenderBackoff backoff,
            Executor loop,
            LongSupplier clock) {
        this.borrowing = borrowing;
        this.lifecycle = lifecycle;
        this.jobs = jobs;
        this.backoff = backoff;
        this.loop = loop;
        this.clock = clock;
    }

    /** Whether its result is being put in place, so that its lease must not be ended. */
    boolean isClaimed(PoolJob job) {
        return claimed.contains(job.lease().id());
    }

    /** Returns when it is next due, on the clock. */
    long retry(long now) {
        while (!retries.isEmpty() && retries.element().due() <= now) {
            Retry retry = retries.remove();
            if (retry.lender().link != null
                    && retry.lender().loans.containsKey(retry.report().lease())) {
                borrowing.handleReport(retry.lender(), retry.report());
            }
        }
        return retries.isEmpty() ? Long.MAX_VALUE : retries.element().due();
    }

    void deliver(Lender lender, PoolJob job, Message.Report report) {
        FileTransfer fileTransfer = lender.fileTransfer;
        if (fileTransfer == null || inTransit.contains(report.lease())) {
            return;
        }
        List<PoolJob> group = job.submission().gangSize() == 0
                ? List.of(job)
                : jobs.submissionOf(job.id()).stream()
                        .filter(member -> member.isAway() && member.lease().phase() == Lease.Phase.GRANTED)
                        .toList();
        List<String> leases = group.stream().map(member -> member.lease().id()).toList();
        inTransit.addAll(leases);
        fileTransfer.deliver(
                group,
                result -> loop.execute(() -> {
                    leases.forEach(inTransit::remove);
                    if (result.kind() == FileTransfer.Kind.INTERRUPTED) {
                        retryLater(lender, report);
                    } else if (result.kind() == FileTransfer.Kind.REFUSED) {
                        leases.stream()
                                .map(lender.loans::get)
                                .filter(Objects::nonNull)
                                .forEach(id -> callBack(lender, jobs.require(id), result.note()));
                    }
                }));
    }

    private void callBack(Lender lender, PoolJob job, String cause) {
        backoff.add(job.id(), lender, "its files cannot go there: " + cause);
        lifecycle.requeue(job, "its files cannot go to " + lender.name + ": " + cause, 0);
    }

    void collect(Lender lender, PoolJob job, Message.Report report) {
        Outcome outcome = report.outcome();
        FileTransfer fileTransfer = lender.fileTransfer;
        if (inTransit.contains(report.lease())) {
            retryLater(lender, report);
        } else if (outcome == null || fileTransfer == null || !hasOutput(job, outcome)) {
            borrowing.endLease(
                    lender,
                    job.id(),
                    outcome != null && hasOutput(job, outcome)
                            ? Outcome.of(job.attempt(), Outcome.Cause.STOPPED, "")
                            : outcome);
        } else {
            fetch(lender, fileTransfer, job, report, outcome.hasRunToItsEnd(), null);
        }
    }

    /** @param loss why its files could not come back, if they have been tried */
    private void fetch(
            Lender lender,
            FileTransfer fileTransfer,
            PoolJob job,
            Message.Report report,
            boolean withFiles,
            FileTransfer.@Nullable Result loss) {
        inTransit.add(report.lease());
        fileTransfer.fetch(
                job,
                withFiles,
                () -> claim(lender, report.lease()),
                result -> loop.execute(() -> {
                    if (withFiles && result.kind() == FileTransfer.Kind.REFUSED) {
                        // Its streams may tell its owner what went wrong.
                        claimed.remove(report.lease());
                        fetch(lender, fileTransfer, job, report, false, result);
                    } else {
                        fetched(lender, job.id(), report, requireNonNullElse(loss, result));
                    }
                }));
    }

    /** Asks the loop, from a transfer's thread, whether the lease still stands, and keeps it from ending if so. */
    private boolean claim(Lender lender, String lease) {
        CompletableFuture<Boolean> stands = new CompletableFuture<>();
        loop.execute(() -> stands.complete(lender.loans.containsKey(lease) && claimed.add(lease)));
        return stands.completeOnTimeout(false, 1, TimeUnit.MINUTES).join();
    }

    private void fetched(Lender lender, JobId id, Message.Report report, FileTransfer.Result result) {
        inTransit.remove(report.lease());
        claimed.remove(report.lease());
        if (!lender.loans.containsKey(report.lease())) {
            return;
        }
        PoolJob job = jobs.require(id);
        if (result.kind() == FileTransfer.Kind.INTERRUPTED) {
            retryLater(lender, report);
        } else {
            borrowing.endLease(lender, id, result.applyTo(requireNonNull(report.outcome()), job.spec()));
        }
    }

    private void retryLater(Lender lender, Message.Report report) {
        retries.add(new Retry(lender, report, clock.getAsLong() + RETRY_MILLIS));
    }

    /** An attempt that is only to be run again leaves nothing that is worth fetching, unless it has a checkpoint. */
    private static boolean hasOutput(PoolJob job, Outcome outcome) {
        return switch (outcome.cause()) {
            case EXITED, MEMORY_LIMIT, TIME_LIMIT, UNOBSERVED -> true;
            case STOPPED ->
                job.spec().rules().checkpoint() != null
                        || job.status().next() == JobState.HELD
                        || job.status().next() == JobState.REMOVED;
            case NOT_STARTED, LOST, LEASE_OVER, OUTPUT_LOST -> false;
        };
    }
}
