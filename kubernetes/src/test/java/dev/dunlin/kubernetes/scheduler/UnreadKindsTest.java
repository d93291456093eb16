package dev.dunlin.kubernetes.scheduler;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dunlin.testbed.FaultProxy.Fate;
import dev.dunlin.testbed.Kube;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class UnreadKindsTest extends OnControlPlane {
    private static final String DISK = "storageClassName: 'disks', accessModes: ['ReadWriteOnce']";

    @Test
    void onlyAPodWhoseVolumeIsYetToBeMadeWaitsForStorageCapacities() {
        addNodes(4, "a");
        kube.create(
                VOLUMES,
                "{metadata: {name: 'old'}, spec: {" + DISK
                        + ", capacity: {storage: '1Gi'}, hostPath: {path: '/data'}, claimRef: {namespace: 'default', name: 'old'}}}");
        addPodWithClaim("old", "old");
        eventually(
                () -> assertThat(kube.get(CLAIMS + "/old").at("/status/phase").asText())
                        .isEqualTo("Bound"));
        addPodWithClaim("new", "");
        refuse("csistoragecapacities", 403);
        Running host = start();

        awaitRound();
        awaitNode("old");
        assertThat(awaitReason("new", "MissingDependency")).isEqualTo("csistoragecapacities cannot be read");

        proxy.decide(call -> Fate.PASS);
        awaitReason("new", "VolumeNotReady");
        assertThat(host.host().isReady()).isTrue();
    }

    @Test
    void aKindWhoseListHangsIsNotWaitedForAndItsObjectsAreNotCalledAbsent() {
        addNodes(4, "a");
        addPodWithClaim("data", "");
        proxy.decide(call -> call.path().contains("/persistentvolumeclaims?")
                ? new Fate.Pass(new CompletableFuture<>(), true)
                : Fate.PASS);
        start();

        awaitRound();
        assertThat(awaitReason("data", "MissingDependency")).isEqualTo("persistentvolumeclaims cannot be read");
    }

    @Test
    void nobodyIsEvictedWhileBudgetsCannotBeRead() throws IOException {
        addNodes(1, "a");
        addPod("victim", 1, on("a"));
        start();
        refuse("poddisruptionbudgets", 503);
        proxy.cutWatches();
        eventually(() -> assertThat(List.copyOf(log)).anyMatch(line -> line.contains("no pod is evicted")));

        addPod("urgent", 1, urgent());

        awaitReason("urgent", "Unschedulable");
        awaitRound();
        assertThat(nodes()).containsEntry("victim", "a");
        proxy.decide(call -> Fate.PASS);
        awaitNode("urgent");
    }

    @Test
    void withoutNamespacesAPodWaitsIfItsOwnRuleOrAnothersChoosesThemByLabel() {
        addNodes(4, "a");
        String apart = """
                {spec: {affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [
                  {topologyKey: 'kubernetes.io/hostname', labelSelector: {matchLabels: {app: 'noisy'}},
                   namespaceSelector: {matchLabels: {tier: 'batch'}}}]}}}}""";
        addPod("shy", 1, apart, on("a"));
        addPod("also-shy", 1, apart);
        addPod("noisy", 1, "{metadata: {labels: {app: 'noisy'}}}");
        refuse("namespaces", 403);
        start();

        awaitRound();
        assertThat(List.of("also-shy", "noisy"))
                .map(pod -> awaitReason(pod, "MissingDependency"))
                .containsOnly("namespaces cannot be read");

        proxy.decide(call -> Fate.PASS);
        awaitAllBound(3);
        // The check after each test knows no namespace selectors.
        kube.delete(Kube.PODS + "/noisy");
    }

    private void refuse(String resource, int status) {
        proxy.decide(call -> call.path().contains("/" + resource + "?") ? new Fate.Refuse(status, 0) : Fate.PASS);
    }

    private static void addPodWithClaim(String name, String volume) {
        kube.create(
                CLAIMS,
                "{metadata: {name: '%s'}, spec: {%s, volumeName: '%s', resources: {requests: {storage: '1Gi'}}}}"
                        .formatted(name, DISK, volume));
        addPod(name, 1, "{spec: {volumes: [{name: 'data', persistentVolumeClaim: {claimName: '" + name + "'}}]}}");
    }
}
