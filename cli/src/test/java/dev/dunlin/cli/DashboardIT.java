package dev.dunlin.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.microsoft.playwright.Browser;
import com.microsoft.playwright.BrowserContext;
import com.microsoft.playwright.BrowserType;
import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.Playwright;
import com.microsoft.playwright.Route;
import com.microsoft.playwright.assertions.LocatorAssertions;
import com.microsoft.playwright.assertions.PlaywrightAssertions;
import com.microsoft.playwright.options.AriaRole;
import dev.dunlin.engine.Event;
import dev.dunlin.engine.cluster.Node;
import dev.dunlin.engine.cluster.Resources;
import dev.dunlin.pool.api.ServerAddress;
import dev.dunlin.pool.jobs.JobState;
import dev.dunlin.testbed.BusyCluster;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Drives the dashboard in a real Chromium, which is looked for on the PATH. */
@Tag("slow")
class DashboardIT extends OnLauncher {
    private static final String TAG = "<img src=x onerror=alert(1)>";

    private static Playwright playwright;
    private static Browser browser;

    private final List<String> complaints = new CopyOnWriteArrayList<>();
    private BrowserContext context;
    private Page page;

    @BeforeAll
    static void startTheBrowser() {
        Optional<Path> chromium = Stream.of(System.getenv("PATH").split(":", -1))
                .flatMap(folder -> Stream.of(Path.of(folder, "chromium"), Path.of(folder, "chromium-browser")))
                .filter(Files::isExecutable)
                .findFirst();
        assumeTrue(chromium.isPresent() || System.getenv("CI") != null, "chromium is not on the PATH");
        playwright = Playwright.create(
                new Playwright.CreateOptions().setEnv(Map.of("PLAYWRIGHT_SKIP_BROWSER_DOWNLOAD", "1")));
        browser =
                playwright.chromium().launch(new BrowserType.LaunchOptions().setExecutablePath(chromium.orElseThrow()));
        PlaywrightAssertions.setDefaultAssertionTimeout(30_000);
    }

    @AfterAll
    static void stopTheBrowser() {
        if (playwright != null) {
            playwright.close();
        }
    }

    @BeforeEach
    void openAPage() {
        context = browser.newContext();
        page = context.newPage();
        page.onPageError(complaints::add);
        page.onConsoleMessage(message -> {
            if (message.type().equals("error")
                    && !message.text().matches(".*(status of 40[134]|ERR_CONNECTION|htmx:).*")) {
                complaints.add(message.text());
            }
        });
        page.onRequest(request -> {
            if (!request.url().startsWith("http://127.0.0.1:")) {
                complaints.add("it asked for " + request.url());
            }
        });
        page.onDialog(dialog -> {
            if (!dialog.message().startsWith("Remove ")) {
                complaints.add("a script has run");
            }
            dialog.accept();
        });
    }

    @AfterEach
    void closeThePage() {
        context.close();
        assertThat(complaints).isEmpty();
    }

    @Test
    void aJobNamedLikeATagIsFoundExplainedHeldReleasedAndRemoved() throws Exception {
        serve("--cpus", "2");
        dunlin("submit", "--duration", "1h", "--", "sleep", "600").succeeds();
        Files.writeString(directory.resolve("tag.sub"), """
                executable = /bin/sleep
                arguments = 600
                request_cpus = 2
                batch_name = %s
                requirements = Name != "<b>bold</b>"
                queue
                """.formatted(TAG));
        page.navigate(dunlin("dashboard").out().strip());
        page.getByRole(
                        AriaRole.LINK,
                        new Page.GetByRoleOptions().setName("Jobs").setExact(true))
                .click();
        see(page.locator("tbody tr")).hasCount(1);

        dunlin("submit", "tag.sub").succeeds();
        see(page.locator("tbody tr")).hasCount(2);
        see(page.locator("tbody .reason").first()).containsText("reserved");
        see(page.locator("tbody")).not().containsText(Pattern.compile("\\d\\dT\\d\\d:"));
        page.keyboard().press("/");
        page.keyboard().type("<IMG src");
        see(page.locator("tbody tr")).hasCount(1);
        see(page.locator("tbody th")).hasText("2.0 " + TAG);

        page.locator("tbody th a").press("Enter");
        see(page.locator("h1")).hasText("2.0 " + TAG);
        see(page.locator("#why")).containsText("Ask for 1 core, not 2");
        see(page.locator("#why")).containsText(Pattern.compile("In (59m|1h)"));
        see(page.locator("dl")).containsText("<b>bold</b>");
        see(page.locator("main img, main dl b")).hasCount(0);

        page.locator("#hold").press("Enter");
        see(page.locator("#why")).containsText("It is held by");
        page.locator("#release").click();
        see(page.locator(".heading .state")).hasText("waiting");
        page.locator("#remove").click();
        see(page.locator(".timeline li"))
                .containsText(new String[] {"Submitted", "Held by", "Released by", "Removed by"});
        assertThat(job("2.0").state()).isEqualTo(JobState.REMOVED);
    }

