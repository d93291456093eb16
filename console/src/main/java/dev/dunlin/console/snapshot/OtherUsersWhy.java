package dev.dunlin.console.snapshot;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.dunlin.console.host.TaskRow;
import dev.dunlin.console.why.Why;
import dev.dunlin.runtime.input.PlainJson;
import java.util.List;

/** The answer of {@code why} for somebody who may not read the task's paths and attributes. */
final class OtherUsersWhy {
    private OtherUsersWhy() {}

    /** @param quotes whether any sentence may quote them, so that only the reason's code and the times can stay */
    static Why of(Why why, boolean quotes) {
        ObjectNode answer = PlainJson.mapper().valueToTree(why);
        // A machine's own requirements may read the attributes of any job.
        answer.withArray("rules").forEach(rule -> ((ObjectNode) rule).putArray("clauses"));
        if (quotes) {
            answer.put("message", TaskRow.WITHHELD).put("headline", TaskRow.WITHHELD);
            List.of("rules", "notes", "remedies", "pools").forEach(answer::putArray);
            if (answer.get("when") instanceof ObjectNode when) {
                when.put("because", when.hasNonNull("because") ? TaskRow.WITHHELD : null)
                        .putArray("assumptions");
            }
        }
        return PlainJson.mapper().convertValue(answer, Why.class);
    }
}
