package dev.dunlin.pool.scheduling;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.fail;

import dev.dunlin.console.snapshot.SnapshotProvider;
import dev.dunlin.pool.api.JobView;
import dev.dunlin.pool.api.PoolAccess;
import dev.dunlin.pool.api.PoolHost;
import dev.dunlin.pool.history.Retention;
import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.jobs.JobSpec;
import dev.dunlin.pool.jobs.JobState;
import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.pool.jobs.Status;
import dev.dunlin.pool.jobs.Submission;
import dev.dunlin.pool.store.Database;
import dev.dunlin.pool.store.HistoryPruner;
import dev.dunlin.pool.supervisor.KeptOutput;
import dev.dunlin.runtime.backend.Attempt;
import dev.dunlin.runtime.backend.Outcome;
import dev.dunlin.runtime.input.InputException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The pool's decisions and records, with a real database and a fake backend. */
@Timeout(120)
class PoolTest extends OnFakeBackend {
    @Test
    void aJobThatStartedAfterTheClockWasReadHasRunForNoTime() throws IOException {
        start(1, "");
        Instant before = Instant.now().minusSeconds(1);
        submit("queue");

        assertThat(awaitState("1.0", JobState.RUNNING).runTime(before)).isZero();
    }

    @Test
    void priorityOrdersAnOwnersJobsAndEvictsNone() throws IOException {
        start(1, "");
        submit("queue");
        awaitState("1.0", JobState.RUNNING);
        submit("priority = $(p)\nqueue p in (0, 5)");

        eventually(() -> assertThat(job("2.0").reason()).contains("too little cpu free"));
        backend.exit("1.0", 0);
        backend.exit("2.1", 0);
        backend.exit("2.0", 0);
        assertThat(backend.stopping).isEmpty();
    }

    @Test
    void aFailureIsRetriedUntilItsCountOrItsConditionAndTheLogEndsItOnce() throws IOException {
        start(2, "");
        submit("max_retries = 2\nretry_until = 9\nlog = log\nqueue 2");

        Stream.of(1, 1, 1).forEach(status -> backend.exit("1.0", status));
        backend.exit("1.1", 9);

        assertThat(awaitState("1.0", JobState.FAILED).attempts()).isEqualTo(3);
        assertThat(awaitState("1.1", JobState.FAILED).attempts()).isEqualTo(1);
        assertThat(events("001.000")).containsExactly("000", "001", "004", "001", "004", "001", "005");
    }

    @Test
    void autoMemoryFollowsTheHistoryWithinASweepAndAcrossARestart() throws Exception {
        String policy = "rightSizing: {firstMemory: 300Mi}";
        start(1, policy);
        submit("request_memory = auto\nbatch_name = sweep\nqueue 2");
        assertThat(job("1.1").memoryMib()).isEqualTo(300);

        backend.end("1.0", Outcome.Cause.EXITED, 0, 80 << 20);
        assertThat(awaitState("1.1", JobState.RUNNING).memoryMib()).isEqualTo(120);
        backend.end("1.1", Outcome.Cause.EXITED, 0, 80 << 20);
        awaitState("1.1", JobState.SUCCEEDED);
        stop();
        start(1, policy);

        assertThat(job("1.0").memoryMib()).isEqualTo(300);
        assertThat(job("1.1").memoryMib()).isEqualTo(120);
        assertThat(job(submit("request_memory = auto\nbatch_name = sweep\nqueue"))
                        .memoryMib())
                .isBetween(104L, 110L);
        assertThat(job(submit("request_memory = auto\nbatch_name = other\nqueue"))
                        .memoryMib())
                .isEqualTo(300);
        assertThat(job(submit("request_memory = 500\nbatch_name = sweep\nqueue"))
                        .memoryMib())
                .isEqualTo(500);
    }

