package dev.dunlin.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dunlin.engine.cluster.Attachment;
import dev.dunlin.engine.cluster.Node;
import dev.dunlin.engine.cluster.Placement;
import dev.dunlin.engine.cluster.Reservation;
import dev.dunlin.engine.cluster.Resources;
import dev.dunlin.engine.cluster.Shape;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.policy.Partitions;
import dev.dunlin.engine.policy.Policy;
import dev.dunlin.engine.policy.Queue;
import dev.dunlin.engine.policy.QueueQuota;
import dev.dunlin.engine.reasons.Reason;
import dev.dunlin.engine.reasons.Refusal;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** Judges an explanation by counting nodes and holdings itself, with {@link RuleChecker}'s reading of the rules. */
final class ReasonChecker {
    private final RuleChecker rules;
    private final Policy policy;
    private final Quotas quotas;
    private final List<Reservation> reservations;
    private final Function<String, Optional<String>> queueOf;

    ReasonChecker(
            RuleChecker rules,
            Policy policy,
            List<Reservation> reservations,
            Function<String, Optional<String>> queueOf) {
        this.rules = rules;
        this.policy = policy;
        this.reservations = reservations;
        this.queueOf = queueOf;
        quotas = new Quotas(policy, rules.nodes().values());
    }

    void check(Task task, Reason reason) {
        List<Task> mates = rules.tasks().values().stream()
                .filter(other -> other.job().id().equals(task.job().id()))
                .toList();
        if (reason instanceof Reason.Reserved held) {
            assertThat(reservations).contains(held.reservation());
            assertThat(held.reservation().placements()).anyMatch(slot -> mates.contains(taskOf(slot)));
        } else if (reason instanceof Reason.GangIncomplete gang) {
            assertThat(gang.minimum()).isEqualTo(task.job().gang().minimum()).isGreaterThan(mates.size());
        } else if (reason instanceof Reason.GangBlocked gang) {
            checkGang(
                    gang,
                    mates.stream()
                            .filter(mate -> rules.waiting().contains(mate.id()))
                            .toList());
        } else if (reason instanceof Reason.OverLimit limit) {
            checkLimit(limit, task);
        } else if (reason instanceof Reason.Behind behind) {
            assertThat(rules.waiting()).contains(behind.task());
        } else if (reason instanceof Reason.Refused) {
            assertThat(queueOf.apply(task.job().id())).isEmpty();
        } else {
            checkNodes(task, reason);
        }
    }

    /** Each refusal must remove just the nodes that break its rule, of those that are left, and none may remain. */
    private void checkNodes(Task task, Reason reason) {
        List<Node> left = new ArrayList<>(rules.nodes().values());
        int unproven = 0;
        for (Refusal refusal : reason.refusals()) {
            List<Node> refused =
                    left.stream().filter(node -> breaks(refusal, task, node)).toList();
            if (refusal instanceof Refusal.RoomHeld
                    || refusal instanceof Refusal.PartitionLimit
                    || refusal instanceof Refusal.OutsideGang) {
                // These depend on times and turns, so only a necessary condition is checked.
                assertThat(refused.size()).as("%s", refusal).isGreaterThanOrEqualTo(refusal.nodes());
                unproven += refusal.nodes();
            } else {
                assertThat(refused.size()).as("%s", refusal).isBetween(refusal.nodes(), refusal.nodes() + unproven);
                unproven -= refused.size() - refusal.nodes();
                left.removeAll(refused);
            }
        }
        assertThat(left).as("nodes that nothing refuses").hasSize(unproven);
    }

