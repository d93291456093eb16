package dev.dunlin.engine.why;

import dev.dunlin.engine.cluster.Resources;
import dev.dunlin.engine.constraints.Taint;
import dev.dunlin.engine.reasons.Reason;
import dev.dunlin.engine.text.Phrases;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/**
 * The words that a host's users know, and the changes that they can make. {@link #PLAIN} suits a host with no terms of
 * its own.
 *
 * @param noun their word for a task, such as "pod"; its plural adds an s
 * @param ungate the verb for letting a gated task go, such as "release"; a remedy puts the task's id after it
 * @param offers the kinds of remedy that may be suggested
 * @param conditionPrefixes the key prefixes of the taints that report a node's health; a remedy clears such a taint,
 *     and never tolerates it
 * @param fixedResources the resources of which a task cannot ask for less
 * @param increments by resource, the step that a suggested request must be a multiple of
 * @param behaviour what the host does with its tasks outside the engine
 */
public record HostVocabulary(
        String noun,
        String ungate,
        Set<Remedy.Kind> offers,
        Set<String> conditionPrefixes,
        Set<String> fixedResources,
        Resources increments,
        HostBehaviour behaviour) {
    /** Says "task", and allows every kind of remedy. */
    public static final HostVocabulary PLAIN = new HostVocabulary(
            "task",
            "lift the gate of",
            EnumSet.allOf(Remedy.Kind.class),
            Set.of(),
            Set.of(),
            Resources.NONE,
            HostBehaviour.PLAIN);

    /** The word is only taken after these, so that a queue or a label that is named "task" keeps its name. */
    private static final String TASK = "(?<=(?:\\d|\\ba|more|other|running|the|waits for) )task(?=s?(?:[ ',;:]|$))";

    public HostVocabulary {
        offers = Set.copyOf(offers);
        conditionPrefixes = Set.copyOf(conditionPrefixes);
        fixedResources = Set.copyOf(fixedResources);
    }

    /** The same with another word for a task. */
    public HostVocabulary withNoun(String other) {
        return new HostVocabulary(other, ungate, offers, conditionPrefixes, fixedResources, increments, behaviour);
    }

    /** Such as "1 pod" or "3 pods". */
    public String count(long tasks) {
        return Phrases.count(tasks, noun);
    }

    /** A reason's message in the host's words. Why a task is held may be a user's own text, and stays as it is. */
    public String messageOf(Reason reason) {
        return reason instanceof Reason.Held ? reason.message() : reword(reason.message());
    }

    /** A reason's clauses, worded as by {@link #messageOf}. */
    public List<String> clausesOf(Reason reason) {
        return reason instanceof Reason.Held
                ? reason.clauses()
                : reason.clauses().stream().map(this::reword).toList();
    }

    /** Puts a message of the engine, which knows no host, into the host's words. */
    public String reword(String message) {
        String text = message.contains("task") ? message.replaceAll(TASK, noun) : message;
        return behaviour
                .onlyNode()
                .map(name -> text.replaceAll("\\b(?:1|the only|the largest) node\\b", name)
                        .replace("no node has any", name + " has none")
                        .replace("no node that it could use has room", name + " has no room for it")
                        // The users of one machine ask for GPUs, and not for a vendor's resource.
                        .replaceAll("\\b1 of \\S+/gpu\\b(?![-.])", "1 GPU")
                        .replaceAll("(\\d) of \\S+/gpu\\b(?![-.])", "$1 GPUs")
                        .replaceAll("too little \\S+/gpu ", "too few GPUs "))
                .orElse(text);
    }

    boolean isCondition(Taint taint) {
        return taint.equals(Taint.CORDON) || conditionPrefixes.stream().anyMatch(taint.key()::startsWith);
    }
}
