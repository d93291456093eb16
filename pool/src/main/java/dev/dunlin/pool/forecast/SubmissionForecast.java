package dev.dunlin.pool.forecast;

import dev.dunlin.classad.Matchmaker;
import dev.dunlin.console.snapshot.QueryExecutor;
import dev.dunlin.console.why.When;
import dev.dunlin.console.why.Why;
import dev.dunlin.engine.Engine;
import dev.dunlin.engine.Event;
import dev.dunlin.engine.text.Phrases;
import dev.dunlin.engine.why.WhyService;
import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.pool.jobs.Prerequisite;
import dev.dunlin.pool.jobs.Submission;
import dev.dunlin.pool.jobs.SubmissionInfo;
import dev.dunlin.pool.jobs.SweepCaps;
import dev.dunlin.pool.machine.Machine;
import dev.dunlin.pool.machine.Users;
import dev.dunlin.pool.translation.AdmissionCheck;
import dev.dunlin.pool.translation.PoolVocabulary;
import dev.dunlin.pool.translation.TaskTranslator;
import dev.dunlin.runtime.input.InputException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeSet;
import java.util.stream.Collectors;

/**
 * When a submission's jobs would start, and whom they would evict. In its texts, job N of the submission is 0.N.
 *
 * @param starts for each job in turn, without assumptions
 * @param assumptions those of all the jobs
 */
public record SubmissionForecast(List<When> starts, List<String> assumptions) {

    private static final int MOST_ASSUMPTIONS = 6;

    /**
     * Tries a submission on a copy of the engine.
     *
     * @param unfinished the pool's jobs
     * @param engine the caller's own
     * @throws InputException if the pool would refuse the submission
     */
    public static SubmissionForecast of(
            Submission submission,
            String owner,
            List<PoolJob> unfinished,
            Engine engine,
            Machine machine,
            Users users) {
        Instant now = Instant.now().truncatedTo(ChronoUnit.MILLIS);
        if (submission.workflow() != null) {
            throw new InputException("'dunlin why' estimates a workflow's end once it has been submitted");
        }
        SubmissionInfo info = SubmissionInfo.draftOf(submission, owner, users.accountOf(owner), now, null);

        TaskTranslator translator = new TaskTranslator(machine, users::groupsOf, engine.policy());
        AdmissionCheck check = new AdmissionCheck(
                engine.policy(), Matchmaker.advertising(machine.node(), machine.ad(), now), translator);
        List<String> ids = new ArrayList<>();
        List<PoolJob> all = new ArrayList<>(unfinished);
        NavigableSet<JobId> open = unfinished.stream().map(PoolJob::id).collect(Collectors.toCollection(TreeSet::new));
        int cap = submission.caps().atOnce();

        for (int index = 0; index < submission.jobs().size(); index++) {
            PoolJob job = submission.job(info, index);
            check.route(job);
            check.add(job);
            all.add(job);
            boolean isCapped = cap > 0 && index >= cap;
            Optional<String> blocker = job.prerequisites().stream()
                    .filter(other -> !open.subSet(
                                    other.id().first(), true, other.id().last(), true)
                            .isEmpty())
                    .findFirst()
                    .map(Prerequisite::inWords)
                    .or(() -> Optional.of(SweepCaps.AT_ITS_CAP + Phrases.count(cap, "job") + " at a time")
                            .filter(why -> isCapped))
                    .or(job.spec().rules()::deferral);
            engine.apply(new Event.TaskSubmitted(TaskTranslator.withBlockers(translator.of(job), job, blocker), now));
            ids.add(job.id().toString());
        }
        List<When> starts = new WhyService(
                        engine, now, PoolVocabulary.WORDS, new DependencyForecast(all, translator).all())
                .estimates(ids, Why.within(QueryExecutor.TIME_LIMIT)).values().stream()
                        .map(estimate -> When.of(estimate, PoolVocabulary.WORDS))
                        .toList();
        return new SubmissionForecast(
                starts.stream()
                        .map(when -> new When(
                                when.outcome(), when.start(), when.node(), when.because(), when.victims(), List.of()))
                        .toList(),
                starts.stream()
                        .flatMap(when -> when.assumptions().stream())
                        .distinct()
                        .limit(MOST_ASSUMPTIONS)
                        .toList());
    }
}
