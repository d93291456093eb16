package dev.dunlin.pool.flock.lend;

import static java.util.Objects.requireNonNull;

import dev.dunlin.console.host.PeerView;
import dev.dunlin.engine.Decisions;
import dev.dunlin.engine.Engine;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.pool.execution.SupervisorSessions;
import dev.dunlin.pool.flock.protocol.GuestStorage;
import dev.dunlin.pool.flock.protocol.Link;
import dev.dunlin.pool.flock.protocol.Message;
import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.jobs.JobSpec;
import dev.dunlin.pool.jobs.JobState;
import dev.dunlin.pool.jobs.Lease;
import dev.dunlin.pool.jobs.PoolException;
import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.pool.jobs.Submission;
import dev.dunlin.pool.jobs.SubmissionInfo;
import dev.dunlin.pool.lifecycle.ActiveJobs;
import dev.dunlin.pool.lifecycle.JobLifecycle;
import dev.dunlin.pool.lifecycle.JobListener;
import dev.dunlin.pool.lifecycle.PoolEngine;
import dev.dunlin.pool.lifecycle.SubmissionDraft;
import dev.dunlin.pool.machine.Users;
import dev.dunlin.pool.store.JobStore;
import dev.dunlin.pool.store.Peers;
import dev.dunlin.pool.translation.AdmissionCheck;
import dev.dunlin.pool.translation.TaskTranslator;
import dev.dunlin.runtime.backend.BackendCommand;
import dev.dunlin.runtime.input.InputException;
import dev.dunlin.runtime.loop.DutyCycle;
import dev.dunlin.runtime.policy.HostPolicy;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The other pools' jobs that are here. A guest starts at once or is declined, runs at most once, and is stopped when
 * its lease runs out. Its result is kept until its own pool has it.
 */
public final class Lending implements JobListener {
    private static final long TICK_MILLIS = 1_000;

    /** Keeps the copies of the engine for one borrower to a twentieth of the loop's time. */
    private static final DutyCycle COPY_PACE = new DutyCycle(20, Duration.ZERO);

    private static final long LONGEST_LEASE_MILLIS = TimeUnit.DAYS.toMillis(1);
    private static final Duration RESULT_LIFE = Duration.ofDays(7);

    /**
     * What lending needs from its host.
     *
     * @param clock of leases, in milliseconds
     * @param responder answers borrowers away from the loop
     */
    public record Environment(
            LongSupplier clock, Executor responder, GuestStorage storage, Users users, Consumer<String> log) {}

    private final JobLifecycle lifecycle;
    private final ActiveJobs jobs;
    private final PoolEngine engine;
    private final SupervisorSessions sessions;
    private final JobStore store;
    private final Executor loop;
    private final Environment environment;
    private final Map<String, Borrower> borrowers = new LinkedHashMap<>();

    /** The guests that have no room yet, and whether each may evict for it. */
    private final Map<JobId, Boolean> arriving = new LinkedHashMap<>();

    private boolean hasFreedRoom;

    public Lending(
            JobLifecycle lifecycle,
            ActiveJobs jobs,
            PoolEngine engine,
            SupervisorSessions sessions,
            JobStore store,
            Executor loop,
            Environment environment) {
        this.lifecycle = lifecycle;
        this.jobs = jobs;
        this.engine = engine;
        this.sessions = sessions;
        this.store = store;
        this.loop = loop;
        this.environment = environment;
    }

    /** Takes up the guests that the last server left, with the finished ones whose results have not been collected. */
    @Override
    public void recovered(List<PoolJob> unfinished) {
        List<PoolJob> guests = Stream.concat(unfinished.stream().filter(PoolJob::isGuest), store.uncollected().stream())
                .toList();
        Map<String, Long> leaseEnds = store.peers().borrowers().stream()
                .collect(Collectors.toMap(Peers.Borrower::name, Peers.Borrower::leasedUntil));
        for (PoolJob guest : guests) {
            Borrower borrower = borrowers.computeIfAbsent(guest.lease().peer(), Borrower::new);
            borrower.guests.put(guest.lease().id(), guest);
            borrower.until = Math.min(
                    leaseEnds.getOrDefault(borrower.name, 0L),
                    now() + guest.lease().millis());
            if (guest.state() == JobState.WAITING) {
                arriving.put(guest.id(), false);
            }
        }
    }

