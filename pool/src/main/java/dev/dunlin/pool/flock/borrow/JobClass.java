package dev.dunlin.pool.flock.borrow;

import static java.util.Objects.requireNonNull;

import dev.dunlin.engine.cluster.Resources;
import dev.dunlin.engine.cluster.Shape;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.pool.flock.protocol.Message;
import dev.dunlin.pool.flock.protocol.RemoteJobSpec;
import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.jobs.JobRules;
import dev.dunlin.pool.jobs.JobSpec;
import dev.dunlin.pool.jobs.Lease;
import dev.dunlin.pool.jobs.PoolJob;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/** Waiting jobs that no pool would tell apart, with what the lenders have offered for them. */
final class JobClass {
    /**
     * What the jobs have in common.
     *
     * @param gang its submission's number, or zero
     * @param backoffs by lender, why the jobs are kept from it for now
     */
    record Key(
            Shape shape,
            JobSpec.Matching matching,
            @Nullable Duration duration,
            @Nullable String batchName,
            @Nullable String image,
            boolean sendsFiles,
            JobRules rules,
            String owner,
            String queue,
            int priority,
            long gang,
            Map<String, String> backoffs) {}

    /** What a lender has said of all the class's turns in one ask, and how much of that room is still unused. */
    static final class Offer {
        final Instant time;

        /** For the first turn that would have to wait or, if none would, for the last. */
        Message.Answer answer;

        int free;
        int evicting;

        /** Whether the lender took all that was asked for before the order was cut short, and so may have more room. */
        boolean mayHaveMore;

        Offer(Message.Answer answer, Instant time) {
            this.answer = answer;
            this.time = time;
        }

        void spend() {
            free = 0;
            evicting = 0;
        }
    }

    final Key key;
    final NavigableSet<JobId> waiting = new TreeSet<>();

    /** The ranked jobs that may not start at home until the lenders have answered. */
    final Set<JobId> awaitingRanks = new LinkedHashSet<>();

    /** The jobs that may start at home, but may not evict there until the lenders have answered. */
    final Set<JobId> nonPreempting = new LinkedHashSet<>();

    final Map<Lender, Offer> offers = new HashMap<>();

    /** The lenders that last had room for later jobs, but not for these. */
    final Set<Lender> passedOverBy = new HashSet<>();

    /** The lenders that are next to be asked for a start time too. */
    final Set<Lender> estimateWanted = new HashSet<>();

    JobClass(Key key) {
        this.key = key;
    }

    static Key keyOf(PoolJob job, Task task, Map<String, String> backoffs) {
        JobSpec spec = job.spec();
        String owner = job.submission().owner();
        return job.isInGang()
                ? new Key(
                        Shape.of(Resources.NONE),
                        new JobSpec.Matching(Map.of(), null, spec.matching().rank() == null ? null : "", null),
                        null,
                        null,
                        null,
                        false,
                        JobRules.NONE,
                        owner,
                        "",
                        0,
                        job.id().submission(),
                        Map.copyOf(backoffs))
                : new Key(
                        task.shape(),
                        spec.matching(),
                        task.duration(),
                        spec.handling().batchName(),
                        spec.transfer().image(),
                        spec.sendsFiles(),
                        spec.rules().forALender(),
                        owner,
                        task.job().queue(),
                        spec.handling().priority(),
                        0,
                        Map.copyOf(backoffs));
    }

    boolean isGang() {
        return key.gang() != 0;
    }

    boolean isRanked() {
        return key.matching().rank() != null;
    }

    boolean mayGoTo(Lender lender) {
        return lender.isOpen() && !key.backoffs().containsKey(lender.name);
    }

    boolean isWorthAsking(Lender lender) {
        Offer last = offers.get(lender);
        return mayGoTo(lender) && (last == null || !last.answer.never() || isGang());
    }

    /** The lenders that have offered room of one kind, by rank and then in their order. */
    List<Lender> lendersWith(Collection<Lender> lenders, ToIntFunction<Offer> room) {
        return lenders.stream()
                .filter(lender ->
                        mayGoTo(lender) && offers.containsKey(lender) && room.applyAsInt(offers.get(lender)) > 0)
                .sorted(Comparator.comparingDouble(
                        lender -> -requireNonNull(offers.get(lender)).answer.rank()))
                .toList();
    }

    Message.Want wantOf(PoolJob sample, int count, Lender lender) {
        Lease lease = new Lease(
                "0",
                lender.name,
                false,
                sample.id(),
                sample.status().attempts() + 1,
                key.owner(),
                0,
                Lease.Phase.GRANTED,
                null);
        return new Message.Want(
                new Message.Loan(lease, RemoteJobSpec.sampleOf(sample.spec())),
                count,
                isGang(),
                estimateWanted.contains(lender));
    }

    /** Returns whether none is left. */
    boolean remove(JobId id) {
        awaitingRanks.remove(id);
        nonPreempting.remove(id);
        waiting.remove(id);
        return waiting.isEmpty();
    }
}
