package dev.dunlin.cli;

import dev.dunlin.cli.jobs.ActionCommand;
import dev.dunlin.cli.jobs.ListCommand;
import dev.dunlin.cli.jobs.LogsCommand;
import dev.dunlin.cli.jobs.WaitCommand;
import dev.dunlin.cli.kubernetes.KubernetesCommand;
import dev.dunlin.cli.kubernetes.PlanCommand;
import dev.dunlin.cli.replay.ReplayCommand;
import dev.dunlin.cli.server.DashboardCommand;
import dev.dunlin.cli.server.DrainCommand;
import dev.dunlin.cli.server.FlockCommand;
import dev.dunlin.cli.server.NodesCommand;
import dev.dunlin.cli.server.QueuesCommand;
import dev.dunlin.cli.server.ServeCommand;
import dev.dunlin.cli.server.TokenCommand;
import dev.dunlin.cli.server.UsageCommand;
import dev.dunlin.cli.shims.Shims;
import dev.dunlin.cli.shims.ShimsCommand;
import dev.dunlin.cli.simulate.SimulateCommand;
import dev.dunlin.cli.submit.RunCommand;
import dev.dunlin.cli.submit.SubmitCommand;
import dev.dunlin.cli.terminal.Terminal;
import dev.dunlin.cli.tools.CompletionCommand;
import dev.dunlin.cli.tools.EvalCommand;
import dev.dunlin.cli.tools.ImportCommand;
import dev.dunlin.cli.why.PreviewCommand;
import dev.dunlin.cli.why.RightsizeCommand;
import dev.dunlin.cli.why.WhyCommand;
import dev.dunlin.engine.text.Spelling;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;

/** The commands, in the order of the help. */
enum Subcommand {
    RUN,
    SUBMIT,
    WHY,
    JOBS,
    HISTORY,
    LOGS,
    WAIT,
    HOLD,
    RELEASE,
    REMOVE,
    MOVE,
    EDIT,
    RETRY,
    REQUEUE,
    SIGNAL,
    NODES,
    QUEUES,
    USAGE,
    RIGHTSIZE,
    PREVIEW,
    DASHBOARD,
    SERVE,
    DRAIN,
    RESUME,
    TOKEN,
    FLOCK,
    EVAL,
    PLAN,
    KUBERNETES,
    SIMULATE,
    REPLAY,
    IMPORT,
    SHIMS,
    COMPLETION;

    static @Nullable Subcommand named(String word) {
        for (Subcommand command : values()) {
            if (command.word().equals(word)) {
                return command;
            }
        }
        return null;
    }

    /** The commands that an unknown word may stand for: by its name in other tools, its start or its spelling. */
    static List<String> meantBy(String unknown) {
        Subcommand synonym = switch (unknown) {
            case "cancel", "rm", "kill", "del", "delete", "stop", "abort" -> REMOVE;
            case "q", "ls", "list", "ps", "stat", "status" -> JOBS;
            case "explain", "analyze", "describe" -> WHY;
            case "output", "tail", "cat" -> LOGS;
            case "pause", "suspend" -> HOLD;
            case "start", "server" -> SERVE;
            default -> null;
        };
        if (synonym != null) {
            return List.of(synonym.word());
        }
        List<String> words = Stream.of(values()).map(Subcommand::word).toList();
        List<String> longer = words.stream()
                .filter(word -> unknown.length() > 1 && word.startsWith(unknown))
                .toList();
        return longer.isEmpty() ? Spelling.nearest(unknown, words).stream().toList() : longer;
    }

    String word() {
        return name().toLowerCase(Locale.ROOT);
    }

    boolean talksToAPool() {
        return switch (this) {
            case EVAL, PLAN, KUBERNETES, SIMULATE, REPLAY, IMPORT, SHIMS, COMPLETION -> false;
            case RUN,
                    SUBMIT,
                    WHY,
                    JOBS,
                    HISTORY,
                    LOGS,
                    WAIT,
                    HOLD,
                    RELEASE,
                    REMOVE,
                    MOVE,
                    EDIT,
                    RETRY,
                    REQUEUE,
                    SIGNAL,
                    NODES,
                    QUEUES,
                    USAGE,
                    RIGHTSIZE,
                    PREVIEW,
                    DASHBOARD,
                    SERVE,
                    DRAIN,
                    RESUME,
                    TOKEN,
                    FLOCK -> true;
        };
    }

    /** @param command what follows {@code --} */
    Object create(Terminal terminal, List<String> command) {
        return switch (this) {
            case RUN -> new RunCommand(terminal, command, Shims.batchScripts(terminal));
            case SUBMIT -> new SubmitCommand(terminal, command, Shims.batchScripts(terminal));
            case WHY -> new WhyCommand(terminal);
            case JOBS -> new ListCommand.Jobs(terminal);
            case HISTORY -> new ListCommand.History(terminal);
            case LOGS -> new LogsCommand(terminal);
            case WAIT -> new WaitCommand(terminal);
            case HOLD -> new ActionCommand.Hold(terminal);
            case RELEASE -> new ActionCommand.Release(terminal);
            case REMOVE -> new ActionCommand.Remove(terminal);
            case MOVE -> new ActionCommand.Move(terminal);
            case EDIT -> new ActionCommand.Edit(terminal);
            case RETRY -> new ActionCommand.Retry(terminal);
            case REQUEUE -> new ActionCommand.Requeue(terminal);
            case SIGNAL -> new ActionCommand.Signal(terminal);
            case DRAIN -> new DrainCommand(terminal);
            case RESUME -> new DrainCommand.Resume(terminal);
            case SHIMS -> new ShimsCommand(terminal);
            case NODES -> new NodesCommand(terminal);
            case QUEUES -> new QueuesCommand(terminal);
            case USAGE -> new UsageCommand(terminal);
            case RIGHTSIZE -> new RightsizeCommand(terminal);
            case PREVIEW -> new PreviewCommand(terminal);
            case DASHBOARD -> new DashboardCommand(terminal);
            case SERVE -> new ServeCommand(terminal, Dunlin::run);
            case TOKEN -> new TokenCommand(terminal);
            case FLOCK -> new FlockCommand(terminal);
            case EVAL -> new CommandLine(new EvalCommand(terminal)).setUnmatchedOptionsArePositionalParams(true);
            case PLAN -> new PlanCommand(terminal);
            case KUBERNETES -> new KubernetesCommand(terminal);
            case SIMULATE -> new SimulateCommand(terminal);
            case REPLAY -> new ReplayCommand(terminal);
            case IMPORT -> new ImportCommand(terminal);
            case COMPLETION -> new CompletionCommand(terminal);
        };
    }
}
