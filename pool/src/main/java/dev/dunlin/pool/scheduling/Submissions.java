package dev.dunlin.pool.scheduling;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.dunlin.engine.text.Phrases;
import dev.dunlin.pool.admission.Admission;
import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.jobs.JobSpec;
import dev.dunlin.pool.jobs.PoolException;
import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.pool.jobs.Prerequisite;
import dev.dunlin.pool.jobs.Submission;
import dev.dunlin.pool.jobs.SubmissionInfo;
import dev.dunlin.pool.jobs.Workflow;
import dev.dunlin.pool.lifecycle.ActiveJobs;
import dev.dunlin.pool.lifecycle.JobLifecycle;
import dev.dunlin.pool.lifecycle.PoolEngine;
import dev.dunlin.pool.lifecycle.SubmissionDraft;
import dev.dunlin.pool.store.JobStore;
import dev.dunlin.pool.throttling.Drain;
import dev.dunlin.pool.translation.AdmissionCheck;
import dev.dunlin.runtime.input.InputException;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Takes users' submissions in. It belongs to the loop's thread. */
final class Submissions {
    private final JobLifecycle lifecycle;
    private final ActiveJobs jobs;
    private final PoolEngine engine;
    private final JobStore store;
    private final Admission admission;
    private final Drain drain;
    private final Predicate<PoolJob> mayFlock;

    Submissions(
            JobLifecycle lifecycle,
            ActiveJobs jobs,
            PoolEngine engine,
            JobStore store,
            Admission admission,
            Drain drain,
            Predicate<PoolJob> mayFlock) {
        this.lifecycle = lifecycle;
        this.jobs = jobs;
        this.engine = engine;
        this.store = store;
        this.admission = admission;
        this.drain = drain;
        this.mayFlock = mayFlock;
    }

    Pool.Receipt accept(Submission asked, String owner, String account, Instant now) {
        checkAfter(asked);
        AdmissionCheck check = engine.newAdmissionCheck();
        SubmissionDraft draft =
                admission.draftOf(asked, SubmissionInfo.draftOf(asked, owner, account, now, null), check);
        PoolJob first = draft.submission().job(draft.info(), 0);
        Workflow workflow = asked.workflow();
        // Whether another pool takes a job is for that pool to say.
        List<String> obstacles =
                workflow != null ? obstaclesTo(workflow, first) : mayFlock.test(first) ? List.of() : check.obstacles();
        if (asked.attended() && !obstacles.isEmpty()) {
            throw new InputException("a job could never run on this machine: " + obstacles.get(0));
        }
        List<PoolJob> stored;
        try {
            stored = lifecycle.store(draft);
        } catch (PoolException failure) {
            throw PoolException.failed("nothing was queued, because " + failure.getMessage());
        }
        lifecycle.admit(stored);
        return new Pool.Receipt(
                stored.get(0).id().submission(),
                stored.size(),
                Stream.concat(
                                obstacles.stream(),
                                drain.obstacleTo(first.spec()).filter(why -> workflow == null).stream())
                        .toList());
    }

    void checkAfter(Submission submission) {
        for (Prerequisite other : submission.after()) {
            store.records().require(other.id());
            if (other.kind() == Prerequisite.Kind.EACH) {
                checkCounterparts(submission, other.id());
            }
        }
    }

    private void checkCounterparts(Submission submission, JobId other) {
        int size = store.records().sizeOf(other.submission());
        boolean matches = submission.common().rules().counterpart() == null
                ? submission.jobs().size() == size
                : submission.jobs().stream()
                        .allMatch(job -> requireNonNullElse(
                                        submission.common().with(job).rules().counterpart(), size)
                                < size);
        if (other.index() != JobId.WHOLE || !matches) {
            throw new InputException(
                    other.index() != JobId.WHOLE
                            ? "to come after a sweep job by job, name all of it: " + other.submission()
                            : other + " has " + Phrases.count(size, "job") + ", so "
                                    + submission.jobs().size() + " cannot come after it one by one");
        }
    }

    /** Refuses a workflow that is running already, and tries each kind of its nodes' jobs on the idle machine. */
    private List<String> obstaclesTo(Workflow workflow, PoolJob own) {
        for (PoolJob job : jobs.all()) {
            if (job.isWorkflow()
                    && job.spec().program().executable().equals(workflow.file())
                    && job.submission().owner().equals(own.submission().owner())) {
                long number = job.id().submission();
                throw new InputException(workflow.file() + " is already queued as " + number + "; 'dunlin wait "
                        + number + "' waits for it, and 'dunlin remove " + number + "' ends it");
            }
        }
        AdmissionCheck check = engine.newAdmissionCheck();
        SubmissionInfo plain = SubmissionInfo.draftOf(
                Submission.of(0, List.of(own.spec()), List.of(), 0, false),
                own.submission().owner(),
                own.submission().account(),
                own.submission().submitted(),
                null);
        Set<JobSpec.Request> tried = new HashSet<>();
        return workflow.nodes().stream()
                .filter(node -> node.expected() != null && !node.done())
                .filter(node -> !requireNonNull(node.expected()).mayFlock()
                        || store.peers().lenders().isEmpty())
                .filter(node -> tried.add(requireNonNull(node.expected()).request()))
                .flatMap(node -> check
                        .obstacleOf(new PoolJob(
                                own.id(),
                                plain,
                                own.spec().with(requireNonNull(node.expected()).request()),
                                own.status()))
                        .map(why -> "the node " + node.name() + " " + why)
                        .stream())
                .limit(5)
                .toList();
    }
}
