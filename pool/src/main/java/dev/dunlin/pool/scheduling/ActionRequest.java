package dev.dunlin.pool.scheduling;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.dunlin.pool.jobs.JobEdit;
import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.runtime.backend.BackendCommand;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The jobs that an action is for, and what it needs besides. With only a constraint, they are chosen from all that the
 * caller may change.
 *
 * @param all in place of ids, every job of the caller's
 * @param user only this one's jobs
 * @param constraint only the jobs for which this expression is true
 * @param queue for a move
 * @param edit for an edit or a retry
 */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record ActionRequest(
        @Nullable List<JobId> ids,
        boolean all,
        @Nullable String user,
        @Nullable String constraint,
        @Nullable String queue,
        @Nullable JobEdit edit,
        @Nullable Integer signal,
        BackendCommand.@Nullable Recipients recipients) {
    /**
     * A request that only chooses jobs.
     *
     * @param ids null for all of the caller's, unless there is a user or a constraint
     */
    public static ActionRequest of(@Nullable List<JobId> ids, @Nullable String user, @Nullable String constraint) {
        return new ActionRequest(
                ids, ids == null && user == null && constraint == null, user, constraint, null, null, null, null);
    }

    public static ActionRequest of(@Nullable List<JobId> ids) {
        return of(ids, null, null);
    }

    public ActionRequest toQueue(String other) {
        return new ActionRequest(ids, all, user, constraint, other, edit, signal, recipients);
    }

    public ActionRequest with(JobEdit changes) {
        return new ActionRequest(ids, all, user, constraint, queue, changes, signal, recipients);
    }

    public ActionRequest sending(int number, BackendCommand.Recipients processes) {
        return new ActionRequest(ids, all, user, constraint, queue, edit, number, processes);
    }
}
