package dev.dunlin.cli.submit;

import dev.dunlin.cli.terminal.Terminal;
import dev.dunlin.pool.client.ParsedSubmission;
import dev.dunlin.pool.supervisor.PseudoTerminal;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code dunlin run}. */
@Command(
        name = "run",
        customSynopsis = {"dunlin run [OPTIONS] FILE [NAME=VALUE...]", "       dunlin run [OPTIONS] -- COMMAND..."},
        description =
                "Runs jobs and waits for them: by itself while it has the machine to itself, and otherwise in the pool's server.",
        footerHeading = "%nExamples:%n",
        footer = {
            "  dunlin run --count 8 -- echo task {}",
            "  dunlin run --count 100 --cpus 2 --memory 4Gi -- python3 train.py --seed {}",
            "  dunlin run --count 10 -- sh -c 'gzip part-{}.csv && echo done {}'",
            "  dunlin run --cpus 4 --gpus 1 -- bash",
            "  dunlin run sweep.sub",
            "  dunlin run flow.dag"
        })
public final class RunCommand implements Callable<Integer> {
    private final Terminal terminal;
    private final List<String> command;
    private final BatchScriptReader scripts;

    @Mixin
    private JobOptions options = new JobOptions();

    @Option(
            names = "--pty",
            description =
                    "Give the one job your terminal. A bare shell gets it anyway, and with no command your own shell is run.")
    private boolean pty;

    public RunCommand(Terminal terminal, List<String> command, BatchScriptReader scripts) {
        this.terminal = terminal;
        this.command = command;
        this.scripts = scripts;
    }

    @Override
    public Integer call() throws InterruptedException {
        boolean wantsShell = !options.namesAFile() && (command.isEmpty() || CommandOptions.isBareShell(command));
        boolean onTerminal = pty
                || (wantsShell && !options.isJson() && terminal.in().equals(System.in) && PseudoTerminal.isAtHand());
        List<String> words = onTerminal && wantsShell && command.isEmpty()
                ? List.of(terminal.environment().getOrDefault("SHELL", "/bin/sh"))
                : command;
        ParsedSubmission submission = new ParsedSubmission(
                options.source(words, terminal.submitter(), scripts, false), false, terminal::warn);
        return new ForegroundRun(
                        terminal,
                        submission,
                        options.isJson() ? ForegroundRun.Report.JSON : ForegroundRun.Report.TEXT,
                        onTerminal)
                .run(!words.isEmpty());
    }
}
