package dev.dunlin.yarn;

import static dev.dunlin.yarn.Asks.any;
import static dev.dunlin.yarn.MockCluster.patiently;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.dunlin.yarn.MockCluster.Master;
import java.security.PrivilegedExceptionAction;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.api.protocolrecords.KillApplicationRequest;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.security.AccessRequest;
import org.apache.hadoop.yarn.security.ConfiguredYarnAuthorizer;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMApp;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMAppState;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.MutableConfigurationProvider;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler;
import org.apache.hadoop.yarn.util.YarnVersionInfo;
import org.apache.hadoop.yarn.webapp.dao.QueueConfigInfo;
import org.apache.hadoop.yarn.webapp.dao.SchedConfUpdateInfo;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Who gets into which queue. */
@Tag("slow")
class AccessIT extends BesideHadoop {
    private static final String[] NOBODY_AT_THE_ROOT = {"root.acl_submit_applications= ", "root.acl_administer_queue= "
    };

    /** As Ranger does, it has rules of its own, and otherwise goes by the scheduler's lists. */
    public static final class Provider extends ConfiguredYarnAuthorizer {
        @Override
        public boolean checkPermission(AccessRequest request) {
            return switch (request.getUser().getShortUserName()) {
                case "denied" -> false;
                case "granted" -> request.getEntity().getName().equals("root.b");
                default -> super.checkPermission(request);
            };
        }
    }

    @ParameterizedTest(name = "Dunlin: {0}")
    @ValueSource(booleans = {false, true})
    void aUserWhomTheProviderDeniesNeitherSubmitsNorKills(boolean dunlin) throws Exception {
        startCapacity(dunlin, "yarn.authorization-provider=" + Provider.class.getName());
        RMApp others = submit(user("ann"), "a", unchanged -> {});
        PrivilegedExceptionAction<?> kill = () -> cluster.manager
                .getClientRMService()
                .forceKillApplication(KillApplicationRequest.newInstance(others.getApplicationId()));

        assertThat(outcome(user("denied"), "a")).isEqualTo("refused");
        assertThatThrownBy(() -> as(user("denied"), kill)).hasMessageContaining("denied cannot perform");
        as(user("bob"), kill);
        patiently().until(() -> others.getState() == RMAppState.KILLED);
    }

    @ParameterizedTest(name = "Dunlin: {0}")
    @ValueSource(booleans = {false, true})
    void theProviderAdmitsWhomTheListsDoNotAndCanFallBackOnThem(boolean dunlin) throws Exception {
        startCapacity(
                dunlin,
                with(
                        NOBODY_AT_THE_ROOT,
                        "root.a.acl_submit_applications=ann",
                        "yarn.authorization-provider=" + Provider.class.getName()));

        assertThat(List.of(
                        outcome(user("granted"), "b"),
                        outcome(user("granted"), "a"),
                        outcome(user("ann"), "a"),
                        outcome(user("ann"), "b")))
                .containsExactly("b", "refused", "a", "refused");
    }

    @ParameterizedTest(name = "Dunlin: {0}")
    @ValueSource(booleans = {false, true})
    void theFairSchedulersQueuesAskTheProviderToo(boolean dunlin) throws Exception {
        startFair(dunlin, "<queue name='a'/>", "yarn.authorization-provider=" + Provider.class.getName());

        assertThat(List.of(outcome(user("denied"), "a"), outcome(user("ann"), "a")))
                .containsExactly("refused", "a");
    }

    @ParameterizedTest(name = "Dunlin: {0}")
    @ValueSource(booleans = {false, true})
    void aProxyUsersAclAdmitsThoseForWhomItActs(boolean dunlin) throws Exception {
        startCapacity(dunlin, with(NOBODY_AT_THE_ROOT, "root.a.acl_submit_applications=~oozie"));

        assertThat(List.of(
                        outcome(UserGroupInformation.createProxyUser("ann", user("oozie")), "a"),
                        outcome(UserGroupInformation.createProxyUser("ann", user("hive")), "a"),
                        outcome(user("ann"), "a"),
                        outcome(user("oozie"), "a")))
                .containsExactly("a", "refused", "refused", "refused");
    }

