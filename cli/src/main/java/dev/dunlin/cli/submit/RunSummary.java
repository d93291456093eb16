package dev.dunlin.cli.submit;

import static java.util.Objects.requireNonNullElse;

import dev.dunlin.cli.jobs.FailureReport;
import dev.dunlin.cli.terminal.ExitStatus;
import dev.dunlin.cli.terminal.Json;
import dev.dunlin.cli.terminal.Terminal;
import dev.dunlin.cli.terminal.TextFormats;
import dev.dunlin.engine.text.Phrases;
import dev.dunlin.pool.api.JobView;
import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.jobs.JobState;
import dev.dunlin.pool.workflow.WorkflowView;
import java.io.PrintStream;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How a run went.
 *
 * @param workflow null unless the one job stands for one
 */
record RunSummary(
        List<JobView> jobs, Duration took, @Nullable WorkflowView workflow) {
    /** A single job's own, as a shell would give it. */
    int exitStatus() {
        JobView first = jobs.get(0);
        if (count(JobState.SUCCEEDED) == jobs.size()) {
            return ExitStatus.DONE;
        }
        if (jobs.size() > 1 || workflow != null || first.state() != JobState.FAILED) {
            return ExitStatus.FAILED;
        }
        return first.signal() != null
                ? 128 + first.signal()
                : Math.max(ExitStatus.FAILED, requireNonNullElse(first.exitCode(), 0));
    }

    /**
     * On standard error, which leaves standard output to the jobs.
     *
     * @param quiet whether to say only what an exit status does not
     */
    void printText(Terminal terminal, boolean quiet) {
        JobView first = jobs.get(0);
        if (workflow != null) {
            terminal.note("the workflow " + workflow.id() + (first.state() == JobState.REMOVED ? " was " : " ")
                    + first.state().word() + " after " + TextFormats.duration(took) + ": "
                    + (first.reason() == null || first.state() == JobState.REMOVED
                            ? WorkflowView.inWords(
                                    workflow.count(WorkflowView.DONE),
                                    0,
                                    workflow.nodes().size())
                            : first.reason()));
            if (first.state() != JobState.SUCCEEDED) {
                terminal.note("running it again resumes it; 'dunlin why " + workflow.id() + ":NODE' explains a node");
            }
            return;
        }
        if (quiet) {
            jobs.stream()
                    .filter(job -> job.reason() != null && !job.reason().matches("exit status \\d+"))
                    .forEach(job -> terminal.note("job " + job.id() + ": " + job.reason()));
            return;
        }

        long failed = count(JobState.FAILED);
        FailureReport.noteSuccesses(jobs.iterator(), terminal);
        jobs.stream()
                .filter(JobView::isHeldByThePool)
                .limit(FailureReport.MOST_SHOWN)
                .forEach(job -> terminal.note("job " + job.id() + " is held: " + job.reason()));
        jobs.stream()
                .filter(job -> job.state() == JobState.REMOVED
                        && requireNonNullElse(job.reason(), "").contains("periodic_remove"))
                .limit(FailureReport.MOST_SHOWN)
                .forEach(job -> terminal.note("job " + job.id() + " was removed: " + job.reason()));
        long repeated = jobs.stream()
                .filter(job -> job.attempts() > 1 && job.stdout() == null)
                .count();
        if (repeated > 0) {
            terminal.warn(
                    Phrases.count(repeated, "job") + " ran more than once, and may have printed output each time");
        }
        FailureReport.noteFailures(
                jobs.stream().filter(job -> job.state() == JobState.FAILED).iterator(),
                failed,
                List.of(JobId.whole(jobs.get(0).id().submission())),
                terminal);
        String interrupted = count(JobState.REMOVED) == 0
                ? ""
                : ", " + (count(JobState.REMOVED) - notRun()) + " stopped, " + notRun() + " not run";
        terminal.note(Phrases.count(jobs.size(), "job") + " in " + TextFormats.duration(took) + ": "
                + count(JobState.SUCCEEDED)
                + " succeeded, " + failed + " failed"
                + (count(JobState.HELD) == 0 ? "" : ", " + count(JobState.HELD) + " held") + interrupted);
    }

    void printJson(PrintStream out) {
        Json.print(out, json -> {
            json.writeNumberField("succeeded", count(JobState.SUCCEEDED));
            json.writeNumberField("failed", count(JobState.FAILED));
            json.writeNumberField("held", count(JobState.HELD));
            json.writeNumberField("stopped", count(JobState.REMOVED) - notRun());
            json.writeNumberField("not_run", notRun());
            json.writeNumberField("seconds", BigDecimal.valueOf(took.toMillis(), 3));
            Json.value(json, "jobs", jobs);
            if (workflow != null) {
                Json.value(json, "nodes", workflow.nodes());
            }
        });
    }

    private long notRun() {
        return jobs.stream()
                .filter(job -> job.state() == JobState.REMOVED && job.attempts() == 0)
                .count();
    }

    private long count(JobState state) {
        return jobs.stream().filter(job -> job.state() == state).count();
    }
}
