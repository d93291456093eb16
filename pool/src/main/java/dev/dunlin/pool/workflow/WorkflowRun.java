package dev.dunlin.pool.workflow;

import static java.util.Objects.requireNonNull;

import dev.dunlin.pool.admission.Admission;
import dev.dunlin.pool.dag.NodeJobs;
import dev.dunlin.pool.dag.RescueFiles;
import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.jobs.JobSpec;
import dev.dunlin.pool.jobs.JobState;
import dev.dunlin.pool.jobs.PoolException;
import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.pool.jobs.Submission;
import dev.dunlin.pool.jobs.SubmissionInfo;
import dev.dunlin.pool.jobs.SweepCaps;
import dev.dunlin.pool.jobs.Workflow;
import dev.dunlin.pool.jobs.WorkflowStep;
import dev.dunlin.pool.lifecycle.ActiveJobs;
import dev.dunlin.pool.lifecycle.JobLifecycle;
import dev.dunlin.pool.lifecycle.PoolEngine;
import dev.dunlin.pool.lifecycle.SubmissionDraft;
import dev.dunlin.pool.store.JobStore;
import dev.dunlin.pool.submit.ParsedJobs;
import dev.dunlin.pool.translation.AdmissionCheck;
import dev.dunlin.runtime.input.InputException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One unfinished workflow, which submits its ready nodes and ends when there are none. It belongs to the loop's thread. */
final class WorkflowRun {
    private static final int MOST_DEPTH = 20;

    /** What a workflow needs of its pool. */
    record Services(
            JobLifecycle lifecycle,
            ActiveJobs jobs,
            PoolEngine engine,
            JobStore store,
            Admission admission,
            Executor loop) {}

    /** @param fault why it stands only for a submission that could not be made; empty if it is real */
    private record Step(@Nullable NodeProgress node, SubmissionDraft draft, String fault) {}

    final WorkflowProgress progress;
    private final Services pool;
    private final JobId id;
    private final NodeReader reader;
    private final Runnable wake;

    /** The nodes whose jobs have been taken, and of which none has started. */
    private final Set<NodeProgress> idle = new HashSet<>();

    private final List<NodeReader.Result> read = new ArrayList<>();
    private final List<NodeProgress> held = new ArrayList<>();
    private boolean hasStoppedNodes;
    private @Nullable JobState notedEnd;
    private int unwrittenNotes;

    /** @param wake has {@link #advance} called before the next round */
    WorkflowRun(PoolJob own, Services pool, Runnable wake) {
        this.pool = pool;
        this.wake = wake;
        id = own.id();
        progress = WorkflowProgress.replay(own, pool.store().records());
        reader = new NodeReader(progress.workflow, own);
        progress.active().stream()
                .filter(node -> node.part == WorkflowStep.Part.JOB
                        && jobsOf(node).stream().allMatch(job -> job.status().attempts() == 0))
                .forEach(idle::add);
    }

    /** One of its submissions' jobs has been written. */
    void changed(PoolJob before, PoolJob job) {
        nodeOf(job)
                .filter(node -> node.part == WorkflowStep.Part.JOB && before.state() != job.state())
                .ifPresent(node -> {
                    if (job.state() == JobState.HELD && node.node.has(WorkflowStep.Part.HOLD)) {
                        held.add(node);
                        wake.run();
                    } else if (job.state() == JobState.RUNNING && idle.remove(node) && hasRoomForMore()) {
                        wake.run();
                    }
                });
    }

    void finished(PoolJob job) {
        nodeOf(job).ifPresent(node -> {
            if (job.state() != JobState.SUCCEEDED) {
                stop(node, "another job of its node did not succeed");
            }
            if (jobsOf(node).isEmpty() && nodeOf(job).isPresent()) {
                idle.remove(node);
                boolean alone = job.id().index() == 0
                        && job.state() == JobState.SUCCEEDED
                        && node.jobId.equals(job.id().toString());
                progress.ended(
                        node,
                        alone
                                ? null
                                : pool.jobs()
                                        .firstToGoWrong(JobId.whole(node.submission))
                                        .orElse(null));
                wake.run();
            }
        });
    }

