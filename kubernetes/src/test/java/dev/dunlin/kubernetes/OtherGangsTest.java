package dev.dunlin.kubernetes;

import static dev.dunlin.kubernetes.Yaml.gpuNode;
import static dev.dunlin.kubernetes.Yaml.manifests;
import static dev.dunlin.kubernetes.Yaml.object;
import static dev.dunlin.kubernetes.Yaml.plan;
import static dev.dunlin.kubernetes.Yaml.planUnder;
import static dev.dunlin.kubernetes.Yaml.replicas;
import static dev.dunlin.kubernetes.Yaml.started;
import static dev.dunlin.kubernetes.Yaml.translate;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.dunlin.engine.policy.Policy;
import dev.dunlin.kubernetes.objects.ClusterObjects;
import dev.dunlin.kubernetes.plan.Plan;
import dev.dunlin.kubernetes.translation.ClusterEvents;
import dev.dunlin.runtime.input.InputException;
import dev.dunlin.runtime.policy.HostPolicy;
import dev.dunlin.runtime.policy.LivePolicy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The gangs of other systems, in a plan. */
class OtherGangsTest {
    private static final String IN_VOLCANO = "annotations: {scheduling.k8s.io/group-name: g}";
    private static final String IN_NATIVE = "schedulingGroup: {podGroupName: g}";
    private static final String KUEUE =
            "labels: {kueue.x-k8s.io/pod-group-name: g}, annotations: {kueue.x-k8s.io/pod-group-total-count: '3'%s}";
    private static final String[] RACKS = {
        gpuNode("a1", 2, "rack: a"), gpuNode("b1", 2, "rack: b"), gpuNode("b2", 1, "rack: b")
    };

    @TempDir
    Path directory;

    static Stream<List<String>> gangsOfThree() {
        return Stream.of(
                List.of(volcano("minMember: 3"), workers(IN_VOLCANO, "")),
                List.of(kai("minMember: 3"), workers("annotations: {pod-group-name: g}", "")),
                List.of(own("v1beta1", "schedulingPolicy: {gang: {minCount: 3}}"), workers("", IN_NATIVE)),
                List.of(
                        own("v1alpha2", "schedulingPolicy: {gang: {minCount: 3}}, disruptionMode: PodGroup"),
                        workers("", IN_NATIVE)),
                List.of(workers(KUEUE.formatted(""), "")),
                List.of(workers(
                        yuniKorn(
                                "app", "{\"name\": \"w\", \"minMember\": 3, \"minResource\": {\"nvidia.com/gpu\": 1}}"),
                        "")));
    }

    @ParameterizedTest
    @MethodSource("gangsOfThree")
    void aGangStartsWholeOrNotAtAll(List<String> gang) {
        assertThat(plan(with(gang, gpuNode("n", 2, ""))).values())
                .hasSize(3)
                .allSatisfy(outcome ->
                        assertThat(outcome).contains("its gang needs 3 tasks to start together and 2 would fit"));
        assertThat(plan(with(gang, gpuNode("n", 3, ""))).values()).containsExactly("n", "n", "n");
    }

    static Stream<List<String>> gangsInOneRack() {
        return Stream.of(
                List.of(
                        volcano("minMember: 3, networkTopology: {mode: hard, highestTierAllowed: 1}"),
                        workers(IN_VOLCANO, "")),
                List.of(volcano("minMember: 3, networkTopology: {highestTierName: rack}"), workers(IN_VOLCANO, "")),
                List.of(
                        volcano("minMember: 3"),
                        workers("annotations: {scheduling.k8s.io/group-name: g, dunlin.dev/gang-topology: rack}", "")),
                List.of(
                        kai("minMember: 3, topologyConstraint: {requiredTopologyLevel: rack}"),
                        workers("annotations: {pod-group-name: g}", "")),
                List.of(
                        kai("subGroups: [{name: w, minMember: 3, topologyConstraint: {requiredTopologyLevel: rack}}]"),
                        workers("annotations: {pod-group-name: g}, labels: {kai.scheduler/subgroup-name: w}", "")),
                List.of(
                        own(
                                "v1beta1",
                                "schedulingPolicy: {gang: {minCount: 3}}, schedulingConstraints: {topology: [{key: rack}]}"),
                        workers("", IN_NATIVE)),
                List.of(workers(KUEUE.formatted(", kueue.x-k8s.io/podset-required-topology: rack"), "")));
    }

    @ParameterizedTest
    @MethodSource("gangsInOneRack")
    void aRequiredLevelIsKeptTo(List<String> gang) throws IOException {
        assertThat(nodesUnder("topology: [rack]", with(gang, RACKS))).containsExactlyInAnyOrder("b1", "b1", "b2");
        assertThat(nodesUnder("topology: [rack]", with(gang, RACKS[0], RACKS[1])))
                .isEmpty();
    }

