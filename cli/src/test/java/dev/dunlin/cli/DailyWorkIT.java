package dev.dunlin.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dunlin.pool.jobs.JobState;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Retries, edits, dependencies, caps, tables, streams and terminals. */
@Tag("slow")
class DailyWorkIT extends OnLauncher {
    private List<String> lines(String name) throws IOException {
        return Files.readAllLines(directory.resolve(name));
    }

    @Test
    void aRetryRunsWhatFailedAndThenWhatWasNotRunBecauseOfIt() throws Exception {
        serve("--cpus", "1");
        shell("""
                dunlin submit --count 3 -- sh -c 'echo first {} >> ran; [ {} != 1 ] || [ -e mended ]'
                dunlin submit --count 3 --after-each 1 -- sh -c 'echo second {} >> ran'
                dunlin submit --after 2 -- sh -c 'echo third >> ran'
                """).succeeds();
        assertThat(dunlin("wait", "1", "2", "3").status()).isEqualTo(1);
        assertThat(lines("ran")).containsExactlyInAnyOrder("first 0", "first 1", "first 2", "second 0", "second 2");

        write("ran", "");
        assertThat(dunlin("retry", "--all").out()).contains("1.1", "2.1", "3.0");
        assertThat(dunlin("wait", "1", "2", "3").status()).isEqualTo(1);
        write("mended", "");
        dunlin("retry", "1").succeeds();

        dunlin("wait", "1", "2", "3").succeeds();
        assertThat(lines("ran")).containsExactly("first 1", "first 1", "second 1", "third");
        assertThat(dunlin("retry", "1").out()).contains("0 jobs");
    }

    @Test
    void aDependencyGoesByHowTheOtherJobEnded() throws Exception {
        serve("--cpus", "1");
        shell("""
                dunlin submit -- true
                dunlin submit -- false
                for kind in after after-any after-failure; do for id in 1 2; do
                  dunlin submit --$kind $id -- sh -c "echo $kind $id >> ran"
                done; done
                dunlin wait
                """);

        assertThat(lines("ran")).containsExactlyInAnyOrder("after 1", "after-any 1", "after-any 2", "after-failure 2");
    }

    @Test
    void aSweepKeepsToItsCapsAndToThePolicysLimits() throws Exception {
        Path policy = write("policy.yaml", "version: 1\npool:\n  concurrencyLimits: {database: 1}\n");
        serve("--cpus", "8", "--policy", policy.toString());
        writeScript("alone", "mkdir lock && sleep 0.1 && rmdir lock");

        dunlin("run", "--count", "4", "--max-running", "1", "--", "./alone").succeeds();
        dunlin("run", "--count", "4", "--concurrency-limits", "Database", "--", "./alone")
                .succeeds();
        shell("dunlin run --count 9 --max-running 1 --max-failures 2 -- sh -c 'echo {} >> ran; [ -e mended ]'");
        assertThat(lines("ran")).containsExactly("0", "1");

        write("mended", "");
        shell("dunlin retry 3 && dunlin wait 3").succeeds();
        assertThat(lines("ran")).hasSize(11);
    }

    @Test
    void theCommandThatWhyPrintsStartsTheJob() throws Exception {
        serve("--cpus", "3");
        shell("dunlin submit --cpus 2 -- sleep 600 && dunlin submit --cpus 2 -- true")
                .succeeds();
        awaitState("1.0", JobState.RUNNING);

        String command = dunlin("why", "2.0")
                .out()
                .lines()
                .filter(line -> line.contains("dunlin edit") && line.contains("--cpus"))
                .findFirst()
                .orElseThrow();
        shell(command.substring(command.indexOf("dunlin edit"))).succeeds();

        awaitState("2.0", JobState.SUCCEEDED);
        assertThat(dunlin("edit", "1.0", "--cpus", "1").out()).contains("0 jobs", "hold a running job first");
    }

