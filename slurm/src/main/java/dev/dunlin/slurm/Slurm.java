package dev.dunlin.slurm;

import dev.dunlin.pool.api.PoolAccess;
import dev.dunlin.pool.client.CommandContext;
import dev.dunlin.pool.client.FrontEnd;
import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.submit.BatchScripts;
import dev.dunlin.pool.submit.ParsedJobs;
import dev.dunlin.runtime.input.InputException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.LongFunction;

/** Slurm's commands, and its batch scripts. */
public final class Slurm implements FrontEnd {
    /** The release whose behaviour is followed. Some tools choose their options by it. */
    static final String VERSION = "22.05.8";

    /** The pool is one partition. A job may name any other, and is shown in that. */
    static final String PARTITION = "main";

    /** Gives a script's jobs for a submission's number. Empty if the file has no #SBATCH line and is not named as such a script. */
    public static Optional<LongFunction<ParsedJobs>> readScript(
            String file, List<String> arguments, CommandContext context) {
        Path path = context.submitter().directory().resolve(file);
        boolean isOne = file.matches("(?is).*\\.(sbatch|slurm)")
                || BatchScripts.complaintAbout(file, path)
                        .filter(why -> why.contains("#SBATCH"))
                        .isPresent();
        return isOne ? Optional.of(Sbatch.jobsOf(file, arguments, context)) : Optional.empty();
    }

    /** The job that is an array's task, such as 12_3. */
    public static JobId taskOf(String id, PoolAccess pool) {
        return new SlurmJobs(pool, false)
                .resolve(id).stream()
                        .findFirst()
                        .orElseThrow(() -> new InputException("no job array has the task " + id));
    }

    @Override
    public String name() {
        return "slurm";
    }

    @Override
    public List<String> commands() {
        return List.of("sbatch", "squeue", "scancel", "sacct", "sinfo", "scontrol", "srun", "sacctmgr");
    }

    @Override
    public int run(String command, List<String> arguments, CommandContext context) {
        if (arguments.size() == 1 && arguments.get(0).matches("-V|--version|--help|--usage")) {
            String text = arguments.get(0).matches("-V|--version")
                    ? "slurm " + VERSION
                    : command
                            + " is Dunlin's, and uses its pool. Dunlin's manual lists its options under \"Slurm's commands\".";
            context.out().println(text);
            return 0;
        }
        return switch (command) {
            case "sbatch" -> Sbatch.run(arguments, context);
            case "squeue" -> Squeue.run(arguments, context);
            case "scancel" -> Scancel.run(arguments, context);
            case "sacct" -> Sacct.run(arguments, context);
            case "sinfo" -> Sinfo.run(arguments, context);
            case "scontrol" -> Scontrol.run(arguments, context);
            case "srun" -> Srun.run(arguments, context);
            case "sacctmgr" -> Sacct.listAccounts(arguments, context);
            default -> throw new InputException("Dunlin has no " + command);
        };
    }

    @Override
    public String refusal(String command, String cause) {
        return command + ": error: " + cause;
    }

    @Override
    public String script(String command, String call) {
        return command.equals("srun") ? StepScript.calling(call) : FrontEnd.super.script(command, call);
    }
}