    @Test
    void aJobsOwnMarksGiveItsPodsAMinimumALevelAndAQueue() {
        String job = object(
                "Job",
                "name: j, labels: {kai.scheduler/queue: q}, annotations: {kai.scheduler/batch-min-member: '3', kai.scheduler/topology-required-placement: rack}",
                "spec: {parallelism: 5, template: {spec: {" + Yaml.asking("limits: {nvidia.com/gpu: 1}") + "}}}");

        assertThat(planUnder(Policy.DEFAULT, with(List.of(job), RACKS)).started())
                .extracting(pod -> pod.queue() + " " + pod.placement().node())
                .containsExactlyInAnyOrder("default.q b1", "default.q b1", "default.q b2");
    }

    @Test
    void aSoftLevelHoldsNoGangBack() {
        assertThat(plan(
                                volcano("minMember: 3, networkTopology: {mode: soft, highestTierAllowed: 1}"),
                                workers(IN_VOLCANO, ""),
                                RACKS[0],
                                RACKS[1])
                        .values())
                .containsOnly("a1", "b1");
    }

    @Test
    void eachOfVolcanosSubgroupsTakesADomain() throws IOException {
        String group = volcano(
                "minMember: 4, subGroupPolicy: [{name: w, subGroupSize: 2, matchLabelKeys: [part], networkTopology: {highestTierAllowed: 1}}]");
        String first = replicas("one", 2, IN_VOLCANO + ", labels: {part: '1'}", 1, "");
        String second = replicas("two", 2, IN_VOLCANO + ", labels: {part: '2'}", 1, "");
        List<String> gang = List.of(group, first, second);

        assertThat(nodesUnder("topology: [rack]", with(gang, RACKS[0], RACKS[1])))
                .isIn(List.of("a1", "a1", "b1", "b1"), List.of("b1", "b1", "a1", "a1"));
        assertThat(nodesUnder("topology: [rack]", with(gang, gpuNode("a", 3, "rack: a"), gpuNode("b", 1, "rack: b"))))
                .isEmpty();
    }

    @Test
    void eachOfVolcanosTasksNeedsItsMinimumUnlessTheyExceedTheGroups() {
        String workers = workers("annotations: {scheduling.k8s.io/group-name: g, volcano.sh/task-spec: worker}", "");

        assertThat(plan(gpuNode("n", 8, ""), volcano("minMember: 3, minTaskMember: {ps: 1, worker: 2}"), workers)
                        .values())
                .containsOnly("GangIncomplete: its gang needs 1 task in the role ps and has 0");
        assertThat(plan(gpuNode("n", 8, ""), volcano("minMember: 2, minTaskMember: {ps: 1, worker: 2}"), workers)
                        .values())
                .containsOnly("n");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            scheduling.volcano.sh/v1beta1 | networkTopology: {highestTierAllowed: 2}       | a networkTopology's tier 2, for which the policy's topology has no level,
            scheduling.volcano.sh/v1beta1 | subGroupPolicy: [{name: w, subGroupSize: 2}]   | a subGroupSize in a PodGroup with more pods than its minimum
            scheduling.volcano.sh/v1beta1 | deviceTopology: {fabric: hard}                 | a PodGroup's spec.deviceTopology
            scheduling.run.ai/v2alpha2    | subGroups: [{name: a, parent: b}]              | a PodGroup's spec.subGroups[0].parent
            scheduling.k8s.io/v1beta1     | disruptionMode: {all: {}}                      | a disruptionMode of all in a PodGroup with more pods than its minimum
            scheduling.k8s.io/v1beta1     | resourceClaims: [{name: c}]                    | a PodGroup's spec.resourceClaims
            """)
    void whatCannotBeHonouredWaits(String api, String spec, String feature) {
        String pods = api.contains("volcano")
                ? workers(IN_VOLCANO, "")
                : api.contains("run.ai") ? workers("annotations: {pod-group-name: g}", "") : workers("", IN_NATIVE);

        assertThat(plan(gpuNode("n", 8, ""), podGroup(api, "g", spec), pods).values())
                .containsOnly("Unsupported: " + feature + " is not supported");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            annotations: {scheduling.k8s.io/group-name: g}                                       | MissingDependency: the PodGroup default/g is not in the input
            labels: {kueue.x-k8s.io/pod-group-name: g}                                           | kueue.x-k8s.io/pod-group-total-count is missing
            annotations: {yunikorn.apache.org/task-group-name: w}                                | a task group needs the label applicationId
            labels: {applicationId: a}, annotations: {yunikorn.apache.org/task-groups: many}     | task-groups is not a JSON list of groups
            labels: {applicationId: a}, annotations: {yunikorn.apache.org/task-groups: "[{}]"}   | task-groups is not a JSON list of groups
            """)
    void aMarkThatIsNotEnoughSaysWhatItLacks(String metadata, String message) {
        assertThat(plan(gpuNode("n", 8, ""), kai("minMember: 1"), workers(metadata, ""))
                        .get("default/w-0"))
                .contains(message);
    }