    @ParameterizedTest(name = "Dunlin: {0}")
    @ValueSource(booleans = {false, true})
    void aTagPlacesByItsUsersMappingOrElseByTheSubmitters(boolean dunlin) throws Exception {
        startCapacity(
                dunlin,
                with(
                        NOBODY_AT_THE_ROOT,
                        "root.queues=a,b,secret,default",
                        "root.a.capacity=25",
                        "root.b.capacity=25",
                        "root.secret.capacity=25",
                        "root.default.capacity=25",
                        "root.a.acl_submit_applications=hive",
                        "root.b.acl_submit_applications=hive",
                        "root.default.acl_submit_applications=*",
                        "root.secret.acl_submit_applications=eve",
                        "queue-mappings=u:hive:a,u:ann:b,u:eve:secret",
                        "yarn.resourcemanager.application-tag-based-placement.enable=true",
                        "yarn.resourcemanager.application-tag-based-placement.username.whitelist=hive"));

        assertThat(List.of(
                        outcome(user("hive"), "default", "userid=ann"),
                        outcome(user("hive"), "default", "userid=unmapped"),
                        outcome(user("hive"), "default", "userid=eve"),
                        outcome(user("bob"), "default", "userid=ann")))
                .containsExactly("b", "a", "a", "default");
    }

    @ParameterizedTest(name = "Dunlin: {0}")
    @ValueSource(booleans = {false, true})
    void aMappingThatOverridesKeepsAUserFromTheQueueThatItNames(boolean dunlin) throws Exception {
        startCapacity(dunlin, "queue-mappings=u:ann:a", "queue-mappings-override.enable=true");

        assertThat(List.of(outcome(user("ann"), "b"), outcome(user("bob"), "b")))
                .containsExactly("a", "b");
    }

    @ParameterizedTest(name = "Dunlin: {0}")
    @ValueSource(booleans = {false, true})
    void theFairSchedulersRulesRejectAndOverride(boolean dunlin) throws Exception {
        startFair(dunlin, """
        <queue name='ann'/><queue name='big'/><queue name='org'><queue name='eve'/></queue>
        <queuePlacementPolicy><rule name='user' create='false'/><rule name='specified' create='false'/><rule name='reject'/></queuePlacementPolicy>""");

        assertThat(List.of(
                        outcome(user("ann"), "big"),
                        outcome(user("bob"), "big"),
                        outcome(user("bob"), "default"),
                        outcome(user("eve"), "default"),
                        outcome(user("bob"), "org")))
                .containsExactly("ann", "big", "refused", "refused", "refused");
    }

    @ParameterizedTest(name = "Dunlin: {0}")
    @ValueSource(booleans = {false, true})
    void onlyAMappingMakesAQueueBelowAManagedParent(boolean dunlin) throws Exception {
        startCapacity(
                dunlin,
                "root.a.auto-create-child-queue.enabled=true",
                "root.a.leaf-queue-template.capacity=10",
                "queue-mappings=u:%user:a.%user");

        assertThat(List.of(outcome(user("ann"), "root.a.mine"), outcome(user("ann"), "a")))
                .containsOnly("refused");
        assertThat(outcome(user("ann"), "default")).endsWith("ann");
    }

    @ParameterizedTest(name = "Dunlin: {0}")
    @ValueSource(booleans = {false, true})
    void aQueueGetsALabelOnlyWithAccessAndCapacity(boolean dunlin) throws Exception {
        startCapacity(
                dunlin,
                "root.queues=a,b,c",
                "root.c.capacity=10",
                "root.b.capacity=40",
                "root.a.accessible-node-labels= ",
                "root.accessible-node-labels.gpu.capacity=100",
                "root.b.accessible-node-labels.gpu.capacity=100");
        cluster.label(cluster.node(TWO, 16), "gpu", true);
        cluster.label(cluster.node(FAR, 16), "unnamed", true);

        assertThat(List.of(outcome(user("ann"), "a", onLabel("gpu")), outcome(user("ann"), "b", onLabel("gpu"))))
                .containsExactly("refused", "b");
        // Hadoop accepts these, and then never starts them.
        assertThat(List.of(outcome(user("ann"), "c", onLabel("gpu")), outcome(user("ann"), "b", onLabel("unnamed"))))
                .isEqualTo(dunlin ? List.of("refused", "refused") : List.of("c", "b"));
    }

