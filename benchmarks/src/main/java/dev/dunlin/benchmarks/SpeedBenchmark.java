package dev.dunlin.benchmarks;

import static dev.dunlin.benchmarks.Benchmarks.print;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The large round and later small ones, beside OR-Tools, and the same at ten times the size. */
@Command(name = "speed", description = "150,000 tasks on 12,500 nodes, beside OR-Tools.")
final class SpeedBenchmark implements Callable<Integer> {
    private static final int NODES = 12_500;
    private static final int TASKS = 150_000;
    private static final int SHAPES = 1_800;
    private static final int PEER_RUNS = 3;

    @Option(names = "--seed")
    private int seed = 1;

    @Override
    public Integer call() throws IOException, InterruptedException {
        double[] solves = new double[PEER_RUNS];
        int arcs = 0;
        for (int run = 0; run < PEER_RUNS; run++) {
            TaskGraph.Result solved = TaskGraph.solve(seed, NODES, TASKS, SHAPES);
            solves[run] = solved.seconds();
            arcs = solved.arcs();
        }
        double peer = Benchmarks.percentile(solves, 50);
        print("OR-Tools, one vertex per task, %,d arcs: %.2f s", arcs, peer);

        RoundTimer.Result large = time(1, 1, "512m");
        RoundTimer.Later later = requireNonNull(large.later());
        print(
                "Large round in 512 MiB: %,d of %,d placed in %.3f s warm, %.1f times faster; %.3f s on the first run",
                large.placed(), TASKS, large.warm(), peer / large.warm(), large.first());
        print(
                "Later rounds of %d tasks: median %.2f ms; 99th percentile %.2f ms, 1/%.0f of OR-Tools' time; at most %d left waiting",
                RoundTimer.TASKS_PER_LATER_ROUND,
                1000 * later.median(),
                1000 * later.percentile99(),
                peer / later.percentile99(),
                later.mostWaiting());

        for (int shapeFactor : new int[] {1, 10}) {
            RoundTimer.Result tenfold = time(10, shapeFactor, "5g");
            print(
                    "Ten times the nodes and tasks, %,d shapes, in 5 GiB: %,d of %,d placed in %.3f s, %.1f times the time",
                    shapeFactor * SHAPES, tenfold.placed(), 10 * TASKS, tenfold.warm(), tenfold.warm() / large.warm());
        }
        return 0;
    }

    private RoundTimer.Result time(int sizeFactor, int shapeFactor, String heap)
            throws IOException, InterruptedException {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:+UseSerialGC",
                "-Xms" + heap,
                "-Xmx" + heap,
                "-cp",
                System.getProperty("java.class.path"),
                RoundTimer.class.getName()));
        IntStream.of(seed, sizeFactor * NODES, sizeFactor * TASKS, shapeFactor * SHAPES)
                .forEach(number -> command.add(Integer.toString(number)));
        command.add(Boolean.toString(sizeFactor == 1));
        return new ObjectMapper().readValue(Benchmarks.outputOf(command), RoundTimer.Result.class);
    }
}
