package dev.dunlin.runtime.policy;

import dev.dunlin.runtime.input.Field;

/** Where a queue stands in the tree. Errors name its path, which a reader finds sooner than a place in a list. */
record Place(String path, int depth) {
    static final Place ROOT = new Place("", 0);

    Place child(String name) {
        return new Place(depth == 0 ? name : path + "." + name, depth + 1);
    }

    Place template() {
        return child("*");
    }

    Field describe(Field queue) {
        return queue.describing(toString());
    }

    @Override
    public String toString() {
        return depth == 0 ? "the root" : "queue " + path;
    }
}
