package dev.dunlin.pool.flock.lend;

import dev.dunlin.classad.Matchmaker;
import dev.dunlin.console.why.Why;
import dev.dunlin.engine.Engine;
import dev.dunlin.engine.Event;
import dev.dunlin.engine.cluster.Job;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.reasons.Reason;
import dev.dunlin.engine.why.Estimate;
import dev.dunlin.engine.why.WhyService;
import dev.dunlin.pool.flock.protocol.Message;
import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.pool.machine.Machine;
import dev.dunlin.pool.machine.Users;
import dev.dunlin.pool.translation.AdmissionCheck;
import dev.dunlin.pool.translation.PoolVocabulary;
import dev.dunlin.pool.translation.Ranks;
import dev.dunlin.pool.translation.TaskTranslator;
import dev.dunlin.runtime.input.InputException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;

/** Answers a borrower's ask on a copy of the engine. The answer names none of the pool's own jobs. */
final class CapacityResponder {
    private static final int MOST_TRIED = 4_000;
    private static final Duration ESTIMATE_PATIENCE = Duration.ofMillis(500);

    private final Engine engine;
    private final Machine machine;
    private final TaskTranslator translator;
    private final AdmissionCheck idle;
    private final Instant now = Instant.now();

    private CapacityResponder(Engine engine, Machine machine, Users users) {
        this.engine = engine;
        this.machine = machine;
        translator = new TaskTranslator(machine, users::groupsOf, engine.policy());
        idle = new AdmissionCheck(
                engine.policy(), Matchmaker.advertising(machine.node(), machine.ad(), now), translator);
    }

    /** One answer for each want. Any thread may call it, with a copy of the engine that it may change. */
    static List<Message.Answer> to(
            Borrower borrower, List<Message.Want> wants, Engine engine, Machine machine, Users users) {
        try {
            return new CapacityResponder(engine, machine, users)
                    .answer(
                            wants,
                            want -> borrower.guestOf(
                                    want.sample(),
                                    want.sample().spec(),
                                    borrower.submissionInfo(users, want.gang() ? want.count() : 0),
                                    0));
        } catch (InputException | IllegalArgumentException refusal) {
            return Collections.nCopies(wants.size(), Message.Answer.never(String.valueOf(refusal.getMessage())));
        }
    }

    private List<Message.Answer> answer(List<Message.Want> wants, Function<Message.Want, PoolJob> guestOf) {
        List<PoolJob> samples = wants.stream().map(guestOf).toList();
        List<Optional<String>> obstacles =
                samples.stream().map(idle::obstacleOf).toList();
        List<List<Task>> tried = new ArrayList<>();
        int most = Math.max(1, MOST_TRIED / Math.max(1, wants.size()));
        for (int index = 0; index < wants.size(); index++) {
            Message.Want want = wants.get(index);
            tried.add(
                    obstacles.get(index).isPresent()
                            ? List.of()
                            : copiesOf(
                                    samples.get(index),
                                    index,
                                    want.gang() ? want.count() : Math.min(most, want.count())));
        }
        tried.forEach(copies -> copies.forEach(
                task -> engine.apply(new Event.TaskSubmitted(task.marked(Task.Mark.NEVER_PREEMPTS), now))));
        engine.roundWithoutReasons(now);
        List<List<Task>> left = tried.stream()
                .map(copies -> copies.stream()
                        .filter(task -> engine.placementOf(task.id()).isEmpty())
                        .toList())
                .toList();
        left.forEach(copies -> copies.forEach(task -> engine.apply(new Event.TaskSubmitted(task))));
        Map<String, Estimate> estimates = estimate(wants, left);
        Set<String> preemptors = TaskTranslator.preemptorsIn(engine.roundWithoutReasons(now));
        List<Message.Answer> answers = new ArrayList<>();
        for (int index = 0; index < wants.size(); index++) {
            List<Task> waiting = left.get(index);
            Estimate estimate =
                    waiting.isEmpty() ? null : estimates.get(waiting.get(0).id());
            Message.Answer answer = new Message.Answer(
                    tried.get(index).size() - waiting.size(),
                    (int) waiting.stream()
                            .filter(task -> preemptors.contains(task.id())
                                    || engine.placementOf(task.id()).isPresent())
                            .count(),
                    Ranks.of(samples.get(index), machine),
                    false,
                    waiting.isEmpty()
                            ? ""
                            : engine.reason(waiting.get(0).id())
                                    .map(CapacityResponder::discreetly)
                                    .orElse(""),
                    estimate instanceof Estimate.At at
                            ? Math.max(0, Duration.between(now, at.start()).toMillis())
                            : null);
            answers.add(obstacles
                    .get(index)
                    .map(Message.Answer::never)
                    .orElse(estimate instanceof Estimate.Never ? Message.Answer.never(answer.because()) : answer));
        }
        return answers;
    }

    private List<Task> copiesOf(PoolJob sample, int want, int count) {
        Task task = translator.of(sample);
        Job job = new Job(
                "want " + want,
                task.job().owner(),
                task.job().queue(),
                task.job().gang(),
                0,
                -want);
        return IntStream.range(0, count)
                .mapToObj(copy -> task.withId(job.id() + "/" + copy).inJob(job))
                .toList();
    }

    private Map<String, Estimate> estimate(List<Message.Want> wants, List<List<Task>> left) {
        List<String> firsts = IntStream.range(0, wants.size())
                .filter(index -> wants.get(index).timed() && !left.get(index).isEmpty())
                .mapToObj(index -> left.get(index).get(0).id())
                .toList();
        return firsts.isEmpty()
                ? Map.of()
                : new WhyService(engine, now, PoolVocabulary.WORDS).estimates(firsts, Why.within(ESTIMATE_PATIENCE));
    }

    private static String discreetly(Reason reason) {
        if (reason instanceof Reason.GangBlocked gang) {
            return gang.shortfall();
        }
        return reason instanceof Reason.OverLimit || reason instanceof Reason.NoRoom
                ? reason.message()
                : "it has no room now";
    }
}
