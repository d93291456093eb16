package dev.dunlin.pool.flock.lend;

import dev.dunlin.console.host.PeerView;
import dev.dunlin.pool.flock.protocol.Link;
import dev.dunlin.pool.flock.protocol.Message;
import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.jobs.JobSpec;
import dev.dunlin.pool.jobs.JobState;
import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.pool.jobs.Status;
import dev.dunlin.pool.jobs.SubmissionInfo;
import dev.dunlin.pool.jobs.SweepCaps;
import dev.dunlin.pool.machine.Users;
import dev.dunlin.pool.store.Peers;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A pool that sends jobs here, as the loop knows it. */
final class Borrower {
    final String name;

    /** Its guests by lease, until they are forgotten. */
    final Map<String, PoolJob> guests = new LinkedHashMap<>();

    /** The leases that are to be forgotten as soon as they have ended, or are being cleared away. */
    final Set<String> unwanted = new HashSet<>();

    /** Its guests' queue. The thread that answers its asks reads it too. */
    volatile String queue = "";

    @Nullable
    Link link;

    long until;
    long nextTick;
    boolean isAsking;

    /** Whether it has been told that something would have to wait. */
    boolean wantsRoom;

    /** Whether room has come free since then, and when it may next be told so. */
    boolean hasNews;

    long quietUntil;

    Borrower(String name) {
        this.name = name;
    }

    PeerView viewOf(Peers.Borrower stored) {
        Instant invited = stored.invitedUntil();
        String state = invited != null
                ? invited.isAfter(Instant.now()) ? "invited" : "expired"
                : link != null ? PeerView.CONNECTED : PeerView.AWAY;
        return new PeerView(
                stored.name(),
                PeerView.BORROWER,
                state,
                (int) guests.values().stream()
                        .filter(guest -> !guest.state().isFinal())
                        .count(),
                null,
                stored.queue(),
                null);
    }

    /** The record that a loan has here. */
    PoolJob guestOf(Message.Loan loan, JobSpec spec, SubmissionInfo info, int index) {
        return new PoolJob(
                new JobId(info.number(), index),
                info,
                spec,
                new Status(
                        JobState.WAITING,
                        new Status.Route(queue, ""),
                        "",
                        0,
                        null,
                        null,
                        loan.lease().heldFor(name),
                        Status.Past.NONE));
    }

    SubmissionInfo submissionInfo(Users users, int gangSize) {
        return new SubmissionInfo(
                0,
                Users.ownerFor(name),
                users.guestAccount(),
                Instant.now().truncatedTo(ChronoUnit.MILLIS),
                List.of(),
                gangSize,
                "",
                SweepCaps.NONE,
                false,
                null);
    }
}
