package dev.dunlin.engine.ledger;

import dev.dunlin.engine.reasons.Reason;
import org.jspecify.annotations.Nullable;

/**
 * Where the policy sends a job.
 *
 * @param queue the path; the root's, which is empty, for a job that is refused and yet has tasks running
 */
public record Route(String queue, @Nullable Reason refusal) {}