    private boolean breaks(Refusal refusal, Task task, Node node) {
        Shape shape = task.shape();
        Shape bare = new Shape(Resources.NONE, shape.labels(), shape.tolerations(), List.of(), List.of(), List.of());
        if (refusal instanceof Refusal.Tainted tainted) {
            return node.taints().contains(tainted.taint())
                    && rules.brokenRules(
                                    bare, Node.of(node.name(), node.capacity()).withTaint(tainted.taint()))
                            .contains("taint");
        }
        if (refusal instanceof Refusal.Unmet unmet) {
            return shape.constraints().contains(unmet.constraint())
                    && rules.brokenRules(bare.requiring(unmet.constraint()), node)
                            .contains(unmet.constraint().getClass().getSimpleName());
        }
        if (refusal instanceof Refusal.NoSpreadLabel missing) {
            return shape.constraints().contains(missing.spread())
                    && node.label(missing.spread().topologyKey()) == null;
        }
        if (refusal instanceof Refusal.Repelled) {
            return rules.brokenRules(bare, node).contains("another task's Apart");
        }
        if (refusal instanceof Refusal.Full full) {
            return Attachment.isResource(full.resource())
                    ? rules.brokenRules(shape, node).contains("attach limit")
                    : full.needed() == shape.request().get(full.resource())
                            && rules.brokenRules(shape, node).contains("too little " + full.resource());
        }
        if (refusal instanceof Refusal.TooSmall small) {
            long capacity = Attachment.isResource(small.resource())
                    ? node.attachLimits().getOrDefault("disk", Integer.MAX_VALUE)
                    : node.capacity().get(small.resource());
            return capacity < small.needed() && capacity <= small.largest();
        }
        if (refusal instanceof Refusal.OtherPartition) {
            return policy.partitions().access().get(quotas.partitionOf(node)) == Partitions.Access.EXCLUSIVE;
        }
        if (refusal instanceof Refusal.NoGangLabel missing) {
            return node.label(missing.topologyKey()) == null;
        }
        if (refusal instanceof Refusal.PartitionLimit) {
            return !quotas.partitionOf(node).isEmpty();
        }
        return refusal instanceof Refusal.OutsideGang ? task.job().gang() != null : !reservations.isEmpty();
    }

    /** Where nothing but room is at stake, a greedy count of like members is exact. */
    private void checkGang(Reason.GangBlocked gang, List<Task> waiting) {
        assertThat(gang.fitting()).isLessThan(gang.needed());
        assertThat(gang.needed()).isLessThanOrEqualTo(waiting.size());
        if (gang.next() instanceof Reason.NoRoom room
                && room.refusals().stream().allMatch(Refusal.Full.class::isInstance)
                && gang.topologyKey().isEmpty()
                && reservations.isEmpty()
                && waiting.stream()
                        .allMatch(member -> member.shape()
                                .equals(Shape.of(waiting.get(0).shape().request())))) {
            RuleChecker trial = rules.copy();
            waiting.forEach(member -> trial.candidates(member.id()).stream()
                    .limit(1)
                    .forEach(node -> trial.place(Placement.of(member.id(), node))));
            assertThat(trial.placements().size() - rules.placements().size()).isEqualTo(gang.fitting());
        }
    }

    private void checkLimit(Reason.OverLimit limit, Task task) {
        assertThat(Quotas.pathOf(queueOf.apply(task.job().id()).orElseThrow())).contains(limit.queue());
        List<Task> holders = Stream.concat(
                        rules.placements().values().stream(),
                        reservations.stream().flatMap(held -> held.placements().stream()))
                .filter(slot -> limit.partition() == null
                        || limit.partition()
                                .equals(quotas.partitionOf(rules.nodes().get(slot.node()))))
                .map(this::taskOf)
                .filter(other -> Quotas.pathOf(queueOf.apply(other.job().id()).orElse(""))
                        .contains(limit.queue()))
                .filter(other -> limit.user() == null
                        || limit.user().equals(other.job().owner().user()))
                .filter(other -> limit.kind() != Reason.OverLimit.Kind.DRIVERS || other.is(Task.Mark.DRIVER))
                .toList();
        Queue settings = quotas.settings(limit.queue());
        if (limit.kind() == Reason.OverLimit.Kind.RUNNING_JOBS) {
            assertThat(limit.limit())
                    .isEqualTo(
                            limit.user() == null
                                    ? settings.caps().runningJobs()
                                    : settings.caps().runningJobsPerUser())
                    .isLessThan(Quotas.jobsIn(holders.stream()) + limit.needed().get(Reason.OverLimit.JOBS));
            return;
        }
        long held = thousandths(limit.held(), limit.resource());
        assertThat(held + thousandths(limit.needed(), limit.resource())).isGreaterThan(1000 * limit.limit());
        // In a partition, the members of a gang that did fit count as held.
        if (limit.partition() == null || task.job().gang() == null) {
            assertThat(held).isLessThanOrEqualTo(Quotas.sum(holders.stream()).getOrDefault(limit.resource(), 0L));
        }
        if (limit.kind() == Reason.OverLimit.Kind.AMOUNT && limit.user() == null) {
            QueueQuota terms = limit.partition() == null
                    ? settings.terms()
                    : settings.partitions().get(limit.partition());
            assertThat(quotas.amount(terms.limit(), limit.resource(), limit.partition()))
                    .isEqualTo(1000 * limit.limit());
        }
    }

    private static long thousandths(Resources amounts, String resource) {
        return 1000 * amounts.get(resource) + amounts.get(RuleChecker.SHARE + resource);
    }

    private Task taskOf(Placement placement) {
        return rules.tasks().get(placement.task());
    }
}
