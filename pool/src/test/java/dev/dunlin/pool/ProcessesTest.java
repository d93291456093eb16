package dev.dunlin.pool;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.dunlin.pool.api.JobView;
import dev.dunlin.pool.api.PoolAccess;
import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.jobs.JobState;
import dev.dunlin.pool.machine.Machine;
import dev.dunlin.pool.scheduling.Action;
import dev.dunlin.pool.store.Home;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Real processes, under an embedded pool. */
@Timeout(120)
class ProcessesTest extends OnPool {
    private EmbeddedPool pool;

    @BeforeEach
    void start() {
        PoolServer.Settings settings = new PoolServer.Settings(
                "", 0, false, Machine.Settings.discovered(), null, null, null, 0, null, 0, false, true);
        pool = EmbeddedPool.open(new Home(directory.resolve("home")), settings, Map.of(), System.err::println)
                .orElseThrow();
    }

    @AfterEach
    void stop() {
        pool.close();
    }

    @Override
    protected PoolAccess pool() {
        return pool.access().orElseThrow();
    }

    @Test
    void aJobGetsExactlyItsWordsAndVariablesAndNothingOpenButItsStreams() throws IOException {
        Files.writeString(directory.resolve("in"), "fed\n");
        JobId words = submit(
                "executable = /usr/bin/printf\narguments = \"[%s] '' '$HOME *' ';é' $$(Cpus)\"\noutput = words\nqueue");
        JobId variables = submit(
                "executable = /usr/bin/env\ngetenv = true\nenvironment = \"a.b='$x `y`' MKL_NUM_THREADS=9\"\noutput = variables\nqueue");
        JobId others = script(
                "cat; ls /proc/$$/fd >&2; cut -d' ' -f1,5,6 /proc/$$/stat; grep SigIgn /proc/self/status",
                "input = in\noutput = both\nerror = both");
        Stream.of(words, variables, others).forEach(id -> awaitState(id, JobState.SUCCEEDED));

        assertThat(directory.resolve("words")).content(UTF_8).isEqualTo("[][$HOME *][;é][1]");
        assertThat(directory.resolve("variables"))
                .content()
                .contains(
                        "a.b=$x `y`\n",
                        "MKL_NUM_THREADS=9\n",
                        "OMP_NUM_THREADS=1\n",
                        "CUDA_VISIBLE_DEVICES=\n",
                        "TMPDIR=/tmp/dunlin-2.0-");
        // The shell keeps its script and its saved streams from 10 up.
        assertThat(directory.resolve("both"))
                .content()
                .matches("fed\n0\n1\n(1\\d\n)*2\n(\\d+) \\2 \\2\nSigIgn:\t\\w{9}0000000\n");
    }

    @Test
    void itsScratchDirectoryGoesWithItButNotWhatThatLinksTo() throws IOException {
        Files.createDirectories(directory.resolve("kept/inside"));

        awaitState(
                script("echo $TMPDIR > where; mkdir $TMPDIR/a; ln -s $PWD/kept $TMPDIR/a/link; chmod 0 $TMPDIR/a", ""),
                JobState.SUCCEEDED);

        eventually(() -> assertThat(
                        Path.of(Files.readString(directory.resolve("where")).strip()))
                .doesNotExist());
        assertThat(directory.resolve("kept/inside")).exists();
    }

    @Test
    void anExitStatusIsToldFromASignalAndFromAFailureToStart() throws IOException {
        assertThat(Files.writeString(directory.resolve("windows"), "#!/bin/sh\r\n")
                        .toFile()
                        .setExecutable(true))
                .isTrue();

        assertThat(awaitState(script("exit 137", ""), JobState.FAILED))
                .extracting(JobView::exitCode, JobView::signal)
                .containsExactly(137, null);
        assertThat(awaitState(script("kill -9 $$", ""), JobState.FAILED))
                .extracting(JobView::exitCode, JobView::signal)
                .containsExactly(null, 9);
        assertThat(awaitState(submit("executable = windows\nqueue"), JobState.FAILED)
                        .reason())
                .contains("could not start", "Windows line ends");
        assertThat(awaitState(script("true", "input = absent"), JobState.FAILED).reason())
                .endsWith("absent: No such file or directory");
    }

    @Test
    void stoppingIsAskedForThenForcedAndLeavesNoChildHoweverItHides() throws IOException {
        JobId id = script("""
                trap 'echo asked > trapped' TERM
                (env -i /usr/bin/setsid /bin/sh -c 'trap "" TERM; echo $$ >> pids; exec /bin/sleep 600' &)
                sh -c 'trap "" TERM; echo $$ >> pids; exec sleep 600' &
                while true; do sleep 1; done""", "job_max_vacate_time = 1");
        eventually(
                () -> assertThat(Files.readAllLines(directory.resolve("pids"))).hasSize(2));

        act(Action.REMOVE, id);

        assertThat(awaitState(id, JobState.REMOVED).signal()).isEqualTo(9);
        assertThat(directory.resolve("trapped")).exists();
        assertThat(Files.readAllLines(directory.resolve("pids"))).noneMatch(ProcessesTest::isAlive);
    }

    @Test
    void whatAJobLeavesBehindIsStoppedAndAnotherJobsIsNot() throws IOException {
        assumeTrue(Runtime.getRuntime().availableProcessors() > 1);
        script("(env -i /usr/bin/setsid /bin/sh -c 'echo $$ > others; exec /bin/sleep 600' &); sleep 600", "");
        eventually(() ->
                assertThat(Files.readAllLines(directory.resolve("others"))).hasSize(1));

        awaitState(
                script("setsid sh -c 'echo $$ > own; exec sleep 600' & until [ -s own ]; do sleep 0.01; done", ""),
                JobState.SUCCEEDED);

        assertThat(Files.readAllLines(directory.resolve("own"))).noneMatch(ProcessesTest::isAlive);
        assertThat(Files.readAllLines(directory.resolve("others"))).allMatch(ProcessesTest::isAlive);
    }

    @Test
    void aJobThatIsStoppedForALimitSaysWhichAndIsNotRetried() throws IOException {
        JobId large = script(hold(200) + " & sleep 600", "request_memory = 50M\nmax_retries = 1");
        JobId slow = script("sleep 600", "allowed_execute_duration = 1");

        assertThat(awaitState(large, JobState.FAILED))
                .extracting(JobView::reason, JobView::attempts, job -> job.peakMemoryMib() >= 50)
                .containsExactly("stopped for going over its memory limit of 50Mi", 1, true);
        assertThat(awaitState(slow, JobState.FAILED).reason()).contains("time limit of 1s");
    }

    @Test
    void peakMemoryAndCpuTimeAreRecorded() throws IOException {
        JobView job =
                awaitState(script("timeout 4 " + hold(60) + "; true", "request_memory = 200M"), JobState.SUCCEEDED);

        assertThat(job.peakMemoryMib()).isBetween(60L, 100L);
        assertThat(job.cpuSeconds()).isPositive();
    }

    /** A command that holds so many mebibytes until it is stopped. */
    static String hold(int mebibytes) {
        return "sh -c 'dd if=/dev/zero bs=" + mebibytes + "M count=1 | sleep 600'";
    }

    private JobId script(String script, String commands) throws IOException {
        Path file = Files.writeString(Files.createTempFile(directory, "job", ".sh"), script + "\n");
        return submit("arguments = " + file + "\n" + commands + "\nqueue");
    }

    private static boolean isAlive(String pid) {
        return ProcessHandle.of(Long.parseLong(pid))
                .flatMap(process -> process.info().command())
                .isPresent();
    }
}