    @Test
    void onlyAnAutoJobRunsAgainWithMoreAfterItIsStoppedForMemory() throws IOException {
        start(2, "rightSizing: {firstMemory: 100Mi}");
        submit("request_memory = auto\nqueue");
        submit("request_memory = 100\nqueue");

        Stream.of("1.0", "2.0", "1.0").forEach(task -> backend.end(task, Outcome.Cause.MEMORY_LIMIT, 137));
        backend.exit("1.0", 0);

        assertThat(awaitState("1.0", JobState.SUCCEEDED))
                .extracting(JobView::attempts, JobView::memoryMib)
                .containsExactly(3, 400L);
        assertThat(job("2.0").attempts()).isOne();
        assertThat(job("2.0").reason()).contains("memory");
    }

    @Test
    void autoMemoryStopsAtTheLimitOfItsQueue() throws IOException {
        start(1, "rightSizing: {firstMemory: 128Mi}\nqueues: [{name: small, limit: {memory: 200Mi}}]");
        submit("request_memory = auto\naccounting_group = small\nqueue");

        backend.end("1.0", Outcome.Cause.MEMORY_LIMIT, 137);
        backend.end("1.0", Outcome.Cause.MEMORY_LIMIT, 137);

        assertThat(awaitState("1.0", JobState.FAILED).memoryMib()).isEqualTo(200);
    }

    @Test
    void aHeldJobIsStoppedAndStartsAfreshWhenReleased() throws IOException {
        start(1, "");
        submit("log = log\nhold = true\nqueue");
        act(Action.RELEASE, "1");
        awaitState("1.0", JobState.RUNNING);

        act(Action.HOLD, "1.0");
        backend.obeyStop("1.0");
        awaitState("1.0", JobState.HELD);
        act(Action.RELEASE, "1");
        eventually(() -> assertThat(backend.started).hasSize(2));
        act(Action.REMOVE, "1");
        backend.obeyStop("1.0");

        awaitState("1.0", JobState.REMOVED);
        assertThat(events("001.000")).containsExactly("000", "012", "013", "001", "004", "012", "013", "001", "009");
    }

    @Test
    void aJobComesAfterOthersAndFailsWithThemEvenAcrossARestart() throws Exception {
        start(4, "");
        JobId first = submit("queue 2");
        JobId second = submit("queue", first);
        JobId fourth = submit("queue", submit("queue", second));
        backend.exit("1.0", 0);
        awaitState("1.0", JobState.SUCCEEDED);
        restart(4);

        eventually(() -> assertThat(job(second).reason()).isEqualTo("it comes after 1"));
        backend.exit("1.1", 0);
        backend.exit("2.0", 1);

        assertThat(awaitState(fourth, JobState.FAILED).reason()).isEqualTo("not run, because 3.0 did not succeed");
        assertThat(awaitState(submit("queue", second), JobState.FAILED).attempts())
                .isZero();
        assertThatThrownBy(() -> submit("queue", JobId.whole(99))).hasMessage("there is no job 99");
    }

    @Test
    void aRestartRepeatsTheOrdersThatWereLostAndNoOthers() throws Exception {
        start(3, "");
        submit("log = log\nqueue 2");
        eventually(() -> assertThat(backend.running).hasSize(2));
        backend.ignoresCommands = true;
        act(Action.REMOVE, "1.1");
        awaitState(submit("queue 2"), JobState.RUNNING);
        stop();
        backend.ignoresCommands = false;

        start(3, "");

        eventually(() -> assertThat(backend.running).containsOnlyKeys("1.0", "1.1", "2.0"));
        backend.obeyStop("1.1");
        awaitState("1.1", JobState.REMOVED);
        eventually(() -> assertThat(backend.started)
                .extracting(Attempt::task)
                .containsExactlyInAnyOrder("1.0", "1.1", "2.0", "2.1"));
        assertThat(events("001.000")).containsExactly("000", "001");
    }

    @Test
    void aJobFromBeforeTheBootThatNoSupervisorKnowsSaysThatItIsRunAgain() throws Exception {
        start(1, "");
        backend.ignoresCommands = true;
        awaitState(submit("queue"), JobState.RUNNING);
        onLoop(store -> store.transaction(true, () -> {
            PoolJob job = store.records().require(JobId.whole(1));
            store.update(job.with(job.status().with(Status.Run.of(1, Instant.ofEpochSecond(1), null))));
            return job;
        }));
        backend.ignoresCommands = false;

        restart(1);
        backend.exit("1.0", 0);

        assertThat(awaitState("1.0", JobState.SUCCEEDED).reason())
                .isEqualTo("run again because the machine was restarted");
    }

