package dev.dunlin.htcondor;

import dev.dunlin.pool.client.CommandContext;
import dev.dunlin.pool.client.FrontEnd;
import dev.dunlin.pool.scheduling.Action;
import dev.dunlin.runtime.input.InputException;
import java.util.List;

/** HTCondor's commands. */
public final class HtCondor implements FrontEnd {
    @Override
    public String name() {
        return "htcondor";
    }

    @Override
    public List<String> commands() {
        return List.of(
                "condor_submit",
                "condor_submit_dag",
                "condor_q",
                "condor_rm",
                "condor_hold",
                "condor_release",
                "condor_history",
                "condor_status",
                "condor_wait");
    }

    @Override
    public int run(String command, List<String> arguments, CommandContext context) {
        Flags flags = new Flags(arguments);
        if (flags.takes("help", 2)) {
            context.out()
                    .println(
                            command
                                    + " is Dunlin's, and uses its pool. Dunlin's manual lists its flags under \"HTCondor's commands\".");
            return 0;
        }
        return switch (command) {
            case "condor_submit" -> CondorSubmit.file(flags, context);
            case "condor_submit_dag" -> CondorSubmit.workflow(flags, context);
            case "condor_q" -> new CondorQueue(context).list(flags);
            case "condor_history" -> new CondorQueue(context).history(flags);
            case "condor_rm" -> new CondorAction(Action.REMOVE, "marked for removal", context).run(flags);
            case "condor_hold" -> new CondorAction(Action.HOLD, "held", context).run(flags);
            case "condor_release" -> new CondorAction(Action.RELEASE, "released", context).run(flags);
            case "condor_status" -> CondorStatus.run(flags, context);
            case "condor_wait" -> CondorWait.run(flags, context);
            default -> throw new InputException("Dunlin has no " + command);
        };
    }

    @Override
    public String refusal(String command, String cause) {
        return "ERROR: " + cause;
    }
}
