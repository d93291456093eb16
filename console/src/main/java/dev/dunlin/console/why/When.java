package dev.dunlin.console.why;

import dev.dunlin.engine.text.Phrases;
import dev.dunlin.engine.why.Estimate;
import dev.dunlin.engine.why.HostVocabulary;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * When a task will start.
 *
 * @param outcome "at", "never" or "unknown"
 * @param start null unless the outcome is "at", as is the node
 * @param because null if the outcome is "at"
 * @param victims the tasks that it will evict
 */
public record When(
        String outcome,
        @Nullable String start,
        @Nullable String node,
        @Nullable String because,
        List<String> victims,
        List<String> assumptions) {

    public static When of(Estimate estimate, HostVocabulary vocabulary) {
        if (estimate instanceof Estimate.At at) {
            return new When("at", at.start().toString(), at.node(), null, at.victims(), at.assumptions());
        }
        return estimate instanceof Estimate.Never never
                ? new When("never", null, null, vocabulary.reword(never.because()), List.of(), List.of())
                : new When("unknown", null, null, ((Estimate.Unknown) estimate).because(), List.of(), List.of());
    }

    /** Such as "in 12m", "now" or "never". */
    public String inShort(Instant now) {
        if (start == null) {
            return outcome;
        }
        Duration wait = Duration.between(now, Instant.parse(start));
        return wait.toMillis() < 500 ? "now" : "in " + Phrases.roughly(wait);
    }
}
