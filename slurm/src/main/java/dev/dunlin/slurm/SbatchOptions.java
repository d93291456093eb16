package dev.dunlin.slurm;

import dev.dunlin.runtime.input.InputException;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** The options that {@code sbatch} and {@code srun} know, and those of them that a pool cannot honour. */
final class SbatchOptions {
    private static final String COMMON = """
            job-name/J= output/o= error/e= input/i= chdir|workdir/D= time/t= cpus-per-task/c= ntasks/n= nodes/N= ntasks-per-node|tasks-per-node=
            mem= mem-per-cpu= mem-per-gpu= gpus/G= gpus-per-node= gpus-per-task= gres= cpus-per-gpu= ntasks-per-gpu= tmp= exclusive? overcommit/O
            partition/p= account/A= qos/q= comment= dependency/d= begin/b= hold/H nice? licenses/L= signal= export= open-mode= quiet/Q
            """;

    /** They choose among a site's machines or tune their use, and a job computes the same without them. */
    private static final String HARMLESS = """
            mail-type= mail-user= wckey= reservation= constraint/C= prefer= clusters|cluster/M= exclude/x= nodelist/w= time-min= switches= hint=
            distribution/m= cpu-freq= mem-bind= gpu-bind= gpu-freq= gres-flags= threads-per-core= ntasks-per-core= ntasks-per-socket= sockets-per-node=
            cores-per-socket= contiguous oversubscribe/s no-kill/k? verbose/v wait-all-nodes= use-min-nodes spread-job profile= acctg-freq= network=
            mcs-label= core-spec/S= thread-spec= delay-boot= propagate? priority= cpu-bind|cpu_bind= unbuffered/u extra-node-info/B= extra= power=
            cluster-constraint= reboot
            """;

    /** By option, what would be lost. */
    private static final Map<String, String> REFUSED = Map.of(
            "deadline",
            "the job could run after it",
            "uid",
            "the job would run as you",
            "gid",
            "the job would run in your group",
            "container",
            "the job would run outside it; call apptainer or podman in the script",
            "export-file",
            "the job would lack its variables",
            "bb",
            "the job would lack its burst buffer",
            "multi-prog",
            "the tasks would not get their own commands",
            "task-prolog",
            "the tasks would start without it",
            "prolog",
            "the step would start without it",
            "container-image",
            "the job would run outside it; call apptainer or podman in the script");

    private static final Map<String, String> FROM_ENVIRONMENT = Map.of(
            "SBATCH_JOB_NAME",
            "job-name",
            "SBATCH_PARTITION",
            "partition",
            "SBATCH_ACCOUNT",
            "account",
            "SBATCH_QOS",
            "qos",
            "SBATCH_TIMELIMIT",
            "time",
            "SBATCH_EXPORT",
            "export",
            "SBATCH_OUTPUT",
            "output",
            "SBATCH_ERROR",
            "error",
            "SBATCH_MEM_PER_NODE",
            "mem",
            "SBATCH_GRES",
            "gres");

    private SbatchOptions() {}

    static Getopt ofSbatch() {
        return with(
                "array/a= wrap= wait/W parsable requeue no-requeue kill-on-invalid-dep= mincpus= get-user-env? ignore-pbs test-only");
    }

    static Getopt ofSrun() {
        return with("label/l pty overlap exact kill-on-bad-exit/K? wait/W= mpi= preserve-env/E");
    }

    /** Slurm's order: the command line, then these variables, then the script. */
    static Getopt fromEnvironment(Map<String, String> environment) {
        Getopt options = ofSbatch();
        FROM_ENVIRONMENT.forEach((variable, option) ->
                Optional.ofNullable(environment.get(variable)).ifPresent(value -> options.set(option, value)));
        return options;
    }

    static boolean isImplemented(String option) {
        return !REFUSED.containsKey(option);
    }

    static void refuseWhatWouldBeLost(Getopt options) {
        options.given().stream().filter(REFUSED::containsKey).findFirst().ifPresent(name -> {
            throw new InputException("--" + name + " is not implemented, and without it " + REFUSED.get(name));
        });
        if (options.parsed("nodes", range -> SlurmValues.count(range.replaceFirst("-.*", "")))
                        .orElse(1)
                > 1) {
            throw new InputException("--nodes=" + options.value("nodes").orElseThrow()
                    + ": the pool is one machine, so a job cannot have several nodes");
        }
        if (options.value("mpi").filter(kind -> !kind.equals("none")).isPresent()
                && options.parsed("ntasks", SlurmValues::count).orElse(2) > 1) {
            throw new InputException(
                    "--mpi is not implemented, so the tasks would not find each other; start them with mpirun");
        }
    }

    private static Getopt with(String own) {
        return new Getopt(COMMON
                + HARMLESS
                + own
                + REFUSED.keySet().stream()
                        .map(name -> " " + name + (name.equals("multi-prog") ? "" : "="))
                        .collect(Collectors.joining()));
    }
}
