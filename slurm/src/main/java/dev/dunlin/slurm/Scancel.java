package dev.dunlin.slurm;

import dev.dunlin.pool.client.CommandContext;
import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.jobs.SignalNames;
import dev.dunlin.pool.scheduling.Action;
import dev.dunlin.pool.scheduling.ActionRequest;
import dev.dunlin.runtime.backend.BackendCommand;
import dev.dunlin.runtime.input.InputException;
import java.util.List;
import java.util.stream.Stream;

/** {@code scancel}. */
final class Scancel {
    private Scancel() {}

    static int run(List<String> arguments, CommandContext context) {
        Getopt options = new Getopt("""
                name|jobname/n= user/u= me states|state/t= partition/p= account/A= signal/s= batch/b full/f quiet/Q verbose/v clusters|cluster/M=""").read(arguments, false);
        if (options.operands.isEmpty()
                && Stream.of("name", "user", "me", "states", "partition", "account")
                        .noneMatch(options::has)) {
            throw new InputException("No job identification provided");
        }
        if (SlurmJobs.split(options.operands).stream().anyMatch(id -> id.contains("."))) {
            throw new InputException("a single step cannot be cancelled in Dunlin; name its job");
        }
        SlurmJobs pool = new SlurmJobs(context.records(), false);
        // Without ids, another user's jobs are meant only if that user is named.
        List<JobId> ids = (options.operands.isEmpty() ? pool.queued() : pool.named(pool.resolve(options.operands)))
                .stream()
                        .filter(job -> !options.operands.isEmpty()
                                || options.has("user")
                                || job.view().owner().equals(context.user()))
                        .filter(SlurmJobs.filterOf(options, context.user()))
                        .filter(job -> !job.view().state().isFinal())
                        .map(job -> job.view().id())
                        .toList();
        int signal = options.parsed("signal", SignalNames::parse).orElse(0);
        boolean cancels = signal == 0 || (signal == SignalNames.parse("KILL") && !options.has("batch"));
        BackendCommand.Recipients recipients = options.has("full")
                ? BackendCommand.Recipients.ALL
                : options.has("batch") ? BackendCommand.Recipients.FIRST : BackendCommand.Recipients.STEPS;
        if (!ids.isEmpty()) {
            context.server()
                    .act(
                            cancels ? Action.REMOVE : Action.SIGNAL,
                            cancels
                                    ? ActionRequest.of(ids)
                                    : ActionRequest.of(ids).sending(signal, recipients));
        }
        return 0;
    }
}
