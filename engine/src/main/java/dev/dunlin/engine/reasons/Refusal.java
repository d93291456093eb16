package dev.dunlin.engine.reasons;

import dev.dunlin.engine.cluster.Amounts;
import dev.dunlin.engine.cluster.Resources;
import dev.dunlin.engine.constraints.Constraint;
import dev.dunlin.engine.constraints.Constraint.Affinity;
import dev.dunlin.engine.constraints.Constraint.AntiAffinity;
import dev.dunlin.engine.constraints.Constraint.Blocked;
import dev.dunlin.engine.constraints.Constraint.Exclusive;
import dev.dunlin.engine.constraints.Constraint.HostPort;
import dev.dunlin.engine.constraints.Constraint.OnNodes;
import dev.dunlin.engine.constraints.Constraint.Spread;
import dev.dunlin.engine.constraints.Constraint.VolumeClaim;
import dev.dunlin.engine.constraints.Constraint.VolumeTopology;
import dev.dunlin.engine.constraints.NodeSelector;
import dev.dunlin.engine.constraints.Taint;

/** One rule and the number of nodes that it removes. Each node counts under the first rule that refuses it. */
public sealed interface Refusal {
    int nodes();

    /** A clause such as "3 nodes are cordoned". */
    String message();

    /** The task does not tolerate the nodes' taint. */
    record Tainted(Taint taint, int nodes) implements Refusal {
        @Override
        public String message() {
            return taint.equals(Taint.CORDON)
                    ? subject(nodes, "is", "are") + " cordoned"
                    : subject(nodes, "has", "have") + " the taint " + taint;
        }
    }

    /** One of the task's own constraints does not hold on the nodes. */
    record Unmet(Constraint constraint, int nodes) implements Refusal {
        @Override
        public String message() {
            NodeSelector needed = constraint instanceof OnNodes on
                    ? on.nodes()
                    : constraint instanceof VolumeTopology volume ? volume.nodes() : NodeSelector.NO_NODE;
            // A host states what else a node has as labels in angle brackets, such as <CSI driver NAME>.
            String text = needed.anyOf().size() == 1 ? needed.toString() : "";
            if (text.startsWith("<") && text.indexOf('>') == text.length() - 1) {
                return subject(nodes, "lacks", "lack") + " the " + text.substring(1, text.length() - 1);
            }
            if (constraint instanceof OnNodes rule) {
                return subject(nodes, "does", "do") + " not match " + rule.nodes();
            }
            if (constraint instanceof Constraint.Satisfying rule) {
                return subject(nodes, "does", "do") + " not meet " + rule.formula();
            }
            if (constraint instanceof VolumeTopology rule) {
                return subject(nodes, "cannot", "cannot") + " reach the volume " + rule.volume() + " (" + rule.nodes()
                        + ")";
            }
            if (constraint instanceof Constraint.Approved rule) {
                return subject(nodes, "is", "are") + " " + rule.otherwise();
            }
            if (constraint instanceof AntiAffinity rule) {
                return subject(nodes, "shares", "share") + " a " + rule.topologyKey()
                        + " with a task that it must avoid (" + rule.tasks() + ")";
            }
            if (constraint instanceof Affinity rule) {
                return subject(nodes, "shares", "share") + " no " + String.join(" and ", rule.topologyKeys())
                        + " with a task that it must be near (" + rule.tasks() + ")";
            }
            if (constraint instanceof Spread rule) {
                return subject(nodes, "would", "would") + " skew its spread over " + rule.topologyKey()
                        + " by more than " + rule.maxSkew();
            }
            if (constraint instanceof HostPort rule) {
                return subject(nodes, "has", "have") + " host port " + rule.port() + "/" + rule.protocol() + " in use";
            }
            if (constraint instanceof Exclusive rule) {
                return subject(nodes, "is", "are") + " ruled out while another task holds " + rule.name();
            }
            if (constraint instanceof VolumeClaim rule) {
                return subject(nodes, "has", "have") + " no volume for the claim " + rule.claim();
            }
            return ((Blocked) constraint).message();
        }
    }

