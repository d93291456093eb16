package dev.dunlin.pool.scheduling;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dunlin.pool.jobs.JobState;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.util.Map;
import org.junit.jupiter.api.Test;

class StraysTest extends OnFakeBackend {
    @Test
    void onlyAProcessThatHadToBeStoppedCountsAsARepair() throws IOException {
        start(2, "");
        SimpleMeterRegistry registry = new SimpleMeterRegistry();
        pool.bindTo(registry);
        submit("queue 2");
        eventually(() -> assertThat(backend.running).hasSize(2));
        var records = Map.copyOf(backend.running);
        backend.exit("1.0", 0);
        backend.exit("1.1", 0);
        awaitState("1.1", JobState.SUCCEEDED);

        backend.running.putAll(records);
        backend.reconnect();
        backend.exit("1.0", 0);
        backend.obeyStop("1.1");

        eventually(() -> assertThat(
                        registry.get("dunlin.audit.repairs").functionCounter().count())
                .isEqualTo(1));
    }
}
