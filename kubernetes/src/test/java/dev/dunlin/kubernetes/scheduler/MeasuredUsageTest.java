package dev.dunlin.kubernetes.scheduler;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.dunlin.engine.cluster.Resources;
import dev.dunlin.kubernetes.client.ApiServer;
import dev.dunlin.kubernetes.client.RequestChannel;
import dev.dunlin.kubernetes.rightsizing.MetricsApi;
import dev.dunlin.runtime.sizing.Size;
import dev.dunlin.testbed.Fakes;
import dev.dunlin.testbed.FaultProxy;
import dev.dunlin.testbed.Kube;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** No metrics-server can run without kubelets, so the proxy serves NodeMetricsList and PodMetricsList as the API defines them. */
@Tag("slow")
class MeasuredUsageTest extends OnWebhook {
    private static final String QUOTAS = "/api/v1/namespaces/default/resourcequotas";
    private static final String AUTOSCALERS = "/apis/autoscaling/v2/namespaces/default/horizontalpodautoscalers";
    private static final String RANGES = "/api/v1/namespaces/default/limitranges";
    private static final String OF_SHOP = "{metadata: {labels: {'dunlin.dev/workload': 'shop'}}}";

    @AfterEach
    void removeTheWebhook() {
        Stream.of(HOOKS, RANGES, QUOTAS, AUTOSCALERS).forEach(kube::delete);
        kube.patch("/api/v1/namespaces/default", "{metadata: {labels: {'dunlin.dev/rightsize': null}}}");
        kube.awaitAdmission(Fakes.pod("below-the-floor", 1, 1));
    }

    @Test
    void entriesThatArePartialOrMalformedAreLeftOutAndTheRestAreRead() {
        Instant time = Instant.parse("2020-01-02T03:04:05Z");
        serve(
                "nodes",
                () -> String.join(
                        ",",
                        node("whole", time, "cpu: '487558164n', memory: '732212Ki'"),
                        node("half", time, "cpu: '1'"),
                        node("garbled", time, "cpu: 'much', memory: '1Ki'"),
                        "{metadata: {name: 'timeless'}, timestamp: null, usage: {cpu: '1', memory: '1Ki'}}",
                        node("ahead", Instant.now().plusSeconds(3_600), "cpu: '250u', memory: '0'")));

        List<MetricsApi.Reading> all = read(MetricsApi::nodes).all();

        assertThat(all).extracting(MetricsApi.Reading::key).containsExactly("whole", "ahead");
        assertThat(all.get(0)).isEqualTo(new MetricsApi.Reading("whole", "", time, Resources.of(488, 732_212L << 10)));
        assertThat(all.get(1).time()).isBeforeOrEqualTo(Instant.now());
    }

    @Test
    void anApiThatIsAbsentUnavailableOrEmptyGivesNoReadings() {
        grantRights();
        assertThat(read(MetricsApi::nodes).failure().orElseThrow()).contains("does not serve metrics.k8s.io");

        proxy.decide(call -> new FaultProxy.Fate.Refuse(503, 0));
        assertThat(read(MetricsApi::pods).failure().orElseThrow()).contains("cannot be read");

        serve("pods", () -> "{metadata: {name: 'starting', namespace: 'default'}, timestamp: null, containers: []}");
        assertThat(read(MetricsApi::pods)).isEqualTo(new MetricsApi.Readings(List.of(), Optional.empty()));
    }

    @Test
    void aHotNodeIsClosedUntilItsFiguresGoStale() throws IOException {
        addNodes(4, "hot");
        AtomicReference<Instant> frozen = new AtomicReference<>();
        serve(
                "nodes",
                () -> node(
                        "hot",
                        Optional.ofNullable(frozen.get()).orElseGet(Instant::now),
                        "cpu: '3900m', memory: '1Gi'"));
        start(policy("usage: {window: 4s, staleAfter: 5s, closeAbove: 90%}"), null, NO_AUDIT);
        eventually(() -> assertThat(proxy.calls(call -> call.path().contains("metrics.k8s.io")))
                .hasSizeGreaterThan(5));

        addPod("web", 1);
        assertThat(awaitReason("web", "Unschedulable")).contains("a measured load of 90% or more");
        frozen.set(Instant.now());

        assertThat(awaitNode("web")).isEqualTo("hot");
    }

