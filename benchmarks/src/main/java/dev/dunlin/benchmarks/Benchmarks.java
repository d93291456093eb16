package dev.dunlin.benchmarks;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ScopeType;

/** The entry point of {@code benchmarks/run}. */
@Command(
        name = "benchmarks/run",
        mixinStandardHelpOptions = true,
        scope = ScopeType.INHERIT,
        subcommands = {
            SpeedBenchmark.class,
            KubernetesBenchmark.class,
            SteadyBenchmark.class,
            PlacementBenchmark.class,
            TrafficBenchmark.class,
            SurgeBenchmark.class,
            LocalityBenchmark.class,
            TracesBenchmark.class,
            EstimatesBenchmark.class,
            ConsoleBenchmark.class,
            PoolBenchmark.class,
            FlockBenchmark.class,
            UsageBenchmark.class,
            Soak.class
        })
public final class Benchmarks {
    private Benchmarks() {}

    public static void main(String[] arguments) {
        System.exit(new CommandLine(new Benchmarks()).execute(arguments));
    }

    static void print(String format, Object... values) {
        System.out.println(String.format(Locale.ROOT, format, values));
    }

    /** The path of {@code ./dunlin}, which has been run once so that it need not build while it is timed. */
    static String launcher() throws IOException, InterruptedException {
        String launcher = System.getProperty("dunlin.launcher");
        outputOf(List.of(launcher, "--version"));
        return launcher;
    }

    static double secondsSince(long startNanos) {
        return (System.nanoTime() - startNanos) / 1e9;
    }

    static double cpuSeconds(Process process) {
        return process.info().totalCpuDuration().orElseThrow().toMillis() / 1e3;
    }

    /** By the nearest-rank method. */
    static double percentile(double[] samples, int percent) {
        double[] sorted = samples.clone();
        Arrays.sort(sorted);
        return sorted[(percent * sorted.length + 99) / 100 - 1];
    }

    /** Runs a program to its end and returns what it printed. */
    static byte[] outputOf(List<String> command) throws IOException, InterruptedException {
        Process process = new ProcessBuilder(command)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        byte[] output = process.getInputStream().readAllBytes();
        if (process.waitFor() != 0) {
            throw new IOException(String.join(" ", command) + " ended with status " + process.exitValue());
        }
        return output;
    }
}
