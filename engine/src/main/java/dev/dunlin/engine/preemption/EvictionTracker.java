package dev.dunlin.engine.preemption;

import static java.util.Objects.requireNonNull;

import dev.dunlin.engine.cluster.Eviction;
import dev.dunlin.engine.cluster.Stop;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.ledger.ActiveReservation;
import dev.dunlin.engine.ledger.Ledger;
import dev.dunlin.engine.ledger.Millis;
import dev.dunlin.engine.ledger.Termination;
import dev.dunlin.engine.policy.Timing;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Records one round's evictions, and issues stops for the terminating tasks that should have gone. */
public final class EvictionTracker {

    private final Ledger ledger;
    private final Timing timing;
    private final Map<Integer, Eviction> evictions = new LinkedHashMap<>();
    private final Map<Integer, List<Integer>> victimsByPreemptor = new HashMap<>();

    public EvictionTracker(Ledger ledger, Timing timing) {
        this.ledger = ledger;
        this.timing = timing;
    }

    public List<Eviction> evictions() {
        return List.copyOf(evictions.values());
    }

    boolean hasVictims() {
        return !evictions.isEmpty();
    }

    /** A new list of this round's victims, less the tasks that are moved. */
    IntArrayList victims() {
        IntArrayList victims = new IntArrayList(evictions.keySet());
        victims.removeIf(task -> requireNonNull(evictions.get(task)).cause() == Eviction.Cause.MOVE);
        return victims;
    }

    /** Returns the stops that are due, and sets the time at which each is repeated. */
    public List<Stop> issueStops() {
        List<Stop> stops = new ArrayList<>();
        long reminder = ledger.now() + ledger.tuning().preemption().stopReminderMillis();
        for (int task : ledger.terminations().tasks()) {
            Termination termination = terminationOf(task);
            Stop.Cause cause = termination.cause();
            if (cause != null && termination.stopAt() <= ledger.now()) {
                stops.add(new Stop(
                        ledger.tasks().id(task),
                        requireNonNull(ledger.placementOf(task)).node(),
                        cause));
                ledger.terminate(task, new Termination(cause, reminder));
            }
        }
        return stops;
    }

    /** When a stop is next due, or a task will have taken too long to leave. */
    public long nextStop() {
        return ledger.terminations()
                .tasks()
                .intStream()
                .mapToLong(task -> terminationOf(task).cause() != null
                        ? terminationOf(task).stopAt()
                        : tooLongAt(task))
                .min()
                .orElse(Millis.NEVER);
    }

    /**
     * Counts as running again, and so as possible victims, the tasks that take too long to leave of their own accord.
     */
    public void stopWaitingForSlowTerminations() {
        for (int task : ledger.terminations().tasks()) {
            if (tooLongAt(task) <= ledger.now()) {
                ledger.cancelTermination(task);
            }
        }
    }

    /**
     * When a task that terminates of its own accord will have had the longest grace period, with more than that still
     * to go; otherwise never. Its own period tells when it began, unless it was given far more.
     */
    private long tooLongAt(int task) {
        Termination termination = terminationOf(task);
        if (termination.cause() != null || termination.stopAt() == Millis.NEVER) {
            return Millis.NEVER;
        }
        long longest = Millis.of(timing.longestGrace());
        long own = Millis.of(
                Objects.requireNonNullElse(ledger.tasks().description(task).gracePeriod(), timing.gracePeriod()));
        long began = termination.stopAt() - own;
        long time = began - ledger.now() >= longest ? ledger.now() : Math.max(ledger.now(), began + longest);
        return termination.stopAt() - time > longest ? time : Millis.NEVER;
    }

    /** Evicts a task for a preemptor, and returns the victim's deadline. */
    long evict(int task, int preemptor, Eviction.Cause cause) {
        return evict(task, preemptor, cause, null);
    }

    /** Evicts a task whose replacement is to run on another node, and returns its deadline. */
    public long move(int task, int preemptor, String destination) {
        return evict(task, preemptor, Eviction.Cause.MOVE, destination);
    }

    private long evict(int task, int preemptor, Eviction.Cause cause, @Nullable String destination) {
        Task victim = ledger.tasks().description(task);
        long deadline = ledger.now() + Millis.of(timing.graceOf(victim.gracePeriod()));
        evictions.put(
                task,
                new Eviction(
                        victim.id(),
                        ledger.nodes().name(ledger.tasks().node(task)),
                        ledger.tasks().id(preemptor),
                        cause,
                        Instant.ofEpochMilli(deadline),
                        destination));
        ledger.terminate(task, new Termination(Stop.Cause.GRACE_OVER, deadline));
        victimsByPreemptor
                .computeIfAbsent(preemptor, unused -> new ArrayList<>())
                .add(task);
        ledger.spendBudgets(task);
        return deadline;
    }

    /** Has a broken gang's member stopped in this round. */
    void stop(int task) {
        ledger.terminate(task, new Termination(Stop.Cause.GANG_BROKEN, ledger.now()));
        ledger.spendBudgets(task);
    }

    /** This round's evictions for a reservation's tasks. */
    List<Eviction> evictedFor(ActiveReservation reservation) {
        return victimsOf(reservation).stream()
                .map(evictions::get)
                .filter(Objects::nonNull)
                .toList();
    }

    /** Credits a victim to the preemptor that has taken its room, with that one's right to evict it. */
    void redirect(int task, int preemptor, Eviction.Cause cause) {
        requireNonNull(victimsByPreemptor.get(preemptorOf(task))).remove((Integer) task);
        evictions.computeIfPresent(
                task,
                (victim, old) ->
                        new Eviction(old.task(), old.node(), ledger.tasks().id(preemptor), cause, old.deadline()));
        victimsByPreemptor
                .computeIfAbsent(preemptor, unused -> new ArrayList<>())
                .add(task);
    }

    private List<Integer> victimsOf(ActiveReservation reservation) {
        return reservation.slots().stream()
                .flatMap(slot -> victimsByPreemptor.getOrDefault(slot.task(), List.of()).stream())
                .toList();
    }

    Eviction.Cause causeOf(int victim) {
        return requireNonNull(evictions.get(victim)).cause();
    }

    int preemptorOf(int victim) {
        return ledger.tasks().numberOf(requireNonNull(evictions.get(victim)).preemptor());
    }

    /** Takes back an eviction of this round, whose termination has been cancelled. */
    void spare(int task) {
        Eviction eviction = requireNonNull(evictions.remove(task));
        requireNonNull(victimsByPreemptor.get(ledger.tasks().numberOf(eviction.preemptor())))
                .remove((Integer) task);
        ledger.refundBudgets(task);
    }

    public long lastDeadlineOf(IntArrayList tasks) {
        return tasks.intStream()
                .mapToObj(ledger.terminations()::of)
                .filter(termination -> termination != null && termination.stopAt() != Millis.NEVER)
                .mapToLong(Termination::stopAt)
                .max()
                .orElse(Millis.UNSET);
    }

    private Termination terminationOf(int task) {
        return requireNonNull(ledger.terminations().of(task));
    }
}
