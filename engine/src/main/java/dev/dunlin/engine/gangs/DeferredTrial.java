package dev.dunlin.engine.gangs;

import dev.dunlin.engine.feasibility.Domain;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntToLongFunction;

/**
 * Only notes the parts that it is given, and offers no later part the same nodes. So each role or slice gets a domain to
 * itself, and all can then be placed together, as a spread over those domains needs.
 */
final class DeferredTrial implements GangTrial {
    private final GangTrial trial;
    private final List<Part> noted = new ArrayList<>();

    DeferredTrial(GangTrial trial) {
        this.trial = trial;
    }

    List<Part> noted() {
        return noted;
    }

    @Override
    public IntToLongFunction slotsFor(int task) {
        IntToLongFunction slots = trial.slotsFor(task);
        return node ->
                noted.stream().anyMatch(part -> part.base().eligible().contains(node)) ? 0 : slots.applyAsLong(node);
    }

    @Override
    public boolean place(List<Part> parts) {
        noted.addAll(parts);
        return true;
    }

    @Override
    public Runnable checkpoint() {
        int size = noted.size();
        return () -> noted.subList(size, noted.size()).clear();
    }

    @Override
    public boolean keepsClose() {
        return false;
    }

    @Override
    public double price(int task, long count, Domain domain) {
        return trial.price(task, count, domain);
    }
}
