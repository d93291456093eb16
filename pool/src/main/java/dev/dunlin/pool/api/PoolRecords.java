package dev.dunlin.pool.api;

import static java.util.Objects.requireNonNullElse;

import dev.dunlin.console.host.PoolAnswer;
import dev.dunlin.console.host.TaskEvent;
import dev.dunlin.console.host.TaskRecords;
import dev.dunlin.console.host.TaskRow;
import dev.dunlin.console.host.Viewer;
import dev.dunlin.engine.Engine;
import dev.dunlin.engine.cluster.Amounts;
import dev.dunlin.engine.cluster.Resources;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.text.Phrases;
import dev.dunlin.engine.why.DependentTasks;
import dev.dunlin.engine.why.Remedy;
import dev.dunlin.pool.forecast.DependencyForecast;
import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.jobs.JobSpec;
import dev.dunlin.pool.jobs.JobState;
import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.pool.jobs.Prerequisite;
import dev.dunlin.pool.jobs.ShellWords;
import dev.dunlin.pool.jobs.Status;
import dev.dunlin.pool.jobs.WorkflowStep;
import dev.dunlin.pool.scheduling.Action;
import dev.dunlin.pool.scheduling.ActionRequest;
import dev.dunlin.pool.scheduling.Caller;
import dev.dunlin.pool.scheduling.Pool;
import dev.dunlin.pool.store.Database;
import dev.dunlin.pool.store.Home;
import dev.dunlin.pool.store.JobRecords;
import dev.dunlin.pool.translation.TaskTranslator;
import dev.dunlin.pool.workflow.WorkflowForecast;
import dev.dunlin.pool.workflow.WorkflowView;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.stream.Stream;

/** The pool's jobs for its console: the unfinished ones, and the latest that have finished. */
final class PoolRecords implements TaskRecords {
    private static final int MOST_FINISHED = 2_000;
    private static final int LONGEST_NAME = 120;

    /** The latest submission first, and its jobs in their order. */
    private static final Comparator<JobId> ORDER =
            Comparator.comparingLong(JobId::submission).reversed().thenComparingInt(JobId::index);

    private final Home home;
    private final Pool pool;

    PoolRecords(Home home, Pool pool) {
        this.home = home;
        this.pool = pool;
    }

    @Override
    public List<TaskRow> rows() {
        Map<JobId, PoolJob> jobs = new TreeMap<>(ORDER);
        pool.unfinished().forEach(job -> jobs.put(job.id(), job));
        int most = jobs.size() + MOST_FINISHED;
        try (Database database = Database.open(home)) {
            new JobRecords(database).finished(Long.MAX_VALUE, (job, version) -> {
                jobs.put(job.id(), job);
                return jobs.size() < most;
            });
        }
        Map<JobSpec.Request, Map<String, Long>> requests = new HashMap<>();
        Map<JobId, String> blockers = pool.heldBack(jobs.values().stream()
                .filter(job -> job.state() == JobState.WAITING || job.isWorkflow())
                .toList());
        return jobs.values().stream()
                .map(job -> rowOf(
                        job,
                        requests.computeIfAbsent(
                                job.spec().request(),
                                request -> request.resources().amounts()),
                        Optional.ofNullable(blockers.get(job.id()))))
                .toList();
    }

    @Override
    public int mostFinished() {
        return MOST_FINISHED;
    }

    @Override
    public List<Tail> output(String id, Viewer viewer) {
        try (Database database = Database.open(home)) {
            PoolJob job = new JobRecords(database).require(JobId.parse(id));
            return viewer.administrator()
                            || viewer.user().equals(job.submission().owner())
                    ? OutputTails.of(job, home)
                    : List.of();
        }
    }

    @Override
    public Comparator<String> idOrder() {
        return Comparator.comparing(JobId::parse, ORDER);
    }

    /** A whole submission stands for its first job that has not started or, failing that, not finished, or not succeeded. */
    @Override
    public Optional<TaskDetails> details(String text, Viewer viewer) {
        try (Database database = Database.open(home)) {
            return details(text, new JobRecords(database), viewer);
        }
    }

    boolean hides(String owner, Viewer viewer) {
        return !Caller.of(viewer).seesCommandsOf(owner, pool.policy().pool());
    }

