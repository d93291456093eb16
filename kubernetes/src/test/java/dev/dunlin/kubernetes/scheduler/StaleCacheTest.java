package dev.dunlin.kubernetes.scheduler;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.dunlin.kubernetes.scheduler.context.SchedulerSettings;
import dev.dunlin.testbed.Fakes;
import dev.dunlin.testbed.FaultProxy.Call;
import dev.dunlin.testbed.FaultProxy.Fate;
import dev.dunlin.testbed.Kube;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("slow")
class StaleCacheTest extends OnControlPlane {
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aPodThatIsReplacedWhileTheWatchIsDownMakesRoomForItsTwin(boolean expired) throws IOException {
        addNodes(1, "a");
        addPod("twin", 1);
        Running host = start();
        awaitNode("twin");
        double listings = host.meter("listings");
        proxy.decide(call -> call.isWatchOf("pods") ? new Fate.Refuse(503, 0) : Fate.PASS);
        proxy.cutWatches();
        eventually(() -> assertThat(host.host().isReady()).isFalse());

        kube.delete(Kube.PODS + "/twin");
        addPod("twin", 1);
        AtomicBoolean toExpire = new AtomicBoolean(expired);
        proxy.decide(call -> call.isWatchOf("pods") && toExpire.getAndSet(false) ? new Fate.Refuse(410, 0) : Fate.PASS);

        awaitNode("twin");
        assertThat(host.meter("listings") - listings).isEqualTo(expired ? 1 : 0);
    }

    @Test
    void anAuditClearsTheGhostsOfPodsAndNodesAndCountsNothingElse() {
        addNodes(1, "kept");
        addNodes(8, "ghost");
        addPod("ghost", 1, on("kept"));
        Running host = start(null, null, Duration.ofMillis(100));
        IntStream.range(0, 10).forEach(unused -> addPod("busy-" + unused, 0, on("kept")));
        double audits = host.meter("audits");
        eventually(() -> assertThat(host.meter("audits")).isGreaterThan(audits + 1));
        assertThat(host.meter("audit.repairs")).isZero();
        double listings = host.meter("listings");
        proxy.loseEvents(event -> event.contains("DELETED"));

        kube.delete(Kube.PODS + "/ghost");
        kube.delete(Kube.NODES + "/ghost");

        eventually(() -> assertThat(host.meter("listings")).isEqualTo(listings + 2));
        assertThat(host.meter("audit.repairs")).isEqualTo(2);
        addPod("large", 8);
        addPod("small", 1);
        assertThat(awaitNode("small")).isEqualTo("kept");
        awaitReason("large", "Unschedulable");
    }

    @ParameterizedTest
    @ValueSource(ints = {403, 500})
    void aNodeThatRefusesEveryBindingIsSetAsideVisibly(int status) {
        addNodes(4, "bad", "good", "fine");
        addPods(
                8,
                "pod",
                1,
                "{spec: {affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 100, preference: {matchFields: [{key: 'metadata.name', operator: 'In', values: ['bad']}]}}]}}}}");
        proxy.decide(
                call -> call.isBinding() && call.body().contains("\"bad\"") ? new Fate.Refuse(status, 0) : Fate.PASS);

        Running host = start();

        awaitAllBound(8);
        eventually(() -> assertThat(eventsOf(Kube.NODES + "/bad"))
                .singleElement()
                .asString()
                .startsWith("SetAside: "));
        assertThat(host.meter("nodes.set.aside")).isOne();
        addPod("later", 1);
        assertThat(awaitReason("later", "Unschedulable")).contains("dunlin.dev/refuses-bindings");
    }

    @Test
    void aPodThatNoNodeTakesGetsNoNodeBlamed() {
        addNodes(1, "a", "b");
        addPod("pod", 1);
        proxy.decide(call -> call.isBinding() ? new Fate.Refuse(403, 0) : Fate.PASS);
        Running host = start();

        assertThat(awaitReason("pod", "SchedulerError")).contains("status 403");

        proxy.decide(call -> Fate.PASS);
        awaitNode("pod");
        assertThat(host.meter("nodes.set.aside")).isZero();
    }

