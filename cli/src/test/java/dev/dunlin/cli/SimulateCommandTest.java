package dev.dunlin.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.dunlin.cli.terminal.Terminal;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SimulateCommandTest {
    /** Job 2 needs the whole cluster, and job 3 fits in the gap before it. */
    private static final String LOG = """
            ; MaxProcs: 4
            1  0 -1 100 3 -1 -1 -1 -1 -1 1 1 1 -1 -1 -1 -1 -1
            2 10 -1  50 4 -1 -1 -1 -1 -1 1 2 1 -1 -1 -1 -1 -1
            3 20 -1  30 1 -1 -1 -1 -1 -1 1 3 1 -1 -1 -1 -1 -1
            4 30 -1  -1 1 -1 -1 -1 -1 -1 5 3 1 -1 -1 -1 -1 -1
            """;

    @TempDir
    private Path folder;

    private final ByteArrayOutputStream out = new ByteArrayOutputStream();
    private final ByteArrayOutputStream err = new ByteArrayOutputStream();

    @Test
    void theExampleInTheManualIsWhatTheCommandPrints() throws IOException {
        int status = simulate(file("small.swf", LOG), "--policy", "fifo", "--policy", "backfill");

        assertThat(status).isZero();
        assertThat(Files.readString(Path.of("../docs/simulate.md"))).contains(LOG, out.toString(UTF_8));
    }

    @Test
    void jsonGivesTheFiguresOfEachBuiltInPolicyAndProgressStaysOutOfIt() throws IOException {
        simulate(file("small.swf", LOG), "-o", "json");

        JsonNode policies = json().get("policies");
        assertThat(policies.findValuesAsText("policy")).containsExactly("fifo", "backfill", "conservative", "fair");
        assertThat(policies.at("/0/meanWaitSeconds").asDouble()).isEqualTo(73.333333);
        assertThat(policies.at("/1/meanWaitSeconds").asDouble()).isEqualTo(30);
        assertThat(policies.at("/1/reservedJobs")).hasToString("1");
        assertThat(policies.at("/1/lateJobs")).hasToString("0");
        assertThat(json().get("leftOut")).hasToString("[{\"cause\":\"run time unknown\",\"count\":1}]");
        assertThat(err.toString(UTF_8)).contains("0/3  fifo");
    }

    @Test
    void aPolicyFileUnderWhichNothingCanStartStillEndsAndSaysWhy() throws IOException {
        String policy = file("tight.yaml", """
                queues:
                  - {name: "1", limit: {cpu: 0}}
                  - {name: "2", limit: {cpu: 0}}
                  - {name: "3", limit: {cpu: 0}}
                """);

        int status = simulate(file("small.swf", LOG), "--policy", policy, "--report", folder + "/none.html");

        assertThat(status).isZero();
        assertThat(out.toString(UTF_8)).contains("tight.yaml: 3 jobs never started (OverLimit)", "may hold no cpu");
    }

    @Test
    void podListsCompareTheTwoLayouts() throws IOException {
        simulate(
                file("pods.csv", "name,cpu_milli,memory_mib,num_gpu,gpu_milli\na,1,1,1,500\nb,1,1,4,1000\n"),
                file("nodes.csv", "sn,cpu_milli,memory_mib,gpu,model\nn,8,8,2,T4\n"),
                "--arrivals=one-at-a-time",
                "--output=json");

        assertThat(json().findValuesAsText("policy")).containsExactly("pack", "spread");
        assertThat(json().get("pods").asInt()).isEqualTo(2);
        assertThat(json().at("/policies/0/podsPlaced").asInt()).isEqualTo(1);
        assertThat(json().at("/policies/0/gpuAllocated").asDouble()).isEqualTo(0.25);
    }

    @Test
    void theSyntheticWorkloadTellsThePoliciesApartAndMakesAReport() throws IOException {
        Path report = folder.resolve("report.html");

        simulate("synthetic", "--jobs=500", "--load=95%", "--report", report.toString(), "-o", "json");

        assertThat(json().get("load").asDouble()).isEqualTo(0.95);
        assertThat(json().get("policies"))
                .map(run -> run.get("meanWaitSeconds"))
                .doesNotHaveDuplicates();
        assertThat(report).content().contains("<svg", "conservative");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            missing.swf                       | missing.swf: no such file
            synthetic other.swf               | synthetic cannot be combined
            synthetic --policy backfil        | did you mean backfill?
            synthetic --load 90               | --load must be from 1% to 1000%
            synthetic --load high             | --load must be like 90% or 0.9, not "high"
            synthetic --durations guess       | --durations must be trace, exact, none or a factor
            synthetic --durations 0           | the factor of --durations must be from 0.01 to 100
            synthetic --nodes 0               | --nodes must be from 1 to 1,000,000
            synthetic --mtbf soon             | --mtbf:
            synthetic --repair 1h             | --repair needs --mtbf
            synthetic --arrivals batch        | --arrivals does not apply to the synthetic workload
            synthetic --report jobs.swf       | the name must end in .html
            synthetic --report no/such/r.html | no such directory
            """)
    void badUsageIsRefusedBeforeAnythingIsPrinted(String arguments, String message) {
        assertThat(simulate(arguments.split(" ", -1))).isEqualTo(2);
        assertThat(err.toString(UTF_8)).contains(message);
        assertThat(out.size()).isZero();
    }

    private int simulate(String... arguments) {
        Terminal terminal = new Terminal(
                InputStream.nullInputStream(),
                new PrintStream(out, true, UTF_8),
                new PrintStream(err, true, UTF_8),
                true,
                false,
                Map.of());
        return Dunlin.execute(
                terminal,
                Stream.concat(Stream.of("simulate"), Stream.of(arguments)).toArray(String[]::new));
    }

    private JsonNode json() throws IOException {
        return new ObjectMapper().readTree(out.toByteArray());
    }

    private String file(String name, String text) throws IOException {
        return Files.writeString(folder.resolve(name), text).toString();
    }
}