    /** Stops the recovered guests of borrowers that were revoked just before the last server ended. */
    public void revokeUnknownBorrowers() {
        Set<String> known =
                store.peers().borrowers().stream().map(Peers.Borrower::name).collect(Collectors.toSet());
        List.copyOf(borrowers.keySet()).stream()
                .filter(name -> !known.contains(name))
                .forEach(this::revoke);
    }

    public void connected(String name, String queue, Link link) {
        Borrower borrower = borrowers.computeIfAbsent(name, Borrower::new);
        Optional.ofNullable(borrower.link).ifPresent(Link::close);
        borrower.link = link;
        borrower.queue = queue;
        borrower.isAsking = false;
        borrower.nextTick = now() + TICK_MILLIS;
        List<Message.Report> reports = borrower.guests.values().stream()
                .filter(guest -> !borrower.unwanted.contains(guest.lease().id()))
                .map(Lending::reportOf)
                .toList();
        jobs.whenStored(() -> link.send(new Message.Hello(now(), reports)));
    }

    public void disconnected(String name, Link link) {
        Optional.ofNullable(borrowers.get(name))
                .filter(borrower -> link.equals(borrower.link))
                .ifPresent(borrower -> borrower.link = null);
    }

    public void revoke(String name) {
        Optional.ofNullable(borrowers.get(name)).ifPresent(borrower -> {
            Optional.ofNullable(borrower.link).ifPresent(Link::close);
            borrower.link = null;
            borrower.until = 0;
            List.copyOf(borrower.guests.keySet()).forEach(lease -> forget(borrower, lease));
        });
    }

    /** What comes from a connection that a newer one has replaced is dropped, or the newer one's hello would be wrong. */
    public void received(String name, Link link, Message message) {
        Borrower borrower = borrowers.get(name);
        if (borrower == null || !link.equals(borrower.link)) {
            link.close();
        } else if (message instanceof Message.Renew renew) {
            renew(borrower, Math.min(renew.until(), now() + LONGEST_LEASE_MILLIS));
        } else if (message instanceof Message.Ask ask && !borrower.isAsking) {
            answer(borrower, link, ask.wants());
        } else if (message instanceof Message.Grant grant) {
            admit(borrower, grant);
        } else if (message instanceof Message.Cancel cancel) {
            stop(borrower.guests.get(cancel.lease()), "its own pool has called it back", cancel.graceMillis());
        } else if (message instanceof Message.Forget forget) {
            forget(borrower, forget.lease());
        }
    }

    public Optional<PoolJob> guest(String name, String lease) {
        return Optional.ofNullable(borrowers.get(name))
                .filter(borrower -> !borrower.unwanted.contains(lease))
                .map(borrower -> borrower.guests.get(lease));
    }

    /** Starts guests whose files have arrived. */
    public void stagedIn(String name, List<String> leases) {
        Optional.ofNullable(borrowers.get(name)).ifPresent(this::enforceLease);
        for (String lease : leases) {
            guest(name, lease)
                    .filter(guest -> guest.lease().phase() == Lease.Phase.GRANTED && !guest.isStopping())
                    .ifPresent(guest -> lifecycle.advanceLease(guest, Lease.Phase.STARTED));
        }
    }

    @Override
    public void changed(PoolJob before, PoolJob job) {
        hasFreedRoom |= before.state() != job.state() && job.state() != JobState.RUNNING;
        if (!job.isGuest() || job.lease().phase() == Lease.Phase.OVER) {
            return;
        }
        Borrower borrower = requireNonNull(borrowers.get(job.lease().peer()));
        borrower.guests.put(job.lease().id(), job);
        if (job.state().isFinal() && borrower.unwanted.contains(job.lease().id())) {
            jobs.whenStored(() -> clear(borrower, job));
        } else if (job.lease().phase() != before.lease().phase()) {
            report(borrower, job);
        }
    }

    @Override
    public void policyChanged(HostPolicy policy) {
        hasFreedRoom = true;
        borrowers.values().forEach(borrower -> borrower.wantsRoom = true);
    }

