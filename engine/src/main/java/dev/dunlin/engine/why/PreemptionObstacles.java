package dev.dunlin.engine.why;

import dev.dunlin.engine.Decisions;
import dev.dunlin.engine.Engine;
import dev.dunlin.engine.Event;
import dev.dunlin.engine.cluster.Amounts;
import dev.dunlin.engine.cluster.Balance;
import dev.dunlin.engine.cluster.Eviction;
import dev.dunlin.engine.cluster.Node;
import dev.dunlin.engine.cluster.Placement;
import dev.dunlin.engine.cluster.Reservation;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.ledger.JobPrivileges;
import dev.dunlin.engine.policy.Partitions;
import dev.dunlin.engine.policy.ResourceBound;
import dev.dunlin.engine.queues.PartitionNames;
import dev.dunlin.engine.text.Phrases;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.LongStream;

/** What keeps a waiting task from the evictions that its priority or its queue's guarantee would otherwise win it. */
final class PreemptionObstacles {
    private final CurrentState current;
    private final Task task;

    PreemptionObstacles(CurrentState current, Task task) {
        this.current = current;
        this.task = task;
    }

    /** Names the tasks that it would evict if they had not opted out, as a trial on a copy shows. */
    Optional<String> optedOut() {
        Map<String, Task> optedOut = current.state.nodes().stream()
                .flatMap(node -> current.tasksOn(node).stream())
                .filter(other -> other.is(Task.Mark.OPTS_OUT))
                .collect(Collectors.toMap(Task::id, other -> other));
        if (optedOut.isEmpty()) {
            return Optional.empty();
        }
        Engine trial = current.engine.copy();
        optedOut.values().forEach(other -> trial.apply(new Event.TaskSubmitted(other.unmarked(Task.Mark.OPTS_OUT))));
        // Other waiting work might take the victims first, which would hide that they are in this task's way too.
        Set<String> own = current.withGang(task).stream().map(Task::id).collect(Collectors.toSet());
        Set<String> preempting = preemptors();
        current.waiting()
                .filter(other -> !own.contains(other.id()) && !preempting.contains(other.id()))
                .forEach(other -> trial.apply(new Event.TaskEnded(other.id())));
        Decisions decisions = trial.roundWithoutReasons(current.now);
        List<String> victims = decisions.evictions().stream()
                .filter(eviction -> own.contains(eviction.preemptor()))
                .map(Eviction::task)
                .filter(optedOut::containsKey)
                .toList();
        return victims.isEmpty()
                ? Optional.empty()
                : Optional.of("it evicts nobody, because " + Phrases.names(victims)
                        + (victims.size() == 1 ? " is" : " are") + " marked as not preemptible");
    }

    /** The resources in which it would take its queue beyond its guarantee. */
    List<String> beyondGuarantee() {
        String queue = current.queueOf(task);
        ResourceBound guarantee = PolicyEdits.guaranteeOf(current.state.policy(), queue);
        List<Balance> rows = current.engine.balances().stream()
                .filter(row ->
                        row.holder() == Balance.Holder.QUEUE && row.queue().equals(queue))
                .toList();
        return task.shape().request().amounts().keySet().stream()
                .sorted()
                .filter(resource -> {
                    long capacity = current.state.nodes().stream()
                            .mapToLong(node -> node.capacity().get(resource))
                            .reduce(0, Amounts::sum);
                    long after = LongStream.concat(
                                    rows.stream().mapToLong(row -> row.used().get(resource)),
                                    current.withGang(task).stream()
                                            .mapToLong(member ->
                                                    member.shape().request().get(resource)))
                            .reduce(0, Amounts::sum);
                    return after > guarantee.amount(resource, capacity).orElse(Long.MAX_VALUE);
                })
                .toList();
    }

    /** Names the partitions that the task can use only because they lend. */
    Optional<String> borrowingNote() {
        List<String> partitions = current.eligibleNodes(task.shape()).stream()
                .flatMap(node -> borrowedPartitionOf(node).stream())
                .distinct()
                .sorted()
                .toList();
        return partitions.isEmpty()
                ? Optional.empty()
                : Optional.of("it only borrows idle room in " + Phrases.names(partitions)
                        + ", and cannot evict, move or reserve there");
    }

    /** The node's partition, if that lends and the task does not name it. */
    Optional<String> borrowedPartitionOf(Node node) {
        Partitions partitions = current.state.policy().partitions();
        return Optional.ofNullable(node.label(partitions.label()))
                .filter(name -> partitions.access().get(name) == Partitions.Access.LEND
                        && !task.is(Task.Mark.DAEMON)
                        && !PartitionNames.namedBy(task.shape(), partitions.label())
                                .contains(name));
    }

    /** Says how the policy caps the task's priority or ignores its critical mark, if it does. */
    Optional<String> priorityCapNote() {
        JobPrivileges privileges = current.privilegesOf(task);
        if (task.priority() > privileges.maxPriority()) {
            return Optional.of("against other owners' work its priority counts as " + privileges.maxPriority()
                    + ", its queue's maxPriority");
        }
        return task.is(Task.Mark.CRITICAL) && !privileges.trusts(task)
                ? Optional.of(
                        "it does not count as system-critical, because its namespace is not among the policy's systemNamespaces")
                : Optional.empty();
    }

    private Set<String> preemptors() {
        return current.decisions.reservations().stream()
                .filter(reservation -> reservation.cause() == Reservation.Cause.PREEMPTION)
                .flatMap(reservation -> reservation.placements().stream())
                .map(Placement::task)
                .collect(Collectors.toSet());
    }
}