    /** Submits what is ready, or ends the workflow. After a {@link PoolException} it can be called again. */
    void advance(PoolJob own) {
        if (progress.isHalted() && !hasStoppedNodes) {
            hasStoppedNodes = true;
            progress.active().stream()
                    .filter(node -> !node.node.isFinal())
                    .forEach(node -> stop(node, "its workflow " + id.submission() + WorkflowProgress.IS_ENDING));
        }
        submitRead(own);
        if (progress.isOver()) {
            WorkflowVerdict verdict = WorkflowVerdict.of(progress, own);
            noteForResuming(own, verdict.state());
            // Whoever has waited for the end may submit the file again at once.
            if (unwrittenNotes == 0) {
                pool.lifecycle().endWorkflow(own, verdict.state(), verdict.reason(), verdict.exitStatus());
            }
            return;
        }
        submitScripts(own);
        if (hasRoomForMore()) {
            readReady(own);
        }
    }

    /** For a workflow that has ended in any way. */
    void close(PoolJob own) {
        reader.close();
        progress.active().forEach(node -> stop(node, "its workflow " + id.submission() + " has ended"));
        if (own.status().attempts() > 0) {
            noteForResuming(own, own.state());
        }
    }

    /** Writes the rescue file, or after a success marks it as spent, unless that has been done for this end. */
    private void noteForResuming(PoolJob own, JobState end) {
        if (notedEnd == end) {
            return;
        }
        notedEnd = end;
        Workflow workflow = progress.workflow;
        boolean succeeded = end == JobState.SUCCEEDED;
        String file = succeeded && progress.run() == 0 ? workflow.resumedFrom() : workflow.rescueFile();
        if (file == null) {
            return;
        }
        List<String> done = progress.nodes.stream()
                .filter(node -> node.phase == NodeProgress.Phase.DONE && !node.node.isFinal())
                .map(node -> node.node.name())
                .toList();
        String text = succeeded ? "\n" + RescueFiles.SPENT + "\n" : RescueFiles.textOf(id.submission(), done);
        unwrittenNotes++;
        pool.jobs().append(own, file, text, () -> {
            unwrittenNotes--;
            wake.run();
        });
    }

    /** Nodes are read in batches, so it waits until a tenth of the places are free. */
    private boolean hasRoomForMore() {
        int most = Math.max(1, progress.workflow.throttles().idle());
        return most - idle.size() >= Math.max(1, most / 10);
    }

    private void readReady(PoolJob own) {
        List<NodeProgress> taken = progress.take(
                WorkflowStep.Part.JOB, Math.max(1, progress.workflow.throttles().idle()) - idle.size());
        if (taken.isEmpty()) {
            return;
        }
        long first = orPutBack(
                taken, () -> pool.store().transaction(false, () -> pool.store().takeNumbers(taken.size())));
        idle.addAll(taken);
        reader.read(
                IntStream.range(0, taken.size())
                        .mapToObj(place -> new NodeReader.Request(
                                taken.get(place), contextOf(taken.get(place), own), first + place))
                        .toList(),
                results -> pool.loop().execute(() -> {
                    read.addAll(results);
                    wake.run();
                }));
    }

    private void submitRead(PoolJob own) {
        if (read.isEmpty()) {
            return;
        }
        AdmissionCheck shared = pool.engine().newAdmissionCheck();
        List<Step> steps = new ArrayList<>();
        for (NodeReader.Result result : read) {
            NodeProgress node = result.progress();
            if (progress.isHalted() && !node.node.isFinal()) {
                idle.remove(node);
                progress.putBack(node);
            } else {
                ParsedJobs jobs = result.jobs();
                steps.add(stepOf(
                        own,
                        node,
                        node.part,
                        result.number(),
                        jobs,
                        result.fault(),
                        jobs != null && jobs.gangSize() > 0 ? pool.engine().newAdmissionCheck() : shared));
            }
        }
        List<List<PoolJob>> stored = store(steps);
        read.clear();
        admit(steps, stored);
    }

    private void submitScripts(PoolJob own) {
        List<NodeProgress> taken = Stream.of(WorkflowStep.Part.POST, WorkflowStep.Part.PRE)
                .flatMap(part -> progress.take(part, Integer.MAX_VALUE).stream())
                .toList();
        if (taken.isEmpty() && held.isEmpty()) {
            return;
        }
        AdmissionCheck check = pool.engine().newAdmissionCheck();
        BiFunction<NodeProgress, WorkflowStep.Part, Step> script = (node, part) -> stepOf(
                own,
                node,
                part,
                0,
                ParsedJobs.of(
                        List.of(NodeJobs.scriptOf(node.node, part, contextOf(node, own), own.spec(), node.notBefore)),
                        0,
                        List.of()),
                "",
                check);
        List<Step> steps = Stream.concat(
                        taken.stream().map(node -> script.apply(node, node.part)),
                        held.stream().map(node -> script.apply(node, WorkflowStep.Part.HOLD)))
                .toList();
        List<List<PoolJob>> stored = orPutBack(taken, () -> store(steps));
        held.clear();
        admit(steps, stored);
    }

