package dev.dunlin.kubernetes.scheduler;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.dunlin.kubernetes.scheduler.context.SchedulerSettings;
import dev.dunlin.testbed.Fakes;
import dev.dunlin.testbed.FaultProxy.Fate;
import dev.dunlin.testbed.Kube;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Gangs under the real Job and Deployment controllers. The tests play the kubelet. */
@Tag("slow")
class RunningGangsTest extends OnControlPlane {
    private static final String JOBS = "/apis/batch/v1/namespaces/default/jobs";
    private static final String PER_JOB = "annotations: {'dunlin.dev/gang-per-job': 'true'}";

    @AfterEach
    void removeTheWorkloads() {
        kube.delete(JOBS);
        kube.delete(APPS + "deployments");
        kube.delete(APPS + "replicasets");
        eventually(() -> {
            kube.delete(Kube.PODS);
            assertThat(nodes()).isEmpty();
        });
    }

    @Test
    void aCrashedMembersRoomIsHeldThroughItsJobsBackOffAndARestart() throws IOException {
        addNodes(4, "a", "b", "c");
        Running host = startImpatient();
        addJob("train", 3, 4, gang(3));
        awaitAllBound(3);
        Map<String, String> before = nodes();
        String crashed = before.keySet().iterator().next();

        setPhase(crashed, "Failed");
        addPod("notebook", 1);
        awaitReason("notebook", "Unschedulable");
        host.stop();
        startImpatient();

        eventually(() -> assertThat(podsOf("train")).hasSize(4).doesNotContainValue(""));
        assertThat(nodes()).containsAllEntriesOf(before).containsEntry("notebook", "");
    }

    @Test
    void aGangRunsOnThroughADrainAndItsReplacementGoesFirst() throws IOException {
        addNodes(4, "a", "b", "c");
        startImpatient();
        addJob("train", 3, 4, gang(3));
        awaitAllBound(3);
        addPod("older", 4);
        Map<String, String> survivors = podsOf("train");

        kube.patch(Kube.NODES + "/a", "{spec: {unschedulable: true}}");
        String drained = podOn("a");
        survivors.remove(drained);
        kube.delete(Kube.PODS + "/" + drained);
        eventually(() -> assertThat(podsOf("train")).containsValue(""));
        awaitRound();
        assertThat(podsOf("train")).containsAllEntriesOf(survivors);
        addNodes(4, "d");

        eventually(() -> assertThat(podsOf("train").values()).containsExactlyInAnyOrder("b", "c", "d"));
        assertThat(nodes()).containsAllEntriesOf(survivors).containsEntry("older", "");
    }

    @Test
    void aReplacementWhoseVolumeFailsHarmsNoSurvivorAndKeepsItsRoom() {
        addNodes(1, "a", "b", "c");
        addPod("member-0", 1, inGang(3), on("a"));
        addPod("member-1", 1, inGang(3), on("b"));
        kube.create(
                STORAGE + "storageclasses",
                "{metadata: {name: 'late'}, provisioner: 'disks.example.com', volumeBindingMode: 'WaitForFirstConsumer'}");
        kube.create(
                CLAIMS,
                "{metadata: {name: 'data'}, spec: {storageClassName: 'late', accessModes: ['ReadWriteOnce'], resources: {requests: {storage: '1Gi'}}}}");
        addPod(
                "member-2",
                1,
                inGang(3),
                "{spec: {volumes: [{name: 'data', persistentVolumeClaim: {claimName: 'data'}}]}}");
        Running host = start();
        eventually(() -> assertThat(selectedNode()).isEqualTo("c"));
        addPod("notebook", 1);

        kube.patch(CLAIMS + "/data", "{metadata: {annotations: {'volume.kubernetes.io/selected-node': null}}}");

        eventually(() -> assertThat(host.meter("binding.failures")).isPositive());
        eventually(() -> assertThat(selectedNode()).isEqualTo("c"));
        awaitRound();
        assertThat(nodes()).isEqualTo(Map.of("member-0", "a", "member-1", "b", "member-2", "", "notebook", ""));
    }

