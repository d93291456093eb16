package dev.dunlin.pool.supervisor;

import dev.dunlin.runtime.backend.BackendCommand;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.stream.Stream;

/** One task's standard output and error: where they go, and whether any is missing. */
final class TaskOutput {
    private final BackendCommand.Start start;
    private final Path home;
    private final Executor threads;

    /** By whether it is the error. A stream that has none goes straight to its file. */
    private final Map<Boolean, OutputPipe> pipes = new HashMap<>();

    private volatile boolean diskWasFull;
    private boolean appends;

    /** @param home the supervisor's directory */
    TaskOutput(BackendCommand.Start start, Path home, Executor threads) {
        this.start = start;
        this.home = home;
        this.threads = threads;
        Stream.of(false, true)
                .forEach(error -> pipes.computeIfAbsent(error, unused -> OutputPipe.of(start, error, home)));
    }

    /**
     * Returns the task's descriptor for one stream.
     *
     * @param opened gets those that the caller is to close
     */
    int open(boolean error, List<Integer> opened) throws IOException {
        BackendCommand.Sink sink = error ? start.error() : start.output();
        String file = sink.file();
        OutputPipe pipe = pipes.get(error);
        if (file == null && pipe == null) {
            // The descriptors are copied in order, so by then 0 is the terminal.
            return sink.unnamed() == BackendCommand.Unnamed.TERMINAL ? 0 : error ? 2 : 1;
        }
        if (file != null) {
            opened.add(Posix.open(
                    file, appends || sink.append() ? Posix.APPEND : Posix.APPEND | Posix.TRUNCATE, Posix.ORDINARY));
        }
        if (pipe != null) {
            opened.add(pipe.open(threads));
        }
        return opened.get(opened.size() - 1);
    }

    /** For a program that resumes from a checkpoint. */
    TaskOutput appending() {
        appends = true;
        return this;
    }

    /** For a task whose supervisor has died. */
    void resume() {
        for (OutputPipe pipe : pipes.values()) {
            try {
                Posix.close(pipe.open(threads));
            } catch (IOException failure) {
                System.err.println(
                        "dunlin: cannot keep the output of " + start.attempt().task() + ": " + failure.getMessage());
            }
        }
    }

    /** Trims the kept output. Call it now and then while the task runs. */
    void inspect() {
        KeptOutput.tidy(home, start);
        if (KeptOutput.hasNoRoom(start)) {
            diskWasFull = true;
        }
    }

    /** Once the task has ended. */
    void finish() throws InterruptedException {
        for (OutputPipe pipe : pipes.values()) {
            if (!pipe.finish()) {
                diskWasFull = true;
            }
        }
        inspect();
    }

    /** What is missing, in words; empty if nothing. */
    String loss() {
        return diskWasFull ? KeptOutput.DISK_WAS_FULL : KeptOutput.lossOf(home, start);
    }
}
