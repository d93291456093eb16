package dev.dunlin.slurm;

import static java.util.Objects.requireNonNull;

import dev.dunlin.pool.jobs.HostIdentity;
import dev.dunlin.pool.jobs.ShellWords;
import dev.dunlin.pool.jobs.Variables;
import dev.dunlin.pool.machine.UnixAccounts;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The variables of a batch job. */
final class JobEnvironment {
    /** Slurm's settings, which say nothing about the job that a submitter may itself be. */
    private static final Pattern SETTINGS = Pattern.compile("SLURM_(CONF|CLUSTERS|TIME_FORMAT|EXPORT_ENV)");

    /** Without these, a job that exports nothing could not reach its pool. */
    private static final Set<String> POOL =
            Set.of("DUNLIN_HOME", "DUNLIN_SOCKET", "XDG_STATE_HOME", "JAVA_HOME", Variables.VISIBLE_GPUS);

    /** By name, an expression that gives it for each job and attempt. */
    static final Map<String, String> COMPUTED = Map.of(
            "SLURM_JOB_ID",
            SlurmJob.RAW_ID,
            "SLURM_JOBID",
            SlurmJob.RAW_ID,
            "SLURM_ARRAY_TASK_ID",
            SlurmJob.INDEX,
            "SLURM_RESTART_COUNT",
            "NumJobStarts > 1 ? NumJobStarts - 1 : undefined",
            "SLURM_JOB_GPUS",
            "AssignedGPUs",
            "SLURM_JOB_START_TIME",
            "JobCurrentStartDate",
            "SLURM_JOB_END_TIME",
            "JobCurrentStartDate + AllowedExecuteDuration");

    private JobEnvironment() {}

    /** What {@code --export} takes from the submitter, with Slurm's commands first on the PATH. */
    static Map<String, String> exported(String export, Map<String, String> submitters, Path shims) {
        Map<String, String> own = Variables.inheritable(submitters);
        own.keySet()
                .removeIf(name -> name.startsWith("SLURM_")
                        && submitters.containsKey("SLURM_JOB_ID")
                        && !SETTINGS.matcher(name).matches());
        List<String> items = itemsOf(export);
        Map<String, String> variables = new TreeMap<>(own);
        if (items.stream().noneMatch("ALL"::equalsIgnoreCase)) {
            // In Slurm such a job starts from a fresh login.
            variables
                    .keySet()
                    .removeIf(name -> !POOL.contains(name) && !name.matches("HOME|USER|LOGNAME|SHELL|PATH|SLURM_.*"));
        }
        for (String item : items) {
            String[] sides = item.split("=", 2);
            Optional.ofNullable(sides.length == 2 ? sides[1] : own.get(item))
                    .ifPresent(value -> variables.put(sides[0], value));
        }
        String path = variables.getOrDefault("PATH", "/usr/local/bin:/usr/bin:/bin");
        variables.put("PATH", path.startsWith(shims + ":") ? path : shims + ":" + path);
        return variables;
    }

    /** For a script that reads the login profile, which resets the PATH and would hide Slurm's commands. */
    static Map<String, String> functionsFor(BatchScript script, Path shims) {
        return !script.readsLoginProfile()
                ? Map.of()
                : new Slurm()
                        .commands().stream()
                                .collect(Collectors.toMap(
                                        command -> "BASH_FUNC_" + command + "%%",
                                        command -> "() { "
                                                + ShellWords.quote(
                                                        shims.resolve(command).toString()) + " \"$@\"; }"));
    }

    /** The pool would replace it with one that goes as the job ends. Another job's is not passed on, since it goes too. */
    static Map<String, String> temporaryDirectory(Map<String, String> exported, Map<String, String> submitters) {
        String directory = exported.get("TMPDIR");
        String scratch = submitters.get(Variables.SCRATCH);
        return directory == null || (scratch != null && Path.of(directory).startsWith(scratch))
                ? Map.of()
                : Map.of("TMPDIR", directory);
    }

    /** Commas separate them, except inside quotes. */
    static List<String> itemsOf(String export) {
        return Pattern.compile("(?:[^,\"']|\"[^\"]*\"|'[^']*')++")
                .matcher(export)
                .results()
                .map(item -> item.group().replaceFirst("(?s)^([^=]*=)([\"'])(.*)\\2$", "$1$3"))
                .toList();
    }

    /** Those that are the same for all the tasks of an array. */
    static Map<String, String> of(Getopt options, Allocation allocation, String name, String user, Path submitted) {
        Map<String, String> variables = new TreeMap<>();
        BiConsumer<String, Object> put = (names, value) ->
                Stream.of(names.split(" ")).forEach(one -> variables.put("SLURM" + one, value.toString()));
        put.accept("_JOB_NAME", name);
        put.accept("_JOB_USER", user);
        put.accept("_JOB_UID", UnixAccounts.uid());
        put.accept("_JOB_GID", UnixAccounts.own().gid());
        put.accept("_JOB_PARTITION", SlurmJob.partitionOf(options));
        put.accept("_JOB_ACCOUNT", options.value("account").orElse(user));
        put.accept("_JOB_QOS", options.value("qos").orElse("normal"));
        put.accept("_CLUSTER_NAME", "dunlin");
        put.accept("_JOB_NODELIST _NODELIST D_NODENAME _SUBMIT_HOST", SlurmJob.NODE);
        put.accept("_JOB_NUM_NODES _NNODES", 1);
        put.accept("_NODEID _PROCID _LOCALID _GTIDS", 0);
        put.accept("_SUBMIT_DIR", submitted);
        put.accept("_CPUS_ON_NODE _JOB_CPUS_PER_NODE", allocation.cpus());
        put.accept("_TASKS_PER_NODE", allocation.tasks());
        if (Stream.of("ntasks", "ntasks-per-node", "ntasks-per-gpu").anyMatch(options::has)) {
            put.accept("_NTASKS _NPROCS", allocation.tasks());
        }
        if (allocation.gpus() > 0) {
            put.accept("_GPUS_ON_NODE", allocation.gpus());
        }
        for (String option : List.of(
                "cpus-per-task",
                "ntasks-per-node",
                "ntasks-per-gpu",
                "gpus",
                "gpus-per-node",
                "gpus-per-task",
                "cpus-per-gpu")) {
            options.value(option)
                    .ifPresent(value ->
                            put.accept("_" + option.toUpperCase(Locale.ROOT).replace('-', '_'), value));
        }
        options.value("mem").ifPresent(given -> put.accept("_MEM_PER_NODE", requireNonNull(allocation.memoryMib())));
        options.parsed("mem-per-cpu", SlurmValues::mebibytes).ifPresent(each -> put.accept("_MEM_PER_CPU", each));
        options.parsed("mem-per-gpu", SlurmValues::mebibytes).ifPresent(each -> put.accept("_MEM_PER_GPU", each));
        options.value("dependency").ifPresent(text -> put.accept("_JOB_DEPENDENCY", text));
        options.value("open-mode").ifPresent(mode -> put.accept("_OPEN_MODE", mode.substring(0, 1)));
        options.value("overcommit").ifPresent(given -> put.accept("_OVERCOMMIT", 1));
        variables.put("HOSTNAME", HostIdentity.NAME);
        variables.put("ENVIRONMENT", "BATCH");
        return variables;
    }
}
