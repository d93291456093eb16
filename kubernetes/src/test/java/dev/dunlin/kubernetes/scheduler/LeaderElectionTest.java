package dev.dunlin.kubernetes.scheduler;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dunlin.kubernetes.scheduler.context.SchedulerSettings;
import dev.dunlin.testbed.FaultProxy.Call;
import dev.dunlin.testbed.FaultProxy.Fate;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class LeaderElectionTest extends OnControlPlane {
    private static final SchedulerSettings.Lease LEASE =
            new SchedulerSettings.Lease("kube-system", "kube-scheduler", Duration.ofSeconds(4));

    @Test
    void aLeaderThatCannotRenewStartsNoMoreBindingsAndTheStandbyFinishesItsBatch() {
        addNodes(20, "a", "b", "c");
        CompletableFuture<Void> deposed = new CompletableFuture<>();
        Running first = start(null, LEASE, NO_AUDIT);
        eventually(() -> assertThat(first.meter("leader")).isOne());
        Running second = standby();
        proxy.decide(call -> call.isBinding() ? new Fate.Pass(deposed, true) : Fate.PASS);
        addPods(60, "pod", 1);
        eventually(() -> assertThat(first.meter("pods.starting")).isEqualTo(60));
        assertThat(second.meter("pods.waiting")).isPositive();

        proxy.decide(call -> call.path().contains("/leases")
                ? new Fate.Refuse(503, 0)
                : call.isBinding() ? new Fate.Pass(deposed, true) : Fate.PASS);
        eventually(() -> assertThat(first.meter("leader")).isZero());
        int sent = proxy.calls(Call::isBinding).size();
        deposed.complete(null);

        awaitAllBound(60);
        assertThat(proxy.calls(Call::isBinding)).hasSize(sent).hasSizeLessThan(60);
        proxy.decide(call -> Fate.PASS);
        second.stop();
        awaitRound();
    }

    @Test
    void aLeaderThatCannotReadPodsGivesUpTheLeaseThoughItCouldRenewIt() throws IOException {
        addNodes(1, "a");
        Running first = start(null, LEASE, NO_AUDIT);
        eventually(() -> assertThat(first.meter("leader")).isOne());
        Running second = standby();

        proxy.decide(call -> call.path().contains("/pods?") ? new Fate.Refuse(403, 0) : Fate.PASS);
        proxy.cutWatches();

        awaitRound();
        assertThat(first.meter("leader")).isZero();
        proxy.decide(call -> Fate.PASS);
        second.stop();
        awaitRound();
    }

    @Test
    void aLeaderThatMayNotBindGivesUpTheLease() {
        addNodes(1, "a");
        Running first =
                start(new SchedulerSettings(configThatMayNotBind(), "dunlin", null, LEASE, NO_AUDIT, null), null);
        eventually(() -> assertThat(first.meter("leader")).isOne());
        standby();

        awaitRound();

        assertThat(List.copyOf(log)).anyMatch(line -> line.endsWith("may not create pods/binding"));
    }

    @Test
    void aLeaderThatIsStoppedHandsOverAtOnce() {
        addNodes(1, "a");
        Running first = start(
                null, new SchedulerSettings.Lease("kube-system", "kube-scheduler", Duration.ofHours(1)), NO_AUDIT);
        eventually(() -> assertThat(first.meter("leader")).isOne());
        Running second = standby();

        first.stop();

        awaitRound();
        assertThat(second.meter("leader")).isOne();
    }

    @Test
    void aDeposedLeaderHasNoNodeSetAside() {
        addNodes(4, "bad", "good");
        addPods(
                4,
                "pod",
                1,
                "{spec: {affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 100, preference: {matchFields: [{key: 'metadata.name', operator: 'In', values: ['bad']}]}}]}}}}");
        proxy.decide(call -> call.isBinding() && call.body().contains("\"bad\"") ? new Fate.Refuse(403, 0) : Fate.PASS);
        Running host = start(null, LEASE, NO_AUDIT);
        eventually(() -> assertThat(host.meter("nodes.set.aside")).isOne());

        proxy.decide(call -> call.path().contains("/leases") ? new Fate.Refuse(503, 0) : Fate.PASS);

        eventually(() -> assertThat(host.meter("nodes.set.aside")).isZero());
    }

    private static Path configThatMayNotBind() {
        String accounts = "/api/v1/namespaces/default/serviceaccounts";
        String rbac = "/apis/rbac.authorization.k8s.io/v1/";
        kube.create(accounts, "{metadata: {name: 'reader'}}");
        kube.create(rbac + "clusterroles", """
                {metadata: {name: 'reader'}, rules: [{apiGroups: ['*'], resources: ['*'], verbs: ['list', 'watch']},
                  {apiGroups: ['coordination.k8s.io'], resources: ['leases'], verbs: ['*']}]}""");
        kube.create(rbac + "clusterrolebindings", """
                {metadata: {name: 'reader'}, roleRef: {kind: 'ClusterRole', name: 'reader'},
                 subjects: [{kind: 'ServiceAccount', namespace: 'default', name: 'reader'}]}""");
        return plane.configWith(kube.create(accounts + "/reader/token", "{}")
                .at("/status/token")
                .asText());
    }

    private Running standby() {
        Running standby =
                start(new SchedulerSettings(plane.schedulerConfig(), "dunlin", null, LEASE, NO_AUDIT, null), null);
        eventually(() -> assertThat(List.copyOf(log)).anyMatch(line -> line.startsWith("standing by")));
        return standby;
    }
}
