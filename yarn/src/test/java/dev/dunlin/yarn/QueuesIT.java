package dev.dunlin.yarn;

import static dev.dunlin.yarn.Asks.any;
import static dev.dunlin.yarn.MockCluster.patiently;
import static dev.dunlin.yarn.MockCluster.usage;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.dunlin.yarn.MockCluster.Master;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ConcurrentModificationException;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.metrics2.MetricsSystem;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.LocalConfigurationProvider;
import org.apache.hadoop.yarn.api.protocolrecords.MoveApplicationAcrossQueuesRequest;
import org.apache.hadoop.yarn.api.protocolrecords.UpdateApplicationPriorityRequest;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.ContainerExitStatus;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ContainerStatus;
import org.apache.hadoop.yarn.api.records.PreemptionMessage;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.QueueACL;
import org.apache.hadoop.yarn.api.records.QueueInfo;
import org.apache.hadoop.yarn.api.records.QueueStatistics;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.server.api.protocolrecords.RefreshQueuesRequest;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.MemoryRMStateStore;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMApp;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMAppState;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.QueueMetrics;
import org.apache.hadoop.yarn.util.Records;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Queues, their terms and who may use them. */
@Tag("slow")
class QueuesIT extends OnMockCluster {
    @Test
    void aVictimIsWarnedBeforeItIsKilled() throws Exception {
        start("{gracePeriod: 2s, queues: [{name: a, guarantee: 50%}, {name: b, guarantee: 50%}]}");
        cluster.node(ONE, 4);
        Master borrower = cluster.master("ann", "a");
        Master owner = cluster.master("bob", "b");
        borrower.ask(any(4)).take(4);

        owner.ask(any(4)).take(2);

        patiently().until(() -> borrower.heartbeat() != null && borrower.completed.size() == 2);
        assertThat(borrower.completed)
                .extracting(ContainerStatus::getExitStatus)
                .containsOnly(ContainerExitStatus.PREEMPTED);
        owner.waitsBecause("It waits for containers");
    }

    @Test
    void aVictimThatIsGivenUpInTimeIsNotKilled() throws Exception {
        start("{gracePeriod: 1h, queues: [{name: a}, {name: b, guarantee: 50%}]}");
        cluster.node(ONE, 4);
        Master borrower = cluster.master("ann", "a");
        Master owner = cluster.master("bob", "b");
        List<Container> held = borrower.ask(any(4)).take(4);
        owner.ask(any(1));

        PreemptionMessage warning =
                patiently().until(() -> borrower.heartbeat().getPreemptionMessage(), Objects::nonNull);
        ContainerId named =
                warning.getStrictContract().getContainers().iterator().next().getId();
        assertThat(borrower.completed).isEmpty();
        patiently()
                .untilAsserted(() -> assertThat(usage("root.b", "bob", "", "")).containsExactly(0L, 1L, 1L, 0L));
        borrower.release(held.stream()
                .filter(container -> container.getId().equals(named))
                .toList());

        owner.take(1);
        assertThat(borrower.heartbeat().getPreemptionMessage()).isNull();
        patiently()
                .untilAsserted(() -> assertThat(usage("root.b", "bob", "", "")).containsExactly(1L, 0L, 0L, 0L));
    }

    @Test
    void rulesMapUsersAndAclsRefuse() throws Exception {
        start(
                "{createQueues: false, rules: [{users: [ann], queue: 'home.{user}'}], queues: [{name: home}, {name: closed, closed: true},"
                        + " {name: secret, users: [bob], admins: {users: [eve]}}]}");

        assertThat(cluster.master("ann", "default").application.getQueue()).isEqualTo("root.home.ann");
        assertThat(cluster.master("bob", "root.secret").application.getQueue()).isEqualTo("root.secret");
        assertThatThrownBy(() -> cluster.submit("joe", "secret", true))
                .hasStackTraceContaining("the user joe may not use the queue secret");
        for (String queue : List.of("closed", "missing", "root")) {
            RMApp refused = cluster.submit("joe", queue, true);
            patiently().until(() -> refused.getState() == RMAppState.FAILED);
            assertThat(refused.getDiagnostics().toString()).contains("Rejected", queue);
        }
        assertThat(Stream.of("eve", "bob")
                        .map(user -> cluster.scheduler.checkAccess(
                                UserGroupInformation.createRemoteUser(user), QueueACL.ADMINISTER_QUEUE, "secret")))
                .containsExactly(true, false);
    }

