package dev.dunlin.htcondor;

import dev.dunlin.pool.api.JobView;
import dev.dunlin.pool.api.PoolAccess;
import dev.dunlin.pool.client.CommandContext;
import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.scheduling.Action;
import dev.dunlin.pool.scheduling.ActionRequest;
import dev.dunlin.runtime.input.InputException;
import java.util.List;
import java.util.Locale;

/** {@code condor_rm}, {@code condor_hold} and {@code condor_release}. */
final class CondorAction {
    private final Action action;
    private final String done;
    private final CommandContext context;
    private boolean forced;
    private int status;

    /** @param done such as "held" */
    CondorAction(Action action, String done, CommandContext context) {
        this.action = action;
        this.done = done;
        this.context = context;
    }

    int run(Flags flags) {
        JobChoice choice = new JobChoice();
        boolean all = false;
        while (flags.hasMore()) {
            if (flags.takes("all", 1)) {
                all = true;
            } else if (action == Action.REMOVE && flags.takes("forcex", 1)) {
                forced = true;
            } else {
                choice.take(flags);
            }
        }
        if (!all && choice.isEmpty()) {
            throw new InputException("name jobs, clusters or users, or give -constraint or -all");
        }
        PoolAccess pool = context.server();
        choice.ids.forEach(id -> act(id, pool));
        choice.owners.forEach(
                owner -> act(ActionRequest.of(null, owner, null), "jobs of user \"" + owner + "\"", pool));
        choice.constraints.forEach(
                test -> act(ActionRequest.of(null, null, test), "jobs matching constraint (" + test + ")", pool));
        if (all) {
            pool.act(action, ActionRequest.of(null, null, "true"));
            context.out().println("All jobs have been " + done);
        }
        return status;
    }

    private void act(JobId id, PoolAccess pool) {
        boolean isKnown = pool.knows(id);
        boolean changed =
                isKnown && !pool.act(action, ActionRequest.of(List.of(id))).isEmpty();
        JobChoice one = new JobChoice();
        one.ids.add(id);
        List<JobView> jobs = changed
                ? List.of()
                : one.find(pool, false, true, 0).stream()
                        .filter(JobChoice::isQueued)
                        .toList();
        // A job that has ended but is left in the queue has nothing more to lose.
        if (changed || (action == Action.REMOVE && (!jobs.isEmpty() || (forced && isKnown)))) {
            context.out()
                    .println(
                            id.index() == JobId.WHOLE
                                    ? "All jobs in cluster " + id + " have been " + done
                                    : "Job " + id + " " + done);
        } else if (id.index() == JobId.WHOLE) {
            refuse("Couldn't find/" + verb() + " all jobs in cluster " + id);
        } else {
            refuse("Job " + id
                    + (jobs.isEmpty()
                            ? " not found"
                            : action == Action.HOLD ? " already held" : " not held to be released"));
        }
    }

    private void act(ActionRequest request, String which, PoolAccess pool) {
        if (pool.act(action, request).isEmpty()) {
            refuse("Couldn't find/" + verb() + " all " + which);
        } else {
            context.out().println("All " + which + " have been " + done);
        }
    }

    private String verb() {
        return action.name().toLowerCase(Locale.ROOT);
    }

    private void refuse(String line) {
        context.warn(line);
        status = 1;
    }
}
