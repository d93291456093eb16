package dev.dunlin.engine.why;

import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.reasons.Reason;
import java.util.Optional;

/**
 * What a host does with its tasks outside the engine, as far as that bears on remedies and estimates. Every method has
 * a default, so a host overrides only those in which it differs.
 */
public interface HostBehaviour {
    /** Every default: tasks are changed one by one, and wait again after an eviction. */
    HostBehaviour PLAIN = new HostBehaviour() {};

    /**
     * Whether the task can only be changed through a template that all the tasks of its job share, as in a Deployment.
     */
    default boolean hasTemplate(Task task) {
        return false;
    }

    /** Whether the task, or one that replaces it, waits again after an eviction. */
    default boolean comesBack(Task task) {
        return true;
    }

    /** The part of the task's request that the host added, which a remedy leaves out of the amount that it suggests. */
    default long overheadOf(Task task, String resource) {
        return 0;
    }

    /**
     * A clause for people that names a likely cause outside the engine, such as a quota that keeps pods from being
     * made.
     */
    default Optional<String> likelyCause(Task task, Reason reason) {
        return Optional.empty();
    }

    /** Whether a gang's minimum can be changed without submitting it again. */
    default boolean regroupsInPlace() {
        return true;
    }

    /** What its users call the node if there is only one, such as "this machine". */
    default Optional<String> onlyNode() {
        return Optional.empty();
    }

    /** What keeps a task from having the mark {@code MOVABLE}, in a few words. */
    default String whyImmovable() {
        return "not marked as movable";
    }
}
