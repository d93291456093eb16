package dev.dunlin.cli.server;

import static java.util.Objects.requireNonNull;

import dev.dunlin.classad.Expression;
import dev.dunlin.cli.forwarding.CommandServer;
import dev.dunlin.cli.kubernetes.PodOptions;
import dev.dunlin.cli.terminal.ExitStatus;
import dev.dunlin.cli.terminal.JournalOptions;
import dev.dunlin.cli.terminal.Json;
import dev.dunlin.cli.terminal.OptionValues;
import dev.dunlin.cli.terminal.OutputOption;
import dev.dunlin.cli.terminal.Signals;
import dev.dunlin.cli.terminal.Terminal;
import dev.dunlin.pool.PoolServer;
import dev.dunlin.pool.Servers;
import dev.dunlin.pool.api.ServerAddress;
import dev.dunlin.pool.jobs.Variables;
import dev.dunlin.pool.machine.Machine;
import dev.dunlin.pool.supervisor.JavaProcess;
import dev.dunlin.runtime.input.Field;
import dev.dunlin.runtime.input.InputException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** {@code dunlin serve}. */
@Command(
        name = "serve",
        description =
                "Runs the pool's server until it is stopped. Running jobs carry on without it, and the next server takes them up.",
        footerHeading = "%nExamples:%n",
        footer = {
            "  dunlin serve",
            "  dunlin serve --cpus 28 --memory 200Gi --attr 'Site=\"north\"'",
            "  sudo dunlin serve --shared --policy teams.yaml",
            "  dunlin serve --stop"
        })
public final class ServeCommand implements Callable<Integer> {
    /** Named as text, since a reference to the class would make a cycle of packages. */
    private static final String MAIN_CLASS = "dev.dunlin.cli.Dunlin";

    private final Terminal terminal;
    private final CommandServer.Commands commands;

    @Spec
    private @Nullable CommandSpec spec;

    @Option(names = "--name", paramLabel = "NAME", description = "The pool's and its node's (default the host name).")
    private @Nullable String name;

    @Option(
            names = "--listen",
            paramLabel = "ADDRESS",
            description = "The default is 127.0.0.1. Any but loopback is served with TLS alone.")
    private String address = "127.0.0.1";

    @Option(names = "--port", paramLabel = "PORT", description = "The default, 0, picks a free one.")
    private int port;

    @Option(names = "--tls", description = "Use TLS on loopback too.")
    private boolean tls;

    @Option(names = "--cpus", paramLabel = "N", description = "Cores for jobs (default all).")
    private @Nullable String cpus;

    @Option(names = "--memory", paramLabel = "Q", description = "Memory for jobs, such as 64Gi (default all).")
    private @Nullable String memory;

    @Option(names = "--gpus", paramLabel = "N", description = "GPUs for jobs (default all that nvidia-smi lists).")
    private @Nullable Integer gpus;

    @Option(
            names = "--gpu-devices",
            paramLabel = "LIST",
            description = "Which GPUs, by index or UUID (default your CUDA_VISIBLE_DEVICES, or all).")
    private @Nullable String gpuDevices;

    @Option(
            names = "--attr",
            paramLabel = "NAME=EXPR",
            description =
                    "An attribute of the machine's ClassAd. Requirements or Start chooses the jobs that it takes.")
    private List<String> attributes = new ArrayList<>();

    @Option(
            names = "--policy",
            paramLabel = "FILE",
            description = "Read again when it changes (default policy.yaml in the pool's home).")
    private @Nullable Path policy;

    @Option(
            names = "--run-as",
            paramLabel = "USER",
            description = "Under root, the account for other pools' jobs, and for users who have none here.")
    private @Nullable String runAs;

    @Option(
            names = "--flock-port",
            paramLabel = "PORT",
            description = "Where borrowers connect (default the one that it had last, or a free one).")
    private int flockPort;

    @Option(
            names = "--history",
            paramLabel = "N",
            description = "Finished jobs to keep, with their output; the oldest are forgotten (default 1000000).")
    private int history = PoolServer.USUAL_HISTORY;

    @Option(
            names = "--shared",
            description = "Under root, let every account of this machine use the pool, as itself and with no token.")
    private boolean shared;

    @Mixin
    private PodOptions pods = new PodOptions();

    @Mixin
    private JournalOptions journal = new JournalOptions();

    @Option(
            names = "--reset",
            description = "Forget the options of the last server, which otherwise stand unless you give them anew.")
    private boolean reset;

    @Option(names = "--stop", description = "Stop the server that is up.")
    private boolean stop;

    /** Set when {@code submit} starts the server in the background. */
    @Option(names = "--detached", hidden = true)
    private boolean detached;

    @Mixin
    private OutputOption output = new OutputOption();

    /** @param commands runs those that other processes forward to the server */
    public ServeCommand(Terminal terminal, CommandServer.Commands commands) {
        this.commands = commands;
        this.terminal = terminal;
    }

    @Override
    public Integer call() throws InterruptedException {
        Servers servers = terminal.servers();
        if (stop) {
            terminal.note(servers.stop()
                    .map(server -> "stopped the server (pid " + server.process().pid() + "); running jobs carry on")
                    .orElseGet(() -> servers.isShared()
                            ? "you have no server of your own; to stop the machine's shared one, use systemctl or set DUNLIN_HOME to its home"
                            : "no server is up"));
            return ExitStatus.DONE;
        }
        if (detached) {
            JavaProcess.detach();
        }
        List<String> given = givenOptions();
        List<String> kept = reset ? List.of() : keptOptions(servers.rememberedOptions(), given);
        List<String> options = Stream.concat(kept.stream(), given.stream()).toList();
        if (!kept.isEmpty()) {
            terminal.log(
                    "keeping the last server's " + String.join(" ", kept) + "; 'dunlin serve --reset' forgets them");
        }
        PoolServer server = new PoolServer(
                servers.home(), parse(options, terminal).settings(detached), terminal.environment(), terminal::log);
        Signals.untilStopped(
                () -> {
                    try (CommandServer forwarded =
                            new CommandServer(servers.home(), commands, detached, terminal::log)) {
                        server.run(url -> {
                            forwarded.listen(server.access());
                            announce(url, servers, options);
                        });
                    }
                    terminal.log("stopped; running jobs carry on, and the next server takes them up");
                },
                server::stop);
        return ExitStatus.DONE;
    }

