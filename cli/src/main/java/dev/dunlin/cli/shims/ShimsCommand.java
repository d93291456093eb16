package dev.dunlin.cli.shims;

import dev.dunlin.cli.terminal.ExitStatus;
import dev.dunlin.cli.terminal.Json;
import dev.dunlin.cli.terminal.OutputOption;
import dev.dunlin.cli.terminal.Terminal;
import dev.dunlin.pool.client.FrontEnd;
import dev.dunlin.pool.jobs.ShellWords;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** {@code dunlin shims}. */
@Command(
        name = "shims",
        description =
                "Puts Slurm's or HTCondor's commands in a directory. With that on the PATH, scripts and tools that call them use the pool.",
        footerHeading = "%nExamples:%n",
        footer = {"  dunlin shims slurm ~/.local/bin", "  dunlin shims htcondor ~/.local/bin"})
public final class ShimsCommand implements Callable<Integer> {
    private final Terminal terminal;

    @Parameters(index = "0", paramLabel = "SYSTEM", description = "slurm or htcondor.")
    private String system = "";

    @Parameters(index = "1", paramLabel = "DIR", description = "It is made if it is missing.")
    private Path directory = Path.of("");

    @Mixin
    private OutputOption output = new OutputOption();

    public ShimsCommand(Terminal terminal) {
        this.terminal = terminal;
    }

    @Override
    public Integer call() {
        FrontEnd frontEnd = Shims.named(system);
        Path absolute = directory.toAbsolutePath().normalize();
        Shims.write(frontEnd, absolute);
        if (output.isJson()) {
            Json.printValue(
                    terminal.out(),
                    "commands",
                    frontEnd.commands().stream()
                            .map(name -> absolute.resolve(name).toString())
                            .toList());
        } else {
            terminal.out()
                    .println(Terminal.printable("Wrote " + String.join(", ", frontEnd.commands()) + " to " + absolute));
        }
        Optional<Path> found = Stream.of(
                        terminal.environment().getOrDefault("PATH", "").split(":"))
                .map(entry -> Path.of(entry).toAbsolutePath().normalize())
                .filter(entry ->
                        Files.isExecutable(entry.resolve(frontEnd.commands().get(0))))
                .findFirst();
        if (!found.equals(Optional.of(absolute))) {
            terminal.note("to use them: export PATH=" + ShellWords.quote(absolute.toString()) + ":\"$PATH\"");
        }
        return ExitStatus.DONE;
    }
}
