package dev.dunlin.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.dunlin.testbed.Child;
import dev.dunlin.testbed.Fakes;
import dev.dunlin.testbed.Kube;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Six nodes of four cores, over which kube-scheduler spreads small pods so that no large one fits. What {@code plan
 * --repack} and a shadow's journal then promise must come true under Dunlin.
 */
@Tag("slow")
class ProofIT extends OnCluster {
    private static final String REPLICA_SETS = "/apis/apps/v1/namespaces/default/replicasets";
    private static final int SMALL = 8;
    private static final int LARGE = 6;

    @AfterEach
    void removeTheReplicas() {
        kube.delete(REPLICA_SETS);
        await().atMost(PATIENCE).until(() -> {
            kube.delete(Kube.PODS);
            return kube.items(Kube.PODS).isEmpty();
        });
    }

    @Test
    void aRepackAndAReplayedHistoryAreConfirmedByALiveRun() throws Exception {
        addNodes(6);
        Path journal = directory.resolve("journal");
        Child shadow = schedule(plane.schedulerConfig(), List.of("--shadow", "--journal", journal.toString()));
        awaitLine(shadow, "6 nodes");
        try (Child theirs = plane.startKubeScheduler()) {
            submit("default-scheduler");
            await().atMost(PATIENCE).failFast(theirs::requireRunning).until(() -> refused() == LARGE);
        }
        awaitLine(shadow, SMALL + " pods bound, " + LARGE + " to place");
        shadow.process().destroy();
        shadow.process().waitFor();

        JsonNode repack = Kube.json(finish(dunlin(List.of(
                        "plan",
                        "--repack",
                        "-o",
                        "json",
                        "--kubeconfig",
                        plane.adminConfig().toString()))))
                .get("repack");
        JsonNode history = Kube.json(finish(dunlin(List.of("simulate", journal.toString(), "-o", "json"))));
        removeTheReplicas();
        awaitLine(schedule(plane.schedulerConfig(), List.of()), "scheduling as");
        submit("dunlin");
        await().atMost(PATIENCE).until(() -> bound() + refused() == SMALL + LARGE);

        assertThat(repack.findValuesAsText("nodesNeeded"))
                .containsExactly("6", Long.toString(nodesOfSmallPods()))
                .containsExactly("6", "2");
        assertThat(repack.findValuesAsText("wouldStart"))
                .containsExactly("0", Long.toString(bound() - SMALL))
                .containsExactly("0", "4");
        assertThat(history.at("/recorded/started").asInt()).isEqualTo(SMALL);
        assertThat(history.at("/policies/0/started").asLong()).isEqualTo(bound());
        assertThat(history.at("/policies/0/notStarted").asLong()).isEqualTo(refused());
    }

    /** Each small pod has a controller of its own, and arrives once the last is bound. */
    private static void submit(String scheduler) {
        String spec = "{spec: {schedulerName: '" + scheduler + "'}}";
        for (int index = 0; index < SMALL; index++) {
            String labels = "{app: 'small-" + index + "'}";
            JsonNode template = Fakes.with(
                            Fakes.with(Fakes.pod("small", 1_000, 1), spec), "{metadata: {labels: " + labels + "}}")
                    .retain("metadata", "spec");
            kube.create(
                    REPLICA_SETS,
                    "{metadata: {name: 'small-%d'}, spec: {selector: {matchLabels: %s}, template: %s}}"
                            .formatted(index, labels, template));
            long expected = index + 1L;
            await().atMost(PATIENCE).until(() -> bound() == expected);
        }
        IntStream.range(0, LARGE)
                .forEach(index -> kube.create(Kube.PODS, Fakes.with(Fakes.pod("large-" + index, 4_000, 1), spec)));
    }

    private static long refused() {
        return kube.items(Kube.PODS).stream()
                .filter(pod -> pod.at("/status/conditions/0/reason").asText().equals("Unschedulable"))
                .count();
    }

    private static long nodesOfSmallPods() {
        return kube.items(Kube.PODS).stream()
                .filter(pod -> Fakes.nameOf(pod).startsWith("small"))
                .map(Fakes::nodeOf)
                .distinct()
                .count();
    }
}
