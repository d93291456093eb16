package dev.dunlin.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.dunlin.testbed.Child;
import dev.dunlin.testbed.DeviceFakes;
import dev.dunlin.testbed.Fakes;
import dev.dunlin.testbed.FaultProxy;
import dev.dunlin.testbed.Kube;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("slow")
class KubernetesIT extends OnCluster {
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aSchedulerThatIsKilledInTheMiddleOfABatchLeavesNothingThatItsSuccessorCannotFinish(boolean standby)
            throws IOException {
        addNodes(50);
        kube.createAll(
                Kube.PODS,
                IntStream.range(0, 300)
                        .mapToObj(index -> Fakes.pod("pod-" + index, index % 3 == 0 ? 1_000 : 500, 1))
                        .toList());
        List<String> election = standby
                ? List.of("--leader-elect", "--lease=kube-system/kube-scheduler", "--lease-duration=4s")
                : List.of();
        try (FaultProxy proxy = new FaultProxy(plane)) {
            AtomicInteger bindings = new AtomicInteger();
            proxy.decide(call -> call.isBinding() && bindings.incrementAndGet() > 100
                    ? new FaultProxy.Fate.Pass(new CompletableFuture<>(), true)
                    : FaultProxy.Fate.PASS);
            Child first = schedule(plane.configThrough(proxy), election);
            await().atMost(PATIENCE).until(() -> bindings.get() > 100);
            if (standby) {
                awaitLine(schedule(plane.schedulerConfig(), election), "standing by");
            }
            assertThat(bound()).isLessThanOrEqualTo(100);

            first.close();
            if (!standby) {
                schedule(plane.schedulerConfig(), election);
            }

            await().atMost(PATIENCE).until(() -> bound() == 300);
        }
    }

    /** It is killed with some claims written, some on their way and some not begun. A third of the pods then go. */
    @Test
    void aSchedulerThatIsKilledWhileItAllocatesLeaksNoDeviceAndGivesNoneTwice() throws IOException {
        addNodes(10);
        kube.create(DeviceFakes.CLASSES, DeviceFakes.deviceClass());
        kube.create(DeviceFakes.TEMPLATES, DeviceFakes.template("one", ""));
        IntStream.range(0, 10)
                .forEach(node -> kube.create(DeviceFakes.SLICES, DeviceFakes.slice("node-" + node, 4, "")));
        kube.createAll(
                Kube.PODS,
                IntStream.range(0, 60)
                        .mapToObj(index -> Fakes.with(Fakes.pod("pod-" + index, 100, 1), DeviceFakes.claiming("one")))
                        .toList());
        try (FaultProxy proxy = new FaultProxy(plane)) {
            AtomicInteger allocations = new AtomicInteger();
            AtomicInteger bindings = new AtomicInteger();
            proxy.decide(call -> (call.body().contains("\"allocation\"") && allocations.incrementAndGet() > 25)
                            || (call.isBinding() && bindings.incrementAndGet() > 10)
                    ? new FaultProxy.Fate.Pass(new CompletableFuture<>(), true)
                    : FaultProxy.Fate.PASS);
            Child first = schedule(plane.configThrough(proxy), List.of());
            await().atMost(PATIENCE)
                    .until(() -> bound() == 10
                            && kube.items(DeviceFakes.CLAIMS).stream()
                                            .flatMap(claim -> DeviceFakes.devicesOf(claim).stream())
                                            .count()
                                    == 25);
            first.process().destroyForcibly().onExit().join();
            assertThat(DeviceFakes.violations(kube.items(DeviceFakes.CLAIMS), kube.items(Kube.PODS)))
                    .hasSize(15);
            IntStream.range(0, 20).forEach(index -> kube.delete(Kube.PODS + "/pod-" + 3 * index));

            schedule(plane.schedulerConfig(), List.of());

            await().atMost(PATIENCE).until(() -> bound() == 40);
            await().atMost(PATIENCE)
                    .untilAsserted(() -> assertThat(
                                    DeviceFakes.violations(kube.items(DeviceFakes.CLAIMS), kube.items(Kube.PODS)))
                            .isEmpty());
        } finally {
            Stream.of(Kube.PODS, DeviceFakes.CLAIMS, DeviceFakes.TEMPLATES, DeviceFakes.SLICES, DeviceFakes.CLASSES)
                    .forEach(kube::delete);
        }
    }

