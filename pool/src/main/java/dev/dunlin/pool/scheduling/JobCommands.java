package dev.dunlin.pool.scheduling;

import static java.util.Objects.requireNonNullElse;

import dev.dunlin.engine.Engine;
import dev.dunlin.engine.Event;
import dev.dunlin.engine.cluster.Placement;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.reasons.Reason;
import dev.dunlin.pool.admission.Admission;
import dev.dunlin.pool.execution.LocalExecutions;
import dev.dunlin.pool.jobs.HoldCode;
import dev.dunlin.pool.jobs.JobAd;
import dev.dunlin.pool.jobs.JobEdit;
import dev.dunlin.pool.jobs.JobExpression;
import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.jobs.JobState;
import dev.dunlin.pool.jobs.PoolException;
import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.pool.jobs.Status;
import dev.dunlin.pool.jobs.SubmissionChecks;
import dev.dunlin.pool.lifecycle.ActiveJobs;
import dev.dunlin.pool.lifecycle.JobLifecycle;
import dev.dunlin.pool.lifecycle.PoolEngine;
import dev.dunlin.pool.store.JobStore;
import dev.dunlin.pool.translation.AdmissionCheck;
import dev.dunlin.runtime.backend.BackendCommand;
import dev.dunlin.runtime.input.InputException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Does to jobs what their owners ask. It belongs to the loop's thread. */
final class JobCommands {
    private final JobLifecycle lifecycle;
    private final ActiveJobs activeJobs;
    private final PoolEngine engine;
    private final JobStore store;
    private final Admission admission;
    private final LocalExecutions executions;
    private final Predicate<PoolJob> mayFlock;
    private BiConsumer<String, String> listener = (job, action) -> {};

    JobCommands(
            JobLifecycle lifecycle,
            ActiveJobs activeJobs,
            PoolEngine engine,
            JobStore store,
            Admission admission,
            LocalExecutions executions,
            Predicate<PoolJob> mayFlock) {
        this.lifecycle = lifecycle;
        this.activeJobs = activeJobs;
        this.engine = engine;
        this.store = store;
        this.admission = admission;
        this.executions = executions;
        this.mayFlock = mayFlock;
    }

    void report(BiConsumer<String, String> newListener) {
        listener = newListener;
    }

    List<JobId> act(Action action, ActionRequest request, Caller caller) {
        List<PoolJob> jobs = action == Action.RETRY
                ? retry(request, caller)
                : select(request, caller).stream().filter(action::appliesTo).toList();
        String by = " by " + caller.user();
        String queue = requireNonNullElse(request.queue(), "");
        switch (action) {
            case HOLD -> each(jobs, job -> lifecycle.hold(job, "held" + by, HoldCode.BY_A_USER));
            case RELEASE -> each(jobs, job -> lifecycle.requestState(job, JobState.WAITING, "", job.graceMillis()));
            case REMOVE ->
                each(jobs, job -> lifecycle.requestState(job, JobState.REMOVED, "removed" + by, job.graceMillis()));
            case REQUEUE ->
                each(jobs, job -> lifecycle.requeue(job, Status.REQUEUED + caller.user(), job.graceMillis()));
            case SIGNAL -> signal(jobs, request);
            case MOVE -> move(jobs, queue);
            case EDIT -> edited(jobs, request).forEach(lifecycle::edit);
            case RETRY -> {}
        }
        jobs.forEach(job -> listener.accept(
                job.id().toString(), action.done() + (action == Action.MOVE ? " to the queue " + queue : "") + by));
        try {
            activeJobs.save(true);
        } catch (PoolException full) {
            throw PoolException.failed("done, but a restart would undo it, because " + full.getMessage());
        }
        return jobs.stream().map(PoolJob::id).toList();
    }

    /** Latest first, so that a dependent job that is named too is removed before it can fail. */
    private void each(List<PoolJob> jobs, Consumer<PoolJob> change) {
        for (int index = jobs.size() - 1; index >= 0; index--) {
            Optional.ofNullable(activeJobs.get(jobs.get(index).id())).ifPresent(change);
        }
    }

    /** The unfinished jobs that a request names, in order of id. */
    private List<PoolJob> select(ActionRequest request, Caller caller) {
        List<JobId> ids = request.all() ? null : request.ids();
        Predicate<PoolJob> wanted = filterOf(request, caller);
        if (ids == null) {
            return activeJobs.all().stream().filter(wanted).toList();
        }
        Map<JobId, PoolJob> jobs = new TreeMap<>();
        for (JobId id : ids) {
            caller.requireOwnerOf(store.records().require(id));
            activeJobs.within(id).forEach(job -> jobs.put(job.id(), job));
        }
        return jobs.values().stream().filter(wanted).toList();
    }

    private static Predicate<PoolJob> filterOf(ActionRequest request, Caller caller) {
        List<JobId> ids = request.ids();
        if (ids == null
                ? !request.all() && request.user() == null && request.constraint() == null
                : ids.stream().anyMatch(Objects::isNull)) {
            throw new InputException("ids must be a list of jobs");
        }
        if (!caller.administrator() && request.user() != null && !request.user().equals(caller.user())) {
            throw new PoolException(
                    PoolException.Kind.FORBIDDEN,
                    "only the pool's administrator changes the jobs of " + request.user());
        }
        String owner = request.all() || !caller.administrator() ? caller.user() : request.user();
        JobExpression constraint = request.constraint() == null ? null : JobExpression.parse(request.constraint());
        return job -> (owner == null || job.submission().owner().equals(owner))
                && (constraint == null || constraint.valueFor(JobAd.of(job)).isTrue());
    }

