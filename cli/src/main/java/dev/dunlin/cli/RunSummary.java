package dev.dunlin.cli;

import dev.dunlin.pool.Outcome;
import java.io.PrintStream;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import java.util.function.Predicate;

/** How a run went. */
record RunSummary(int tasks, List<Outcome> outcomes, Duration took) {
    private static final int MOST_FAILURES_SHOWN = 10;

    boolean allSucceeded() {
        return count(Outcome::succeeded) == tasks;
    }

    /** On standard error, which leaves standard output to the tasks. */
    void printText(Terminal terminal) {
        List<Outcome> failures = outcomes.stream().filter(RunSummary::isFailure).toList();
        for (Outcome failure : failures.subList(0, Math.min(MOST_FAILURES_SHOWN, failures.size()))) {
            terminal.note("task " + failure.index()
                    + (failure instanceof Outcome.NotStarted notStarted
                            ? " could not start: " + notStarted.cause()
                            : " failed with exit status " + ((Outcome.Exited) failure).status()));
        }
        if (failures.size() > MOST_FAILURES_SHOWN) {
            terminal.note("... and " + (failures.size() - MOST_FAILURES_SHOWN) + " more; -o json lists every task");
        }
        String interrupted = stopped() + notRun() == 0 ? "" : ", " + stopped() + " stopped, " + notRun() + " not run";
        terminal.note(Words.count(tasks, "task") + " in " + Words.duration(took) + ": " + count(Outcome::succeeded)
                + " succeeded, " + failures.size() + " failed" + interrupted);
    }

    void printJson(PrintStream out) {
        Json.print(out, json -> {
            json.writeNumberField("succeeded", count(Outcome::succeeded));
            json.writeNumberField("failed", count(RunSummary::isFailure));
            json.writeNumberField("stopped", stopped());
            json.writeNumberField("notRun", notRun());
            json.writeNumberField("seconds", seconds(took));
            Json.objects(json, "tasks", outcomes, outcome -> {
                json.writeNumberField("index", outcome.index());
                json.writeStringField(
                        "state", outcome.succeeded() ? "succeeded" : isFailure(outcome) ? "failed" : "stopped");
                if (outcome instanceof Outcome.Exited exited) {
                    json.writeNumberField("exitStatus", exited.status());
                    json.writeNumberField("seconds", seconds(exited.took()));
                } else if (outcome instanceof Outcome.Stopped stopped) {
                    json.writeNumberField("seconds", seconds(stopped.took()));
                } else if (outcome instanceof Outcome.NotStarted notStarted) {
                    json.writeStringField("error", notStarted.cause());
                }
            });
        });
    }

    private long stopped() {
        return count(Outcome.Stopped.class::isInstance);
    }

    private int notRun() {
        return tasks - outcomes.size();
    }

    private long count(Predicate<Outcome> test) {
        return outcomes.stream().filter(test).count();
    }

    private static boolean isFailure(Outcome outcome) {
        return !outcome.succeeded() && !(outcome instanceof Outcome.Stopped);
    }

    private static BigDecimal seconds(Duration duration) {
        return BigDecimal.valueOf(duration.toMillis(), 3);
    }
}