    @Test
    void aRolloutWhosePodsFitNowhereStopsAtItsFirstPodAndOneThatChangesTheSizeGoesThrough() throws IOException {
        addNodes(1, "a", "b", "c", "d");
        startImpatient();
        String deployment = APPS + "deployments/serve";
        kube.create(
                APPS + "deployments",
                "{metadata: {name: 'serve'}, spec: {replicas: 4, selector: {matchLabels: {app: 'serve'}}, template: "
                        + template("serve", 1, gang(4), "Always") + "}}");
        awaitAllBound(4);
        makeReady();

        kube.patch(deployment, "{spec: {template: {spec: {nodeSelector: {rack: 'none'}}}}}");
        eventually(() -> assertThat(nodes().values())
                .hasSize(5)
                .filteredOn(String::isEmpty)
                .hasSize(2));
        awaitRound();
        assertThat(nodes().values()).filteredOn(node -> !node.isEmpty()).hasSize(3);
        assertThat(log).noneMatch(line -> line.startsWith("stopped"));

        kube.patch(
                deployment,
                "{spec: {template: {metadata: {annotations: {'dunlin.dev/gang-size': '3'}}, spec: {nodeSelector: null}}}}");
        eventually(() -> {
            makeReady();
            assertThat(kube.items(Kube.PODS))
                    .hasSize(4)
                    .allMatch(pod -> !Fakes.nodeOf(pod).isEmpty()
                            && pod.at("/metadata/annotations/dunlin.dev~1gang-size")
                                    .asText()
                                    .equals("3"));
        });
    }

    @Test
    void eachJobIsAGangOfItsOwnWithOneAnnotationOrWithOneName() {
        addNodes(1, "a", "b", "c", "d");
        start(new SchedulerSettings(plane.adminConfig(), "dunlin", null, null, NO_AUDIT, null), null);
        addJob("first", 3, 1, gang(3));
        awaitAllBound(3);

        addJob("second", 3, 1, gang(3));
        addJob("third", 2, 1, PER_JOB);
        eventually(() -> assertThat(nodes()).hasSize(8));
        awaitRound();
        assertThat(podsOf("second").values()).containsOnly("");
        assertThat(podsOf("third").values()).containsOnly("");

        addNodes(1, "e");
        eventually(() -> assertThat(podsOf("third")).doesNotContainValue(""));
        assertThat(podsOf("second").values()).containsOnly("");
    }

    @Test
    void survivorsThatAreToBeStoppedAreWarnedFirst() {
        addNodes(1, "a");
        String stopping = "{metadata: {annotations: {'dunlin.dev/gang-stop-after': '3s'}}}";
        addPod("member-0", 1, inGang(2), stopping, on("a"));
        String events = "/api/v1/events?fieldSelector=involvedObject.uid%3D"
                + stored("member-0").at("/metadata/uid").asText();
        addPod("member-1", 1, inGang(2), stopping);

        start();

        eventually(() -> assertThat(kube.items(events))
                .extracting(event -> event.path("reason").asText())
                .containsExactly("GangWillStop", "GangBroken"));
        assertThat(kube.items(events).get(0).path("message").asText())
                .contains("unless it is whole by", "will be stopped");
    }

    @Test
    void aJobThatIsMadeLargerThanTheClusterKeepsWhatRuns() {
        addNodes(1, "a", "b");
        start(new SchedulerSettings(plane.adminConfig(), "dunlin", null, null, NO_AUDIT, null), null);
        addJob(
                "train",
                2,
                1,
                "annotations: {'dunlin.dev/gang-per-job': 'true', 'dunlin.dev/gang-stop-after': '0'}",
                "null");
        awaitAllBound(2);
        Map<String, String> before = nodes();

        kube.patch(JOBS + "/train", "{spec: {parallelism: 3}}");
        eventually(() -> assertThat(nodes()).hasSize(3));
        awaitRound();

        assertThat(podsOf("train")).containsAllEntriesOf(before);
        assertThat(log).noneMatch(line -> line.startsWith("stopped"));
    }

