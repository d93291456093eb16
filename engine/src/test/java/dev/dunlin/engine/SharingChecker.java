package dev.dunlin.engine;

import dev.dunlin.engine.Event.JobUpdated;
import dev.dunlin.engine.Event.NodeRemoved;
import dev.dunlin.engine.Event.NodeSilent;
import dev.dunlin.engine.Event.NodeUpdated;
import dev.dunlin.engine.Event.PolicyChanged;
import dev.dunlin.engine.Event.TaskEnded;
import dev.dunlin.engine.Event.TaskLeaving;
import dev.dunlin.engine.Event.TaskRequeued;
import dev.dunlin.engine.Event.TaskRunning;
import dev.dunlin.engine.Event.TaskSpared;
import dev.dunlin.engine.Event.TaskSubmitted;
import dev.dunlin.engine.cluster.Job;
import dev.dunlin.engine.cluster.Node;
import dev.dunlin.engine.cluster.Placement;
import dev.dunlin.engine.cluster.Reservation;
import dev.dunlin.engine.cluster.Stop;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.constraints.Constraint.OnNodes;
import dev.dunlin.engine.policy.Partitions;
import dev.dunlin.engine.policy.Policy;
import dev.dunlin.engine.policy.Queue;
import dev.dunlin.engine.reasons.Reason;
import dev.dunlin.engine.reasons.Refusal;
import dev.dunlin.engine.reasons.Waiting;
import java.time.Duration;
import java.time.Instant;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Judges each round from its own record of the events and decisions. Like {@link RuleChecker}, which it uses for the
 * nodes, it calls none of the engine's logic. It takes from the engine only the queue to which each job was routed.
 */
final class SharingChecker {
    /** The kinds of fault that it finds. */
    enum Fault {
        OVER_CAPACITY,
        BROKEN_RULE,
        OVER_LIMIT,
        OUTSIDE_ITS_QUEUES,
        DENIED_GUARANTEE,
        WRONG_TOTALS,
        PARTIAL_GANG,
        UNLAWFUL_VICTIM,
        NEEDLESS_VICTIM,
        IDLE_ROOM,
        SPLIT_GANG,
        UNLAWFUL_MOVE,
        UNSETTLED,
        UNREPEATABLE
    }

    /** A fault that was found. */
    static final class Found extends AssertionError {
        private static final long serialVersionUID = 1;

        final Fault fault;

        Found(Fault fault, Object detail) {
            super(fault + ": " + detail);
            this.fault = fault;
        }
    }

    /** The reservations that bind all other work. */
    static final Set<Reservation.Cause> PROMISES =
            Set.of(Reservation.Cause.PREEMPTION, Reservation.Cause.REPLACEMENT, Reservation.Cause.MOVE);

    final RuleChecker rules = new RuleChecker();
    final Set<String> leaving = new HashSet<>();
    final Set<String> everListed = new HashSet<>();
    Policy policy = Policy.DEFAULT;

    /** What the round before had promised, to placeholders too, which may since have gone. */
    List<Quotas.Holding> promisedBefore = List.of();

    private final Function<String, Optional<String>> queueOfJob;
    private final Map<String, Job> jobs = new HashMap<>();
    private final Map<String, Integer> finished = new HashMap<>();
    private final Set<String> failedStarts = new HashSet<>();
    private final Set<String> lostMembers = new HashSet<>();
    private final Set<String> silent = new HashSet<>();

    /** For the tasks that the engine has placed, when their durations are over. */
    private final Map<String, Instant> declaredEnds = new HashMap<>();

    private final MoveChecker moves = new MoveChecker(this);
    private List<Reservation> heldBefore = List.of();

    /** The jobs that have room held for the replacement of a moved or a lost task. */
    private final Set<String> replacing = new HashSet<>();

    private final Set<List<String>> copies = new HashSet<>();

    SharingChecker(Function<String, Optional<String>> queueOfJob) {
        this.queueOfJob = queueOfJob;
    }

