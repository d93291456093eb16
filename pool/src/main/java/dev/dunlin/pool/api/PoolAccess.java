package dev.dunlin.pool.api;

import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.jobs.JobState;
import dev.dunlin.pool.jobs.Submission;
import dev.dunlin.pool.scheduling.Action;
import dev.dunlin.pool.scheduling.ActionRequest;
import dev.dunlin.pool.scheduling.Pool;
import dev.dunlin.pool.workflow.WorkflowView;
import dev.dunlin.runtime.input.InputException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What commands ask of a pool. Bad input is an {@code InputException}, and any other failure a {@code PoolException}.
 */
public interface PoolAccess {
    /**
     * Which jobs to list.
     *
     * @param ids if there are any, these in any state
     * @param finished otherwise the finished jobs, latest first, in place of the unfinished ones
     * @param attributes expressions to evaluate for each job
     * @param cursor from the page before, or empty
     * @param reasons whether to ask the engine why each job waits
     */
    record Query(
            List<JobId> ids,
            boolean finished,
            @Nullable String constraint,
            List<String> attributes,
            int limit,
            String cursor,
            boolean reasons) {
        public static final int LONGEST_PAGE = 5_000;

        /** In place of an expression, it gives the text of each of the job's attributes. */
        public static final String WHOLE_AD = "*";

        public Query(
                List<JobId> ids,
                boolean finished,
                @Nullable String constraint,
                List<String> attributes,
                int limit,
                String cursor) {
            this(ids, finished, constraint, attributes, limit, cursor, true);
        }

        public static Query of(List<JobId> ids, int limit) {
            return new Query(ids, false, null, List.of(), limit, "");
        }

        public Query next(String newCursor, int newLimit) {
            return new Query(ids, finished, constraint, attributes, newLimit, newCursor, reasons);
        }
    }

    /**
     * Some of the jobs of a query.
     *
     * @param next the cursor of the next page, or null if there is none
     */
    record Page(List<JobView> jobs, @Nullable String next) {}

    /**
     * What is new in a submission.
     *
     * @param version to ask from next time
     */
    record Changes(List<Change> changes, long version) {}

    /** A job, and how much of its streams the pool has. */
    record Change(JobView job, long stdoutBytes, long stderrBytes) {}

    /**
     * How far some jobs have come.
     *
     * @param unfinished those of the ids that still have such jobs
     * @param needsServer whether some of those can get no further, because no server is up
     */
    record Tally(Map<String, Integer> states, List<JobId> unfinished, boolean needsServer) {
        public int count(JobState state) {
            return states.getOrDefault(state.word(), 0);
        }
    }

    /** A piece of a stream, which starts later than was asked if the pool no longer has that part. */
    record Output(long offset, ByteBuffer bytes) {
        public static final int LARGEST_BYTES = 1 << 20;

        /** What has no size, such as a pipe, is not opened. */
        public static Output of(Path file, long offset, long keptBytes, LinkOption... links) throws IOException {
            long size =
                    Files.readAttributes(file, BasicFileAttributes.class, links).size();
            long start = Math.max(offset, size - keptBytes);
            ByteBuffer bytes = ByteBuffer.allocate((int) Math.max(0, Math.min(LARGEST_BYTES, size - start)));
            if (bytes.hasRemaining()) {
                try (FileChannel channel = FileChannel.open(file, links)) {
                    channel.read(bytes, start);
                }
            }
            return new Output(start, bytes.flip());
        }
    }

    /** The first of so many numbers, for a submission that needs to know its own. No other gets the rest. */
    long reserve(int count);

    Pool.Receipt submit(Submission submission);

    Page jobs(Query query);

    /** Whether an id is on record. */
    default boolean knows(JobId id) {
        try {
            return !jobs(new Query(List.of(id), false, null, List.of(), 1, "", false))
                    .jobs()
                    .isEmpty();
        } catch (InputException unknown) {
            return false;
        }
    }

    /** The jobs of a submission that have changed since a version, or since they were submitted if it is zero. */
    Changes changes(long submission, long version);

    /** How far some jobs have come or, without ids, all unfinished jobs. */
    Tally tally(List<JobId> ids);

    /** The caller's submissions that nobody has waited for to the end. */
    List<JobId> notAwaited();

    void markAwaited(List<JobId> ids);

    /** A piece of a stream that the pool keeps. */
    Output output(JobId id, boolean error, long offset);

    void discardOutput(JobId id);

    /** Returns the jobs that it has changed. */
    List<JobId> act(Action action, ActionRequest request);

    /**
     * Acts on jobs by id.
     *
     * @param ids null for all of the caller's
     */
    default List<JobId> act(Action action, @Nullable List<JobId> ids, String queue) {
        return act(action, ActionRequest.of(ids).toQueue(queue));
    }

    WorkflowView workflow(long number);
}
