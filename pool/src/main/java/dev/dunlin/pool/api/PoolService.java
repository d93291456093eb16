package dev.dunlin.pool.api;

import dev.dunlin.console.snapshot.Page;
import dev.dunlin.pool.flock.transport.Flock;
import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.jobs.JobState;
import dev.dunlin.pool.jobs.PoolException;
import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.pool.jobs.Submission;
import dev.dunlin.pool.scheduling.Action;
import dev.dunlin.pool.scheduling.ActionRequest;
import dev.dunlin.pool.scheduling.Caller;
import dev.dunlin.pool.scheduling.Pool;
import dev.dunlin.pool.store.AbandonedJobs;
import dev.dunlin.pool.store.Database;
import dev.dunlin.pool.store.Home;
import dev.dunlin.pool.store.JobRecords;
import dev.dunlin.pool.supervisor.KeptOutput;
import dev.dunlin.pool.workflow.WorkflowView;
import dev.dunlin.runtime.backend.BackendCommand;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Answers one caller from the database and, for what only a loop can do, from the pool that runs in this process. */
public final class PoolService implements PoolAccess {
    private static final Duration REASON_PATIENCE = Duration.ofMillis(200);

    private final Home home;
    private final @Nullable Pool pool;
    private final Caller caller;

    /** @param pool null to read the records of a pool whose server is not up */
    public PoolService(Home home, @Nullable Pool pool, Caller caller) {
        this.home = home;
        this.pool = pool;
        this.caller = caller;
    }

    @Override
    public long reserve(int count) {
        return live().reserve(count);
    }

    @Override
    public Pool.Receipt submit(Submission submission) {
        return live().submit(submission, caller);
    }

    @Override
    public Page jobs(Query query) {
        JobListing listing = read(records -> new JobListing(query, records, this::asSeen));
        List<JobId> waiting = listing.waiting();
        return listing.page(
                pool == null || waiting.isEmpty()
                        ? Map.of()
                        : pool.reasons(waiting, REASON_PATIENCE.plusMillis(waiting.size())));
    }

    @Override
    public Changes changes(long submission, long version) {
        List<Change> changes = new ArrayList<>();
        long[] latest = {version};
        watch(List.of(JobId.whole(submission)));
        return read(records -> {
            caller.requireOwnerOf(records.require(JobId.whole(submission)));
            records.changed(submission, version, (job, itsVersion) -> {
                boolean kept = job.spec().streams().unnamed() != BackendCommand.Unnamed.INHERITED
                        && job.status().run() != null;
                changes.add(new Change(
                        JobView.of(job, null, null),
                        kept ? fileOf(job, false).toFile().length() : 0,
                        kept ? fileOf(job, true).toFile().length() : 0));
                latest[0] = itsVersion;
                return changes.size() < Query.LONGEST_PAGE;
            });
            return new Changes(changes, latest[0]);
        });
    }

    @Override
    public Tally tally(List<JobId> ids) {
        List<JobId> distinct = JobListing.distinct(ids);
        watch(distinct);
        return read(records -> {
            distinct.forEach(records::require);
            // In this order, what is said to have finished is counted as finished.
            List<JobId> unfinished = distinct.stream()
                    .filter(id -> records.firstUnfinished(id).isPresent())
                    .toList();
            Map<String, Integer> states = new LinkedHashMap<>();
            (ids.isEmpty() ? countUnfinished(records) : records.count(distinct))
                    .forEach((state, count) -> states.put(state.word(), count));
            return new Tally(
                    states, unfinished, pool == null && !unfinished.stream().allMatch(records::belongsToARun));
        });
    }

    @Override
    public List<JobId> notAwaited() {
        Supplier<List<JobId>> search = () -> read(records -> records.notAwaited(caller.user()));
        return pool == null ? search.get() : pool.followed().begin(search);
    }

    @Override
    public void markAwaited(List<JobId> ids) {
        try (Database database = Database.open(home)) {
            new JobRecords(database).markAwaited(ids, caller.user());
        }
        if (pool != null) {
            pool.awaitLogs(pool.users().accountOf(caller.user()));
        }
    }

    @Override
    public Output output(JobId id, boolean error, long offset) {
        return output(id, error, offset, null);
    }

    /** @param flock through which a job that is running in another pool is read */
    Output output(JobId id, boolean error, long offset, @Nullable Flock flock) {
        watch(List.of(id));
        PoolJob job = own(id);
        if (job.isAway()) {
            return new Output(offset, ByteBuffer.wrap(flock == null ? new byte[0] : flock.peek(job, error, offset)));
        }
        long kept = job.spec().streams().unnamed() == BackendCommand.Unnamed.TAIL
                ? BackendCommand.Unnamed.TAIL_BYTES
                : Long.MAX_VALUE;
        try {
            // The directory is the job's user's, and this process may be root.
            return Output.of(fileOf(job, error), offset, kept, LinkOption.NOFOLLOW_LINKS);
        } catch (NoSuchFileException empty) {
            return new Output(offset, ByteBuffer.allocate(0));
        } catch (IOException failure) {
            throw PoolException.failed("cannot read the output of " + id + ": " + failure.getMessage());
        }
    }

    @Override
    public void discardOutput(JobId id) {
        PoolJob job = own(id);
        try {
            KeptOutput.discard(
                    home.accountDirectory(job.submission().account()),
                    List.of(job.id().toString()));
        } catch (IOException failure) {
            throw PoolException.failed("cannot remove the output of " + id + ": " + failure.getMessage());
        }
    }

    @Override
    public List<JobId> act(Action action, ActionRequest request) {
        return live().act(action, request, caller);
    }

    @Override
    public WorkflowView workflow(long number) {
        return read(records -> {
            PoolJob job = records.require(JobId.whole(number));
            WorkflowView view = WorkflowView.of(job, records);
            return sees(job) ? view : WorkflowDetails.redacted(view);
        });
    }

    private PoolJob asSeen(PoolJob job) {
        return sees(job) ? job : job.redacted();
    }

    private boolean sees(PoolJob job) {
        return pool == null
                || caller.seesCommandsOf(job.submission().owner(), pool.policy().pool());
    }

    /** The loop's own counts spare a pass over a long queue. */
    private Map<JobState, Integer> countUnfinished(JobRecords records) {
        return pool != null ? pool.counts() : records.countUnfinished();
    }

    private void watch(List<JobId> ids) {
        if (pool != null) {
            pool.followed().renew(ids);
        }
    }

    private PoolJob own(JobId id) {
        PoolJob job = read(records -> records.require(id));
        caller.requireOwnerOf(job);
        return job;
    }

    private Path fileOf(PoolJob job, boolean error) {
        return KeptOutput.file(
                home.accountDirectory(job.submission().account()), job.id().toString(), error);
    }

    private <T> T read(Function<JobRecords, T> question) {
        try (Database database = Database.open(home)) {
            if (pool == null) {
                AbandonedJobs.abandonDeadRuns(database, home);
            }
            return question.apply(new JobRecords(database));
        }
    }

    private Pool live() {
        if (pool == null) {
            throw ServerAddress.noServer(home);
        }
        return pool;
    }
}
