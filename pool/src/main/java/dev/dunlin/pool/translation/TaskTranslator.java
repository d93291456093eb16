package dev.dunlin.pool.translation;

import dev.dunlin.classad.ClassAd;
import dev.dunlin.classad.Expression;
import dev.dunlin.classad.Matchmaker;
import dev.dunlin.classad.Operator;
import dev.dunlin.engine.Decisions;
import dev.dunlin.engine.cluster.Job;
import dev.dunlin.engine.cluster.Owner;
import dev.dunlin.engine.cluster.Placement;
import dev.dunlin.engine.cluster.Reservation;
import dev.dunlin.engine.cluster.Resources;
import dev.dunlin.engine.cluster.Shape;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.constraints.Constraint;
import dev.dunlin.engine.policy.Policy;
import dev.dunlin.pool.jobs.JobAd;
import dev.dunlin.pool.jobs.JobPolicy;
import dev.dunlin.pool.jobs.JobRules;
import dev.dunlin.pool.jobs.JobSpec;
import dev.dunlin.pool.jobs.JobState;
import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.pool.jobs.Submission;
import dev.dunlin.pool.machine.ContainerRuntimes;
import dev.dunlin.pool.machine.Machine;
import dev.dunlin.pool.machine.Users;
import dev.dunlin.runtime.backend.BackendCommand;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Turns the pool's jobs into the engine's tasks. */
public final class TaskTranslator {
    /** The pool's users call each task a job, and write their caps accordingly. */
    private static final Set<Task.Mark> MARKS = Set.of(Task.Mark.COUNTS_AS_JOB);

    private final Machine machine;
    private final Matchmaker matchmaker;
    private final Function<String, List<String>> groups;
    private final Map<String, Owner> owners = new HashMap<>();
    // Neighbours are mostly alike, and sharing these keeps a long queue small.
    private Shape lastShape = Shape.of(Resources.NONE);
    private Job lastJob = Job.NONE;
    private final Set<String> labelKeys;

    public TaskTranslator(Machine machine, Function<String, List<String>> groups, Policy policy) {
        labelKeys = policy.labelKeys();
        matchmaker = new Matchmaker(List.of(machine.ad()));
        this.machine = machine;
        this.groups = groups;
    }

    public Task of(PoolJob job) {
        return of(job, job.submission().gangSize());
    }

    public Task of(PoolJob job, int gangMinimum) {
        return of(job, shapeOf(job), gangMinimum);
    }

    /** Where a job runs that an earlier server started. */
    public Placement placementOf(PoolJob job) {
        return Placement.of(job.id().toString(), machine.node().name()).withDevices(JobGpus.heldBy(job, machine));
    }

    /** The job's task with only what decides its turn: no requirements, gang or duration. */
    public Task unconstrained(PoolJob job) {
        Task task = of(job, labelled(Shape.of(job.spec().request().resources()), job), 0);
        return new Task(
                task.id(), task.shape(), task.job(), task.priority(), MARKS, null, null, List.of(), task.serial());
    }

    private Task of(PoolJob job, Shape shape, int gangMinimum) {
        lastShape = shape.equals(lastShape) ? lastShape : shape;
        Job group = jobOf(job, gangMinimum);
        lastJob = group.equals(lastJob) ? lastJob : group;
        JobSpec.Handling handling = job.spec().handling();

        return new Task(
                job.id().toString(),
                lastShape,
                lastJob,
                // So the pool's own users may evict guests.
                job.isGuest() ? -1 : 0,
                MARKS,
                seconds(handling.expectedSeconds()),
                seconds(handling.graceSeconds()),
                List.of(),
                // A job that is only being tried out has no number yet, and would come last.
                job.id().submission() == 0
                        ? null
                        : new Task.Serial(job.id().submission(), job.id().index()));
    }

    /** The engine's jobs have one queue and one priority each, so a submission with several becomes several. */
    public Job jobOf(PoolJob job, int gangMinimum) {
        String queue = job.status().route().named();
        int priority = job.spec().handling().priority();
        Owner owner = owners.computeIfAbsent(job.submission().owner(), user -> Users.asOwner(user, groups.apply(user)));
        // Its members are one program, which starts over if one cannot run again at once.
        return gangMinimum > 0
                ? new Job(
                        Long.toString(job.id().submission()),
                        owner,
                        queue,
                        new Job.Gang(gangMinimum, "", Duration.ZERO),
                        0,
                        priority)
                : new Job(job.id().submission() + "/" + priority + "/" + queue, owner, queue, null, 0, priority);
    }

