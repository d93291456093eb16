package dev.dunlin.engine.placement;

import java.util.Arrays;

/**
 * A binary heap of nodes, cheapest first and then by number. An entry is one long, the cost's leading bits above the
 * node's number, so ordering takes one comparison and costs that differ by rounding error tie.
 */
final class NodeHeap {
    private static final long NODE_BITS = (1L << 25) - 1;

    private long[] entries = new long[16];
    private int size;

    boolean isEmpty() {
        return size == 0;
    }

    /** Adds without ordering; {@link #order} must follow. */
    void add(int node, double cost) {
        if (size == entries.length) {
            entries = Arrays.copyOf(entries, 2 * size);
        }
        entries[size++] = entry(node, cost);
    }

    void order() {
        for (int position = size / 2 - 1; position >= 0; position--) {
            sink(position, entries[position]);
        }
    }

    void clear() {
        size = 0;
    }

    int top() {
        return (int) ((entries[0] & NODE_BITS) >> 1);
    }

    double topCost() {
        return Double.longBitsToDouble(flipIfNegative(entries[0] & ~NODE_BITS));
    }

    void repriceTop(double cost) {
        sink(0, entry(top(), cost));
    }

    void removeTop() {
        size--;
        sink(0, entries[size]);
    }

    private void sink(int from, long entry) {
        int position = from;
        for (int left = 2 * position + 1; left < size; left = 2 * position + 1) {
            // Entries are even, and halved so that the difference cannot overflow. Its sign picks the child without a
            // branch.
            int right = Math.min(left + 1, size - 1);
            int child = left + (int) (((entries[right] >> 1) - (entries[left] >> 1)) >>> 63);
            if (entries[child] >= entry) {
                break;
            }
            entries[position] = entries[child];
            position = child;
        }
        entries[position] = entry;
    }

    private static long entry(int node, double cost) {
        return ((flipIfNegative(Double.doubleToRawLongBits(cost)) + NODE_BITS / 2) & ~NODE_BITS) | ((long) node << 1);
    }

    /** Makes a double's bits sort as the double does, and undoes that. */
    private static long flipIfNegative(long bits) {
        return bits ^ ((bits >> 63) >>> 1);
    }
}
