package dev.dunlin.pool.api;

import dev.dunlin.console.api.Api;
import dev.dunlin.console.host.PeerView;
import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.store.UserTokens;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The bodies of requests and answers that are not some other record as it is. */
final class Messages {
    static final String ROOT = Api.ROOT;
    static final String OFFSET_HEADER = "Dunlin-Offset";

    /** @param by in RFC 3339; null for at once */
    record DrainRequest(@Nullable String by) {}

    record Reservation(long number) {}

    record Ids(List<JobId> ids) {}

    record Holders(List<UserTokens.Holder> tokens) {}

    private Messages() {}

    record Peers(List<PeerView> peers) {}

    record Joined(String name) {}

    record Roles(List<String> roles) {}
}
