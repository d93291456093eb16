package dev.dunlin.pool;

import java.util.function.Consumer;

/** Where tasks' standard output and error go. */
public sealed interface Output {
    /** Straight to this process's own. */
    record Inherited() implements Output {}

    /** To these callbacks, a whole line at a time and from any thread. */
    record Relayed(Consumer<byte[]> standardOutput, Consumer<byte[]> standardError) implements Output {}
}