    /** A guest evicts only if its grant allows that. */
    @Override
    public Task enqueuing(PoolJob job, Task task) {
        return !job.isGuest() || arriving.getOrDefault(job.id(), false) ? task : task.marked(Task.Mark.NEVER_PREEMPTS);
    }

    public BackendCommand.Lease leaseOf(PoolJob guest) {
        return new BackendCommand.Lease(
                guest.lease().peer(), requireNonNull(borrowers.get(guest.lease().peer())).until);
    }

    public PeerView viewOf(Peers.Borrower stored) {
        return borrowers
                .getOrDefault(stored.name(), new Borrower(stored.name()))
                .viewOf(stored);
    }

    /** Declines the guests that a round has not placed, and sends ticks and news of room. Returns when it is next due, on the lease clock. */
    public long step(Decisions decisions) {
        long due = arriving.isEmpty() || !decline(TaskTranslator.preemptorsIn(decisions)) ? Long.MAX_VALUE : now();
        for (Borrower borrower : borrowers.values()) {
            if (now() >= borrower.nextTick) {
                borrower.nextTick = now() + TICK_MILLIS;
                due = enforceLease(borrower) ? now() : due;
                sendWhenStored(borrower, new Message.Tick(now()));
            }
            borrower.hasNews |= hasFreedRoom && (borrower.wantsRoom || borrower.isAsking);
            if (borrower.hasNews && now() >= borrower.quietUntil) {
                borrower.hasNews = false;
                borrower.wantsRoom = false;
                sendWhenStored(borrower, new Message.Room());
            }
            due = Math.min(
                    due, borrower.hasNews ? Math.min(borrower.quietUntil, borrower.nextTick) : borrower.nextTick);
        }
        hasFreedRoom = false;
        return due;
    }

    /** Declines the arriving guests that neither started nor are evicting, and returns whether there were any. */
    private boolean decline(Set<String> preemptors) {
        arriving.keySet()
                .removeIf(id -> Optional.ofNullable(jobs.get(id))
                        .filter(guest -> guest.state() == JobState.WAITING)
                        .isEmpty());
        List<JobId> refused = arriving.keySet().stream()
                .filter(id -> !preemptors.contains(id.toString()))
                .toList();
        refused.forEach(id -> stop(jobs.get(id), "it could not start at once", 0));
        return !refused.isEmpty();
    }

    /** Stops the guests of a lease that has run out, and returns whether there were any. */
    private boolean enforceLease(Borrower borrower) {
        boolean any = false;
        for (PoolJob guest : now() < borrower.until ? List.<PoolJob>of() : List.copyOf(borrower.guests.values())) {
            any |= !guest.state().isFinal() && !guest.isStopping();
            stop(guest, "its lease ran out", 0);
            Instant ended = guest.status().ended();
            if (ended != null && ended.plus(RESULT_LIFE).isBefore(Instant.now())) {
                forget(borrower, guest.lease().id());
            }
        }
        return any;
    }

    private void renew(Borrower borrower, long until) {
        enforceLease(borrower);
        borrower.until = until;
        List<String> accounts = borrower.guests.values().stream()
                .filter(guest -> !guest.state().isFinal())
                .map(guest -> guest.submission().account())
                .distinct()
                .toList();
        accounts.forEach(account -> sessions.of(account)
                .send(new BackendCommand.Renew(new BackendCommand.Lease(borrower.name, borrower.until))));
        if (!accounts.isEmpty()) {
            storeLeaseEnd(borrower);
        }
    }

    private void storeLeaseEnd(Borrower borrower) {
        try {
            store.peers().renew(borrower.name, borrower.until);
        } catch (PoolException full) {
            // The next server then takes the lease to end sooner, which is safe.
        }
    }

    private void answer(Borrower borrower, Link link, List<Message.Want> wants) {
        borrower.isAsking = true;
        long began = now();
        Engine copy = engine.copy();
        borrower.quietUntil =
                now() + COPY_PACE.restAfter(Duration.ofMillis(now() - began)).toMillis();
        environment.responder().execute(() -> {
            List<Message.Answer> answers =
                    CapacityResponder.to(borrower, wants, copy, engine.machine(), environment.users());
            loop.execute(() -> {
                if (link.equals(borrower.link)) {
                    borrower.isAsking = false;
                    borrower.wantsRoom = true;
                    sendWhenStored(borrower, new Message.Answers(answers));
                }
            });
        });
    }

