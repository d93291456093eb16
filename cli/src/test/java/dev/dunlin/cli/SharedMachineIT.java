package dev.dunlin.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.dunlin.pool.api.JobView;
import dev.dunlin.pool.api.ServerAddress;
import dev.dunlin.pool.jobs.HostIdentity;
import dev.dunlin.pool.jobs.JobState;
import dev.dunlin.pool.machine.UnixAccounts;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** However many commands share a home, the machine is handed out once. */
@Tag("slow")
class SharedMachineIT extends OnLauncher {
    private static final String HOLD_A_GPU = "echo $CUDA_VISIBLE_DEVICES > $0; until [ -e go ]; do sleep 0.05; done";

    @Test
    void runsWithoutAServerShareTheGpusAndEachGetsItsOwnOutput() throws Exception {
        fakeGpus("");
        Process first = launch(
                        "run",
                        "--cpus",
                        "1m",
                        "--gpus",
                        "1",
                        "--count",
                        "1",
                        "--",
                        "sh",
                        "-c",
                        HOLD_A_GPU + "; echo first; exit 3",
                        "one")
                .start();
        awaitFile("one");

        Process second = launch(
                        "run", "--cpus", "1m", "--gpus", "1", "--", "sh", "-c", HOLD_A_GPU + "; echo second", "two")
                .start();
        awaitFile("two");
        write("go", "");

        assertThat(List.of(first.waitFor(), second.waitFor())).containsExactly(3, 0);
        assertThat(shell("cat one two").out()).isEqualTo("GPU-a\nGPU-b\n");
        assertThat(first.inputReader(UTF_8).lines()).containsExactly("first");
        assertThat(second.inputReader(UTF_8).lines()).containsExactly("second");
        assertThat(job("1.0")).extracting(JobView::exitCode, JobView::attempts).containsExactly(3, 1);
    }

    @Test
    void manyRunsAtOnceNeverOvercommitAndRunEachJobOnce() throws Exception {
        String all = Integer.toString(Runtime.getRuntime().availableProcessors());
        writeScript("job", "mkdir busy || echo $1 >> overlaps; sleep 0.1; rmdir busy; echo $1");

        Result runs = shell("for run in a b c d; do dunlin run --cpus " + all
                + " --count 15 -- ./job $run{} >> out.$run & done; wait");

        assertThat(directory.resolve("overlaps")).doesNotExist();
        assertThat(shell("cat out.*").out().lines()).as(runs.err()).hasSize(60).doesNotHaveDuplicates();
    }

    @Test
    void aJobOfARunCanSubmitJobsThatOutliveIt() throws Exception {
        shell("dunlin run --cpus 1m -- dunlin submit -- sh -c 'until [ -e go ]; do sleep 0.05; done'")
                .succeeds();

        write("go", "");

        assertThat(awaitState("2.0", JobState.SUCCEEDED).attempts()).isOne();
    }

    @Test
    void aSuspendedRunKeepsNobodyFromTheMachine() throws Exception {
        Process run = launch("run", "--cpus", "1m", "--", "sh", "-c", HOLD_A_GPU, "started")
                .start();
        awaitFile("started");
        shell("kill -STOP " + run.pid()).succeeds();

        dunlin("run", "--", "touch", "go").succeeds();

        eventually(() -> assertThat(run.isAlive()).isFalse());
        assertThat(run.exitValue()).isZero();
    }

    @Test
    void whatAKilledRunLeavesRunningIsStoppedBeforeItsRoomIsUsedAndTheRestIsRemoved() throws Exception {
        String all = Integer.toString(Runtime.getRuntime().availableProcessors());
        Process run = launch(
                        "run", "--cpus", all, "--count", "50", "--", "sh", "-c", "echo $$ >> started; exec sleep 60")
                .start();
        ProcessHandle left = awaitProcessIn("started");
        run.destroyForcibly().waitFor();

        dunlin("run", "--", "sh", "-c", "[ ! -e /proc/" + left.pid() + "/cwd ]").succeeds();

        assertThat(job("1.0").state()).isEqualTo(JobState.REMOVED);
        assertThat(job("1.49")).extracting(JobView::state, JobView::attempts).containsExactly(JobState.REMOVED, 0);
    }

    @Test
    void aGpuKeepsItsJobAcrossARestartWhateverEachSubmitterCouldSee() throws Exception {
        fakeGpus("");
        environment.put("CUDA_VISIBLE_DEVICES", "1");
        dunlin("submit", "--cpus", "1m", "--gpus", "1", "--", "sh", "-c", HOLD_A_GPU, "one")
                .succeeds();
        awaitFile("one");
        assertThat(dunlin("run", "--gpus", "2", "--", "true").status()).isEqualTo(2);
        dunlin("serve", "--stop");

        environment.remove("CUDA_VISIBLE_DEVICES");
        dunlin("submit", "--cpus", "1m", "--gpus", "1", "--", "sh", "-c", HOLD_A_GPU, "two")
                .succeeds();
        awaitFile("two");

        assertThat(shell("cat one two").out()).isEqualTo("GPU-b\nGPU-a\n");
    }

    @Test
    void migInstancesAreGpus() throws Exception {
        fakeGpus(
                "GPU 0: A100 (UUID: GPU-a)\\n  MIG 3g.20gb     Device  0: (UUID: MIG-x)\\n  MIG 1g.5gb      Device  1: (UUID: MIG-y)\\nGPU 1: A100 (UUID: GPU-b)");

        assertThat(dunlin("run", "--gpus", "3", "--", "printenv", "CUDA_VISIBLE_DEVICES")
                        .out())
                .isEqualTo("MIG-x,MIG-y,GPU-b\n");
    }

