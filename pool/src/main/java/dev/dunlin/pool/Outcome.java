package dev.dunlin.pool;

import java.time.Duration;

/** How a task ended. */
public sealed interface Outcome {
    int index();

    default boolean succeeded() {
        return this instanceof Exited exited && exited.status() == 0;
    }

    /** Its process ended by itself. A signal shows as 128 plus its number. */
    record Exited(int index, int status, Duration took) implements Outcome {}

    /** Its process could not be started. */
    record NotStarted(int index, String cause) implements Outcome {}

    /** It was running when the pool was told to stop. */
    record Stopped(int index, Duration took) implements Outcome {}
}
