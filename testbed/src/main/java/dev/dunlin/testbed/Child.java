package dev.dunlin.testbed;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** A program that runs until it is closed, with its output in a file. */
public final class Child implements AutoCloseable {
    private final List<String> command;
    private final Path log;
    private final Process process;

    public Child(List<String> command, Path log) {
        this.command = command;
        this.log = log;
        try {
            process = new ProcessBuilder(command)
                    .redirectErrorStream(true)
                    .redirectOutput(ProcessBuilder.Redirect.appendTo(log.toFile()))
                    .start();
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
        Runtime.getRuntime().addShutdownHook(new Thread(process::destroyForcibly));
    }

    public Process process() {
        return process;
    }

    public String output() {
        try {
            return new String(Files.readAllBytes(log), UTF_8);
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    public void requireRunning() {
        if (!process.isAlive()) {
            String output = output();
            throw new IllegalStateException(command.get(0) + " ended with status " + process.exitValue() + ":\n"
                    + output.substring(Math.max(0, output.length() - 2_000)));
        }
    }

    /** As {@code kill -9}. */
    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}
