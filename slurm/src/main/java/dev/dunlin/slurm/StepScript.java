package dev.dunlin.slurm;

import dev.dunlin.pool.jobs.ShellWords;
import dev.dunlin.pool.jobs.Variables;
import dev.dunlin.runtime.backend.BackendCommand;
import dev.dunlin.runtime.input.InputException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The shell's commands that run a step's tasks inside a job. A lone task takes the shell's place, with its streams and signals. */
final class StepScript {
    private static final String SCRATCH = "\"${" + Variables.SCRATCH + ":-${TMPDIR:-/tmp}}\"";

    /** Stands for the step's number in a file's name, and cannot come in an argument. */
    private static final String STEP = "\0s";

    private final Getopt options;
    private final Map<String, String> environment;
    private final int tasks;
    private final int cpus;
    private final int allocated;
    private final List<String> lines = new ArrayList<>();

    StepScript(Getopt options, Map<String, String> environment) {
        this.options = options;
        this.environment = environment;
        Function<String, Optional<Integer>> ofJob =
                name -> Optional.ofNullable(environment.get(name)).map(SlurmValues::count);
        tasks = Math.max(
                1,
                options.parsed("ntasks", SlurmValues::count)
                        .or(() -> options.parsed("ntasks-per-node", SlurmValues::count))
                        .or(() -> ofJob.apply("SLURM_NTASKS"))
                        .orElse(1));
        cpus = tasks
                * Math.max(
                        1,
                        options.parsed("cpus-per-task", SlurmValues::count)
                                .or(() -> ofJob.apply("SRUN_CPUS_PER_TASK"))
                                .orElse(1));
        allocated = ofJob.apply("SLURM_CPUS_ON_NODE").orElse(cpus);
        if (cpus > allocated && !options.has("overcommit") && !environment.containsKey("SLURM_OVERCOMMIT")) {
            throw new InputException("Unable to create step for job " + environment.get("SLURM_JOB_ID")
                    + ": More processors requested than permitted");
        }
    }

    String text() {
        lines.add("dunlin_steps=" + SCRATCH + "/.steps-$SLURM_JOB_ID; mkdir -p \"$dunlin_steps\" || exit 1");
        takeTurn();
        lines.add(
                "dunlin_id=0; while [ -e \"$dunlin_steps/$dunlin_id\" ] || ! mkdir \"$dunlin_steps/$dunlin_id\" 2>/dev/null; do"
                        + " [ -e \"$dunlin_steps/$dunlin_id\" ] || exit 1; dunlin_id=$((dunlin_id + 1)); done");
        options.value("chdir").ifPresent(directory -> lines.add("cd -- " + ShellWords.quote(directory) + " || exit 1"));
        String program = ShellWords.quote(options.operands.get(0));
        if (!options.operands.get(0).contains("/")) {
            // Slurm also looks in the working directory.
            lines.add("dunlin_program=" + program
                    + "; command -v \"$dunlin_program\" >/dev/null || dunlin_program=./$dunlin_program");
        } else {
            lines.add("dunlin_program=" + program);
        }
        lines.add(
                "command -v \"$dunlin_program\" >/dev/null || { printf 'srun: error: execve(): %s: No such file or directory\\n' "
                        + program + " >&2; exit 2; }");
        Stream.of("output", "error")
                .flatMap(stream -> IntStream.range(0, tasks).mapToObj(task -> fileOf(stream, task)))
                .flatMap(Optional::stream)
                .distinct()
                .filter(file -> !options.value("open-mode")
                        .orElse(environment.getOrDefault("SLURM_OPEN_MODE", ""))
                        .startsWith("a"))
                .forEach(file -> lines.add(": >" + file));
        if (tasks == 1 && !options.has("label")) {
            lines.add("exec " + task(0) + redirections(0));
        } else {
            runTogether();
        }
        return String.join("\n", lines);
    }

    /** As in Slurm, steps that are started at once wait for cores, unless they overlap. A step holds a lock for as long as it runs. */
    private void takeTurn() {
        if (options.has("overlap")
                || options.has("overcommit")
                || environment.containsKey("SLURM_STEP_ID")
                || environment.containsKey("SLURM_OVERCOMMIT")) {
            return;
        }
        lines.add("dunlin_turn=0; while command -v flock >/dev/null && exec 9>\"$dunlin_steps/cores-" + cpus
                + "-$dunlin_turn\" && ! flock -n 9; do" + " dunlin_turn=$(((dunlin_turn + 1) % "
                + Math.max(1, allocated / cpus) + ")); [ $dunlin_turn != 0 ] || sleep 0.1; done");
    }

