package dev.dunlin.cli.submit;

import dev.dunlin.cli.jobs.ReconnectPolicy;
import dev.dunlin.cli.server.ServeCommand;
import dev.dunlin.cli.terminal.ExitStatus;
import dev.dunlin.cli.terminal.ProgressBar;
import dev.dunlin.cli.terminal.Signals;
import dev.dunlin.cli.terminal.Terminal;
import dev.dunlin.pool.EmbeddedPool;
import dev.dunlin.pool.Servers;
import dev.dunlin.pool.api.JobView;
import dev.dunlin.pool.api.PoolAccess;
import dev.dunlin.pool.client.ParsedSubmission;
import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.jobs.JobSpec;
import dev.dunlin.pool.jobs.Workflow;
import dev.dunlin.pool.scheduling.Pool;
import dev.dunlin.pool.submit.ParsedJobs;
import dev.dunlin.pool.supervisor.PseudoTerminal;
import dev.dunlin.pool.workflow.WorkflowView;
import dev.dunlin.runtime.backend.BackendCommand;
import dev.dunlin.runtime.input.InputException;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Submits jobs, joins them to this process's streams, and waits for them. A signal removes them. */
public final class ForegroundRun {
    /** What is said at the end. */
    public enum Report {
        TEXT,
        JSON,
        /** Only what the jobs' own output and exit status would not show. */
        QUIET
    }

    private final Terminal terminal;
    private final ParsedSubmission submission;
    private final Report report;
    private final boolean onTerminal;
    private final Servers servers;
    private final ProgressBar bar;
    private volatile boolean stopping;
    private int status = ExitStatus.FAILED;

    /** @param onTerminal whether the one job gets this process's terminal */
    public ForegroundRun(Terminal terminal, ParsedSubmission submission, Report report, boolean onTerminal) {
        this.terminal = onTerminal || report == Report.QUIET ? terminal.withoutProgress() : terminal;
        this.submission = submission;
        this.report = report;
        this.onTerminal = onTerminal;
        servers = terminal.servers();
        bar = new ProgressBar(this.terminal);
    }

    /**
     * Returns the exit status.
     *
     * @param passesInput whether a single job reads this process's standard input
     */
    public int run(boolean passesInput) throws InterruptedException {
        ParsedJobs jobs = submission.first();
        if (onTerminal && (jobs.jobs().size() > 1 || jobs.workflow() != null || !PseudoTerminal.isAtHand())) {
            throw new InputException("--pty needs a single job, and a terminal as standard input and output");
        }
        bar.whenOutputCloses(() -> stopping = true);
        boolean served = servers.find().isPresent();
        if (!served && jobs.jobs().stream().anyMatch(job -> job.handling().held())) {
            throw new InputException("nothing could release held jobs without a server; use 'dunlin submit'");
        }
        // A workflow must outlive this process, and only a server knows the jobs that these come after.
        boolean needsServer = served
                || jobs.workflow() != null
                || !jobs.after().isEmpty()
                || jobs.jobs().stream().anyMatch(job -> job.program().script() != null);
        Signals.interruptibly(
                () -> {
                    EmbeddedPool own = needsServer ? null : embed().orElse(null);
                    try (own;
                            StandardInput input = new StandardInput(terminal)) {
                        run(own, input, passesInput && jobs.jobs().size() == 1);
                    }
                },
                () -> stopping = true);
        return status;
    }

    /** Empty if the machine has to be shared, or the home's jobs are pods. */
    private Optional<EmbeddedPool> embed() {
        return ServeCommand.rememberedForProcesses(servers, terminal)
                .flatMap(settings ->
                        EmbeddedPool.open(servers.home(), settings, terminal.environment(), terminal::note));
    }

    /** @param own null to use a server */
    private void run(@Nullable EmbeddedPool own, StandardInput input, boolean passesInput) throws InterruptedException {
        if (own == null) {
            ServeCommand.startIfNeeded(servers, terminal);
        }
        Supplier<PoolAccess> pool =
                own == null ? servers::require : () -> own.access().orElseGet(servers::awaitSuccessor);
        // Unless it goes straight to this process's streams, the jobs' output is kept in the pool and passed on from
        // there.
        BackendCommand.Unnamed unnamed = onTerminal
                ? BackendCommand.Unnamed.TERMINAL
                : own == null || terminal.showsProgress() || report == Report.JSON
                        ? BackendCommand.Unnamed.KEPT
                        : BackendCommand.Unnamed.INHERITED;
        Workflow workflow = submission.first().workflow();
        PseudoTerminal pty = onTerminal ? input.offerTerminal() : null;
        String inputPath = onTerminal
                ? input.path()
                : passesInput ? input.offer(runsOnce(submission.first().jobs().get(0)), !servers.isNamed()) : null;
        input.warnIfUnread(terminal);
        Pool.Receipt receipt = submission.submit(
                pool.get(),
                job -> job.with(job.streams()
                        .with(
                                unnamed,
                                inputPath != null ? inputPath : job.streams().stdin())),
                true);
        receipt.warnings().forEach(warning -> terminal.note("waiting, because " + warning));
        if (own != null) {
            own.yieldToServers();
        }
        // With -o json, standard output is kept for the report.
        OutputFollower follower = new OutputFollower(
                receipt,
                workflow == null ? 0 : workflow.nodes().size(),
                bar,
                report == Report.JSON ? terminal.err() : terminal.out(),
                terminal.err());
        if (pty != null) {
            follower.whenRunning(pty::attach);
        }
        ReconnectPolicy reconnect = new ReconnectPolicy(pool, bar::note);
        RunSummary summary;
        try (bar;
                pty) {
            List<JobView> jobs = follower.follow(reconnect, () -> stopping, onTerminal || terminal.showsProgress());
            summary = new RunSummary(
                    jobs,
                    bar.elapsed(),
                    workflow == null ? null : reconnect.call(server -> awaitRescueFile(server, receipt)));
        }
        input.warnIfUnread(terminal);
        summary.printText(terminal, report == Report.QUIET || onTerminal);
        if (report == Report.JSON) {
            summary.printJson(terminal.out());
        }
        terminal.out().flush();
        status = follower.hasUnwrittenOutput() ? ExitStatus.FAILED : summary.exitStatus();
    }

    private static WorkflowView awaitRescueFile(PoolAccess pool, Pool.Receipt receipt) {
        pool.markAwaited(List.of(JobId.whole(receipt.submission())));
        return pool.workflow(receipt.submission());
    }

    private static boolean runsOnce(JobSpec job) {
        return job.handling().retries() == null
                && !job.request().memoryVaries()
                && !job.transfer().asksToFlock();
    }
}
