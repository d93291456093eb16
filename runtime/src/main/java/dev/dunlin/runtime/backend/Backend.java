package dev.dunlin.runtime.backend;

import java.util.Set;
import java.util.function.Consumer;

/**
 * Runs tasks for a pool, and outlives it. Commands may be lost with a connection, so each new connection says what the
 * backend knows, and the pool repeats whatever is missing. Every command is safe to repeat.
 */
public interface Backend extends AutoCloseable {
    /** What a running attempt has used so far. */
    record Use(Attempt attempt, long peakBytes, long cpuMillis) {}

    /** Receives the events of one account's tasks, in order and on any thread. */
    interface Listener {
        /**
         * There is a new connection.
         *
         * @param known every attempt that has been started and not forgotten; the ends of those that are over follow
         * @param lastAppended the id of the latest {@link BackendCommand.Append} that has been carried out
         */
        void connected(Consumer<BackendCommand> commands, Set<Attempt> known, long lastAppended);

        /**
         * An attempt has ended. This is repeated on each connection until the pool sends {@link BackendCommand.Forget}.
         */
        void ended(Outcome outcome);

        void appended(long id);

        /** Nothing of the attempt is left running, but it will take a moment to tell how it ended. */
        default void vacated(Attempt attempt) {}

        /** What a running attempt has used so far, if its limits ask for that. */
        default void measured(Use use) {}

        /** Nothing can be run for this account now. The backend keeps trying. */
        void unavailable(String cause);
    }

    /** Begins to serve the tasks that run with one account's rights. It does not block. */
    void connect(String account, Listener listener);

    @Override
    void close();
}
