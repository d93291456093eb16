package dev.dunlin.cli.jobs;

import dev.dunlin.cli.server.ServeCommand;
import dev.dunlin.cli.terminal.ExitStatus;
import dev.dunlin.cli.terminal.Json;
import dev.dunlin.cli.terminal.OptionValues;
import dev.dunlin.cli.terminal.OutputOption;
import dev.dunlin.cli.terminal.Terminal;
import dev.dunlin.cli.terminal.TextFormats;
import dev.dunlin.engine.text.Phrases;
import dev.dunlin.pool.Servers;
import dev.dunlin.pool.jobs.JobEdit;
import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.jobs.SignalNames;
import dev.dunlin.pool.scheduling.Action;
import dev.dunlin.pool.scheduling.ActionRequest;
import dev.dunlin.runtime.backend.BackendCommand;
import dev.dunlin.runtime.input.InputException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The commands that change jobs, such as {@code dunlin hold}. */
public abstract class ActionCommand implements Callable<Integer> {
    private final Terminal terminal;
    private final Action action;

    /** What a job must be for the action to apply. */
    private final String eligible;

    @Parameters(paramLabel = "ID", description = "Jobs (12.0) or submissions (12).")
    List<String> words = new ArrayList<>();

    @Option(names = "--all", description = "All of your jobs.")
    private boolean all;

    @Option(
            names = "--user",
            paramLabel = "NAME",
            description = "This user's jobs. Only the administrator may name another.")
    private @Nullable String user;

    @Option(
            names = "--constraint",
            paramLabel = "EXPR",
            description = "The jobs for which this ClassAd expression is true.")
    private @Nullable String constraint;

    @Mixin
    private OutputOption output = new OutputOption();

    @Command(
            name = "hold",
            description =
                    "Keeps jobs from starting. One that is running is stopped, and starts afresh when it is released.",
            footerHeading = "%nExamples:%n",
            footer = {"  dunlin hold 12", "  dunlin hold 12.3 12.4"})
    public static final class Hold extends ActionCommand {
        public Hold(Terminal terminal) {
            super(terminal, Action.HOLD, "waiting or running");
        }
    }

    @Command(
            name = "release",
            description = "Lets held jobs start.",
            footerHeading = "%nExamples:%n",
            footer = {"  dunlin release 12", "  dunlin release --all"})
    public static final class Release extends ActionCommand {
        public Release(Terminal terminal) {
            super(terminal, Action.RELEASE, "held");
        }
    }

    @Command(
            name = "remove",
            description =
                    "Takes jobs out of the queue. One that is running gets SIGTERM, and SIGKILL after its grace period.",
            footerHeading = "%nExamples:%n",
            footer = {
                "  dunlin remove 12.3",
                "  dunlin remove --all",
                "  dunlin remove --user ada --constraint 'RequestGPUs > 0'"
            })
    public static final class Remove extends ActionCommand {
        public Remove(Terminal terminal) {
            super(terminal, Action.REMOVE, "in the queue");
        }
    }

    @Command(
            name = "move",
            customSynopsis = "dunlin move [-o FORMAT] (ID... | --all) QUEUE",
            description = "Moves jobs to another queue. Those that are running carry on.",
            footerHeading = "%nExamples:%n",
            footer = {"  dunlin move 12 research.vision"})
    public static final class Move extends ActionCommand {
        @Option(names = "--queue", paramLabel = "QUEUE", description = "The queue, in place of the last word.")
        private @Nullable String queue;

        public Move(Terminal terminal) {
            super(terminal, Action.MOVE, "in the queue");
        }

        @Override
        String takeLastWord() {
            if (queue == null && (words.isEmpty() || words.get(words.size() - 1).matches("[\\d.,]*"))) {
                throw new InputException("name the queue after the jobs, as in: dunlin move 12 research");
            }
            return queue != null ? queue : words.remove(words.size() - 1);
        }

        @Override
        ActionRequest complete(ActionRequest request, String lastWord) {
            return request.toQueue(lastWord);
        }
    }

    @Command(
            name = "edit",
            description = "Changes what waiting or held jobs ask for. They keep their turn.",
            footerHeading = "%nExamples:%n",
            footer = {"  dunlin edit 12.0 --memory 8Gi", "  dunlin edit 12 --duration 20m --priority 5"})
    public static final class Edit extends ActionCommand {
        @Mixin
        private EditOptions changes = new EditOptions();

