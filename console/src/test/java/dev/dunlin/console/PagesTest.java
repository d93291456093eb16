package dev.dunlin.console;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dunlin.console.host.Viewer;
import dev.dunlin.engine.Event;
import dev.dunlin.engine.cluster.Job;
import dev.dunlin.engine.cluster.Node;
import dev.dunlin.engine.cluster.Owner;
import dev.dunlin.engine.cluster.Placement;
import dev.dunlin.engine.cluster.Resources;
import dev.dunlin.engine.cluster.Shape;
import dev.dunlin.engine.cluster.Task;
import dev.dunlin.runtime.policy.PolicyFile;
import java.io.ByteArrayInputStream;
import java.net.URLEncoder;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the pages say on a host that knows no more than its engine, as Kubernetes and YARN do. */
class PagesTest {
    private static final Instant CREATED = Instant.parse("2020-01-02T03:04:05Z");

    private volatile boolean cutOff;
    private final List<String> log = new CopyOnWriteArrayList<>();
    private final FakeHost host = new FakeHost() {
        @Override
        public synchronized boolean isReady() {
            return !cutOff;
        }

        @Override
        public Optional<Instant> submitted(String task) {
            return Optional.of(CREATED).filter(time -> task.equals("found"));
        }
    }.start(2);
    private final Console console =
            new Console(host, ConsoleClient.ANY_PORT, token -> Optional.of(new Viewer("<ada>", true)), null, log::add);
    private final ConsoleClient client = new ConsoleClient(console.port(), "token");

    @AfterEach
    void stop() {
        console.close();
        assertThat(log).isEmpty();
    }

    @Test
    void aTaskHasAPageInEveryState() {
        host.submit("ended", "ada", 1);
        host.apply(new Event.TaskEnded("ended"));
        host.apply(new Event.TaskSubmitted(task("running", 4), Instant.now().minusSeconds(60)));
        host.submit("leaving", "ada", 4);
        host.apply(new Event.TaskLeaving("leaving"));
        host.submit("waiting", "ada", 64);

        assertThat(text("/job?id=ended")).contains("It has ended");
        assertThat(text("/job?id=running")).containsPattern("On n\\d, for \\w").contains("Submitted");
        assertThat(text("/job?id=leaving")).containsPattern("On n\\d");
        assertThat(page("/job?id=waiting")).contains("/why?id=waiting");
    }

    @ParameterizedTest
    @CsvSource({"true", "false"})
    void aTaskThatWasFoundRunningIsNotDatedByTheSchedulersStart(boolean hasHadARound) {
        host.apply(new Event.TaskRunning(task("found", 1), "n1"));
        host.apply(new Event.TaskRunning(task("undated", 1), "n1"));
        host.apply(new Event.TaskRunning(task("dated", 1), Placement.of("dated", "n2"), CREATED));
        if (hasHadARound) {
            host.round();
        }

        assertThat(text("/job?id=found"))
                .contains("On n1", "Submitted " + CREATED)
                .doesNotContain(", for", "Started");
        assertThat(text("/job?id=undated")).doesNotContain(", for", "Started", "Submitted");
        assertThat(text("/job?id=dated"))
                .contains("On n2, for", "Started on n2 " + CREATED)
                .doesNotContain("Submitted");
    }

    @Test
    void aHostThatIsCutOffSaysThatItsFiguresAreOld() {
        assertThat(text("/nodes")).doesNotContain("out of date");
        cutOff = true;

        assertThat(List.of("/", "/queues", "/nodes", "/jobs", "/node?name=n1"))
                .allSatisfy(path -> assertThat(text(path)).contains("may be out of date"));
    }

