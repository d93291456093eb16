package dev.dunlin.kubernetes.scheduler;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dunlin.testbed.FaultProxy;
import dev.dunlin.testbed.Kube;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class VolumeBindingTest extends OnControlPlane {
    private static final String CLAIM_SPEC =
            "{storageClassName: 'disks', accessModes: ['ReadWriteOnce'], resources: {requests: {storage: '1Gi'}}}";
    private static final String SELECTED = "/metadata/annotations/volume.kubernetes.io~1selected-node";

    @Test
    void existingVolumesAreBoundBeforeTheirPodsAndNoneTwice() {
        addNodes(4, "a", "b", "c");
        addClass("kubernetes.io/no-provisioner");
        Stream.of("b", "c").forEach(node -> addVolume("on-" + node, node, ""));
        Stream.of("one", "two").forEach(name -> addClaim(name, ""));
        Stream.of("one", "two").forEach(name -> addPod(name, 1, using(name)));
        addPod("sharing", 1, using("one"));
        List<String> volumesWhenBound = Collections.synchronizedList(new ArrayList<>());
        proxy.decide(call -> {
            if (call.path().endsWith("/one/binding")) {
                volumesWhenBound.add(
                        kube.get(CLAIMS + "/one").at("/spec/volumeName").asText());
            }
            return FaultProxy.Fate.PASS;
        });

        start();

        awaitAllBound(3);
        assertThat(volumesWhenBound).containsOnly("on-" + awaitNode("one"));
        assertThat(List.of(awaitNode("sharing"), awaitNode("two"))).containsExactlyInAnyOrder("b", "c");
    }

    @Test
    void anEphemeralVolumeIsMadeForTheChosenNodeAndItsProvisionerMayAskForAnother() {
        addNodes(1, "a", "b");
        addClass("disks.example.com");
        start();
        addPod(
                "pod",
                1,
                "{spec: {volumes: [{name: 'scratch', ephemeral: {volumeClaimTemplate: {spec: " + CLAIM_SPEC + "}}}]}}");
        String claim = CLAIMS + "/pod-scratch";
        eventually(() -> assertThat(
                        kube.answers(claim) ? kube.get(claim).at(SELECTED).asText() : "")
                .isNotEmpty());
        String first = kube.get(claim).at(SELECTED).asText();
        String second = first.equals("a") ? "b" : "a";

        kube.patch(claim, "{metadata: {annotations: {'volume.kubernetes.io/selected-node': null}}}");

        eventually(() -> assertThat(kube.get(claim).at(SELECTED).asText()).isEqualTo(second));
        addPod("rival", 1);
        assertThat(awaitNode("rival")).isEqualTo(first);
        assertThat(nodes()).containsEntry("pod", "");
        addVolume(
                "made",
                second,
                "claimRef: {namespace: 'default', name: 'pod-scratch', uid: '"
                        + kube.get(claim).at("/metadata/uid").asText() + "'}");
        assertThat(awaitNode("pod")).isEqualTo(second);
    }

    @Test
    void aVolumeThatIsStillAttachedKeepsItsSlot() {
        addNodes(4, "a");
        kube.create(
                STORAGE + "csinodes",
                "{metadata: {name: 'a'}, spec: {drivers: [{name: 'disks.example.com', nodeID: 'a', allocatable: {count: 26}}]}}");
        for (int disk = 0; disk <= 26; disk++) {
            String name = "disk-" + disk;
            addVolume(name, "a", "claimRef: {namespace: 'default', name: '" + name + "'}");
            addClaim(name, name);
            if (disk < 26) {
                addPod(name, 0, using(name), on("a"));
                kube.create(
                        STORAGE + "volumeattachments",
                        "{metadata: {name: '%s'}, spec: {attacher: 'disks.example.com', nodeName: 'a', source: {persistentVolumeName: '%s'}}}"
                                .formatted(name, name));
            }
        }
        start();
        addPod("next", 1, using("disk-26"));
        assertThat(awaitReason("next", "Unschedulable")).contains("attached-volumes/disks.example.com");

        kube.delete(Kube.PODS + "/disk-0");
        awaitRound();

        assertThat(nodes()).containsEntry("next", "");
        kube.delete(STORAGE + "volumeattachments/disk-0");
        awaitNode("next");
    }

    @Test
    void aPodWhoseClaimIsMissingOrHasNoVolumeDoesNotCallForNodes() {
        addNodes(1, "a");
        addClass("kubernetes.io/no-provisioner");
        addPod("pod", 1, using("data"));
        start();
        assertThat(awaitReason("pod", "VolumeNotReady")).isEqualTo("the claim default/data does not exist");

        addClaim("data", "");

        awaitReason("pod", "Conflict");
        addVolume("late", "a", "");
        awaitNode("pod");
    }

    @Test
    void aVolumeThatIsBeingMadeTakesItsSpace() {
        addNodes(4, "a");
        addClass("counted.example.com");
        String capacities = STORAGE + "namespaces/default/csistoragecapacities";
        kube.create(STORAGE + "csidrivers", "{metadata: {name: 'counted.example.com'}, spec: {storageCapacity: true}}");
        kube.create(
                capacities, "{metadata: {name: 'a'}, storageClassName: 'disks', capacity: '1500Mi', nodeTopology: {}}");
        try {
            Stream.of("one", "two").forEach(name -> addClaim(name, ""));
            addPod("one", 1, using("one"));
            start();
            eventually(() ->
                    assertThat(kube.get(CLAIMS + "/one").at(SELECTED).asText()).isEqualTo("a"));

            addPod("two", 1, using("two"));

            eventually(() -> assertThat(
                            condition("two", "PodScheduled").path("message").asText())
                    .contains("no volume for the claim default/two"));
            kube.delete(Kube.PODS + "/one");
            eventually(() ->
                    assertThat(kube.get(CLAIMS + "/two").at(SELECTED).asText()).isEqualTo("a"));
        } finally {
            Stream.of(capacities, STORAGE + "csidrivers").forEach(kube::delete);
        }
    }

    private static void addClass(String provisioner) {
        kube.create(
                STORAGE + "storageclasses",
                "{metadata: {name: 'disks'}, volumeBindingMode: 'WaitForFirstConsumer', provisioner: '" + provisioner
                        + "'}");
    }

    private static void addClaim(String name, String volume) {
        kube.create(
                CLAIMS,
                "{metadata: {name: '" + name + "'}, spec: "
                        + CLAIM_SPEC.replaceFirst("\\{", "{volumeName: '" + volume + "', ") + "}");
    }

    private static void addVolume(String name, String node, String spec) {
        kube.create(VOLUMES, """
                {metadata: {name: '%s'},
                 spec: {storageClassName: 'disks', accessModes: ['ReadWriteOnce'], capacity: {storage: '1Gi'},
                        csi: {driver: 'disks.example.com', volumeHandle: '%s'},
                        nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [
                          {key: 'kubernetes.io/hostname', operator: 'In', values: ['%s']}]}]}}, %s}}""".formatted(name, name, node, spec));
    }

    private static String using(String claim) {
        return "{spec: {volumes: [{name: 'data', persistentVolumeClaim: {claimName: '" + claim + "'}}]}}";
    }
}
