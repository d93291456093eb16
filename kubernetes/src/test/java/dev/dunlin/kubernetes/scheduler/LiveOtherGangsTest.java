package dev.dunlin.kubernetes.scheduler;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.dunlin.kubernetes.scheduler.context.SchedulerSettings;
import dev.dunlin.testbed.Kube;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** The definitions here stand in for Volcano's. */
class LiveOtherGangsTest extends OnControlPlane {
    private static final String GROUPS = "/apis/scheduling.volcano.sh/v1beta1/namespaces/default/podgroups";
    private static final String JOBS = "/apis/batch.volcano.sh/v1alpha1/namespaces/default/jobs";

    @BeforeAll
    static void define() {
        CustomResources.define(kube, "scheduling.volcano.sh", "v1beta1", "PodGroup", "", GROUPS);
        CustomResources.define(kube, "batch.volcano.sh", "v1alpha1", "Job", "", JOBS);
    }

    @AfterEach
    void deleteTheGroups() {
        Stream.of(GROUPS, JOBS).forEach(kube::delete);
    }

    /** Other tests share the control plane, and expect these kinds to be absent. */
    @AfterAll
    static void undefine() {
        if (kube != null) {
            Stream.of("podgroups.scheduling.volcano.sh", "jobs.batch.volcano.sh")
                    .forEach(name -> kube.delete(CustomResources.DEFINITIONS + "/" + name));
            await().atMost(Duration.ofSeconds(40))
                    .until(() -> Stream.of(GROUPS, JOBS).noneMatch(kube::answers));
        }
    }

    @Test
    void onlyOurJobIsAdmittedAndItsGroupFollowsItsPods() {
        addNodes(4, "a");
        addJob("theirs", "schedulerName: 'volcano', tasks: [{template: {spec: {containers: []}}}]");
        addJob("ours", "schedulerName: 'dunlin', tasks: [{template: {spec: {containers: []}}}]");
        addJob(
                "overridden",
                "schedulerName: 'volcano', tasks: [{template: {spec: {schedulerName: 'dunlin', containers: []}}}]");
        addGroup("bare", "minMember: 1");
        addPod("bare", 1, in("bare"), "{spec: {schedulerName: 'volcano'}}");
        startAs("dunlin");
        awaitPhase("ours", "Inqueue");
        awaitPhase("overridden", "Inqueue");

        addPod("member-0", 1, in("ours"));
        awaitReason("member-0", "GangIncomplete");
        addPod("member-1", 1, in("ours"));
        awaitPhase("ours", "Running");
        Stream.of("member-0", "member-1")
                .forEach(pod -> kube.patch(Kube.PODS + "/" + pod + "/status", "{status: {phase: 'Succeeded'}}"));
        awaitPhase("ours", "Completed");

        assertThat(Stream.of("theirs", "bare").map(LiveOtherGangsTest::phaseOf)).containsOnly("");
    }

    @Test
    void roomForExecutorsOutlastsARestartAndEndsWithTheApplication() {
        addNodes(4, "a", "b");
        Stream.of("one", "two").forEach(app -> addGroup(app, "minMember: 1, minResources: {cpu: '7'}"));
        Running first = startAs("dunlin");
        addPod("driver-one", 1, in("one"));
        awaitNode("driver-one");
        addPod("driver-two", 1, in("two"));
        assertThat(awaitReason("driver-two", "Unschedulable")).contains("for the pods to come (cpu 6)");
        first.stop();

        addPod("other", 2);
        startAs("dunlin");
        assertThat(awaitReason("other", "Unschedulable")).contains("default/Gang/one (members to come");
        for (int executor = 0; executor < 3; executor++) {
            addPod("executor-" + executor, 2, in("one"));
            awaitNode("executor-" + executor);
        }
        assertThat(nodes())
                .containsEntry("other", "")
                .containsEntry("driver-two", "")
                .hasSize(6);

        Stream.of("other", "driver-one", "executor-0", "executor-1", "executor-2")
                .forEach(pod -> kube.delete(Kube.PODS + "/" + pod));
        awaitNode("driver-two");
    }