    @Test
    void aGangStartsWholeAndItsFinishedMembersStillCountAfterARestart() throws Exception {
        start(2, "");
        awaitState(submit("queue"), JobState.RUNNING);
        submit("gang = true\nqueue 2");
        assertThat(job("2.0").state()).isEqualTo(JobState.WAITING);

        backend.exit("1.0", 0);
        backend.exit("2.0", 0);
        awaitState("2.0", JobState.SUCCEEDED);
        restart(2);
        backend.end("2.1", Outcome.Cause.LOST, 0);

        backend.exit("2.1", 0);
        assertThat(awaitState("2.1", JobState.SUCCEEDED).attempts()).isEqualTo(2);
    }

    @Test
    void aGangThatHasPartlyFinishedStartsAgainWhenItIsReleased() throws IOException {
        start(3, "");
        submit("gang = true\nqueue 3");
        backend.exit("1.0", 0);
        act(Action.HOLD, "1");
        Stream.of("1.1", "1.2").forEach(backend::obeyStop);
        awaitState("1.2", JobState.HELD);

        act(Action.RELEASE, "1");

        eventually(() -> assertThat(backend.running).containsOnlyKeys("1.1", "1.2"));
        assertThatThrownBy(() -> submit("gang = true\naccounting_group = $(q)\nqueue q in (a, b)"))
                .hasMessageContaining("same queue");
    }

    @Test
    void aGuaranteeEvictsAndTheVictimRunsAgain() throws IOException {
        start(1, "queues: [{name: owners, guarantee: {cpu: 1}}]");
        awaitState(submit("queue"), JobState.RUNNING);

        submit("accounting_group = owners\nqueue");

        backend.obeyStop("1.0");
        assertThat(awaitState("1.0", JobState.WAITING).reason()).startsWith("it was evicted for 2.0");
        backend.exit("2.0", 0);
        backend.exit("1.0", 0);
    }

    @Test
    void anAccountingGroupEscapesNeitherALimitNorARule() throws IOException {
        start(3, "queues: [{name: team, limit: {cpu: 1}}, {name: other}]\nrules: [{queue: team}]");

        submit("accounting_group = $(q)\nqueue q in (mine, yours)");

        assertThat(awaitState("1.0", JobState.RUNNING).queue()).isEqualTo("team.mine");
        assertThat(pool().tally(List.of()).states()).isEqualTo(Map.of("running", 1, "waiting", 1));
        assertThatThrownBy(() -> submit("accounting_group = other\nqueue"))
                .hasMessageContaining("a rule sends it to team");
    }

    @Test
    void aMovedJobIsChargedToItsNewQueueAndABadQueueChangesNothing() throws IOException {
        start(3, "createQueues: false\nqueues: [{name: default, limit: {cpu: 1}}, {name: wide}]");
        submit("queue 3");
        awaitState("1.0", JobState.RUNNING);

        assertThatThrownBy(() -> pool().act(Action.MOVE, List.of(JobId.whole(1)), "absent"))
                .isInstanceOf(InputException.class);
        assertThatThrownBy(() -> submit("accounting_group = $(q)\nqueue q in (wide, absent)"))
                .isInstanceOf(InputException.class);
        pool().act(Action.MOVE, List.of(JobId.parse("1.0"), JobId.parse("1.2")), "wide");

        SnapshotProvider queues = new SnapshotProvider(new PoolHost(home, pool, null, "token"));
        eventually(() -> assertThat(queues.current().queues())
                .extracting(queue -> queue.name() + " " + queue.used())
                .containsExactly("default {cpu=1000}", "wide {cpu=2000}"));
        assertThat(job("1.2").queue()).isEqualTo("wide");
        assertThat(pool().tally(List.of()).states()).isEqualTo(Map.of("running", 3));
    }

