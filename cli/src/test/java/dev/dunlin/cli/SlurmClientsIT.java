package dev.dunlin.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.dunlin.pool.jobs.JobState;
import dev.dunlin.pool.jobs.ShellWords;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Drives submitit and dask-jobqueue through Slurm's commands. DUNLIN_TEST_PYTHON names a Python that has both. */
class SlurmClientsIT extends OnLauncher {
    private static final String PYTHON = System.getenv().getOrDefault("DUNLIN_TEST_PYTHON", "");

    @BeforeEach
    void needPython() {
        assumeTrue(!PYTHON.isEmpty() || System.getenv("CI") != null, "DUNLIN_TEST_PYTHON is not set");
        assertThat(PYTHON).as("DUNLIN_TEST_PYTHON, which CI must set").isNotEmpty();
    }

    @Test
    void submititGetsResultsAndRequeuesFromACheckpoint() throws Exception {
        assertThat(linesOf("submitit_on_slurm.py"))
                .containsExactly(
                        "cluster slurm",
                        "squares [(9, '0'), (16, '1')]",
                        "failure True",
                        "restarts 1",
                        "states ['COMPLETED', 'COMPLETED', 'COMPLETED', 'FAILED']");
    }

    @Test
    void daskComputesOnAJobAndCancelsIt() throws Exception {
        assertThat(linesOf("dask_on_slurm.py")).containsExactly("sum 499500", "job 1");
        // A worker that is told to retire may have exited before scancel comes.
        eventually(() -> assertThat(job("1.0").state()).isIn(JobState.REMOVED, JobState.SUCCEEDED));
    }

    private List<String> linesOf(String client) throws IOException, InterruptedException {
        serve("--cpus", "4", "--memory", "8Gi");
        String script =
                Path.of("src/test/resources/clients", client).toAbsolutePath().toString();
        Result result = shell("dunlin shims slurm .bin >&2 && exec " + ShellWords.join(List.of(PYTHON, script)));
        result.succeeds();
        return result.out().lines().toList();
    }
}