    @Test
    void theLongestIdleOfTooManyQueuesMadeOnDemandGoesWithItsMetrics() throws Exception {
        start("{confineOwners: false, queues: [{name: home, admins: {users: [eve]}}, {name: listed}]}");
        cluster.node(ONE, 4);
        Master busy = cluster.master("bob", "home.busy");
        Master first = cluster.master("ann", "home.first");
        first.ask(any(1)).take(1);
        cluster.manager.killApp(first.id());
        List<String> sources = List.of(
                "QueueMetrics,q0=root,q1=home,q2=first", "PartitionQueueMetrics,partition=,q0=root,q1=home,q2=first");
        MetricsSystem metrics = DefaultMetricsSystem.instance();
        assertThat(sources).allMatch(name -> metrics.getSource(name) != null);

        ApplicationSubmissionContext submission = Records.newRecord(ApplicationSubmissionContext.class);
        for (int index = 0; index < 1_000; index++) {
            submission.setQueue("home.q" + index);
            cluster.manager.getRMContext().getQueuePlacementManager().placeApplication(submission, "ann");
        }

        // Hadoop 3.3 keeps its metrics in a plain HashMap, which the scheduler changes meanwhile.
        patiently()
                .ignoreException(ConcurrentModificationException.class)
                .until(() -> QueueMetrics.getQueueMetrics().keySet().stream().noneMatch(key -> key.endsWith(".first")));
        assertThat(sources).allMatch(name -> metrics.getSource(name) == null);
        assertThat(cluster.scheduler.getAppsInQueue("home.first")).isNull();
        assertThat(List.of("listed", "home.busy", "home.q0"))
                .allMatch(name -> cluster.scheduler.getAppsInQueue(name) != null);
        assertThat(Stream.of("eve", "bob")
                        .map(user -> cluster.scheduler.checkAccess(
                                UserGroupInformation.createRemoteUser(user),
                                QueueACL.ADMINISTER_QUEUE,
                                "root.home.first")))
                .containsExactly(true, false);
        busy.ask(any(1)).take(1);
        cluster.master("ann", "home.first").ask(any(1)).take(1);
        patiently()
                .untilAsserted(() ->
                        assertThat(usage("root.home.first", "ann", "", "")).containsExactly(1L, 0L, 0L, 0L));
    }

    @Test
    void aWrittenPolicyHoldsEachUserToItsOwnPartOfTheTree() throws Exception {
        start("{rules: [{users: [ann], queue: mapped}], queues: [{name: default}, {name: mapped}, {name: other}]}");

        assertThat(Stream.of(
                        cluster.master("ann", "mine"), cluster.master("bob", "mine"), cluster.master("bob", "other")))
                .map(master -> cluster.manager
                        .getRMContext()
                        .getRMApps()
                        .get(master.id())
                        .getQueue())
                .containsExactly("root.mapped.mine", "root.default.mine", "root.other");
    }

    @Test
    void aDroppedQueueTakesThoseMadeBelowItAlong() throws Exception {
        start("{confineOwners: false, queues: [{name: home}, {name: other}]}");
        cluster.manager.killApp(cluster.master("ann", "home.ann").id());
        patiently()
                .until(() -> cluster.scheduler.getAppsInQueue("home").isEmpty()
                        && cluster.statistics("home").getNumAppsKilled() == 1);

        Files.writeString(directory.resolve("policy.yaml"), "queues: [{name: other}]");
        refresh();

        assertThat(cluster.scheduler.getAppsInQueue("home.ann")).isNull();
    }

    @Test
    void whoeverNamesNoQueueGetsTheirOwnUnlessDefaultIsListed() throws Exception {
        start("{}");
        assertThat(cluster.master("root", "default").application.getQueue()).isEqualTo("root.root");

        Files.writeString(directory.resolve("policy.yaml"), "queues: [{name: default}]");
        refresh();
        assertThat(cluster.master("root", "default").application.getQueue()).isEqualTo("root.default");
    }

