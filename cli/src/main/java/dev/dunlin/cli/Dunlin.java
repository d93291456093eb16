package dev.dunlin.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dunlin.cli.kubernetes.ClusterOptions;
import dev.dunlin.cli.shims.Shims;
import dev.dunlin.cli.terminal.ExitStatus;
import dev.dunlin.cli.terminal.Terminal;
import dev.dunlin.pool.api.PoolClient;
import dev.dunlin.pool.jobs.PoolException;
import dev.dunlin.pool.store.Home;
import dev.dunlin.runtime.input.InputException;
import dev.dunlin.runtime.plugins.PluginDirectory;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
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
    private Dunlin() {}

    public static void main(String[] arguments) {
        // Otherwise picocli searches every jar for Groovy, and loads converters that no option uses.
        System.setProperty("picocli.disable.closures", "true");
        System.setProperty("picocli.converters.excludes", "java.sql.*,java.time.*");
        Subcommand chosen = chosenBy(arguments);
        if (chosen != null && chosen.talksToAPool()) {
            PoolClient.loadAhead();
        }
        System.exit(execute(Terminal.ofProcess(), arguments));
    }

    static int execute(Terminal terminal, String... arguments) {
        String plugins = terminal.environment().getOrDefault("DUNLIN_PLUGINS", "");
        PluginDirectory.use(
                () -> plugins.isEmpty()
                        ? Home.of(terminal.environment()).path("plugins")
                        : Path.of(plugins).toAbsolutePath(),
                terminal::note);
        return run(terminal, arguments);
    }

    /** Any thread of a server may call it, for a command that has been forwarded. */
    static int run(Terminal terminal, String[] arguments) {
        if (arguments.length > 2 && arguments[0].equals(Shims.CALL)) {
            return Shims.run(arguments[1], arguments[2], List.of(arguments).subList(3, arguments.length), terminal);
        }
        // What follows -- is a job's own, whatever it looks like.
        Subcommand chosen = chosenBy(arguments);
        int dashes = List.of(arguments).indexOf("--");
        boolean hasCommand = dashes > 0 && (chosen == Subcommand.RUN || chosen == Subcommand.SUBMIT);
        CommandLine commands = parserFor(
                chosen, terminal, hasCommand ? List.of(arguments).subList(dashes + 1, arguments.length) : List.of());
        try {
            int status = commands.execute(hasCommand ? Arrays.copyOf(arguments, dashes) : arguments);
            if (terminal.out().checkError()) {
                terminal.note("cannot write to standard output");
                return ExitStatus.FAILED;
            }
            return status;
        } catch (OutOfMemoryError exhausted) {
            terminal.note("out of memory; give Java more with, for example, DUNLIN_JAVA_OPTIONS=-Xmx8g");
            return ExitStatus.FAILED;
        }
    }

    private static @Nullable Subcommand chosenBy(String[] arguments) {
        return arguments.length == 0 ? null : Subcommand.named(arguments[0]);
    }

    private static CommandLine parserFor(@Nullable Subcommand chosen, Terminal terminal, List<String> command) {
        CommandLine commands =
                new CommandLine(new Dunlin()).setCommandName(ClusterOptions.IS_PLUGIN ? "kubectl dunlin" : "dunlin");
        // Building every command would take a tenth of a second.
        List<Subcommand> needed =
                chosen == null || chosen == Subcommand.COMPLETION ? List.of(Subcommand.values()) : List.of(chosen);
        for (Subcommand subcommand : needed) {
            commands.addSubcommand(subcommand.word(), subcommand.create(terminal, command));
        }
        return commands.setExpandAtFiles(false)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setOut(new PrintWriter(terminal.out(), true, UTF_8))
                .setErr(new PrintWriter(terminal.err(), true, UTF_8))
                .setParameterExceptionHandler((misuse, unused) -> explainUsage(misuse, terminal))
                .setExecutionExceptionHandler((failure, failed, parsed) -> {
                    if (!(failure instanceof InputException || failure instanceof PoolException)) {
                        throw failure;
                    }
                    terminal.note(String.valueOf(failure.getMessage()));
                    return failure instanceof InputException ? ExitStatus.BAD_INPUT : ExitStatus.FAILED;
                });
    }

    private static int explainUsage(ParameterException misuse, Terminal terminal) {
        CommandLine command = misuse.getCommandLine();
        if (command.getParent() == null && !(misuse instanceof UnmatchedArgumentException)) {
            command.usage(command.getErr());
            return ExitStatus.BAD_INPUT;
        }
        if (command.getParent() == null
                && misuse instanceof UnmatchedArgumentException unmatched
                && !unmatched.isUnknownOption()
                && !unmatched.getUnmatched().isEmpty()) {
            // picocli would suggest any command that shares two letters with the word.
            String word = unmatched.getUnmatched().get(0);
            terminal.note("there is no command \"" + word + "\"");
            List<String> meant = Subcommand.meantBy(word).stream()
                    .map(other -> command.getCommandName() + " " + other)
                    .toList();
            if (!meant.isEmpty()) {
                terminal.err().println("Did you mean: " + String.join(" or ", meant) + "?");
            }
        } else {
            terminal.note(String.valueOf(misuse.getMessage()));
            UnmatchedArgumentException.printSuggestions(misuse, command.getErr());
        }
        terminal.err().println("See '" + command.getCommandSpec().qualifiedName() + " --help'.");
        return ExitStatus.BAD_INPUT;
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
