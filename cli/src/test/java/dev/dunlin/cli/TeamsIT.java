package dev.dunlin.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.dunlin.testbed.Child;
import dev.dunlin.testbed.Fakes;
import dev.dunlin.testbed.Kube;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The team in {@code default} waits for a node that the namespace {@code kube-public} has, and for which it holds room. */
class TeamsIT extends OnCluster {
    private static final String THEIRS = "/api/v1/namespaces/kube-public/pods";

    @AfterEach
    void removeTheirPods() {
        kube.delete(THEIRS);
    }

    @Test
    void aTeamAsksWithItsOwnTokenAndLearnsNoOtherTeamsNames() throws Exception {
        finish(kubectl("create", "serviceaccount", "ada"));
        finish(kubectl("create", "role", "read-pods", "--verb=get", "--resource=pods"));
        finish(kubectl("create", "rolebinding", "ada", "--role=read-pods", "--serviceaccount=default:ada"));
        String token = finish(kubectl("create", "token", "ada")).strip();
        addNodes(1);
        String anHour = "{metadata: {annotations: {'dunlin.dev/duration': '1h'}}, spec: {restartPolicy: 'Never'}}";
        kube.create(
                THEIRS,
                Fakes.with(Fakes.with(Fakes.pod("secret-first", 2_000, 1), anHour), "{spec: {nodeName: 'node-0'}}"));
        kube.create(THEIRS, Fakes.with(Fakes.pod("secret-next", 4_000, 1), anHour));
        Child scheduler = schedule(plane.adminConfig(), List.of("--port", "0"));
        String server = "http://127.0.0.1:" + awaitLine(scheduler, "on port").replaceAll(".* ", "");
        await().atMost(PATIENCE)
                .until(() -> kube.get(THEIRS + "/secret-next").toString().contains("reserved"));
        kube.create(Kube.PODS, Fakes.pod("mine", 1_000, 1));
        await().atMost(PATIENCE).until(() -> eventsOfMine().contains("held for another job"));

        Child why = start(
                Stream.of(
                        "env",
                        "DUNLIN_SERVER=" + server,
                        "KUBECONFIG=" + plane.configWith(token),
                        "DUNLIN_HOME=" + directory,
                        OnLauncher.LAUNCHER),
                List.of("why", "mine", "-o", "json"));

        assertThat(finish(why)).contains("RoomHeld", "another team's pod").doesNotContain("secret", "kube-public");
        assertThat(eventsOfMine() + kube.get(Kube.PODS + "/mine")).doesNotContain("secret", "kube-public");
        String admin =
                Files.readString(directory.resolve("home/kubernetes.token")).strip();
        assertThat(get(server + "/api/v1/why?id=default/mine", admin).body()).contains("kube-public/secret-next");
        assertThat(get(server + "/job?id=kube-public/secret-first", admin).body())
                .contains(">node-0</a></p>", "Submitted");
        assertThat(get(server + "/job?id=default/mine", admin).body()).contains("/why?id=default%2Fmine");
        assertThat(List.of(
                        "why?id=kube-public/secret-next", "why?id=kube-public/absent", "tasks", "queues", "accounts"))
                .allMatch(route -> get(server + "/api/v1/" + route, token).statusCode() == 403);
        assertThat(get(server + "/jobs", token).statusCode()).isEqualTo(403);
        assertThat(get(server + "/api/v1/why?id=default/mine", token + "x").statusCode())
                .isEqualTo(401);
        assertThat(get(server + "/api/v1/accounts", admin).body()).contains("\"user\":\"kube-public\"");
    }

    /** The scheduler has a pod that has waited, one that has run and one that it has evicted, so no metric lacks a row. */
    @Test
    void everyMetricThatTheAlertsAndTheDashboardNameIsExported() throws Exception {
        addNodes(1);
        kube.addPriorityClass("urgent", "value: 100");
        kube.create(Kube.PODS, Fakes.with(Fakes.pod("victim", 4_000, 1), "{spec: {nodeName: 'node-0'}}"));
        kube.create(Kube.PODS, Fakes.with(Fakes.pod("urgent", 4_000, 1), "{spec: {priorityClassName: 'urgent'}}"));
        kube.create(Kube.PODS, Fakes.pod("waits", 4_000, 1));
        Child scheduler = schedule(plane.schedulerConfig(), List.of("--port", "0"));
        String metrics = "http://127.0.0.1:" + awaitLine(scheduler, "on port").replaceAll(".* ", "") + "/metrics";
        Path files = Path.of("../deploy/chart/files");
        List<String> named = Pattern.compile("dunlin_\\w+")
                .matcher(Files.readString(files.resolve("alerts.yaml"))
                        + Files.readString(files.resolve("dashboard.json")))
                .results()
                .map(MatchResult::group)
                .toList();

        assertThat(named).contains("dunlin_policy_valid", "dunlin_usage_gpu_seconds_total");
        await().atMost(PATIENCE)
                .untilAsserted(() -> assertThat(fetch(metrics).body().lines().map(line -> line.split("[{ ]", -1)[0]))
                        .containsAll(named));
        assertThat(fetch(metrics).body())
                .contains(
                        "dunlin_waiting{queue=\"default\",reason=\"NoRoom\"} 1.0",
                        "dunlin_queue_evictions_total{cause=\"priority\",queue=\"default\"} 1.0");
    }

    private static String eventsOfMine() {
        return kube.items("/api/v1/namespaces/default/events?fieldSelector=involvedObject.name%3Dmine")
                .toString();
    }

    private static HttpResponse<String> get(String url, String token) {
        return HttpClient.newHttpClient()
                .sendAsync(
                        HttpRequest.newBuilder(URI.create(url))
                                .header("Authorization", "Bearer " + token)
                                .build(),
                        HttpResponse.BodyHandlers.ofString())
                .join();
    }
}