    @Test
    void aFormOnAnotherPortCannotActAndARevokedUserIsSignedOut() throws Exception {
        serve("--cpus", "1", "--run-as", System.getProperty("user.name"));
        dunlin("submit", "--hold", "--", "true").succeeds();
        String url = ServerAddress.of(servers.home()).orElseThrow().url();
        page.navigate(dunlin("dashboard").out().strip());
        see(page.locator("h1")).hasText("Overview");

        page.route(
                "http://127.0.0.1:8123/",
                route -> route.fulfill(new Route.FulfillOptions()
                        .setContentType("text/html")
                        .setBody("<form method=post action='" + url
                                + "/job?id=1.0'><button name=action value=remove>Win</button></form>")));
        page.navigate("http://127.0.0.1:8123/");
        page.locator("button").click();
        see(page.locator("h1")).hasText("Forbidden");
        assertThat(job("1.0").state()).isEqualTo(JobState.HELD);

        signIn(url, servers.require().issueToken("guest").token());
        page.navigate(url + "/job?id=1.0");
        see(page.locator("#why")).containsText("Release 1.0");
        see(page.locator(".actions button")).hasCount(0);
        assertThat(
                        page.evaluate(
                                "fetch('/job?id=1.0', {method: 'POST', body: new URLSearchParams({action: 'remove'})}).then(answer => answer.status)"))
                .isEqualTo(403);
        servers.require().revokeToken("guest");
        see(page.locator("#token")).isVisible();
        page.getByLabel("Token").fill(servers.require().issueToken("guest").token());
        page.keyboard().press("Enter");
        see(page.locator("h1")).hasText("1.0");
    }

    @Test
    void aClusterIsShownInBothThemesAndByKeyboard() {
        try (BusyCluster cluster = new BusyCluster(200, 4_000, 1)) {
            cluster.apply(new Event.NodeUpdated(
                    Node.of(TAG, Resources.of(1, 1)).withLabel("pool", TAG).withLabel(TAG, TAG)));
            signIn(cluster.url(), BusyCluster.TOKEN);
            see(page.locator("#utilisation .u-legend")).containsText(Pattern.compile("CPU\\d\\d%"));
            see(page.locator(".scroll tbody")).containsText("too little memory free");

            Object light = page.evaluate("getComputedStyle(document.body).backgroundColor");
            page.locator("#theme").press("Enter");
            page.navigate(cluster.url() + "/queues?partition=a100");
            assertThat(page.evaluate("getComputedStyle(document.body).backgroundColor"))
                    .isNotEqualTo(light);
            see(page.locator("tr:has(a[title=research])")).containsText("guarantee of 80");

            page.navigate(cluster.url() + "/nodes");
            see(page.locator(".map a")).hasCount(201);
            // The cores beside GPUs that are all taken are the most stranded.
            see(page.locator("section:not(#reservations) tbody tr").first()).containsText("8 of 8");
            page.locator(".map a").first().focus();
            see(page.locator("#pointed")).containsText(TAG);
            page.keyboard().press("Tab");
            page.keyboard().press("ArrowRight");
            see(page.locator("#pointed")).containsText("a100-0010");
            cluster.apply(new Event.NodeRemoved("general-0003"));
            see(page.locator(".map a")).hasCount(200);
            page.keyboard().press("Enter");
            see(page.locator("h1")).hasText("a100-0010");
            cluster.apply(new Event.NodeRemoved("a100-0010"));
            see(page.locator("main")).containsText("There is no node");
            see(page.locator("#pause")).hasText("Live");

            page.navigate(cluster.url() + "/node?name=" + URLEncoder.encode(TAG, UTF_8));
            see(page.locator("dt").first()).hasText(TAG);
            see(page.locator("main img")).hasCount(0);
            assertThat(cluster.log()).isEmpty();
        }
        see(page.locator("#pause")).hasText("Offline");
    }

    private void signIn(String url, String token) {
        page.navigate(url + "/sign-in");
        page.getByLabel("Token").fill(token);
        page.keyboard().press("Enter");
        see(page.locator("h1")).hasText("Overview");
    }

    private static LocatorAssertions see(Locator part) {
        return PlaywrightAssertions.assertThat(part);
    }
}