    @Test
    void aTableIsReadByColumnAndItsValuesStayText() throws Exception {
        write("runs.csv", "name,Note (µg/l)\r\none,\"a, \"\"b\"\"\"\r\n\r\ntwo,$(touch x) {name}\r\n");

        dunlin(
                        "run",
                        "--csv",
                        "runs.csv",
                        "--output",
                        "{name}.out",
                        "--error",
                        "{name}.err",
                        "--",
                        "sh",
                        "-c",
                        "echo \"$0\"; echo \"$1\" >&2",
                        "{Note (µg/l)}",
                        "{note_µg_l} {\"name\"}")
                .succeeds();

        assertThat(lines("one.out")).containsExactly("a, \"b\"");
        assertThat(lines("two.out")).containsExactly("$(touch x) {name}");
        assertThat(lines("two.err")).containsExactly("$(touch x) {name} {\"name\"}");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void runPassesInputAndExitStatusThrough(boolean withServer) throws Exception {
        if (withServer) {
            serve();
        }
        Result result = shell("printf 'b\\na\\n' | dunlin run -- sh -c 'sort; exit 7'");

        assertThat(result.out()).as(result.err()).isEqualTo("a\nb\n");
        assertThat(result.status()).isEqualTo(7);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aShellGetsATerminalAndItsOwnCores(boolean withServer) throws Exception {
        if (withServer) {
            serve();
        }
        Process terminal = launchShell("exec script -qec 'dunlin run --cpus 1 -- sh' screen")
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .start();
        try (OutputStream keys = terminal.getOutputStream()) {
            keys.write("[ -t 0 ] && [ -t 1 ] && env -u OMP_NUM_THREADS nproc > cores; exit 5\n".getBytes(UTF_8));
            keys.flush();
            assertThat(terminal.waitFor())
                    .as(Files.readString(directory.resolve("screen")))
                    .isEqualTo(5);
        }
        assertThat(lines("cores")).containsExactly("1");
    }

    @Test
    void aDrainLetsOnlyJobsStartThatEndInTimeAndOutlastsTheServer() throws Exception {
        serve("--cpus", "2");
        shell("dunlin drain --by 1h && dunlin submit --duration 2h -- true && dunlin serve --stop")
                .succeeds();
        serve();

        dunlin("run", "--duration", "5m", "--", "true").succeeds();
        assertThat(job("1.0").state()).isEqualTo(JobState.WAITING);
        assertThat(dunlin("why", "1.0").out()).contains("drained");

        dunlin("resume").succeeds();
        awaitState("1.0", JobState.SUCCEEDED);
    }

    @Test
    void thePolicyGivesDefaultsAndAHookThatRunsOncePerSubmission() throws Exception {
        Path hook = writeScript(
                "hook", "echo $DUNLIN_SUBMISSION $DUNLIN_SUCCEEDED $DUNLIN_FAILED >> '" + directory + "/ended'");
        Path policy = write(
                "policy.yaml",
                "version: 1\npool:\n  defaultTimeLimit: 1s\n  maxTimeLimit: 1h\n  onSubmissionEnd: " + hook + "\n");
        serve("--cpus", "2", "--policy", policy.toString());

        assertThat(dunlin("submit", "--time-limit", "2h", "--", "true").err()).contains("longer than the 1h");
        assertThat(dunlin("run", "--", "sleep", "600").err()).contains("time limit of 1s");
        dunlin("run", "--count", "3", "--time-limit", "1h", "--", "test", "{}", "!=", "0");

        eventually(() -> assertThat(lines("ended")).containsExactly("1 0 1", "2 2 1"));
    }

    @Test
    void aConstraintChoosesTheJobsToActOn() throws Exception {
        serve("--cpus", "2");
        shell("dunlin drain && dunlin submit --count 3 -- true && dunlin remove --constraint 'ProcId > 0'")
                .succeeds();

        assertThat(Stream.of("1.0", "1.1", "1.2").map(id -> job(id).state()))
                .containsExactly(JobState.WAITING, JobState.REMOVED, JobState.REMOVED);
    }

    @Test
    void runEndsOnceAJobCanNoLongerReleaseItself() throws Exception {
        write("job.sub", """
                shell = echo ran >> ran; exit 3
                on_exit_hold = ExitCode == 3
                periodic_release = NumHolds < 2 && time() - EnteredCurrentStatus > 0
                queue
                """);

        assertThat(dunlin("run", "job.sub").err()).contains("on_exit_hold");
        assertThat(lines("ran")).hasSize(2);
    }

    @Test
    void aRequestGrowsAfterItsJobRunsOutOfMemory() throws Exception {
        write("job.sub", """
                shell = echo ran >> ran; dd if=/dev/zero bs=150M count=1 | (sleep 2; cat > /dev/null)
                request_memory = 50
                retry_request_memory = 400
                queue
                """);

        dunlin("run", "job.sub").succeeds();

        assertThat(lines("ran")).hasSize(2);
    }

    @Test
    void aJobThatIsHeldForItsMemoryIsAdvisedToAskForMore() throws Exception {
        serve();
        write("job.sub", """
                shell = dd if=/dev/zero bs=150M count=1 | sleep 600
                request_memory = 20
                retry_request_memory = 40
                queue
                """);
        dunlin("submit", "job.sub").succeeds();
        awaitState("1.0", JobState.HELD);

        assertThat(dunlin("why", "1.0").out()).contains("dunlin edit 1.0 --memory 80Mi && dunlin release 1.0");
    }
}