    @ParameterizedTest(name = "Dunlin: {0}")
    @ValueSource(booleans = {false, true})
    void queuesAreMadeOnlyWhereTemplatesAllowAndWithTheirAcls(boolean dunlin) throws Exception {
        assumeFalse(YarnVersionInfo.getVersion().startsWith("3.3."), "this version has no such templates");
        startCapacity(
                dunlin,
                with(
                        NOBODY_AT_THE_ROOT,
                        "root.a.auto-queue-creation-v2.enabled=true",
                        "root.b.acl_submit_applications=*",
                        "root.a.auto-queue-creation-v2.leaf-template.acl_submit_applications=*",
                        "root.a.*.auto-queue-creation-v2.leaf-template.acl_submit_applications=ann"));

        assertThat(List.of(outcome(user("zed"), "root.a.one"), outcome(user("ann"), "root.a.p.two")))
                .containsExactly("a.one", "a.p.two");
        assertThat(List.of(
                        outcome(user("zed"), "root.a.p.three"),
                        outcome(user("ann"), "root.b.typo"),
                        outcome(user("ann"), "root.a.r.s.t"),
                        outcome(user("ann"), "root.a.one.below"),
                        outcome(user("ann"), "root.a.p")))
                .containsOnly("refused");
    }

    @ParameterizedTest(name = "Dunlin: {0}")
    @ValueSource(booleans = {false, true})
    void aMoveKeepsToTheFairSchedulersLimits(boolean dunlin) throws Exception {
        startFair(
                dunlin,
                "<queue name='small'><maxResources>1024 mb, 4 vcores</maxResources></queue><queue name='large'/>");
        Master master = cluster.master("ann", "default").ask(any(1, 2));
        patiently().until(() -> {
            cluster.nodes.get(0).nodeHeartbeat(true);
            master.heartbeat();
            return !master.fresh.isEmpty();
        });

        for (String queue : List.of("root.small", "root.missing")) {
            assertThatThrownBy(() -> cluster.scheduler.moveApplication(master.id(), queue))
                    .isInstanceOf(YarnException.class);
        }
        assertThat(cluster.scheduler.moveApplication(master.id(), "root.large")).isEqualTo("root.large");
        assertThat(cluster.scheduler.getQueueInfo("root.large", false, false).getQueueName())
                .isEqualTo("root.large");
    }

    @Test
    void aRefreshDoesNotTurnTheListsOff() throws Exception {
        String[] queues = with(NOBODY_AT_THE_ROOT, "root.queues=a,b", "root.a.capacity=50", "root.b.capacity=50");
        startCapacity(true, queues);

        cluster.scheduler.reinitialize(
                capacity(true, with(queues, "yarn.acl.enable=false")), cluster.manager.getRMContext());

        assertThat(outcome(user("zed"), "b")).isEqualTo("refused");
        assertThat(cluster.scheduler.getQueueUserAclInfo())
                .allMatch(rights -> rights.getUserAcls().isEmpty());
    }

    private static Consumer<ApplicationSubmissionContext> onLabel(String label) {
        return submission -> submission.setNodeLabelExpression(label);
    }

    @ParameterizedTest(name = "Dunlin: {0}")
    @ValueSource(booleans = {false, true})
    void queuesInAConfigurationStoreAreInForce(boolean dunlin) throws Exception {
        String[] store = {
            "yarn.scheduler.configuration.store.class=fs", "yarn.scheduler.configuration.fs.path=" + directory.toUri()
        };
        try (MockCluster earlier = new MockCluster(capacity(false, store), null)) {
            SchedConfUpdateInfo change = new SchedConfUpdateInfo();
            change.getAddQueueInfo().add(new QueueConfigInfo("root.added", Map.of("capacity", "50")));
            change.getUpdateQueueInfo()
                    .add(new QueueConfigInfo("root.default", Map.of("capacity", "50", "state", "STOPPED")));
            MutableConfigurationProvider queues = ((CapacityScheduler) earlier.scheduler).getMutableConfProvider();
            queues.confirmPendingMutation(queues.logAndApplyMutation(user("boss"), change), true);
        }

        cluster = new MockCluster(capacity(dunlin, store), null);
        cluster.node(ONE, 16);

        assertThat(List.of(outcome(user("ann"), "added"), outcome(user("ann"), "default")))
                .containsExactly("added", "refused");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
      yarn.scheduler.queue-placement-rules=org.example.Rule                | cannot honour what guards access
      yarn.resourcemanager.opportunistic-container-allocation.enabled=true | outside every queue's limits
      """)
    void aSettingThatGuardsAccessAndCannotBeHonouredStopsTheStart(String setting, String cause) {
        assertThatThrownBy(() -> startCapacity(true, setting)).hasStackTraceContaining(cause);
    }

    @Test
    void twoSchedulersFilesThatBothHaveQueuesStopTheStart() {
        assertThatThrownBy(() -> startFair(true, "", "root.queues=a"))
                .hasStackTraceContaining("set dunlin.policy to the file that is in force");
    }

    private static String[] with(String[] some, String... more) {
        return Stream.concat(Stream.of(some), Stream.of(more)).toArray(String[]::new);
    }
}
