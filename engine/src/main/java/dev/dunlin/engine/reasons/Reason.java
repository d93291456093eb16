package dev.dunlin.engine.reasons;

import dev.dunlin.engine.cluster.Amounts;
import dev.dunlin.engine.constraints.Constraint.Blocked;
import java.util.ArrayList;
import java.util.List;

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

    /** The message in parts, for a line each. */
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

    /** Selectors, volume topology, taints or cordons rule out every node that is large enough. */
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
                case GATED -> "Gated";
                case VOLUME_NOT_READY -> "VolumeNotReady";
                case MISSING_DEPENDENCY -> "MissingDependency";
            };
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
