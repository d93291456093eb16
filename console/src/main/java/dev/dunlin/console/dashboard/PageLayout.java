package dev.dunlin.console.dashboard;

import dev.dunlin.console.host.Host;
import dev.dunlin.engine.text.Phrases;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * What every page shows around its content.
 *
 * @param stale whether the host has lost touch with its cluster
 * @param user null until somebody has signed in
 * @param address the page's own, with its query
 */
record PageLayout(
        Host.Profile profile,
        boolean isPool,
        boolean stale,
        @Nullable String user,
        String address,
        Instant now) {
    /** The host's word for tasks as a heading, such as "Pods". */
    String tasks() {
        return Phrases.capital(profile.vocabulary().noun()) + "s";
    }

    String count(long tasks) {
        return Phrases.groupedCount(tasks, profile.vocabulary().noun());
    }

    String age(@Nullable Instant since) {
        return since == null ? "" : Phrases.roughly(Duration.between(since, now));
    }
}
