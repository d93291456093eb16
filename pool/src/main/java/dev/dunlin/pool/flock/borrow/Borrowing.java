package dev.dunlin.pool.flock.borrow;

import static java.util.Objects.requireNonNull;

import dev.dunlin.console.host.PeerView;
import dev.dunlin.console.host.PoolAnswer;
import dev.dunlin.engine.Decisions;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.pool.flock.protocol.FileTransfer;
import dev.dunlin.pool.flock.protocol.Link;
import dev.dunlin.pool.flock.protocol.Message;
import dev.dunlin.pool.flock.protocol.RemoteJobSpec;
import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.jobs.JobState;
import dev.dunlin.pool.jobs.Lease;
import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.pool.lifecycle.ActiveJobs;
import dev.dunlin.pool.lifecycle.JobLifecycle;
import dev.dunlin.pool.lifecycle.JobListener;
import dev.dunlin.pool.lifecycle.PoolEngine;
import dev.dunlin.pool.store.Peers;
import dev.dunlin.runtime.backend.Outcome;
import java.security.SecureRandom;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.function.LongSupplier;
import java.util.random.RandomGenerator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The jobs that are in other pools. A lease is stored before it is granted and a result before it is acknowledged,
 * and a job runs again only when its lender has said that it is over or its lease has run out.
 */
public final class Borrowing implements JobListener {
    private final JobLifecycle lifecycle;
    private final ActiveJobs jobs;
    private final PoolEngine engine;
    private final LongSupplier clock;
    private final LenderBackoff backoff;
    private final FlockEligibility eligibility;
    private final FlockRouter router;
    private final Transfers transfers;
    private final RandomGenerator random = new SecureRandom();

    /** In the order of preference. */
    private final Map<String, Lender> lenders = new LinkedHashMap<>();

    /** By a gang's submission, how many of its members are away. */
    private final Map<Long, Integer> gangsAway = new HashMap<>();

    /** The clock is that of leases, in milliseconds. */
    public Borrowing(JobLifecycle lifecycle, ActiveJobs jobs, PoolEngine engine, Executor loop, LongSupplier clock) {
        this.lifecycle = lifecycle;
        this.jobs = jobs;
        this.engine = engine;
        this.clock = clock;
        backoff = new LenderBackoff(clock);
        eligibility = new FlockEligibility(engine);
        router = new FlockRouter(lifecycle, jobs, engine, backoff, lenders.values(), this::grant, clock);
        transfers = new Transfers(this, lifecycle, jobs, backoff, loop, clock);
    }

    /** Whether lenders would be asked about this job if it had to wait. */
    public boolean mayFlock(PoolJob job) {
        return !lenders.isEmpty()
                && lenders.values().stream().anyMatch(lender -> !lender.isRemoved())
                && eligibility.whyItStaysHome(job).isEmpty();
    }

    public boolean isConnected(String name) {
        return lenders.containsKey(name) && lenders.get(name).isOpen();
    }

    /** Whether jobs are still leased to a lender of that name, even one that has been removed. */
    public boolean hasLoans(String name) {
        return lenders.containsKey(name) && !lenders.get(name).loans.isEmpty();
    }

    public PeerView viewOf(Peers.Lender stored) {
        return LenderViews.of(stored, lenders.get(stored.name()));
    }

    /** Has every lender asked when it would start a waiting job. */
    public void askAbout(JobId id) {
        router.askAgain(id);
    }

    /** Whether some lender has yet to answer about a job. */
    public boolean isAskingAbout(JobId id) {
        return router.isAsking(id);
    }

    /** What each lender has said last about a job; nothing unless it waits. */
    public List<PoolAnswer> answersAbout(JobId id) {
        PoolJob job = jobs.get(id);
        if (job == null || job.state() != JobState.WAITING || job.isGuest()) {
            return List.of();
        }
        return lenders.values().stream()
                .filter(lender -> !lender.isRemoved())
                .map(lender -> LenderViews.answerOf(lender, router.readyClassOf(id), eligibility.whyItStaysHome(job)))
                .toList();
    }

    public void add(String name, long leaseMillis, FileTransfer fileTransfer) {
        Lender lender = lenders.computeIfAbsent(name, unused -> new Lender(name, leaseMillis, clock.getAsLong()));
        lender.leaseMillis = leaseMillis;
        lender.fileTransfer = fileTransfer;
        backoff.lift(name);
        enqueueFlockable();
    }

    /** Removes a lender: its jobs are called back, and its leases are no longer renewed. */
    public void remove(String name) {
        Optional.ofNullable(lenders.get(name)).ifPresent(lender -> {
            lender.fileTransfer = null;
            jobsAt(lender).forEach(job -> lifecycle.requeue(job, name + " was removed from the flock", 0));
            router.forget(lender);
            enqueueFlockable();
        });
    }

