package dev.dunlin.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.dunlin.pool.api.PoolAccess;
import dev.dunlin.pool.jobs.JobState;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The layouts and messages are those recorded from HTCondor 23.9.6. */
@Tag("slow")
class CondorCommandsIT extends OnLauncher {
    private static final String OWNER = "\\S+ +";
    private static final String DAY = "\\d+/\\d+ \\d\\d:\\d\\d";

    @BeforeEach
    void putTheCommandsOnThePath() throws Exception {
        dunlin("shims", "htcondor", ".bin").succeeds();
        serve("--cpus", "2");
    }

    @Test
    void jobsAreSubmittedListedHeldReleasedAndRemoved() throws Exception {
        write("job.sub", "executable = /bin/sleep\narguments = 600\nlog = job.log\n+Tag = \"text\"\nqueue 3\n");

        assertThat(out("condor_submit job.sub && grep -c '^000' job.log"))
                .isEqualTo("Submitting job(s)...\n3 job(s) submitted to cluster 1.\n3\n");
        awaitState("1.1", JobState.RUNNING);
        assertThat(out("condor_q"))
                .startsWith("\n\n-- Schedd: ")
                .containsPattern("\nOWNER +BATCH_NAME +SUBMITTED +DONE +RUN +IDLE +TOTAL JOB_IDS\n" + OWNER + "ID: 1 +"
                        + DAY + " +_ +2 +1 +3 1.0-2\n\nTotal for query: 3 jobs; 0 completed, 0 removed, 1 idle, 2 run");
        assertThat(out("condor_q -nobatch -submitter $(id -un)"))
                .containsPattern("\n ID +OWNER +SUBMITTED +RUN_TIME ST PRI SIZE CMD\n")
                .containsPattern("\n +1.2 +" + OWNER + DAY + " +0\\+00:00:00 I .* sleep 600\n\n");
        assertThat(out("condor_q 1.0 1.2 7.0 -af:jr JobStatus Tag Absent"))
                .isEqualTo("1.0 2 \"text\" undefined\n1.2 1 \"text\" undefined\n");
        assertThat(out("condor_q -const 'ProcId > 0' -format '%d.' ClusterId -format '%d\\n' ProcId"))
                .isEqualTo("1.1\n1.2\n");
        assertThat(shell("condor_q 1.0 -json").json().at("/0/Tag").asText()).isEqualTo("text");
        assertThat(out("condor_status -af State Cpus TotalCpus; condor_status -avail"))
                .isEqualTo("Claimed 0 2\n");
        assertThat(shell("condor_wait -wait 0 job.log")).isEqualTo(new Result(1, "Time expired.\n", ""));

        assertThat(shell("condor_release 1.2")).isEqualTo(new Result(1, "", "Job 1.2 not held to be released\n"));
        assertThat(shell("condor_hold 1.2 1.2")).isEqualTo(new Result(1, "Job 1.2 held\n", "Job 1.2 already held\n"));
        assertThat(out("condor_q -hold")).containsPattern("HELD_SINCE HOLD_REASON\n +1.2 +" + OWNER + DAY + " held by");
        assertThat(out("condor_release 1")).isEqualTo("All jobs in cluster 1 have been released\n");
        assertThat(shell("condor_rm 1.2 9.0"))
                .isEqualTo(new Result(1, "Job 1.2 marked for removal\n", "Job 9.0 not found\n"));
        assertThat(out("condor_rm -forcex 1.2 && condor_rm -all && condor_wait job.log"))
                .endsWith("All jobs have been marked for removal\nAll jobs done.\n");
        assertThat(out("condor_history 1.2"))
                .matches(" ID +OWNER +SUBMITTED +RUN_TIME +ST COMPLETED +CMD\n +1.2 .* X +" + DAY + " sleep 600\n");
    }

    @Test
    void aScriptWaitsForJobsAndWorkflowsByTheirLogs() throws Exception {
        write("job.sub", "executable = /bin/sh\narguments = \"-c 'echo $(JOB:job) >> ran; exit $(code:0)'\"\nqueue\n");
        write("flow.dag", "JOB a job.sub\nJOB b job.sub\nPARENT a CHILD b\n");

        assertThat(out("condor_submit --terse code=3 -a 'log = job.log' job.sub && condor_wait job.log 1.0"))
                .isEqualTo("1.0 - 1.0\nAll jobs done.\n");
        assertThat(out("condor_submit_dag -maxjobs 1 -notification never flow.dag && condor_wait flow.dag.dagman.log"))
                .endsWith("1 job(s) submitted to cluster 2.\nAll jobs done.\n");

        assertThat(directory.resolve("ran")).hasContent("job\na\nb\n");
        assertThat(out("condor_history 1 -af ExitCode JobStatus")).isEqualTo("3 4\n");
        assertThat(out("condor_history -constraint 'DAGManJobId == 2' -af DAGNodeName"))
                .isEqualTo("b\na\n");
    }

    @Test
    void everyCommandRefusesAnUnknownFlag() throws Exception {
        for (String command :
                List.of("submit", "submit_dag", "q", "rm", "hold", "release", "history", "status", "wait")) {
            assertThat(shell("condor_" + command + " -nonsense"))
                    .isEqualTo(new Result(
                            1, "", "ERROR: the flag \"-nonsense\" is unknown, or is not implemented in Dunlin\n"));
        }
    }

    /** DUNLIN_TEST_PYTHON names a Python that has both. */
    @Test
    void daskJobqueueAndParslComputeAResult() throws Exception {
        String python = System.getenv("DUNLIN_TEST_PYTHON");
        assumeTrue(python != null || System.getenv("CI") != null, "DUNLIN_TEST_PYTHON is not set");
        assertThat(python).as("DUNLIN_TEST_PYTHON").isNotNull();
        // Parsl starts its helpers by name.
        environment.put("PATH", Path.of(python).getParent() + ":" + System.getenv("PATH"));
        environment.put("DUNLIN_TEST_PYTHON", python);
        shell("true").succeeds();

        FutureTask<String> dask = new FutureTask<>(() -> runClient("dask_on_htcondor.py"));
        new Thread(dask).start();

        assertThat(runClient("parsl_on_htcondor.py")).isEqualTo("285\n");
        assertThat(dask.get()).isEqualTo("285\n");
        eventually(() -> assertThat(servers.require().tally(List.of()).states()).isEmpty());
        assertThat(servers.require()
                        .jobs(new PoolAccess.Query(List.of(), true, null, List.of(), 10, ""))
                        .jobs())
                .filteredOn(job -> job.attempts() > 0)
                .hasSize(2);
    }

    private String runClient(String name) throws Exception {
        try (InputStream script = getClass().getResourceAsStream("/clients/" + name)) {
            Files.copy(script, directory.resolve(name));
        }
        return out("\"$DUNLIN_TEST_PYTHON\" " + name);
    }

    private String out(String script) throws Exception {
        Result result = shell(script);
        result.succeeds();
        return result.out();
    }
}
