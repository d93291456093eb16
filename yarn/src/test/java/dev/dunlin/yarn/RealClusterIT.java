package dev.dunlin.yarn;

import static dev.dunlin.yarn.MockCluster.patiently;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.dunlin.yarn.RealCluster.Run;
import java.io.File;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.mapred.JobClient;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.RunningJob;
import org.apache.hadoop.mapred.lib.LongSumReducer;
import org.apache.hadoop.mapred.lib.TokenCountMapper;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.api.records.NodeLabel;
import org.apache.hadoop.yarn.api.records.QueueStatistics;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.nodemanager.LocalDirsHandlerService;
import org.apache.hadoop.yarn.server.nodemanager.NodeManager;
import org.apache.hadoop.yarn.server.nodemanager.ResourceView;
import org.apache.hadoop.yarn.server.nodemanager.webapp.WebServer;
import org.apache.hadoop.yarn.server.resourcemanager.nodelabels.RMNodeLabelsManager;
import org.apache.hadoop.yarn.server.security.ApplicationACLsManager;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The packaged jar in a ResourceManager, with real containers. The cluster holds eight of them. */
@Tag("slow")
class RealClusterIT {
    @TempDir
    static Path directory;

    static RealCluster cluster;

    @BeforeAll
    static void start() throws Exception {
        cluster = new RealCluster(directory, """
                gracePeriod: 1s
                queues:
                  - {name: default}
                  - {name: owed, guarantee: {memory: 2Gi}}
                  - {name: small, limit: {memory: 1Gi}}
                  - {name: secret, users: [somebody]}
                """);
    }

    @AfterEach
    void clear() throws Exception {
        cluster.clear();
    }

    @AfterAll
    static void stop() {
        cluster.close();
    }

    @Test
    void theJarHoldsNoClassOrSettingUnderAnotherProjectsName() throws Exception {
        URI origin = cluster.manager()
                .getResourceScheduler()
                .getClass()
                .getProtectionDomain()
                .getCodeSource()
                .getLocation()
                .toURI();

        assertThat(origin.getPath()).endsWith("/dunlin-yarn-plugin.jar");
        try (ZipFile jar = new ZipFile(new File(origin))) {
            assertThat(jar.stream().map(ZipEntry::getName).filter(name -> !name.endsWith("/")))
                    .allMatch(name ->
                            name.matches("dev/dunlin/.*|META-INF/(?!services/).*|META-INF/services/dev\\.dunlin\\..*"));
            assertThat(jar.getEntry("META-INF/THIRD-PARTY-NOTICES.txt")).isNotNull();
        }
    }

    @Test
    void aMapReduceJobFinishes() throws Exception {
        assumeTrue(
                RealCluster.hasOnlyLoopback() || System.getenv("CI") != null, "MapReduce listens on every interface");
        assertThat(RealCluster.hasOnlyLoopback())
                .as("in a network namespace of its own")
                .isTrue();
        Path input = Files.createDirectory(directory.resolve("input"));
        Files.writeString(input.resolve("one"), "dunlin knot dunlin\n");
        Files.writeString(input.resolve("two"), "knot dunlin\n");
        JobConf job = new JobConf(cluster.settings);
        job.set("mapreduce.framework.name", "yarn");
        job.set("yarn.app.mapreduce.am.staging-dir", directory + "/staging");
        job.set("yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms", "100");
        job.set("mapreduce.client.completion.pollinterval", "200");
        job.set("mapreduce.job.user.classpath.first", "true");
        for (String part :
                List.of("yarn.app.mapreduce.am.resource.mb", "mapreduce.map.memory.mb", "mapreduce.reduce.memory.mb")) {
            job.setInt(part, 512);
        }
        for (String part : List.of(
                "yarn.app.mapreduce.am.command-opts", "mapreduce.map.java.opts", "mapreduce.reduce.java.opts")) {
            job.set(part, RealCluster.LIGHT_JAVA);
        }
        job.setInt("mapreduce.task.io.sort.mb", 1);
        job.setMapperClass(TokenCountMapper.class);
        job.setReducerClass(LongSumReducer.class);
        job.setOutputKeyClass(org.apache.hadoop.io.Text.class);
        job.setOutputValueClass(LongWritable.class);
        job.set("mapreduce.input.fileinputformat.inputdir", input.toUri().toString());
        job.set(
                "mapreduce.output.fileoutputformat.outputdir",
                directory.resolve("output").toUri().toString());

        try (JobClient client = new JobClient(job)) {
            RunningJob running = client.submitJob(job);
            patiently()
                    .atMost(Duration.ofMinutes(3))
                    .pollInterval(Duration.ofMillis(200))
                    .until(running::isComplete);
        }

        assertThat(directory.resolve("output/part-00000")).hasContent("dunlin\t3\nknot\t2");
    }

    @Test
    void aQueueTakesItsGuaranteeBackAndBothApplicationsFinish() throws Exception {
        Run borrower = cluster.submit("default", 7, "");
        borrower.awaitProcesses(7);

        Run owner = cluster.submit("owed", 3, "");

        owner.awaitProcesses(3);
        borrower.awaitProcesses(3);
        owner.finish();
        borrower.finish();
    }

