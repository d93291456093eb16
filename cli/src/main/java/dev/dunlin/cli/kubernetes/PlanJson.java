package dev.dunlin.cli.kubernetes;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.dunlin.cli.terminal.Json;
import dev.dunlin.engine.cluster.DeviceAllocation;
import dev.dunlin.engine.cluster.Eviction;
import dev.dunlin.engine.cluster.Placement;
import dev.dunlin.engine.reasons.Reason;
import dev.dunlin.kubernetes.plan.Plan;
import dev.dunlin.kubernetes.plan.Repack;
import dev.dunlin.kubernetes.translation.PodBehaviour;
import java.io.IOException;
import java.io.PrintStream;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A plan for programs. */
final class PlanJson {
    private PlanJson() {}

    static void print(Plan plan, PrintStream out) {
        Json.print(out, json -> write(plan, json));
    }

    static void write(Plan plan, JsonGenerator json) throws IOException {
        write(plan, List.of(), json);
    }

    /** @param repacked the moves that are made for no one pod */
    static void write(Plan plan, List<Repack.Move> repacked, JsonGenerator json) throws IOException {
        Json.objects(json, "placements", plan.started(), started -> {
            placement(started.placement(), json);
            queue(started.queue(), json);
        });
        Json.objects(json, "evictions", plan.evicted(), evicted -> {
            eviction(evicted.eviction(), json);
            queue(evicted.queue(), json);
            if (!evicted.brokenBudgets().isEmpty()) {
                Json.strings(json, "breaksBudgets", evicted.brokenBudgets());
            }
        });
        json.writeArrayFieldStart("moves");
        for (Eviction move : plan.moves()) {
            move(move.task(), move.node(), move.destination(), move.preemptor(), json);
        }
        for (Repack.Move move : repacked) {
            move(move.task(), move.from(), move.to(), null, json);
        }
        json.writeEndArray();

        Json.objects(json, "stops", plan.stopped(), stop -> {
            json.writeStringField("task", stop.task());
            json.writeStringField("node", stop.node());
        });
        IdentityHashMap<Reason, String> messages = new IdentityHashMap<>();
        Json.objects(json, "pending", plan.pending(), pending -> {
            json.writeStringField("task", pending.task().id());
            json.writeStringField("reason", pending.reason().code());
            json.writeStringField(
                    "message", messages.computeIfAbsent(pending.reason(), PodBehaviour.VOCABULARY::messageOf));
            queue(pending.queue(), json);
        });
        Json.objects(json, "resources", plan.resources(), resource -> {
            json.writeStringField("name", resource.name());
            json.writeNumberField("capacity", resource.capacity());
            json.writeNumberField("usedBefore", resource.usedBefore());
            json.writeNumberField("usedAfter", resource.usedAfter());
            json.writeNumberField("asked", resource.asked());
            json.writeNumberField("placed", resource.placed());
        });
    }

    static void printCandidates(Map<String, List<String>> candidates, PrintStream out) {
        Json.print(out, json -> {
            json.writeObjectFieldStart("candidates");
            for (Map.Entry<String, List<String>> pod : candidates.entrySet()) {
                Json.strings(json, pod.getKey(), pod.getValue());
            }
            json.writeEndObject();
        });
    }

    private static void move(
            String task, String from, @Nullable String to, @Nullable String waiting, JsonGenerator json)
            throws IOException {
        json.writeStartObject();
        json.writeStringField("task", task);
        json.writeStringField("from", from);
        json.writeStringField("to", to);
        json.writeStringField("for", waiting);
        json.writeEndObject();
    }

    private static void queue(String path, JsonGenerator json) throws IOException {
        json.writeStringField("queue", path.isEmpty() ? null : path);
    }

    private static void eviction(Eviction eviction, JsonGenerator json) throws IOException {
        json.writeStringField("task", eviction.task());
        json.writeStringField("node", eviction.node());
        json.writeStringField("for", eviction.preemptor());
        json.writeStringField("cause", cause(eviction));
    }

    static String cause(Eviction eviction) {
        return eviction.cause().name().toLowerCase(Locale.ROOT);
    }

    private static void placement(Placement placement, JsonGenerator json) throws IOException {
        json.writeStringField("task", placement.task());
        json.writeStringField("node", placement.node());
        if (!placement.devices().isEmpty()) {
            Json.strings(
                    json,
                    "devices",
                    placement.devices().stream().map(DeviceAllocation::device).toList());
        }
        if (!placement.volumes().isEmpty()) {
            json.writeObjectFieldStart("volumes");
            for (Map.Entry<String, String> claim : new TreeMap<>(placement.volumes()).entrySet()) {
                json.writeStringField(claim.getKey(), claim.getValue());
            }
            json.writeEndObject();
        }
    }
}
