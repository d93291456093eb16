package dev.dunlin.benchmarks;

import static dev.dunlin.benchmarks.Benchmarks.print;

import com.fasterxml.jackson.databind.JsonNode;
import dev.dunlin.runtime.input.PlainJson;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The local pool through its own commands, each on a fresh home. */
@Command(
        name = "pool",
        description =
                "Short jobs beside xargs and GNU parallel, the delay of a start, and a long queue. Needs parallel.")
final class PoolBenchmark implements Callable<Integer> {
    private static final int JOBS = 2_000;
    private static final int QUEUED = 100_000;
    private static final int SAMPLES = 11;

    @Option(names = "--cycles", description = "How often to run the short jobs (default 5).")
    private int cycles = 5;

    private String launcher = "";
    private Path scratch = Path.of("");

    @Override
    public Integer call() throws IOException, InterruptedException {
        launcher = Benchmarks.launcher();
        scratch = Files.createTempDirectory("dunlin-pool-");
        try {
            shortJobs();
            longQueue();
        } finally {
            Benchmarks.outputOf(List.of("rm", "-r", scratch.toString()));
        }
        return 0;
    }

    private void shortJobs() throws IOException, InterruptedException {
        String run = "\"$dunlin\" run --count " + JOBS + " -- true";
        String slots = Integer.toString(Runtime.getRuntime().availableProcessors());
        List<String> titles = List.of("xargs", "GNU parallel", "dunlin run", "dunlin run, with a server up");
        double[][] rates = new double[titles.size()][cycles];
        for (int cycle = 0; cycle < cycles; cycle++) {
            rates[0][cycle] = JOBS / seconds("", "seq " + JOBS + " | xargs -n1 -P" + slots + " true");
            rates[1][cycle] = JOBS / seconds("", "seq " + JOBS + " | parallel --will-cite -j" + slots + " true");
            rates[2][cycle] = JOBS / seconds("alone" + cycle, run);
            shell("served" + cycle, "\"$dunlin\" submit -- true && \"$dunlin\" wait");
            rates[3][cycle] = JOBS / seconds("served" + cycle, run);
            shell("served" + cycle, "\"$dunlin\" serve --stop");
        }
        for (int row = 0; row < rates.length; row++) {
            System.out.println(SpeedBenchmark.row(titles.get(row) + ", jobs a second", 0, rates[row]));
            for (int peer = 0; row >= 2 && peer < 2; peer++) {
                double[] own = rates[row];
                double[] other = rates[peer];
                System.out.println(SpeedBenchmark.row(
                        "  to " + titles.get(peer),
                        2,
                        IntStream.range(0, cycles)
                                .mapToDouble(cycle -> own[cycle] / other[cycle])
                                .toArray()));
            }
        }
    }

    private void longQueue() throws IOException, InterruptedException {
        Process server =
                new ProcessBuilder(command("queue", "DUNLIN_JAVA_OPTIONS=-Xmx512m exec \"$dunlin\" serve")).start();
        try {
            shell("queue", "until \"$dunlin\" nodes; do sleep 0.5; done");
            delays("idle", "");
            answers("idle");
            Path file = Files.writeString(
                    scratch.resolve("many.sub"),
                    "executable = /bin/sleep\narguments = 600 $(Process)\ngetenv = true\nrequest_cpus = "
                            + (Runtime.getRuntime().availableProcessors() - 0.5) + "\nlog = " + scratch + "/log\nqueue "
                            + QUEUED);
            print("submit of %,d jobs: %.1f s", QUEUED, seconds("queue", "\"$dunlin\" submit " + file));
            delays("long queue", "--cpus 0.5 --priority 1");
            answers("long queue");
            print("jobs -o json of them all: %.1f s", seconds("queue", "\"$dunlin\" jobs -o json"));
            print("remove of them all: %.1f s", seconds("queue", "\"$dunlin\" remove --all && \"$dunlin\" wait"));
        } finally {
            server.destroy();
            server.waitFor();
        }
    }

    /** From the server's reading of a request to the spawn of its process, by the job's own record. */
    private void delays(String state, String options) throws IOException, InterruptedException {
        double[] millis = new double[SAMPLES];
        for (int sample = 0; sample < SAMPLES; sample++) {
            JsonNode job = PlainJson.mapper()
                    .readTree(shell("queue", "\"$dunlin\" run -o json " + options + " -- true"))
                    .at("/jobs/0");
            millis[sample] = (double) Duration.between(
                            Instant.parse(job.get("submitted").asText()),
                            Instant.parse(job.get("started").asText()))
                    .toMillis();
        }
        System.out.println(SpeedBenchmark.row(state + ": submission to start, ms", 0, millis));
    }

    private void answers(String state) throws IOException, InterruptedException {
        Map<String, String> commands = new LinkedHashMap<>();
        commands.put("an idle Java", Path.of(System.getProperty("java.home"), "bin", "java") + " -version");
        commands.put("dunlin jobs", "\"$dunlin\" jobs");
        commands.put("dunlin submit", "\"$dunlin\" submit --hold -- true </dev/null");
        for (Map.Entry<String, String> command : commands.entrySet()) {
            double[] millis = new double[SAMPLES];
            for (int sample = 0; sample < SAMPLES; sample++) {
                millis[sample] = 1_000 * seconds("queue", command.getValue());
            }
            System.out.println(SpeedBenchmark.row(state + ": " + command.getKey() + ", ms", 0, millis));
        }
    }

    private double seconds(String home, String script) throws IOException, InterruptedException {
        long start = System.nanoTime();
        shell(home, script);
        return Benchmarks.secondsSince(start);
    }

    private byte[] shell(String home, String script) throws IOException, InterruptedException {
        return Benchmarks.outputOf(command(home, "exec 2>/dev/null; " + script));
    }

    private List<String> command(String home, String script) {
        return List.of("env", "dunlin=" + launcher, "DUNLIN_HOME=" + scratch.resolve(home), "sh", "-c", script);
    }
}