        public Edit(Terminal terminal) {
            super(
                    terminal,
                    Action.EDIT,
                    "waiting or held; hold a running job first, or give these options to retry for one that has failed");
        }

        @Override
        ActionRequest complete(ActionRequest request, String lastWord) {
            if (changes.edit().equals(JobEdit.NONE)) {
                throw new InputException("say what is to change, as in: dunlin edit 12.0 --memory 8Gi");
            }
            return request.with(changes.edit());
        }
    }

    @Command(
            name = "retry",
            description =
                    "Runs the jobs that have failed again, under the same ids, and then those that were not run because of them.",
            footerHeading = "%nExamples:%n",
            footer = {"  dunlin retry 12", "  dunlin retry 12.3 --memory 16Gi"})
    public static final class Retry extends ActionCommand {
        @Mixin
        private EditOptions changes = new EditOptions();

        public Retry(Terminal terminal) {
            super(
                    terminal,
                    Action.RETRY,
                    "failed by its own doing; a job that was not run follows when you retry what it came after");
        }

        @Override
        ActionRequest complete(ActionRequest request, String lastWord) {
            return request.with(changes.edit());
        }
    }

    @Command(
            name = "requeue",
            description = "Stops running jobs and has them start afresh, however they exit. A job may requeue itself.",
            footerHeading = "%nExamples:%n",
            footer = {"  dunlin requeue 12.0", "  dunlin requeue $DUNLIN_JOB_ID"})
    public static final class Requeue extends ActionCommand {
        public Requeue(Terminal terminal) {
            super(terminal, Action.REQUEUE, "running and allowed to run twice");
        }
    }

    @Command(
            name = "signal",
            customSynopsis = "dunlin signal [OPTIONS] (ID... | --all) SIGNAL",
            description = "Sends a signal to jobs that are running on this machine.",
            footerHeading = "%nExamples:%n",
            footer = {"  dunlin signal 12.0 USR1", "  dunlin signal --to first 12 TERM"})
    public static final class Signal extends ActionCommand {
        @Option(
                names = "--to",
                paramLabel = "WHICH",
                description =
                        "Which of a job's processes: all (the default), first, or the steps that srun has started.")
        private BackendCommand.Recipients recipients = BackendCommand.Recipients.ALL;

        public Signal(Terminal terminal) {
            super(terminal, Action.SIGNAL, "running on this machine");
        }

        @Override
        String takeLastWord() {
            if (words.isEmpty() || words.get(words.size() - 1).matches("[\\d.,]*")) {
                throw new InputException("name the signal after the jobs, as in: dunlin signal 12.0 USR1");
            }
            return words.remove(words.size() - 1);
        }

        @Override
        ActionRequest complete(ActionRequest request, String lastWord) {
            return request.sending(SignalNames.parse(lastWord), recipients);
        }
    }

    private ActionCommand(Terminal terminal, Action action, String eligible) {
        this.terminal = terminal;
        this.action = action;
        this.eligible = eligible;
    }

    /** For a command whose last word is no id. */
    String takeLastWord() {
        return "";
    }

    ActionRequest complete(ActionRequest request, String lastWord) {
        return request;
    }

    @Override
    public Integer call() throws InterruptedException {
        String lastWord = takeLastWord();
        if (all ? !words.isEmpty() || user != null : words.isEmpty() && user == null && constraint == null) {
            throw new InputException("give either ids or --all, or choose the jobs with --user or --constraint");
        }
        ActionRequest request = complete(
                new ActionRequest(
                        words.isEmpty() ? null : OptionValues.ids(words),
                        all,
                        user,
                        constraint,
                        null,
                        null,
                        null,
                        null),
                lastWord);
        Servers servers = terminal.servers();
        if (action == Action.RETRY) {
            ServeCommand.startIfNeeded(servers, terminal);
        }
        List<JobId> changed = servers.server().act(action, request);
        if (output.isJson()) {
            Json.printValue(terminal.out(), "ids", changed);
        } else {
            String none = (all ? ": none of yours " : words.isEmpty() ? ": none that matches " : ": none ")
                    + (action == Action.RETRY ? "has " : "is ")
                    + eligible;
            String which = action == Action.RETRY
                    ? ": "
                            + TextFormats.some(
                                    changed.stream().map(JobId::toString).toList())
                    : "";
            terminal.out()
                    .println(action.done() + " " + Phrases.count(changed.size(), "job")
                            + (changed.isEmpty() ? none : which));
        }
        return ExitStatus.DONE;
    }
}
