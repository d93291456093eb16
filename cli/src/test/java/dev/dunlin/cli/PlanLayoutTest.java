package dev.dunlin.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Moves, slices and roles, from manifests to the plan. Nodes are named for their racks and have two cores. */
class PlanLayoutTest {
    private static final String LARGE =
            "{kind: Pod, metadata: {name: large}, spec: {containers: [{resources: {requests: {cpu: 2}}}]}}";

    @TempDir
    Path directory;

    @Test
    void movesAreListedApartFromEvictionsAndOnlyWithConsolidation() throws IOException {
        String[] cluster = {replica("a0", "ReplicaSet", "", ""), replica("b0", "ReplicaSet", "", ""), LARGE};

        assertThat(plan("version: 1", "a0 b0", cluster).get("moves")).isEmpty();
        JsonNode plan = plan("consolidation: true", "a0 b0", cluster);
        assertThat(plan.get("moves"))
                .singleElement()
                .hasToString("{\"task\":\"default/on-a0\",\"from\":\"a0\",\"to\":\"b0\",\"for\":\"default/large\"}");
        assertThat(plan.get("evictions")).isEmpty();
        assertThat(nodesOf(plan)).containsExactly(Map.entry("large", "a0"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            1 | StatefulSet | ''                                                    | ''
            0 | Job         | ''                                                    | ''
            1 | Job         | dunlin.dev/movable: "true"                            | ''
            0 | ReplicaSet  | dunlin.dev/movable: "false"                           | ''
            0 | ReplicaSet  | dunlin.dev/preemptible: "false"                       | ''
            0 | ReplicaSet  | cluster-autoscaler.kubernetes.io/safe-to-evict: "false" | ''
            0 | ReplicaSet  | karpenter.sh/do-not-disrupt: "true"                   | ''
            0 | ReplicaSet  | ''                                                    | volumes: [{name: v, emptyDir: {}}],
            1 | ReplicaSet  | ''                                                    | volumes: [{name: v, emptyDir: {medium: Memory}}],
            0 | ReplicaSet  | ''                                                    | nodeSelector: {rack: RACK},
            0 | ReplicaSet  | ''                                                    | topologySpreadConstraints: [{topologyKey: rack, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}],
            """)
    void onlyAPodThatWillBeMadeAgainAndCouldRunElsewhereMoves(int moves, String owner, String annotation, String spec)
            throws IOException {
        JsonNode plan = plan(
                "consolidation: true",
                "a0 b0",
                replica("a0", owner, annotation, spec.replace("RACK", "a")),
                replica("b0", owner, annotation, spec.replace("RACK", "b")),
                LARGE);

        assertThat(plan.get("moves")).hasSize(moves);
        assertThat(plan.get("placements")).hasSize(moves);
    }

    @Test
    void anIndexedJobsSlicesEachStayInARack() throws IOException {
        String slices =
                "dunlin.dev/gang-per-job: 'true', dunlin.dev/gang-slice-size: '2', dunlin.dev/gang-slice-topology: rack";

        Map<String, String> nodes = nodesOf(
                plan("topology: [rack]", "a0 a1 a2 b0 c0 c1", job("train", 4, "completionMode: Indexed,", "", slices)));

        assertThat(Stream.of(0, 1, 2, 3)
                        .map(index -> nodes.get("train-" + index).substring(0, 1))
                        .collect(Collectors.joining()))
                .isIn("aacc", "ccaa");
        assertThat(plan("version: 1", "a0 a1", job("train", 2, "", "", slices))
                        .at("/pending/0/message")
                        .asText())
                .contains("needs numbered pods");
    }

    @Test
    void theMinimumIncludesEachRolesAndALeaderMayRunOutsideTheRack() throws IOException {
        String gang = "dunlin.dev/gang-size: '3', dunlin.dev/gang-roles: 'leader=1, worker=2', ";

        Map<String, String> nodes = nodesOf(plan(
                "version: 1",
                "a0 a1 b0",
                job(
                        "worker",
                        4,
                        "",
                        "dunlin.dev/gang: g, dunlin.dev/gang-role: worker",
                        gang + "dunlin.dev/gang-topology: rack"),
                job(
                        "leader",
                        1,
                        "",
                        "dunlin.dev/gang: g, dunlin.dev/gang-role: leader",
                        gang + "dunlin.dev/gang-role-topology: none")));

        assertThat(nodes).containsEntry("leader-0", "b0").hasSize(3);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            worker | dunlin.dev/gang-roles: worker                | "worker" is not a role with its minimum
            wroker | dunlin.dev/gang-roles: worker=1              | "wroker" is not in dunlin.dev/gang-roles, which has worker
            worker | dunlin.dev/gang-roles: worker=3              | add up to 3, which is more than its size of 2
            worker | dunlin.dev/gang-roles: "worker=1, server=1"  | needs 1 pod in the role server and has 0
            worker | dunlin.dev/gang-slice-size: "2"              | need each other
            """)
    void aLayoutThatMakesNoSenseKeepsTheGangWaiting(String role, String annotation, String message) throws IOException {
        JsonNode plan = plan(
                "version: 1",
                "a0 a1",
                job(
                        "train",
                        2,
                        "",
                        "dunlin.dev/gang: g, dunlin.dev/gang-role: " + role,
                        "dunlin.dev/gang-size: '2', " + annotation));

        assertThat(plan.findValuesAsText("message")).hasSize(2).allMatch(text -> text.contains(message));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            topology: [Rack]             | rack | the policy's topology names the label Rack, which no node has; did you mean rack?
            version: 1                   | rakc | a gang's topology names the label rakc, which no node has; did you mean rack?
            topology: [own-switch, rack] | rack | must list the widest level first, but each own-switch is inside one rack
            """)
    void aLevelThatCannotBeMeantIsWarnedOf(String policy, String preferred, String warning) throws IOException {
        String gang = "dunlin.dev/gang-per-job: 'true', dunlin.dev/gang-preferred-topology: " + preferred;

        assertThat(run(policy, "a0 a1 b0", job("train", 2, "", "", gang)).err()).contains(warning);
    }

    private static String replica(String node, String owner, String annotation, String spec) {
        return ("{kind: Pod, metadata: {name: on-%s, labels: {app: web}, annotations: {%s}, ownerReferences: [{kind: %s, name: web, controller: true}]},"
                        + " spec: {nodeName: %1$s, %s containers: [{resources: {requests: {cpu: 1}}}]}}")
                .formatted(node, annotation, owner, spec);
    }

    private static String job(String name, int pods, String spec, String labels, String annotations) {
        return ("{kind: Job, metadata: {name: %s}, spec: {parallelism: %d, completions: %2$d, %s template: {metadata: {labels: {%s}, annotations: {%s}},"
                        + " spec: {containers: [{resources: {requests: {cpu: 2}}}]}}}}")
                .formatted(name, pods, spec, labels, annotations);
    }

    private JsonNode plan(String policy, String nodes, String... objects) throws IOException {
        return run(policy, nodes, objects).json();
    }

    private InProcess run(String policy, String nodes, String... objects) throws IOException {
        String input = Stream.concat(
                        Stream.of(nodes.split(" ", -1))
                                .map(node ->
                                        "{kind: Node, metadata: {name: %s, labels: {own-switch: %1$s, rack: %s}}, status: {capacity: {cpu: 2}}}"
                                                .formatted(node, node.charAt(0))),
                        Stream.of(objects))
                .collect(Collectors.joining("\n---\n"));
        Path file = Files.writeString(directory.resolve("policy.yaml"), policy);
        return InProcess.dunlin(input, "plan", "-", "--policy", file.toString(), "-o", "json");
    }

    private static Map<String, String> nodesOf(JsonNode plan) {
        return plan.get("placements")
                .valueStream()
                .collect(Collectors.toMap(
                        placed -> placed.get("task").asText().replace("default/", ""),
                        placed -> placed.get("node").asText()));
    }
}