    /** The last server may have renewed the leases of the jobs that are away a moment ago. */
    @Override
    public void recovered(List<PoolJob> unfinished) {
        for (PoolJob job : unfinished) {
            if (job.isAway()) {
                Lease lease = job.lease();
                Lender lender = lenders.computeIfAbsent(
                        lease.peer(), name -> new Lender(name, lease.millis(), clock.getAsLong()));
                lender.loans.put(lease.id(), job.id());
                lender.renewedAt(clock.getAsLong(), lease.millis());
                countAway(job, 1);
            }
        }
    }

    /** While some of a gang is away, the rest must not start anywhere else. */
    @Override
    public Optional<String> holdsBack(PoolJob job) {
        return gangsAway.containsKey(job.id().submission())
                ? Optional.of("it waits for the rest of its gang to come back from another pool")
                : Optional.empty();
    }

    @Override
    public Task enqueuing(PoolJob job, Task task) {
        router.withdraw(job.id());
        return !job.isGuest() && mayFlock(job) ? router.admit(job, task) : task;
    }

    @Override
    public void dequeued(PoolJob job) {
        router.withdraw(job.id());
        if (!job.isAway()) {
            backoff.forget(job.id());
        }
    }

    @Override
    public void stopping(PoolJob job, long graceMillis) {
        if (job.isAway()) {
            cancel(job, graceMillis);
        }
    }

    private void cancel(PoolJob job, long graceMillis) {
        requireNonNull(lenders.get(job.lease().peer()))
                .send(new Message.Cancel(job.lease().id(), graceMillis));
    }

    public void received(String name, Link link, Message message) {
        Lender lender = lenders.get(name);
        if (lender != null && message instanceof Message.Hello hello) {
            resume(lender, link, hello);
        } else if (lender == null || !link.equals(lender.link)) {
            link.close();
        } else if (message instanceof Message.Tick tick) {
            renew(lender, tick.clock());
        } else if (message instanceof Message.Report report) {
            handleReport(lender, report);
        } else if (message instanceof Message.Answers answers) {
            router.answered(lender, answers.answers());
        } else if (message instanceof Message.Room) {
            router.hasRoom(lender);
        }
    }

    /** Notes that a connection has failed. The link is null if none could be made. */
    public void disconnected(String name, @Nullable Link link, String cause) {
        Lender lender = lenders.get(name);
        if (lender != null && (lender.link == null || lender.link.equals(link))) {
            lender.link = null;
            lender.trouble = cause;
            router.disconnected(lender);
        }
    }

    /** Retries transfers, routes waiting jobs and expires leases after a round. Returns when it is next due, on the lease clock. */
    public long step(Decisions decisions) {
        if (lenders.isEmpty()) {
            return Long.MAX_VALUE;
        }
        long now = clock.getAsLong();
        long due = Math.min(transfers.retry(now), router.step(decisions));
        for (Lender lender : List.copyOf(lenders.values())) {
            List<PoolJob> expired = now < lender.expires
                    ? List.of()
                    : jobsAt(lender).filter(job -> !transfers.isClaimed(job)).toList();
            expired.forEach(job -> endLease(lender, job.id(), Outcome.of(job.attempt(), Outcome.Cause.LEASE_OVER, "")));
            due = !expired.isEmpty()
                    ? now
                    : lender.loans.isEmpty() || now >= lender.expires ? due : Math.min(due, lender.expires);
            if (lender.isRemoved() && lender.loans.isEmpty()) {
                jobs.whenStored(() -> Optional.ofNullable(lender.link).ifPresent(Link::close));
                lenders.remove(lender.name);
            }
        }
        return due;
    }

    private void grant(Lender lender, List<PoolJob> granted, boolean mayEvict) {
        Instant now = Instant.now();
        List<Message.Loan> loans = new ArrayList<>();
        for (PoolJob job : granted) {
            int attempt = job.status().attempts() + 1;
            Lease lease = new Lease(
                    Long.toHexString(random.nextLong()),
                    lender.name,
                    false,
                    job.id(),
                    attempt,
                    job.submission().owner(),
                    lender.leaseMillis,
                    Lease.Phase.GRANTED,
                    null);
            lifecycle.startAway(job, lease, now);
            lender.loans.put(lease.id(), job.id());
            countAway(job, 1);
            loans.add(new Message.Loan(lease, RemoteJobSpec.of(job.spec())));
        }
        Link link = requireNonNull(lender.link);
        jobs.whenStored(() -> link.send(new Message.Grant(loans, granted.get(0).isInGang(), mayEvict)));
    }

    private void resume(Lender lender, Link link, Message.Hello hello) {
        Optional.ofNullable(lender.link).ifPresent(Link::close);
        lender.link = link;
        renew(lender, hello.clock());
        Set<String> known = hello.leases().stream().map(Message.Report::lease).collect(Collectors.toSet());
        for (PoolJob job : jobsAt(lender)
                .filter(job -> !known.contains(job.lease().id()) && !transfers.isClaimed(job))
                .toList()) {
            boolean arrived = job.lease().phase() != Lease.Phase.GRANTED;
            endLease(
                    lender,
                    job.id(),
                    arrived
                            ? Outcome.of(job.attempt(), Outcome.Cause.STOPPED, lender.name + " no longer knows it")
                            : null);
        }
        hello.leases().forEach(report -> handleReport(lender, report));
        router.connected(lender);
    }

