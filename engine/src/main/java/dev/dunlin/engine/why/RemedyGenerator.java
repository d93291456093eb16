package dev.dunlin.engine.why;

import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.constraints.Constraint;
import dev.dunlin.engine.reasons.Reason;
import dev.dunlin.engine.reasons.Refusal;
import dev.dunlin.engine.text.Phrases;
import java.util.List;
import java.util.stream.Stream;

/** Lists the remedy options that might remove a reason for waiting. */
final class RemedyGenerator {
    /** Every node may have a taint of its own. The last refusals are those of the nodes that come closest. */
    private static final int MOST_REFUSALS = 10;

    private final CurrentState current;
    private final List<Task> members;
    private final Task member;
    private final TaskRemedies taskRemedies;
    private final ConstraintRemedies constraintRemedies;
    private final PolicyRemedies policyRemedies;
    private final ClusterRemedies clusterRemedies;

    /** @param member the member of the gang whose reason is to be removed */
    RemedyGenerator(CurrentState current, List<Task> members, Task member) {
        this.current = current;
        this.members = members;
        this.member = member;
        taskRemedies = new TaskRemedies(current, members);
        constraintRemedies = new ConstraintRemedies(current);
        policyRemedies = new PolicyRemedies(current, members);
        clusterRemedies = new ClusterRemedies(current, member);
    }

    Stream<RemedyOption> optionsFor(Reason reason) {
        if (reason instanceof Reason.GangBlocked gang) {
            return all(
                    optionsForNextMember(gang),
                    taskRemedies.gang(),
                    roomOptions(),
                    Stream.of(clusterRemedies.endLargest()));
        }
        if (reason instanceof Reason.GangIncomplete gang) {
            // More members cannot simply be added while something outside keeps them from being made.
            return current.vocabulary.behaviour().likelyCause(member, reason).isPresent()
                    ? taskRemedies.gang()
                    : all(Stream.of(taskRemedies.moreMembers(gang.minimum() - gang.known())), taskRemedies.gang());
        }
        if (reason instanceof Reason.Held held) {
            return held.cause() == Constraint.Blocked.Cause.GATED ? Stream.of(taskRemedies.gate()) : Stream.empty();
        }
        if (reason instanceof Reason.Refused) {
            return policyRemedies.queues();
        }
        if (reason instanceof Reason.OverLimit limit) {
            boolean ofJobs = limit.kind() == Reason.OverLimit.Kind.RUNNING_JOBS;
            return all(
                    Stream.of(policyRemedies.limit(limit), clusterRemedies.endLimitHolders(limit)),
                    ofJobs ? Stream.empty() : all(taskRemedies.request(limit.resource()), taskRemedies.gang()),
                    policyRemedies.queues(),
                    clusterRemedies.moreNodesForAPercentage());
        }
        if (reason instanceof Reason.Behind behind) {
            return all(Stream.of(clusterRemedies.withdraw(behind.task())), roomOptions());
        }
        List<Refusal> refusals = reason.refusals();
        return all(
                reason instanceof Reason.RoomHeld held ? taskRemedies.duration(held.start()) : Stream.empty(),
                refusals.stream()
                        .skip(Math.max(0, refusals.size() - MOST_REFUSALS))
                        .flatMap(this::optionsFor),
                roomOptions());
    }

    /** In a gang of several shapes, the rules to change are those of the member that finds no node. */
    private Stream<RemedyOption> optionsForNextMember(Reason.GangBlocked gang) {
        return members.stream()
                .filter(other -> other.id().equals(gang.member()))
                .findAny()
                .map(blocked -> new RemedyGenerator(current, members, blocked)
                        .optionsFor(gang.next())
                        .map(option -> naming(blocked, option)))
                .orElseGet(() -> optionsFor(gang.next()));
    }

    /** The change is made to every member that has the rule, so one name alone would mislead. */
    private RemedyOption naming(Task blocked, RemedyOption option) {
        long alike = members.stream()
                .filter(member -> member.shape()
                                .constraints()
                                .equals(blocked.shape().constraints())
                        && member.shape().tolerations().equals(blocked.shape().tolerations()))
                .count();
        String whom = blocked.id() + (alike > 1 ? " and " + Phrases.count(alike - 1, "more member") : "");
        return option.kind() != Remedy.Kind.TOLERATION && option.kind() != Remedy.Kind.CONSTRAINT
                ? option
                : new RemedyOption(
                        option.kind(),
                        option.key(),
                        option.steps(),
                        (step, change) -> option.applier().apply(step, change) + " (for " + whom + ")");
    }

    private Stream<RemedyOption> optionsFor(Refusal refusal) {
        if (refusal instanceof Refusal.Tainted tainted) {
            return Stream.of(
                    clusterRemedies.isCondition(tainted.taint())
                            ? clusterRemedies.reopen(tainted.taint())
                            : constraintRemedies.tolerate(tainted.taint()));
        }
        if (refusal instanceof Refusal.Unmet unmet) {
            // An expression may read the request.
            return all(
                    constraintRemedies.relaxing(unmet.constraint(), member),
                    Stream.of(clusterRemedies.endConflicting()),
                    unmet.constraint() instanceof Constraint.Satisfying ? requestOptions() : Stream.empty());
        }
        if (refusal instanceof Refusal.NoSpreadLabel missing) {
            return constraintRemedies.relaxing(missing.spread(), member);
        }
        if (refusal instanceof Refusal.Repelled) {
            // Replicas repel each other by the rule that they share.
            return all(
                    member.shape().constraints().stream()
                            .filter(Constraint.AntiAffinity.class::isInstance)
                            .flatMap(rule -> constraintRemedies.relaxing(rule, member)),
                    Stream.of(clusterRemedies.endConflicting()));
        }
        if (refusal instanceof Refusal.RoomHeld) {
            return taskRemedies.durationBeforeTheLastReservation();
        }
        if (refusal instanceof Refusal.Full full) {
            return taskRemedies.request(full.resource());
        }
        if (refusal instanceof Refusal.TooSmall small) {
            return taskRemedies.request(small.resource());
        }
        return refusal instanceof Refusal.OtherPartition ? constraintRemedies.partitions() : Stream.empty();
    }

    private Stream<RemedyOption> requestOptions() {
        return member.shape().request().amounts().keySet().stream().flatMap(taskRemedies::request);
    }

    private Stream<RemedyOption> roomOptions() {
        return all(
                policyRemedies.consolidation(),
                policyRemedies.preemption(),
                clusterRemedies.moreNodes(),
                taskRemedies.priority(),
                Stream.of(clusterRemedies.endOccupying()));
    }

    @SafeVarargs
    private static Stream<RemedyOption> all(Stream<RemedyOption>... parts) {
        Stream<RemedyOption> all = Stream.empty();
        for (Stream<RemedyOption> part : parts) {
            all = Stream.concat(all, part);
        }
        return all;
    }
}
