package dev.dunlin.engine.ledger;

import static java.util.Objects.requireNonNull;

import dev.dunlin.engine.cluster.DeviceAllocation;
import dev.dunlin.engine.cluster.InternalState;
import dev.dunlin.engine.cluster.Job;
import dev.dunlin.engine.cluster.Node;
import dev.dunlin.engine.cluster.Placement;
import dev.dunlin.engine.cluster.Shape;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.plugins.Plugin;
import dev.dunlin.engine.policy.PluginUse;
import dev.dunlin.engine.tuning.Tuning;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The state of the cluster, and the one place where it changes. Code that only reads takes a {@link LedgerView}.
 *
 * <p>Between rounds, {@link EventApplier} records what the host reports, and that is final. During a round every change
 * is tentative: it can be undone to any {@link #mark} until {@link #commit}. A task is always released with the very
 * figures that it was charged with, whatever has happened to its node meanwhile.
 *
 * <p>Each change that upsets what the reservations were planned on marks them as stale, so that no caller has to. See
 * {@link #takeStaleness}.
 */
public final class Ledger implements LedgerView {
    private final Tuning tuning;
    private NodeTable nodes = new NodeTable();
    private ShapeTable shapes = new ShapeTable();
    private TaskTable tasks = new TaskTable();
    private JobTable jobs = new JobTable();
    private Backlog backlog = new Backlog(tasks, jobs, this::rankOf);
    private VolumeTable volumes = new VolumeTable();
    private DeviceTable devices = new DeviceTable();
    private final DeviceAllocator deviceAllocator = new DeviceAllocator(this);
    private ReservationIndex reservations = new ReservationIndex();
    private final PlacedTasks placed = new PlacedTasks(this);
    private Terminations terminations = new Terminations();
    private DisruptionBudgets budgets = new DisruptionBudgets();
    private final ReclaimLoopGuard reclaimGuard = new ReclaimLoopGuard();
    private final BackfilledTasks backfilled = new BackfilledTasks(this);
    private final Nominations nominations = new Nominations(this);
    private final RecentMoves recentMoves;
    private long now = Millis.UNSET;

    private final UndoLog log = new UndoLog(this);
    private @Nullable Observer observer;
    private @Nullable AccountListener accountListener;
    private @Nullable PluginChain plugins;

    public Ledger(Tuning tuning) {
        this.tuning = tuning;
        recentMoves = new RecentMoves(tuning.consolidation());
    }

    /** An independent copy, without the observer and the account listener. Not for use during a round. */
    public Ledger copy() {
        Ledger copy = new Ledger(tuning);
        copy.nodes = nodes.copy();
        copy.shapes = shapes.copy();
        copy.tasks = tasks.copy();
        copy.jobs = jobs.copy();
        copy.plugins = plugins;
        copy.backlog = backlog.copy(copy.tasks, copy.jobs, copy::rankOf);
        copy.volumes = volumes.copy();
        copy.devices = devices.copy();
        copy.reservations = reservations.copy();
        copy.placed.copyFrom(placed);
        copy.terminations = terminations.copy();
        copy.budgets = budgets.copy();
        copy.reclaimGuard.restore(reclaimGuard.saved());
        copy.backfilled.restore(backfilled.saved());
        copy.nominations.copyFrom(nominations);
        copy.recentMoves.restore(recentMoves.saved());
        copy.now = now;
        return copy;
    }

    @Override
    public @Nullable PluginChain plugins() {
        return plugins;
    }

    @Override
    public Plugin.@Nullable Work workOf(int shape, int job) {
        return plugins == null
                ? null
                : plugins.workOf(
                        shapes.request(shape).shape(),
                        jobs.get(job).description().owner().user(),
                        jobs.get(job).assignment().queue());
    }

    @Override
    public void observe(Observer newObserver) {
        observer = newObserver;
    }

    @Override
    public void attachAccounts(AccountListener listener) {
        accountListener = listener;
        for (int task : tasks.all()) {
            if (tasks.node(task) != NodeTable.NONE) {
                placed.post(task, tasks.node(task), 1);
            }
        }
        reservations.all().forEach(reservation -> reservation.slots().forEach(slot -> post(slot, 1)));
    }

    @Override
    public NodeTable nodes() {
        return nodes;
    }

    @Override
    public ShapeTable shapes() {
        return shapes;
    }

    @Override
    public TaskTable tasks() {
        return tasks;
    }

    @Override
    public JobTable jobs() {
        return jobs;
    }

    @Override
    public Backlog backlog() {
        return backlog;
    }

    @Override
    public VolumeTable volumes() {
        return volumes;
    }

    @Override
    public DeviceTable devices() {
        return devices;
    }

    @Override
    public DeviceAllocator deviceAllocator() {
        return deviceAllocator;
    }

    @Override
    public ReservationIndex reservations() {
        return reservations;
    }

    @Override
    public BackfilledTasks backfilled() {
        return backfilled;
    }

    @Override
    public Nominations nominations() {
        return nominations;
    }

    @Override
    public ReclaimLoopGuard reclaimGuard() {
        return reclaimGuard;
    }

    @Override
    public RecentMoves recentMoves() {
        return recentMoves;
    }

    @Override
    public Terminations terminations() {
        return terminations;
    }

    @Override
    public DisruptionBudgets budgets() {
        return budgets;
    }

    @Override
    public Tuning tuning() {
        return tuning;
    }

    @Override
    public long now() {
        return now;
    }

    @Override
    public ResolvedRequest requestOf(int task) {
        return shapes.request(tasks.shape(task));
    }

    @Override
    public JobEntry jobOf(int task) {
        return jobs.get(tasks.job(task));
    }

    @Override
    public Task describe(int task) {
        Task description = tasks.description(task);
        Job job = jobOf(task).description();
        return description.job().equals(job) ? description : description.inJob(job);
    }

    @Override
    public @Nullable Placement placementOf(int task) {
        return placed.placementOf(task);
    }

    @Override
    public long endOf(int task) {
        if (tasks.isTerminating(task)) {
            return now;
        }
        long started = tasks.started(task) == Millis.UNSET ? now : tasks.started(task);
        long duration = backfilled.durationOf(task);
        long end = Millis.after(started, duration);
        if (end > now) {
            return end;
        }
        return now - end > Math.max(tuning.reservations().leastOverrunMillis(), duration) ? Millis.NEVER : now + 1;
    }

    @Override
    public int lastOn(int node) {
        return placed.lastOn(node);
    }

    @Override
    public int placedBefore(int task) {
        return placed.before(task);
    }

    @Override
    public IntArrayList tasksOn(int node) {
        return placed.on(node);
    }

    @Override
    public IntArrayList placedOf(int job) {
        return placed.ofJob(job);
    }

    @Override
    public IntArrayList membersOf(int job) {
        return placed.membersOf(job);
    }

    @Override
    public void forEachNodeOf(int shape, IntConsumer action) {
        placed.forEachNodeOf(shape, action);
    }

    @Override
    public IntArrayList placedOfShape(int shape) {
        return placed.ofShape(shape);
    }

    @Override
    public int mark() {
        return log.mark();
    }

    @Override
    public void forEachPlacedSince(int mark, IntConsumer action) {
        log.forEachPlacedSince(mark, action);
    }

    /** Whether a task that this round had placed before the mark has changed its node since. */
    public boolean hasMovedEarlierTaskSince(int mark) {
        return log.hasMovedEarlierTaskSince(mark);
    }

    // Tentative changes, during a round.

    /** Places a task that waits, or that this round placed and has lifted. The caller has run the filters. */
    public void place(int task, int node, Map<String, String> chosenVolumes) {
        placeAt(now, task, node, chosenVolumes);
        backfilled.placed(task, node);
    }

    /** Places a task as if it started at another time, for a trial that must be undone. */
    public void placeAt(long start, int task, int node, Map<String, String> chosenVolumes) {
        log.placed(task, tasks.isTentative(task));
        tasks.setTentative(task, true);
        tasks.setStarted(task, start);
        backlog.setClosed(task, true);
        volumes.bind(requestOf(task), nodes.name(node), chosenVolumes);
        placed.charge(task, node, List.of());
    }

    /** Takes a task off its node. Its claims keep their volumes, so only a task without claims may then move. */
    public void lift(int task) {
        log.lifted(task, tasks.node(task), placed.before(task), devices.of(task));
        placed.release(task);
    }

    /** Frees the devices that holds will soon leave on a node, for a trial that must be undone. */
    public void liftLeavingDevices(int node) {
        for (InternalState.DeviceHold hold : devices.leaving(nodes.name(node))) {
            devices.hold(new InternalState.DeviceHold(hold.name(), List.of(), null));
            log.changed(() -> devices.hold(hold));
        }
    }

    /** Puts a running task that has been lifted on some node, for a trial that must be undone. */
    public void relocate(int task, int node) {
        log.changed(() -> placed.release(task));
        placed.charge(task, node, List.of());
    }

    /** Adds a task's move to the {@link RecentMoves}. */
    public void noteMove(int task) {
        List<InternalState.Move> before = recentMoves.saved();
        log.changed(() -> recentMoves.restore(before));
        recentMoves.add(
                new InternalState.Move(tasks.id(task), jobOf(task).description.id(), Instant.ofEpochMilli(now)));
    }

    /** Reserves room for waiting tasks. */
    public void reserve(ActiveReservation reservation) {
        log.reserved(reservation, true);
        setReserved(reservation, true);
    }

    /** Gives a reservation up. Its tasks are in the backlog again after {@link #readmit}. */
    public void unreserve(ActiveReservation reservation) {
        log.reserved(reservation, false);
        setReserved(reservation, false);
    }

    /** Gives up the reservations in a broken gang's queue that its replacements go before, up to a rank. */
    public void unreserveBehind(JobEntry gang, long rank) {
        setStaleUntilTentatively(Millis.NEVER);
        for (ActiveReservation reservation : List.copyOf(reservations.all())) {
            JobEntry job = jobs.get(reservation.job());
            if (!reservation.isPromised()
                    && tasks.rank(reservation.firstTask()) <= rank
                    && !job.isBroken()
                    && job.assignment.equals(gang.assignment)) {
                unreserve(reservation);
            }
        }
    }

    /** Marks a placed task as terminating, or replaces the termination that it has. */
    public void terminate(int task, Termination termination) {
        setTerminationTentatively(task, termination);
    }

    /** Counts a terminating task as running again. */
    public void cancelTermination(int task) {
        setTerminationTentatively(task, null);
        setStaleUntilTentatively(Millis.NEVER);
    }

    /** Counts an eviction against each of the task's disruption budgets, even one that allows no more. */
    public void spendBudgets(int task) {
        spend(task, 1);
    }

    /** Gives back what {@link #spendBudgets} took, for a victim of this round that has been spared. */
    public void refundBudgets(int task) {
        spend(task, -1);
    }

    /**
     * Counts so many tasks like this one as running in their accounts, without a node. It must be undone before the
     * commit.
     *
     * @param times negative to leave out tasks that the accounts do count
     */
    public void anticipate(int task, @Nullable String partition, int times) {
        log.anticipated(task, partition, times);
        postAnticipated(task, partition, times);
    }

    /** Sets {@link JobEntry#mustBeWhole}. */
    public void setMustBeWhole(JobEntry gang, boolean mustBeWhole) {
        if (gang.mustBeWhole != mustBeWhole) {
            log.changed(() -> gang.mustBeWhole = !mustBeWhole);
            gang.mustBeWhole = mustBeWhole;
        }
    }

    /** Sets {@link JobEntry#brokenSince}. */
    public void setBrokenSince(JobEntry gang, long time) {
        long before = gang.brokenSince;
        if (before != time) {
            log.changed(() -> gang.brokenSince = before);
            gang.brokenSince = time;
        }
    }

    /**
     * Tells the {@link ReclaimLoopGuard} that a task has evicted others, or taken their reservation, by a guarantee.
     */
    public void noteReclaim(int task) {
        reclaimGuard.reclaimedBy(tasks.id(task), log);
    }

    /** Tells the {@link ReclaimLoopGuard} that a task has been evicted or has lost its reservation to a preemptor. */
    public void notePreempted(int task) {
        reclaimGuard.preempted(tasks.id(task), jobOf(task).assignment.queue(), log);
    }

    /** Returns whether the reservations are stale and must be planned again, and from then on counts them as fresh. */
    public boolean takeStaleness() {
        boolean stale = reservations.staleUntil() > now;
        setStaleUntilTentatively(Millis.UNSET);
        return stale;
    }

    public void undoTo(int mark) {
        log.undoTo(mark);
    }

    /** Undoes each {@link #anticipate} since the mark, and keeps every other change. */
    public void undoAnticipatedSince(int mark) {
        log.undoAnticipatedSince(mark);
    }

    /**
     * Returns to the backlog the tasks whose reservations this round has given up, and says whether there were any. It
     * is not logged, so it must not be called within a trial.
     */
    public boolean readmit() {
        boolean any = false;
        for (ActiveReservation reservation : log.reservations()) {
            if (reservations.of(reservation.firstTask()) == reservation || reservation.isForPlaceholder()) {
                continue;
            }
            for (ActiveReservation.Slot slot : reservation.slots()) {
                int task = slot.task();
                if (reservations.of(task) == null
                        && !tasks.isTentative(task)
                        && backlog.ofTask(task) == null
                        && !tasks.is(task, Task.Mark.PLACEHOLDER)) {
                    backlog.add(task);
                    any = true;
                }
            }
        }
        return any;
    }

    /**
     * Makes the tentative changes final and returns the placements.
     *
     * @param mayHaveBackfilled whether work may have started ahead of reservations that could now move to its nodes
     */
    public List<Placement> commit(boolean mayHaveBackfilled) {
        readmit();
        backfilled.commit();
        budgets.commit();
        terminations.commit();
        List<Placement> placements = new ArrayList<>(log.stepCount());
        log.forEachPlacedSince(0, task -> {
            tasks.setTentative(task, false);
            backlog.remove(task);
            placements.add(requireNonNull(placementOf(task)));
        });
        for (ActiveReservation reservation : log.reservations()) {
            if (reservations.of(reservation.firstTask()) == reservation) {
                reservation.slots().forEach(slot -> backlog.remove(slot.task()));
            }
        }
        log.clear();
        if (mayHaveBackfilled) {
            markStale();
        }
        return placements;
    }

    // Final changes, between rounds.

    /** Sets the time of the next round. It never goes back, whatever a host's clock does. */
    public void advanceTo(long time) {
        now = Math.max(now, time);
        tasks.date(now);
        backfilled.refresh();
        recentMoves.forgetOld(now);
    }

    /** Replaces the plug-ins, and regroups the backlog, since their ranks are part of a pending class. */
    public void setPlugins(List<PluginUse> uses) {
        plugins = uses.isEmpty() ? null : new PluginChain(uses);
        jobs.all().forEach(job -> backlog.reclassify(job.number()));
    }

    /** Notes that a node has fallen silent or answers again, which the ledger does not record itself. */
    public void nodeHealthChanged() {
        markStale();
    }

    /** Records that devices are taken by something other than a task, in place of any earlier hold of that name. */
    public void holdDevices(InternalState.DeviceHold hold) {
        if (!devices.hold(hold).equals(hold)) {
            markStale();
        }
    }

    public void putBudget(String name, int allowed) {
        budgets.put(name, allowed);
    }

    public void removeBudget(String name) {
        budgets.remove(name);
    }

    /** Records that another scheduler means to put a task on a node, in place of any earlier nomination of it. */
    public void nominate(Task task, String node) {
        nominations.put(task, node);
        markStale();
    }

    public void endNomination(String id) {
        if (nominations.remove(id)) {
            markStale();
        }
    }

    void policyChanged() {
        reclaimGuard.clear();
        markStale();
    }

    /** Adds or changes a node, and charges to it the tasks that were reported there before it was known. */
    void putNode(Node description) {
        int node = nodes.numberOf(description.name());
        // Its partition may change, so the accounts give up what is on it and take it back.
        postAllOn(node, -1);
        devices.countListed(node == NodeTable.NONE ? List.of() : nodes.get(node).devices(), -1);
        devices.countListed(description.devices(), 1);
        nodes.put(description);
        postAllOn(node, 1);
        placed.adoptOrphans(description.name());
        reclaimGuard.clear();
        markStale();
    }

    /** Removes a node and the reservations on it. Its tasks become orphans. */
    void removeNode(int node) {
        List.copyOf(reservations.on(nodes.name(node))).forEach(slot -> dropReservationOf(slot.task()));
        // The last node takes over the number, so its tasks are orphans for a moment too.
        int last = nodes.count() - 1;
        String renumbered = nodes.name(last);
        placed.orphanAllOn(node);
        placed.orphanAllOn(last);
        reservations.on(renumbered).forEach(slot -> countPromised(slot, -1));
        devices.countListed(nodes.get(node).devices(), -1);
        nodes.remove(node);
        reservations.on(renumbered).forEach(slot -> countPromised(slot, 1));
        if (node != last) {
            placed.adoptOrphans(renumbered);
        }
    }

    /** Records that a task runs on a node, known or not. */
    void addPlacement(int task, Placement placement) {
        placed.add(task, placement);
        markStale();
    }

    /** Takes a placed task off its node. If it has ended on time, the reservations expected that and stay fresh. */
    void removePlacement(int task) {
        if (tasks.isTerminating(task)) {
            recordTermination(task, null);
        } else if (reservations.all().size() > tuning.reservations().mostMoved()) {
            // Some have not been moved forward, so even a timely end may leave room for one of them.
            markStale();
        } else {
            long early = Millis.after(endOf(task), -tuning.reservations().punctualMillis());
            reservations.setStaleUntil(Math.max(reservations.staleUntil(), early));
        }
        placed.remove(task);
        volumes.unbind(requestOf(task));
    }

    /** Records that a placed task is terminating, or with null that it is not. */
    void recordTermination(int task, @Nullable Termination termination) {
        if (tasks.isTerminating(task) != (termination != null)) {
            markStale();
        }
        setTermination(task, termination);
        if (termination == null) {
            terminations.forget(task);
        }
    }

    /** Ends the task's reservation, if it has one, and returns all of its tasks to the backlog. */
    void dropReservationOf(int task) {
        ActiveReservation reservation = reservations.of(task);
        if (reservation != null) {
            setReserved(reservation, false);
            reservation.slots().forEach(slot -> backlog.add(slot.task()));
            markStale();
        }
    }

    // The steps that both kinds of change are made of.

    PlacedTasks placed() {
        return placed;
    }

    @Nullable
    Observer observer() {
        return observer;
    }

    @Nullable
    AccountListener accountListener() {
        return accountListener;
    }

    /** Counts one more user of a shape, and returns its number. */
    int acquireShape(Shape description) {
        int shape = shapes.acquire(description, nodes);
        if (observer != null && shapes.users(shape) == 1) {
            observer.shapeAdded(shape);
        }
        return shape;
    }

    void releaseShape(int shape) {
        if (observer != null && shapes.users(shape) == 1) {
            observer.shapeRemoved(shape);
        }
        shapes.release(shape);
    }

    void setReserved(ActiveReservation reservation, boolean reserved) {
        if (reserved) {
            reservations.add(reservation);
        } else {
            reservations.remove(reservation);
        }
        for (ActiveReservation.Slot slot : reservation.slots()) {
            backlog.setClosed(slot.task(), reserved);
            post(slot, reserved ? 1 : -1);
            countPromised(slot, reserved ? 1 : -1);
        }
    }

    private void countPromised(ActiveReservation.Slot slot, int change) {
        if (slot.reservation().isPromised()) {
            nodes.countPromised(slot.request(), nodes.numberOf(slot.node()), change);
        }
    }

    private void post(ActiveReservation.Slot slot, int change) {
        if (accountListener != null) {
            UsageKind kind = slot.reservation().isPromised() ? UsageKind.PROMISED : UsageKind.RESERVED;
            accountListener.post(slot.task(), nodes.numberOf(slot.node()), kind, change);
        }
    }

    void undoPlace(int task, boolean moved) {
        placed.release(task);
        volumes.unbind(requestOf(task));
        tasks.setTentative(task, moved);
        backlog.setClosed(task, moved);
    }

    void undoLift(int task, int node, int previous, List<DeviceAllocation> allocations) {
        placed.putBack(task, node, previous, allocations);
    }

    void postAnticipated(int task, @Nullable String partition, int times) {
        if (accountListener != null) {
            accountListener.anticipate(task, partition, times);
        }
    }

    private void spend(int task, int evictions) {
        if (!budgets.isEmpty()) {
            log.spent(task, evictions);
            budgets.spend(tasks.description(task), evictions);
        }
    }

    private void setTerminationTentatively(int task, @Nullable Termination termination) {
        Termination before = terminations.of(task);
        log.changed(() -> setTermination(task, before));
        if (before == null || termination == null) {
            terminations.moveToEnd(task);
        }
        setTermination(task, termination);
    }

    private void setTermination(int task, @Nullable Termination termination) {
        int node = tasks.node(task);
        placed.countInJob(task, node, -1);
        tasks.setTerminating(task, termination != null);
        terminations.set(task, termination);
        placed.countInJob(task, node, 1);
    }

    private void markStale() {
        reservations.setStaleUntil(Millis.NEVER);
    }

    private void setStaleUntilTentatively(long time) {
        long before = reservations.staleUntil();
        log.changed(() -> reservations.setStaleUntil(before));
        reservations.setStaleUntil(time);
    }

    private void postAllOn(int node, int change) {
        if (node != NodeTable.NONE) {
            tasksOn(node).forEach(task -> placed.countInJob(task, node, change));
            reservations.on(nodes.name(node)).forEach(slot -> post(slot, change));
        }
    }

    private long rankOf(PendingJobTasks.Key jobTasks) {
        return plugins == null
                ? 0
                : plugins.rank(
                        requireNonNull(workOf(jobTasks.shape(), jobTasks.job())),
                        Optional.of(jobTasks.duration())
                                .filter(millis -> millis != Millis.NEVER)
                                .map(Duration::ofMillis));
    }
}
