package dev.dunlin.engine.round;

import dev.dunlin.engine.backfill.ReservationPlanner;
import dev.dunlin.engine.cluster.Placement;
import dev.dunlin.engine.cluster.Resources;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.feasibility.PolicyFilters;
import dev.dunlin.engine.gangs.GangPlacer;
import dev.dunlin.engine.gangs.SchedulingUnit;
import dev.dunlin.engine.ledger.ActiveReservation;
import dev.dunlin.engine.ledger.JobEntry;
import dev.dunlin.engine.ledger.Ledger;
import dev.dunlin.engine.ledger.Millis;
import dev.dunlin.engine.ledger.TaskTable;
import dev.dunlin.engine.policy.Timing;
import dev.dunlin.engine.queues.QueueLimits;
import dev.dunlin.engine.tuning.ReservationTuning;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/**
 * Gives the room of a running gang's lost members, and the destinations of moved tasks, to their replacements before
 * any turn is taken. A placeholder reserves that room until a replacement arrives that can use it.
 */
final class Replacements {

    private final Ledger ledger;
    private final QueueLimits limits;
    private final PolicyFilters filters;
    private final GangPlacer gangs;
    private final ReservationPlanner planner;
    private final Timing timing;
    private final List<JobEntry> withPlaceholders = new ArrayList<>();

    Replacements(
            Ledger ledger,
            QueueLimits limits,
            PolicyFilters filters,
            GangPlacer gangs,
            ReservationPlanner planner,
            Timing timing) {
        this.timing = timing;
        this.ledger = ledger;
        this.limits = limits;
        this.filters = filters;
        this.gangs = gangs;
        this.planner = planner;
    }

    /** Offers the room of each lost member to the gang's waiting members. */
    void handOverLostRoom() {
        withPlaceholders.addAll(ledger.jobs().withPlaceholders());
        releaseNeedless();
        for (ActiveReservation reservation : List.copyOf(ledger.reservations().all())) {
            if (reservation.isForReplacement() && !reservation.isForPlaceholder()) {
                ledger.unreserve(reservation);
                if (reservation.isForMove()
                        || ledger.jobs().get(reservation.job()).isBroken()) {
                    startOrReserve(reservation);
                }
            }
        }
        for (JobEntry job : withPlaceholders) {
            reservationsOf(job).forEach(placeholder -> handOver(job, placeholder));
            if (job.isBroken()) {
                releaseIfInTheWay(job);
            }
        }
    }

    /**
     * Gives up the placeholders' reservations that have expired or are not needed, and returns whether there were any.
     */
    boolean releaseNeedless() {
        boolean any = false;
        for (JobEntry job : withPlaceholders) {
            List<ActiveReservation> reservations = reservationsOf(job);
            for (int index = 0; index < reservations.size(); index++) {
                if (index < reservations.size() - job.vacancies()
                        || expiryOf(reservations.get(index)) <= ledger.now()) {
                    ledger.unreserve(reservations.get(index));
                    any = true;
                }
            }
        }
        return any;
    }

    /** The ids of the placeholders that no longer have a reservation. */
    List<String> spentPlaceholders() {
        return ledger.jobs().withPlaceholders().stream()
                .flatMap(job -> job.placeholders().stream())
                .filter(task -> ledger.reservations().of(task) == null)
                .map(ledger.tasks()::id)
                .toList();
    }

    long nextExpiry() {
        return ledger.jobs().withPlaceholders().stream()
                .flatMap(job -> reservationsOf(job).stream())
                .mapToLong(this::expiryOf)
                .min()
                .orElse(Millis.NEVER);
    }

    /**
     * Gives a placeholder's room to the first waiting member that can use it, trying those of the lost one's shape
     * first.
     */
    private void handOver(JobEntry job, ActiveReservation placeholder) {
        TaskTable tasks = ledger.tasks();
        IntArrayList members = new IntArrayList();
        ledger.backlog()
                .ofJob(job.number())
                .forEach(jobTasks -> members.add(ledger.backlog().firstOpen(jobTasks)));
        Resources request = ledger.requestOf(placeholder.firstTask()).shape().request();
        members.removeIf(member -> member == TaskTable.NONE
                || (placeholder.isForMove()
                        && !ledger.requestOf(member).shape().request().equals(request)));
        if (members.isEmpty()) {
            return;
        }
        int lostShape = tasks.shape(placeholder.firstTask());
        members.sort((one, other) -> {
            int byShape = Boolean.compare(tasks.shape(other) == lostShape, tasks.shape(one) == lostShape);
            return byShape != 0 ? byShape : ledger.backlog().compare(one, other);
        });
        int mark = ledger.mark();
        ledger.unreserve(placeholder);
        if (members.intStream().noneMatch(member -> startOrReserve(reservationFor(member, placeholder)))) {

            ledger.undoTo(mark);
        }
    }

    private ActiveReservation reservationFor(int task, ActiveReservation placeholder) {
        List<Placement> room = List.of(
                Placement.of(ledger.tasks().id(task), placeholder.slots().get(0).node()));
        return ActiveReservation.fromNow(room, placeholder.description().cause(), ledger.now(), ledger);
    }

    /**
     * Returns whether a member can use the room. It then starts, a gang's on a better node if there is one, or keeps the
     * reservation while the lost member is still terminating.
     */
    private boolean startOrReserve(ActiveReservation reservation) {
        SchedulingUnit unit = SchedulingUnit.of(ledger, reservation);
        if (unit.job().assignment().refusal() != null
                || unit.obstacle(limits, QueueLimits.Moment.PROMISED_LATER) != null
                || !planner.isStillValid(reservation)) {
            return false;
        }
        if (unit.obstacle(limits, QueueLimits.Moment.PROMISED_NOW) != null
                || !((reservation.isForMove() && gangs.startOn(reservation))
                        || gangs.start(unit)
                        || gangs.startOn(reservation))) {
            ledger.reserve(reservation);
        }
        return true;
    }

    /**
     * Gives up a gang's placeholders if their charge against its limits could bar replacements that have to go
     * elsewhere.
     */
    private void releaseIfInTheWay(JobEntry job) {
        int waiting = ledger.backlog().ofJob(job.number()).stream()
                .mapToInt(ledger.backlog()::firstOpen)
                .filter(task -> task != TaskTable.NONE)
                .boxed()
                .min(ledger.backlog()::compare)
                .orElse(TaskTable.NONE);
        if (waiting != TaskTable.NONE
                && gangs.unitsFor(waiting).stream()
                        .anyMatch(unit -> unit.all(task -> filters.base(task).blocked() == null) && isLimited(unit))) {
            reservationsOf(job).forEach(ledger::unreserve);
        }
    }

    private boolean isLimited(SchedulingUnit unit) {
        return unit.obstacle(limits, QueueLimits.Moment.LATER) != null
                || limits.applyInPartitionsTo(unit.job().number());
    }

    private List<ActiveReservation> reservationsOf(JobEntry job) {
        return job.placeholders().stream()
                .map(ledger.reservations()::of)
                .filter(Objects::nonNull)
                .toList();
    }

    private long expiryOf(ActiveReservation placeholder) {
        int task = placeholder.firstTask();
        Duration grace = timing.graceOf(
                Objects.requireNonNullElse(ledger.tasks().description(task).gracePeriod(), Duration.ZERO));
        ReservationTuning tuning = ledger.tuning().reservations();
        long kept = ledger.tasks().is(task, Task.Mark.SERVICE)
                ? tuning.serviceReplacementMillis()
                : tuning.replacementMillis();
        return ledger.tasks().submitted(task) + Millis.of(grace) + kept;
    }
}