    @Test
    void theShippedManifestsAreAcceptedAndTheirServiceAccountMayDoAllThatSchedulingTakes() throws Exception {
        assertThat(finish(kubectl("apply", "-k", "../deploy"))).doesNotContain("Warning");
        kube.patch("/apis/apps/v1/namespaces/dunlin-system/deployments/dunlin", "{spec: {replicas: 0}}");
        JsonNode container = kube.get("/apis/apps/v1/namespaces/dunlin-system/deployments/dunlin")
                .at("/spec/template/spec/containers/0");
        Path config = plane.configWith(finish(kubectl("create", "token", "dunlin", "-n", "dunlin-system"))
                .strip());
        Path policy = Files.writeString(
                directory.resolve("policy.yaml"),
                kube.get("/api/v1/namespaces/dunlin-system/configmaps/dunlin-policy")
                        .at("/data/policy.yaml")
                        .asText());
        List<String> arguments = container
                .path("args")
                .valueStream()
                .skip(1)
                .map(argument -> argument.asText()
                        .replace("/etc/dunlin/policy.yaml", policy.toString())
                        .replace("0.0.0.0", "127.0.0.1")
                        .replace("--port=8080", "--port=0"))
                .toList();
        // The authorizer reads a cache that lags behind writes.
        await().atMost(PATIENCE).until(() -> mayList("system:serviceaccount:dunlin-system:dunlin"));
        addNodes(1);
        addVolumeAndClaim();
        kube.create(Kube.PODS, Fakes.with(Fakes.pod("victim", 4_000, 1), "{spec: {nodeName: 'node-0'}}"));
        kube.create(Kube.PODS, Fakes.pod("large", 9_000, 1));
        kube.create(
                Kube.PODS,
                Fakes.with(
                        Fakes.pod("urgent", 4_000, 1),
                        "{spec: {priorityClassName: 'system-cluster-critical', volumes: [{name: 'data', persistentVolumeClaim: {claimName: 'data'}}]}}"));

        Child scheduler = schedule(config, arguments);

        await().atMost(PATIENCE)
                .untilAsserted(() -> assertThat(kube.items("/api/v1/namespaces/default/events"))
                        .map(event -> event.at("/involvedObject/name").asText() + " "
                                + event.path("reason").asText())
                        .contains("victim Preempted", "urgent Scheduled", "large FailedScheduling"));
        String console = "http://127.0.0.1:" + awaitLine(scheduler, "on port").replaceAll(".* ", "");
        for (String probe : List.of("startupProbe", "livenessProbe", "readinessProbe")) {
            assertThat(fetch(console + container.path(probe).at("/httpGet/path").asText())
                            .statusCode())
                    .isEqualTo(200);
        }
        assertThat(fetch(console + "/metrics").body())
                .contains(
                        "dunlin_bindings_total 1.0",
                        "dunlin_pods_deleted_total 1.0",
                        "dunlin_evictions_total{cause=\"priority\"} 1.0",
                        "dunlin_leader 1.0");
        scheduler.process().destroy();
        assertThat(finish(scheduler)).doesNotContain("cannot", "Exception", "SLF4J");
        assertThat(kube.get("/apis/coordination.k8s.io/v1/namespaces/dunlin-system/leases/dunlin")
                        .at("/spec/holderIdentity")
                        .asText())
                .isEmpty();
    }

    @Test
    void theRightSizingComponentServesItsWebhookWhereItsServicePoints() throws Exception {
        finish(start(Stream.of("cp", "-r", "../deploy"), List.of(directory.toString())));
        Path file = directory.resolve("deploy/kustomization.yaml");
        Files.writeString(file, Files.readString(file).replace("# components: [", "components: [tls, "));

        String objects = finish(kubectl(
                "create",
                "--dry-run=client",
                "-o",
                "json",
                "-k",
                file.getParent().toString()));

        assertThat(objects.replaceAll("\\s", ""))
                .contains(
                        "--webhook-port=8443",
                        "DUNLIN_WEBHOOK_TOKEN",
                        "--tls-key=/etc/dunlin-tls/tls.key",
                        "\"containerPort\":8443,\"name\":\"webhook\"",
                        "\"targetPort\":\"webhook\"",
                        "MutatingWebhookConfiguration");
    }

