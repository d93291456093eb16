package dev.dunlin.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dunlin.runtime.input.InputException;
import java.io.PrintWriter;
import java.util.Objects;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** The {@code dunlin} command. */
@Command(
        name = "dunlin",
        description = "A cluster scheduler that places whole batches of work and can say why a job waits.",
        mixinStandardHelpOptions = true,
        versionProvider = Dunlin.Version.class,
        scope = ScopeType.INHERIT,
        sortOptions = false,
        usageHelpAutoWidth = true)
public final class Dunlin {
    static final int DONE = 0;
    static final int FAILED = 1;
    static final int BAD_INPUT = 2;

    private Dunlin() {}

    public static void main(String[] arguments) {
        System.exit(execute(Terminal.ofProcess(), arguments));
    }

    static int execute(Terminal terminal, String... arguments) {
        CommandLine commands = new CommandLine(new Dunlin())
                .addSubcommand(new CommandLine(new RunCommand(terminal)).setStopAtPositional(true))
                .addSubcommand(new PlanCommand(terminal))
                .addSubcommand(new KubernetesCommand(terminal))
                .addSubcommand(new SimulateCommand(terminal))
                .setExpandAtFiles(false)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setOut(new PrintWriter(terminal.out(), true, UTF_8))
                .setErr(new PrintWriter(terminal.err(), true, UTF_8))
                .setParameterExceptionHandler((misuse, unused) -> explainUsage(misuse, terminal))
                .setExecutionExceptionHandler((failure, command, parsed) -> {
                    if (!(failure instanceof InputException)) {
                        throw failure;
                    }
                    terminal.note(String.valueOf(failure.getMessage()));
                    return BAD_INPUT;
                });
        try {
            int status = commands.execute(arguments);
            if (terminal.out().checkError()) {
                terminal.note("cannot write to standard output");
                return FAILED;
            }
            return status;
        } catch (OutOfMemoryError exhausted) {
            terminal.note("out of memory; give Java more with, for example, DUNLIN_JAVA_OPTIONS=-Xmx8g");
            return FAILED;
        }
    }

    private static int explainUsage(ParameterException misuse, Terminal terminal) {
        CommandLine command = misuse.getCommandLine();
        if (command.getParent() == null && !(misuse instanceof UnmatchedArgumentException)) {
            command.usage(command.getErr());
            return BAD_INPUT;
        }
        terminal.note(String.valueOf(misuse.getMessage()));
        UnmatchedArgumentException.printSuggestions(misuse, command.getErr());
        terminal.err().println("See '" + command.getCommandSpec().qualifiedName() + " --help'.");
        return BAD_INPUT;
    }

    static final class Version implements CommandLine.IVersionProvider {
        @Override
        public String[] getVersion() {
            return new String[] {
                "dunlin "
                        + Objects.requireNonNullElse(Dunlin.class.getPackage().getImplementationVersion(), "unpackaged")
            };
        }
    }
}
