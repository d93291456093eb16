package dev.dunlin.engine.preemption;

import static java.util.Objects.requireNonNull;

import dev.dunlin.engine.cluster.Eviction;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.gangs.Bid;
import dev.dunlin.engine.ledger.Charge;
import dev.dunlin.engine.ledger.JobEntry;
import dev.dunlin.engine.ledger.Ledger;
import dev.dunlin.engine.ledger.Tasks;
import dev.dunlin.engine.queues.Account;
import dev.dunlin.engine.queues.Queues;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What one bid may take from others. Work that is never preempted is safe from all; otherwise critical work beats a
 * guarantee, and a guarantee beats priority.
 *
 * <p>No eviction for another queue takes a task that lies within its queue's guarantee, and none for a guarantee takes
 * the preemptor's queue above its own. So a victim cannot take its room back. {@link Claims} ends any longer cycle.
 *
 * @param priority the lowest in the bid
 * @param gang the bid's job if that is a gang, whose members need each other whatever their priorities
 * @param depth that of the lowest queue whose guarantee for the whole cluster covers the bid, or zero
 * @param depthIn the same for the partitions in which it is greater
 * @param lastResort whether its guarantee also reaches a task or gang that lies only partly beyond another's
 */
record Rights(
        int priority,
        boolean critical,
        @Nullable JobEntry gang,
        Account queue,
        int depth,
        Map<String, Integer> depthIn,
        boolean lastResort) {
    static Rights of(Bid bid, Ledger ledger, Queues queues) {
        Tasks tasks = ledger.tasks();
        int job = bid.job().number();
        Account queue = queues.accounts().seatOf(job).queue();
        if (!queues.tree().policy().preemption() || !bid.all(task -> !tasks.is(task, Task.Mark.NEVER_PREEMPTS))) {
            return new Rights(Integer.MIN_VALUE, false, null, queue, 0, Map.of(), false);
        }
        int lowest = tasks.priority(bid.parts().get(bid.parts().size() - 1).getInt(0));
        return of(lowest, bid.all(task -> tasks.is(task, Task.Mark.CRITICAL)), job, bid.charge(), ledger, queues);
    }

    static Rights of(int priority, boolean critical, int job, Charge charge, Ledger ledger, Queues queues) {
        Account queue = queues.accounts().seatOf(job).queue();
        JobEntry entry = ledger.jobs().get(job);
        JobEntry gang = entry.description().gang() == null ? null : entry;
        if (ledger.claims().isSuspended(entry.route().queue())) {
            return new Rights(priority, critical, gang, queue, 0, Map.of(), false);
        }
        int depth = queues.guaranteedDepth(job, null, charge);
        Map<String, Integer> depthIn = new HashMap<>();
        if (queues.tree().hasPartitionTerms()) {
            for (String partition : queues.partitionsWithTerms(job)) {
                int there = queues.guaranteedDepth(job, partition, charge);
                if (there > depth) {
                    depthIn.put(partition, there);
                }
            }
        }
        return new Rights(priority, critical, gang, queue, depth, depthIn, false);
    }

    Rights asLastResort() {
        return new Rights(priority, critical, gang, queue, depth, depthIn, true);
    }

    boolean isGuaranteed() {
        return depth > 0 || !depthIn.isEmpty();
    }

    /**
     * The right to evict a task as the accounts now stand, or null.
     *
     * @param where the task's partition
     * @param wanted the partition in which the bid wants room
     */
    Eviction.@Nullable Cause over(
            int task, @Nullable String where, @Nullable String wanted, Ledger ledger, Queues queues) {
        Tasks tasks = ledger.tasks();
        boolean lower = tasks.priority(task) < priority;
        if (tasks.is(task, Task.Mark.NEVER_PREEMPTED) || ledger.jobOf(task) == gang || (!lower && !isGuaranteed())) {
            return null;
        }
        if (lower && critical) {
            return Eviction.Cause.PRIORITY;
        }
        if (tasks.is(task, Task.Mark.CRITICAL) || (!lower && tasks.is(task, Task.Mark.DAEMON))) {
            return null;
        }
        if (!queues.tree().hasGuarantees()) {
            return Eviction.Cause.PRIORITY;
        }
        // Only the queues below the one that both share can have a claim against each other.
        Account theirs = queues.accounts().seatOf(tasks.job(task)).queue();
        Account ours = queue;
        Charge charge = ledger.demandOf(task).charge();
        boolean straddles = false;
        while (theirs != ours) {
            if (theirs.depth() < ours.depth()) {
                ours = requireNonNull(ours.parent());
            } else if (queues.protects(theirs, where, charge, !lastResort)) {
                return null;
            } else {
                straddles |= lastResort && queues.protects(theirs, where, charge, true);
                theirs = requireNonNull(theirs.parent());
            }
        }
        boolean claims = (wanted == null ? depth : depthIn.getOrDefault(wanted, depth)) > ours.depth();
        if (lastResort
                && claims
                && (straddles || ledger.jobOf(task).description().gang() != null)) {
            return Eviction.Cause.GUARANTEE;
        }
        return straddles ? null : lower ? Eviction.Cause.PRIORITY : claims ? Eviction.Cause.GUARANTEE : null;
    }
}