    private void signal(List<PoolJob> jobs, ActionRequest request) {
        int signal = requireNonNullElse(request.signal(), 0);
        if (signal < 1 || signal > 64) {
            throw new InputException("a signal is from 1 to 64");
        }
        if (engine.machine().runsContainers()) {
            throw new InputException("this pool cannot send a signal to a pod");
        }
        jobs.forEach(job -> executions.signal(
                job, signal, requireNonNullElse(request.recipients(), BackendCommand.Recipients.ALL)));
    }

    private List<PoolJob> retry(ActionRequest request, Caller caller) {
        Predicate<PoolJob> wanted = filterOf(request, caller);

        activeJobs.save(false);
        FailedJobs failed = new FailedJobs(store.records(), caller);
        List<JobId> ids = request.all() ? null : request.ids();
        List<PoolJob> jobs =
                failed
                        .withNotRun(edited(ids == null ? failed.all(wanted) : failed.named(ids, wanted), request))
                        .stream()
                        // The run whose streams they had has ended.
                        .map(job -> job.spec().streams().unnamed() != BackendCommand.Unnamed.INHERITED
                                ? job
                                : job.with(job.spec()
                                        .with(job.spec()
                                                .streams()
                                                .with(
                                                        BackendCommand.Unnamed.KEPT,
                                                        job.spec().streams().stdin()))))
                        .toList();
        admission.requireRoomFor(jobs.size());
        lifecycle.retry(jobs, "retried by " + caller.user());
        failed.dependents.forEach(number -> activeJobs.within(JobId.whole(number)).stream()
                .findFirst()
                .ifPresent(job -> lifecycle.reconsider(job.submission())));
        return jobs;
    }

    /** The jobs as an edit would leave them. It refuses the whole edit if one of them could then never run. */
    private List<PoolJob> edited(List<PoolJob> jobs, ActionRequest request) {
        JobEdit edit = requireNonNullElse(request.edit(), JobEdit.NONE);
        if (edit.equals(JobEdit.NONE)) {
            return jobs;
        }
        if (jobs.stream().anyMatch(PoolJob::isWorkflow)) {
            throw new InputException(
                    "a workflow asks for nothing itself; change its nodes' submit files, which are read again");
        }
        if (edit.priority() != null) {
            requireWholeGangs(jobs, "a gang has one priority, which can change only while none of it runs");
        }
        AdmissionCheck check = engine.newAdmissionCheck();
        Set<List<Object>> tried = new HashSet<>();
        List<PoolJob> edited = new ArrayList<>();
        for (PoolJob before : jobs) {
            PoolJob job = before.with(admission.completed(edit.applyTo(before.spec())));
            if (tried.add(List.of(
                    job.spec().request(), job.spec().matching(), job.status().route()))) {
                SubmissionChecks.check(job.spec());
                check.obstacleOf(job)
                        .filter(why ->
                                !mayFlock.test(job) && check.obstacleOf(before).isEmpty())
                        .ifPresent(why -> {
                            throw new InputException("nothing was changed, because job " + job.id()
                                    + " could then never run on this machine: " + why);
                        });
            }
            edited.add(job);
        }
        return edited;
    }

    private void requireWholeGangs(List<PoolJob> jobs, String rule) {
        Set<JobId> named = jobs.stream().map(PoolJob::id).collect(Collectors.toSet());
        jobs.stream()
                .filter(PoolJob::isInGang)
                .map(job -> JobId.whole(job.id().submission()))
                .distinct()
                .forEach(gang -> {
                    if (!activeJobs.within(gang).stream()
                            .filter(Action.MOVE::appliesTo)
                            .allMatch(job -> named.contains(job.id()))) {
                        throw new InputException(rule + "; name " + gang);
                    }
                });
    }

    private void move(List<PoolJob> jobs, String queue) {
        AdmissionCheck check = engine.newAdmissionCheck();
        Function<PoolJob, Status.Route> routeOf =
                job -> check.route(job.with(job.status().with(new Status.Route(queue, ""))));
        requireWholeGangs(jobs, "a gang moves as a whole");

        List<Status.Route> routes = jobs.stream().map(routeOf).toList();
        refusePastLimits(IntStream.range(0, jobs.size())
                .mapToObj(index -> jobs.get(index).with(jobs.get(index).status().with(routes.get(index))))
                .filter(lifecycle::holdsRoom)
                .toList());
        for (int index = 0; index < jobs.size(); index++) {
            lifecycle.move(jobs.get(index), routes.get(index));
        }
    }

    /** Running jobs carry on in their new queue, so it must have room for them within its limits. */
    private void refusePastLimits(List<PoolJob> moved) {
        if (moved.isEmpty()) {
            return;
        }
        Engine copy = engine.copy();
        moved.forEach(job -> copy.apply(new Event.TaskEnded(job.id().toString())));
        for (PoolJob job : moved) {
            Task task = engine.translator().of(job, 0);
            copy.apply(new Event.TaskSubmitted(task));
            copy.reason(task.id()).filter(Reason.OverLimit.class::isInstance).ifPresent(reason -> {
                throw new InputException(
                        "nothing was moved, because job " + job.id() + " is running and " + reason.message());
            });
            copy.apply(new Event.TaskRunning(
                    task, Placement.of(task.id(), engine.node().name()), Instant.now()));
        }
    }
}
