package dev.dunlin.pool.scheduling;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.jobs.JobSpec;
import dev.dunlin.pool.jobs.JobState;
import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.pool.jobs.Prerequisite;
import dev.dunlin.pool.jobs.Submission;
import dev.dunlin.pool.lifecycle.JobLifecycle;
import dev.dunlin.pool.machine.Machine;
import dev.dunlin.pool.machine.Users;
import dev.dunlin.pool.staging.Stager;
import dev.dunlin.pool.store.Database;
import dev.dunlin.pool.store.Home;
import dev.dunlin.pool.store.JobRecords;
import dev.dunlin.pool.store.JobStore;
import dev.dunlin.pool.submit.SubmitFile;
import dev.dunlin.pool.submit.Submitter;
import dev.dunlin.runtime.backend.Outcome;
import dev.dunlin.runtime.policy.HostPolicy;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class JobLifecycleTest {
    private static final Path NOWHERE = Path.of("/none");

    private final Database database = Database.inMemory();
    private final PoolComponents pool = PoolComponents.assemble(
            new Pool.Setup(
                    JobStore.inMemory(database),
                    new FakeBackend(),
                    new Stager(new Home(NOWHERE), () -> NOWHERE, null, line -> {}),
                    Machine.discover(Machine.Settings.discovered(), Map.of(), line -> {}),
                    new Users(null),
                    Pool.Flocking.in(() -> NOWHERE, line -> {}),
                    line -> {}),
            HostPolicy.DEFAULT,
            Runnable::run);
    private final JobLifecycle lifecycle = pool.lifecycle();

    @BeforeEach
    void connect() {
        pool.sessions().of("ada");
    }

    @AfterEach
    void close() {
        database.close();
    }

    @ParameterizedTest
    @CsvSource({
        "WAITING, WAITING RUNNING HELD FAILED REMOVED",
        "RUNNING, WAITING RUNNING HELD SUCCEEDED FAILED REMOVED",
        "HELD, WAITING HELD FAILED REMOVED",
        "SUCCEEDED, SUCCEEDED",
        "FAILED, WAITING FAILED",
        "REMOVED, REMOVED"
    })
    void aJobGoesOnlyToTheStatesInTheTable(JobState from, String allowed) {
        for (JobState to : JobState.values()) {
            PoolJob job = jobIn(from);
            if (List.of(allowed.split(" ")).contains(to.name())) {
                assertThat(take(job, to).state()).isEqualTo(to);
            } else {
                assertThatIllegalStateException()
                        .isThrownBy(() -> take(job, to))
                        .withMessageEndingWith("cannot go from " + from.word() + " to " + to.word());
                assertThat(stored(job.id()).state()).isEqualTo(from);
            }
        }
    }

    @Test
    void anOutdatedCopyCannotBringAJobBack() {
        PoolJob waiting = jobIn(JobState.WAITING);
        take(waiting, JobState.REMOVED);

        assertThatIllegalStateException()
                .isThrownBy(() -> take(waiting, JobState.HELD))
                .withMessageContaining("no longer waiting");
    }

    @Test
    void aSubmissionThatIsRemovedBeforeWhatItComesAfterLeavesNothingInMemory() {
        PoolJob dependent = submit(submit().id());
        assertThat(pool.dependencies().isEmpty()).isFalse();

        take(dependent, JobState.REMOVED);

        assertThat(pool.dependencies().isEmpty()).isTrue();
    }

    private PoolJob jobIn(JobState state) {
        PoolJob job = submit();
        return take(state == JobState.SUCCEEDED ? take(job, JobState.RUNNING) : job, state);
    }

    /** Asks for a state in the way that the pool would. */
    private PoolJob take(PoolJob job, JobState state) {
        if (state == JobState.RUNNING) {
            lifecycle.startHere(job, List.of(), List.of(), Instant.now());
        } else {
            lifecycle.requestState(job, state, "", 0);
            if (job.state() == JobState.RUNNING) {
                lifecycle.endAttempt(
                        pool.jobs().require(job.id()), Outcome.of(job.attempt(), Outcome.Cause.STOPPED, ""));
            }
        }
        return stored(job.id());
    }

    private PoolJob submit(JobId... after) {
        InputStream file = new ByteArrayInputStream("executable = /bin/sh\nqueue".getBytes(StandardCharsets.UTF_8));
        List<JobSpec> specs = new SubmitFile("-", List.of(), new Submitter(Path.of("/"), Map.of(), file))
                .read(1)
                .jobs();
        return stored(JobId.whole(pool.submissions()
                .accept(
                        Submission.of(
                                0,
                                specs,
                                Stream.of(after).map(Prerequisite::success).toList(),
                                0,
                                false),
                        "ada",
                        "ada",
                        Instant.now().truncatedTo(ChronoUnit.MILLIS))
                .submission()));
    }

    private PoolJob stored(JobId id) {
        pool.jobs().save(false);
        return new JobRecords(database).require(id);
    }
}