    /** The task with its job's hold and whatever else keeps it from the engine as constraints, so that the engine can explain them. */
    public static Task withBlockers(Task task, PoolJob job, Optional<String> blocker) {
        Task held = job.state() == JobState.HELD
                ? blocked(
                        task,
                        Constraint.Blocked.Cause.GATED,
                        holdMessage(job.status().reason()))
                : task;
        return blocker.map(why -> blocked(held, Constraint.Blocked.Cause.MISSING_DEPENDENCY, why))
                .orElse(held);
    }

    private static String holdMessage(String reason) {
        if (reason.equals(Submission.ON_HOLD)) {
            return "it has been on hold since it was submitted";
        }
        return (reason.startsWith("held") ? "it is " : "it is held: ") + reason;
    }

    public static Task blocked(Task task, Constraint.Blocked.Cause cause, String message) {
        return task.withShape(task.shape().requiring(new Constraint.Blocked(cause, message)));
    }

    /** The ids of the tasks whose victims are still leaving. */
    public static Set<String> preemptorsIn(Decisions decisions) {
        return decisions.reservations().stream()
                .filter(held -> held.cause() == Reservation.Cause.PREEMPTION)
                .flatMap(held -> held.placements().stream())
                .map(Placement::task)
                .collect(Collectors.toSet());
    }

    private Optional<String> unfitness(PoolJob job) {
        JobSpec.Transfer transfer = job.spec().transfer();
        String image = transfer.image();
        if (!machine.runsContainers()) {
            return Optional.ofNullable(image)
                    .flatMap(name -> ContainerRuntimes.obstacleTo(name, job.isGuest(), machine.containerRuntimes()))
                    .or(() -> JobGpus.hiddenFrom(job, machine));
        }
        JobRules rules = job.spec().rules();
        if (rules.checkpoint() != null
                || rules.warning() != null
                || job.spec().program().script() != null
                || job.spec().streams().unnamed() == BackendCommand.Unnamed.TERMINAL
                || JobPolicy.readsUse(job)) {
            return Optional.of(
                    "this pool's pods cannot have a checkpoint, a warning signal, a batch script, a terminal or a policy that reads their use");
        }

        if (image != null && (!image.matches("\\w[\\w.:/@-]*") || image.matches(".*(://.*|\\.sif|/)"))) {
            return Optional.of(
                    "this pool runs only images from a registry, such as docker://python:3.13, and not " + image);
        }
        if (image == null || transfer.mode().equals("NO")) {
            return Optional.of(
                    "this pool runs only jobs that have a container_image and let their files be transferred");
        }
        if (job.spec().request().gpuShare() > 0) {
            return Optional.of("this pool's pods can have only whole GPUs");
        }
        if (job.isInGang()) {
            return Optional.of("this pool cannot start a gang's pods together");
        }
        return Optional.of(
                        "this pool has no shared volume, so it takes only jobs that send no files and have transfer_output_files = \"\"")
                .filter(why -> machine.kind() == Machine.Kind.CONTAINERS_WITHOUT_FILES
                        && job.spec().sendsFiles());
    }

    private Shape shapeOf(PoolJob job) {
        JobSpec.Matching matching = job.spec().matching();
        Shape plain = JobGpus.confine(labelled(Shape.of(machine.requestOf(job.spec())), job), job, machine);
        Shape shape = unfitness(job)
                .map(why -> plain.requiring(new Constraint.Blocked(Constraint.Blocked.Cause.UNSUPPORTED, why)))
                .orElse(plain);
        if (matching.requirements() == null
                && matching.rank() == null
                && matching.requireGpus() == null
                && !matchmaker.machinesChoose()) {
            return shape;
        }
        ClassAd ad = JobAd.of(job);
        if (matching.requireGpus() != null) {
            Expression devices = Expression.parse("countMatches(MY.RequireGPUs, TARGET.AvailableGPUs) >= RequestGPUs");
            Expression own = ad.get(Matchmaker.REQUIREMENTS);
            ad.put(
                    Matchmaker.REQUIREMENTS,
                    own == null
                            ? devices
                            : new Expression.Chain(
                                    List.of(new Expression.Grouped(own), devices), List.of(Operator.AND)));
        }
        return matchmaker.constrain(shape, ad);
    }

    private Shape labelled(Shape shape, PoolJob job) {
        Shape labelled = shape;
        ClassAd ad = labelKeys.isEmpty() ? new ClassAd() : JobAd.of(job);
        for (String key : labelKeys) {
            if (ad.get(key) instanceof Expression.Literal constant) {
                labelled = labelled.withLabel(key, constant.value().plain());
            }
        }
        return labelled;
    }

    private static @Nullable Duration seconds(@Nullable Long seconds) {
        return seconds == null ? null : Duration.ofSeconds(seconds);
    }
}