    static void require(boolean holds, Fault fault, Object detail) {
        if (!holds) {
            throw new Found(fault, detail);
        }
    }

    void apply(Event event) {
        moves.apply(event);
        if (event instanceof TaskSubmitted submitted) {
            meet(submitted.task());
        } else if (event instanceof TaskRunning running) {
            Placement placement = running.placement();
            if (copies.contains(List.of(placement.node(), placement.task()))) {
                return;
            }
            meet(running.task());
            Placement before = rules.placements().get(placement.task());
            if (before != null && !before.node().equals(placement.node())) {
                leaving.remove(placement.task());
            }
        } else if (event instanceof TaskEnded ended && rules.tasks().containsKey(ended.id())) {
            part(rules.tasks().get(ended.id()));
        } else if (event instanceof TaskRequeued requeued) {
            leaving.remove(requeued.id());
        } else if (event instanceof Event.GangStartFailed failed) {
            failedStarts.add(failed.job());
        } else if (event instanceof Event.TaskLost lost && rules.placements().containsKey(lost.id())) {
            leaving.add(lost.id());
            Job job = task(lost.id()).job();
            lostMembers.add(job.id());
            if (job.gang() != null) {
                replacing.add(job.id());
            }
        } else if (event instanceof TaskLeaving leaver && rules.placements().containsKey(leaver.id())) {
            leaving.add(leaver.id());
        } else if (event instanceof TaskSpared spared) {
            leaving.remove(spared.id());
        } else if (event instanceof JobUpdated updated) {
            jobs.replace(updated.job().id(), updated.job());
        } else if (event instanceof PolicyChanged changed) {
            policy = changed.policy();
            policy.root().queues().forEach(queue -> everListed.add(queue.name()));
        } else if (event instanceof NodeSilent node && rules.nodes().containsKey(node.name())) {
            silent.add(node.name());
        } else if (event instanceof NodeUpdated updated) {
            silent.remove(updated.node().name());
        } else if (event instanceof NodeRemoved removed) {
            silent.remove(removed.name());
            copies.removeIf(copy -> copy.get(0).equals(removed.name()));
        }
        rules.apply(event);
        failedStarts.removeIf(job -> !jobs.containsKey(job)
                || (event instanceof Event.GangStartFailed failed
                        && failed.job().equals(job)
                        && !isBroken(job)));
    }

    void check(Decisions decisions, Engine engine) {
        List<Task> placeholders = engine.snapshot().tasks().stream()
                .filter(task -> task.is(Task.Mark.PLACEHOLDER))
                .toList();
        placeholders.forEach(task -> rules.apply(new TaskSubmitted(task)));
        // A moved task's job may have nothing left but its placeholder.
        placeholders.forEach(task -> jobs.putIfAbsent(task.job().id(), task.job()));
        checkLostNodes(decisions);
        Quotas quotas = new Quotas(policy, rules.nodes().values());
        decisions.placements().forEach(placement -> checkPlacement(placement, quotas));
        for (Placement placement : decisions.placements()) {
            Duration duration = task(placement.task()).duration();
            declaredEnds.put(
                    placement.task(),
                    duration == null ? Instant.MAX : decisions.time().plus(duration));
        }
        decisions.evictions().forEach(eviction -> leaving.add(eviction.task()));
        checkStartedGangs(decisions);
        checkStoppedGangs(decisions);
        new VictimChecker(this, quotas, decisions).check();
        moves.check(decisions);
        checkBrokenGangs(decisions);
        heldBefore = decisions.reservations();
        promisedBefore = holdings(heldBefore(PROMISES));
        replacing.clear();
        heldBefore(Set.of(Reservation.Cause.MOVE, Reservation.Cause.REPLACEMENT))
                .forEach(held -> replacing.add(task(held.task()).job().id()));
        checkWaiting(decisions, engine);
        new TotalsChecker(this, quotas, decisions).check(engine);
        checkPlaceholders(placeholders, decisions);
        placeholders.forEach(task -> rules.apply(new TaskEnded(task.id())));
    }

