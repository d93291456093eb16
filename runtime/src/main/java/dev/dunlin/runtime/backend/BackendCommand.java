package dev.dunlin.runtime.backend;

import static java.util.Objects.requireNonNullElse;

import dev.dunlin.engine.cluster.Resources;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a pool asks of a backend. */
public sealed interface BackendCommand {
    /**
     * Runs an attempt.
     *
     * @param command the program, which is looked for on the task's PATH if it has no slash, and its arguments
     * @param input a file, or null for none
     * @param lease null unless the task is another pool's
     * @param needsNoExecuteBit whether the program is run even if it may only be read
     * @param script in Base64, the program itself, which is then run from a copy in place of the command's first word
     */
    record Start(
            Attempt attempt,
            List<String> command,
            Map<String, String> environment,
            String directory,
            int umask,
            @Nullable String input,
            Sink output,
            Sink error,
            Limits limits,
            @Nullable Lease lease,
            @Nullable Container container,
            boolean needsNoExecuteBit,
            @Nullable String script,
            @Nullable Checkpoint checkpoint,
            @Nullable Image image)
            implements BackendCommand {
        public Start with(Map<String, String> otherEnvironment) {
            return new Start(
                    attempt,
                    command,
                    otherEnvironment,
                    directory,
                    umask,
                    input,
                    output,
                    error,
                    limits,
                    lease,
                    container,
                    needsNoExecuteBit,
                    script,
                    checkpoint,
                    image);
        }
    }

    /** Asks the task to end, and kills it after the grace period. */
    record Stop(Attempt attempt, long graceMillis) implements BackendCommand {}

    /** Sends a signal to some of the task's processes. */
    record Signal(Attempt attempt, int number, Recipients recipients) implements BackendCommand {}

    /** Which of a task's processes get a signal. */
    enum Recipients {
        ALL,
        FIRST,
        /** Those that were started with the variable {@link #STEP}. */
        STEPS;

        public static final String STEP = "DUNLIN_STEP";
    }

    /** A signal that comes so long before the time limit. */
    record Warning(int signal, Recipients recipients, long seconds) {}

    /**
     * A task that exits with this code has its files saved, and is started again at once.
     *
     * @param files null for those at the top of its directory that it has written
     * @param saved false if its files are safe where they are
     */
    record Checkpoint(int exitCode, @Nullable List<String> files, boolean saved) {}

    /**
     * What a task runs in, on a backend of processes.
     *
     * @param runtime the path of Apptainer, Singularity or Podman
     */
    record Image(String runtime, String name) {}

    /** Moves the end of a lease that has not run out. */
    record Renew(Lease lease) implements BackendCommand {}

    /** The attempt's end has been recorded. */
    record Forget(Attempt attempt) implements BackendCommand {}

    /**
     * Adds to one of the account's files, with its rights.
     *
     * @param umask under which the file is made, if it is missing
     */
    record Append(long id, String file, String text, int umask) implements BackendCommand {}

    /**
     * Where a stream goes.
     *
     * @param file null to leave it to {@code unnamed}
     * @param append whether the file keeps what it holds
     */
    record Sink(@Nullable String file, Unnamed unnamed, boolean append) {}

    /** What becomes of a stream that has no file. */
    enum Unnamed {
        /** The backend keeps it. */
        KEPT,
        /** The backend keeps its last {@link #TAIL_BYTES}. */
        TAIL,
        /** It is the backend's own stream. */
        INHERITED,
        /** It goes to the task's input, which is a terminal and becomes its controlling one. */
        TERMINAL;

        public static final long TAIL_BYTES = 64L << 20;
    }

    /**
     * Tasks are killed when their holder's lease runs out, whether or not the pool is there.
     *
     * @param until in milliseconds since the machine was started
     */
    record Lease(String holder, long until) {}

    /**
     * What a task runs in, on a backend that has containers.
     *
     * @param mount null if it can reach none of the pool's files
     */
    record Container(
            String image, Resources request, @Nullable Mount mount) {}

    /** A directory that a container sees under the same path, and whose it is. */
    record Mount(String path, int uid, int gid) {}

    /**
     * What an attempt may use, and how it is stopped. A limit of zero means none.
     *
     * @param cores the numbers of the only ones that it may run on; empty for all
     * @param reportsUse whether the pool is to hear what it has used while it runs
     */
    record Limits(
            long memoryBytes,
            long runMillis,
            long graceMillis,
            int stopSignal,
            List<Integer> cores,
            @Nullable Warning warning,
            boolean reportsUse) {
        public Limits {
            cores = requireNonNullElse(cores, List.of());
        }

        public Limits(long memoryBytes, long runMillis, long graceMillis, int stopSignal) {
            this(memoryBytes, runMillis, graceMillis, stopSignal, List.of(), null, false);
        }
    }
}
