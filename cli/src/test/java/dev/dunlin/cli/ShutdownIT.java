package dev.dunlin.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dunlin.pool.jobs.JobState;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A shutdown is neither success nor failure, and a job that may have finished is not run again unasked. */
@Tag("slow")
class ShutdownIT extends OnLauncher {
    private static final String FIRST_TIME_ONLY = "[ -e $0 ] && { echo whole > $0.result; exit; }; ";
    private static final String UNTIL_TOLD = "echo $$ >> started; until [ -e go ]; do sleep 0.05; done; $0";

    @ParameterizedTest
    @ValueSource(
            strings = {
                "jobs supervisor server",
                "jobs server supervisor",
                "supervisor jobs server",
                "server supervisor jobs"
            })
    void jobsThatAnOrderlyShutdownEndsRunAgainHoweverTheyExit(String order) throws Exception {
        Process server = serve("--cpus", "2");
        dunlin("submit", "--", "sh", "-c", FIRST_TIME_ONLY + "echo $$ > $0; exec sleep 600", "plain");
        dunlin(
                "submit",
                "--",
                "sh",
                "-c",
                FIRST_TIME_ONLY + "trap 'exit 0' TERM; echo $$ > $0; sleep 600 & wait",
                "polite");
        List<ProcessHandle> jobs = List.of(awaitProcessIn("plain"), awaitProcessIn("polite"));
        ProcessHandle supervisor = jobs.get(0).parent().orElseThrow();

        for (String next : order.split(" ", -1)) {
            (next.equals("jobs") ? jobs : List.of(next.equals("server") ? server.toHandle() : supervisor))
                    .forEach(ProcessHandle::destroy);
            // The gap is the test's input, not a wait for something.
            Thread.sleep(300);
        }
        server.waitFor();
        awaitEnd(supervisor);
        serve();

        assertThat(dunlin("wait")).extracting(Result::status, Result::out).containsExactly(0, "2 succeeded\n");
        assertThat(shell("cat plain.result polite.result").out()).isEqualTo("whole\nwhole\n");
        assertThat(dunlin("why", "2.0").out()).contains("run again because the machine or the service was going down");
    }

    @Test
    void sigtermForAJobAloneFailsItAndForTheSupervisorAloneStopsNothing() throws Exception {
        serve("--cpus", "2");
        dunlin("submit", "--", "sh", "-c", "echo $$ > victim; exec sleep 600");
        dunlin("submit", "--", "sh", "-c", UNTIL_TOLD, "true");
        ProcessHandle supervisor = awaitProcessIn("started").parent().orElseThrow();
        awaitProcessIn("victim").destroy();
        assertThat(awaitState("1.0", JobState.FAILED).signal()).isEqualTo(15);

        supervisor.destroy();
        dunlin("run", "--", "true").succeeds();
        write("go", "");

        assertThat(awaitState("2.0", JobState.SUCCEEDED).attempts()).isOne();
        awaitEnd(supervisor);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aJobThatOutlivesItsSupervisorIsHeldWhetherOrNotTheNextSeesIt(boolean endsAtOnce) throws Exception {
        serve();
        dunlin("submit", "--", "sh", "-c", UNTIL_TOLD, endsAtOnce ? "true" : "seq 50000");

        awaitProcessIn("started").parent().orElseThrow().destroyForcibly();
        if (!endsAtOnce) {
            dunlin("run", "--cpus", "1m", "--", "true").succeeds();
        }
        write("go", "");

        assertThat(awaitState("1.0", JobState.HELD).reason()).contains("exit status is unknown");
        assertThat(directory.resolve("started")).content().hasLineCount(1);
        assertThat(dunlin("logs", "1.0").out()).hasLineCount(endsAtOnce ? 0 : 50_000);
    }

    @Test
    void afterAPowerCutAJobRunsAgainAndSaysSo() throws Exception {
        Process server = serve();
        dunlin("submit", "--", "sh", "-c", FIRST_TIME_ONLY + "echo $$ > $0; exec sleep 600", "job");
        ProcessHandle job = awaitProcessIn("job");
        ProcessHandle supervisor = job.parent().orElseThrow();
        server.destroyForcibly().waitFor();
        supervisor.destroyForcibly();
        awaitEnd(supervisor);
        job.destroyForcibly();
        shell("sed -i \"s/$(cat /proc/sys/kernel/random/boot_id)/earlier/g\" \"$DUNLIN_HOME\"/accounts/*/attempts/*")
                .succeeds();
        assertThat(dunlin("wait").err()).contains("no server is up");

        serve();

        assertThat(dunlin("wait").err()).contains("job 1.0: run again because the machine was restarted");
        assertThat(job("1.0").attempts()).isEqualTo(2);
    }
}
