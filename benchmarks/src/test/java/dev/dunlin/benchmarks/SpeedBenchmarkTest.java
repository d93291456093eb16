package dev.dunlin.benchmarks;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dunlin.engine.cluster.Resources;
import dev.dunlin.engine.cluster.Task;
import java.util.List;
import org.junit.jupiter.api.Test;

class SpeedBenchmarkTest {
    @Test
    void theWorkloadHasTheSizeAndLoadThatItClaims() {
        SyntheticCluster cluster = SyntheticCluster.generate(5, 500, 6_000, 72, 0.9);

        assertThat(cluster.tasks()).hasSize(6_000);
        assertThat(cluster.tasks().stream().map(Task::shape).distinct()).hasSize(72);
        for (String resource : List.of(Resources.CPU, Resources.MEMORY)) {
            double asked = cluster.tasks().stream()
                    .mapToDouble(task -> (double) task.shape().request().get(resource))
                    .sum();
            double capacity = cluster.nodes().stream()
                    .mapToDouble(node -> (double) node.capacity().get(resource))
                    .sum();
            assertThat(asked / capacity).isBetween(0.899, 0.901);
        }
    }

    @Test
    void aRowGivesTheMedianAndTheRange() {
        assertThat(SpeedBenchmark.row("Seconds", 1, 3000, 1, 2.25))
                .isEqualToNormalizingWhitespace("Seconds 2.3 1.0 to 3,000.0");
    }
}
