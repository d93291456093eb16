package dev.dunlin.console.why;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import dev.dunlin.console.host.PoolAnswer;
import dev.dunlin.console.host.TaskRecords;
import dev.dunlin.console.host.TaskRow;
import dev.dunlin.engine.Engine;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.reasons.Reason;
import dev.dunlin.engine.text.Phrases;
import dev.dunlin.engine.why.DependentTasks;
import dev.dunlin.engine.why.Estimate;
import dev.dunlin.engine.why.Explanation;
import dev.dunlin.engine.why.HostVocabulary;
import dev.dunlin.engine.why.Remedy;
import dev.dunlin.engine.why.WhyService;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Why a task waits, what would start it and when. Times are RFC 3339.
 *
 * @param reason a reason's code; or {@code Fits}, {@code Running} or {@code Finished} for a task that does not wait
 * @param headline what it lacks, without what the rules say
 * @param nodes how many there are in all
 * @param exhaustive false if time ran out, so that there may be more remedies
 * @param pools what the other pools of a flock say
 * @param asked the time of the answer
 */
public record Why(
        String task,
        String state,
        String queue,
        @Nullable String since,
        @Nullable String node,
        String reason,
        String message,
        String headline,
        int nodes,
        List<Rule> rules,
        List<String> notes,
        List<Change> remedies,
        boolean exhaustive,
        @JsonProperty("estimatedStart") @Nullable String estimatedStart,
        @Nullable When when,
        List<PoolAnswer> pools,
        String asked) {

    private static final int MOST_RULES = 8;

    /** A rule, and how many nodes it removes of those that the rules before it have left. */
    public record Rule(int nodes, String message, List<Explanation.Clause> clauses) {}

    /**
     * A remedy.
     *
     * @param command that carries it out, if there is one
     */
    public record Change(
            String message,
            List<String> kinds,
            List<String> victims,

            @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable
            String command) {
        public Change(String message, List<String> kinds, List<String> victims) {
            this(message, kinds, victims, null);
        }
    }

    /**
     * Explains a task, on a copy of an engine that nothing else is using.
     *
     * @param timeLimit for the estimate, and again for the remedies
     * @return empty if the engine does not know the task
     */
    public static Optional<Why> of(
            Engine engine,
            List<DependentTasks> dependents,
            String id,
            Instant now,
            HostVocabulary vocabulary,
            Duration timeLimit) {
        return of(engine, dependents, id, now, vocabulary, timeLimit, (task, remedy) -> Optional.empty());
    }

    /** The same, for a host that has commands for some remedies. */
    public static Optional<Why> of(
            Engine engine,
            List<DependentTasks> dependents,
            String id,
            Instant now,
            HostVocabulary vocabulary,
            Duration timeLimit,
            BiFunction<Task, Remedy, Optional<String>> commands) {
        if (engine.task(id).filter(task -> !task.is(Task.Mark.PLACEHOLDER)).isEmpty()) {
            return Optional.empty();
        }
        WhyService whyService = new WhyService(engine, now, vocabulary, dependents);
        Explanation found = whyService.explain(id);
        Estimate estimate = whyService.estimates(List.of(id), within(timeLimit)).get(id);
        When when = estimate == null ? null : When.of(withoutRepeating(found.reason(), estimate), vocabulary);
        BooleanSupplier mayContinue = within(timeLimit);
        List<Change> remedies = whyService.remedies(id, mayContinue).stream()
                .map(remedy -> new Change(
                        remedy.message(),
                        remedy.kinds().stream()
                                .map(kind -> kind.name().toLowerCase(Locale.ROOT))
                                .toList(),
                        remedy.victims(),
                        commands.apply(found.task(), remedy).orElse(null)))
                .toList();
        Reason reason = found.reason();
        Reason obstacle = found.obstacle();
        String message = reason != null
                ? vocabulary.messageOf(reason)
                : (found.running() ? "it is running on " : "nothing holds it; it can start on ")
                        + found.node()
                        + found.notes().stream().map(note -> ", but " + note).collect(Collectors.joining());
        return Optional.of(new Why(
                id,
                found.running() ? TaskRow.RUNNING : TaskRow.WAITING,
                found.queue(),
                found.since().toString(),
                found.node(),
                reason != null ? reason.code() : found.running() ? "Running" : "Fits",
                message,
                obstacle == null
                        ? message
                        : obstacle instanceof Reason.Held
                                ? obstacle.message()
                                : vocabulary.reword(headline(obstacle, found.nodes())),
                found.nodes(),
                found.rules().stream()
                        .map(rule -> new Rule(
                                rule.refusal().nodes(),
                                vocabulary.reword(rule.refusal().message()),
                                rule.clauses()))
                        .toList(),
                Stream.of(
                                Stream.of(message).filter(held -> !Objects.equals(reason, obstacle)),
                                slippage(reason, estimate),
                                found.notes().stream())
                        .flatMap(notes -> notes)
                        .toList(),
                remedies,
                mayContinue.getAsBoolean(),
                when == null ? null : when.start(),
                when,
                List.of(),
                now.truncatedTo(ChronoUnit.MILLIS).toString()));
    }

    /** The answer for a task that the engine does not have, because it has ended or is in another pool. */
    public static Why ofAbsent(TaskRow row, TaskRecords.@Nullable Ending ending, Instant now) {
        String message = ending != null
                ? ending.message()
                : row.state().equals(TaskRow.RUNNING)
                        ? "it is " + row.reason()
                        : "it waits for the rest of its gang to come back from another pool";
        return new Why(
                row.id(),
                row.state(),
                row.queue(),
                row.since() == null ? null : row.since().toString(),
                row.node(),
                ending != null ? "Finished" : row.state().equals(TaskRow.RUNNING) ? "Running" : "Held",
                message,
                message,
                0,
                List.of(),
                ending == null ? List.of() : ending.notes(),
                List.of(),
                true,
                null,
                null,
                List.of(),
                now.truncatedTo(ChronoUnit.MILLIS).toString());
    }

    /** The answer for a workflow, or for one of its nodes that has not been submitted. */
    public static Why of(TaskRow row, TaskRecords.Outlook outlook, @Nullable When when, Instant now) {
        return new Why(
                row.id(),
                row.state(),
                row.queue(),
                row.since() == null ? null : row.since().toString(),
                null,
                outlook.code(),
                outlook.message(),
                outlook.message(),
                0,
                List.of(),
                List.of(),
                List.of(),
                true,
                when == null || outlook.code().equals(TaskRecords.Outlook.WORKFLOW) ? null : when.start(),
                when,
                List.of(),
                now.truncatedTo(ChronoUnit.MILLIS).toString());
    }

    /** Then {@link #when} is of its end. */
    @JsonIgnore
    public boolean isOfAWorkflow() {
        return reason.equals(TaskRecords.Outlook.WORKFLOW);
    }

    /** A copy with more notes, after the others. */
    public Why noting(List<String> further) {
        return new Why(
                task,
                state,
                queue,
                since,
                node,
                reason,
                message,
                headline,
                nodes,
                rules,
                Stream.concat(notes.stream(), further.stream()).toList(),
                remedies,
                exhaustive,
                estimatedStart,
                when,
                pools,
                asked);
    }

    /** A condition that is true until this much time has passed from now. */
    public static BooleanSupplier within(Duration timeLimit) {
        long end = System.nanoTime() + timeLimit.toNanos();
        return () -> System.nanoTime() - end < 0;
    }

    /**
     * A copy with the host's own state for the task and other pools' answers. Its start is the earliest of any pool's.
     */
    public Why in(String newState, List<PoolAnswer> others) {
        When best = when;
        for (PoolAnswer other : others) {
            String start = other.start();
            if (best != null
                    && start != null
                    && (best.start() == null || Instant.parse(start).isBefore(Instant.parse(best.start())))) {
                best = new When(
                        "at",
                        start,
                        other.pool(),
                        null,
                        List.of(),
                        List.of(
                                "that pool's jobs run for as long as they have declared, and no other work takes the room"));
            } else if (best != null
                    && best.outcome().equals("never")
                    && Set.of("later", "silent").contains(other.outcome())) {
                best = new When(
                        "unknown",
                        null,
                        null,
                        "it cannot start here, and the pool " + other.pool() + " has not said when it could",
                        List.of(),
                        List.of());
            }
        }
        return new Why(
                task,
                newState,
                queue,
                since,
                node,
                reason,
                message,
                headline,
                nodes,
                rules,
                notes,
                remedies,
                exhaustive,
                best == null ? null : best.start(),
                best,
                others,
                asked);
    }

    /** The last rules, which refuse the nodes that come closest, and one line for any others. */
    public List<Rule> rulesInShort() {
        int leftOut = rules.size() - MOST_RULES;
        if (leftOut < 2) {
            return rules;
        }
        int refused = rules.stream().limit(leftOut).mapToInt(Rule::nodes).sum();
        Rule others = new Rule(refused, refused + " nodes are ruled out by " + leftOut + " other rules", List.of());
        return Stream.concat(Stream.of(others), rules.stream().skip(leftOut)).toList();
    }

    /** When another pool would start the task, such as "in 12m", "never" or "unknown". */
    public static String startOf(PoolAnswer answer, Instant now) {
        String outcome = Set.of("never", "not asked").contains(answer.outcome()) ? answer.outcome() : "unknown";
        return new When(outcome, answer.start(), null, null, List.of(), List.of()).inShort(now);
    }

    /** How old another pool's answer is, such as "3s ago". */
    public static String ageOf(PoolAnswer answer, Instant now) {
        String answered = answer.answered();
        Duration age = answered == null ? null : Duration.between(Instant.parse(answered), now);
        return age == null ? "-" : age.toSeconds() < 1 ? "just now" : Phrases.roughly(age) + " ago";
    }

    /** Such as "is true on 3 of 9 nodes". */
    public String truthOf(Explanation.Clause clause) {
        String truth = nodes == 1
                ? clause.nodes() == 1 ? "is true" : "is not true"
                : "is true on " + (clause.nodes() == 0 ? "none" : clause.nodes()) + " of the " + nodes + " nodes";
        return truth + (clause.evidence().isEmpty() ? "" : " (" + clause.evidence() + ")");
    }

    /** False if the task runs, has finished, is about to start or is preempting, or if the asker is not told why. */
    public boolean needsRemedy() {
        return !message.equals(TaskRow.WITHHELD)
                && !Set.of(
                                "Fits",
                                "Running",
                                "Finished",
                                "Preempting",
                                TaskRecords.Outlook.WORKFLOW,
                                TaskRecords.Outlook.NODE)
                        .contains(reason);
    }

    /** What is to be said under the remedies, or in their place. */
    public String remedyNote() {
        String found = remedies.isEmpty()
                ? "none of the changes that were tried starts it now"
                : (remedies.size() == 1 ? "this" : "each of these") + " worked in a trial; nothing has been changed";
        return found + (exhaustive ? "" : "; there was no time to try the rest");
    }

    private static Estimate withoutRepeating(@Nullable Reason reason, Estimate estimate) {
        return reason != null
                        && estimate instanceof Estimate.Never never
                        && never.because().endsWith(", " + reason.message())
                ? new Estimate.Never("it could not start even if nothing else ran")
                : estimate;
    }

    private static Stream<String> slippage(@Nullable Reason reason, @Nullable Estimate estimate) {
        Instant reserved =
                reason instanceof Reason.Reserved held ? held.reservation().start() : null;
        return reserved != null
                        && estimate instanceof Estimate.At at
                        && at.start().isAfter(reserved.plusSeconds(1))
                ? Stream.of("work with a better claim is expected to take that room first, so it starts later")
                : Stream.empty();
    }

    private static String headline(Reason reason, int nodes) {
        if (reason instanceof Reason.GangBlocked gang && !gang.refusals().isEmpty()) {
            return gang.shortfall() + "; "
                    + (gang.member() != null
                            ? "its member " + gang.member()
                            : gang.expected() != null ? "a part of that" : "the next")
                    + " finds no node";
        }
        if (reason instanceof Reason.RoomHeld held) {
            return "the room that it could use is held for " + held.holder();
        }
        if (reason instanceof Reason.NeverFits && reason.refusals().size() > 1) {
            return "no node that it selects is large enough";
        }
        if (reason instanceof Reason.NoMatchingNode) {
            return nodes == 1 ? "the only node is not open to it" : "none of the " + nodes + " nodes is open to it";
        }
        if (reason instanceof Reason.NoRoom) {
            return "no node that it could use has room now";
        }
        return reason instanceof Reason.Conflict
                ? "its rules, or those of other work, keep it off every node that has room"
                : reason.message();
    }
}
