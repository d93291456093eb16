package dev.dunlin.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.networknt.schema.SchemaRegistry;
import com.networknt.schema.SpecificationVersion;
import dev.dunlin.pool.api.ServerAddress;
import dev.dunlin.pool.jobs.JobState;
import dev.dunlin.testbed.Kube;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Questions to a pool's server, its journal and its whole API. */
@Tag("slow")
class PoolQuestionsIT extends OnLauncher {
    @Test
    void aPoolExplainsForecastsPreviewsAndReplays() throws Exception {
        environment.put("PASSWORD", "hunter2");
        Path policy = Files.writeString(
                directory.resolve("policy.yaml"), "queues: [{name: urgent, guarantee: {cpu: 2}}, {name: late}]");
        serve("--cpus", "4", "--policy", policy.toString(), "--journal", "journal", "--attr", "Start=RequestCpus <= 3");
        dunlin("submit", "--cpus", "3", "--duration", "1h", "--", "sleep", "600")
                .succeeds();
        dunlin("submit", "--cpus", "2", "--queue", "late", "--", "sleep", "600").succeeds();
        dunlin("submit", "--requirements", "OpSys == \"LINUX\" && Memory < 1", "--hold", "--", "true")
                .succeeds();
        dunlin("submit", "--cpus", "4", "--", "true").succeeds();

        JsonNode waits = dunlin("why", "2", "-o", "json").json();
        assertThat(waits.path("remedies").findValuesAsText("message"))
                .containsExactly(
                        "ask for 1 core, not 2",
                        "end 1.0 on " + waits.at("/when/node").asText());
        assertThat(waits.path("estimatedStart").asText())
                .isEqualTo(Instant.parse(job("1.0").started())
                        .truncatedTo(ChronoUnit.MILLIS)
                        .plusSeconds(3_600)
                        .toString());
        assertThat(dunlin("why", "3.0").out())
                .contains(
                        "it has been on hold since it was submitted",
                        "release 3.0, and drop Memory < 1 from its requirements",
                        "it waits for somebody to release this job");
        assertThat(dunlin("why", "2.0").out())
                .contains(
                        "this machine has no room for it now",
                        "- this machine has too little cpu free",
                        "this machine has 4 cores, with 3 in use by 1.0",
                        "dunlin remove 1.0");
        assertThat(dunlin("why", "4.0").out()).contains("RequestCpus <= 3  is not true (RequestCpus is 4)", "never");
        assertThat(dunlin("submit", "--dry-run", "--queue", "urgent", "--cpus", "2", "--", "true")
                        .out())
                .contains("1 job would be evicted: 1.0.");

        Path next = Files.writeString(directory.resolve("next.yaml"), "queues: [{name: late, guarantee: {cpu: 2}}]");
        assertThat(dunlin("preview", next.toString()).out()).contains("1 would start and 1 would be evicted");
        assertThat(job("1.0").state()).isEqualTo(JobState.RUNNING);

        eventually(() -> assertThat(directory.resolve("journal"))
                .content()
                .contains("\"4.0\"")
                .doesNotContain("hunter2", "sleep"));
        assertThat(dunlin("replay", "journal").out())
                .contains("1 placement, 0 evictions", "Every decision is identical");
        assertThat(dunlin("replay", "journal", "--why", "2.0").out()).contains("ask for 1 core, not 2");
        assertThat(dunlin("replay", "journal", "--policy", next.toString()).out())
                .contains("1 evicted more often");
    }

