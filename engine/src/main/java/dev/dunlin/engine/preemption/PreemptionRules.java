package dev.dunlin.engine.preemption;

import static java.util.Objects.requireNonNull;

import dev.dunlin.engine.cluster.Eviction;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.gangs.SchedulingUnit;
import dev.dunlin.engine.ledger.JobEntry;
import dev.dunlin.engine.ledger.LedgerView;
import dev.dunlin.engine.ledger.QuotaCharge;
import dev.dunlin.engine.ledger.TaskTable;
import dev.dunlin.engine.queues.Account;
import dev.dunlin.engine.queues.Guarantee;
import dev.dunlin.engine.queues.QueueShares;
import it.unimi.dsi.fastutil.ints.IntList;
import it.unimi.dsi.fastutil.ints.IntSet;
import it.unimi.dsi.fastutil.ints.IntSets;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What one unit may take from others. Work that is never preempted is safe from all; otherwise critical work beats a
 * guarantee, and a guarantee beats priority. Guarantees are judged by the resources that the unit lacks.
 *
 * @param priority the lowest in the unit
 * @param capped null unless the unit states a higher priority than its queue allows
 * @param overrunning the tasks that backfilled room which was reserved for the unit's job, and have outrun their
 *     durations
 * @param gang the unit's job if that is a gang, whose members need each other whatever their priorities
 * @param lastResort whether its guarantee also reaches a task or gang that lies only partly beyond another's
 * @param excluding in the last resort, the shapes whose anti-affinity keeps the unit away. No guarantee protects their
 *     tasks, or one small task could deny a whole zone to every other queue.
 */
