package dev.dunlin.cli;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.summingInt;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

/** Job policies and DAGs, recorded from HTCondor 23.9.6. {@link TransferIT} has the recordings of file transfer. */
class CondorRunsIT extends OnLauncher {
    private static final ObjectMapper JSON = new ObjectMapper();

    @Test
    void theRecordedCasesEndAsTheyDidInHtcondor() throws Exception {
        List<JsonNode> cases = JSON.readerFor(JsonNode.class)
                .<JsonNode>readValues(getClass().getResourceAsStream("/oracles/condor-policies-and-dags.jsonl"))
                .readAll();
        assertThat(cases).hasSize(19);
        // A cap shows only where the jobs would otherwise have had room to overlap.
        serve("--cpus", "32");
        shell("true").succeeds();

        ExecutorService threads = Executors.newFixedThreadPool(8);
        try {
            for (Future<JsonNode> run : threads.invokeAll(cases.stream()
                    .<Callable<JsonNode>>map(recorded -> () -> check(recorded))
                    .toList())) {
                run.get();
            }
        } finally {
            threads.shutdownNow();
        }
    }

    private JsonNode check(JsonNode recorded) throws Exception {
        String name = recorded.get("name").asText();
        for (Map.Entry<String, JsonNode> file : recorded.get("files").properties()) {
            write(name + "/" + file.getKey(), file.getValue().asText());
        }
        for (JsonNode script : recorded.get("executable")) {
            Files.setAttribute(directory.resolve(name).resolve(script.asText()), "unix:mode", 493);
        }
        String command = "cd %s && CASE_DIR=$PWD dunlin run -o json %s"
                .formatted(name, recorded.get("submit").asText());
        for (int run = 1; run < recorded.path("runs").asInt(1); run++) {
            assertThat(shell(command).status()).as(name).isEqualTo(1);
        }

        Result result = shell(command);

        JsonNode end = recorded.get("end");
        List<String> states = JSON.readTree(result.out())
                .path("jobs")
                .valueStream()
                .map(job -> job.get("state").asText())
                .toList();
        String story = name + ": " + result.err();
        if (end.isTextual()) {
            assertThat(states).as(story).containsExactly(end.asText());
            assertThat(result.status()).as(story).isEqualTo(end.asText().equals("succeeded") ? 0 : 1);
        } else {
            assertThat(states.stream().collect(groupingBy(state -> state, summingInt(state -> 1))))
                    .as(story)
                    .isEqualTo(JSON.convertValue(end, Map.class));
        }
        for (Map.Entry<String, JsonNode> file : recorded.get("expect").properties()) {
            Path path = directory.resolve(name).resolve(file.getKey());
            assertThat(Files.exists(path) ? Files.readString(path) : null)
                    .as(path.toString())
                    .isEqualTo(file.getValue().textValue());
        }
        return recorded;
    }
}
