package dev.dunlin.cli.replay;

import dev.dunlin.cli.terminal.ExitStatus;
import dev.dunlin.cli.terminal.OutputOption;
import dev.dunlin.cli.terminal.Terminal;
import dev.dunlin.cli.why.WhyCommand;
import dev.dunlin.cli.why.WhyOutput;
import dev.dunlin.console.why.Why;
import dev.dunlin.engine.Event;
import dev.dunlin.engine.policy.Policy;
import dev.dunlin.engine.why.HostVocabulary;
import dev.dunlin.kubernetes.scheduler.KubernetesHost;
import dev.dunlin.kubernetes.translation.PodBehaviour;
import dev.dunlin.pool.api.PoolHost;
import dev.dunlin.pool.translation.PoolVocabulary;
import dev.dunlin.runtime.input.Field;
import dev.dunlin.runtime.input.InputException;
import dev.dunlin.runtime.journal.JournalHeader;
import dev.dunlin.runtime.journal.JournalReader;
import dev.dunlin.runtime.journal.PolicyReplay;
import dev.dunlin.runtime.journal.Replay;
import dev.dunlin.runtime.policy.PolicyFile;
import java.nio.file.Path;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code dunlin replay}. */
@Command(
        name = "replay",
        description =
                "Decides a journal's history again, and checks that every round comes out as it was recorded. It exits with 1 if one does not.",
        footerHeading = "%nExamples:%n",
        footer = {
            "  dunlin replay dunlin.journal",
            "  dunlin replay dunlin.journal --round 120",
            "  dunlin replay dunlin.journal --at 2026-03-01T09:30:00Z --why ml/train-0",
            "  dunlin replay dunlin.journal --policy new.yaml"
        })
public final class ReplayCommand implements Callable<Integer> {
    private final Terminal terminal;

    @Parameters(index = "0", paramLabel = "JOURNAL", description = "The file that --journal named.")
    private Path file = Path.of("");

    @Option(names = "--round", paramLabel = "N", description = "Show this round's decisions, and why the rest waited.")
    private @Nullable Long round;

    @Option(names = "--at", paramLabel = "TIME", description = "The same for the last round up to this RFC 3339 time.")
    private @Nullable String time;

    @Option(
            names = "--why",
            paramLabel = "ID",
            description = "Answer as 'dunlin why' would have at that round, or else at the last.")
    private @Nullable String task;

    @Option(
            names = "--policy",
            paramLabel = "FILE",
            description = "Show what would have differed under this policy. With a round, it comes into force there.")
    private @Nullable Path policyFile;

    @Mixin
    private OutputOption output = new OutputOption();

    public ReplayCommand(Terminal terminal) {
        this.terminal = terminal;
    }

    @Override
    public Integer call() {
        if (round != null && time != null) {
            throw new InputException("give --round or --at, not both");
        }
        Policy policy = policyFile == null ? null : PolicyFile.read(policyFile);
        try (JournalReader journal = new JournalReader(file)) {
            if (journal.header().equals(JournalHeader.SHADOW)) {
                throw new InputException(
                        file + ": a shadow has recorded another scheduler's decisions here; 'dunlin simulate " + file
                                + "' compares them with Dunlin's");
            }
            HostVocabulary vocabulary = journal.header().equals(PoolHost.JOURNAL)
                    ? PoolVocabulary.WORDS
                    : journal.header().equals(KubernetesHost.JOURNAL) ? PodBehaviour.VOCABULARY : HostVocabulary.PLAIN;
            ReplayOutput printer = new ReplayOutput(terminal, output.isJson(), vocabulary);
            boolean agrees = true;
            if (round != null || time != null || task != null) {
                show(Replay.upTo(journal, roundOf(journal)), policy, vocabulary, printer);
            } else {
                Replay.Summary summary = Replay.of(journal);
                printer.print(journal.header(), summary, policy == null ? null : PolicyReplay.under(policy, journal));
                agrees = summary.mismatches().isEmpty();
            }
            journal.warnings().forEach(terminal::warn);
            return agrees && !journal.isDamaged() ? ExitStatus.DONE : ExitStatus.FAILED;
        }
    }

    private long roundOf(JournalReader journal) {
        if (round != null) {
            return round;
        }
        try {
            long found = Replay.roundAt(
                    journal,
                    time == null ? Instant.MAX : OffsetDateTime.parse(time).toInstant());
            if (found == 0) {
                throw new InputException(file + ": the journal has no round" + (time == null ? "" : " up to " + time));
            }
            return found;
        } catch (DateTimeParseException malformed) {
            throw new InputException(
                    "--at: " + Field.quote(String.valueOf(time)) + " is not a time such as 2026-03-01T09:30:00Z");
        }
    }

    private void show(Replay.Moment moment, @Nullable Policy policy, HostVocabulary vocabulary, ReplayOutput printer) {
        if (policy != null) {
            moment.engine().apply(new Event.PolicyChanged(policy));
        }
        if (task == null) {
            printer.print(moment.round(), moment.engine().round(moment.time()));
            return;
        }
        terminal.note("as of round " + moment.round() + ", at " + moment.time());
        WhyOutput.print(
                Why.of(moment.engine(), List.of(), task, moment.time(), vocabulary, WhyCommand.TIME_LIMIT)
                        .orElseThrow(() ->
                                new InputException("no " + vocabulary.noun() + " " + Field.quote(String.valueOf(task))
                                        + " was waiting or running at round " + moment.round()
                                        + (vocabulary.equals(PoolVocabulary.WORDS)
                                                ? "; name one job, such as 12.0, that was not held or behind --after"
                                                : ""))),
                output,
                terminal);
    }
}