    /** The nodes lack the label over which the task is to be spread. */
    record NoSpreadLabel(Spread spread, int nodes) implements Refusal {
        @Override
        public String message() {
            return subject(nodes, "lacks", "lack") + " the label " + spread.topologyKey()
                    + ", over which it must be spread";
        }
    }

    /** The nodes lack devices for the task. The words follow "has". */
    record NoDevice(String lack, int nodes) implements Refusal {
        @Override
        public String message() {
            return subject(nodes, "has", "have") + " " + lack;
        }
    }

    /** A task that runs in the nodes' domain must be kept apart from this one. */
    record Repelled(int nodes) implements Refusal {
        @Override
        public String message() {
            return subject(nodes, "is", "are") + " ruled out by a running task's anti-affinity";
        }
    }

    /** The nodes have stopped answering. */
    record Silent(int nodes) implements Refusal {
        @Override
        public String message() {
            return subject(nodes, "has", "have") + " stopped answering";
        }
    }

    /** The nodes' partitions are kept for the tasks that name them. */
    record OtherPartition(int nodes) implements Refusal {
        @Override
        public String message() {
            return subject(nodes, "is", "are") + " in an exclusive partition that it does not select";
        }
    }

    /** The nodes lack the label that makes the domains of the task's gang. */
    record NoGangLabel(String topologyKey, int nodes) implements Refusal {
        @Override
        public String message() {
            return subject(nodes, "lacks", "lack") + " the label " + topologyKey + ", which its gang must share";
        }
    }

    /** The nodes are outside the domain of the task's gang, role or slice. */
    record OutsideGang(String topologyKey, int nodes) implements Refusal {
        @Override
        public String message() {
            return subject(nodes, "is", "are") + " outside the " + topologyKey + " that it must keep to";
        }
    }

    /** The task's queue is at its limit in the nodes' partitions. */
    record PartitionLimit(int nodes) implements Refusal {
        @Override
        public String message() {
            return subject(nodes, "is", "are") + " in a partition where its queue is at its limit";
        }
    }

    /** The task would delay one that has a reservation on the nodes. */
    record RoomHeld(int nodes) implements Refusal {
        @Override
        public String message() {
            return subject(nodes, "has", "have") + " room, but it is held for another job";
        }
    }

    /** Another scheduler means to put a task of the same or a higher priority on the nodes. */
    record Nominated(int nodes) implements Refusal {
        @Override
        public String message() {
            return subject(nodes, "has", "have")
                    + " room, but it is held for a task that another scheduler has nominated";
        }
    }

    /** The nodes' measured load is at or above the policy's level, which is a percentage. */
    record Hot(int level, int nodes) implements Refusal {
        @Override
        public String message() {
            return subject(nodes, "has", "have") + " room, but a measured load of " + level + "% or more";
        }
    }

    /** A plug-in refuses the nodes, in these words. */
    record ByPlugin(String plugin, String words, int nodes) implements Refusal {
        @Override
        public String message() {
            return subject(nodes, "is", "are") + " refused by the plug-in " + plugin
                    + (words.isBlank() ? "" : ": " + words);
        }
    }

    /** The nodes have too little of a resource free. */
    record Full(String resource, long needed, long mostFree, int nodes) implements Refusal {
        @Override
        public String message() {
            return subject(nodes, "has", "have") + " too little " + Resources.sharedBy(resource)
                    + (Resources.isShare(resource) ? " free on one device (needs " : " free (needs ")
                    + Amounts.formatBeside(resource, needed, mostFree)
                    + (mostFree == 0 ? ", none" : ", at most " + Amounts.formatBeside(resource, mostFree, needed))
                    + " is free)";
        }
    }

    /** The nodes would have too little of a resource even if they were empty. */
    record TooSmall(String resource, long needed, long largest, int nodes) implements Refusal {
        @Override
        public String message() {
            return subject(nodes, "has", "have") + " too little " + resource + " in all (needs "
                    + Amounts.formatBeside(resource, needed, largest) + ", the largest has "
                    + Amounts.formatBeside(resource, largest, needed) + ")";
        }
    }

    private static String subject(int nodes, String singular, String plural) {
        return nodes == 1 ? "1 node " + singular : nodes + " nodes " + plural;
    }
}
