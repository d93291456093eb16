package dev.dunlin.pool.lifecycle;

import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.pool.jobs.Submission;
import dev.dunlin.pool.jobs.SubmissionInfo;
import java.util.function.BiFunction;

/**
 * A submission that has been checked, and is ready to be stored.
 *
 * @param info without its number
 * @param jobAt makes the job at an index, once the submission has its number
 */
public record SubmissionDraft(
        Submission submission, SubmissionInfo info, BiFunction<SubmissionInfo, Integer, PoolJob> jobAt) {}