    @Test
    void applicationMastersKeepToTheirShare() throws Exception {
        start("queues: [{name: a, driverLimit: {memory: 2Gi}}]");
        cluster.node(ONE, 16);
        RMApp first = cluster.submit("ann", "a", false);
        cluster.submit("ann", "a", false);
        RMApp third = cluster.submit("ann", "a", false);

        patiently()
                .untilAsserted(() ->
                        assertThat(third.getDiagnostics().toString()).contains("Its ApplicationMaster waits", "2Gi"));
        patiently().untilAsserted(() -> assertThat(usage("root", "", "", "")).containsExactly(2L, 1L, 0L, 2L));
        cluster.manager.killApp(first.getApplicationId());
        patiently().until(() -> third.getCurrentAppAttempt().getMasterContainer() != null);
    }

    @Test
    void theApplicationWithTheHigherPriorityGoesFirst() throws Exception {
        start("queues: [{name: a, order: fifo}]");
        Master older = cluster.master("ann", "a").ask(any(2));
        Master urgent = cluster.master("ann", "a").ask(any(2));
        cluster.manager
                .getClientRMService()
                .updateApplicationPriority(
                        UpdateApplicationPriorityRequest.newInstance(urgent.id(), Priority.newInstance(99)));
        cluster.node(ONE, 2);

        urgent.take(2);
        older.waitsBecause("It waits for containers");
        assertThat(urgent.application.getApplicationPriority().getPriority()).isEqualTo(10);
    }

    @Test
    void aMoveTakesEveryChargeAlongAndFreesTheOldLimit() throws Exception {
        start(
                "queues: [{name: a, limit: {memory: 2Gi}}, {name: b, limit: {memory: 3Gi}}, {name: secret, users: [bob]}]");
        cluster.node(ONE, 16);
        Master moved = cluster.master("ann", "a");
        moved.ask(any(5)).take(2);
        Master staying = cluster.master("joe", "a").ask(any(2));

        assertThatThrownBy(() -> move(moved, "secret")).hasMessageContaining("secret");
        move(moved, "b");

        moved.take(1);
        staying.take(2);
        patiently()
                .untilAsserted(
                        () -> assertThat(usage("root.b", "ann", moved.id().toString(), ""))
                                .containsExactly(3L, 2L, 0L, 0L));
        patiently().untilAsserted(() -> assertThat(usage("root.a", "", "", "")).containsExactly(2L, 0L, 0L, 0L));
        assertThat(cluster.statistics("b"))
                .extracting(
                        QueueStatistics::getAllocatedContainers,
                        QueueStatistics::getPendingContainers,
                        QueueStatistics::getNumAppsRunning)
                .containsExactly(3L, 2L, 1L);
    }

    @Test
    void anAcceptedApplicationIsServedThoughItsQueueClosesAndTheQueueCannotBeDropped() throws Exception {
        start("queues: [{name: a}]");
        cluster.node(ONE, 4);
        Master master = cluster.master("ann", "a");
        Files.writeString(directory.resolve("policy.yaml"), "queues: [{name: a, closed: true, users: [bob]}]");
        refresh();

        master.ask(any(2)).take(2);
        Files.writeString(directory.resolve("policy.yaml"), "queues: [{name: b}]");
        assertThatThrownBy(this::refresh).hasMessageContaining("the queue a still has applications");
    }

    @Test
    void anAdministratorMovesAnApplicationWhereItsOwnerMayNotSubmit() throws Exception {
        start("{admins: everyone, queues: [{name: secret, users: [bob]}]}");
        Master master = cluster.master("ann", "a");

        move(master, "secret");

        assertThat(master.application.getQueue()).isEqualTo("root.secret");
    }

    @Test
    void aUserBelowASoftLimitGetsOneContainerThatPassesIt() throws Exception {
        start("queues: [{name: a, userLimit: {memory: 4Gi}, softUserLimit: true}]");
        cluster.node(ONE, 32);
        Master master = cluster.master("ann", "a");

        master.ask(any(5, 3)).take(2);
        master.waitsBecause("may hold 4Gi");
        cluster.master("bob", "a").ask(any(1, 8)).take(1);
    }

