package dev.dunlin.engine.preemption;

import dev.dunlin.engine.feasibility.PolicyFilters;
import dev.dunlin.engine.gangs.SchedulingUnit;
import dev.dunlin.engine.ledger.LedgerView;
import dev.dunlin.engine.ledger.NodeTable;
import dev.dunlin.engine.queues.QueueLimits;
import dev.dunlin.engine.queues.QueueShares;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntList;
import java.util.BitSet;
import java.util.function.IntToDoubleFunction;
import org.jspecify.annotations.Nullable;

/** Finds victims for a unit that a limit holds back: tasks under that limit, wherever they run. */
final class QuotaVictimSelector {
    private final LedgerView ledger;
    private final QueueShares queues;
    private final QueueLimits limits;
    private final PolicyFilters filters;

    QuotaVictimSelector(LedgerView ledger, QueueShares queues, QueueLimits limits, PolicyFilters filters) {
        this.ledger = ledger;
        this.queues = queues;
        this.limits = limits;
        this.filters = filters;
    }

    /** The limit that would hold the unit back once the terminating tasks had gone. */
    QueueLimits.@Nullable Obstacle obstacle(SchedulingUnit unit) {
        QueueLimits.Obstacle obstacle = unit.obstacle(limits, QueueLimits.Moment.LATER);
        String home = homeOf(unit);
        return obstacle == null && home != null
                ? limits.checkIn(home, unit.job().number(), unit.charge(), QueueLimits.Moment.LATER)
                : obstacle;
    }

    /** The only partition that could hold any of the unit, if that is known. */
    private @Nullable String homeOf(SchedulingUnit unit) {
        String home = filters.home(unit.first());
        return home != null && unit.all(task -> home.equals(filters.home(task))) ? home : null;
    }

    /** Pushes victims until no limit is in the way, and returns whether that has come about. */
    boolean clear(SchedulingUnit unit, PreemptionRules rules, VictimStack victims) {
        QueueLimits.Obstacle previous = null;
        IntArrayList candidates = new IntArrayList();
        for (QueueLimits.Obstacle obstacle = obstacle(unit); obstacle != null; obstacle = obstacle(unit)) {
            if (!obstacle.yieldsToRoom()) {
                return false;
            }
            if (previous == null
                    || previous.account() != obstacle.account()
                    || previous.column() != obstacle.column()) {
                BitSet lacking = new BitSet();
                lacking.set(obstacle.column());
                victims.contendFor(lacking);
                candidates = holdersUnder(obstacle, rules, homeOf(unit), lacking);
            }
            previous = obstacle;
            // A victim may have taken other candidates along with its gang.
            candidates.removeIf(task -> ledger.tasks().node(task) == NodeTable.NONE);

            if (candidates.isEmpty()) {
                return false;
            }
            victims.pushFromAfar(
                    IntList.of(candidates.removeInt(cheapest(candidates, obstacle, victims))), homeOf(unit));
        }
        return true;
    }

    private IntArrayList holdersUnder(
            QueueLimits.Obstacle obstacle, PreemptionRules rules, @Nullable String home, BitSet lacking) {
        IntArrayList holders = new IntArrayList();
        obstacle.account().runningJobs().forEach(job -> holders.addAll(ledger.placedOf(job)));
        String partition = obstacle.reason().partition();
        holders.removeIf(task -> {
            String where = queues.accounts().partitionOf(ledger.tasks().node(task));
            return ledger.tasks().isTerminating(task)
                    || !ledger.requestOf(task).charge().takes(obstacle.column())
                    || (partition != null && !partition.equals(where))
                    || rules.rightToEvict(
                                    PreemptionRules.PotentialVictim.alone(task, where, home, lacking, ledger),
                                    ledger,
                                    queues)
                            == null;
        });
        return holders;
    }

    private int cheapest(IntList candidates, QueueLimits.Obstacle obstacle, VictimStack victims) {
        IntToDoubleFunction relief = task ->
                Math.min(obstacle.excess(), ledger.requestOf(task).charge().thousandthsIn(obstacle.column()));
        int best = 0;
        for (int index = 1; index < candidates.size(); index++) {
            int task = candidates.getInt(index);
            int rival = candidates.getInt(best);
            int order = Boolean.compare(victims.wouldViolate(task), victims.wouldViolate(rival));
            order = order != 0 ? order : Long.compare(victims.levelOf(task), victims.levelOf(rival));
            order = order != 0 ? order : Double.compare(relief.applyAsDouble(rival), relief.applyAsDouble(task));
            order = order != 0 ? order : NodeVictimSelector.compareTargets(ledger, victims, task, rival);
            best = order < 0 ? index : best;
        }
        return best;
    }
}
