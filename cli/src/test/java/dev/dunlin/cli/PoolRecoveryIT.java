package dev.dunlin.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dunlin.pool.api.JobView;
import dev.dunlin.pool.api.PoolAccess;
import dev.dunlin.pool.api.PoolClient;
import dev.dunlin.pool.jobs.JobState;
import dev.dunlin.pool.jobs.Submission;
import dev.dunlin.pool.submit.SubmitFile;
import dev.dunlin.pool.submit.Submitter;
import java.io.ByteArrayInputStream;
import java.nio.file.Files;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("slow")
class PoolRecoveryIT extends OnLauncher {
    private static final String UNTIL_TOLD = "echo $$ >> started; until [ -e go ]; do sleep 0.05; done; exit 7";

    @Test
    void aServerThatIsKilledTwentyTimesRunsEveryAcknowledgedJobExactlyOnce() throws Exception {
        Random random = new Random(5);
        Submitter submitter = new Submitter(directory, Map.of(), new ByteArrayInputStream("""
                executable = /bin/sh
                arguments = "-c 'echo $DUNLIN_JOB_ID >> ran; sleep 0.0$(Process); exit $(Process)'"
                log = events
                queue 10
                """.getBytes(UTF_8)));
        Submission ten = Submission.of(
                0, new SubmitFile("-", List.of(), submitter).read(1).jobs(), List.of(), 0, false);
        List<Long> acknowledged = new ArrayList<>();
        int interrupted = 0;
        for (int kill = 0; kill < 20; kill++) {
            Process server = serve("--cpus", "2");
            PoolClient client = servers.require();
            CompletableFuture<Long> number =
                    CompletableFuture.supplyAsync(() -> client.submit(ten).submission());
            // The moment is the test's random input, not a wait for something.
            Thread.sleep(random.nextInt(600));
            server.destroyForcibly().waitFor();
            number.exceptionally(lost -> 0L).thenAccept(acknowledged::add).join();
            interrupted += servers.serverOrRecords().tally(List.of()).states().isEmpty() ? 0 : 1;
        }
        serve("--cpus", "2");
        while (servers.require().notAwaited().size() < 20) {
            acknowledged.add(servers.require().submit(ten).submission());
        }
        dunlin("wait");

        List<JobView> jobs = servers.require()
                .jobs(new PoolAccess.Query(List.of(), true, null, List.of(), 1_000, ""))
                .jobs();
        assertThat(interrupted).isPositive();
        assertThat(jobs)
                .hasSize(200)
                .allSatisfy(job -> assertThat(job.exitCode()).isEqualTo(job.id().index()));
        assertThat(jobs.stream().map(job -> job.id().submission()))
                .containsAll(acknowledged.stream().filter(number -> number > 0).toList());
        assertThat(Files.readAllLines(directory.resolve("ran")))
                .containsExactlyInAnyOrderElementsOf(
                        jobs.stream().map(job -> job.id().toString()).toList());
        assertThat(Files.readAllLines(directory.resolve("events")).stream()
                        .filter(line -> line.matches("00[0-59] .*"))
                        .map(line -> line.substring(0, 17)))
                .hasSize(600)
                .doesNotHaveDuplicates();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aJobOutlivesItsServerAndKeepsItsExitStatus(boolean endsMeanwhile) throws Exception {
        Process server = serve();
        Process run =
                launch("run", "--", "sh", "-c", "echo followed; " + UNTIL_TOLD).start();
        ProcessHandle supervisor = awaitProcessIn("started").parent().orElseThrow();
        // A job can start before its submitter has had the server's answer.
        assertThat(run.inputReader(UTF_8).readLine()).isEqualTo("followed");

        server.destroyForcibly().waitFor();
        if (endsMeanwhile) {
            Files.createFile(directory.resolve("go"));
            eventually(() -> assertThat(supervisor.info().command()).isEmpty());
        }
        serve();
        Files.writeString(directory.resolve("go"), "");

        assertThat(run.waitFor()).isEqualTo(7);
        assertThat(job("1.0"))
                .as(new String(run.getErrorStream().readAllBytes(), UTF_8))
                .extracting(JobView::exitCode, JobView::attempts)
                .containsExactly(7, 1);
        assertThat(Files.readAllLines(directory.resolve("started"))).hasSize(1);
    }

    @Test
    void whileTheDatabaseCannotGrowNewWorkIsRefusedAndNothingIsLost() throws Exception {
        Process server = serve();
        dunlin("submit", "--", "sh", "-c", UNTIL_TOLD);
        awaitFile("started");

        limitFileSize(server, "1024");
        Result refused = dunlin("submit", "--", "true");
        Files.createFile(directory.resolve("go"));
        eventually(() -> assertThat(servers.require().nodes().get(0).running()).isZero());
        limitFileSize(server, "unlimited");

        assertThat(refused.status()).isEqualTo(1);
        assertThat(refused.err()).contains("nothing was queued, because", "pool.db");
        assertThat(dunlin("wait").out()).isEqualTo("1 failed\n");
        assertThat(job("1.0").exitCode()).isEqualTo(7);
        assertThat(dunlin("run", "--", "true").status()).isZero();
    }

    @Test
    void commandsThatStartAServerAtOnceShareOneAndASecondIsRefused() throws Exception {
        List<Process> submits =
                ProcessBuilder.startPipeline(Stream.generate(() -> launch("submit", "-o", "json", "--", "true"))
                        .limit(3)
                        .toList());
        submits.forEach(submit -> submit.onExit().join());

        Result second = dunlin("serve");

        assertThat(dunlin("wait").out()).isEqualTo("3 succeeded\n");
        assertThat(second.status()).isEqualTo(1);
        assertThat(second.err()).contains("another server is already using");
    }

    @Test
    void afterTheDatabaseIsLostNoIdComesAgainAndADamagedOneComesWithAdvice() throws Exception {
        dunlin("run", "-o", "json", "--", "echo", "older").succeeds();
        Files.writeString(home.resolve("pool.db"), "this is no database, ".repeat(100));
        assertThat(dunlin("history").err()).contains("pool.db is damaged", "move that file aside");

        Files.delete(home.resolve("pool.db"));
        String id = dunlin("run", "-o", "json", "--", "echo", "newer")
                .json()
                .at("/jobs/0/id")
                .asText();

        assertThat(dunlin("logs", id).out()).isEqualTo("newer\n");
        assertThat(id).isEqualTo("2.0");
    }

    @Test
    void theJobsOfARestoredDatabaseAreNotRunAgainUnasked() throws Exception {
        serve("--cpus", "1");
        dunlin("submit", "--cpus", "2", "--", "sh", "-c", "echo ran >> ran");
        dunlin("serve", "--stop");
        Files.copy(home.resolve("pool.db"), directory.resolve("copy"));
        serve("--cpus", "2");
        dunlin("run", "--cpus", "2", "--", "true").succeeds();
        dunlin("serve", "--stop");
        Files.copy(directory.resolve("copy"), home.resolve("pool.db"), StandardCopyOption.REPLACE_EXISTING);

        serve("--cpus", "2");

        assertThat(awaitState("1.0", JobState.HELD).reason()).contains("older copy");
        assertThat(directory.resolve("ran")).hasContent("ran");
    }

    private static void limitFileSize(Process process, String bytes) throws Exception {
        assertThat(new ProcessBuilder("prlimit", "--pid", Long.toString(process.pid()), "--fsize=" + bytes + ":")
                        .start()
                        .waitFor())
                .isZero();
    }
}
