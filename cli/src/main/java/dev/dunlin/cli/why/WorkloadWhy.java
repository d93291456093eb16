package dev.dunlin.cli.why;

import dev.dunlin.console.why.Why;
import dev.dunlin.engine.Engine;
import dev.dunlin.engine.reasons.Reason;
import dev.dunlin.kubernetes.translation.PodBehaviour;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;

/** Answers {@code why} for a workload, by the one of its pods that is furthest from running. */
final class WorkloadWhy {
    private WorkloadWhy() {}

    /** @param pods at least one, all of which the engine knows */
    static Why of(String workload, List<String> pods, Engine engine, Instant now) {
        Engine after = engine.copy();
        after.roundWithoutReasons(now);
        Map<String, Reason> reasons = after.reasons();
        String furthest = pods.stream()
                .min(Comparator.comparing((String pod) -> !reasons.containsKey(pod))
                        .thenComparing(pod -> reasons.get(pod) instanceof Reason.Reserved)
                        .thenComparing(pod -> engine.placementOf(pod).isPresent()))
                .orElseThrow();
        Why why = Why.of(engine, List.of(), furthest, now, PodBehaviour.VOCABULARY, WhyCommand.TIME_LIMIT)
                .orElseThrow();
        long waiting = pods.stream().filter(reasons::containsKey).count();
        return waiting == 0 || pods.size() == 1
                ? why
                : why.noting(List.of(waiting + " of the " + pods.size() + " pods of " + workload
                        + (waiting == 1 ? " waits" : " wait")));
    }
}
