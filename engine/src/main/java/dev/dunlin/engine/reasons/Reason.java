package dev.dunlin.engine.reasons;

import dev.dunlin.engine.cluster.Amounts;
import dev.dunlin.engine.cluster.Placement;
import dev.dunlin.engine.cluster.Reservation;
import dev.dunlin.engine.cluster.Resources;
import dev.dunlin.engine.constraints.Constraint.Blocked;
import dev.dunlin.engine.text.Phrases;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Why a task waits. */
public sealed interface Reason {
    /** A stable name for programs, such as {@code NeverFits}. */
    default String code() {
        return getClass().getSimpleName();
    }

    /** A sentence for people, with the amounts. */
    String message();

    /** The rules that remove nodes. Where there are any, their counts add up to the number of nodes. */
    default List<Refusal> refusals() {
        return List.of();
    }

    /** The message split into clauses, to be shown one to a line. */
    default List<String> clauses() {
        return refusals().size() > 1 ? clausesOf(refusals()) : List.of(message());
    }

    /** The cluster is empty. */
    record NoNodes() implements Reason {
        @Override
        public String message() {
            return "there are no nodes";
        }
    }

    /** No node that the task selects would hold it, even if it were empty. */
    record NeverFits(List<Refusal> refusals) implements Reason {
        public NeverFits {
            refusals = List.copyOf(refusals);
        }

        @Override
        public String message() {
            if (refusals.size() == 1 && refusals.get(0) instanceof Refusal.TooSmall small) {
                String needs = "needs " + Amounts.formatBeside(small.resource(), small.needed(), small.largest())
                        + " of " + small.resource();
                return small.largest() == 0
                        ? needs + "; no node has any"
                        : needs + "; the largest node has "
                                + Amounts.formatBeside(small.resource(), small.largest(), small.needed());
            }
            return join(refusals);
        }
    }

    /** Selectors, volume topology, taints, cordons or partitions rule out every node that is large enough. */
    record NoMatchingNode(List<Refusal> refusals) implements Reason {
        public NoMatchingNode {
            refusals = List.copyOf(refusals);
        }

        @Override
        public String message() {
            return join(refusals);
        }
    }

    /** Some node would do, but none has enough free now. */
    record NoRoom(List<Refusal> refusals) implements Reason {
        public NoRoom {
            refusals = List.copyOf(refusals);
        }

        @Override
        public String message() {
            return join(refusals);
        }
    }

    /**
     * It could start on a node where room is reserved for another task.
     *
     * @param holder one such task
     * @param start when that is to start, or null if that is not known
     */
    record RoomHeld(
            List<Refusal> refusals, String holder, @Nullable Instant start) implements Reason {
        public RoomHeld {
            refusals = List.copyOf(refusals);
        }

        @Override
        public String message() {
            return join(refusals) + " (" + holder + (start == null ? "" : ", from " + Phrases.time(start)) + ")";
        }

        @Override
        public List<String> clauses() {
            return List.of(message());
        }
    }

    /** Some node has room, but affinity, spread, a port or a volume claim rules it out. */
    record Conflict(List<Refusal> refusals) implements Reason {
        public Conflict {
            refusals = List.copyOf(refusals);
        }

        @Override
        public String message() {
            return join(refusals);
        }
    }

    /** The host holds the task back. */
    record Held(Blocked.Cause cause, @Override String message) implements Reason {
        @Override
        public String code() {
            return switch (cause) {
                case UNSUPPORTED -> "Unsupported";
                case INVALID -> "Invalid";
                case GATED -> "Gated";
                case VOLUME_NOT_READY -> "VolumeNotReady";
                case MISSING_DEPENDENCY -> "MissingDependency";
                case START_FAILED -> "StartFailed";
                case UNANSWERED -> "Unanswered";
            };
        }
    }

    /** The job has no queue that will take it. */
    record Refused(Cause cause, @Override String message) implements Reason {
        /** Why no queue takes it. */
        public enum Cause {
            NO_QUEUE,
            NOT_PERMITTED,
            QUEUE_DRAINING
        }

        @Override
        public String code() {
            return switch (cause) {
                case NO_QUEUE -> "NoQueue";
                case NOT_PERMITTED -> "NotPermitted";
                case QUEUE_DRAINING -> "QueueDraining";
            };
        }
    }

    /**
     * Starting it, or the rest of its gang with it, would break a limit.
     *
     * @param queue the path of the queue that sets the limit; empty for the root
     * @param user null unless it is a limit for each user
     * @param partition null unless it is a limit for one partition
     * @param held what counts against the limit already, with the room that is reserved for waiting tasks
     */
    record OverLimit(
            Kind kind,
            String queue,
            @Nullable String user,
            @Nullable String partition,
            String resource,
            long limit,
            Resources held,
            Resources needed)
            implements Reason {
        /** The resource of a limit on running jobs. */
        public static final String JOBS = "jobs";

        /** What is limited. */
        public enum Kind {
            AMOUNT,
            DRIVERS,
            RUNNING_JOBS
        }

        @Override
        public String message() {
            String place = Phrases.queue(queue);
            String holder = (kind != Kind.DRIVERS ? "" : user == null ? "the drivers in " : "the drivers of ")
                    + (user == null ? place : queue.isEmpty() ? user : user + " in " + place);
            if (kind == Kind.RUNNING_JOBS) {
                String cap = holder + " may run " + Phrases.count(limit, "job") + " at once";
                long members = needed.get(resource);
                if (members > 1 && members > limit) {
                    return cap + "; this gang alone has " + members;
                }
                return cap + " and has " + held.get(resource)
                        + (members > 1 ? "; this gang needs " + members + " more" : "");
            }
            String where = partition == null
                    ? ""
                    : partition.isEmpty() ? " on the nodes without a partition" : " in the partition " + partition;
            // Phrases rounds bytes up, which would overstate a limit.
            String most = Amounts.isBytes(resource)
                    ? Amounts.format(resource, limit) + " of " + resource
                    : Phrases.amount(resource, limit);
            String rule = holder + " may hold " + most + where;
            return needed.get(resource) > limit || held.amounts().isEmpty()
                    ? rule + "; this alone needs " + needed.format(resource)
                    : rule + " at a time; this needs " + needed.format(resource) + " on top of the "
                            + held.format(resource) + " already taken";
        }
    }