    private Step stepOf(
            PoolJob own,
            NodeProgress node,
            WorkflowStep.Part part,
            long number,
            @Nullable ParsedJobs jobs,
            String fault,
            AdmissionCheck check) {
        WorkflowStep step = new WorkflowStep(id.submission(), node.node.name(), progress.run(), node.retry, part);
        NodeProgress counted = part == WorkflowStep.Part.HOLD ? null : node;
        Function<Submission, SubmissionInfo> infoOf = submission -> SubmissionInfo.draftOf(
                submission,
                own.submission().owner(),
                own.submission().account(),
                Instant.now().truncatedTo(ChronoUnit.MILLIS),
                step);
        String cause = fault;
        try {
            if (jobs != null && jobs.workflow() != null && depthOf(own) >= MOST_DEPTH) {
                cause = "workflows are nested more than " + MOST_DEPTH + " deep; does one run itself?";
            } else if (jobs != null) {
                String queue = own.status().route().named();
                Submission submission = jobs.with(
                                job -> queue.isEmpty()
                                        ? job
                                        : job.with(job.handling()
                                                .with(queue, job.handling().held())),
                                SweepCaps.NONE,
                                List.of())
                        .submission(number, false);
                return new Step(counted, pool.admission().draftOf(submission, infoOf.apply(submission), check), "");
            }
        } catch (InputException | PoolException refusal) {
            cause = String.valueOf(refusal.getMessage());
        }
        // It goes on record as a job that has failed, so that it can be seen and is not tried again after a restart.
        JobSpec.Program program = new JobSpec.Program(
                "false", List.of(progress.workflow.descriptionOf(node.node).source()), "/", 0, false);
        Submission none = Submission.of(number, List.of(JobSpec.of(program)), List.of(), 0, false);
        return new Step(
                counted,
                new SubmissionDraft(none, infoOf.apply(none), (info, index) -> {
                    PoolJob job = none.job(info, index);
                    return job.with(job.status().with(own.status().route()));
                }),
                cause);
    }

    private List<List<PoolJob>> store(List<Step> steps) {
        return pool.lifecycle().storeSteps(steps.stream().map(Step::draft).toList());
    }

    private void admit(List<Step> steps, List<List<PoolJob>> stored) {
        for (int place = 0; place < steps.size(); place++) {
            Step step = steps.get(place);
            List<PoolJob> jobs = stored.get(place);
            Optional.ofNullable(step.node())
                    .ifPresent(node ->
                            progress.submitted(node, jobs.get(jobs.size() - 1).id()));
            if (step.fault().isEmpty()) {
                pool.lifecycle().admit(jobs);
            } else {
                pool.lifecycle()
                        .requestState(jobs.get(0), JobState.FAILED, "could not be submitted: " + step.fault(), 0);
            }
        }
    }

    private <T> T orPutBack(List<NodeProgress> taken, Supplier<T> storing) {
        try {
            return storing.get();
        } catch (PoolException full) {
            taken.forEach(progress::putBack);
            throw full;
        }
    }

    private void stop(NodeProgress node, String reason) {
        for (PoolJob listed : List.copyOf(jobsOf(node))) {
            PoolJob job = pool.jobs().get(listed.id());
            if (job != null && job.status().next() != JobState.REMOVED) {
                pool.lifecycle().requestState(job, JobState.REMOVED, "removed because " + reason, job.graceMillis());
            }
        }
    }

    private NodeJobs.Context contextOf(NodeProgress node, PoolJob own) {
        return new NodeJobs.Context(
                id.submission(),
                node.retry,
                progress.status(),
                progress.failed(),
                own.spec().handling().priority(),
                node.preReturn,
                node.jobReturn,
                node.jobId);
    }

    private int depthOf(PoolJob workflow) {
        WorkflowStep step = workflow.submission().step();
        PoolJob outer = step == null ? null : pool.jobs().get(new JobId(step.workflow(), 0));
        return outer == null ? 1 : 1 + depthOf(outer);
    }

    private Optional<NodeProgress> nodeOf(PoolJob job) {
        return progress.named(requireNonNull(job.submission().step()).node())
                .filter(node -> node.phase == NodeProgress.Phase.ACTIVE
                        && node.submission == job.id().submission());
    }

    private Collection<PoolJob> jobsOf(NodeProgress node) {
        return pool.jobs().within(JobId.whole(node.submission));
    }
}
