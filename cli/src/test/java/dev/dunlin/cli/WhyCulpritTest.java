package dev.dunlin.cli;

import static dev.dunlin.cli.InProcess.dunlin;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code why} names what is really in the way. */
class WhyCulpritTest {
    private static final String NODE = "{kind: Node, metadata: {name: n1}, status: {allocatable: {cpu: 2}}}\n---\n";

    @TempDir
    Path directory;

    @Test
    void aWorkloadStandsForAPodThatWaits() {
        String web = NODE + """
                {kind: Deployment, metadata: {name: web},
                 spec: {replicas: 9, template: {spec: {containers: [{resources: {requests: {cpu: 1}}}]}}}}""";

        assertThat(why(web, "deployment/web"))
                .contains("no node that it could use has room", "7 of the 9 pods of deployment/web wait");
        assertThat(why(web, "deploy/web")).contains("7 of the 9 pods");
    }

    @Test
    void aWorkloadIsFoundAboveTheControllersOfItsPods() {
        String job = "spec: {parallelism: 3, template: {spec: {containers: [{resources: {requests: {cpu: 1}}}]}}}";
        String jobSet = NODE + "{apiVersion: jobset.x-k8s.io/v1alpha2, kind: JobSet, metadata: {name: train},"
                + " spec: {replicatedJobs: [{name: w, replicas: 2, template: {" + job + "}}]}}";
        String cronJob = NODE + "{kind: CronJob, metadata: {name: nightly}, spec: {jobTemplate: {" + job + "}}}";

        assertThat(why(jobSet, "jobset/train")).contains("4 of the 6 pods of jobset/train wait");
        assertThat(why(cronJob, "cj/nightly")).contains("1 of the 3 pods of cj/nightly waits");
    }

    @Test
    void aBlockerThatIsShuttingDownHasOnlyTheRestOfItsGracePeriod() {
        String answer = why(blockedUntil(Duration.ofMinutes(5).plusSeconds(30)), "new");

        assertThat(answer)
                .contains("default/old is shutting down", "wait for default/old to shut down", "When\n  in 5m")
                .doesNotContain("add a node");
    }

    @Test
    void aBlockerThatShouldHaveGoneLongAgoGivesNoTime() {
        assertThat(why(blockedUntil(Duration.ofHours(-1)), "new"))
                .contains("unknown, because it waits for default/old, which should have finished", "add a node");
    }

    @Test
    void aGangsWorkerIsToldThatItsLeaderHasNoNode() {
        String member = """
                ---
                {kind: Pod,
                 metadata: {name: %s, labels: {dunlin.dev/gang: g},
                            annotations: {dunlin.dev/gang-size: '2', dunlin.dev/gang-topology: rack}},
                 spec: {tolerations: [%s], containers: [{resources: {requests: {cpu: 1}}}]}}
                """;
        String cluster = NODE + """
                {kind: Node, metadata: {name: gpu, labels: {rack: r}}, spec: {taints: [{key: gpu, effect: NoSchedule}]},
                 status: {allocatable: {cpu: 8}}}
                """ + member.formatted("leader", "")
                + member.formatted("worker", "{key: gpu, operator: Exists}");

        assertThat(why(cluster, "worker"))
                .contains(
                        "1 would fit; its member default/leader finds no node",
                        "1 node lacks the label rack",
                        "tolerate the taint gpu (for default/leader)");
    }

    @Test
    void moreNodesAreARemedyForAPercentage() throws IOException {
        Path policy =
                Files.writeString(directory.resolve("policy.yaml"), "queues: [{name: default, limit: {cpu: 25%}}]");
        String pod = NODE + "{kind: Pod, metadata: {name: p}, spec: {containers: [{resources: {requests: {cpu: 2}}}]}}";

        assertThat(dunlin(pod, "why", "p", "-f", "-", "--policy", policy.toString())
                        .out())
                .contains("add 3 nodes like n1");
    }

    @Test
    void aSpreadIsToldToAddANodeInTheZoneThatLacksOne() {
        String node = """
                {kind: Node, metadata: {name: %1$s, labels: {zone: %1$s}}, status: {allocatable: {cpu: %2$s}}}
                ---
                """;
        String web = node.formatted("a", "500m") + node.formatted("b", "8") + """
                {kind: Deployment, metadata: {name: web}, spec: {replicas: 2, template: {metadata: {labels: {app: web}},
                 spec: {containers: [{resources: {requests: {cpu: 1}}}], topologySpreadConstraints: [
                   {maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}]}}}}""";

        assertThat(why(web, "deployment/web"))
                .contains("add a node like a, but with 1 core")
                .doesNotContain("like b");
    }

    @Test
    void aSpreadSaysWhichNodesLackItsLabelAndWhichItWouldSkew() {
        String cluster = NODE + """
                {kind: Node, metadata: {name: a, labels: {zone: a}}, status: {allocatable: {cpu: 500m}}}
                ---
                {kind: Node, metadata: {name: b, labels: {zone: b}}, status: {allocatable: {cpu: 8}}}
                ---
                {kind: Deployment, metadata: {name: web}, spec: {replicas: 2, template: {metadata: {labels: {app: web}},
                 spec: {containers: [{resources: {requests: {cpu: 1}}}], topologySpreadConstraints: [
                   {maxSkew: 1, topologyKey: %s, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}]}}}}""";

        assertThat(why(cluster.formatted("zone"), "deployment/web"))
                .contains("1 node lacks the label zone", "1 node would skew its spread over zone by more than 1");
        assertThat(why(cluster.formatted("zoen"), "deployment/web"))
                .contains("no node has the label zoen; zone may be what was meant", "drop its spread", "never")
                .doesNotContain("skew");
    }

    @Test
    void takingAnotherReplicasPlaceIsNoRemedy() throws IOException {
        Path policy = Files.writeString(
                directory.resolve("policy.yaml"), "{queues: [{name: all, limit: {cpu: 1}}], rules: [{queue: all}]}");
        String web = NODE + """
                {kind: Deployment, metadata: {name: web}, spec: {replicas: 4, template: {
                 metadata: {labels: {dunlin.dev/queue: mine}}, spec: {containers: [{resources: {requests: {cpu: 500m}}}]}}}}""";

        assertThat(dunlin(web, "why", "deployment/web", "-f", "-", "--policy", policy.toString())
                        .out())
                .contains("raise the limit")
                .doesNotContain("name no queue");
    }

    @Test
    void aGangsLastMemberIsNotToldToWaitForTheOthers() {
        String member = """
                {kind: Pod, metadata: {name: %s, labels: {dunlin.dev/gang: g}, annotations: {dunlin.dev/gang-size: '2'}},
                 spec: {nodeName: '%s', containers: [{resources: {requests: {cpu: 2}}}]}}
                ---
                """;

        assertThat(why(NODE + member.formatted("head", "n1") + member.formatted("worker", ""), "worker"))
                .contains("unknown, because it does not start even when");
    }

    private static String blockedUntil(Duration fromNow) {
        return NODE + """
                {kind: Pod, metadata: {name: old, deletionTimestamp: '%s'},
                 spec: {nodeName: n1, terminationGracePeriodSeconds: 3600, containers: [{resources: {requests: {cpu: 2}}}]}}
                ---
                {kind: Pod, metadata: {name: new}, spec: {containers: [{resources: {requests: {cpu: 2}}}]}}
                """.formatted(Instant.now().plus(fromNow));
    }

    private static String why(String manifests, String id) {
        return dunlin(manifests, "why", id, "-f", "-").out();
    }
}
