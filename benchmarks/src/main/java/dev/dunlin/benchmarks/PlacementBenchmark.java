package dev.dunlin.benchmarks;

import static dev.dunlin.benchmarks.Benchmarks.print;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** How much of a workload {@code dunlin plan} places, and how quickly, beside kube-scheduler on a real API server. */
@Command(name = "placement", description = "The GPU trace and exact packing, beside kube-scheduler.")
final class PlacementBenchmark implements Callable<Integer> {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final int TIMED_RUNS = 3;

    /** The rig's name for each resource's placed share. */
    private static final Map<String, String> SHARES = new TreeMap<>(
            Map.of("cpu", "cpu_placed_share", "memory", "memory_placed_share", "nvidia.com/gpu", "gpu_placed_share"));

    private record Run(JsonNode plan, double seconds) {
        /** In percent; not a number if the resource is not asked for. */
        double placed(String resource) {
            for (JsonNode totals : plan.path("resources")) {
                if (totals.path("name").asText().equals(resource)) {
                    return 100
                            * totals.path("placed").asDouble()
                            / totals.path("asked").asDouble();
                }
            }
            return Double.NaN;
        }
    }

    @Option(names = "--rig", required = true, description = "The directory with the rig's dump.py and bench.py.")
    private Path rig = Path.of("");

    @Option(names = "--seeds", description = "How many seeds of the packing workload to plan (default 30).")
    private int seeds = 30;

    @Option(names = "--first-seed", description = "The first of them (default 1).")
    private int firstSeed = 1;

    @Option(
            names = "--without-peer",
            description = "Do not run kube-scheduler, which needs KUBE_BIN and takes minutes.")
    private boolean withoutPeer;

    @Override
    public Integer call() throws IOException, InterruptedException {
        // Lets the launcher build before anything is timed.
        Benchmarks.outputOf(List.of(launcher(), "--version"));
        for (String workload : List.of("gpu", "gpu-models", "packing")) {
            compare(workload);
        }
        List<Run> runs = new ArrayList<>();
        for (int seed = firstSeed; seed < firstSeed + seeds; seed++) {
            runs.add(plan("packing", seed));
        }
        for (String resource : List.of("cpu", "memory")) {
            DoubleSummaryStatistics shares =
                    runs.stream().mapToDouble(run -> run.placed(resource)).summaryStatistics();
            print(
                    "packing, %d seeds: %s placed, least %.2f%%, mean %.2f%%",
                    seeds, resource, shares.getMin(), shares.getAverage());
        }
        return 0;
    }

    private void compare(String workload) throws IOException, InterruptedException {
        List<Run> runs = new ArrayList<>();
        for (int run = 0; run < TIMED_RUNS; run++) {
            runs.add(plan(workload, firstSeed));
        }
        runs.sort(Comparator.comparingDouble(Run::seconds));
        Run run = runs.get(TIMED_RUNS / 2);
        print(
                "%s, Dunlin: %d pods, %s in %.2f s",
                workload, run.plan().path("placements").size(), shares(run::placed), run.seconds());
        if (!withoutPeer) {
            JsonNode peer = JSON.readTree(Benchmarks.outputOf(script("bench.py", workload, firstSeed)))
                    .path("runs")
                    .path(0);
            double seconds = peer.path("start_to_last_bind_s").asDouble();
            print(
                    "%s, kube-scheduler: %d pods, %s in %.1f s, %.1f times as long",
                    workload,
                    peer.path("pods_bound").asInt(),
                    shares(resource -> 100 * peer.path(SHARES.get(resource)).asDouble(Double.NaN)),
                    seconds,
                    seconds / run.seconds());
        }
    }

    /** Times the whole pipeline, from starting the dump to the last line of the plan. */
    private Run plan(String workload, int seed) throws IOException, InterruptedException {
        long start = System.nanoTime();
        List<Process> pipeline = ProcessBuilder.startPipeline(
                Stream.of(script("dump.py", workload, seed), List.of(launcher(), "plan", "-", "-o", "json"))
                        .map(command -> new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT))
                        .toList());
        byte[] output = pipeline.get(1).getInputStream().readAllBytes();
        if (pipeline.get(0).waitFor() != 0 || pipeline.get(1).waitFor() != 0) {
            throw new IOException("planning " + workload + " failed");
        }
        double seconds = Benchmarks.secondsSince(start);
        return new Run(JSON.readTree(output), seconds);
    }

    private static String shares(ToDoubleFunction<String> percent) {
        return SHARES.keySet().stream()
                .filter(resource -> !Double.isNaN(percent.applyAsDouble(resource)))
                .map(resource -> String.format(Locale.ROOT, "%s %.2f%%", resource, percent.applyAsDouble(resource)))
                .collect(Collectors.joining(", "));
    }

    private List<String> script(String name, String workload, int seed) {
        return List.of("python3", "-B", rig.resolve(name).toString(), workload, "--seed", Integer.toString(seed));
    }

    private static String launcher() {
        return System.getProperty("dunlin.launcher");
    }
}
