package dev.dunlin.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import org.junit.jupiter.api.Test;

class SlurmLoginShellIT extends OnLauncher {
    @Test
    void aLoginShellKeepsTheCommandsAndWhyKnowsAnArraysTask() throws Exception {
        write(".bash_profile", "PATH=/nowhere\n");
        environment.put("HOME", directory.toString());
        write(
                "job.sbatch",
                "#!/bin/bash -l\n#SBATCH --array=3-4 --output=%a.out\ntype -t srun scontrol\nexit $SLURM_ARRAY_TASK_ID\n");

        dunlin("run", "job.sbatch");

        assertThat(Files.readAllLines(directory.resolve("4.out"))).endsWith("function", "function");
        assertThat(dunlin("why", "1_4").out()).contains("exit status 4");
    }
}