    Task task(String id) {
        Task task = rules.tasks().get(id);
        return task.inJob(jobs.get(task.job().id()));
    }

    boolean hasOverrun(String task, Instant now) {
        return declaredEnds.getOrDefault(task, Instant.MAX).isBefore(now);
    }

    /** Null on a node that is not known. */
    Quotas.Holding holding(Placement placement) {
        Node node = rules.nodes().get(placement.node());
        Task task = task(placement.task());
        return node == null ? null : new Quotas.Holding(task, node, queueOf(task));
    }

    List<Quotas.Holding> holdings(Stream<Placement> placements) {
        return placements.map(this::holding).filter(Objects::nonNull).toList();
    }

    /** The room that the round before left held, for the tasks that are still known. */
    Stream<Placement> heldBefore(Set<Reservation.Cause> causes) {
        return heldBefore.stream()
                .filter(reservation -> causes.contains(reservation.cause()))
                .flatMap(reservation -> reservation.placements().stream())
                .filter(held -> rules.tasks().containsKey(held.task()));
    }

    /** The job's members that are placed and not leaving. */
    List<Placement> staying(String job) {
        return rules.placements().values().stream()
                .filter(placement ->
                        rules.tasks().get(placement.task()).job().id().equals(job))
                .filter(placement -> !leaving.contains(placement.task()))
                .toList();
    }

    int missing(String job) {
        Job.Gang gang = jobs.get(job).gang();
        if (gang == null) {
            return 0;
        }
        int done = finished.getOrDefault(job, 0);
        int inRoles = gang.roles().stream()
                        .mapToInt(role -> Math.max(0, missingIn(role, job)))
                        .sum()
                - done;
        int inAll = gang.minimum() - done - staying(job).size();
        return inRoles > 0 ? Math.max(inRoles, inAll) : inAll;
    }

    private int missingIn(Job.Role role, String job) {
        return role.minimum()
                - (int) staying(job).stream()
                        .filter(member -> role.name()
                                .equals(task(member.task()).shape().labels().get(Job.Gang.ROLE)))
                        .count();
    }

    String queueOf(Task task) {
        return queueOfJob.apply(task.job().id()).orElse("");
    }

    private void meet(Task task) {
        jobs.putIfAbsent(task.job().id(), task.job());
        if (!rules.tasks().containsKey(task.id())) {
            finished.computeIfPresent(task.job().id(), (job, count) -> count > 1 ? count - 1 : null);
        }
    }

    private void part(Task task) {
        String job = task.job().id();
        if (!leaving.remove(task.id()) && rules.placements().containsKey(task.id())) {
            finished.merge(job, 1, Integer::sum);
        }
        if (rules.tasks().values().stream()
                        .filter(other -> other.job().id().equals(job))
                        .count()
                == 1) {
            jobs.remove(job);
            finished.remove(job);
        }
    }

    private void checkLostNodes(Decisions decisions) {
        for (Stop stop : decisions.stops()) {
            if (stop.cause() == Stop.Cause.NODE_LOST) {
                require(silent.contains(stop.node()), Fault.BROKEN_RULE, stop);
                apply(new TaskRequeued(stop.task()));
                copies.add(List.of(stop.node(), stop.task()));
            } else if (stop.cause() == Stop.Cause.REPLACED) {
                require(copies.remove(List.of(stop.node(), stop.task())), Fault.BROKEN_RULE, stop);
            }
        }
        for (Placement placement : decisions.resumed()) {
            require(copies.remove(List.of(placement.node(), placement.task())), Fault.BROKEN_RULE, placement);
            require(rules.place(placement).isEmpty(), Fault.OVER_CAPACITY, placement);
        }
        require(copies.stream().allMatch(copy -> silent.contains(copy.get(0))), Fault.BROKEN_RULE, "a copy runs on");
    }

