package dev.dunlin.console.host;

import dev.dunlin.engine.Engine;
import dev.dunlin.engine.cluster.Node;
import dev.dunlin.engine.why.HostVocabulary;
import dev.dunlin.runtime.sizing.Size;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A running host, as its console sees it. Any thread may call it. */
public interface Host {
    /**
     * How the console presents a host.
     *
     * @param kind such as "Pool"
     */
    record Profile(String kind, String name, HostVocabulary vocabulary) {}

    Profile profile();

    /** The liveness probe: false if only a restart would help. */
    boolean isAlive();

    /** The readiness probe: whether the host can schedule now, or could if it were the leader. */
    boolean isReady();

    /** False for a standby or a shadow, which sees work that another process schedules and counts. */
    default boolean isLeader() {
        return true;
    }

    /** Whether another replica schedules in its place. */
    default boolean isStandby() {
        return false;
    }

    /** Its stored records of who has used what; null if it knows only what this process has seen. */
    default @Nullable Accounting accounting() {
        return null;
    }

    /** Registers the metrics that are particular to this host. */
    void bindTo(MeterRegistry registry);

    /**
     * Calls the follower on the loop with the engine once there is one, and again with each engine that replaces it.
     */
    void follow(Consumer<Engine> follower);

    /** Runs a message on the thread that owns the engine. */
    void post(Runnable message);

    /**
     * The host's own records of its tasks; null if it knows no more than its engine does, and lets nobody change them.
     */
    default @Nullable TaskRecords records() {
        return null;
    }

    /** Whether this owner's commands, paths and attributes are kept from the viewer. */
    default boolean hides(String owner, Viewer viewer) {
        return false;
    }

    /** Its recurring workloads, in any order. Empty if it measures none. */
    default Optional<List<Size>> sizes() {
        return Optional.empty();
    }

    /** The other pools of its flock. */
    default List<PeerView> peers() {
        return List.of();
    }

    /** The task that an id stands for, on a host whose users know their work by other names. */
    default String taskOf(String id) {
        return id;
    }

    /** When a task was submitted, if the host knows that of tasks that it found running. Only the loop may ask. */
    default Optional<Instant> submitted(String task) {
        return Optional.empty();
    }

    /** The HTTP status for one of the host's own exceptions; empty for any other. */
    default OptionalInt statusOf(Exception failure) {
        return OptionalInt.empty();
    }

    /** What is shown of a node besides its resources. */
    default Map<String, String> attributesOf(Node node) {
        return new TreeMap<>(node.labels());
    }
}
