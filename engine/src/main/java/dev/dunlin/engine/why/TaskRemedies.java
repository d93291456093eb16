package dev.dunlin.engine.why;

import static java.util.Objects.requireNonNull;

import dev.dunlin.engine.cluster.Amounts;
import dev.dunlin.engine.cluster.Job;
import dev.dunlin.engine.cluster.Reservation;
import dev.dunlin.engine.cluster.Resources;
import dev.dunlin.engine.cluster.Shape;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.constraints.Constraint;
import dev.dunlin.engine.text.Phrases;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The remedy options that change a task's gate, request, gang, duration or priority. */
final class TaskRemedies {
    private static final long MEBIBYTE = 1 << 20;

    /** Kubernetes keeps higher priorities for the system's own pods. */
    private static final int HIGHEST_PRIORITY = 1_000_000_000;

    private static final int MOST_NEW_MEMBERS = 10_000;

    private final CurrentState current;
    private final List<Task> members;
    private final Task task;

    TaskRemedies(CurrentState current, List<Task> members) {
        this.current = current;
        this.members = members;
        task = members.get(0);
    }

    RemedyOption gate() {
        Predicate<Constraint> isGate =
                rule -> rule instanceof Constraint.Blocked blocked && blocked.cause() == Constraint.Blocked.Cause.GATED;
        List<String> gated = members.stream()
                .filter(member -> member.shape().constraints().stream().anyMatch(isGate))
                .map(Task::id)
                .toList();
        return RemedyOption.of(
                Remedy.Kind.GATE,
                current.vocabulary.ungate() + " " + Phrases.names(gated),
                change -> change.updateInPlace(member -> member.withShape(TrialChange.withConstraints(
                        member.shape(), rule -> isGate.test(rule) ? List.of() : List.of(rule)))));
    }

    /** Lowers the request for a resource, or for a share of one of its devices if that is what the task asks for. */
    Stream<RemedyOption> request(String named) {
        String share = Resources.shareOf(Resources.sharedBy(named));
        String resource = largest(share) > 0 ? share : named;
        long overhead = current.vocabulary.behaviour().overheadOf(task, resource);
        long asked = largest(resource) - overhead;
        if (current.vocabulary.fixedResources().contains(resource)) {
            return Stream.empty();
        }
        long increment = Math.max(1, current.vocabulary.increments().get(resource));
        long[] amounts = roundAmountsBelow(resource, asked)
                .filter(amount -> amount % increment == 0)
                .toArray();
        return Stream.of(new RemedyOption(
                Remedy.Kind.REQUEST, "request " + resource, amounts.length, (step, change) -> {
                    long amount = amounts[amounts.length - 1 - step];
                    change.reshape(shape -> new Shape(
                            shape.request()
                                    .with(
                                            resource,
                                            Math.min(
                                                    amount + overhead,
                                                    shape.request().get(resource))),
                            shape.labels(),
                            shape.tolerations(),
                            shape.constraints(),
                            shape.preferences(),
                            shape.attachments()));
                    boolean differ = members.stream()
                            .anyMatch(member -> member.shape().request().get(resource) < amount + overhead);
                    return (differ ? "ask for at most " : "ask for ") + Phrases.amount(resource, amount)
                            + (members.size() > 1 ? " per member" : "") + ", not "
                            + Amounts.formatBeside(resource, asked, amount);
                }));
    }

    Stream<RemedyOption> gang() {
        Job.Gang gang = task.job().gang();
        if (gang == null) {
            return Stream.empty();
        }
        RemedyOption smaller = new RemedyOption(Remedy.Kind.GANG, "minimum", gang.minimum() - 1, (step, change) -> {
            int minimum = gang.minimum() - 1 - step;
            change.changeJob(job -> job.asGang(requireNonNull(job.gang()).withMinimum(minimum)));

            if (!current.vocabulary.behaviour().regroupsInPlace()) {
                change.resubmitWith(UnaryOperator.identity());
            }
            return "start its gang with " + Phrases.count(minimum, "member") + ", not " + gang.minimum();
        });
        // If the label looks misspelt, a milder step corrects it.
        List<String> keys = Stream.concat(current.labelMeantBy(gang.topologyKey()).stream(), Stream.of(""))
                .toList();
        RemedyOption anywhere = new RemedyOption(Remedy.Kind.CONSTRAINT, "topology", keys.size(), (step, change) -> {
            String key = keys.get(step);
            change.changeJob(job ->
                    job.asGang(requireNonNull(job.gang()).withTopology(key, gang.preferredKey(), gang.sliceKey())));
            return key.isEmpty()
                    ? "let its gang span more than one " + gang.topologyKey()
                    : "name " + key + " as its gang's topology, not " + gang.topologyKey();
        });
        RemedyOption unsliced = RemedyOption.of(
                Remedy.Kind.CONSTRAINT,
                "let each slice of its gang span more than one " + gang.sliceKey(),
                change -> change.changeJob(job -> job.asGang(
                        requireNonNull(job.gang()).withTopology(gang.topologyKey(), gang.preferredKey(), ""))));
        return Stream.concat(
                Stream.of(
                                smaller,
                                gang.topologyKey().isEmpty() ? null : anywhere,
                                gang.sliceKey().isEmpty() ? null : unsliced)
                        .filter(Objects::nonNull),
                gang.roles().stream()
                        .filter(role -> !role.topologyKey().isEmpty())
                        .map(TaskRemedies::widen));
    }