    private void checkPlacement(Placement placement, Quotas quotas) {
        require(
                rules.tasks().containsKey(placement.task()) && isOpenTo(placement.node(), placement.task()),
                Fault.BROKEN_RULE,
                placement);
        for (String broken : rules.place(placement)) {
            throw new Found(
                    broken.startsWith("too little") ? Fault.OVER_CAPACITY : Fault.BROKEN_RULE,
                    placement + " " + broken);
        }
        List<Quotas.Holding> holdings = holdings(rules.placements().values().stream());
        Quotas.Holding placed = holding(placement);
        require(!placed.queue().isEmpty(), Fault.BROKEN_RULE, placement + " has no queue");
        List<String> broken = quotas.brokenLimits(holdings, placed);
        require(broken.isEmpty(), Fault.OVER_LIMIT, broken);
        String job = placed.task().job().id();
        // A job that has room held counts as running already.
        boolean isFirst = heldBefore(EnumSet.allOf(Reservation.Cause.class))
                        .noneMatch(held -> task(held.task()).job().id().equals(job))
                && holdings.stream()
                                .filter(other -> other.task().job().id().equals(job))
                                .count()
                        == 1;
        boolean isAnother = placed.task().is(Task.Mark.COUNTS_AS_JOB)
                && heldBefore(EnumSet.allOf(Reservation.Cause.class))
                        .noneMatch(held -> held.task().equals(placement.task()))
                && Quotas.jobsIn(holdings.stream()
                                .map(Quotas.Holding::task)
                                .filter(other -> other.job().id().equals(job)))
                        > 1;
        // So does the replacement of a moved or a lost task.
        for (String queue : (isFirst || isAnother) && !replacing.contains(job)
                ? Quotas.pathOf(placed.queue())
                : List.<String>of()) {
            long running = Quotas.jobsIn(holdings.stream()
                    .filter(other -> Quotas.pathOf(other.queue()).contains(queue))
                    .map(Quotas.Holding::task));
            Queue settings = quotas.settings(queue);
            require(settings == null || running <= settings.caps().runningJobs(), Fault.OVER_LIMIT, "jobs in " + queue);
        }
    }

    private boolean isOpenTo(String name, String id) {
        Node node = rules.nodes().get(name);
        if (node == null || silent.contains(name)) {
            return false;
        }
        Task task = rules.tasks().get(id);
        String partition = node.labels().getOrDefault(policy.partitions().label(), "");
        return policy.partitions().access().get(partition) != Partitions.Access.EXCLUSIVE
                || task.marks().contains(Task.Mark.DAEMON)
                || partition.equals(namedPartition(task));
    }

    String namedPartition(Task task) {
        return task.shape().constraints().stream()
                .filter(rule ->
                        rule instanceof OnNodes && !policy.partitions().label().isEmpty())
                .map(rule -> ((OnNodes) rule)
                        .nodes()
                        .anyOf()
                        .get(0)
                        .allOf()
                        .get(0)
                        .values()
                        .get(0))
                .findAny()
                .orElse("");
    }

    private void checkStartedGangs(Decisions decisions) {
        Map<Job, List<Placement>> started = decisions.placements().stream()
                .collect(Collectors.groupingBy(
                        placement -> task(placement.task()).job()));
        started.forEach((job, placements) -> {
            // Each replacement may start alone in a lost member's room.
            require(
                    missing(job.id()) <= 0
                            || (lostMembers.contains(job.id())
                                    && staying(job.id()).size() > placements.size()),
                    Fault.PARTIAL_GANG,
                    placements);
            if (job.gang() != null) {
                new TopologyChecker(this, job, decisions).check(placements);
            }
        });
    }