    @Test
    void aBindingKeepsItsRoomWhileItsAnswerIsLostAndTheWatchIsSilent() {
        addNodes(1, "a");
        proxy.loseEvents(event -> event.contains("MODIFIED"));
        proxy.decide(call -> call.isBinding() ? Fate.LOSE_ANSWER : Fate.PASS);
        Running host = start();
        addPod("first", 1);
        eventually(() -> assertThat(host.meter("bindings")).isOne());

        addPod("second", 1);

        awaitReason("second", "Unschedulable");
    }

    @Test
    void aBindingThatWasGivenUpCannotLandLate() {
        addNodes(1, "a");
        CompletableFuture<Void> released = new CompletableFuture<>();
        proxy.decide(call -> call.path().endsWith("/first/binding") ? new Fate.Pass(released, false) : Fate.PASS);
        start();
        addPod("first", 1);
        eventually(() -> assertThat(proxy.calls(Call::isBinding)).isNotEmpty());
        addPod("second", 1, urgent());
        awaitNode("second");

        released.complete(null);

        eventually(() -> assertThat(proxy.lostResponses())
                .isEqualTo(proxy.calls(call -> call.path().endsWith("/first/binding"))
                        .size()));
        assertThat(nodes()).containsEntry("first", "");
    }

    @Test
    void bindingsThatHaveNotBeenSentAreCalledOffWhenTheirNodeGoes() {
        addNodes(100, "going");
        addPods(60, "pod", 1);
        CompletableFuture<Void> gone = new CompletableFuture<>();
        proxy.decide(call -> call.isBinding() ? new Fate.Pass(gone, true) : Fate.PASS);
        Running host = start();
        eventually(() -> assertThat(host.meter("pods.starting")).isEqualTo(60));

        kube.patch(Kube.NODES + "/going", "{spec: {unschedulable: true}}");
        eventually(() -> assertThat(host.meter("pods.waiting")).isPositive());
        addNodes(100, "other");
        gone.complete(null);

        awaitAllBound(60);
        assertThat(nodes().values()).filteredOn("other"::equals).hasSizeGreaterThan(20);
    }

    @Test
    void retryAfterIsHonouredAndThrottledEventsHoldUpNoBinding() {
        addNodes(2, "a");
        addPod("first", 1);
        AtomicBoolean throttled = new AtomicBoolean();
        proxy.decide(call -> call.path().endsWith("/events")
                ? new Fate.Refuse(429, 120)
                : call.isBinding() && !throttled.getAndSet(true) ? new Fate.Refuse(429, 2) : Fate.PASS);
        start();

        awaitNode("first");

        List<Call> tries = proxy.calls(Call::isBinding);
        assertThat(Duration.ofNanos(tries.get(1).nanos() - tries.get(0).nanos()))
                .isGreaterThanOrEqualTo(Duration.ofSeconds(2));
        eventually(() ->
                assertThat(proxy.calls(call -> call.path().endsWith("/events"))).isNotEmpty());
        awaitRound();
    }

    @Test
    void theApiServerRestartsInTheMiddleOfABatch() {
        kube.createAll(
                Kube.NODES,
                IntStream.range(0, 100)
                        .mapToObj(index -> Fakes.node("n" + index, 4_000, 1_024))
                        .toList());
        addPods(400, "pod", 1);
        Running host =
                start(new SchedulerSettings(plane.schedulerConfig(), "dunlin", null, null, NO_AUDIT, null), null);
        await().pollInterval(Duration.ofMillis(1)).until(() -> host.meter("bindings") > 20);

        plane.restartApiServer(() -> assertThat(host.meter("bindings")).isLessThan(400));

        awaitAllBound(400);
    }
}
