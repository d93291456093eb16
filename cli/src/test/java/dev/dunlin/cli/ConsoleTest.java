package dev.dunlin.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.dunlin.testbed.BusyCluster;
import dev.dunlin.testbed.Kube;
import java.net.http.HttpResponse;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The routes that every host has, over HTTP. */
class ConsoleTest {
    private static BusyCluster cluster;
    private static Web web;

    @BeforeAll
    static void start() {
        cluster = new BusyCluster(40, 900, 1);
        web = new Web(cluster.url(), BusyCluster.TOKEN);
    }

    @AfterAll
    static void stop() {
        cluster.close();
        assertThat(cluster.log()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "/",
                "/queues",
                "/nodes",
                "/node?name=a100-0000",
                "/jobs",
                "/job?id=ci/build-1",
                "/why?id=x",
                "/samples?range=hour",
                "/api/v1/tasks",
                "/api/v1/why?id=x",
                "/api/v1/nodes"
            })
    void nothingIsShownWithoutTheTokenOrToAnotherSite(String path) {
        assertThat(web.with("").get(path).statusCode()).isEqualTo(401);
        assertThat(web.with("wrong").get(path).statusCode()).isEqualTo(401);
        assertThat(web.get(path, "Sec-Fetch-Site", "cross-site").statusCode()).isEqualTo(403);
        assertThat(web.get(path, "Sec-Fetch-Site", "same-site").statusCode()).isEqualTo(403);
        assertThat(web.get(path, "Origin", "http://127.0.0.1:1").statusCode()).isEqualTo(403);
    }

    @Test
    void aLinkSignsInOnceAndItsSessionOpensPagesButNotTheApi() {
        String link = Kube.json(web.send("POST", "/api/v1/sign-ins", "").body())
                .path("path")
                .asText();
        Web browser = web.with("");
        String cookie = browser.get(link).headers().firstValue("Set-Cookie").orElseThrow();
        String session = cookie.substring(0, cookie.indexOf(';'));

        assertThat(link).doesNotContain(BusyCluster.TOKEN);
        assertThat(cookie).contains("HttpOnly", "SameSite=Strict").doesNotContain(BusyCluster.TOKEN);
        assertThat(browser.get(link).statusCode()).isEqualTo(401);
        assertThat(browser.get("/queues", "Cookie", session).statusCode()).isEqualTo(200);
        assertThat(browser.get("/api/v1/queues", "Cookie", session).statusCode())
                .isEqualTo(401);
        browser.send("POST", "/sign-out", "", "Cookie", session);
        assertThat(browser.get("/queues", "Cookie", session).statusCode()).isEqualTo(401);
    }

    @ParameterizedTest
    @CsvSource({"tasks, id", "nodes, name", "queues, name"})
    void pagesAddUpToTheWholeList(String list, String key) {
        List<String> paged = new ArrayList<>();
        for (JsonNode cursor = Kube.json("''"); !cursor.isNull(); ) {
            JsonNode page = web.json("/api/v1/" + list + "?limit=7&cursor=" + cursor.asText());
            page.path(list).forEach(item -> paged.add(item.path(key).asText()));
            cursor = page.path("next");
        }
        JsonNode whole = web.json("/api/v1/" + list + "?limit=5000");

        assertThat(paged)
                .hasSizeGreaterThan(7)
                .hasSize(whole.path("total").asInt())
                .isEqualTo(whole.path(list)
                        .valueStream()
                        .map(item -> item.path(key).asText())
                        .toList());
    }

    @ParameterizedTest
    @CsvSource({
        "GET, tasks?limit=0, 400, the limit must be from 1 to 5000",
        "GET, usage?range=year, 400, range must be hour or day",
        "GET, why, 400, id must name a pod",
        "GET, why?id=nobody, 404, knows no pod",
        "GET, nothing, 404, not found",
        "POST, previews, 400, 'policy:1: '",
        "DELETE, nodes, 405, ''"
    })
    void errorsAreProblemDetails(String method, String path, int status, String detail) {
        HttpResponse<String> answer = web.send(method, "/api/v1/" + path, method.equals("POST") ? "queus: []" : "");

        assertThat(answer.headers().firstValue("Content-Type").orElseThrow()).startsWith("application/problem+json");
        assertThat(List.of(
                        answer.statusCode(),
                        Kube.json(answer.body()).path("status").asInt()))
                .containsOnly(status);
        assertThat(Kube.json(answer.body()).path("detail").asText()).contains(detail);
    }

    @Test
    void aQuestionSeesWhatHasJustArrivedAndChangesNothing() {
        String member = cluster.train("language/giant", 5);
        int running = web.json("/api/v1/tasks?state=running").path("total").asInt();

        JsonNode why = web.json("/api/v1/why?id=" + member);

        assertThat(why.path("remedies").findValuesAsText("message"))
                .anyMatch(message -> message.contains("nodes like a100-"));
        assertThat(why.at("/when/outcome").asText()).isEqualTo("never");
        assertThat(web.json("/api/v1/tasks?state=running").path("total").asInt())
                .isEqualTo(running);
        assertThat(web.json("/api/v1/nodes").path("total").asInt()).isEqualTo(40);
    }

    @Test
    void onLoopbackMetricsNeedNoTokenAndHaveQueuesByPartition() {
        cluster.churn(20, 0);

        assertThat(web.with("").get("/metrics").body())
                .contains(
                        "dunlin_queue_partition_guarantee{partition=\"a100\",queue=\"research\",resource=\"nvidia.com/gpu\"} 16.0")
                .containsPattern(
                        "dunlin_queue_partition_used\\{partition=\"general\",queue=\"product.search\",resource=\"cpu\"} [1-9]")
                .containsPattern("dunlin_wait_seconds_bucket\\{le=\"3600.0\"} [1-9]")
                .contains(
                        "dunlin_evictions_total{cause=\"guarantee\"}",
                        "dunlin_nodes_capacity{partition=\"a100\",resource=\"cpu\"} 256.0");
    }
}
