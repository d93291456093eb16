package dev.dunlin.benchmarks;

import static dev.dunlin.benchmarks.Benchmarks.print;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import dev.dunlin.runtime.input.PlainJson;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;

/** Three pools as processes of their own, through their own commands. */
@Command(
        name = "flock",
        description =
                "How soon a job starts in the third pool of three, how fast short jobs flow, and what a large file costs.")
final class FlockBenchmark implements Callable<Integer> {
    private static final int SAMPLES = 11;
    private static final int JOBS = 1_000;
    private static final int FILE_MEGABYTES = 500;

    private final Map<String, Process> servers = new LinkedHashMap<>();
    private String launcher = "";
    private Path scratch = Path.of("");

    @Override
    public Integer call() throws IOException, InterruptedException {
        launcher = Benchmarks.launcher();
        scratch = Files.createTempDirectory("dunlin-flock-");
        try {
            for (String name : List.of("home", "second", "third")) {
                servers.put(
                        name,
                        new ProcessBuilder(command(
                                        name, "exec \"$dunlin\" serve --cpus 2 --run-as \"$(id -un)\" --name " + name))
                                .start());
                shell(name, "until \"$dunlin\" nodes; do sleep 0.5; done");
                if (!name.equals("home")) {
                    shell("home", "\"$dunlin\" flock add '" + shell(name, "\"$dunlin\" flock invite home") + "'");
                }
            }
            shell(
                    "home",
                    "printf '#!/bin/sh\\ndate +%%s%%3N\\n' > clock; printf '#!/bin/sh\\necho $1\\n' > echo; chmod +x clock echo");
            Files.writeString(
                    scratch.resolve("one.sub"),
                    "executable = clock\nflock = true\noutput = started\nrequirements = Name == \"third\"\nqueue\n");
            print("the first job ever: %.0f ms", delay());
            delays("all are up", ":", ":");
            long second = requireNonNull(servers.get("second")).pid();
            delays("the second has just begun to hang", "kill -STOP " + second, "kill -CONT " + second);
            shortJobs();
            largeFile();
            shell("home", "kill -KILL " + second);
            delays("the second is down", ":", ":");
        } finally {
            for (Process server : servers.values()) {
                server.destroy();
                server.waitFor();
            }
            Benchmarks.outputOf(List.of("rm", "-r", scratch.toString()));
        }
        return 0;
    }

    private void delays(String state, String before, String after) throws IOException, InterruptedException {
        double[] millis = new double[SAMPLES];
        for (int sample = 0; sample < SAMPLES; sample++) {
            shell("home", before);
            try {
                millis[sample] = delay();
            } finally {
                shell("home", after + "; sleep 0.5");
            }
        }
        System.out.println(SpeedBenchmark.row(state + ", ms", 0, millis));
    }

    /** From home's reading of the submission to the job's own reading of the clock. */
    private double delay() throws IOException, InterruptedException {
        JsonNode job = PlainJson.mapper()
                .readTree(shell("home", "\"$dunlin\" run -o json one.sub"))
                .at("/jobs/0");
        return (double)
                (Long.parseLong(Files.readString(scratch.resolve("started")).strip())
                        - Instant.parse(job.get("submitted").asText()).toEpochMilli());
    }

    private void shortJobs() throws IOException, InterruptedException {
        Files.writeString(
                scratch.resolve("many.sub"),
                "executable = echo\nflock = true\narguments = $(Process)\noutput = out.$(Process)\nrequirements = Name != \"home\"\nqueue "
                        + JOBS);
        long start = System.nanoTime();
        shell("home", "\"$dunlin\" run many.sub");
        double seconds = Benchmarks.secondsSince(start);
        for (int index = 0; index < JOBS; index++) {
            if (!Files.readString(scratch.resolve("out." + index)).equals(index + "\n")) {
                throw new IOException("job " + index + " has the wrong output");
            }
        }
        print("%,d short jobs in the two other pools: %.0f a second", JOBS, JOBS / seconds);
    }

    /** The file goes to the third pool, and comes back under another name. */
    private void largeFile() throws IOException, InterruptedException {
        shell("home", "head -c " + FILE_MEGABYTES + "000000 /dev/urandom > large");
        Files.writeString(scratch.resolve("large.sub"), """
                executable = /bin/cp
                transfer_executable = false
                arguments = large copy
                transfer_input_files = large
                transfer_output_files = copy
                flock = true
                requirements = Name == "third"
                queue
                """);
        double before = cpuOfBothEnds();
        long start = System.nanoTime();
        shell("home", "\"$dunlin\" run large.sub");
        double seconds = Benchmarks.secondsSince(start);
        double cpu = cpuOfBothEnds() - before;
        shell("home", "cmp large copy");
        print(
                "%d MB there and back: %.1f s, and %.0f MB for each second of the two servers' CPU",
                FILE_MEGABYTES, seconds, 2 * FILE_MEGABYTES / cpu);
    }

    private double cpuOfBothEnds() {
        return Benchmarks.cpuSeconds(requireNonNull(servers.get("home")))
                + Benchmarks.cpuSeconds(requireNonNull(servers.get("third")));
    }

    private String shell(String pool, String script) throws IOException, InterruptedException {
        return new String(Benchmarks.outputOf(command(pool, script)), UTF_8).strip();
    }

    private List<String> command(String pool, String script) {
        return List.of(
                "env",
                "-C",
                scratch.toString(),
                "dunlin=" + launcher,
                "DUNLIN_HOME=" + scratch.resolve(pool),
                "sh",
                "-c",
                "exec 2>/dev/null; " + script);
    }
}
