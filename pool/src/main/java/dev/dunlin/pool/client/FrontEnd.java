package dev.dunlin.pool.client;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Another batch system's commands, carried out on a pool. */
public interface FrontEnd {
    /** The first line of a command's script. Other shells drop exported functions, and with -p bash runs no start-up file. */
    static String interpreterLine() {
        return Files.isExecutable(Path.of("/bin/bash")) ? "#!/bin/bash -p\n" : "#!/bin/sh\n";
    }

    /** As {@code dunlin shims} takes it. */
    String name();

    List<String> commands();

    /**
     * Runs a command, and returns its exit status. A refusal is an {@code InputException} or a {@code PoolException},
     * which {@link #refusal} words.
     */
    int run(String command, List<String> arguments, CommandContext context);

    /** The line that the command prints as it fails with status 1. */
    String refusal(String command, String cause);

    /**
     * The body of a command's shell script.
     *
     * @param call runs the command in Dunlin, given its arguments
     */
    default String script(String command, String call) {
        return "exec " + call + " \"$@\"";
    }
}
