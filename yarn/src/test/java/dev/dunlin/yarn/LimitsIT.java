package dev.dunlin.yarn;

import static dev.dunlin.yarn.Asks.any;
import static dev.dunlin.yarn.MockCluster.patiently;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.dunlin.yarn.MockCluster.Master;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.ApplicationTimeoutType;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMApp;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** How much one application gets. */
@Tag("slow")
class LimitsIT extends BesideHadoop {
    @ParameterizedTest(name = "Dunlin: {0}")
    @ValueSource(booleans = {false, true})
    void anAskIsRoundedUpByTheFairSchedulersIncrement(boolean dunlin) throws Exception {
        startFair(dunlin, "", "yarn.scheduler.increment-allocation-mb=512");
        Master master = cluster.master("ann", "default").ask(any(1).capability(Resource.newInstance(1408, 1)));

        patiently().until(() -> {
            cluster.nodes.get(0).nodeHeartbeat(true);
            master.heartbeat();
            return !master.fresh.isEmpty();
        });

        assertThat(master.fresh.get(0).getResource().getMemorySize()).isEqualTo(1536);
    }

    @ParameterizedTest(name = "Dunlin: {0}")
    @ValueSource(booleans = {false, true})
    void aQueueHasALargestContainer(boolean dunlin) throws Exception {
        startCapacity(dunlin, "root.a.maximum-allocation-mb=2048");

        assertThat(List.of(
                        outcome(user("ann"), "a", sized(3)),
                        outcome(user("ann"), "a", sized(2)),
                        outcome(user("ann"), "b", sized(3))))
                .containsExactly("refused", "a", "b");
        assertThatThrownBy(() -> cluster.master("ann", "a").ask(any(1, 3))).hasMessageContaining("maximum");
    }

    @ParameterizedTest(name = "Dunlin: {0}")
    @ValueSource(booleans = {false, true})
    void aFairQueueHasALargestContainer(boolean dunlin) throws Exception {
        startFair(
                dunlin,
                "<queue name='a'><maxContainerAllocation>2048 mb, 2 vcores</maxContainerAllocation><queue name='b'/></queue>");

        assertThat(List.of(outcome(user("ann"), "a.b", sized(3)), outcome(user("ann"), "a.b", sized(2))))
                .containsExactly("refused", "a.b");
    }

    @ParameterizedTest(name = "Dunlin: {0}")
    @ValueSource(booleans = {false, true})
    void aQueueTakesItsPartOfTheMostApplications(boolean dunlin) throws Exception {
        startCapacity(dunlin, "maximum-applications=4", "root.b.maximum-applications=9");
        List<String> outcomes = new ArrayList<>();

        for (String queue : List.of("a", "a", "a", "b", "b", "b")) {
            outcomes.add(outcome(user("user" + outcomes.size()), queue));
        }

        assertThat(outcomes).containsExactly("a", "a", "refused", "b", "b", "refused");
    }

    @ParameterizedTest(name = "Dunlin: {0}")
    @ValueSource(booleans = {false, true})
    void lifetimesAreInheritedAndCapped(boolean dunlin) throws Exception {
        startCapacity(dunlin, "root.maximum-application-lifetime=7200", "root.a.default-application-lifetime=3600");

        assertThat(List.of(hoursOf("a", 0), hoursOf("a", 5), hoursOf("b", 0), hoursOf("b", 1)))
                .containsExactly(1L, 2L, 2L, 1L);
    }

    @ParameterizedTest(name = "Dunlin: {0}")
    @ValueSource(booleans = {false, true})
    void onlyThoseWhomAnAclNamesGetAPriority(boolean dunlin) throws Exception {
        startCapacity(
                dunlin,
                "root.a.acl_application_max_priority=[user=ann max_priority=5 default_priority=2][user=bob max_priority=1]",
                "root.b.default-application-priority=3");

        assertThat(List.of(
                        outcome(user("ann"), "a", ranked(5)),
                        outcome(user("ann"), "a", ranked(6)),
                        outcome(user("bob"), "a", ranked(2)),
                        outcome(user("eve"), "a", ranked(0))))
                .containsExactly("a", "refused", "refused", "refused");
        assertThat(Stream.of(submit(user("ann"), "a", unchanged -> {}), submit(user("ann"), "b", unchanged -> {}))
                        .map(application -> application.getApplicationPriority().getPriority()))
                .containsExactly(2, 3);
    }

    @ParameterizedTest(name = "Dunlin: {0}")
    @ValueSource(booleans = {false, true})
    void aQueueCanBeSafeFromPreemption(boolean dunlin) throws Exception {
        startCapacity(
                dunlin,
                "yarn.resourcemanager.scheduler.monitor.enable=true",
                "root.disable_preemption=true",
                "root.b.disable_preemption=false",
                "root.a.user-limit-factor=2");

        assertThat(List.of(
                        cluster.scheduler.getQueueInfo("a", false, false).getPreemptionDisabled(),
                        cluster.scheduler.getQueueInfo("b", false, false).getPreemptionDisabled()))
                .containsExactly(true, false);
        if (dunlin) {
            Master borrower = cluster.master("ann", "a");
            borrower.ask(any(16)).take(16);
            cluster.master("bob", "b").ask(any(1)).waitsBecause("It waits for containers");
            assertThat(borrower.heartbeat().getPreemptionMessage()).isNull();
        }
    }

    @ParameterizedTest(name = "Dunlin: {0}")
    @ValueSource(booleans = {false, true})
    void oneUsersApplicationMastersLeaveRoomForAnothers(boolean dunlin) throws Exception {
        startCapacity(dunlin, "root.a.capacity=25", "root.b.capacity=75", "maximum-am-resource-percent=0.25");
        List<RMApp> all = new ArrayList<>();
        for (String name : List.of("ann", "ann", "ann", "ann", "bob")) {
            all.add(submit(user(name), "a", unchanged -> {}));
        }

        patiently().until(() -> {
            cluster.nodes.get(0).nodeHeartbeat(true);
            return hasAMaster(all.get(0)) && hasAMaster(all.get(4));
        });

        assertThat(all).filteredOn(LimitsIT::hasAMaster).hasSize(2);
    }

    private static boolean hasAMaster(RMApp application) {
        return application.getCurrentAppAttempt() != null
                && application.getCurrentAppAttempt().getMasterContainer() != null;
    }

    private long hoursOf(String queue, long wanted) throws Exception {
        RMApp application = submit(
                user("ann"),
                queue,
                submission -> submission.setApplicationTimeouts(
                        wanted == 0 ? Map.of() : Map.of(ApplicationTimeoutType.LIFETIME, 3600 * wanted)));
        return (application.getApplicationTimeouts().get(ApplicationTimeoutType.LIFETIME) - application.getSubmitTime())
                / 3_600_000;
    }

    private static Consumer<ApplicationSubmissionContext> sized(int gigabytes) {
        return submission -> submission.setResource(Asks.gigabytes(gigabytes));
    }

    private static Consumer<ApplicationSubmissionContext> ranked(int priority) {
        return submission -> submission.setPriority(Priority.newInstance(priority));
    }
}
