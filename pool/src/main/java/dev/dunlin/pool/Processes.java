package dev.dunlin.pool;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.IntConsumer;

/** Starts tasks' processes, and stops them together with whatever they have started. */
final class Processes {
    private static final Duration POLL = Duration.ofMillis(10);

    /** Output without line breaks is passed on in pieces of this size. */
    private static final int LONGEST_LINE = 1 << 16;

    private final Output output;
    private final ExecutorService threads = Executors.newCachedThreadPool(work -> {
        Thread thread = new Thread(work, "dunlin-task");
        thread.setDaemon(true);
        return thread;
    });
    private final Set<ProcessHandle> running = ConcurrentHashMap.newKeySet();

    /** A process that has left its parent can still be known by this variable, which it inherited. */
    private final String marker =
            "DUNLIN_RUN_" + ProcessHandle.current().pid() + "_" + Long.toHexString(System.nanoTime());

    Processes(Output output) {
        this.output = output;
    }

    /** Starts the command, with no shell and nothing on standard input, and later reports its exit status. */
    void start(List<String> command, Map<String, String> environment, IntConsumer onExit) throws IOException {
        ProcessBuilder builder = new ProcessBuilder(command);
        environment.forEach(
                (name, value) -> builder.environment().compute(name, (unused, old) -> value.isEmpty() ? null : value));
        builder.environment().put(marker, "1");
        if (output instanceof Output.Inherited) {
            builder.redirectOutput(ProcessBuilder.Redirect.INHERIT).redirectError(ProcessBuilder.Redirect.INHERIT);
        }
        Process process = builder.start();
        running.add(process.toHandle());
        process.getOutputStream().close();
        if (output instanceof Output.Relayed relayed) {
            threads.execute(() -> relay(process.getInputStream(), relayed.standardOutput()));
            threads.execute(() -> relay(process.getErrorStream(), relayed.standardError()));
        }
        threads.execute(() -> {
            try {
                int status = process.waitFor();
                running.remove(process.toHandle());
                onExit.accept(status);
            } catch (InterruptedException abandoned) {
                Thread.currentThread().interrupt();
            }
        });
    }

    /** Sends SIGTERM to every process that is left, SIGKILL after the grace period, and waits for their last output. */
    void stopAll(Duration grace) throws InterruptedException {
        Set<ProcessHandle> known = new HashSet<>(running);
        long killAt = System.nanoTime() + grace.toNanos();
        long giveUpAt = killAt + grace.toNanos();
        addOffspring(known);
        known.forEach(ProcessHandle::destroy);
        while (known.stream().anyMatch(Processes::isRunning) && System.nanoTime() - killAt < 0) {
            Thread.sleep(POLL.toMillis());
            addOffspring(known);
        }
        // A process may fork between being found and being killed, so look again until a look finds nothing.
        while (addOffspring(known) && System.nanoTime() - giveUpAt < 0) {
            known.forEach(ProcessHandle::destroyForcibly);
            Thread.sleep(POLL.toMillis());
        }
        known.forEach(ProcessHandle::destroyForcibly);
        threads.shutdown();
        threads.awaitTermination(grace.toMillis(), TimeUnit.MILLISECONDS);
    }

    /** Returns whether any known process is still running. */
    private boolean addOffspring(Set<ProcessHandle> known) {
        ProcessHandle.allProcesses().forEach(process -> {
            if (!known.contains(process)
                    && (process.parent().filter(known::contains).isPresent() || isMarked(process))) {
                known.add(process);
                process.descendants().forEach(known::add);
            }
        });
        return known.stream().anyMatch(Processes::isRunning);
    }

    /** Java counts a zombie as alive, and in a container nobody may ever collect it. A zombie has no command. */
    private static boolean isRunning(ProcessHandle process) {
        return process.isAlive() && process.info().command().isPresent();
    }

    private boolean isMarked(ProcessHandle process) {
        try {
            return Files.readString(
                            Path.of("/proc", Long.toString(process.pid()), "environ"), StandardCharsets.ISO_8859_1)
                    .contains(marker + "=");
        } catch (IOException goneOrAnotherUsersOrNotLinux) {
            return false;
        }
    }

    private static void relay(InputStream stream, Consumer<byte[]> sink) {
        ByteArrayOutputStream pending = new ByteArrayOutputStream();
        byte[] buffer = new byte[8192];
        try (stream) {
            for (int length = stream.read(buffer); length >= 0; length = stream.read(buffer)) {
                int whole = length;
                while (pending.size() < LONGEST_LINE && whole > 0 && buffer[whole - 1] != '\n') {
                    whole--;
                }
                if (whole > 0) {
                    pending.write(buffer, 0, whole);
                    sink.accept(pending.toByteArray());
                    pending.reset();
                }
                pending.write(buffer, whole, length - whole);
            }
        } catch (IOException broken) {
            pending.writeBytes(
                    ("\ndunlin: cannot read a task's output: " + broken.getMessage() + "\n").getBytes(UTF_8));
        }
        if (pending.size() > 0) {
            sink.accept(pending.toByteArray());
        }
    }
}
