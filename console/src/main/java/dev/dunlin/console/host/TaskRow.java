package dev.dunlin.console.host;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.databind.annotation.JsonSerialize;
import com.fasterxml.jackson.databind.ser.std.ToStringSerializer;
import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A task in a list.
 *
 * @param name what its owner would know it by, besides its id; or empty
 * @param state such as "waiting" or "running"
 * @param since when it came into that state, if that is known
 * @param reason why it is in that state, if there is something to say
 * @param gang the name of its gang; or empty
 */
public record TaskRow(
        String id,
        String name,
        String state,
        String owner,
        String queue,
        Map<String, Long> request,
        @Nullable String node,

        @JsonSerialize(using = ToStringSerializer.class) @Nullable
        Instant since,

        @Nullable String reason,
        @JsonIgnore String gang,
        @JsonIgnore Confidential confidential) {
    public static final String WAITING = "waiting";
    public static final String RUNNING = "running";

    public static final String WITHHELD = "only its owner and the administrator are shown why";

    /**
     * What other users may not read.
     *
     * @param isName whether the row's name is taken from the command
     * @param inReason whether the reason may quote the task's paths or attributes
     */
    public record Confidential(String command, boolean isName, boolean inReason) {
        public static final Confidential NONE = new Confidential("", false, false);
    }

    public TaskRow(
            String id,
            String name,
            String state,
            String owner,
            String queue,
            Map<String, Long> request,
            @Nullable String node,
            @Nullable Instant since,
            @Nullable String reason) {
        this(id, name, state, owner, queue, request, node, since, reason, "", Confidential.NONE);
    }

    /** As other users see it. */
    public TaskRow redacted() {
        return new TaskRow(
                id,
                confidential.isName() ? "" : name,
                state,
                owner,
                queue,
                request,
                node,
                since,
                confidential.inReason() ? WITHHELD : reason,
                gang,
                new Confidential("", false, confidential.inReason()));
    }

    public TaskRow because(String newReason) {
        return new TaskRow(id, name, state, owner, queue, request, node, since, newReason, gang, confidential);
    }
}