    @Test
    void aLimitIsExplainedEverywhereAndAMoveLiftsIt() throws Exception {
        Run run = cluster.submit("small", 3, "");
        run.awaitProcesses(1);
        String pages = cluster.settings.get(YarnConfiguration.RM_WEBAPP_ADDRESS);
        String console = "localhost:" + cluster.settings.get("dunlin.console.port");

        patiently()
                .untilAsserted(
                        () -> assertThat(run.report().getDiagnostics()).contains("the queue small may hold 1Gi"));
        assertThat(cluster.fetch(pages + "/cluster/scheduler")).contains("root.small", "AM used", run.id.toString());
        assertThat(cluster.fetch(pages + "/jmx?qry=Hadoop:name=DunlinUsage*,*")).contains("AMUsedMB");
        assertThat(cluster.fetch(console + "/api/v1/why?id=" + run.id))
                .contains("raise the limit on memory in the queue small");
        assertThat(cluster.fetch(console + "/queues")).contains("small");
        assertThat(cluster.fetch(console + "/metrics")).contains("dunlin_round");
        List<String> containers = Pattern.compile("href=\"(/job\\?id=[^\"]+)\"")
                .matcher(cluster.fetch(console + "/jobs"))
                .results()
                .map(link -> console + link.group(1))
                .toList();
        assertThat(fetchAll(containers)).contains("data-state=\"running\"", "data-state=\"waiting\"");
        cluster.client.moveApplicationAcrossQueues(run.id, "default");

        run.awaitProcesses(3);
        assertThat(List.of(
                        cluster.statistics("small").getAllocatedMemoryMB(),
                        cluster.statistics("default").getAllocatedMemoryMB()))
                .containsExactly(0L, 2_048L);
        run.finish();
        patiently().untilAsserted(() -> assertThat(fetchAll(containers)).contains("It has ended"));
    }

    private static String fetchAll(List<String> addresses) throws Exception {
        StringBuilder pages = new StringBuilder();
        for (String address : addresses) {
            pages.append(cluster.fetch(address));
        }
        return pages.toString();
    }

    @Test
    void anAclRefuses() {
        assertThatThrownBy(() -> cluster.submit("secret", 1, "")).hasMessageContaining("may not use the queue secret");
    }

    @Test
    void labelledContainersRunOnTheLabelledNode() throws Exception {
        NodeId node = cluster.mini.getNodeManager(1).getNMContext().getNodeId();
        RMNodeLabelsManager labels = cluster.manager().getRMContext().getNodeLabelManager();
        labels.addToCluserNodeLabels(Set.of(NodeLabel.newInstance("gpu", true)));
        labels.replaceLabelsOnNode(Map.of(node, Set.of("gpu")));
        try {
            Run run = cluster.submit("default", 5, "gpu");

            assertThat(run.awaitProcesses(4)).allMatch(process -> process.endsWith(" " + node.getPort()));
            run.finish();
        } finally {
            labels.replaceLabelsOnNode(Map.of(node, Set.of()));
        }
    }

    @Test
    void aNodeManagerThatComesBackLargerCountsOnce() throws Exception {
        Configuration settings =
                new YarnConfiguration(cluster.mini.getNodeManager(0).getConfig());
        settings.set(YarnConfiguration.NM_ADDRESS, "localhost:" + RealCluster.freePort());
        settings.set(YarnConfiguration.NM_LOCALIZER_ADDRESS, "localhost:0");
        settings.set(YarnConfiguration.NM_WEBAPP_ADDRESS, "localhost:0");
        settings.set(YarnConfiguration.NM_LOCAL_DIRS, directory + "/third");
        settings.set(YarnConfiguration.NM_LOG_DIRS, directory + "/third-logs");
        settings.set(YarnConfiguration.NM_AUX_SERVICES, "");
        for (int size : new int[] {1_024, 3_072}) {
            settings.setInt(YarnConfiguration.NM_PMEM_MB, size);
            try (NodeManager third = new Pageless()) {
                third.init(new YarnConfiguration(settings));
                third.start();
                patiently()
                        .untilAsserted(
                                () -> assertThat(cluster.statistics("root").getAvailableMemoryMB())
                                        .isEqualTo(4_096 + size));
                assertThat(cluster.manager()
                                .getResourceScheduler()
                                .getClusterResource()
                                .getMemorySize())
                        .isEqualTo(4_096 + size);
                // So the first goes without a word, as in a crash.
                third.getNMContext().setDecommissioned(size == 1_024);
            }
        }
        patiently()
                .untilAsserted(() -> assertThat(cluster.statistics("root").getAvailableMemoryMB())
                        .isEqualTo(4_096));
    }

    /** A second web application in one process takes the ResourceManager's pages down. */
    private static final class Pageless extends NodeManager {
        @Override
        protected WebServer createWebServer(
                org.apache.hadoop.yarn.server.nodemanager.Context context,
                ResourceView resources,
                ApplicationACLsManager acls,
                LocalDirsHandlerService directories) {
            return new WebServer(context, resources, acls, directories) {
                @Override
                protected void serviceStart() {}
            };
        }
    }

    @Test
    void aRestartKeepsContainersAndTheirCharges() throws Exception {
        Run run = cluster.submit("default", 2, "");
        List<String> before = run.awaitProcesses(2);
        cluster.client.moveApplicationAcrossQueues(run.id, "owed");

        cluster.mini.restartResourceManager(0);

        patiently()
                .untilAsserted(() ->
                        assertThat(MockCluster.usage("root.owed", "", "", "")).startsWith(1L));
        patiently()
                .untilAsserted(() -> assertThat(cluster.statistics("owed"))
                        .extracting(QueueStatistics::getAllocatedMemoryMB, QueueStatistics::getAllocatedContainers)
                        .containsExactly(1_536L, 3L));
        Run next = cluster.submit("default", 9, "");
        next.awaitProcesses(4);
        patiently()
                .untilAsserted(() -> assertThat(next.report().getDiagnostics()).contains("It waits for containers"));
        assertThat(run.awaitProcesses(2)).isEqualTo(before);
        run.finish();
        next.finish();
    }
}
