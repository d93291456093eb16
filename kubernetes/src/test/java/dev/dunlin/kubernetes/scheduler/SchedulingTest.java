package dev.dunlin.kubernetes.scheduler;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.dunlin.testbed.Fakes;
import dev.dunlin.testbed.FaultProxy;
import dev.dunlin.testbed.Kube;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class SchedulingTest extends OnControlPlane {
    private static final String OTHERS = "{spec: {schedulerName: 'other'}}";

    @Test
    void bindsItsOwnPodsAroundThoseOfOtherSchedulersAndSaysSoBehindTheBindings() {
        addNodes(4, "a", "b");
        addPod("theirs", 4, OTHERS, on("a"));
        addPod("waiting", 1, OTHERS);
        addPods(4, "ours", 1);

        start();

        eventually(() -> assertThat(eventsOf(Kube.PODS + "/ours-3"))
                .containsExactly("Scheduled: Successfully assigned default/ours-3 to b"));
        assertThat(nodes()).containsEntry("waiting", "").containsEntry("ours-0", "b");
        assertThat(proxy.calls(call -> call.method().equals("POST")).subList(0, 4))
                .allMatch(FaultProxy.Call::isBinding);
    }

    @Test
    void aPodThatNeedsNodesIsUnschedulableAndIsToldSoOnce() {
        addNodes(1, "small");
        addPod("large", 2);
        Running first = start();
        assertThat(awaitReason("large", "Unschedulable")).isEqualTo("needs 2 of cpu; the largest node has 1");
        eventually(() -> assertThat(eventsOf(Kube.PODS + "/large"))
                .singleElement()
                .asString()
                .startsWith("FailedScheduling: needs 2"));

        first.stop();
        start();
        addPod("witness", 3);
        awaitReason("witness", "Unschedulable");

        assertThat(proxy.calls(call -> call.path().endsWith("/large/status"))).hasSize(1);
        addNodes(2, "larger");
        assertThat(awaitNode("large")).isEqualTo("larger");
    }

    @Test
    void podsHeldOnlyByTheirQueuesLimitDoNotCallForNodesAndStartWhenThePolicyChanges() throws IOException {
        addNodes(8, "a");
        Path policy = Files.writeString(directory.resolve("policy.yaml"), "queues: [{name: default, limit: {cpu: 1}}]");
        Running host = start(policy, null, NO_AUDIT);
        addPod("first", 1);
        awaitNode("first");
        addPod("second", 1);
        addPod("huge", 9);

        assertThat(awaitReason("second", "OverLimit")).contains("the queue default may hold 1 core");
        awaitReason("huge", "NeverFits");

        Files.writeString(policy, "queues: [{name: default, limmit: {cpu: 9}}]");
        eventually(() -> assertThat(host.meter("policy.reload.failures")).isPositive());
        assertThat(nodes()).containsEntry("second", "");
        Files.writeString(policy, "version: 1");
        awaitNode("second");
        awaitReason("huge", "Unschedulable");
    }

    @Test
    void aGatedPodIsLeftAloneUntilItsGateIsLifted() {
        addNodes(1, "a");
        addPod("gated", 1, "{spec: {schedulingGates: [{name: 'example.com/wait'}]}}");
        addPod("claiming", 1, "{spec: {resourceClaims: [{name: 'device', resourceClaimName: 'device'}]}}");
        start();

        assertThat(awaitReason("claiming", "MissingDependency"))
                .isEqualTo("the ResourceClaim default/device does not exist");
        assertThat(condition("gated", "PodScheduled").path("reason").asText()).isEqualTo("SchedulingGated");
        kube.patch(Kube.PODS + "/gated", "{spec: {schedulingGates: null}}");
        awaitNode("gated");
    }

    @Test
    void replicasAreSpreadAndEachNodeGetsItsDaemon() {
        addNodes(16, "a", "b", "c");
        start();
        kube.create(APPS + "replicasets", workload("web", "replicas: 6"));
        kube.create(APPS + "daemonsets", workload("agent", ""));

        awaitAllBound(9);

        Map<String, String> nodes = nodes();
        assertThat(nodes.keySet().stream().map(pod -> pod.substring(0, 3) + nodes.get(pod)))
                .containsExactlyInAnyOrder("agea", "ageb", "agec", "weba", "weba", "webb", "webb", "webc", "webc");
    }

    @Test
    void manyReplicasStillGoToTheZoneThatTheyPrefer() {
        for (int node = 0; node < 8; node++) {
            kube.create(
                    Kube.NODES,
                    Fakes.with(
                            Fakes.node("n" + node, 100_000, 65_536),
                            "{metadata: {labels: {'topology.kubernetes.io/zone': 'z" + node / 6 + "'}}}"));
        }
        addPods(90, "web", 0, """
                {metadata: {ownerReferences: [{apiVersion: 'apps/v1', kind: 'StatefulSet', name: 'web', uid: 'u', controller: true}]},
                 spec: {affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1,
                   preference: {matchExpressions: [{key: 'topology.kubernetes.io/zone', operator: 'In', values: ['z0']}]}}]}}}}""");
        start();

        awaitAllBound(90);

        assertThat(Set.copyOf(nodes().values())).containsExactlyInAnyOrder("n0", "n1", "n2", "n3", "n4", "n5");
    }

    @Test
    void aNewRuleSeesTheLabelsOfPodsThatWereBoundBeforeIt() {
        addNodes(4, "a");
        addPod("old", 1, "{metadata: {labels: {tier: 'db'}}}");
        start();
        awaitNode("old");

        addPod("new", 1, """
                {spec: {affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [
                  {topologyKey: 'kubernetes.io/hostname', labelSelector: {matchLabels: {tier: 'db'}}}]}}}}""");

        awaitReason("new", "Unschedulable");
        kube.patch(Kube.PODS + "/old", "{metadata: {labels: {tier: 'cache'}}}");
        awaitNode("new");
    }

    @Test
    void aVictimIsMarkedAndGivenItsGraceWhileItsRoomIsHeldEvenAcrossARestart() {
        addNodes(4, "a");
        addPod("victim", 3, on("a"), "{spec: {terminationGracePeriodSeconds: 600}}");
        addPod("urgent", 4, urgent());
        Running first = start();

        eventually(() -> assertThat(
                        stored("urgent").at("/status/nominatedNodeName").asText())
                .isEqualTo("a"));
        eventually(() -> assertThat(eventsOf(Kube.PODS + "/victim"))
                .singleElement()
                .asString()
                .startsWith("Preempted: "));
        assertThat(condition("victim", "DisruptionTarget").path("reason").asText())
                .isEqualTo("PreemptionByScheduler");
        assertThat(stored("victim").at("/metadata/deletionGracePeriodSeconds").asInt())
                .isEqualTo(600);
        first.stop();
        addPod("small", 1);
        start();
        assertThat(awaitReason("small", "Unschedulable")).contains("default/urgent");

        kube.delete(Kube.PODS + "/victim");
        awaitNode("urgent");
        assertThat(proxy.calls(call -> call.method().equals("DELETE"))).hasSize(1);
    }

    @Test
    void aBudgetAndARefusedDeletionEachSendThePreemptorToAnotherVictim() {
        addNodes(1, "a", "b", "c");
        addPod("guarded", 1, on("a"), "{metadata: {labels: {app: 'db'}}}");
        addPod("stubborn", 1, on("b"));
        addPod("plain", 1, on("c"), urgent());
        kube.create(BUDGETS, "{metadata: {name: 'db'}, spec: {minAvailable: 1, selector: {matchLabels: {app: 'db'}}}}");
        proxy.decide(call -> call.method().equals("DELETE") && call.path().endsWith("stubborn")
                ? new FaultProxy.Fate.Refuse(403, 0)
                : FaultProxy.Fate.PASS);
        start();

        addPod("critical", 1, "{spec: {priorityClassName: 'system-cluster-critical'}}");

        assertThat(awaitNode("critical")).isEqualTo("c");
        assertThat(condition("stubborn", "DisruptionTarget").path("status").asText())
                .isEqualTo("False");
    }

    @Test
    void anotherSchedulersNomineeHoldsItsRoomAgainstAllButHigherPriorities() {
        addNodes(1, "a");
        addPod("nominee", 1, OTHERS);
        kube.patch(Kube.PODS + "/nominee/status", "{status: {nominatedNodeName: 'a'}}");
        addPod("equal", 1);
        start();
        awaitReason("equal", "Unschedulable");

        addPod("urgent", 1, urgent());

        awaitNode("urgent");
        assertThat(nodes()).containsEntry("nominee", "").containsEntry("equal", "");
    }

    @Test
    void whatAnyoneMayWriteInAPodStopsNoOtherPod() {
        addNodes(4, "a");
        start();
        addPod("odd", 1, "{metadata: {labels: {items: 'z'}, annotations: {'dunlin.dev/duration': '<soon>'}}}");
        for (String resource : List.of("device-share/x", "example.com/x")) {
            ObjectNode pod = pod("asks-" + resource.substring(0, 6), 1);
            Fakes.with(
                    (ObjectNode) pod.at("/spec/containers/0/resources"),
                    "{limits: {'" + resource + "': '9000000000000000'}}");
            kube.create(Kube.PODS, pod);
        }

        assertThat(awaitReason("odd", "Invalid")).contains("<soon>");
        awaitReason("asks-device", "Invalid");
        awaitReason("asks-exampl", "Invalid");
        awaitRound();
    }

    private static JsonNode workload(String name, String spec) {
        String labels = "{app: '" + name + "'}";
        return Kube.json(
                "{metadata: {name: '%s'}, spec: {selector: {matchLabels: %s}, template: {metadata: {labels: %s}, spec: %s}, %s}}"
                        .formatted(name, labels, labels, pod(name, 1).path("spec"), spec));
    }
}