    @Test
    void aNeedBeyondTheLimitsIsRefusedWithItsPlace() {
        assertThatThrownBy(() -> plan(volcano("minResources: {memory: 2Pi}")))
                .isInstanceOf(InputException.class)
                .hasMessageContainingAll("PodGroup", "1Pi");
    }

    @Test
    void aBasicGroupHoldsNoPodBack() {
        assertThat(started(planUnder(
                        Policy.DEFAULT,
                        gpuNode("n", 2, ""),
                        own("v1beta1", "schedulingPolicy: {basic: {}}"),
                        workers("", IN_NATIVE))))
                .hasSize(2);
    }

    @Test
    void noQueueStopsTheSurvivorsOfKubernetesOwnGang() {
        assertThat(translate(own("v1beta1", "schedulingPolicy: {gang: {minCount: 3}}"), workers("", IN_NATIVE))
                        .waiting())
                .allMatch(task -> task.job().gang().changing());
    }

    @ParameterizedTest
    @ValueSource(strings = {"scheduling.x-k8s.io/v1alpha1", "scheduling.volcano.sh/v1beta1", "YuniKorn"})
    void aDriverStartsOnlyWithRoomForItsExecutors(String api) {
        List<String> documents = new ArrayList<>(List.of(gpuNode("n", 6, "")));
        for (String app : List.of("a", "b")) {
            String marks = api.equals("YuniKorn")
                    ? yuniKorn(
                            app,
                            "{\"minMember\": 1, \"minResource\": {\"nvidia.com/gpu\": 1}}, {\"minMember\": 3, \"minResource\": {\"nvidia.com/gpu\": \"1\"}}")
                    : api.contains("volcano")
                            ? "annotations: {scheduling.k8s.io/group-name: " + app + "}"
                            : "labels: {scheduling.x-k8s.io/pod-group: " + app + "}";
            documents.add(
                    podGroup(
                            api.equals("YuniKorn") ? "scheduling.x-k8s.io/v1alpha1" : api,
                            app,
                            "minMember: 1, minResources: {nvidia.com/gpu: 4, requests.nvidia.com/gpu: 4, count/pods: 4, pods: 4}"));
            documents.add(replicas(app, 1, marks, 1, ""));
        }
        documents.add(replicas("other", 1, "", 3, ""));
        Map<String, String> outcomes = plan(documents.toArray(String[]::new));

        assertThat(outcomes).containsEntry("default/a-0", "n");
        assertThat(outcomes.get("default/b-0"))
                .contains("its gang needs room for 1 task and for the tasks to come (nvidia.com/gpu 3)");
        assertThat(outcomes.get("default/other-0")).startsWith("RoomHeld").contains("default/Gang/a (members to come");
    }

    @Test
    void executorsJoinTheDriverThatListedTheTaskGroups() {
        String driver = yuniKorn("app", "{\"minMember\": 4, \"minResource\": {\"nvidia.com/gpu\": 1}}")
                .replace("app}", "app, queue: root.team}");
        Plan plan = planUnder(
                Policy.DEFAULT,
                gpuNode("n", 4, ""),
                replicas("driver", 1, driver, 1, "nodeName: n"),
                replicas("other", 1, "", 1, ""),
                workers("labels: {applicationId: app}, annotations: {yunikorn.apache.org/task-group-name: w}", ""));

        assertThat(started(plan)).containsExactly("default/w-0", "default/w-1", "default/w-2");
        assertThat(plan.started()).allMatch(pod -> pod.queue().equals("default.team"));
    }

    @Test
    void roomForGpusIsSoughtBeyondTheNodesThatTheDriverSelects() {
        String gpus = object(
                "Node",
                "name: gpus",
                "spec: {taints: [{key: nvidia.com/gpu, effect: NoSchedule}]}, status: {capacity: {nvidia.com/gpu: 4}}");

        assertThat(plan(
                        gpuNode("plain", 0, "pool: cpu"),
                        gpus,
                        volcano("minResources: {nvidia.com/gpu: 4}"),
                        replicas("driver", 1, IN_VOLCANO, 0, "nodeSelector: {pool: cpu}")))
                .containsEntry("default/driver-0", "plain");
    }

