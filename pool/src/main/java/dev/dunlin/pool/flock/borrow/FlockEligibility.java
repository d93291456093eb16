package dev.dunlin.pool.flock.borrow;

import dev.dunlin.engine.cluster.Shape;
import dev.dunlin.pool.flock.protocol.FileTransfer;
import dev.dunlin.pool.jobs.JobSpec;
import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.pool.jobs.Variables;
import dev.dunlin.pool.lifecycle.PoolEngine;
import dev.dunlin.pool.lifecycle.RetryPolicy;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Decides whether a job may leave its own pool at all. */
final class FlockEligibility {
    private final PoolEngine engine;

    // Neighbouring jobs are mostly alike, and an admission check is costly.
    private @Nullable Shape lastTried;
    private boolean lastCouldRunHere;

    FlockEligibility(PoolEngine engine) {
        this.engine = engine;
    }

    /** Empty if it may leave. A job that would lose its inherited environment leaves only if it asks to, or cannot run at home. */
    Optional<String> whyItStaysHome(PoolJob job) {
        JobSpec spec = job.spec();
        if (!job.mayFlock()) {
            return spec.whyItStaysHome()
                    .or(() -> Optional.of(
                            job.isGuest()
                                    ? "the job is a guest"
                                    : "the job's policy reads what it uses, which only this pool measures"));
        }
        if (RetryPolicy.lastingReasonOf(job).contains(FileTransfer.Result.WROTE_OUTSIDE)) {
            return Optional.of("the job writes outside its directory");
        }
        if (spec.transfer().asksToFlock()
                || Variables.LOCAL.containsAll(spec.inherited().keySet())) {
            return Optional.empty();
        }
        Shape shape = engine.taskOf(job).shape();
        if (!shape.equals(lastTried)) {
            lastTried = shape;
            lastCouldRunHere = engine.couldRunHere(job);
        }
        return Optional.of(
                        "the job inherits its environment, which no lender gets; name its variables in getenv, or set flock = true")
                .filter(why -> lastCouldRunHere);
    }
}
