package dev.dunlin.pool.flock.protocol;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import dev.dunlin.pool.jobs.JobSpec;
import dev.dunlin.pool.jobs.Lease;
import dev.dunlin.pool.jobs.SubmissionChecks;
import dev.dunlin.runtime.backend.Outcome;
import dev.dunlin.runtime.input.InputException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One message between a borrower and a lender. Each checks itself as it is made, since the other side may send anything.
 * Any may be lost with its connection; the next begins with a {@link Hello}, and both sides then repeat what is missing.
 */
@JsonTypeInfo(use = JsonTypeInfo.Id.SIMPLE_NAME, include = JsonTypeInfo.As.WRAPPER_OBJECT)
@JsonSubTypes({
    @JsonSubTypes.Type(Message.Hello.class),
    @JsonSubTypes.Type(Message.Tick.class),
    @JsonSubTypes.Type(Message.Renew.class),
    @JsonSubTypes.Type(Message.Ask.class),
    @JsonSubTypes.Type(Message.Answers.class),
    @JsonSubTypes.Type(Message.Room.class),
    @JsonSubTypes.Type(Message.Grant.class),
    @JsonSubTypes.Type(Message.Report.class),
    @JsonSubTypes.Type(Message.Cancel.class),
    @JsonSubTypes.Type(Message.Forget.class)
})
public sealed interface Message {
    int MOST_WANTS = 256;
    int MOST_LOANS = 1_000;

    /** The lender's first: its clock, and every lease that it has not been told to forget. */
    record Hello(long clock, List<Report> leases) implements Message {
        public Hello {
            leases = List.copyOf(leases);
        }
    }

    /** The lender's clock, once a second. */
    record Tick(long clock) implements Message {}

    /**
     * All the borrower's leases last until this time on the lender's clock. It is counted from a tick, which came
     * before the borrower began to count, so no delay can make a guest outlast what the borrower allows for.
     */
    record Renew(long until) implements Message {}

    /** Whether the lender could start these, taken together and in this order. Like jobs may come in several wants. */
    record Ask(List<Want> wants) implements Message {
        public Ask {
            wants = List.copyOf(wants);
            require(wants.size() <= MOST_WANTS, "too many wants");
        }
    }

    /** One for each want. */
    record Answers(List<Answer> answers) implements Message {
        public Answers {
            answers = List.copyOf(answers);
        }
    }

    /** Something has changed, so it is worth asking again. */
    record Room() implements Message {}

    /** Leases to run jobs at once or not at all. */
    record Grant(List<Loan> loans, boolean gang, boolean mayEvict) implements Message {
        public Grant {
            loans = List.copyOf(loans);
            require(!loans.isEmpty() && loans.size() <= MOST_LOANS, "too many loans, or none");
        }
    }

    /** How far a lease has come. One that has ended without an outcome was declined, and has not run. */
    record Report(String lease, Lease.Phase phase, @Nullable Outcome outcome) implements Message {
        public Report {
            require(
                    lease != null
                            && phase != null
                            && (outcome == null || (outcome.cause() != null && outcome.detail() != null)),
                    "a report lacks a part");
        }
    }

    /** Stop this guest. */
    record Cancel(String lease, long graceMillis) implements Message {}

    /** The borrower has its result, or has no use for it. */
    record Forget(String lease) implements Message {}

    /** A job as another pool gets it. */
    record Loan(Lease lease, JobSpec spec) {
        public Loan {
            require(
                    lease != null
                            && lease.id() != null
                            && lease.id().matches("[0-9a-f]{1,32}")
                            && lease.job() != null
                            && lease.owner() != null
                            && lease.owner().length() <= 256,
                    "a lease lacks a part");
            SubmissionChecks.check(spec);
        }
    }

    /**
     * So many jobs like one.
     *
     * @param timed whether to say when they would start, which takes longer
     */
    record Want(Loan sample, int count, boolean gang, boolean timed) {
        public Want {
            require(sample != null && count > 0 && count <= MOST_LOANS, "a want lacks a part");
        }
    }

    /**
     * What a lender could do for one want.
     *
     * @param free how many would start now in free room
     * @param evicting how many more would if it evicted other work
     * @param rank the job's own, of that pool's machine
     * @param never whether they could not start there even if nothing else ran
     * @param because why the rest would wait, or empty
     * @param startsInMillis of the first that would wait, if that is known
     */
    record Answer(
            int free,
            int evicting,
            double rank,
            boolean never,
            String because,
            @Nullable Long startsInMillis) {
        public Answer {
            require(
                    free >= 0
                            && evicting >= 0
                            && because != null
                            && because.length() <= 2_000
                            && (startsInMillis == null || (startsInMillis >= 0 && startsInMillis < 1L << 45)),
                    "an answer is out of range");
        }

        public static Answer never(String because) {
            return new Answer(0, 0, 0, true, because.substring(0, Math.min(because.length(), 2_000)), null);
        }
    }

    private static void require(boolean holds, String message) {
        if (!holds) {
            throw new InputException(message);
        }
    }
}
