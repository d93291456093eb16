package dev.dunlin.engine.why;

import dev.dunlin.engine.cluster.Task;
import dev.dunlin.engine.reasons.Reason;
import dev.dunlin.engine.text.Phrases;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Says what room gangs hold for the tasks that they expect, where that bears on a task. */
final class ExpectedRoomNotes {
    private static final int MOST_GANGS = 3;

    private final CurrentState current;
    private final Task task;

    ExpectedRoomNotes(CurrentState current, Task task) {
        this.current = current;
        this.task = task;
    }

    List<String> ofOwnGang() {
        return notes(part -> part.job().id().equals(task.job().id()));
    }

    /** Of the task's own gang, and of the gangs whose room is in its way. */
    List<String> inTheWay(Reason reason) {
        String holder = reason instanceof Reason.RoomHeld held
                ? current.task(held.holder()).job().id()
                : task.job().id();
        BlockingTasks blocking = new BlockingTasks(current, task);
        return notes(part -> part.job().id().equals(task.job().id())
                || part.job().id().equals(holder)
                || (reason instanceof Reason.OverLimit limit && blocking.countsAgainst(limit, part)));
    }

    private List<String> notes(Predicate<Task> bears) {
        Map<String, List<Task>> byJob = current.placeholders.stream()
                .filter(part -> part.is(Task.Mark.EXPECTED) && bears.test(part))
                .collect(Collectors.groupingBy(part -> part.job().id(), LinkedHashMap::new, Collectors.toList()));
        return byJob.values().stream().limit(MOST_GANGS).map(this::note).toList();
    }

    private String note(List<Task> parts) {
        Task first = parts.get(0);
        List<String> nodes = parts.stream()
                .map(part -> (Reason.Reserved) current.engine.reason(part.id()).orElseThrow())
                .map(held -> held.reservation().placements().get(0).node())
                .distinct()
                .toList();
        String job = first.job().id();
        return (job.equals(task.job().id()) ? "its gang" : job) + " holds room on " + Phrases.names(nodes)
                + " for the " + current.vocabulary.noun() + "s to come ("
                + first.shape().request().times(parts.size()) + ")"
                + current.engine
                        .heldUntil(job)
                        .map(end -> ", until " + Phrases.time(end) + " at the latest")
                        .orElse("");
    }
}