    @Test
    void aRefreshTakesAGoodPolicyAndRefusesABadOne() throws Exception {
        start("queues: [{name: a, limit: {memory: 1Gi}}]");
        cluster.node(ONE, 16);
        Master master = cluster.master("ann", "a");
        master.ask(any(4)).take(1);

        Files.writeString(directory.resolve("policy.yaml"), "queues: [{name: a, limt: 50%}]");
        assertThatThrownBy(this::refresh).hasMessageContaining("did you mean limit");
        Files.writeString(directory.resolve("policy.yaml"), "queues: [{name: a, limit: {memory: 3Gi}}, {name: b}]");
        refresh();

        master.take(2);
        assertThat(cluster.scheduler.getQueueInfo("root", true, true).getChildQueues())
                .extracting(QueueInfo::getQueueName)
                .containsExactly("a", "b");
    }

    @Test
    void theClustersOwnCapacityFileIsReadAsItIs() throws Exception {
        cluster = new MockCluster(
                "dunlin.policy",
                Path.of("../examples/hadoop/capacity-scheduler.xml")
                        .toAbsolutePath()
                        .toString());
        cluster.node(ONE, 20);

        assertThat(cluster.scheduler.getQueueInfo("etl", false, false))
                .extracting(QueueInfo::getQueueName, QueueInfo::getCapacity)
                .containsExactly("etl", 0.5f);
        Master master = cluster.master("ann", "adhoc");
        master.ask(any(20)).take(10);
        master.waitsBecause("the queue adhoc may hold");
    }

    @Test
    void withoutAnyFileTheQueueDefaultWorks() throws Exception {
        cluster = new MockCluster(YarnConfiguration.RM_CONFIGURATION_PROVIDER_CLASS, NoFiles.class.getName());
        cluster.node(ONE, 4);
        Master master = cluster.master("ann", "default");

        master.ask(any(4)).take(4);
        assertThat(master.application.getQueue()).isEqualTo("root.default");
    }

    /** Hides the capacity-scheduler.xml that is in Hadoop's jars. */
    public static final class NoFiles extends LocalConfigurationProvider {
        @Override
        public InputStream getConfigurationInputStream(Configuration settings, String name)
                throws IOException, YarnException {
            return name.equals(YarnConfiguration.CS_CONFIGURATION_FILE)
                    ? null
                    : super.getConfigurationInputStream(settings, name);
        }
    }

    private void refresh() throws Exception {
        cluster.manager.getAdminService().refreshQueues(RefreshQueuesRequest.newInstance());
    }

    @Test
    void aMoveToDefaultOutlivesARestartThoughARuleWouldChooseAnotherQueue() throws Exception {
        Configuration settings = configurationOf(
                "{confineOwners: false, rules: [{users: [ann], queue: mapped}], queues: [{name: default}, {name: mapped}]}",
                YarnConfiguration.RECOVERY_ENABLED,
                "true",
                YarnConfiguration.RM_STORE,
                MemoryRMStateStore.class.getName());
        try (MockCluster first = new MockCluster(settings, null)) {
            cluster = first;
            Master master = cluster.master("ann", "default");
            move(master, "default");

            cluster = new MockCluster(settings, first.manager.getRMStateStore());

            assertThat(cluster.manager
                            .getRMContext()
                            .getRMApps()
                            .get(master.id())
                            .getQueue())
                    .isEqualTo("root.default");
        }
    }

    @Test
    void anApplicationsPartOfANestedQueueIsOfThatQueuesOwnShare() throws Exception {
        start("queues: [{name: a, guarantee: 50%, queues: [{name: b, guarantee: 25%}]}]");
        cluster.node(ONE, 16);
        Master master = cluster.master("ann", "a.b");
        master.ask(any(2)).take(2);

        assertThat(cluster.scheduler
                        .getAppResourceUsageReport(
                                master.application.getCurrentAppAttempt().getAppAttemptId())
                        .getQueueUsagePercentage())
                .isEqualTo(50);
    }

    private void move(Master master, String queue) throws Exception {
        cluster.manager
                .getClientRMService()
                .moveApplicationAcrossQueues(MoveApplicationAcrossQueuesRequest.newInstance(master.id(), queue));
    }
}
