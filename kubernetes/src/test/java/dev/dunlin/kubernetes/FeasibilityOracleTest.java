package dev.dunlin.kubernetes;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/** Compares the candidates of 600 pods with the answers recorded from kube-scheduler 1.34.3. */
class FeasibilityOracleTest {
    @TestFactory
    Stream<DynamicTest> agreesWithKubeScheduler() throws IOException {
        List<JsonNode> clusters = new ObjectMapper()
                .readerFor(JsonNode.class)
                .<JsonNode>readValues(getClass().getResourceAsStream("/oracles/kube-feasibility.jsonl"))
                .readAll();
        assertThat(clusters.stream()
                        .mapToInt(cluster -> cluster.get("probes").size())
                        .sum())
                .isEqualTo(600);
        return clusters.stream()
                .map(cluster -> DynamicTest.dynamicTest(cluster.get("name").asText(), () -> check(cluster)));
    }

    /** Each probe is asked alone, and then all at once, which must make no difference. */
    private static void check(JsonNode cluster) {
        String objects = "{\"kind\": \"List\", \"items\": " + cluster.get("objects") + "}";
        Map<String, List<String>> together = Yaml.candidates(cluster.get("probes")
                .valueStream()
                .map(probe -> probe.get("pod").toString())
                .collect(Collectors.joining("", objects, "")));
        for (JsonNode probe : cluster.get("probes")) {
            JsonNode metadata = probe.get("pod").get("metadata");
            String id = metadata.get("namespace").asText() + "/"
                    + metadata.get("name").asText();
            assertThat(Yaml.candidates(objects + probe.get("pod")).get(id))
                    .as("%s, %s", id, probe.get("topic"))
                    .isEqualTo(probe.get("feasible")
                            .valueStream()
                            .map(JsonNode::asText)
                            .sorted()
                            .toList())
                    .isEqualTo(together.get(id));
        }
    }
}
