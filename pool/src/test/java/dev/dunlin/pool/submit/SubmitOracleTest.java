package dev.dunlin.pool.submit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.dunlin.pool.jobs.JobSpec;
import dev.dunlin.pool.jobs.PoolJson;
import dev.dunlin.runtime.input.InputException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Jobs recorded from {@code condor_submit -dry-run} 25.7.2. */
class SubmitOracleTest {
    @TempDir
    Path directory;

    static List<JsonNode> cases() throws IOException {
        return PoolJson.MAPPER
                .readerFor(JsonNode.class)
                .<JsonNode>readValues(SubmitOracleTest.class.getResourceAsStream("/oracles/submit.jsonl"))
                .readAll();
    }

    @ParameterizedTest(name = "{index}")
    @MethodSource("cases")
    void theJobsAreThoseThatHtcondorMakesHoweverTheFileIsSaved(JsonNode recorded) throws IOException {
        for (Map.Entry<String, JsonNode> file : recorded.get("files").properties()) {
            Path path = directory.resolve(file.getKey());
            Files.createDirectories(file.getKey().endsWith("/") ? path : path.getParent());
            if (!file.getKey().endsWith("/")) {
                assertThat(Files.writeString(path, file.getValue().asText())
                                .toFile()
                                .setExecutable(true))
                        .isTrue();
            }
        }
        String text = recorded.get("text").asText().replace("\r\n", "\n");
        for (String saved : List.of(
                recorded.get("text").asText(),
                "\uFEFF" + text.replace("\n", " \r\n"),
                text.replace("\n", "\r").strip())) {
            Files.writeString(directory.resolve("job.sub"), saved);
            if (recorded.has("error")) {
                assertThatThrownBy(() -> jobs(recorded))
                        .isInstanceOf(InputException.class)
                        .hasMessageMatching("job.sub:[12]: .*");
            } else {
                assertThat(jobs(recorded)).as(recorded.get("name").asText()).isEqualTo(recorded.get("jobs"));
            }
        }
    }

    private JsonNode jobs(JsonNode recorded) throws IOException {
        Map<String, String> environment = new HashMap<>();
        recorded.get("submit_env")
                .properties()
                .forEach(variable ->
                        environment.put(variable.getKey(), variable.getValue().asText()));
        List<JobSpec> jobs = new SubmitFile(
                        "job.sub", List.of(), new Submitter(directory, environment, InputStream.nullInputStream()))
                .read(1)
                .jobs();
        return PoolJson.MAPPER.readTree(PoolJson.write(IntStream.range(0, jobs.size())
                .mapToObj(index -> new DryRun(directory).describe(jobs.get(index), index))
                .toList()));
    }
}