    @Test
    void noRoomIsAskedForTheMembersThatHaveSucceeded() {
        String owned = IN_VOLCANO + ", ownerReferences: [{kind: Job, name: j}]";
        String spec = "spec: {" + Yaml.asking("limits: {nvidia.com/gpu: 1}") + "}";

        assertThat(plan(
                        gpuNode("n", 1, ""),
                        volcano("minMember: 2, minResources: {nvidia.com/gpu: 2}"),
                        object("Pod", "name: done, " + owned, spec + ", status: {phase: Succeeded}"),
                        object("Pod", "name: again, " + owned, spec)))
                .containsEntry("default/again", "n");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            annotations: {scheduling.k8s.io/group-name: g}                      | mine   | default.mine
            annotations: {scheduling.k8s.io/group-name: g}                      | default | default
            annotations: {scheduling.k8s.io/group-name: g}                      | closed | NotPermitted
            annotations: {scheduling.k8s.io/group-name: g}, labels: {dunlin.dev/queue: open} | closed | open
            labels: {kai.scheduler/queue: open}                                 |        | open
            labels: {kai.scheduler/queue: closed}                               |        | NotPermitted
            labels: {kai.scheduler/queue: default-queue}                        |        | default
            annotations: {yunikorn.apache.org/queue: root.closed}               |        | NotPermitted
            labels: {applicationId: a, queue: root.open}                        |        | open
            labels: {applicationId: a, queue: root.default}                     |        | default
            labels: {queue: open}                                               |        | default
            labels: {kueue.x-k8s.io/queue-name: open}                           |        | default
            labels: {kueue.x-k8s.io/queue-name: open, kueue.x-k8s.io/pod-group-name: g}, annotations: {kueue.x-k8s.io/pod-group-total-count: '1'} | | open
            """)
    void aForeignQueueObeysThePolicy(String metadata, String queueOfGroup, String outcome) throws IOException {
        Plan plan = under(
                """
                queues: [{name: open}, {name: closed, namespaces: [other]}, {name: team}]
                """,
                gpuNode("n", 1, ""),
                volcano("queue: '" + Objects.toString(queueOfGroup, "") + "'"),
                replicas("w", 1, metadata, 1, ""));

        assertThat(
                        plan.started().isEmpty()
                                ? plan.pending().get(0).reason().code()
                                : plan.started().get(0).queue())
                .isEqualTo(outcome);
    }

    @Test
    void aDefaultQueueLeavesANamespaceInItsOwn() throws IOException {
        String volcano = volcano("queue: default").replace("name: g", "name: g, namespace: team");
        String pods = replicas("w, namespace: team", 1, IN_VOLCANO, 1, "");
        String yuniKorn = replicas("y, namespace: team", 1, "labels: {yunikorn.apache.org/queue: root.default}", 1, "");

        assertThat(under("queues: [{name: default}, {name: team}]", gpuNode("n", 2, ""), volcano, pods, yuniKorn)
                        .started())
                .extracting(Plan.Started::queue)
                .containsExactly("team", "team");
    }

    @Test
    void aGroupsPriorityClassOrdersItsQueue() {
        assertThat(started(planUnder(
                        Policy.DEFAULT,
                        gpuNode("n", 3, ""),
                        object("PriorityClass", "name: high", "value: 10"),
                        replicas("early", 1, "", 1, ""),
                        volcano("minMember: 3, priorityClassName: high"),
                        workers(IN_VOLCANO, ""))))
                .containsExactly("default/w-0", "default/w-1", "default/w-2");
    }

    private Plan under(String policy, String... documents) throws IOException {
        HostPolicy read = new LivePolicy(Files.writeString(directory.resolve("policy.yaml"), policy)).inForce();
        ClusterObjects cluster = manifests(documents).cluster();
        cluster.applyPolicy(read);
        return Plan.of(new ClusterEvents(cluster), read.engine(), Instant.EPOCH);
    }

    private List<String> nodesUnder(String policy, String... documents) throws IOException {
        return under(policy, documents).started().stream()
                .map(pod -> pod.placement().node())
                .toList();
    }

    private static String[] with(List<String> documents, String... more) {
        return Stream.concat(documents.stream(), Stream.of(more)).toArray(String[]::new);
    }

    private static String workers(String metadata, String spec) {
        return replicas("w", 3, metadata, 1, spec);
    }

    private static String yuniKorn(String application, String groups) {
        return "labels: {applicationId: %s}, annotations: {yunikorn.apache.org/task-group-name: w, yunikorn.apache.org/task-groups: '[%s]'}"
                .formatted(application, groups);
    }

    private static String volcano(String spec) {
        return podGroup("scheduling.volcano.sh/v1beta1", "g", spec);
    }

    private static String kai(String spec) {
        return podGroup("scheduling.run.ai/v2alpha2", "g", spec);
    }

    private static String own(String version, String spec) {
        return podGroup("scheduling.k8s.io/" + version, "g", spec);
    }

    private static String podGroup(String api, String name, String spec) {
        return object("PodGroup", "name: " + name, "apiVersion: %s, spec: {%s}".formatted(api, spec));
    }
}