    @Test
    void runningJobsAreNotMovedPastALimit() throws IOException {
        start(4, "queues: [{name: small, limit: {cpu: 1}}, {name: few, maxRunningJobs: 1}]");
        submit("queue 2");
        awaitState("1.1", JobState.RUNNING);

        for (String queue : List.of("small", "few")) {
            assertThatThrownBy(() -> pool().act(Action.MOVE, List.of(JobId.whole(1)), queue))
                    .hasMessageContaining("nothing was moved");
        }
        assertThat(pool().act(Action.MOVE, List.of(JobId.parse("1.0")), "small"))
                .hasSize(1);
    }

    @Test
    void aShortJobBackfillsAndALongOneDoesNot() throws IOException {
        start(2, "order: fifo");
        awaitState(submit("duration = 1h\nqueue"), JobState.RUNNING);
        submit("request_cpus = 2\nqueue");
        submit("duration = 2h\nqueue");

        awaitState(submit("duration = 10m\nqueue"), JobState.RUNNING);

        assertThat(job("3.0").state()).isEqualTo(JobState.WAITING);
    }

    @Test
    void eachJobGetsItsOwnGpusOfTheKindThatItRequires() throws IOException {
        Path tool = Files.writeString(directory.resolve("nvidia-smi"), """
                #!/bin/sh
                case $1 in *compute_cap) printf '7.5\\n8.0\\n';; *) printf '0, GPU-a, 15360, Tesla T4\\n1, GPU-b, 81920, NVIDIA A100, PCIe\\n';; esac
                """);
        assertThat(tool.toFile().setExecutable(true)).isTrue();
        start(4, "");
        submit("request_gpus = 1\nrequire_gpus = GlobalMemoryMb > 40000\ngpus_minimum_capability = 8\nqueue 2");
        submit("request_gpus = 1\nqueue");

        eventually(() -> assertThat(backend.running).containsOnlyKeys("1.0", "2.0"));
        assertThat(Stream.of("1.0", "2.0").map(this::devicesOf)).containsExactly("GPU-b", "GPU-a");
        backend.exit("2.0", 0);
        eventually(() -> assertThat(job("1.1").reason()).contains("require_gpus"));
        backend.exit("1.0", 0);
        eventually(() -> assertThat(backend.running).containsOnlyKeys("1.1"));
        assertThat(devicesOf("1.1")).isEqualTo("GPU-b");
    }

    @Test
    void requirementsThatReadTheTimeAreTriedAgainAsItPasses() throws IOException {
        start(1, "");

        JobId never = submit("requirements = OpSys == \"WINDOWS\"\nqueue");
        awaitState(submit("requirements = time() > QDate + 1\nqueue"), JobState.RUNNING);

        eventually(() -> assertThat(job(never).reason())
                .isEqualTo("this machine does not meet the requirements OpSys == \"WINDOWS\""));
    }

    @Test
    void pagesCoverEveryJobOnceInEitherOrder() throws IOException {
        start(1, "");
        submit("hold = true\n+Third = ProcId % 3 == 0\nqueue 20");
        assertThat(everyPage(false)).containsExactly(0, 3, 6, 9, 12, 15, 18);

        act(Action.REMOVE, "1");

        assertThat(everyPage(true)).containsExactlyInAnyOrder(0, 3, 6, 9, 12, 15, 18);
    }

    @Test
    void theOldestFinishedSubmissionsAreForgottenWithTheirOutputAfterAMinute() throws IOException {
        start(1, "");
        submit("hold = true\nqueue 2");
        act(Action.REMOVE, "1.0");
        finish(600);
        finish(2);
        finish(2);
        List<Path> output = List.of(keepOutput("2.599"), keepOutput("3.0"));

        tidy(5, Duration.ofSeconds(30));
        assertThat(finishedSubmissions()).containsExactly(1L, 2L, 3L, 4L);
        tidy(5, Duration.ofMinutes(2));

        assertThat(finishedSubmissions()).containsExactly(1L, 3L, 4L);
        assertThat(output).map(Files::exists).containsExactly(false, true);
        assertThatThrownBy(() -> job("2.7")).hasMessageStartingWith("job 2.7 has ended and been forgotten");
        assertThatThrownBy(() -> submit("queue", JobId.whole(2))).hasMessageContaining("forgotten");
        assertThatThrownBy(() -> job("1.2")).hasMessage("there is no job 1.2");
        assertThat(pool().notAwaited()).map(JobId::submission).containsExactly(1L, 3L, 4L);
    }

