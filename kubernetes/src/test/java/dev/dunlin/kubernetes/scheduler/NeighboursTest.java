package dev.dunlin.kubernetes.scheduler;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dunlin.testbed.Fakes;
import dev.dunlin.testbed.Kube;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What Dunlin owes to other schedulers, autoscalers and kubelets. */
class NeighboursTest extends OnControlPlane {
    private static final String DATABASE = "{metadata: {labels: {app: 'db'}}}";

    @Test
    void aNomineeSatisfiesNoAffinityUntilItIsBound() {
        addNodes(4, "a");
        addNominee("a", 1, DATABASE);
        start();

        addPod("near", 1, """
                {spec: {affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [
                  {topologyKey: 'kubernetes.io/hostname', labelSelector: {matchLabels: {app: 'db'}}}]}}}}""");

        awaitReason("near", "Conflict");
        kube.create(Kube.PODS + "/nominee/binding", "{metadata: {name: 'nominee'}, target: {kind: 'Node', name: 'a'}}");
        assertThat(awaitNode("near")).isEqualTo("a");
    }

    @Test
    void aNomineeDoesNotHoldBackAHigherPodThatNeverPreempts() {
        addNodes(1, "a");
        addNominee("a", 1);
        kube.addPriorityClass("polite", "value: 100, preemptionPolicy: 'Never'");
        start();
        addPod("equal", 1);
        String message = awaitReason("equal", "Unschedulable");

        addPod("polite", 1, "{spec: {priorityClassName: 'polite'}}");

        assertThat(awaitNode("polite")).isEqualTo("a");
        assertThat(message).contains("another scheduler has nominated");
    }

    @Test
    void aPodOverAPercentageCallsForNodesAndStartsWhenTheyCome() throws IOException {
        Path policy =
                Files.writeString(directory.resolve("policy.yaml"), "queues: [{name: default, limit: {cpu: 50%}}]");
        addNodes(4, "a");
        start(policy, null, NO_AUDIT);

        addPod("large", 3);

        assertThat(awaitReason("large", "Unschedulable")).contains("may hold 2 cores");
        addNodes(4, "b");
        awaitNode("large");
    }

    @Test
    void aGangsNodesAreNominatedWhileOneMemberWaitsForItsVolume() {
        addNodes(1, "a", "b");
        kube.create(
                STORAGE + "storageclasses",
                "{metadata: {name: 'slow'}, volumeBindingMode: 'WaitForFirstConsumer', provisioner: 'example.com/slow'}");
        kube.create(CLAIMS, """
                {metadata: {name: 'data'},
                 spec: {storageClassName: 'slow', accessModes: ['ReadWriteOnce'], resources: {requests: {storage: '1Gi'}}}}""");
        addPod(
                "writer",
                1,
                inGang(2),
                "{spec: {volumes: [{name: 'data', persistentVolumeClaim: {claimName: 'data'}}]}}");
        addPod("peer", 1, inGang(2));

        start();

        eventually(() -> {
            assertThat(List.of(nominationOf("writer"), nominationOf("peer"))).containsExactlyInAnyOrder("a", "b");
            assertThat(kube.get(CLAIMS + "/data")
                            .at("/metadata/annotations/volume.kubernetes.io~1selected-node")
                            .asText())
                    .isEqualTo(nominationOf("writer"));
        });
        kube.delete(Kube.PODS + "/writer");
        eventually(() -> assertThat(nominationOf("peer")).isEmpty());
    }

    @Test
    void theReplacementOfARejectedPodGoesElsewhereOrWaits() {
        addNodes(4, "a", "b");
        start();
        kube.create(APPS + "replicasets", """
                {metadata: {name: 'db'}, spec: {replicas: 1, selector: {matchLabels: {app: 'db'}},
                 template: {metadata: {labels: {app: 'db'}}, spec: %s}}}""".formatted(pod("db", 1).path("spec")));

        String first = reject(awaitReplica());
        String second = reject(awaitReplica());

        assertThat(second).isNotEqualTo(first);
        String third = awaitReplica();
        assertThat(awaitReason(third, "Unschedulable")).contains("2 nodes", "UnexpectedAdmissionError");
        addPod("unlike", 2);
        awaitNode("unlike");
        addNodes(4, "c");
        assertThat(awaitNode(third)).isEqualTo("c");
    }

    @Test
    void otherPodsPreferNodesThatHaveRejectedNothing() {
        addNodes(8, "a", "b");
        addPod("busy", 1, on("a"));
        start();
        addPod("rejected", 1);
        assertThat(reject("rejected")).isEqualTo("a");

        addPod("unlike", 2);

        assertThat(awaitNode("unlike")).isEqualTo("b");
    }

    private static void addNominee(String node, int cores, String... additions) {
        kube.create(Kube.PODS, Fakes.with(pod("nominee", cores, additions), "{spec: {schedulerName: 'other'}}"));
        kube.patch(Kube.PODS + "/nominee/status", "{status: {nominatedNodeName: '" + node + "'}}");
    }

    private static String nominationOf(String pod) {
        return stored(pod).at("/status/nominatedNodeName").asText();
    }

    /** The one that has not failed. */
    private String awaitReplica() {
        String path = Kube.PODS + "?labelSelector=app%3Ddb&fieldSelector=status.phase%3DPending";
        eventually(() -> assertThat(kube.items(path)).hasSize(1));
        return Fakes.nameOf(kube.items(path).get(0));
    }

    /** Does as a kubelet does once the pod is bound, and returns its node. */
    private String reject(String pod) {
        String node = awaitNode(pod);
        kube.patch(Kube.PODS + "/" + pod + "/status", """
                {status: {phase: 'Failed', reason: 'UnexpectedAdmissionError',
                          message: 'Pod was rejected: Allocate failed due to no healthy devices'}}""");
        return node;
    }
}
