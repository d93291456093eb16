package dev.dunlin.engine.round;

import dev.dunlin.engine.backfill.QuotaReservations;
import dev.dunlin.engine.backfill.ReservationMaker;
import dev.dunlin.engine.feasibility.PolicyFilters;
import dev.dunlin.engine.gangs.GangPlacer;
import dev.dunlin.engine.ledger.Ledger;
import dev.dunlin.engine.placement.BatchPlacer;
import dev.dunlin.engine.placement.TentativePlacements;
import dev.dunlin.engine.preemption.Preemption;
import dev.dunlin.engine.queues.QueueLimits;
import dev.dunlin.engine.queues.QueueShares;

/** The collaborators that a round's passes and queries share. They last until the next event or round. */
record RoundContext(
        Ledger ledger,
        QueueShares queues,
        QueueLimits limits,
        PolicyFilters filters,
        TentativePlacements tentative,
        BatchPlacer placer,
        GangPlacer gangs,
        Preemption preemption,
        ReservationMaker reservationMaker,
        QuotaReservations quotaReservations,
        LentRoom lentRoom,
        UnitScheduler unitScheduler) {}