    @Test
    void whatAnUnfinishedJobComesAfterOrAWaitFollowsIsNotForgotten() throws IOException {
        start(1, "");
        JobId first = submit("queue");
        backend.exit("1.0", 0);
        awaitState(first, JobState.SUCCEEDED);
        JobId dependent = submit("hold = true\nqueue", first);
        pool().tally(List.of(finish(1), submit("hold = true\nqueue")));
        finish(1);

        tidy(0, Duration.ofMinutes(2));
        assertThat(finishedSubmissions()).containsExactly(1L, 3L);
        act(Action.REMOVE, dependent);
        tidy(0, Duration.ofMinutes(2));

        assertThat(finishedSubmissions()).containsExactly(3L);
    }

    @Test
    void aForgottenNumberIsNeverUsedAgain() throws Exception {
        start(1, "");
        finish(1);
        JobSpec spec = onLoop(store -> store.records().require(JobId.whole(1)).spec());
        Submission numbered = Submission.of(pool.reserve(1), List.of(spec), List.of(), 0, false);
        act(Action.REMOVE, pool().submit(numbered).submission());
        tidy(0, Duration.ofMinutes(2));
        restart(1);

        assertThat(finishedSubmissions()).isEmpty();
        assertThatThrownBy(() -> pool().submit(numbered)).hasMessageContaining("is taken");
        assertThat(submit("queue")).isEqualTo(JobId.whole(3));
    }

    @Test
    void theNextServerClearsAwayWhatWasHalfForgotten() throws Exception {
        start(1, "");
        finish(3);
        Path output = keepOutput("1.2");
        onLoop(store -> store.history().forget(List.of(1L)));
        onLoop(store -> store.history().delete(store.history().remnants(1)));
        restart(1);
        assertThat(finishedSubmissions()).isEmpty();

        tidy(100, Duration.ZERO);

        assertThat(output).doesNotExist();
    }

    private JobId finish(int jobs) {
        JobId id = submit("hold = true\nqueue " + jobs);
        act(Action.REMOVE, id);
        return id;
    }

    private Path keepOutput(String job) throws IOException {
        Path file = KeptOutput.file(home.accountDirectory(pool.users().administrator()), job, false);
        Files.createDirectories(file.getParent());
        return Files.writeString(file, "text");
    }

    private void tidy(long mostJobs, Duration later) {
        try (Retention retention = pool.newRetention(home, mostJobs, line -> fail(line));
                Database reader = Database.open(home)) {
            HistoryPruner history = new HistoryPruner(reader);
            eventually(() -> {
                Instant then = Instant.now().plus(later);
                retention.tidy(then);
                assertThat(history.remnants(1)).isEmpty();
                assertThat(history.surplus(
                                mostJobs,
                                then.minus(Retention.GRACE),
                                pool.followed().submissions()::contains,
                                1))
                        .isEmpty();
            });
        }
    }

    private List<Long> finishedSubmissions() {
        return pool().jobs(new PoolAccess.Query(List.of(), true, null, List.of(), 1_000, "")).jobs().stream()
                .map(job -> job.id().submission())
                .distinct()
                .sorted()
                .toList();
    }

    private List<Integer> everyPage(boolean finished) {
        List<Integer> found = new ArrayList<>();
        for (String cursor = ""; cursor != null; ) {
            PoolAccess.Page page =
                    pool().jobs(new PoolAccess.Query(List.of(), finished, "Third", List.of("ProcId"), 2, cursor));
            page.jobs().forEach(job -> found.add(job.attributes().get("ProcId").asInt()));
            cursor = page.next();
        }
        return found;
    }

    private String devicesOf(String task) {
        return backend.running.get(task).environment().get("CUDA_VISIBLE_DEVICES");
    }

    private List<String> events(String job) {
        pool.awaitLogs(pool.users().administrator());
        return backend.log.stream()
                .filter(line -> line.startsWith(" (" + job, 3))
                .map(line -> line.substring(0, 3))
                .toList();
    }

    private void restart(int cores) throws Exception {
        stop();
        start(cores, "");
    }
}