    private void admit(Borrower borrower, Message.Grant grant) {
        List<Message.Loan> loans = grant.loans();
        List<String> leases = loans.stream().map(loan -> loan.lease().id()).toList();
        if (leases.stream().anyMatch(borrower.guests::containsKey)
                || Set.copyOf(leases).size() < leases.size()) {
            return;
        }
        try {
            if (now() >= borrower.until) {
                throw new InputException("its lease had run out");
            }
            List<PoolJob> guests = store(borrower, grant);
            storeLeaseEnd(borrower);
            for (PoolJob guest : guests) {
                borrower.guests.put(guest.lease().id(), guest);
                arriving.put(guest.id(), grant.mayEvict());
            }
            lifecycle.admit(guests);
            // Whether they have room is known only after the round.
            Link link = requireNonNull(borrower.link);
            jobs.whenStored(() -> guests.stream()
                    .map(guest -> jobs.get(guest.id()))
                    .filter(Objects::nonNull)
                    .forEach(guest -> link.send(reportOf(guest))));
        } catch (InputException | PoolException refusal) {
            environment.log().accept("declined jobs of " + borrower.name + ": " + refusal.getMessage());
            leases.forEach(lease -> sendWhenStored(borrower, new Message.Report(lease, Lease.Phase.ENDED, null)));
        }
    }

    private List<PoolJob> store(Borrower borrower, Message.Grant grant) {
        List<Message.Loan> loans = grant.loans();
        List<JobSpec> specs = loans.stream()
                .map(loan -> environment.storage().relocate(loan.spec()))
                .toList();
        Submission submission = Submission.of(0, specs, List.of(), grant.gang() ? loans.size() : 0, true);
        AdmissionCheck check = engine.newAdmissionCheck();
        BiFunction<SubmissionInfo, Integer, PoolJob> guestAt = (info, index) -> {
            PoolJob guest = borrower.guestOf(loans.get(index), specs.get(index), info, index);
            return guest.with(guest.status().with(check.route(guest)));
        };
        SubmissionInfo draft = borrower.submissionInfo(environment.users(), submission.gangSize());
        IntStream.range(0, loans.size()).forEach(index -> check.add(guestAt.apply(draft, index)));
        return lifecycle.store(new SubmissionDraft(submission, draft, guestAt));
    }

    private void stop(@Nullable PoolJob known, String reason, long graceMillis) {
        PoolJob guest = known == null ? null : jobs.get(known.id());
        if (guest != null && (!guest.isStopping() || graceMillis == 0)) {
            lifecycle.requestState(
                    guest, JobState.REMOVED, reason, Math.max(0, Math.min(graceMillis, guest.graceMillis())));
        }
    }

    private void forget(Borrower borrower, String lease) {
        PoolJob guest = borrower.guests.get(lease);
        if (guest != null && borrower.unwanted.add(lease)) {
            if (guest.state().isFinal()) {
                clear(borrower, guest);
            } else {
                stop(guest, "its own pool has no more use for it", 0);
            }
        }
    }

    private void clear(Borrower borrower, PoolJob guest) {
        environment
                .storage()
                .clear(
                        guest,
                        () -> loop.execute(() -> {
                            borrower.guests.remove(guest.lease().id());
                            borrower.unwanted.remove(guest.lease().id());
                            lifecycle.advanceLease(guest, Lease.Phase.OVER);
                        }));
    }

    private void report(Borrower borrower, PoolJob guest) {
        sendWhenStored(borrower, reportOf(guest));
    }

    /** Sends behind the hello and all else that waits to be stored, and only on the present connection. */
    private void sendWhenStored(Borrower borrower, Message message) {
        Optional.ofNullable(borrower.link).ifPresent(link -> jobs.whenStored(() -> link.send(message)));
    }

    private long now() {
        return environment.clock().getAsLong();
    }

    private static Message.Report reportOf(PoolJob guest) {
        return new Message.Report(
                guest.lease().id(), guest.lease().phase(), guest.lease().outcome());
    }
}
