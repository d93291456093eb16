package dev.dunlin.engine.admission;

import dev.dunlin.engine.ledger.JobEntry;
import dev.dunlin.engine.ledger.Strand;
import org.jspecify.annotations.Nullable;

/** A strand's place in the {@link Order}. */
final class Turn extends Branch {
    final Strand strand;
    final JobEntry job;

    /** The next to be served. */
    int task;

    /** How many of the strand's tasks are left to serve. */
    int left;

    /** Its group in the batch that is being filled, if that is known. */
    Batch.@Nullable Lane lane;

    Turn(Branch jobBranch, Strand strand, JobEntry job, int task) {
        super(jobBranch, null, jobBranch.scope, true);
        this.strand = strand;
        this.job = job;
        this.task = task;
        left = strand.open();
    }
}
