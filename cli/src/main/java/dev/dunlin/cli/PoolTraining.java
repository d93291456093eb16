package dev.dunlin.cli;

import dev.dunlin.cli.terminal.ExitStatus;
import dev.dunlin.cli.terminal.Terminal;
import dev.dunlin.pool.PoolServer;
import dev.dunlin.pool.machine.Machine;
import dev.dunlin.pool.store.Home;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;

/** The pool's part of {@link ClassArchiveTraining}. Where the pool cannot run, its classes are simply left out of the archive. */
final class PoolTraining {
    private PoolTraining() {}

    static void run(Path scratch) throws IOException, InterruptedException {
        Terminal process = Terminal.ofProcess();
        Map<String, String> environment =
                Map.of("DUNLIN_HOME", scratch.resolve("home").toString(), "PATH", "/usr/bin:/bin");
        Terminal terminal = new Terminal(process.in(), process.out(), process.err(), false, false, environment);
        Path file = Files.writeString(scratch.resolve("job.sub"), """
                executable = /bin/sh
                arguments = "-c 'echo $INT(Process,%%02d) $(word)'"
                log = %s/$(Cluster).log
                request_memory = 64M
                requirements = Memory > 1 && regexp("^L", OpSys)
                queue word in (one, two)
                """.formatted(scratch));
        if (Dunlin.execute(terminal, "run", "--count", "2", "--", "echo", "{}") != ExitStatus.DONE) {
            return;
        }
        PoolServer server = new PoolServer(
                Home.of(environment),
                new PoolServer.Settings(
                        "127.0.0.1",
                        0,
                        false,
                        Machine.Settings.discovered(),
                        null,
                        null,
                        null,
                        0,
                        null,
                        PoolServer.USUAL_HISTORY,
                        false,
                        false),
                environment,
                terminal::log);
        server.run(url -> {
            Stream.of(
                            "submit --hold FILE",
                            "jobs",
                            "jobs -o json --constraint ProcId>0",
                            "why 2.0",
                            "submit --dry-run FILE",
                            "dashboard",
                            "release 2",
                            "wait",
                            "logs 2",
                            "history",
                            "nodes",
                            "queues",
                            "run FILE",
                            "eval 1+1",
                            "serve --help")
                    .forEach(line -> Dunlin.execute(
                            terminal,
                            Stream.of(line.split(" "))
                                    .map(word -> word.replace("FILE", file.toString()))
                                    .toArray(String[]::new)));
            server.stop();
        });
    }
}
