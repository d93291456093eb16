package dev.dunlin.kubernetes;

import static dev.dunlin.kubernetes.Yaml.manifests;
import static dev.dunlin.kubernetes.Yaml.node;
import static dev.dunlin.kubernetes.Yaml.object;
import static dev.dunlin.kubernetes.Yaml.plan;
import static dev.dunlin.kubernetes.Yaml.pod;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.Objects;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class WorkloadsTest {
    private static final String TEMPLATE =
            "selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{}]}}";

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            Deployment  | paused: false                     | web-0
            Deployment  | replicas: 0                       |
            ReplicaSet  | replicas: 2                       | web-0 web-1
            StatefulSet | replicas: 2, ordinals: {start: 5} | web-5 web-6
            Job         | completions: 9                    | web-0
            Job         | parallelism: 5, completions: 2    | web-0 web-1
            Job         | parallelism: 5, suspend: true     |
            """)
    void aWorkloadWithoutPodsGetsThem(String kind, String spec, String pods) {
        assertThat(String.join(" ", plan(node("n"), workload(kind, "", spec)).keySet())
                        .replace("default/", ""))
                .isEqualTo(Objects.requireNonNullElse(pods, ""));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"ownerReferences: [{kind: ReplicaSet, name: web-5d8f, controller: true}]", "labels: {app: web}"})
    void aDeploymentWithAPodInTheInputIsNotExpanded(String metadata) {
        assertThat(plan(
                        node("n"),
                        workload("Deployment", "", "replicas: 3"),
                        object("Pod", "name: p, " + metadata, "spec: {nodeName: n}")))
                .isEmpty();
    }

    @Test
    void aDeploymentAndItsReplicaSetAreExpandedOnce() {
        String replicaSet = object(
                "ReplicaSet",
                "name: web-5d8f, ownerReferences: [{kind: Deployment, name: web}]",
                "spec: {replicas: 2, " + TEMPLATE + "}");

        assertThat(plan(node("n"), replicaSet, workload("Deployment", "", "replicas: 2")))
                .containsOnlyKeys("default/web-0", "default/web-1");
    }

    @Test
    void aFinishedJobMakesNoPods() {
        assertThat(plan(
                        node("n"),
                        object(
                                "Job",
                                "name: j",
                                "spec: {" + TEMPLATE + "}, status: {conditions: [{type: Complete, status: 'True'}]}")))
                .isEmpty();
    }

    @Test
    void workloadsOfOneNameDoNotLosePodsToEachOther() {
        assertThat(plan(
                        node("n"),
                        workload("Deployment", "", "replicas: 1"),
                        workload("StatefulSet", "", "replicas: 1"),
                        workload("Job", ", namespace: other", "parallelism: 1")))
                .containsOnlyKeys("default/web-0", "default/web-deployment-0", "other/web-0");
    }

    @Test
    void aDaemonSetGetsAPodOnEachNodeThatItSelectsAndTolerates() {
        Map<String, String> plan = plan(
                node("plain", "os: linux", ""),
                node("cordoned", "os: linux", "unschedulable: true"),
                node("tainted", "os: linux", "taints: [{key: gpu, effect: NoSchedule}]"),
                node("windows"),
                object("DaemonSet", "name: agent", "spec: {template: {spec: {nodeSelector: {os: linux}}}}"));

        assertThat(plan).isEqualTo(Map.of("default/agent-plain", "plain", "default/agent-cordoned", "cordoned"));
    }

    @Test
    void aStatefulSetsClaimsUseTheDefaultClassItsTopologyAndAttachSlots() {
        Map<String, String> plan = plan(
                node("a", "zone: east", ""),
                node("b", "zone: west", ""),
                object("CSINode", "name: b", "spec: {drivers: [{name: disk, allocatable: {count: 2}}]}"),
                object(
                        "StorageClass",
                        "name: fast, annotations: {storageclass.kubernetes.io/is-default-class: 'true'}",
                        "provisioner: disk, allowedTopologies: [{matchLabelExpressions: [{key: zone, values: [west]}]}]"),
                workload("StatefulSet", "", "replicas: 3, volumeClaimTemplates: [{metadata: {name: data}}]"));

        assertThat(plan).containsEntry("default/web-0", "b").containsEntry("default/web-1", "b");
        assertThat(plan.get("default/web-2")).startsWith("NoRoom").contains("attached-volumes/disk");
    }

    @Test
    void ephemeralVolumesTakeOneLocalDiskEach() {
        String volume =
                "volumes: [{name: scratch, ephemeral: {volumeClaimTemplate: {spec: {storageClassName: local}}}}]";
        Map<String, String> plan = plan(
                node("a"),
                node("b"),
                object(
                        "StorageClass",
                        "name: local",
                        "provisioner: kubernetes.io/no-provisioner, volumeBindingMode: WaitForFirstConsumer"),
                object(
                        "PersistentVolume",
                        "name: disk",
                        "spec: {storageClassName: local, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [b]}]}]}}}"),
                pod("first", volume),
                pod("second", volume));

        assertThat(plan)
                .isEqualTo(Map.of(
                        "default/first",
                        "b",
                        "default/second",
                        "Conflict: 2 nodes have no volume for the claim default/second-scratch"));
    }

    @Test
    void anEphemeralVolumeDoesNotTakeOverAnotherClaimOfItsName() {
        assertThat(plan(
                        node("n"),
                        object("PersistentVolumeClaim", "name: p-v", ""),
                        pod("p", "volumes: [{name: v, ephemeral: {}}]")))
                .containsEntry("default/p", "VolumeNotReady: the claim default/p-v was not made for this pod");
    }

    @Test
    void aBoundPodsInlineDiskTakesAnAttachSlot() {
        Map<String, String> plan = plan(
                node("n"),
                object("CSINode", "name: n", "spec: {drivers: [{name: ebs.csi.aws.com, allocatable: {count: 1}}]}"),
                object("StorageClass", "name: ebs", "provisioner: ebs.csi.aws.com"),
                pod("old", "nodeName: n, volumes: [{awsElasticBlockStore: {volumeID: vol-1}}]"),
                pod("new", "volumes: [{name: v, ephemeral: {volumeClaimTemplate: {spec: {storageClassName: ebs}}}}]"));

        assertThat(plan.get("default/new")).startsWith("NoRoom");
    }

    @Test
    void aWorkloadThatHasFewerPodsThanItWantsGetsAWarning() {
        assertThat(manifests(
                                workload("Deployment", "", "replicas: 30"),
                                object("Pod", "name: p, labels: {app: web}", "spec: {}"))
                        .warnings())
                .containsExactly(
                        "Deployment default/web wants 30 pods and has 1 in the input; the rest are not planned");
    }

    private static String workload(String kind, String metadata, String spec) {
        return object(kind, "name: web" + metadata, "spec: {" + spec + ", " + TEMPLATE + "}");
    }
}
