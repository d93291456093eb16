package dev.dunlin.kubernetes;

import static dev.dunlin.kubernetes.Yaml.asking;
import static dev.dunlin.kubernetes.Yaml.candidates;
import static dev.dunlin.kubernetes.Yaml.node;
import static dev.dunlin.kubernetes.Yaml.object;
import static dev.dunlin.kubernetes.Yaml.plan;
import static dev.dunlin.kubernetes.Yaml.pod;
import static dev.dunlin.kubernetes.Yaml.translate;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dunlin.engine.cluster.Resources;
import dev.dunlin.engine.cluster.Task;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Files that people write lack what the API server fills in. */
class DefaultsTest {
    private static final String LIMIT_RANGE = object(
            "LimitRange",
            "name: l",
            "spec: {limits: [{type: Container, default: {cpu: 2, memory: 1Gi}, defaultRequest: {cpu: 1}}]}");

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            containers: [{resources: {limits: {cpu: 2}}}]                                  | cpu 2
            containers: [{resources: {requests: {cpu: 0}, limits: {cpu: 2, memory: 1Gi}}}] | memory 1Gi
            initContainers: [{resources: {limits: {cpu: 3}}}], containers: [{}]            | cpu 3
            resources: {limits: {cpu: 3, memory: 2Gi}}, containers: [{resources: {requests: {cpu: 1}}}] | cpu 1, memory 2Gi
            resources: {limits: {hugepages-2Mi: 8Mi}}, containers: [{resources: {limits: {hugepages-2Mi: 2Mi}}}] | hugepages-2Mi 8Mi
            """)
    void aLimitStandsInForAMissingRequest(String spec, String request) {
        assertThat(onlyTask(pod("p", spec)).shape().request()).hasToString(request);
    }

    @Test
    void aLimitRangeFillsInOnlyPodsThatHaveNotBeenAdmitted() {
        assertThat(onlyTask(LIMIT_RANGE, pod("p", asking(""))).shape().request())
                .hasToString("cpu 1, memory 1Gi");
        assertThat(onlyTask(LIMIT_RANGE, object("Pod", "name: p, uid: u", "spec: {" + asking("") + "}"))
                        .shape()
                        .request())
                .isEqualTo(Resources.NONE);
    }

    @Test
    void aPodLevelLimitBecomesTheRequestBeforeALimitRangeApplies() {
        assertThat(onlyTask(LIMIT_RANGE, pod("p", "resources: {limits: {cpu: 8}}, " + asking("")))
                        .shape()
                        .request())
                .hasToString("cpu 8, memory 1Gi");
    }

    @Test
    void aStoredPodsAffinityKeepsTheLabelKeysThatItWasCreatedWith() {
        String guard = object("Pod", "name: guard, uid: u, labels: {added: later}", """
                spec: {nodeName: a, affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{
                  topologyKey: kubernetes.io/hostname, labelSelector: {}, matchLabelKeys: [added]}]}}}""");

        assertThat(candidates(node("a"), node("b"), guard, pod("p", ""))).containsEntry("default/p", List.of("b"));
    }

    @Test
    void aRuntimeClassAddsItsOverheadSelectorAndTolerations() {
        Map<String, String> plan = plan(
                node("plain"),
                node("sandbox", "runtime: kata", "taints: [{key: kata, effect: NoSchedule}]"),
                object(
                        "RuntimeClass",
                        "name: kata",
                        "overhead: {podFixed: {cpu: 1}}, scheduling: {nodeSelector: {runtime: kata}, tolerations: [{key: kata}]}"),
                pod("fits", "runtimeClassName: kata, " + asking("requests: {cpu: 3}")),
                pod("over", "runtimeClassName: kata, " + asking("requests: {cpu: 3500m}")));

        assertThat(plan).containsEntry("default/fits", "sandbox");
        assertThat(plan.get("default/over")).startsWith("NeverFits: needs 4.5 of cpu");
    }

    @Test
    void onTheHostNetworkAContainerPortIsAHostPort() {
        String spec = "hostNetwork: true, containers: [{ports: [{containerPort: 80}]}]";

        assertThat(plan(node("n"), pod("a", spec), pod("b", spec)))
                .containsEntry("default/b", "Conflict: 1 node has host port 80/TCP in use");
    }

    @Test
    void priorityComesFromTheClassOrTheGlobalDefault() {
        String high = object("PriorityClass", "name: high", "value: 100");
        String usual = object("PriorityClass", "name: usual", "value: 7, globalDefault: true");

        assertThat(onlyTask(high, usual, pod("p", "priorityClassName: high")).priority())
                .isEqualTo(100);
        assertThat(onlyTask(high, usual, pod("p", asking(""))).priority()).isEqualTo(7);
        assertThat(onlyTask(pod("p", "priorityClassName: system-node-critical")).priority())
                .isEqualTo(2_000_001_000);
    }

    @Test
    void labelKeysAndNamespaceNamesAreMergedIntoSelectors() {
        String old = object("Pod", "name: old, namespace: other, labels: {version: v1}", "spec: {nodeName: a}");
        String current = object("Pod", "name: current, namespace: other, labels: {version: v2}", "spec: {nodeName: b}");
        String probe = object("Pod", "name: new, labels: {version: v2}", """
                spec: {affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{
                  topologyKey: kubernetes.io/hostname, labelSelector: {}, matchLabelKeys: [version],
                  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: other}}}]}}}""");

        assertThat(candidates(node("a"), node("b"), old, current, probe)).containsEntry("default/new", List.of("a"));
    }

    @Test
    void podsTolerateANodeThatHasJustBecomeUnready() {
        String node = node("n", "", "taints: [{key: node.kubernetes.io/not-ready, effect: NoExecute}]");

        assertThat(plan(node, pod("p", asking("")))).containsEntry("default/p", "n");
    }

    @Test
    void podsThatDifferOnlyInUnreadLabelsShareAShape() {
        String spec =
                "spec: {topologySpreadConstraints: [{topologyKey: zone, maxSkew: 1, labelSelector: {matchLabels: {app: web}}}]}";
        List<Task> tasks = translate(
                        object("Pod", "name: a, labels: {app: web, index: 1}", spec),
                        object("Pod", "name: b, labels: {app: web, index: 2}", spec))
                .waiting();

        assertThat(tasks.get(0).shape()).isEqualTo(tasks.get(1).shape());
    }

    private static Task onlyTask(String... documents) {
        List<Task> waiting = translate(documents).waiting();
        assertThat(waiting).hasSize(1);
        return waiting.get(0);
    }
}