    private static RemedyOption widen(Job.Role role) {
        Job.Role wide = new Job.Role(role.name(), role.minimum(), "", role.exempt());
        return RemedyOption.of(
                Remedy.Kind.CONSTRAINT,
                "let the role " + role.name() + " span more than one " + role.topologyKey(),
                change -> change.changeJob(job -> {
                    Job.Gang gang = requireNonNull(job.gang());
                    return job.asGang(gang.withRoles(gang.roles().stream()
                            .map(other -> other.equals(role) ? wide : other)
                            .toList()));
                }));
    }

    RemedyOption moreMembers(int missing) {
        return new RemedyOption(
                Remedy.Kind.MORE_MEMBERS, "members", missing <= MOST_NEW_MEMBERS ? 1 : 0, (step, change) -> {
                    for (int index = 1; index <= missing; index++) {
                        change.addMember(task.id() + "+" + index);
                    }
                    return "add " + Phrases.count(missing, "more member") + " like it to its gang";
                });
    }

    /** @param start when the reservation that the task must not delay begins */
    Stream<RemedyOption> duration(@Nullable Instant start) {
        Duration gap = start == null ? Duration.ZERO : Duration.between(current.now, start);
        // A minute is left as a margin, since the owner needs a moment to act.
        int minutes = (int) Math.min(Integer.MAX_VALUE, gap.toMinutes() - 1);
        Duration declared = task.duration();
        int longest = declared == null
                ? minutes
                : (int) Math.min(minutes, declared.minusMillis(1).toMinutes());
        return Stream.of(new RemedyOption(Remedy.Kind.DURATION, "duration", longest, (step, change) -> {
            Duration span = Duration.ofMinutes(longest - step);
            change.resubmitWith(member -> member.lasting(span));
            return "declare a duration of at most " + Phrases.span(span)
                    + ", so that it ends before the room is needed";
        }));
    }

    Stream<RemedyOption> durationBeforeTheLastReservation() {
        return duration(current.decisions.reservations().stream()
                .map(Reservation::start)
                .filter(Objects::nonNull)
                .max(Comparator.naturalOrder())
                .orElse(null));
    }

    Stream<RemedyOption> priority() {
        int[] priorities = current.state.tasks().stream()
                .mapToInt(Task::priority)
                .filter(priority -> priority >= task.priority() && priority < HIGHEST_PRIORITY)
                .distinct()
                .sorted()
                .toArray();
        RemedyOption higher = new RemedyOption(Remedy.Kind.PRIORITY, "priority", priorities.length, (step, change) -> {
            change.resubmitWith(member -> member.withPriority(Math.max(member.priority(), priorities[step] + 1)));
            return "raise its priority from " + task.priority() + " to at least " + (priorities[step] + 1);
        });
        RemedyOption preempting = RemedyOption.of(
                Remedy.Kind.PREEMPTION,
                "let it preempt",
                change -> change.resubmitWith(member -> member.unmarked(Task.Mark.NEVER_PREEMPTS)));
        return task.is(Task.Mark.NEVER_PREEMPTS) ? Stream.of(preempting, higher) : Stream.of(higher);
    }

    private long largest(String resource) {
        return members.stream()
                .mapToLong(member -> member.shape().request().get(resource))
                .max()
                .orElse(0);
    }

    /** In rising order, the amounts that a person would write. */
    private static LongStream roundAmountsBelow(String resource, long asked) {
        LongStream amounts;
        if (Resources.isShare(resource)) {
            amounts = LongStream.range(1, 20).map(twentieths -> 50 * twentieths);
        } else if (resource.equals(Resources.CPU)) {
            amounts = LongStream.concat(
                    LongStream.range(1, 80).map(tenths -> 100 * tenths),
                    multiples(1000, asked).filter(cpu -> cpu >= 8000));
        } else {
            // Never none: work that asks for a GPU cannot do without one.
            amounts = multiples(Amounts.isBytes(resource) ? MEBIBYTE : 1, asked);
        }
        return amounts.filter(amount -> amount < asked);
    }

    /** Each multiple of the unit up to 64 of them, and beyond that those with six significant bits. */
    private static LongStream multiples(long unit, long end) {
        return LongStream.iterate(
                        1,
                        count -> count <= (end - 1) / unit && count > 0,
                        count -> count + Math.max(1, Long.highestOneBit(count) >> 5))
                .map(count -> count * unit);
    }
}
