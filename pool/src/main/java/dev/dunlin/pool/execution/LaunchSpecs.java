package dev.dunlin.pool.execution;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.dunlin.classad.ClassAd;
import dev.dunlin.classad.ClassAdException;
import dev.dunlin.classad.Expression;
import dev.dunlin.classad.Value;
import dev.dunlin.pool.jobs.JobAd;
import dev.dunlin.pool.jobs.JobExpression;
import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.jobs.JobPolicy;
import dev.dunlin.pool.jobs.JobSpec;
import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.pool.jobs.Variables;
import dev.dunlin.pool.machine.ContainerRuntimes;
import dev.dunlin.pool.machine.Machine;
import dev.dunlin.runtime.backend.BackendCommand;
import dev.dunlin.runtime.input.InputException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Says how a job's process is to be started. */
public final class LaunchSpecs {

    private static final List<String> THREAD_COUNTS = List.of(
            "OMP_NUM_THREADS",
            "OPENBLAS_NUM_THREADS",
            "MKL_NUM_THREADS",
            "NUMEXPR_NUM_THREADS",
            "GOMAXPROCS",
            "JULIA_NUM_THREADS",
            "PYTHON_CPU_COUNT",
            "RAYON_NUM_THREADS",
            "TF_NUM_THREADS",
            "ROOT_MAX_THREADS",
            "CUBACORES");
    private static final Pattern MACHINE_MACRO =
            Pattern.compile("\\$\\$\\((?:\\[(.{1,1000}?)]|(\\w+)(?::([^)]*))?)\\)");

    private final Machine machine;
    private final Function<String, String> homes;
    private final Function<PoolJob, BackendCommand.Lease> leases;

    /**
     * @param homes gives an account's home directory
     * @param leases gives the lease under which a guest runs
     */
    public LaunchSpecs(
            Machine machine, Function<String, String> homes, Function<PoolJob, BackendCommand.Lease> leases) {
        this.leases = leases;
        this.machine = machine;
        this.homes = homes;
    }

    /** @throws InputException if it needs something of the machine that the machine does not say */
    BackendCommand.Start of(PoolJob job) {
        JobSpec spec = job.spec();
        UnaryOperator<String> filled =
                spec.program().machineMacros() ? text -> fillIn(text, job) : UnaryOperator.identity();
        List<String> command = new ArrayList<>(List.of(spec.program().executable()));
        spec.program().argv().forEach(word -> command.add(filled.apply(word)));
        JobSpec.Streams streams = spec.streams();
        return new BackendCommand.Start(
                job.attempt(),
                command,
                environmentOf(job, filled),
                spec.program().cwd(),
                spec.program().umask(),
                streams.stdin(),
                job.sinkOf(false),
                job.sinkOf(true),
                new BackendCommand.Limits(
                        spec.request().memoryBytes(),
                        1000 * Objects.requireNonNullElse(spec.handling().allowedSeconds(), 0L),
                        job.graceMillis(),
                        spec.handling().stopSignal(),
                        requireNonNull(job.status().run()).cores(),
                        spec.rules().warning(),
                        JobPolicy.readsUse(job)),
                job.isGuest() ? leases.apply(job) : null,
                machine.runsContainers()
                        ? new BackendCommand.Container(
                                requireNonNullElse(spec.transfer().image(), ""),
                                spec.request().resources(),
                                null)
                        : null,
                spec.transfer().sendsExecutable(),
                spec.program().script(),
                spec.rules().checkpoint(),
                imageOf(spec));
    }

    private BackendCommand.@Nullable Image imageOf(JobSpec job) {
        String image = job.transfer().image();
        return image == null
                ? null
                : ContainerRuntimes.forImage(image, machine.containerRuntimes())
                        .map(runtime -> new BackendCommand.Image(
                                runtime,
                                ContainerRuntimes.isLocal(image)
                                        ? Path.of(job.program().cwd())
                                                .resolve(image)
                                                .toString()
                                        : image))
                        .orElse(null);
    }

    private static void compute(Map<String, String> expressions, PoolJob job, Map<String, String> variables) {
        ClassAd ad = JobAd.of(job);
        expressions.forEach((name, source) -> {
            Value value = JobExpression.parse(source).valueFor(ad);
            variables.compute(name, (unused, inherited) -> value instanceof Value.Special ? null : value.plain());
        });
    }

    private Map<String, String> environmentOf(PoolJob job, UnaryOperator<String> filled) {
        Map<String, String> variables = new HashMap<>();
        String threads = Long.toString(Math.max(1, (job.spec().request().millicores() + 999) / 1000));
        THREAD_COUNTS.forEach(name -> variables.put(name, threads));
        if (!machine.runsContainers()) {
            variables.put("PATH", "/usr/local/bin:/usr/bin:/bin");
            variables.put("HOME", homes.apply(job.submission().account()));
            variables.put("USER", job.submission().account());
        }
        // A container has its own, as a lender does.
        variables.putAll(machine.runsContainers() ? Map.of() : job.spec().inherited());
        // The backend sets it, unless the job itself does.
        variables.remove("TMPDIR");
        job.spec().env().forEach((name, value) -> variables.put(name, filled.apply(value)));
        Optional.ofNullable(job.spec().program().computed())
                .ifPresent(expressions -> compute(expressions, job, variables));
        variables.remove(Variables.SCRATCH);
        variables.remove(BackendCommand.Recipients.STEP);
        if (job.isGuest() && job.spec().transfer().usesScratch() && !machine.runsContainers()) {
            variables.put(Variables.SCRATCH, job.spec().program().cwd());
        }
        JobId id = job.isGuest() ? job.lease().job() : job.id();
        variables.put(Variables.JOB_ID, id.toString());
        variables.put("DUNLIN_POOL", machine.node().name());
        variables.put(
                "DUNLIN_ATTEMPT",
                Integer.toString(
                        job.isGuest() ? job.lease().attempt() : job.status().attempts()));
        if (job.isInGang()) {
            variables.put("_CONDOR_PROCNO", Integer.toString(id.index()));
            variables.put("_CONDOR_NPROCS", Integer.toString(job.submission().gangSize()));
        }
        if (machine.runsContainers()) {
            return variables;
        }
        variables.put(
                Variables.VISIBLE_GPUS,
                String.join(",", requireNonNull(job.status().run()).gpus()));
        if (!machine.gpus().isEmpty()) {
            // CUDA would otherwise number the devices by speed, and not as nvidia-smi does.
            variables.put("CUDA_DEVICE_ORDER", "PCI_BUS_ID");
        }
        return variables;
    }

    /** As in HTCondor, the machine is seen as the part of it that the job has been given. */
    private String fillIn(String text, PoolJob job) {
        ClassAd ad = JobAd.of(job);
        ClassAd slot = new ClassAd();
        machine.ad().forEach(slot::put);
        Stream.of("Cpus", "Memory", "Disk", "GPUs")
                .filter(name -> ad.value("Request" + name).isTrue())
                .forEach(name -> slot.put(name, requireNonNull(ad.get("Request" + name))));
        return MACHINE_MACRO.matcher(text).replaceAll(macro -> {
            try {
                Value value = macro.group(1) != null
                        ? Expression.parse(macro.group(1)).evaluate(ad, slot)
                        : slot.value(macro.group(2));
                if (value instanceof Value.Special && macro.group(3) == null) {
                    throw new InputException("the machine has no value for " + macro.group());
                }
                return Matcher.quoteReplacement(value instanceof Value.Special ? macro.group(3) : value.plain());
            } catch (ClassAdException bad) {
                throw new InputException(macro.group() + ": " + bad.getMessage());
            }
        });
    }
}
