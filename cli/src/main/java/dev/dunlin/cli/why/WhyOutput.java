package dev.dunlin.cli.why;

import dev.dunlin.cli.terminal.Json;
import dev.dunlin.cli.terminal.OutputOption;
import dev.dunlin.cli.terminal.Terminal;
import dev.dunlin.cli.terminal.TextFormats;
import dev.dunlin.console.host.TaskRow;
import dev.dunlin.console.why.When;
import dev.dunlin.console.why.Why;
import dev.dunlin.engine.text.Phrases;
import dev.dunlin.engine.why.Explanation;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** Prints an answer of {@code why} on one screen. */
public final class WhyOutput {
    private static final int WIDTH = 110;
    private static final int MOST_CLAUSES = 12;

    private final Terminal terminal;
    private final Why why;
    private final Instant asked;

    private WhyOutput(Why why, Terminal terminal) {
        this.why = why;
        this.terminal = terminal;
        asked = Instant.parse(why.asked());
    }

    public static void print(Why why, OutputOption output, Terminal terminal) {
        if (output.isJson()) {
            Json.printRecord(terminal.out(), why);
        } else {
            new WhyOutput(why, terminal).print();
        }
    }

    private void print() {
        Duration age = why.since() == null ? Duration.ZERO : Duration.between(Instant.parse(why.since()), asked);
        String queue = why.queue().isEmpty() ? "" : ", in the queue " + why.queue();
        if (why.reason().equals("Finished")) {
            line(
                    "",
                    why.task() + " ended " + (age.toSeconds() < 1 ? "just now" : Phrases.roughly(age) + " ago")
                            + queue);
            line("  ", why.message());
            why.notes().forEach(note -> line("  ", note));
            return;
        }
        if (why.isOfAWorkflow()) {
            line(
                    "",
                    "The workflow " + why.task().replaceFirst("\\.0$", "") + " is " + why.state() + queue + ": "
                            + why.message());
            why.notes().forEach(note -> line("  ", note));
            Optional.ofNullable(why.when()).ifPresent(this::printEstimate);
            return;
        }
        if (why.when() == null) {
            String span = why.reason().equals("Running") && age.toSeconds() > 0 ? " for " + Phrases.roughly(age) : "";
            line("", why.task() + " (" + why.state() + span + queue + "): " + why.message());
            why.notes().stream().filter(note -> !why.message().contains(note)).forEach(note -> line("  ", note));
            return;
        }
        line(
                "",
                why.task()
                        + (age.toSeconds() < 1
                                ? " is " + why.state()
                                : " has been " + (why.state().equals(TaskRow.WAITING) ? "waiting" : "queued") + " for "
                                        + Phrases.roughly(age))
                        + queue);
        printReason();
        if (!why.pools().isEmpty()) {
            heading("Other pools");
            why.pools()
                    .forEach(pool -> line(
                            "  - ",
                            pool.pool() + ": " + pool.message()
                                    + (pool.answered() == null
                                            ? ""
                                            : " (answered " + Why.ageOf(pool, asked) + "; start: "
                                                    + Why.startOf(pool, asked) + ")")));
        }
        if (why.needsRemedy()) {
            heading("What would start it");
            for (Why.Change remedy : why.remedies()) {
                line("  - ", remedy.message());
                Optional.ofNullable(remedy.command())
                        .ifPresent(command -> terminal.out().println("      " + Terminal.printable(command)));
            }
            line("  ", why.remedies().isEmpty() ? why.remedyNote() : "(" + why.remedyNote() + ")");
        }
        printEstimate(why.when());
    }

    private void printReason() {
        heading("Why");
        line("  ", why.headline());
        boolean isSaid = why.rules().size() == 1 && why.reason().equals("NeverFits");
        for (Why.Rule rule : isSaid ? List.<Why.Rule>of() : why.rulesInShort()) {
            line("  - ", rule.message());
            List<Explanation.Clause> clauses = rule.clauses();
            // Of a long expression, only the clauses that fail somewhere are worth their lines.
            clauses.stream()
                    .filter(clause -> clauses.size() <= MOST_CLAUSES || clause.nodes() < why.nodes())
                    .limit(MOST_CLAUSES)
                    .forEach(clause -> line("      ", clause.source() + "  " + why.truthOf(clause)));
        }
        why.notes().forEach(note -> line("  ", note));
    }

    private void printEstimate(When when) {
        heading(why.isOfAWorkflow() ? "When it ends" : "When");
        if (when.start() == null) {
            line("  ", when.outcome() + ", because " + when.because());
            return;
        }
        line(
                "  ",
                when.inShort(asked) + ", at " + TextFormats.clock(Instant.parse(when.start()))
                        + (why.isOfAWorkflow() ? "" : ", on " + when.node()));
        if (!when.victims().isEmpty()) {
            line("  ", "it will evict " + TextFormats.some(when.victims()));
        }
        if (!when.assumptions().isEmpty()) {
            line("  ", "assuming that " + String.join("; ", when.assumptions()));
        }
    }

    private void heading(String text) {
        terminal.out().println();
        terminal.out().println(terminal.colours() ? "\u001b[1m" + text + "\u001b[0m" : text);
    }

    /** Only a person's terminal gets its lines broken, so that a program finds each sentence whole. */
    private void line(String lead, String text) {
        String rest = Terminal.printable(text);
        String indent = lead;
        for (int end;
                terminal.colours()
                        && rest.length() > WIDTH - lead.length()
                        && (end = rest.lastIndexOf(' ', WIDTH - indent.length())) > 0; ) {
            terminal.out().println(indent + rest.substring(0, end));
            rest = rest.substring(end + 1);
            indent = " ".repeat(Math.max(4, lead.length()));
        }
        terminal.out().println(indent + rest);
    }
}
