package dev.dunlin.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.dunlin.testbed.Child;
import dev.dunlin.testbed.ControlPlane;
import dev.dunlin.testbed.Fakes;
import dev.dunlin.testbed.FaultProxy;
import dev.dunlin.testbed.Kube;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Questions about a real cluster, and the journal of a scheduler that meets faults there. */
@Tag("slow")
class KubernetesQuestionsIT extends OnCluster {
    @Test
    void aJournalOfARunWithFaultsAndAKillReplaysToIdenticalDecisions() throws Exception {
        addNodes(12);
        String journal = directory.resolve("journal").toString();
        List<String> options = List.of("--journal", journal, "--audit-interval", "1s", "--port", "0");
        try (FaultProxy proxy = new FaultProxy(plane)) {
            AtomicInteger bindings = new AtomicInteger();
            proxy.decide(call -> switch (call.isBinding() ? bindings.incrementAndGet() % 9 : 0) {
                case 2 -> new FaultProxy.Fate.Refuse(500, 0);
                case 5 -> new FaultProxy.Fate.Refuse(403, 0);
                case 7 -> FaultProxy.Fate.LOSE_ANSWER;
                default -> FaultProxy.Fate.PASS;
            });
            Child first = schedule(plane.configThrough(proxy), options);
            addPods(
                    "early",
                    20,
                    "{metadata: {annotations: {'dunlin.dev/duration': '1h'}}, spec: {containers: [{name: 'main', image: 'none', env: [{name: 'PASSWORD', value: 'hunter2'}], resources: {requests: {cpu: '1'}}}]}}");
            addPods(
                    "gang",
                    4,
                    "{metadata: {labels: {'dunlin.dev/gang': 'g'}, annotations: {'dunlin.dev/gang-size': '4'}}}");
            await().atMost(PATIENCE).until(() -> bound() == 24);
            proxy.loseEvents(event -> event.contains("early-1"));
            kube.delete(Kube.PODS + "/early-1");
            awaitLine(first, "an audit found");
            proxy.loseEvents(event -> false);
            proxy.cutWatches();
            kube.patch(Kube.NODES + "/node-11", "{spec: {unschedulable: true}}");
            addPods("late", 30, "{}");
            await().atMost(PATIENCE).until(() -> bound() > 30);
            first.close();

            Child second = schedule(plane.configThrough(proxy), options);
            await().atMost(PATIENCE).until(() -> bound() >= 44);
            addPods("urgent", 6, "{spec: {priorityClassName: 'system-cluster-critical'}}");
            await().atMost(PATIENCE)
                    .until(() -> kube.items(Kube.PODS).stream()
                            .filter(pod -> Fakes.nameOf(pod).startsWith("urgent"))
                            .noneMatch(pod -> Fakes.nodeOf(pod).isEmpty()));
            assertThat(finish(dunlin(List.of("why", "default/urgent-0")))).contains("it is running on node-");
            second.process().destroy();
            finish(second);
        }

        JsonNode replay = Kube.json(
                finish(dunlin(List.of("replay", journal, "-o", "json"))).replaceAll("dunlin: warning.*", ""));

        assertThat(replay.path("identical").asBoolean()).isTrue();
        assertThat(replay.path("breaks").asInt()).isOne();
        assertThat(replay.path("placements").asInt()).isGreaterThan(30);
        assertThat(replay.path("evictions").asInt()).isPositive();
        assertThat(Path.of(journal)).content().contains("TaskRequeued").doesNotContain("hunter2");
        Path same = Files.writeString(directory.resolve("policy.yaml"), "version: 1");
        assertThat(finish(dunlin(List.of("replay", journal, "--policy", same.toString()))))
                .contains("nothing would have differed");
    }

    @Test
    void kubectlRunsItAsAPlugInThatOnlyReadsAClusterWithoutDunlin() throws Exception {
        addNodes(1);
        kube.create(Kube.PODS, Fakes.with(Fakes.pod("running", 1_000, 1), "{spec: {nodeName: 'node-0'}}"));
        kube.create(
                Kube.PODS, Fakes.with(Fakes.pod("stuck", 4_000, 1), "{spec: {schedulerName: 'default-scheduler'}}"));
        Path bin = Files.createDirectory(directory.resolve("bin"));
        Files.createSymbolicLink(bin.resolve("kubectl-dunlin"), Path.of(OnLauncher.LAUNCHER));
        try (FaultProxy proxy = new FaultProxy(plane)) {
            String answer = finish(start(
                    Stream.of(
                            "env",
                            "PATH=" + bin + ":" + System.getenv("PATH"),
                            "KUBECONFIG=" + plane.configThrough(proxy),
                            "DUNLIN_HOME=" + directory,
                            ControlPlane.binary("kubectl")),
                    List.of("dunlin", "why", "stuck")));

            assertThat(answer)
                    .contains(
                            "default/stuck", "ask for 3 cores, not 4", "the pod names the scheduler default-scheduler");
            assertThat(proxy.calls(call -> true))
                    .isNotEmpty()
                    .allMatch(call -> call.method().equals("GET"));
        }
    }

    @Test
    void aPodHasAPageInEveryState() throws Exception {
        addNodes(1);
        addPods("running", 1, "{}");
        addPods("ended", 1, "{}");
        addPods("leaving", 1, "{metadata: {finalizers: ['dunlin.dev/test']}}");
        addPods("gated", 1, "{spec: {schedulingGates: [{name: 'later'}]}}");
        addPods(
                "gang",
                1,
                "{metadata: {labels: {'dunlin.dev/gang': 'g'}, annotations: {'dunlin.dev/gang-size': '2'}}}");
        kube.create(Kube.PODS, Fakes.pod("large-0", 64_000, 1));
        schedule(plane.schedulerConfig(), List.of("--port", "0"));
        await().atMost(PATIENCE).until(() -> bound() == 3);
        Path home = directory.resolve("home");
        await().atMost(PATIENCE).until(() -> Files.exists(home.resolve("kubernetes.json")));
        Web web = new Web(
                Kube.json(Files.readString(home.resolve("kubernetes.json")))
                        .path("url")
                        .asText(),
                Files.readString(home.resolve("kubernetes.token")).strip());
        kube.delete(Kube.PODS + "/ended-0");
        kube.delete(Kube.PODS + "/leaving-0");
        try {
            Map.of(
                            "running", "On <a href=\"/node?name=node-0\"",
                            "ended", "It has ended",
                            "leaving", "node-0",
                            "gated", "data-state=\"waiting\"",
                            "gang", "/gang?name=",
                            "large", "data-state=\"waiting\"")
                    .forEach((pod, text) -> await().atMost(PATIENCE)
                            .untilAsserted(() -> assertThat(web.get("/job?id=default/" + pod + "-0"))
                                    .satisfies(page -> assertThat(page.body()).contains(text))
                                    .returns(200, HttpResponse::statusCode)));
        } finally {
            kube.patch(Kube.PODS + "/leaving-0", "{metadata: {finalizers: null}}");
        }
    }

    private static void addPods(String prefix, int count, String addition) {
        kube.createAll(
                Kube.PODS,
                IntStream.range(0, count)
                        .mapToObj(index -> Fakes.with(Fakes.pod(prefix + "-" + index, 1_000, 1), addition))
                        .toList());
    }
}