record PreemptionRules(
        int priority,
        @Nullable Capped capped,
        boolean critical,
        IntSet overrunning,
        @Nullable JobEntry gang,
        Account queue,
        List<Entitlement> entitlements,
        boolean lastResort,
        IntSet excluding) {
    /** Added to a victim's level. It is above every priority, so that work which has opted out is taken last. */
    private static final long OPTED_OUT = 1L << 33;

    /**
     * Added to a victim's level. It is above {@link #OPTED_OUT}, so that critical work takes what queues have borrowed
     * before what they are guaranteed.
     */
    private static final long GUARANTEED = 1L << 34;

    /** A stated priority, which counts in full against the tasks of the same user and queue. */
    record Capped(int priority, Account user) {}

    /**
     * A guarantee, of the unit's queue or one above, that has room for the unit in some resource.
     *
     * @param scope a partition, or null for the whole cluster
     * @param named the unit's columns that the guarantee names
     * @param full those of them in which it has no room
     */
    record Entitlement(int depth, @Nullable String scope, BitSet named, BitSet full) {
        boolean reaches(BitSet lacking) {
            return named.intersects(lacking) ? !full.intersects(lacking) : full.isEmpty();
        }
    }

    /**
     * A task that the unit would evict.
     *
     * @param target the task itself, or the member of its gang with which it goes
     * @param optsOut whether all that goes with it has opted out of preemption
     * @param charge the task's, or its gang's if that goes whole
     * @param where the task's partition
     * @param wanted the partition in which the unit wants room
     * @param lacking the columns of which the unit is short there
     */
    record PotentialVictim(
            int task,
            int target,
            boolean optsOut,
            QuotaCharge charge,
            @Nullable String where,
            @Nullable String wanted,
            BitSet lacking) {
        static PotentialVictim alone(
                int task, @Nullable String where, @Nullable String wanted, BitSet lacking, LedgerView ledger) {
            boolean optsOut = ledger.tasks().is(task, Task.Mark.OPTS_OUT);
            return new PotentialVictim(
                    task, task, optsOut, ledger.requestOf(task).charge(), where, wanted, lacking);
        }

        PotentialVictim forRoomIn(@Nullable String partition) {
            return new PotentialVictim(task, target, optsOut, charge, where, partition, lacking);
        }
    }

    static PreemptionRules of(SchedulingUnit unit, LedgerView ledger, QueueShares queues) {
        TaskTable tasks = ledger.tasks();
        int job = unit.job().number();
        Account user = queues.accounts().userAccountOf(job);
        if (!queues.tree().policy().preemption() || !unit.all(task -> !tasks.is(task, Task.Mark.NEVER_PREEMPTS))) {
            return new PreemptionRules(
                    Integer.MIN_VALUE,
                    null,
                    false,
                    IntSets.EMPTY_SET,
                    null,
                    user.queue(),
                    List.of(),
                    false,
                    IntSets.EMPTY_SET);
        }
        int lowest = tasks.priority(unit.parts().get(unit.parts().size() - 1).getInt(0));
        int stated = unit.parts().stream()
                .flatMapToInt(IntList::intStream)
                .map(tasks::statedPriority)
                .min()
                .orElseThrow();
        return new PreemptionRules(
                lowest,
                stated > lowest ? new Capped(stated, user) : null,
                unit.all(task -> tasks.is(task, Task.Mark.CRITICAL)),
                ledger.backfilled().overrunningAgainst(job),
                unit.job().description().gang() == null ? null : unit.job(),
                user.queue(),
                entitlements(job, unit.charge(), ledger, queues),
                false,
                IntSets.EMPTY_SET);
    }

    static List<Entitlement> entitlements(int job, QuotaCharge charge, LedgerView ledger, QueueShares queues) {
        Account own = queues.accounts().userAccountOf(job).queue();
        JobEntry entry = ledger.jobs().get(job);
        List<Entitlement> entitlements = new ArrayList<>();
        if (queues.tree().hasGuarantees()
                && !ledger.reclaimGuard().isSuspended(entry.assignment().queue())) {
            List<@Nullable String> scopes =
                    new ArrayList<>(queues.tree().hasPartitionQuotas() ? queues.partitionsWithQuotas(job) : Set.of());
            scopes.add(null);
            for (Account queue = own; queue.depth() > 0; queue = requireNonNull(queue.parent())) {
                for (String scope : scopes) {
                    Guarantee guarantee = queues.guarantee(queue, scope);
                    BitSet roomy = guarantee.roomy(charge);
                    if (!roomy.isEmpty()) {
                        BitSet full = guarantee.named(charge);
                        full.andNot(roomy);
                        entitlements.add(new Entitlement(queue.depth(), scope, guarantee.named(charge), full));
                    }
                }
            }
        }
        return entitlements;
    }

    PreemptionRules asLastResort(IntSet excludingShapes) {
        return new PreemptionRules(
                priority, capped, critical, overrunning, gang, queue, entitlements, true, excludingShapes);
    }

    PreemptionRules withoutEntitlements() {
        return new PreemptionRules(
                priority, capped, critical, overrunning, gang, queue, List.of(), lastResort, excluding);
    }

    boolean outranks(int task, LedgerView ledger, QueueShares queues) {
        return isOwn(task, ledger, queues)
                ? ledger.tasks().statedPriority(task) < requireNonNull(capped).priority()
                : ledger.tasks().priority(task) < priority;
    }

    /**
     * Orders victims: those that have overrun go first, then the lowest priorities, and last those that have opted out.
     */
    long levelOf(int task, LedgerView ledger, QueueShares queues) {
        TaskTable tasks = ledger.tasks();
        if (overrunning.contains(task)) {
            return Integer.MIN_VALUE - 1L;
        }
        boolean guaranteed = critical
                && queues.tree().hasGuarantees()
                && PreemptibleResources.isProtected(ledger, queues, task, tasks.node(task), false);
        return (isOwn(task, ledger, queues) ? tasks.statedPriority(task) : tasks.priority(task))
                + (tasks.is(task, Task.Mark.OPTS_OUT) ? OPTED_OUT : 0)
                + (guaranteed ? GUARANTEED : 0);
    }

    /** Whether some guarantee has room for the unit, so that it may reclaim. */
    boolean isGuaranteed() {
        return !entitlements.isEmpty();
    }

    /** The right to evict a task as the accounts now stand, or null. */
    Eviction.@Nullable Cause rightToEvict(PotentialVictim victim, LedgerView ledger, QueueShares queues) {
        TaskTable tasks = ledger.tasks();
        int task = victim.task();
        boolean lower = outranks(task, ledger, queues);
        boolean overran = overrunning.contains(victim.target());
        if (tasks.is(task, Task.Mark.NEVER_PREEMPTED)
                || ledger.jobOf(task) == gang
                || (!lower && !overran && !isGuaranteed())) {
            return null;
        }
        if (lower && critical) {
            return Eviction.Cause.PRIORITY;
        }
        if (tasks.is(task, Task.Mark.CRITICAL) || (!lower && tasks.isSystemDaemon(task))) {
            return null;
        }
        Eviction.Cause withoutGuarantee = lower && !tasks.is(task, Task.Mark.OPTS_OUT)
                ? Eviction.Cause.PRIORITY
                : overran ? Eviction.Cause.OVERRUN : null;
        if (!queues.tree().hasGuarantees() || (withoutGuarantee == null && !isGuaranteed())) {
            return withoutGuarantee;
        }
        // Only the queues below the one that both share can reclaim from each other.
        Account theirs = queues.accounts().userAccountOf(tasks.job(task)).queue();
        Account ours = queue;
        boolean straddles = false;
        boolean excludes = excluding.contains(tasks.shape(victim.target()));
        while (theirs != ours) {
            if (theirs.depth() < ours.depth()) {
                ours = requireNonNull(ours.parent());
                continue;
            }
            for (int scopes = victim.where() == null ? 1 : 2; scopes > 0; scopes--) {
                Guarantee guarantee = queues.guarantee(theirs, scopes == 1 ? null : victim.where());
                // What has opted out has the first call on its queue's guarantee.
                guarantee = victim.optsOut() && !overran ? guarantee.forOptedOut() : guarantee;
                if (guarantee.protects(victim.charge(), victim.lacking())) {
                    if (!lastResort
                            || (!excludes && guarantee.protectsAsLastResort(victim.charge(), victim.lacking()))) {
                        return null;
                    }
                    straddles = true;
                }
            }
            theirs = requireNonNull(theirs.parent());
        }
        return withoutGuarantee != null && !straddles
                ? withoutGuarantee
                : isEntitledBelow(ours, victim) ? Eviction.Cause.GUARANTEE : null;
    }

    /** Whether some guarantee of the unit reaches a victim, whatever protects that. */
    boolean isEntitledTo(PotentialVictim victim, LedgerView ledger, QueueShares queues) {
        Account theirs = queues.accounts()
                .userAccountOf(ledger.tasks().job(victim.task()))
                .queue();
        Account ours = queue;
        while (theirs != ours) {
            if (theirs.depth() < ours.depth()) {
                ours = requireNonNull(ours.parent());
            } else {
                theirs = requireNonNull(theirs.parent());
            }
        }
        return isEntitledBelow(ours, victim);
    }

    boolean isInOwnQueue(int job, QueueShares queues) {
        return queues.accounts().userAccountOf(job).queue() == queue;
    }

    private boolean isOwn(int task, LedgerView ledger, QueueShares queues) {
        return capped != null && queues.accounts().userAccountOf(ledger.tasks().job(task)) == capped.user();
    }

    private boolean isEntitledBelow(Account shared, PotentialVictim victim) {
        for (Entitlement entitlement : entitlements) {
            if (entitlement.depth() > shared.depth()
                    && (entitlement.scope() == null || entitlement.scope().equals(victim.wanted()))
                    && entitlement.reaches(victim.lacking())) {
                return true;
            }
        }
        return false;
    }
}