    @Test
    void forecastsFollowDependenciesAndAChangedGangLosesItsTurn() throws Exception {
        serve("--cpus", "4");
        dunlin("submit", "--duration", "10m", "--", "sleep", "600").succeeds();
        dunlin("submit", "--gang", "--count", "4", "--duration", "1h", "--", "sleep", "600")
                .succeeds();
        dunlin("submit", "--cpus", "4", "--duration", "10m", "--", "sleep", "600")
                .succeeds();
        dunlin("submit", "--after", "3", "--", "true").succeeds();

        assertThat(dunlin("why", "2", "-o", "json").json().path("remedies").findValuesAsText("message"))
                .singleElement()
                .asString()
                .startsWith("end 1.0");
        assertThat(dunlin("why", "4", "-o", "json")
                        .json()
                        .path("estimatedStart")
                        .asText())
                .isEqualTo(Instant.parse(job("1.0").started())
                        .truncatedTo(ChronoUnit.MILLIS)
                        .plusSeconds(80 * 60)
                        .toString());
        assertThat(dunlin("submit", "--dry-run", "--after", "1", "--", "true").out())
                .contains("would start in 1h");
        assertThat(dunlin("submit", "--dry-run", "--after", "999", "--", "true").out())
                .contains("1 job would not run");
        assertThat(dunlin("submit", "--dry-run", "--cpus", "9", "--", "true").out())
                .contains("never start", "needs 9");
    }

    @Test
    void aDryRunTellsACauseOfOneJobAndCountsTheOthers() throws Exception {
        serve("--cpus", "1");

        assertThat(dunlin("submit", "--dry-run", "--count", "4", "--", "true").out())
                .contains(
                        "1 would start now.\nJob 1 would start at an unknown time: it waits for jobs that",
                        "(0.0). The same goes for 2 other jobs.\n");
    }

    @Test
    void whyTellsHowAJobEndedAndWhereItsOutputIsWithOrWithoutAServer() throws Exception {
        dunlin("run", "--", "true").succeeds();
        serve();
        Files.writeString(directory.resolve("job.sub"), """
                executable = /bin/sh
                arguments = "-c 'exit $(Process)'"
                error = $(Process).err
                max_retries = 1
                queue 2
                """);
        dunlin("submit", "job.sub").succeeds();
        dunlin("submit", "--", "sh", "-c", "kill -KILL $$").succeeds();
        dunlin("submit", "--time-limit", "1s", "--", "sleep", "600").succeeds();
        dunlin("submit", "--hold", "--", "true").succeeds();
        dunlin("remove", "5").succeeds();
        assertThat(dunlin("wait").out()).isEqualTo("1 succeeded, 3 failed, 1 removed\n");
        dunlin("submit", "--hold", "--", "true").succeeds();

        assertThat(dunlin("why", "1.0").out())
                .startsWith("1.0 ended ")
                .contains("it succeeded: exit status 0\n", "went straight to its dunlin run");
        assertThat(dunlin("why", "3.0").out())
                .contains("it failed: ended by signal 9 (SIGKILL)\n", "'dunlin logs 3.0'");
        assertThat(dunlin("why", "4.0").out()).contains("it failed: stopped at its time limit of 1s");
        assertThat(dunlin("why", "5.0").out()).contains("it was removed by ", "it never ran");
        ObjectNode served = (ObjectNode) dunlin("why", "2", "-o", "json").json();
        assertThat(served.path("task").asText()).isEqualTo("2.1");
        assertThat(served.path("message").asText()).isEqualTo("it failed: exit status 1");
        assertThat(served.path("notes").toString())
                .contains(
                        "the last of its 2 attempts took",
                        "its standard error is in " + directory.toRealPath().resolve("1.err"));

        servers.stop();
        ObjectNode recorded = (ObjectNode) dunlin("why", "2", "-o", "json").json();
        assertThat(recorded.put("asked", "")).isEqualTo(served.put("asked", ""));
        assertThat(dunlin("why", "6.0").err()).contains("no server is up");
        assertThat(dunlin("why", "7.0").status()).isEqualTo(2);
    }