    private Optional<TaskDetails> details(String text, JobRecords records, Viewer viewer) {
        int colon = text.indexOf(':');
        if (colon > 0) {
            PoolJob own = records.require(JobId.parse(text.substring(0, colon)));
            WorkflowDetails workflow =
                    new WorkflowDetails(own, records, hides(own.submission().owner(), viewer));
            WorkflowView.Node node = workflow.node(text.substring(colon + 1));
            boolean hasJob = node.submission() != null
                    && !node.state().equals(WorkflowView.READY)
                    && !node.state().equals(WorkflowView.NOT_RUN);
            return hasJob
                    ? details(String.valueOf(node.submission()), records, viewer)
                    : Optional.of(workflow.of(node));
        }
        JobId id = JobId.parse(text);
        List<PoolJob> found = new ArrayList<>();
        records.refuseIfForgotten(id);
        JobId from = records.firstUnfinished(id)
                .or(() -> records.firstUnsuccessful(id))
                .orElse(id.first());
        records.byId(id, from, (job, version) -> {
            boolean waits = job.state() == JobState.WAITING || job.state() == JobState.HELD;
            found.add(waits ? 0 : found.size(), job);
            return !waits && !found.get(0).state().isFinal() && found.size() < MOST_FINISHED;
        });
        return found.stream().findFirst().map(job -> detailsOf(job, records, viewer));
    }

    @Override
    public List<DependentTasks> dependents(Engine copy) {
        List<PoolJob> unfinished = pool.unfinished();
        TaskTranslator translator = new TaskTranslator(pool.machine(), pool.users()::groupsOf, copy.policy());
        List<DependentTasks> dependents = new ArrayList<>(new DependencyForecast(unfinished, translator).all());
        for (PoolJob job : unfinished) {
            if (job.isWorkflow() && job.state() == JobState.RUNNING) {
                try (Database database = Database.open(home)) {
                    dependents.addAll(WorkflowForecast.of(job, unfinished, new JobRecords(database), translator, copy));
                }
            }
        }
        return dependents;
    }

    @Override
    public Optional<String> commandFor(Task task, Remedy remedy) {
        return RemedyCommands.of(task, remedy, pool::unfinished);
    }

    @Override
    public List<PoolAnswer> answersAbout(String id) {
        return pool.flockInbox().answersAbout(JobId.parse(id));
    }

    @Override
    public void act(Action action, String id, Viewer viewer) {
        pool.act(ownOf(action), ActionRequest.of(List.of(JobId.parse(id))), Caller.of(viewer));
    }

    @Override
    public void report(BiConsumer<String, String> listener) {
        pool.report(listener);
    }

    private TaskDetails detailsOf(PoolJob whole, JobRecords records, Viewer viewer) {
        boolean hidden = hides(whole.submission().owner(), viewer);
        WorkflowDetails workflow = whole.isWorkflow() ? new WorkflowDetails(whole, records, hidden) : null;
        TaskRow row = rowOf(whole, whole.spec().request().resources().amounts(), Optional.empty());
        PoolJob job = hidden ? whole.redacted() : whole;
        boolean finished = job.state().isFinal();
        WorkflowStep step = job.submission().step();
        List<String> notes = new ArrayList<>(workflow == null ? List.of() : workflow.notes());
        if (step != null) {
            notes.add("it is the " + (step.part() == WorkflowStep.Part.JOB ? "job" : step.part() + " script")
                    + " of the node " + step.node() + " in the workflow " + step.workflow()
                    + (step.retry() == 0 ? "" : ", at retry " + step.retry()));
            if (job.state() == JobState.HELD) {
                notes.add(
                        "a release does not read its submit file again. If you have changed that, fail the node with 'dunlin remove "
                                + job.id() + "', and run 'dunlin retry " + step.workflow()
                                + "' once the workflow has ended");
            }
        }
        if (!finished) {
            notes.addAll(retriesFor(whole, records));
        }
        return new TaskDetails(
                hidden ? row.redacted() : row,
                factsOf(job),
                eventsOf(job),
                finished ? ExitExplanation.of(job, hidden) : null,
                finished || workflow != null ? List.of() : pool.outside(job.id()),
                Stream.of(Action.values())
                        .filter(action -> !finished && ownOf(action).appliesTo(job))
                        .toList(),
                notes,
                workflow == null
                        ? null
                        : workflow.outlook(
                                Optional.ofNullable(pool.heldBack(List.of(job)).get(job.id()))),
                workflow == null ? null : workflow.graph());
    }

    /** How to free a job that keeps waiting for others that have failed. */
    private static List<String> retriesFor(PoolJob job, JobRecords records) {
        return job.prerequisites().stream()
                .filter(other -> other.kind() == Prerequisite.Kind.SUCCESS)
                .flatMap(other -> records
                        .firstToGoWrong(other.id())
                        .filter(wrong -> wrong.state() == JobState.FAILED
                                && !wrong.status().wasNotRun())
                        .map(wrong -> "'dunlin retry " + other.id()
                                + "' runs again what has failed there, and this job then follows")
                        .stream())
                .toList();
    }