    /** Too few of its gang's tasks are known to make the minimum. */
    record GangIncomplete(int known, int minimum, @Nullable String role) implements Reason {
        public GangIncomplete(int known, int minimum) {
            this(known, minimum, null);
        }

        @Override
        public String message() {
            return "its gang needs " + Phrases.count(minimum, "task") + (role == null ? "" : " in the role " + role)
                    + " and has " + known;
        }
    }

    /**
     * The members that its gang needs cannot all start.
     *
     * @param fitting how many of them could
     * @param topologyKey the label of which their nodes must have one value, or empty
     * @param next why one more cannot
     * @param member the one that {@code next} is about; null if the members are all alike, or if it is about a part of
     *     the expected room
     * @param expected what it needs as well for tasks that do not exist yet, or null
     * @param ownDomain if that member's role or slice keeps to a domain, words such as "each slice in one rack"
     */
    record GangBlocked(
            int fitting,
            int needed,
            String topologyKey,
            Reason next,
            @Nullable String member,
            @Nullable Resources expected,
            @Nullable String ownDomain)
            implements Reason {
        public GangBlocked(int fitting, int needed, String topologyKey, Reason next) {
            this(fitting, needed, topologyKey, next, null, null, null);
        }

        @Override
        public String message() {
            String subject =
                    member != null ? "for its member " + member + ", " : expected != null ? "for a part of that, " : "";
            return shortfall() + ": " + subject + next.message();
        }

        /** The message without the next member's reason. */
        public String shortfall() {
            if (expected != null) {
                return "its gang needs room" + (topologyKey.isEmpty() ? "" : " in one " + topologyKey) + " for "
                        + Phrases.count(needed, "task") + " and for the tasks to come (" + expected + ")";
            }
            return "its gang needs " + needed + (needed == 1 ? " more task" : " tasks to start together")
                    + (topologyKey.isEmpty() ? "" : " in one " + topologyKey)
                    + (ownDomain == null ? "" : ", with " + ownDomain + ",") + " and " + fitting + " would fit";
        }

        @Override
        public List<Refusal> refusals() {
            return next.refusals();
        }

        @Override
        public List<String> clauses() {
            return List.of(message());
        }
    }

    /**
     * The task has a reservation.
     *
     * @param lacking the resources of which the reserved nodes have too little free now, by name
     */
    record Reserved(Reservation reservation, List<String> lacking) implements Reason {
        public Reserved {
            lacking = List.copyOf(lacking);
        }

        @Override
        public String code() {
            return reservation.cause() == Reservation.Cause.PREEMPTION ? "Preempting" : "Reserved";
        }

        @Override
        public String message() {
            List<String> nodes = reservation.placements().stream()
                    .map(Placement::node)
                    .distinct()
                    .toList();
            String where = nodes.size() <= 2 ? String.join(" and ", nodes) : nodes.size() + " nodes";
            if (reservation.cause() == Reservation.Cause.PREEMPTION) {
                return "room is held on " + where + " while other tasks leave";
            }
            if (reservation.cause() == Reservation.Cause.EXPECTED) {
                return "room is held on " + where + " for the tasks that its gang expects";
            }
            if (reservation.cause() == Reservation.Cause.MOVE) {
                return "room is held on " + where + " for the replacement of a task that is being moved";
            }
            if (reservation.cause() == Reservation.Cause.REPLACEMENT) {
                return "the room that its gang's lost member had on " + where + " is held for the replacement";
            }
            String lack = lacking.isEmpty() ? "" : " for lack of free " + String.join(" and ", lacking);
            return "it does not fit yet" + lack + ", so room is reserved for it on " + where
                    + (reservation.start() == null
                            ? ", where it waits for tasks whose ends are not known"
                            : " from " + Phrases.time(reservation.start()));
        }
    }

    /** It could start, but that would delay a blocked task that is ahead of it. */
    record Behind(String task) implements Reason {
        @Override
        public String message() {
            return "it may not pass " + task + ", which is ahead of it and cannot start yet";
        }
    }

    private static String join(List<Refusal> refusals) {
        return String.join("; ", clausesOf(refusals));
    }

    /** Every node may have a taint of its own. The last rules are kept, as they refuse the nodes that come closest. */
    private static List<String> clausesOf(List<Refusal> refusals) {
        int leftOut = Math.max(0, refusals.size() - 8);
        List<String> clauses = new ArrayList<>();
        if (leftOut > 1) {
            int nodes =
                    refusals.stream().limit(leftOut).mapToInt(Refusal::nodes).sum();
            clauses.add(nodes + " nodes are ruled out by " + leftOut + " selectors, taints or other rules");
        }
        refusals.stream().skip(leftOut > 1 ? leftOut : 0).map(Refusal::message).forEach(clauses::add);
        return clauses;
    }
}
