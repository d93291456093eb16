package dev.dunlin.benchmarks;

import static dev.dunlin.benchmarks.Benchmarks.print;
import static java.util.Objects.requireNonNull;

import dev.dunlin.simulator.runs.Comparison;
import dev.dunlin.simulator.runs.FillFigures;
import dev.dunlin.simulator.runs.NamedPolicy;
import dev.dunlin.simulator.runs.TimedFigures;
import dev.dunlin.simulator.workloads.FillWorkload;
import dev.dunlin.simulator.workloads.TimedWorkload;
import dev.dunlin.simulator.workloads.TraceOptions;
import dev.dunlin.simulator.workloads.Traces;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "traces",
        description = "Backfill on the NASA log, and shared GPUs on the Alibaba list beside an LP bound.")
final class TracesBenchmark implements Callable<Integer> {
    @Option(names = "--traces", required = true, paramLabel = "DIRECTORY", description = "Where the traces are.")
    private Path traces = Path.of("");

    @Option(names = "--seeds", description = "How many resamples of the pod list (default 5).")
    private int seeds = 5;

    @Override
    public Integer call() {
        backfill();
        print("%n%-34s %7s %7s %10s %8s %8s", "Shared GPUs", "offered", "placed", "allocated", "bound", "seconds");
        fill("as listed, one batch", new TraceOptions());
        for (int seed = 1; seed <= seeds; seed++) {
            fill("100%, one batch, seed " + seed, new TraceOptions().seed(seed).load(1));
        }
        for (int seed = 1; seed <= seeds; seed++) {
            fill(
                    "130%, one at a time, seed " + seed,
                    new TraceOptions().seed(seed).load(1.3).arrivals(FillWorkload.Arrivals.ONE_AT_A_TIME));
        }
        return 0;
    }

    private void backfill() {
        // The log has no requested times, so the engine is told the exact ones.
        TimedWorkload log =
                (TimedWorkload) Traces.read(List.of(file("NASA-iPSC-1993-3.1-cln.swf")), new TraceOptions().load(0.9));
        print(
                "%-14s %12s %10s %12s %9s %6s %8s",
                "NASA at 90%", "mean wait/s", "of fifo's", "utilisation", "reserved", "late", "seconds");
        double fifo = 0;
        for (String policy : List.of("fifo", "backfill", "conservative", "fair")) {
            long start = System.nanoTime();
            TimedFigures run = Comparison.timed(log, List.of(NamedPolicy.of(policy)), Comparison.Progress.NONE)
                    .runs()
                    .get(0);
            double wait = requireNonNull(run.waits()).meanSeconds();
            fifo = fifo == 0 ? wait : fifo;
            print(
                    "%-14s %,12.0f %9.1f%% %11.1f%% %,9d %,6d %8.1f",
                    policy,
                    wait,
                    100 * wait / fifo,
                    100 * run.utilisation(),
                    run.reservedJobs(),
                    run.lateJobs(),
                    Benchmarks.secondsSince(start));
        }
    }

    private void fill(String title, TraceOptions options) {
        FillWorkload pods = (FillWorkload)
                Traces.read(List.of(file("openb_node_list_all_node.csv"), file("openb_pod_list_default.csv")), options);
        long start = System.nanoTime();
        FillFigures run = Comparison.fill(pods, List.of(NamedPolicy.of("pack")), Comparison.Progress.NONE)
                .runs()
                .get(0);
        double seconds = Benchmarks.secondsSince(start);
        print(
                "%-34s %,7d %,7d %9.2f%% %7.2f%% %8.1f",
                title,
                pods.size(),
                run.podsPlaced(),
                100 * run.gpuAllocated(),
                100 * FillBound.of(pods.nodes(), pods.tasks()),
                seconds);
    }

    private String file(String name) {
        return traces.resolve(name).toString();
    }
}