    /** Members are stopped only if their gang's start failed, if it asked for that, or if the rest were preempted. */
    private void checkStoppedGangs(Decisions decisions) {
        List<String> stopped = decisions.stops().stream()
                .filter(stop -> stop.cause() == Stop.Cause.GANG_BROKEN && !leaving.contains(stop.task()))
                .map(Stop::task)
                .toList();
        decisions.evictions().stream()
                .map(eviction -> task(eviction.task()).job().id())
                .filter(this::isBroken)
                .forEach(failedStarts::add);
        decisions.evictions().stream()
                .map(eviction -> task(eviction.task()).job().id())
                .filter(job -> !isBroken(job))
                .forEach(failedStarts::remove);
        for (String member : stopped) {
            Job job = task(member).job();
            require(
                    (isBroken(job.id()) || startsAfresh(job, decisions))
                            && (failedStarts.contains(job.id()) || job.gang().stopAfter() != null),
                    Fault.NEEDLESS_VICTIM,
                    member + " is stopped with its gang");
        }
        leaving.addAll(stopped);
        stopped.forEach(member -> failedStarts.remove(task(member).job().id()));
    }

    /** Whether the round starts a whole gang that must keep to domains, which its earlier members may be outside. */
    boolean startsAfresh(Job job, Decisions decisions) {
        Job.Gang gang = job.gang();
        long started = decisions.placements().stream()
                .filter(placement -> task(placement.task()).job().id().equals(job.id()))
                .count();
        return gang != null
                && started >= Math.max(1, gang.minimum() - finished.getOrDefault(job.id(), 0))
                && !(gang.topologyKey().isEmpty()
                        && gang.sliceKey().isEmpty()
                        && gang.roles().stream()
                                .allMatch(role -> role.topologyKey().isEmpty()));
    }

    private void checkPlaceholders(List<Task> placeholders, Decisions decisions) {
        Set<String> held = decisions.reservations().stream()
                .map(reservation -> reservation.placements().get(0).task())
                .collect(Collectors.toSet());
        placeholders.stream()
                .collect(Collectors.groupingBy(task -> task.job().id()))
                .forEach((job, own) -> require(
                        (jobs.get(job).gang() == null || (isBroken(job) && own.size() <= missing(job)))
                                && own.stream().allMatch(task -> held.contains(task.id())),
                        Fault.IDLE_ROOM,
                        "needless placeholders " + own));
    }

    private boolean isBroken(String job) {
        return !staying(job).isEmpty() && missing(job) > 0;
    }

    private void checkBrokenGangs(Decisions decisions) {
        Set<String> preempting = decisions.reservations().stream()
                .filter(reservation -> PROMISES.contains(reservation.cause()))
                .map(reservation ->
                        task(reservation.placements().get(0).task()).job().id())
                .collect(Collectors.toSet());
        // A member that seemed to have ended may be reported again, and its gang has still never been whole.
        failedStarts.removeIf(job -> missing(job) <= 0);
        failedStarts.forEach(
                job -> require(!isBroken(job) || preempting.contains(job), Fault.PARTIAL_GANG, job + " runs short"));
    }

    /** Every waiting task has a reason, and one that blames the nodes is true. */
    private void checkWaiting(Decisions decisions, Engine engine) {
        Map<String, Reason> reasons = engine.reasons();
        Set<List<Object>> judged = new HashSet<>();
        for (String task : rules.waiting()) {
            Reason reason = reasons.get(task);
            require(reason != null, Fault.IDLE_ROOM, task + " waits for no reason");
            boolean blamesNodes = !(reason instanceof Reason.GangBlocked)
                    && !reason.refusals().isEmpty()
                    && reason.refusals().stream()
                            .noneMatch(refusal -> refusal instanceof Refusal.OutsideGang
                                    || refusal instanceof Refusal.NoGangLabel
                                    || (refusal instanceof Refusal.RoomHeld
                                            && !decisions.reservations().isEmpty()));
            Task waiting = rules.tasks().get(task);
            if (blamesNodes
                    && judged.add(List.of(waiting.shape(), waiting.marks()))
                    && rules.candidates(task).stream().anyMatch(node -> isOpenTo(node, task))) {
                throw new Found(Fault.IDLE_ROOM, task + " could start, but " + reason.message());
            }
        }
        int explained = decisions.waiting().stream().mapToInt(Waiting::tasks).sum();
        require(explained == rules.waiting().size(), Fault.WRONG_TOTALS, "waiting tasks");
    }
}