    @Test
    void everyOperationInTheOpenApiDocumentAnswersAsItSays() throws Exception {
        serve("--cpus", "1", "--run-as", OnFlock.GUEST);
        dunlin("run", "--", "echo", "one").succeeds();
        dunlin("submit", "--count", "2", "--duration", "1h", "--", "sleep", "600")
                .succeeds();
        write("flow.dag", "JOB only {\nexecutable = /bin/true\n}\n");
        dunlin("submit", "flow.dag").succeeds();
        Web web = new Web(
                ServerAddress.of(servers.home()).orElseThrow().url(),
                Files.readString(home.resolve("token")).strip());
        JsonNode document = web.with("").json("/api/v1/openapi.json");
        document.findParents("properties").forEach(schema -> ((ObjectNode) schema).put("additionalProperties", false));
        String submission = """
                {"common": {"program": {"executable": "/bin/true", "argv": [], "cwd": "/"}, "inherited": {}, "env": {},
                  "streams": {"unnamed": "kept"}, "request": {}, "matching": {"attrs": {}}, "handling": {"queue": ""},
                  "transfer": {"mode": "NO"}}, "jobs": [{}], "after": []}""";
        List<String> done = new ArrayList<>();
        for (Map.Entry<String, JsonNode> path : document.path("paths").properties()) {
            for (Map.Entry<String, JsonNode> method : path.getValue().properties()) {
                JsonNode operation = method.getValue();
                // Joining needs a second pool, and is in FlockIT.
                if (operation.path("operationId").asText().equals("join")) {
                    continue;
                }
                JsonNode asks = operation.at("/requestBody/content/application~1json/schema");
                String body = path.getKey().endsWith("/signal")
                        ? "{\"ids\": [\"2.0\"], \"signal\": 18}"
                        : operation.has("requestBody") && path.getKey().endsWith("/drain")
                                ? "{}"
                                : asks.isMissingNode()
                                        ? (path.getKey().endsWith("/previews") ? "version: 1" : "")
                                        : asks.toString().contains("Submission")
                                                ? submission
                                                : asks.toString().contains("Terms")
                                                        ? "{\"name\": \"lab\", \"queue\": \"guests\", \"valid_seconds\": 60, \"transfer_bytes\": 1}"
                                                        : asks.toString().contains("Ids")
                                                                ? "{\"ids\": [\"1\"]}"
                                                                : "{\"ids\": [\"2.1\"], \"queue\": \"other\"}";
                String address = path.getKey()
                        .replace("submissions/{id}", "submissions/2")
                        .replace("workflows/{id}", "workflows/3")
                        .replace("{id}", "1.0")
                        .replace("{name}", "lab")
                        .replace("{user}", System.getProperty("user.name"));
                HttpResponse<String> answer = web.send(
                        method.getKey().toUpperCase(Locale.ROOT),
                        address + (address.endsWith("why") ? "?id=2.1" : ""),
                        body);

                JsonNode promised = operation.path("responses").path(Integer.toString(answer.statusCode()));
                assertThat(promised.isObject())
                        .as(address + ": " + answer.body())
                        .isTrue();
                assertThat(violations(asks, body, document)).as(address).isEmpty();
                assertThat(violations(promised.at("/content/application~1json/schema"), answer.body(), document))
                        .as(address)
                        .isEmpty();
                done.add(operation.path("operationId").asText());
            }
        }
        assertThat(done).doesNotHaveDuplicates().contains("why", "submit", "revokeToken");
        assertThat(violations(
                        Kube.json("{'$ref': '#/components/schemas/Ids'}"), "{\"ids\": [], \"more\": 1}", document))
                .hasSize(1);
    }

    private static List<?> violations(JsonNode schema, String text, JsonNode document) {
        if (schema.isMissingNode()) {
            return List.of();
        }
        ObjectNode whole = schema.deepCopy();
        whole.set("components", document.path("components"));
        return SchemaRegistry.withDefaultDialect(SpecificationVersion.DRAFT_2020_12)
                .getSchema(whole)
                .validate(Kube.json(text));
    }
}
