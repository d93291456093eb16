package dev.dunlin.pool.scheduling;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dunlin.console.Console;
import dev.dunlin.console.host.Viewer;
import dev.dunlin.pool.api.PoolAccess;
import dev.dunlin.pool.api.PoolHost;
import dev.dunlin.pool.api.PoolService;
import dev.dunlin.pool.jobs.JobState;
import dev.dunlin.pool.supervisor.KeptOutput;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** A pool's pages and answers, as the jobs' owner and another user get them. A token is its user's name. */
@Timeout(120)
class PoolConsoleTest extends OnFakeBackend {
    private static final HttpClient CLIENT =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private static final String OTHER = "somebody-else";
    private static final List<String> JOBS = List.of("1.0", "2.0", "3.0", "4.0", "5.0", "6.0");

    private Console console;
    private String owner;

    @AfterEach
    void closeTheConsole() {
        console.close();
    }

    @Test
    void anotherUserReadsNoCommandPathOrAttribute() throws IOException {
        startWithAJobInEveryState("");

        assertThat(Stream.concat(
                        Stream.of("/", "/jobs", "/nodes", "/queues", "/node?name=m", "/api/v1/tasks", "/api/v1/sizes"),
                        JOBS.stream()
                                .flatMap(id -> Stream.of("/job?id=" + id, "/why?id=" + id, "/api/v1/why?id=" + id))))
                .allSatisfy(path -> {
                    // The owner asks first, so that a shared cache would give the answer away.
                    get(owner, path);
                    assertThat(get(OTHER, path)).doesNotContain("secret", directory.toString());
                });
        assertThat(get(OTHER, "/api/v1/tasks?search=secret")).contains("\"total\":0");
        assertThat(get(OTHER, "/api/v1/why?id=2.0")).contains("exit status 3");
        assertThat(new PoolService(home, pool, new Caller(OTHER, false))
                        .jobs(PoolAccess.Query.of(List.of(), 10))
                        .toString())
                .contains("4.0")
                .doesNotContain("secret");
        assertThat(get(owner, "/api/v1/tasks?search=secret"))
                .contains("\"total\":6")
                .doesNotContain("confidential");
        assertThat(get(owner, "/api/v1/why?id=4.0")).contains("secret-machine");
        assertThat(get(owner, "/api/v1/why?id=2.0")).contains("secret.err");
        assertThat(get(owner, "/api/v1/sizes")).contains("secret");
    }

    @Test
    void thePolicyCanShowCommandsToEverybody() throws IOException {
        startWithAJobInEveryState("pool: {showCommands: true}");

        assertThat(get(OTHER, "/job?id=3.0")).contains("secret-word", directory.toString());
        assertThat(get(OTHER, "/api/v1/tasks?search=secret")).contains("\"total\":6");
    }

    @Test
    void aJobHasAPageInEveryState() throws IOException {
        startWithAJobInEveryState("");

        assertThat(get(owner, "/job?id=1.0")).contains("It succeeded", "sh secret-word 'two words'");
        assertThat(get(owner, "/job?id=2.0"))
                .contains("It failed: exit status 3", "Its standard error is in " + directory.resolve("secret.err"));
        assertThat(get(owner, "/job?id=3.0")).contains("On <a href=\"/node?name=m\">m</a>, for ");
        assertThat(get(owner, "/job?id=4.0")).contains("data-state=\"waiting\"", "/why?id=4.0");
        assertThat(get(owner, "/job?id=5.0")).contains("data-state=\"held\"", "/why?id=5.0");
        assertThat(get(owner, "/job?id=6.0")).contains("It was removed");
    }

    @Test
    void onlyItsOwnerReadsTheEndOfAJobsOutput() throws IOException {
        startWithAJobInEveryState("pool: {showCommands: true}");
        Path file = KeptOutput.file(home.accountDirectory(pool.users().accountOf(owner)), "1.0", true);
        Files.createDirectories(file.getParent());
        Files.writeString(file, "the first line\n" + "more\n".repeat(100) + "<b>the last line\n");

        assertThat(get(owner, "/job?id=1.0"))
                .contains("The end of its standard error", "&lt;b&gt;the last line")
                .doesNotContain("the first line");
        assertThat(get(OTHER, "/job?id=1.0")).doesNotContain("the last line");
    }

    @Test
    void aPoolShowsItsMachineAndSaysWhatItsSearchCovers() throws IOException {
        startWithAJobInEveryState("");
        submit("universe = parallel\nmachine_count = 2\nhold = true\nqueue");

        assertThat(get(owner, "/nodes")).contains("<h1>m</h1>", "Who holds what", "/job?id=3.0");
        assertThat(get(owner, "/jobs?search=secret-word")).contains("/job?id=3.0", "cover the latest 2,000");
        assertThat(get(owner, "/gang?name=7")).contains("/job?id=7.0", "/job?id=7.1");
    }

    /** In order: succeeded, failed, running, waiting, held and removed. */
    private void startWithAJobInEveryState(String policy) throws IOException {
        start(1, policy);
        owner = pool.users().administrator();
        console = new Console(
                new PoolHost(home, pool, null, "token"),
                new Console.Endpoint("127.0.0.1", 0, null),
                user -> Optional.of(new Viewer(user, false)),
                null,
                System.err::println);
        String job = "arguments = \"secret-word 'two words'\"\n";
        submit(job + "queue");
        backend.exit("1.0", 0);
        submit(job + "output = secret.out\nerror = secret.err\nqueue");
        backend.exit("2.0", 3);
        submit(job + "batch_name = named\nqueue");
        awaitState("3.0", JobState.RUNNING);
        submit(job + "requirements = Name == \"secret-machine\"\nqueue");
        submit(job + "hold = true\nqueue");
        act(Action.REMOVE, submit(job + "queue"));
        awaitState("6.0", JobState.REMOVED);
    }

    private String get(String user, String path) {
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + console.port() + path));
        HttpResponse<String> response = CLIENT.sendAsync(
                        request.header("Authorization", "Bearer " + user).build(), HttpResponse.BodyHandlers.ofString())
                .join();
        assertThat(response.statusCode()).as(response.body()).isEqualTo(200);
        return response.body();
    }
}