    @Test
    void aStartThatAnEarlierLeaderLeftHalfDoneIsUndoneIfItCannotBeFinished() {
        addNodes(1, "a");
        addPods(2, "member", 1, inGang(2));
        kube.create(Kube.PODS + "/member-0/binding", "{metadata: {name: 'member-0'}, target: {name: 'a'}}");

        start();

        eventually(() -> assertThat(nodes()).isEqualTo(Map.of("member-1", "")));
    }

    @Test
    void aReplacementThatIsRefusedAgainAndAgainHarmsNoSurvivor() {
        addNodes(2, "a");
        addPod("member-0", 1, inGang(2), on("a"));
        addPod("member-1", 1, inGang(2));
        proxy.decide(call -> call.path().endsWith("member-1/binding") ? new Fate.Refuse(403, 0) : Fate.PASS);
        Running host = start();

        eventually(() -> assertThat(host.meter("binding.failures")).isGreaterThan(4));
        proxy.decide(call -> Fate.PASS);

        awaitAllBound(2);
    }

    /** Room is reserved at once, which must not hurry the end of a gang. */
    private Running startImpatient() throws IOException {
        Path policy = Files.writeString(directory.resolve("policy.yaml"), "reserveAfter: 0");
        return start(policy, null, NO_AUDIT);
    }

    private static String gang(int size) {
        return "annotations: {'dunlin.dev/gang-size': '" + size + "'}, labels: {'dunlin.dev/gang': 'g'}";
    }

    private static JsonNode template(String app, int cores, String metadata, String restartPolicy) {
        return pod(
                        "",
                        cores,
                        "{metadata: {" + metadata + "}}",
                        "{metadata: {labels: {app: '%s'}}, spec: {restartPolicy: '%s'}}".formatted(app, restartPolicy))
                .retain("metadata", "spec");
    }

    private static void addJob(String name, int pods, int cores, String metadata) {
        addJob(name, pods, cores, metadata, Integer.toString(pods));
    }

    private static void addJob(String name, int pods, int cores, String metadata, String completions) {
        kube.create(
                JOBS,
                "{metadata: {name: '%s'}, spec: {parallelism: %d, completions: %s, template: %s}}"
                        .formatted(name, pods, completions, template(name, cores, metadata, "Never")));
    }

    /** By pod, its node. */
    private static Map<String, String> podsOf(String app) {
        return kube.items(Kube.PODS + "?labelSelector=app%3D" + app).stream()
                .filter(pod -> !pod.at("/metadata/deletionTimestamp").isTextual())
                .collect(Collectors.toMap(Fakes::nameOf, Fakes::nodeOf));
    }

    private static String podOn(String node) {
        return Fakes.nameOf(
                kube.items(Kube.PODS + "?fieldSelector=spec.nodeName%3D" + node).get(0));
    }

    private static String selectedNode() {
        return kube.get(CLAIMS + "/data")
                .at("/metadata/annotations/volume.kubernetes.io~1selected-node")
                .asText();
    }

    private static void setPhase(String pod, String phase) {
        kube.patch(Kube.PODS + "/" + pod + "/status", "{status: {phase: '" + phase + "'}}");
    }

    private static void makeReady() {
        List<JsonNode> pods = kube.items(Kube.PODS + "?fieldSelector=status.phase%3DPending");
        pods.stream().filter(pod -> !Fakes.nodeOf(pod).isEmpty()).forEach(pod -> {
            try {
                kube.patch(
                        Kube.PODS + "/" + Fakes.nameOf(pod) + "/status",
                        "{status: {phase: 'Running', conditions: [{type: 'Ready', status: 'True'}]}}");
            } catch (IllegalStateException deletedMeanwhile) {
                assertThat(deletedMeanwhile).hasMessageContaining("NotFound");
            }
        });
    }
}