    @Test
    void underKubeSchedulersNameItStandsByWhileThatHoldsItsLease() {
        String leases = "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases";
        kube.delete(leases);
        kube.create(
                leases,
                "{metadata: {name: 'kube-scheduler'}, spec: {holderIdentity: 'theirs', leaseDurationSeconds: 600}}");
        try {
            Child scheduler = schedule(plane.schedulerConfig(), List.of("--scheduler-name=default-scheduler"));

            assertThat(awaitLine(scheduler, "standing by")).contains("theirs");
            assertThat(scheduler.output()).contains("deploy/takeover").doesNotContain("scheduling as");
        } finally {
            kube.delete(leases);
        }
    }

    @Test
    void aSchedulerWithoutRightsSaysWhichItLacksAndIsAliveButNotReady() throws Exception {
        kube.create("/api/v1/namespaces/default/serviceaccounts", "{metadata: {name: 'nobody'}}");

        Child scheduler = schedule(
                plane.configWith(finish(kubectl("create", "token", "nobody")).strip()), List.of("--port", "0"));

        assertThat(awaitLine(scheduler, "paused until pods")).contains("cannot list resource \"pods\"");
        String console = "http://127.0.0.1:" + awaitLine(scheduler, "on port").replaceAll(".* ", "");
        assertThat(List.of(
                        fetch(console + "/healthz").statusCode(),
                        fetch(console + "/readyz").statusCode()))
                .containsExactly(200, 503);
    }

    @Test
    void planAndShadowSayWhatWouldFitALiveClusterAndLeaveItAsItIs() throws Exception {
        addNodes(1);
        kube.create(Kube.PODS, Fakes.with(Fakes.pod("running", 2_000, 1), "{spec: {nodeName: 'node-0'}}"));
        kube.create(Kube.PODS, Fakes.pod("waiting", 1_000, 1));
        Path file = Files.writeString(
                directory.resolve("new.json"), Fakes.pod("new", 2_000, 1).toString());
        String config = plane.adminConfig().toString();

        JsonNode plan =
                Kube.json(finish(dunlin(List.of("plan", "--kubeconfig", config, file.toString(), "-o", "json"))));
        JsonNode report =
                Kube.json(awaitLine(schedule(plane.adminConfig(), List.of("--shadow", "-o", "json")), "\"stranded\""));

        assertThat(plan.findValuesAsText("task")).containsExactly("default/waiting", "default/new");
        assertThat(plan.at("/pending/0/reason").asText()).isEqualTo("NoRoom");
        assertThat(report.at("/placements/0/task").asText()).isEqualTo("default/waiting");
        assertThat(bound()).isOne();
    }

    private static boolean mayList(String user) {
        return kube.create(
                        "/apis/authorization.k8s.io/v1/subjectaccessreviews",
                        "{spec: {user: '" + user + "', resourceAttributes: {verb: 'list', resource: 'pods'}}}")
                .at("/status/allowed")
                .asBoolean();
    }

    private static void addVolumeAndClaim() {
        String spec = "storageClassName: 'local', accessModes: ['ReadWriteOnce']";
        kube.create(
                "/apis/storage.k8s.io/v1/storageclasses",
                "{metadata: {name: 'local'}, volumeBindingMode: 'WaitForFirstConsumer', provisioner: 'kubernetes.io/no-provisioner'}");
        kube.create(
                "/api/v1/persistentvolumes",
                "{metadata: {name: 'disk'}, spec: {" + spec
                        + ", capacity: {storage: '1Gi'}, hostPath: {path: '/data'}}}");
        kube.create(
                "/api/v1/namespaces/default/persistentvolumeclaims",
                "{metadata: {name: 'data'}, spec: {" + spec + ", resources: {requests: {storage: '1Gi'}}}}");
    }
}
