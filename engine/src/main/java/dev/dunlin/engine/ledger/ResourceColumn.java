package dev.dunlin.engine.ledger;

import java.util.Arrays;

/** One resource across the nodes. The free amount is negative on a node that has shrunk below what it runs. */
public final class ResourceColumn {
    /*
     * Most of a scheduler's time goes into passing over nodes that are too full. So each free amount also has a
     * magnitude, an 8-bit floating-point number, and the magnitudes of a block of 64 nodes are stored as 8 bit planes
     * (a bit-sliced index: O'Neil and Quass, SIGMOD 1997). Eight steps then compare all 64 with a request, and only
     * the nodes of the request's own magnitude need their amounts read.
     */

    /** The capacity of an attach limit that the node does not state. */
    public static final long UNLIMITED = Long.MAX_VALUE;

    private static final int PLANES = 8;

    /** A sum that cannot overflow and does not depend on the order of its terms. */
    private static final class Total {
        private long high;
        private long low;

        void add(long amount) {
            high += amount >> Integer.SIZE;
            low += amount & 0xFFFF_FFFFL;
            high += low >> Integer.SIZE;
            low &= 0xFFFF_FFFFL;
        }

        void set(Total other) {
            high = other.high;
            low = other.low;
        }

        double value() {
            return 0x1p32 * (double) high + (double) low;
        }
    }

    private final String resource;

    /** Each node's capacity and then its free amount, side by side because they are read together. */
    private long[] amounts = {};

    private long[] planes = {};

    /** Each node's {@link #leaving} and then its {@link #promised} amount. */
    private long[] inTransit = {};

    private final Total totalCapacity = new Total();
    private final Total totalFree = new Total();
    private final Total busyFree = new Total();
    private int holders;

    ResourceColumn(String resource, int length) {
        this.resource = resource;
        copyArraysOf(this, length);
    }

    ResourceColumn copy() {
        ResourceColumn copy = new ResourceColumn(resource, 0);
        copy.copyArraysOf(this, amounts.length / 2);
        copy.totalCapacity.set(totalCapacity);
        copy.totalFree.set(totalFree);
        copy.busyFree.set(busyFree);
        copy.holders = holders;
        return copy;
    }

    public String resource() {
        return resource;
    }

    public long capacity(int node) {
        return amounts[2 * node];
    }

    public long free(int node) {
        return amounts[2 * node + 1];
    }

    /** At most so much comes free on the node as its terminating tasks go. */
    public long leaving(int node) {
        return inTransit[2 * node];
    }

    /** At least so much of the node is reserved for preemptors and replacements. */
    public long promised(int node) {
        return inTransit[2 * node + 1];
    }

    /** What the node has free once its terminating tasks have gone and its promised ones have started. */
    public long freeSoon(int node) {
        return free(node) + leaving(node) - promised(node);
    }

    void countLeaving(int node, long amount) {
        inTransit[2 * node] += amount;
    }

    void countPromised(int node, long amount) {
        inTransit[2 * node + 1] += amount;
    }

    /** False where the node has none of the resource or no limit on it. */
    public boolean isBounded(int node) {
        return capacity(node) != 0 && capacity(node) != UNLIMITED;
    }

    /** Like the other totals, this leaves out nodes without a limit. */
    public double totalCapacity() {
        return totalCapacity.value();
    }

    /** How many nodes have any of it. */
    public int holders() {
        return holders;
    }

    public double totalFree() {
        return totalFree.value();
    }

    public double freeOnBusyNodes() {
        return busyFree.value();
    }

    /** Those of a block's nodes, as bits, that have at least so much free. */
    public long withFree(long amount, int block, long nodes) {
        int wanted = magnitude(amount);
        long above = 0;
        long level = nodes;
        for (int plane = PLANES - 1; plane >= 0; plane--) {
            long bits = planes[block * PLANES + plane];
            long wantedBit = -((wanted >>> plane) & 1);
            above |= level & bits & ~wantedBit;
            level &= ~(bits ^ wantedBit);
        }
        for (; level != 0; level &= level - 1) {
            int bit = Long.numberOfTrailingZeros(level);
            above |= (free(block * Long.SIZE + bit) >= amount ? 1L : 0L) << bit;
        }
        return above;
    }

    /** The most that any of a block's nodes has free, and at least zero. */
    public long mostFree(int block, long nodes) {
        long highest = nodes;
        for (int plane = PLANES - 1; plane >= 0; plane--) {
            long withBit = highest & planes[block * PLANES + plane];
            highest = withBit == 0 ? highest : withBit;
        }
        long most = 0;
        for (; highest != 0; highest &= highest - 1) {
            most = Math.max(most, free(block * Long.SIZE + Long.numberOfTrailingZeros(highest)));
        }
        return most;
    }

    void charge(int node, long amount, boolean busy) {
        long before = countedFree(node);
        setFree(node, free(node) - amount);
        countFree(countedFree(node) - before, busy);
    }

    /** Keeps what is charged to the node. */
    void resize(int node, long newCapacity, boolean busy) {
        long used = capacity(node) - free(node);
        countFree(-countedFree(node), busy);
        totalCapacity.add(capacity(node) == UNLIMITED ? 0 : -capacity(node));
        holders += Long.signum(newCapacity) - Long.signum(capacity(node));
        amounts[2 * node] = newCapacity;
        setFree(node, newCapacity - used);
        totalCapacity.add(newCapacity == UNLIMITED ? 0 : newCapacity);
        countFree(countedFree(node), busy);
    }

    void busyChanged(int node, boolean busy) {
        busyFree.add(busy ? countedFree(node) : -countedFree(node));
    }

    void copyArraysOf(ResourceColumn source, int length) {
        amounts = Arrays.copyOf(source.amounts, 2 * length);
        inTransit = Arrays.copyOf(source.inTransit, 2 * length);
        planes = Arrays.copyOf(source.planes, length / Long.SIZE * PLANES);
    }

    private long countedFree(int node) {
        return isBounded(node) ? Math.max(0, free(node)) : 0;
    }

    private void countFree(long change, boolean busy) {
        totalFree.add(change);
        if (busy) {
            busyFree.add(change);
        }
    }

    private void setFree(int node, long amount) {
        for (int flips = magnitude(free(node)) ^ magnitude(amount); flips != 0; flips &= flips - 1) {
            planes[node / Long.SIZE * PLANES + Integer.numberOfTrailingZeros(flips)] ^= 1L << node;
        }
        amounts[2 * node + 1] = amount;
    }

    /** Never falls as the amount grows: the position of the leading bit, then the two bits after it. */
    private static int magnitude(long amount) {
        if (amount <= 0) {
            return 0;
        }
        int zeros = Long.numberOfLeadingZeros(amount);
        return ((Long.SIZE - zeros) << 2) | (int) (((amount << zeros) >>> 61) & 3);
    }
}