    /** Starts a server in the background, with the options of the last, unless one is up that will do. */
    public static void startIfNeeded(Servers servers, Terminal terminal) throws InterruptedException {
        startQuietly(servers).ifPresent(server -> {
            List<String> options = servers.rememberedOptions();
            terminal.note("started a server in the background"
                    + (options.isEmpty() ? "" : " with " + String.join(" ", options)) + " (pid "
                    + server.process().pid() + ", log " + servers.log() + "); 'dunlin serve --stop' ends it");
        });
    }

    /** The same without a word. Returns the server that it has started. */
    public static Optional<ServerAddress> startQuietly(Servers servers) throws InterruptedException {
        return servers.startIfNeeded(MAIN_CLASS, List.of("serve", "--detached"));
    }

    /** The settings of a server that {@code submit} would start. */
    public static PoolServer.Settings remembered(Servers servers, Terminal terminal) {
        return parse(servers.rememberedOptions(), terminal).settings(true);
    }

    /** The {@link #remembered} settings, or empty if the server's jobs would be pods. */
    public static Optional<PoolServer.Settings> rememberedForProcesses(Servers servers, Terminal terminal) {
        return Optional.of(parse(servers.rememberedOptions(), terminal))
                .filter(command -> !command.pods.namesACluster())
                .map(command -> command.settings(true));
    }

    private static ServeCommand parse(List<String> options, Terminal terminal) {
        ServeCommand settings = new ServeCommand(terminal, (unused, arguments) -> ExitStatus.FAILED);
        // Building a parser takes longer than many a job.
        return options.isEmpty() ? settings : CommandLine.populateCommand(settings, options.toArray(String[]::new));
    }

    /** The remembered options that are not given anew. Each --attr counts as an option of its own. */
    private List<String> keptOptions(List<String> remembered, List<String> given) {
        UnaryOperator<String> nameOf = option ->
                option.replaceFirst("(?s)^(--attr=[^=]*|[^=]*).*", "$1").strip().toLowerCase(Locale.ROOT);
        Set<String> anew = Stream.concat(given.stream(), matchedOptions().map(OptionSpec::longestName))
                .map(nameOf)
                .collect(Collectors.toSet());
        return remembered.stream()
                .filter(option -> !anew.contains(nameOf.apply(option)))
                .toList();
    }

    private Stream<OptionSpec> matchedOptions() {
        return requireNonNull(spec).commandLine().getParseResult().matchedOptions().stream()
                .distinct();
    }

    private PoolServer.Settings settings(boolean onDemand) {
        if (name != null && !name.matches("[\\p{L}\\p{N}_.@-]{1,253}")) {
            throw new InputException("--name: " + Field.quote(name) + " is not a name of letters, digits and _ . @ -");
        }
        Machine.Settings machine = new Machine.Settings(
                name,
                cpus == null ? null : OptionValues.millicores(cpus),
                memory == null ? null : OptionValues.memoryBytes(memory),
                gpus == null ? null : OptionValues.within("--gpus", gpus, 0, 1_024),
                gpuDevices,
                OptionValues.attributes("--attr", attributes),
                Machine.Kind.PROCESSES);
        PoolServer.Containers containers = pods.containers(terminal);
        machine.attributes().forEach((attribute, value) -> {
            if (value instanceof Expression.Name word && machine.attributes().get(word.name()) == null) {
                terminal.warn("--attr " + attribute + " refers to an attribute; for text, write '" + attribute + "=\""
                        + word.name() + "\"'");
            }
        });
        return new PoolServer.Settings(
                address,
                OptionValues.within("--port", port, 0, 65_535),
                tls,
                containers == null ? machine : pods.sized(machine, containers.volume() != null),
                policy,
                runAs,
                journal.settings(),
                OptionValues.within("--flock-port", flockPort, 0, 65_535),
                containers,
                OptionValues.within("--history", history, 0, Integer.MAX_VALUE),
                shared,
                onDemand);
    }

    private List<String> givenOptions() {
        List<String> given = new ArrayList<>();
        for (OptionSpec option : matchedOptions().toList()) {
            String flag = option.longestName();
            if (option.getValue() instanceof Path file) {
                given.add(flag + "=" + file.toAbsolutePath());
            } else if (option.getValue() instanceof Boolean on) {
                if (on && !flag.equals("--detached") && !flag.equals("--reset")) {
                    given.add(flag);
                }
            } else if (!flag.equals("--output")) {
                option.stringValues().forEach(value -> given.add(flag + "=" + value));
            }
        }
        String visible = terminal.environment().get(Variables.VISIBLE_GPUS);
        if (gpuDevices == null && visible != null) {
            given.add("--gpu-devices=" + visible);
        }
        return given;
    }

    private void announce(String url, Servers servers, List<String> options) {
        servers.remember(options);
        terminal.log("listening on " + url + ", with state in " + servers.home().directory());
        if (output.isJson()) {
            Json.printLine(terminal.out(), json -> json.writeStringField("url", url));
            terminal.out().flush();
        }
    }
}
