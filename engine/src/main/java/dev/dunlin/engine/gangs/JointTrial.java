package dev.dunlin.engine.gangs;

import dev.dunlin.engine.feasibility.Domain;
import java.util.List;
import java.util.function.IntToLongFunction;
import java.util.stream.Stream;

/**
 * Places some more parts together with the first that it is given. Workers with affinity to their leader, or that spread
 * with it, cannot always be placed before it or after it.
 */
final class JointTrial implements GangTrial {
    private final GangTrial trial;
    private List<Part> companions;

    JointTrial(GangTrial trial, List<Part> companions) {
        this.trial = trial;
        this.companions = companions;
    }

    @Override
    public IntToLongFunction slotsFor(int task) {
        return trial.slotsFor(task);
    }

    @Override
    public boolean place(List<Part> parts) {
        List<Part> all = Stream.concat(parts.stream(), companions.stream()).toList();
        companions = List.of();
        return trial.place(all);
    }

    @Override
    public Runnable checkpoint() {
        Runnable undo = trial.checkpoint();
        List<Part> before = companions;
        return () -> {
            undo.run();
            companions = before;
        };
    }

    @Override
    public boolean keepsClose() {
        return trial.keepsClose();
    }

    @Override
    public double price(int task, long count, Domain domain) {
        return trial.price(task, count, domain);
    }
}