    @Test
    void noRoomIsHeldForAnotherSchedulersGroup() {
        addNodes(4, "a");
        addGroup("theirs", "minMember: 2, minResources: {cpu: '4'}");
        addPods(2, "member", 1, in("theirs"), on("a"), "{spec: {schedulerName: 'volcano'}}");
        startAs("dunlin");
        awaitRound();
        kube.delete(Kube.PODS + "/member-0");
        addPod("ours", 3);

        assertThat(awaitNode("ours")).isEqualTo("a");
    }

    @Test
    void aJobThatIsMarkedForKaiIsAGang() {
        addNodes(2, "a");
        startAs("dunlin");
        String jobs = "/apis/batch/v1/namespaces/default/jobs";
        kube.create(jobs, """
                {metadata: {name: 'train', annotations: {'kai.scheduler/batch-min-member': '3'}},
                 spec: {parallelism: 3, template: {spec: {schedulerName: 'dunlin', restartPolicy: 'Never', terminationGracePeriodSeconds: 0,
                        containers: [{name: 'main', image: 'idle', resources: {requests: {cpu: '1'}}}]}}}}""");
        try {
            eventually(() -> assertThat(nodes()).hasSize(3));
            nodes().keySet().forEach(pod -> awaitReason(pod, "Unschedulable"));
            addNodes(1, "b");
            awaitAllBound(3);
        } finally {
            kube.delete(jobs);
        }
    }

    @Test
    void oneProcessAnswersToSeveralNames() {
        addNodes(4, "a");
        addPod("third", 1, "{spec: {schedulerName: 'volcano'}}");
        addPod("first", 1, inGang(2));
        addPod("second", 1, inGang(2), "{spec: {schedulerName: 'scheduler-plugins-scheduler'}}");
        startAs("dunlin", "scheduler-plugins-scheduler");

        eventually(() -> assertThat(nodes()).isEqualTo(Map.of("first", "a", "second", "a", "third", "")));
    }

    @Test
    void aGroupThatMayNotBeReadHoldsOnlyItsOwnPods() {
        addNodes(4, "a");
        addPod("member", 1, in("g"));
        addPod("plain", 1);
        start();

        assertThat(awaitReason("member", "MissingDependency"))
                .isEqualTo("podgroups.scheduling.volcano.sh cannot be read");
        assertThat(awaitNode("plain")).isEqualTo("a");
    }

    private Running startAs(String... names) {
        return start(
                new SchedulerSettings(plane.adminConfig(), null, List.of(names), null, null, null, NO_AUDIT, null),
                null);
    }

    private void awaitPhase(String group, String phase) {
        eventually(() -> assertThat(phaseOf(group)).isEqualTo(phase));
    }

    private static String phaseOf(String group) {
        return kube.get(GROUPS + "/" + group).at("/status/phase").asText();
    }

    private static String in(String group) {
        return "{metadata: {annotations: {'scheduling.k8s.io/group-name': '" + group + "'}}}";
    }

    private static void addGroup(String name, String spec) {
        addGroup(name, "", spec);
    }

    private static void addGroup(String name, String owner, String spec) {
        kube.create(
                GROUPS,
                "{apiVersion: 'scheduling.volcano.sh/v1beta1', kind: 'PodGroup', metadata: {name: '%s', ownerReferences: [%s]}, spec: {%s}}"
                        .formatted(name, owner, spec));
    }

    /** With the group that Volcano's controller would make. */
    private static void addJob(String name, String spec) {
        String job = "apiVersion: 'batch.volcano.sh/v1alpha1', kind: 'Job'";
        String uid = kube.create(JOBS, "{%s, metadata: {name: '%s'}, spec: {%s}}".formatted(job, name, spec))
                .at("/metadata/uid")
                .asText();
        addGroup(
                name,
                "{%s, name: '%s', uid: '%s', controller: true}".formatted(job, name, uid),
                "minMember: 2, queue: 'default'");
    }
}