    @Test
    void theApiServerHasPodsResizedWithinTheirBoundsAndAdmitsThemWhenTheWebhookIsDown() throws Exception {
        grantRights();
        addPod("measured", 2, OF_SHOP);
        serve(
                "pods",
                () ->
                        "{metadata: {name: 'measured', namespace: 'default'}, timestamp: '%s', window: '15s', containers: [{name: 'main', usage: {cpu: '100m', memory: '200Mi'}}]}"
                                .formatted(Instant.now()));
        Running running = startWithWebhook(policy("rightSizing: {minSamples: 1, interval: 100ms}"));
        register("rightsizing/webhook.yaml", "/rightsize/" + TOKEN);
        String large = "requests: {cpu: '2', memory: '1Gi'}";
        eventually(() -> assertThat(running.host().sizes().orElseThrow())
                .singleElement()
                .extracting(Size::workload)
                .isEqualTo("shop (main)"));
        assertThat(requestsGiven(large)).as("the namespace has no label").isEqualTo("2 1Gi");

        kube.patch("/api/v1/namespaces/default", "{metadata: {labels: {'dunlin.dev/rightsize': 'enabled'}}}");
        eventually(() -> assertThat(requestsGiven(large)).matches("1\\d\\dm [23]\\d\\dMi"));

        assertThat(Kube.json(admitted(large)
                        .at("/metadata/annotations/dunlin.dev~1original-requests")
                        .asText()))
                .isEqualTo(Kube.json("{main: {cpu: '2', memory: '1Gi'}}"));
        JsonNode capped = admitted("requests: {cpu: '50m', memory: '100Mi'}, limits: {cpu: '80m', memory: '150Mi'}");
        assertThat(capped.at("/spec/containers/0/resources/requests"))
                .isEqualTo(Kube.json("{cpu: '79m', memory: '149Mi'}"));
        assertThat(capped.at("/status/qosClass").asText()).isEqualTo("Burstable");
        assertThat(requestsGiven("limits: {cpu: '2', memory: '1Gi'}")).isEqualTo("2 1Gi");
        assertThat(admitted("").at("/status/qosClass").asText()).isEqualTo("BestEffort");

        // With no controller to write its status, the quota refuses nothing.
        kube.create(QUOTAS, "{metadata: {name: 'quota'}, spec: {hard: {'requests.memory': '1Gi'}}}");
        eventually(() -> assertThat(requestsGiven("requests: {cpu: '50m', memory: '100Mi'}"))
                .matches("1\\d\\dm 100Mi"));

        kube.create(
                AUTOSCALERS,
                "{metadata: {name: 'shop'}, spec: {maxReplicas: 9, scaleTargetRef: {apiVersion: 'apps/v1', kind: 'Deployment', name: 'shop'}}}");
        eventually(() -> assertThat(requestsGiven(large)).matches("2 [23]\\d\\dMi"));
        kube.delete(AUTOSCALERS);

        kube.create(RANGES, "{metadata: {name: 'floor'}, spec: {limits: [{type: 'Container', min: {cpu: '500m'}}]}}");
        await().atMost(Duration.ofSeconds(40))
                .ignoreExceptions()
                .untilAsserted(() -> assertThat(requestsGiven(large)).startsWith("500m "));

        running.stop();
        assertThat(requestsGiven(large)).isEqualTo("2 1Gi");
    }

    /** Those that deploy/rbac.yaml has beyond kube-scheduler's. */
    private void grantRights() {
        String rbac = "/apis/rbac.authorization.k8s.io/v1/";
        if (!kube.answers(rbac + "clusterroles/usage")) {
            kube.create(
                    rbac + "clusterroles",
                    "{metadata: {name: 'usage'}, rules: [{apiGroups: [''], resources: ['limitranges', 'resourcequotas'], verbs: ['list']},"
                            + " {apiGroups: ['autoscaling'], resources: ['horizontalpodautoscalers'], verbs: ['list']},"
                            + " {apiGroups: ['metrics.k8s.io'], resources: ['nodes', 'pods'], verbs: ['list']}]}");
            kube.create(
                    rbac + "clusterrolebindings",
                    "{metadata: {name: 'usage'}, roleRef: {kind: 'ClusterRole', name: 'usage'}, subjects: [{kind: 'User', name: 'system:kube-scheduler'}]}");
        }
        eventually(
                () -> assertThat(read(MetricsApi::nodes).failure().orElse("")).doesNotContain("forbidden"));
    }

    private static JsonNode admitted(String resources) {
        return kube.create(
                Kube.PODS + "?dryRun=All",
                pod(
                        "new",
                        0,
                        OF_SHOP,
                        "{metadata: {ownerReferences: [{apiVersion: 'apps/v1', kind: 'ReplicaSet', name: 'shop-1', uid: '1', controller: true}]}}",
                        "{spec: {containers: [{name: 'main', image: 'idle', resources: {" + resources + "}}]}}"));
    }

    private static String requestsGiven(String resources) {
        JsonNode requests = admitted(resources).at("/spec/containers/0/resources/requests");
        return requests.path("cpu").asText() + " " + requests.path("memory").asText();
    }

    private void serve(String resource, Supplier<String> items) {
        String kind = resource.equals("nodes") ? "NodeMetricsList" : "PodMetricsList";
        proxy.decide(call -> call.path().startsWith("/apis/metrics.k8s.io/v1beta1/" + resource)
                ? new FaultProxy.Fate.Serve(
                        Kube.json("{kind: '%s', apiVersion: 'metrics.k8s.io/v1beta1', metadata: {}, items: [%s]}"
                                        .formatted(kind, items.get()))
                                .toString())
                : FaultProxy.Fate.PASS);
    }

    private static String node(String name, Instant time, String usage) {
        return "{metadata: {name: '%s'}, timestamp: '%s', window: '20.03s', usage: {%s}}".formatted(name, time, usage);
    }

    private MetricsApi.Readings read(Function<RequestChannel, MetricsApi.Readings> reader) {
        try (ApiServer server = new ApiServer(plane.configThrough(proxy))) {
            return reader.apply(server.channel(() -> true, RequestChannel.DEFAULT_TIMEOUT));
        }
    }

    private Path policy(String text) throws IOException {
        return Files.writeString(directory.resolve("policy.yaml"), text);
    }
}
