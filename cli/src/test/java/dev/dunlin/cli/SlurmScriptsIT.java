package dev.dunlin.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dunlin.pool.jobs.ShellWords;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Test;

/** Runs batch scripts, and compares their files, states and exit statuses with what they gave on a real Slurm. */
class SlurmScriptsIT extends OnLauncher {
    private static final Path CASES =
            Path.of("src/test/resources/oracles/slurm").toAbsolutePath();

    @Test
    void scriptsGiveWhatTheyGiveOnSlurm() throws Exception {
        serve("--cpus", "32", "--memory", "64Gi");
        // So that a transcript can tell ids from other numbers.
        servers.require().reserve(70_000);
        dunlin("shims", "slurm", ".bin").succeeds();
        List<String> names = cases();
        assertThat(names).hasSizeGreaterThanOrEqualTo(30);
        Map<String, Future<Result>> running = new TreeMap<>();
        ExecutorService threads = Executors.newFixedThreadPool(10);
        try {
            for (String name : names) {
                ProcessBuilder transcript = launchShell("exec timeout 200 bash "
                                + ShellWords.quote(CASES.resolve("transcript").toString()) + " " + name)
                        .directory(
                                Files.createDirectory(directory.resolve(name)).toFile());
                running.put(name, threads.submit(() -> resultOf(name, transcript)));
            }
            SoftAssertions softly = new SoftAssertions();
            for (Map.Entry<String, Future<Result>> one : running.entrySet()) {
                Result result = one.getValue().get();
                softly.assertThat(result.out())
                        .as("%s, which ended with %d: %s", one.getKey(), result.status(), result.err())
                        .isEqualTo(Files.readString(CASES.resolve(one.getKey() + ".txt")));
            }
            softly.assertAll();
        } finally {
            threads.shutdownNow();
        }
    }

    @Test
    void dunlinsOwnCommandsReadAScript() throws Exception {
        write("job.sbatch", """
                #!/bin/sh
                #SBATCH --job-name=own --partition=gpu-long --account=lab --mail-type=ALL
                #SBATCH --time=10 --mem=300M --output=%x-%j.txt
                srun echo "$SLURM_JOB_NAME $1"
                exit 3
                """);
        assertThat(dunlin("run", "job.sbatch").status()).isEqualTo(3);
        assertThat(directory.resolve("own-1.txt")).hasContent("own ");
        assertThat(job("1.0").memoryMib()).isEqualTo(300);

        dunlin("submit", "job.sbatch").succeeds();
        Files.delete(directory.resolve("job.sbatch"));
        assertThat(dunlin("wait", "2").status()).isNotZero();
        assertThat(directory.resolve("own-2.txt")).hasContent("own ");
    }

    @Test
    void aLimitIsNamedInTheLogAndWhyFreesWhatCameAfter() throws Exception {
        serve("--cpus", "1");
        write(
                "large.sbatch",
                "#!/bin/bash\n#SBATCH --mem=20M -o log\n[ -e mended ] || { x=$(head -c 100M /dev/zero | tr '\\0' x); sleep 600; }\n");
        write("next.sbatch", "#!/bin/sh\n#SBATCH --dependency=afterok:1\ntrue\n");
        dunlin("submit", "large.sbatch").succeeds();
        dunlin("submit", "next.sbatch").succeeds();
        assertThat(dunlin("wait", "1").status()).isNotZero();

        eventually(() -> assertThat(directory.resolve("log")).content().contains("over its memory limit of 20Mi"));
        assertThat(dunlin("why", "2").out()).contains("'dunlin retry 1");
        write("mended", "");
        dunlin("retry", "1").succeeds();
        dunlin("wait", "2").succeeds();
    }

    @Test
    void theAccountInTheEnvironmentIsListed() throws Exception {
        dunlin("shims", "slurm", ".bin").succeeds();

        Result listed = resultOf(
                "listed",
                launchShell(
                        "list() { .bin/sacctmgr -n -s -P list user me format=account; }; list; export SBATCH_ACCOUNT=lab; list"));

        assertThat(listed.out()).isEqualTo("lab\n");
    }

    /** Those that wait for a time limit come first. */
    private static List<String> cases() throws IOException {
        try (Stream<Path> files = Files.list(CASES)) {
            return files.map(file -> file.getFileName().toString())
                    .filter(name -> name.endsWith(".sbatch"))
                    .map(name -> name.replace(".sbatch", ""))
                    .sorted(Comparator.comparing((String name) -> !name.matches("(signal|time)-.*"))
                            .thenComparing(name -> name))
                    .toList();
        }
    }

    private Result resultOf(String name, ProcessBuilder transcript) throws IOException, InterruptedException {
        Path out = directory.resolve(name + ".txt");
        Process process = transcript
                .redirectErrorStream(true)
                .redirectOutput(out.toFile())
                .start();
        process.getOutputStream().close();
        int status = process.waitFor();
        // One that has hung shows how far it came.
        Path draft = directory.resolve(name).resolve(".transcript");
        return new Result(status, Files.readString(out), status == 0 ? "" : Files.readString(draft));
    }
}