    /** Each task reads all of the input. The step's status is the highest of theirs. */
    private void runTogether() {
        lines.add("dunlin_own=$dunlin_steps/$dunlin_id; dunlin_pids=; dunlin_input=/dev/null");
        // Its own commands are stopped with the job's other processes, and it must outlast them to report.
        lines.add("trap : TERM");
        if (!options.has("input")) {
            lines.add(
                    "if [ -p /dev/stdin ] || [ -f /dev/stdin ]; then dunlin_input=$dunlin_own/input; cat >\"$dunlin_input\"; fi");
        }
        for (int task = 0; task < tasks; task++) {
            String own = "\"$dunlin_own/" + task;
            String streams = redirections(task);
            if (options.has("label")) {
                String label = "sed -u 's/^/"
                        + " "
                                .repeat(Integer.toString(tasks - 1).length()
                                        - Integer.toString(task).length()) + task + ": /'";
                lines.add("mkfifo " + own + ".out\" " + own + ".err\"; { " + label + " <" + own + ".out\" & " + label
                        + " <" + own + ".err\" >&2 & }" + streams);
                streams = fileOf("input", task).map(file -> " <" + file).orElse("") + " >" + own + ".out\" 2>" + own
                        + ".err\"";
            }
            lines.add(task(task) + " <\"$dunlin_input\"" + streams + " & dunlin_pids=\"$dunlin_pids $!\"");
        }
        lines.add("""
                dunlin_status=0; dunlin_task=0
                for dunlin_pid in $dunlin_pids; do
                  while wait "$dunlin_pid"; dunlin_one=$?; [ $dunlin_one -gt 128 ] && kill -0 "$dunlin_pid" 2>/dev/null; do :; done
                  [ $dunlin_one = 0 ] || dunlin_failed="${dunlin_failed:-}srun: error: $SLURMD_NODENAME: task $dunlin_task: Exited with exit code $dunlin_one\\n"
                  [ $dunlin_one -le $dunlin_status ] || dunlin_status=$dunlin_one
                  dunlin_task=$((dunlin_task + 1))
                done
                wait
                printf '%b' "${dunlin_failed:-}" >&2
                exit $dunlin_status""");
    }

    private String task(int index) {
        List<String> words = new ArrayList<>(List.of("env", BackendCommand.Recipients.STEP + "=1"));
        Stream.of("PROCID", "LOCALID").forEach(name -> words.add("SLURM_" + name + "=" + index));
        Stream.of("NTASKS", "NPROCS", "STEP_NUM_TASKS", "TASKS_PER_NODE", "STEP_TASKS_PER_NODE")
                .forEach(name -> words.add("SLURM_" + name + "=" + tasks));
        words.addAll(List.of(
                "SLURM_STEP_NUM_NODES=1",
                "SLURM_STEP_NODELIST=" + SlurmJob.NODE,
                "SLURM_GTIDS="
                        + IntStream.range(0, tasks).mapToObj(Integer::toString).collect(Collectors.joining(","))));
        options.value("cpus-per-task").ifPresent(count -> words.add("SLURM_CPUS_PER_TASK=" + count));
        JobEnvironment.itemsOf(options.value("export").orElse("")).stream()
                .filter(item -> item.indexOf('=') > 0)
                .forEach(words::add);
        options.parsed("gpus-per-task", text -> SlurmValues.count(text.replaceFirst(".*:", "")))
                .ifPresent(each -> words.add(Variables.VISIBLE_GPUS + "="
                        + Stream.of(environment
                                        .getOrDefault(Variables.VISIBLE_GPUS, "")
                                        .split(","))
                                .skip((long) index * each)
                                .limit(each)
                                .collect(Collectors.joining(","))));
        String limit = options.parsed("time", SlurmValues::limitSeconds)
                .filter(seconds -> seconds > 0)
                .map(seconds -> " timeout --foreground " + seconds)
                .orElse("");
        return ShellWords.join(words) + " SLURM_STEP_ID=$dunlin_id SLURM_STEPID=$dunlin_id" + limit
                + " \"$dunlin_program\" " + ShellWords.join(options.operands.subList(1, options.operands.size()));
    }

    private String redirections(int task) {
        Optional<String> output = fileOf("output", task);
        return (options.has("label")
                        ? ""
                        : fileOf("input", task).map(file -> " <" + file).orElse(""))
                + output.map(file -> " >>" + file).orElse("")
                + fileOf("error", task)
                        .or(() -> output)
                        .map(file -> " 2>>" + file)
                        .orElse("");
    }

    /** As a word for the shell. */
    private Optional<String> fileOf(String stream, int task) {
        String id = environment.getOrDefault("SLURM_JOB_ID", "");
        Map<String, String> values = FilePatterns.valuesOf(
                id,
                environment.getOrDefault("SLURM_ARRAY_JOB_ID", id),
                environment.get("SLURM_ARRAY_TASK_ID"),
                environment.getOrDefault("SLURM_JOB_NAME", ""),
                environment.getOrDefault("SLURM_JOB_USER", ""),
                STEP,
                Integer.toString(task));
        return options.value(stream)
                .filter(pattern -> !pattern.equals("all"))
                .map(pattern -> pattern.equals("none")
                        ? "/dev/null"
                        : ShellWords.quote(FilePatterns.fill(pattern, values)).replace(STEP, "'\"$dunlin_id\"'"));
    }
}
