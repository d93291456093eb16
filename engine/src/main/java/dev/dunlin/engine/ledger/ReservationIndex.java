package dev.dunlin.engine.ledger;

import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** The reservations, by task, node, job and start. */
public final class ReservationIndex {
    private final TreeSet<ActiveReservation> all = new TreeSet<>();
    private final Collection<ActiveReservation> allReadOnly = Collections.unmodifiableCollection(all);
    private final Int2ObjectOpenHashMap<ActiveReservation> byTask = new Int2ObjectOpenHashMap<>();
    private final Map<String, List<ActiveReservation.Slot>> byNode = new HashMap<>();
    private final Int2ObjectOpenHashMap<TreeSet<ActiveReservation>> byJob = new Int2ObjectOpenHashMap<>();
    private final TreeMap<Long, Integer> countByStart = new TreeMap<>();
    private final Map<ResolvedRequest, List<ActiveReservation.Slot>> promisedWithSpread = new HashMap<>();
    private long staleUntil = Millis.UNSET;

    ReservationIndex copy() {
        ReservationIndex copy = new ReservationIndex();
        all.forEach(copy::add);
        copy.staleUntil = staleUntil;
        return copy;
    }

    public boolean isEmpty() {
        return byTask.isEmpty();
    }

    /** A read-only view of the reservations, earliest start first. */
    public Collection<ActiveReservation> all() {
        return allReadOnly;
    }

    /** Whether at least so many are promised. */
    public boolean hasPromised(int count) {
        return all.stream().filter(ActiveReservation::isPromised).limit(count).count() == count;
    }

    public @Nullable ActiveReservation of(int task) {
        return byTask.isEmpty() ? null : byTask.get(task);
    }

    /** The slots on a node, earliest start first. The list is the index's own, for speed, and must not be changed. */
    public List<ActiveReservation.Slot> on(String node) {
        return byNode.getOrDefault(node, List.of());
    }

    /** The promised slots of a shape that has a spread constraint. The list must not be changed. */
    public List<ActiveReservation.Slot> promisedWithSpread(ResolvedRequest request) {
        return promisedWithSpread.getOrDefault(request, List.of());
    }

    /** All the promised slots that have a spread constraint, by shape. It must not be changed. */
    public Collection<List<ActiveReservation.Slot>> promisedWithSpread() {
        return promisedWithSpread.values();
    }

    /** The job's earliest reservation, leaving out those of its placeholders. */
    public @Nullable ActiveReservation ofJob(int job) {
        TreeSet<ActiveReservation> reservations = byJob.get(job);
        return reservations == null ? null : reservations.first();
    }

    /** Its placeholders' are left out. The collection must not be changed. */
    public Collection<ActiveReservation> allOfJob(int job) {
        TreeSet<ActiveReservation> reservations = byJob.get(job);
        return reservations == null ? List.of() : reservations;
    }

    /** The earliest start that is not before a time, or {@link Millis#NEVER}. */
    public long nextStart(long time) {
        return Objects.requireNonNullElse(countByStart.ceilingKey(time), Millis.NEVER);
    }

    /** The latest start that is before a time, or {@link Millis#UNSET}. */
    public long previousStart(long time) {
        return Objects.requireNonNullElse(countByStart.lowerKey(time), Millis.UNSET);
    }

    /** A round before this time must plan the reservations again, as things have not gone as they assumed. */
    public long staleUntil() {
        return staleUntil;
    }

    void setStaleUntil(long time) {
        staleUntil = time;
    }

    void add(ActiveReservation reservation) {
        all.add(reservation);
        countByStart.merge(reservation.start(), 1, Integer::sum);
        if (!reservation.isForPlaceholder()) {
            byJob.computeIfAbsent(reservation.job(), job -> new TreeSet<>()).add(reservation);
        }
        for (ActiveReservation.Slot slot : reservation.slots()) {
            byTask.put(slot.task(), reservation);
            List<ActiveReservation.Slot> slots = byNode.computeIfAbsent(slot.node(), node -> new ArrayList<>());
            int position = slots.size();
            while (position > 0 && slots.get(position - 1).reservation().start() > reservation.start()) {
                position--;
            }
            slots.add(position, slot);
            if (reservation.isPromised() && slot.request().hasSpread()) {
                promisedWithSpread
                        .computeIfAbsent(slot.request(), request -> new ArrayList<>())
                        .add(slot);
            }
        }
    }

    void remove(ActiveReservation reservation) {
        all.remove(reservation);
        countByStart.computeIfPresent(reservation.start(), (start, count) -> count == 1 ? null : count - 1);
        byJob.computeIfPresent(
                reservation.job(),
                (job, reservations) ->
                        reservations.remove(reservation) && reservations.isEmpty() ? null : reservations);
        for (ActiveReservation.Slot slot : reservation.slots()) {
            byTask.remove(slot.task());
            if (slot.request().hasSpread()) {
                promisedWithSpread.computeIfPresent(
                        slot.request(),
                        (request, slots) ->
                                slots.removeIf(other -> other.reservation() == reservation) && slots.isEmpty()
                                        ? null
                                        : slots);
            }
            byNode.computeIfPresent(
                    slot.node(),
                    (node, slots) -> slots.removeIf(other -> other.reservation() == reservation) && slots.isEmpty()
                            ? null
                            : slots);
        }
    }
}
