package dev.dunlin.engine.ledger;

import static java.util.Objects.requireNonNull;

import it.unimi.dsi.fastutil.HashCommon;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Finds a task's number by its id. A general hash map reads every key when it grows and on each collision, and those
 * cache misses cost more than the rest of a submission. This table keeps each id's hash beside its number.
 */
final class IdTable {
    /**
     * Open addressing with linear probing: the hash in the high half, the number plus one in the low, zero if empty.
     */
    private long[] slots = new long[16];

    private @Nullable String[] ids = new String[16];
    private int size;

    IdTable copy() {
        IdTable copy = new IdTable();
        copy.slots = slots.clone();
        copy.ids = ids.clone();
        copy.size = size;
        return copy;
    }

    String id(int number) {
        return requireNonNull(ids[number]);
    }

    int numberOf(String id) {
        return number(slots[find(id)]);
    }

    int[] numbers() {
        return IntStream.range(0, ids.length)
                .filter(number -> ids[number] != null)
                .toArray();
    }

    /** Returns false, and changes nothing, if the id is known. */
    boolean add(String id, int number) {
        int position = find(id);
        if (slots[position] != 0) {
            return false;
        }
        if (number >= ids.length) {
            ids = Arrays.copyOf(ids, 2 * number);
        }
        ids[number] = id;
        slots[position] = ((long) hash(id) << Integer.SIZE) | (number + 1);
        if (++size > slots.length / 4 * 3) {
            grow();
        }
        return true;
    }

    /** Closes the gap with the entries that had probed past it. */
    void remove(int number) {
        int mask = slots.length - 1;
        int gap = find(id(number));
        for (int position = (gap + 1) & mask; slots[position] != 0; position = (position + 1) & mask) {
            if (((position - hashIn(slots[position])) & mask) >= ((position - gap) & mask)) {
                slots[gap] = slots[position];
                gap = position;
            }
        }
        slots[gap] = 0;
        ids[number] = null;
        size--;
    }

    /** The id's position, or the empty one where it belongs. */
    private int find(String id) {
        int mask = slots.length - 1;
        int hash = hash(id);
        int position = hash & mask;
        while (slots[position] != 0 && !(hashIn(slots[position]) == hash && id.equals(ids[number(slots[position])]))) {
            position = (position + 1) & mask;
        }
        return position;
    }

    private void grow() {
        long[] grown = new long[2 * slots.length];
        int mask = grown.length - 1;
        for (long slot : slots) {
            if (slot != 0) {
                int position = hashIn(slot) & mask;
                while (grown[position] != 0) {
                    position = (position + 1) & mask;
                }
                grown[position] = slot;
            }
        }
        slots = grown;
    }

    private static int hash(String id) {
        return HashCommon.mix(id.hashCode());
    }

    private static int hashIn(long slot) {
        return (int) (slot >>> Integer.SIZE);
    }

    private static int number(long slot) {
        return (int) slot - 1;
    }
}