    @Test
    void aGangIsFoundByNameAndItsReservedRoomIsShown() {
        host.apply(new Event.TaskRunning(task("first", 3).lasting(Duration.ofHours(1)), "n1"));
        Job gang = Job.of("<b>train", Owner.user("ada")).inQueue("research").asGang(2);
        host.apply(new Event.TaskSubmitted(task("worker-0", 4).inJob(gang)));
        host.apply(new Event.TaskSubmitted(task("worker-1", 4).inJob(gang)));
        host.round();

        assertThat(page("/jobs?search=train"))
                .contains("worker-0", "worker-1", "/gang?name=%3Cb%3Etrain")
                .doesNotContain("id=first");
        assertThat(text("/gang?name=%3Cb%3Etrain"))
                .contains("Gang &lt;b&gt;train", "2 must start together", "Waiting 2", "Reservations");
        assertThat(page("/nodes"))
                .contains("n1: 3 of 4 used, 1 reserved", "n2: 0 of 4 used, 4 reserved")
                .doesNotContain("<b>train");
        assertThat(text("/nodes")).containsPattern("n1 and 1 more in (59m|1h)");
        assertThat(text("/queues")).contains("8 waiting, 8 reserved");
        assertThat(client.get("/gang?name=").statusCode()).isEqualTo(404);
    }

    @Test
    void aQueueSaysHowItStandsToItsLimitsAndItsGuarantee() {
        host.submit("early", "above", 2);
        host.apply(new Event.PolicyChanged(PolicyFile.read(new ByteArrayInputStream("""
                queues:
                  - {name: above, limit: {cpu: 1}, guarantee: {cpu: 1}}
                  - {name: blocked, limit: {cpu: 2}, guarantee: {cpu: 2}}
                  - {name: each, userLimit: {cpu: 1}}
                  - {name: few, maxRunningJobs: 0}
                """.getBytes(UTF_8)), "policy")));
        host.submit("small", "blocked", 1);
        host.submit("large", "blocked", 2);
        host.submit("one", "each", 1);
        host.submit("two", "each", 1);
        host.submit("none", "few", 1);

        assertThat(text("/queues"))
                .contains(
                        "2 above its limit over its guarantee of 1",
                        "1 + 2 waiting blocked by its limit under its guarantee of 2",
                        "a user is blocked by the user limit user limit 1",
                        "few blocked by a limit on running jobs");
    }

    @Test
    void fiftyNodesAreNamedAndGroupedByRack() {
        for (int index = 0; index < 48; index++) {
            host.apply(new Event.NodeUpdated(Node.of("m" + index, Resources.of(4_000, 1L << 34))
                    .withLabel("pool", "small")
                    .withLabel("rack", "r" + index % 12)));
        }

        assertThat(text("/nodes"))
                .contains("No rack n1 0 of 4 n2", "r2 m2 0 of 4 m14 ")
                .containsSubsequence("r9 ", "r10 ");
    }

    @ParameterizedTest
    @CsvSource({"/job?id=a%2Fb, /job?id=a%2Fb", "//example.invalid, /", "https://example.invalid/job, /", "/why?id=a, /"
    })
    void signingInLeadsOnOnlyToOneOfTheDashboardsPages(String next, String landing) {
        HttpResponse<String> answer = client.with("")
                .send(
                        "POST",
                        "/sign-in",
                        "token=token&next=" + URLEncoder.encode(next, UTF_8),
                        "Content-Type",
                        "application/x-www-form-urlencoded");

        assertThat(answer.headers().firstValue("Location")).contains(landing);
    }

    @Test
    void theFormKeepsTheAddressAndAPageNamesWhoIsSignedIn() {
        assertThat(client.with("").get("/job?id=7").body()).contains("name=\"next\" value=\"/job?id=7\"");
        assertThat(text("/")).contains("Signed in as &lt;ada&gt;");
    }

    private static Task task(String id, int cores) {
        return Task.of(id, Shape.of(Resources.of(cores * 1_000L, 1L << 30)))
                .inJob(Job.of(id, Owner.user("ada")).inQueue("ada"));
    }

    private String page(String path) {
        HttpResponse<String> page = client.get(path);
        assertThat(page.statusCode()).as(page.body()).isEqualTo(200);
        return page.body();
    }

    /** What a page reads as, without its tags. */
    private String text(String path) {
        return page(path).replaceAll("<[^>]*>", " ").replaceAll("\\s+", " ").replace(" ,", ",");
    }
}
