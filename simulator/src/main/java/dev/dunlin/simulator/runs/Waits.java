package dev.dunlin.simulator.runs;

import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * How long finished jobs waited, from their arrival to the start of the run that finished.
 *
 * @param percentileSeconds by nearest rank, from the least at index 0 to the greatest at 100
 * @param meanBoundedSlowdown of {@code max(1, (wait + run) / max(run, SLOWDOWN_BOUND_SECONDS))}
 */
public record Waits(double meanSeconds, List<Double> percentileSeconds, double meanBoundedSlowdown) {
    /** Keeps the briefest jobs from deciding the mean. */
    public static final int SLOWDOWN_BOUND_SECONDS = 10;

    public double percentile(int percent) {
        return percentileSeconds.get(percent);
    }

    static double boundedSlowdown(long waitMillis, long runMillis) {
        return Math.max(1, (double) (waitMillis + runMillis) / Math.max(runMillis, SLOWDOWN_BOUND_SECONDS * 1000L));
    }

    static Waits of(long[] waitsInMillis, double slowdownSum) {
        long[] sorted = Arrays.stream(waitsInMillis).sorted().toArray();
        List<Double> percentiles = IntStream.rangeClosed(0, 100)
                .map(percent -> (int) Math.max(1, ((long) percent * sorted.length + 99) / 100))
                .mapToObj(rank -> sorted[rank - 1] / 1000.0)
                .toList();
        double mean = Arrays.stream(sorted).asDoubleStream().average().orElseThrow() / 1000;
        return new Waits(mean, percentiles, slowdownSum / sorted.length);
    }
}