    private TaskRow rowOf(PoolJob job, Map<String, Long> request, Optional<String> blocker) {
        Status status = job.status();
        Status.Run run = job.state() == JobState.RUNNING ? status.run() : null;
        String command = commandOf(job);
        String batchName = job.spec().handling().batchName();
        String name = requireNonNullElse(batchName, command);
        String reason = job.state() == JobState.WAITING || (job.state() == JobState.RUNNING && blocker.isPresent())
                ? blocker.orElse("")
                : job.isAway() && status.next() == null
                        ? job.whereabouts()
                        : (status.next() == null ? "" : "stopping: ") + status.reason();
        return new TaskRow(
                job.id().toString(),
                name.length() > LONGEST_NAME ? name.substring(0, LONGEST_NAME) + "..." : name,
                job.state().word(),
                job.submission().owner(),
                status.route().path(),
                request,
                run == null || !job.runsHere() ? null : pool.machine().node().name(),
                run != null
                        ? run.started()
                        : requireNonNullElse(status.ended(), job.submission().submitted()),
                reason.isEmpty() ? null : reason,
                job.isInGang() ? Long.toString(job.id().submission()) : "",
                new TaskRow.Confidential(command, batchName == null, job.hasPrivateReason()));
    }

    private static Map<String, String> factsOf(PoolJob job) {
        Map<String, String> facts = new LinkedHashMap<>();
        facts.put("Command", commandOf(job));
        facts.put("Directory", job.spec().program().cwd());
        Optional.ofNullable(job.spec().streams().stdout()).ifPresent(file -> facts.put("Standard output", file));
        Optional.ofNullable(job.spec().streams().stderr()).ifPresent(file -> facts.put("Standard error", file));
        // Those of a redacted job are empty.
        facts.values().removeIf(String::isEmpty);
        Optional.ofNullable(job.spec().matching().requirements())
                .ifPresent(source -> facts.put("Requirements", source));
        Optional.ofNullable(job.spec().handling().durationSeconds())
                .ifPresent(seconds -> facts.put("Duration", Phrases.roughly(Duration.ofSeconds(seconds))));
        if (job.isInGang()) {
            facts.put("Gang size", job.submission().gangSize() + " jobs");
        }
        Optional.ofNullable(job.submission().step())
                .ifPresent(step -> facts.put("Workflow", step.workflow() + ", node " + step.node()));
        Optional.ofNullable(job.elsewhere()).ifPresent(other -> facts.put("Pool", other));
        if (job.isGuest()) {
            facts.put(
                    "Guest",
                    job.lease().job() + " of " + job.lease().owner() + " in "
                            + job.lease().peer());
        }
        facts.put("Attempts", Integer.toString(job.status().attempts()));
        Status.Result result = job.status().result();
        if (result != null) {
            Optional.ofNullable(result.exitCode()).ifPresent(code -> facts.put("Exit status", code.toString()));
            Optional.ofNullable(result.signal()).ifPresent(signal -> facts.put("Signal", signal.toString()));
            facts.put("CPU time", Phrases.roughly(Duration.ofMillis(result.cpuMillis())));
            if (result.peakBytes() > 0) {
                facts.put("Peak memory", Amounts.format(Resources.MEMORY, result.peakBytes()));
            }
        }
        return facts;
    }

    private static List<TaskEvent> eventsOf(PoolJob job) {
        List<TaskEvent> events = new ArrayList<>();
        events.add(new TaskEvent(
                job.submission().submitted(),
                TaskEvent.Kind.SUBMITTED,
                "Submitted by " + job.submission().owner(),
                null));
        Optional.ofNullable(job.status().run())
                .ifPresent(run -> events.add(new TaskEvent(
                        run.started(), TaskEvent.Kind.STARTED, "Started attempt " + run.attempt(), null)));
        Optional.ofNullable(job.status().ended())
                .ifPresent(ended -> events.add(new TaskEvent(
                        ended, TaskEvent.Kind.ENDED, "Finished: " + job.state().word(), null)));
        return events;
    }

    private static String commandOf(PoolJob job) {
        return ShellWords.command(
                job.spec().program().executable(), job.spec().program().argv());
    }

    private static dev.dunlin.pool.scheduling.Action ownOf(Action action) {
        return dev.dunlin.pool.scheduling.Action.valueOf(action.name());
    }
}
