package dev.dunlin.pool.scheduling;

import dev.dunlin.console.host.Viewer;
import dev.dunlin.pool.jobs.PoolException;
import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.runtime.policy.PoolPolicy;

/** Who is asking. The administrator is whoever can read the pool's home. */
public record Caller(String user, boolean administrator) {
    public static Caller of(Viewer viewer) {
        return new Caller(viewer.user(), viewer.administrator());
    }

    /** Whether the caller may read the commands, paths and attributes of this owner's jobs. */
    public boolean seesCommandsOf(String owner, PoolPolicy policy) {
        return administrator || owner.equals(user) || policy.showCommands();
    }

    public void requireOwnerOf(PoolJob job) {
        if (!administrator && !job.submission().owner().equals(user)) {
            throw new PoolException(
                    PoolException.Kind.FORBIDDEN,
                    "job " + job.id() + " belongs to " + job.submission().owner());
        }
    }
}
