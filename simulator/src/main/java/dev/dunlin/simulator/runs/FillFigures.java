package dev.dunlin.simulator.runs;

import java.util.List;

/**
 * How full one policy got the cluster. What is allocated is a fraction of the capacity.
 *
 * @param gpuAllocated with a share of a device counted as its fraction
 * @param sizes from the smallest request to the largest
 * @param curve a few hundred points: the GPUs that the pods up to some place in the order of arrival ask for, and those
 *     that they hold
 */
public record FillFigures(
        String policy,
        int podsPlaced,
        double gpuAllocated,
        double cpuAllocated,
        double memoryAllocated,
        List<Size> sizes,
        List<LeftWaiting> notPlaced,
        List<Point> curve) {
    /** The pods that ask for so many whole GPUs, or with {@code isShare} for a part of one. */
    public record Size(int gpus, boolean isShare, int offered, int placed) {}
}
