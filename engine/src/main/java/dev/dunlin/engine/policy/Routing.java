package dev.dunlin.engine.policy;

import java.util.List;

/**
 * How a job finds its queue: the one that it names, or else that of the first rule that matches its owner, or else one
 * named for its namespace or user.
 *
 * @param createsQueues whether a queue that no rule gives and that the policy does not list is made on demand
 */
public record Routing(List<Rule> rules, boolean createsQueues) {
    public static final Routing DEFAULT = new Routing(List.of(), true);

    /**
     * Sends some owners' jobs to a queue, which is made on demand.
     *
     * @param queue a path in which {@code {user}}, {@code {group}} and {@code {namespace}} stand for the owner's; the
     *     rule does not match an owner that lacks one of those used
     */
    public record Rule(Owners owners, String queue) {}

    public Routing {
        rules = List.copyOf(rules);
    }
}