    @Test
    void aFailingNvidiaSmiIsLoggedAndTheServerKeepsToItsVisibleDevices() throws Exception {
        environment.put(
                "PATH",
                writeScript("bin/nvidia-smi", "echo Driver/library version mismatch; exit 18")
                                .getParent() + ":" + System.getenv("PATH"));
        environment.put("CUDA_VISIBLE_DEVICES", "2,3");
        serve("--gpus", "2");
        environment.remove("CUDA_VISIBLE_DEVICES");

        assertThat(dunlin("run", "--gpus", "2", "--", "printenv", "CUDA_VISIBLE_DEVICES")
                        .out())
                .isEqualTo("2,3\n");
        assertThat(directory.resolve("server.out"))
                .content()
                .contains("nvidia-smi ended with status 18: Driver/library version mismatch");
    }

    @Test
    void anotherMachineThatSharesTheHomeIsKeptOut() throws Exception {
        assumeTrue(UnixAccounts.uid() == 0, "only root can play another machine");
        Process run = launch("run", "--", "sh", "-c", HOLD_A_GPU, "started").start();
        awaitFile("started");
        write("boot", "another-boot\n");

        Result elsewhere = shell(
                "unshare -mu sh -c 'echo other > /proc/sys/kernel/hostname; mount --bind boot /proc/sys/kernel/random/boot_id; dunlin jobs'");
        write("go", "");

        assertThat(elsewhere.err()).contains("the home of a pool on another machine, " + HostIdentity.NAME);
        assertThat(run.waitFor()).isZero();
    }

    @Test
    void aServerThatASubmitStartsTakesItsJavaOptionsAndNotItsRestrictions() throws Exception {
        String limits = "sh -c 'nice; ulimit -t; ulimit -n; grep Cpus_allowed_list /proc/self/status'";
        environment.put("DUNLIN_JAVA_OPTIONS", "-Xmx333m");
        shell("ulimit -t 500; ulimit -n 300; nice -n 7 taskset -c 0 dunlin submit -- true")
                .succeeds();

        List<String> job = shell("dunlin run --cpus " + Runtime.getRuntime().availableProcessors() + " -- " + limits)
                .out()
                .lines()
                .toList();

        List<String> own = shell(limits).out().lines().toList();
        assertThat(List.of(job.get(0), job.get(1), job.get(3))).containsExactly(own.get(0), own.get(1), own.get(3));
        assertThat(Long.parseLong(job.get(2))).isGreaterThan(300);
        assertThat(Path.of("/proc/"
                        + ServerAddress.of(servers.home())
                                .orElseThrow()
                                .process()
                                .pid() + "/cmdline"))
                .content()
                .contains("-Xmx333m");
    }

    @Test
    void aServerKeepsTheOptionsOfTheLastUnlessTheyAreGivenAnewOrReset() throws Exception {
        write("teams.yaml", "queues: [{name: lab}]");
        serve("--cpus", "7", "--memory", "1Gi", "--policy", "teams.yaml");
        String restart = "dunlin nodes; dunlin queues; dunlin serve --stop";
        shell(restart).succeeds();

        serve();
        assertThat(shell(restart).out()).contains("of 7", "of 1Gi", "lab");
        serve("--cpus", "5");
        assertThat(shell(restart).out()).contains("of 5", "of 1Gi", "lab");
        serve("--reset", "--cpus", "3");
        assertThat(shell(restart).out()).contains("of 3").doesNotContain("of 1Gi", "lab");
        assertThat(dunlin("run", "--cpus", "4", "--", "true").err()).contains("could never run");
    }

    @Test
    void jobsShareAGpuAndEachShowsWhichItHas() throws Exception {
        fakeGpus("");
        for (String gpus : List.of("0.5", "1", ".25", "0.5")) {
            dunlin("submit", "--cpus", "1m", "--gpus", gpus, "--", "sh", "-c", "until [ -e go ]; do sleep 0.1; done");
        }

        assertThat(Stream.of("1.0", "2.0", "3.0").flatMap(id -> awaitState(id, JobState.RUNNING).gpuIds().stream()))
                .containsExactly("GPU-a", "GPU-b", "GPU-a");
        assertThat(dunlin("jobs", "--columns", "asks,gpu").out())
                .containsPattern("0.25 gpu +GPU-a")
                .containsPattern("0.5 gpu +-");
        assertThat(dunlin("why", "4.0").out()).contains("at most 0.25 is free");

        assertThat(dunlin("submit", "--gpus", "1.5", "--", "true").err())
                .contains("neither a whole number nor a part of one GPU");
        write("go", "");
        awaitState("4.0", JobState.SUCCEEDED);
    }

    private void fakeGpus(String listing) throws IOException {
        Path tool = writeScript("bin/nvidia-smi", """
                case $1 in
                  -L) printf '%s\\n';;
                  *compute_cap) printf '8.0\\n8.0\\n';;
                  *) printf '0, GPU-a, 40960, A100\\n1, GPU-b, 40960, A100\\n';;
                esac""".formatted(listing));
        environment.put("PATH", tool.getParent() + ":" + System.getenv("PATH"));
    }
}