    private void renew(Lender lender, long itsClock) {
        if (!lender.isRemoved()) {
            // After a restart, only the leases themselves say how long a renewal may have been.
            long millis = jobsAt(lender)
                    .limit(1)
                    .mapToLong(job -> job.lease().millis())
                    .reduce(lender.leaseMillis, Math::min);
            lender.renewedAt(clock.getAsLong(), millis);
            lender.send(new Message.Renew(itsClock + millis));
        }
    }

    void handleReport(Lender lender, Message.Report report) {
        PoolJob job = Optional.ofNullable(lender.loans.get(report.lease()))
                .map(jobs::get)
                .orElse(null);
        Outcome outcome = report.outcome();
        if (job == null) {
            jobs.whenStored(() -> lender.send(new Message.Forget(report.lease())));
        } else if (report.phase() == Lease.Phase.ENDED) {
            transfers.collect(lender, outcome == null ? job : started(job), report);
        } else if (job.isStopping()) {
            cancel(job, job.graceMillis());
        } else if (report.phase() == Lease.Phase.STARTED) {
            started(job);
        } else if (job.lease().phase() == Lease.Phase.GRANTED) {
            transfers.deliver(lender, job, report);
        }
    }

    private PoolJob started(PoolJob job) {
        return job.lease().phase() == Lease.Phase.GRANTED ? lifecycle.advanceLease(job, Lease.Phase.STARTED) : job;
    }

    /**
     * Ends a lease, and with it the attempt.
     *
     * @param outcome null if the attempt never began, and then it does not count
     */
    void endLease(Lender lender, JobId id, @Nullable Outcome outcome) {
        PoolJob job = jobs.require(id);
        Lease lease = job.lease();
        lender.loans.remove(lease.id());
        countAway(job, -1);
        if (outcome == null) {
            router.declined(lender);
            backoff.declined(id, lender);
        }
        PoolJob returned = outcome == null
                ? lifecycle.cancelAttempt(job)
                : lifecycle.endAttempt(job, onOurClock(job, excuseFailedStart(lender, job, outcome)));
        if (job.isInGang()) {
            regroupGang(id, returned.state());
        }
        jobs.whenStored(() -> lender.send(new Message.Forget(lease.id())));
    }

    /** The fault may be the lender's, so a job that could start elsewhere fails only if it fails there twice. */
    private Outcome excuseFailedStart(Lender lender, PoolJob job, Outcome outcome) {
        if (outcome.cause() != Outcome.Cause.NOT_STARTED) {
            return outcome;
        }
        String cause = outcome.detail().substring(0, Math.min(outcome.detail().length(), 500));
        boolean hasChoice = lenders.size() > 1 || engine.couldRunHere(job);
        return hasChoice && backoff.failedToStart(job.id(), lender, cause)
                ? Outcome.of(
                        job.attempt(), Outcome.Cause.STOPPED, "it could not start in " + lender.name + ": " + cause)
                : outcome;
    }

    /** A member that has come back without finishing brings the others back, and they wait again together. */
    private void regroupGang(JobId id, JobState state) {
        boolean back = !gangsAway.containsKey(id.submission());
        for (PoolJob member : back || !state.isFinal() ? List.copyOf(jobs.submissionOf(id)) : List.<PoolJob>of()) {
            if (back && member.state() == JobState.WAITING) {
                lifecycle.enqueue(member);
            } else if (member.isAway()) {
                lifecycle.requeue(member, "its gang lost a member", member.graceMillis());
            }
        }
    }

    private void countAway(PoolJob job, int change) {
        if (job.isInGang()) {
            gangsAway.merge(job.id().submission(), change, (old, more) -> old + more == 0 ? null : old + more);
        }
    }

    private void enqueueFlockable() {
        jobs.all().stream()
                .filter(job -> job.state() == JobState.WAITING && job.mayFlock())
                .forEach(lifecycle::enqueue);
    }

    private Stream<PoolJob> jobsAt(Lender lender) {
        return List.copyOf(lender.loans.values()).stream().map(id -> jobs.require(id));
    }

    /** Moves an outcome's times onto this machine's clock, believing only their span. */
    private static Outcome onOurClock(PoolJob job, Outcome outcome) {
        long now = System.currentTimeMillis();
        long started =
                Math.min(now, requireNonNull(job.status().run()).started().toEpochMilli());
        long span = Math.max(
                0,
                Math.min(
                        outcome.endedMillis() - outcome.startedMillis(),
                        now - job.submission().submitted().toEpochMilli()));
        long ended = Math.min(now, started + span);
        return new Outcome(
                job.attempt(),
                outcome.cause(),
                outcome.exitCode(),
                outcome.signal(),
                ended - span,
                ended,
                Math.max(0, outcome.peakBytes()),
                Math.max(0, outcome.userMillis()),
                Math.max(0, outcome.systemMillis()),
                outcome.detail().substring(0, Math.min(outcome.detail().length(), 1_000)));
    }
}
