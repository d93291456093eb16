package dev.dunlin.cli;

import static dev.dunlin.cli.InProcess.dunlin;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.dunlin.cli.jobs.JobColumns;
import dev.dunlin.cli.terminal.ProgressBar;
import dev.dunlin.cli.terminal.Terminal;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CommandsTest {
    private static final String CLUSTER = "../examples/cluster.yaml";
    private static final String SHOP = "../examples/shop.yaml";

    @Test
    void theSummaryOfTheExampleIsTheOneInTheManual() throws IOException {
        InProcess result = dunlin("", "plan", CLUSTER, SHOP);

        assertThat(result.status()).isZero();
        assertThat(result.out()).contains("NeverFits");
        assertThat(Files.readString(Path.of("../docs/plan.md"))).contains(result.out());
    }

    @Test
    void theSummaryOfTheExampleWithTeamsIsTheOneInTheManual() throws IOException {
        InProcess result =
                dunlin("", "plan", CLUSTER, "../examples/teams.yaml", "--policy", "../examples/policies/capacity.yaml");

        assertThat(result.err()).isEmpty();
        assertThat(result.out()).contains("2 would be evicted");
        assertThat(Files.readString(Path.of("../docs/plan.md"))).contains(result.out());
    }

    @Test
    void planPrintsJsonInTheDocumentedForm() throws IOException {
        JsonNode plan = dunlin("""
                {kind: Node, metadata: {name: n1}, status: {allocatable: {cpu: 2, memory: 32Gi}}}
                ---
                {kind: Pod, metadata: {name: batch}, spec: {nodeName: n1, containers: [{resources: {requests: {cpu: 2}}}]}}
                ---
                {kind: Pod, metadata: {name: web}, spec: {priority: 1, containers: [{resources: {requests: {cpu: 500m}}}]}}
                ---
                {kind: Pod, metadata: {name: big}, spec: {containers: [{resources: {requests: {memory: 64Gi}}}]}}
                """, "plan", "-", "-o", "json").json();

        assertThat(plan).isEqualTo(new ObjectMapper().readTree("""
                {"placements": [{"task": "default/web", "node": "n1", "queue": "default"}],
                 "evictions": [{"task": "default/batch", "node": "n1", "for": "default/web", "cause": "priority", "queue": "default"}],
                 "moves": [],
                 "stops": [],
                 "pending": [{"task": "default/big", "reason": "NeverFits", "message": "needs 64Gi of memory; the largest node has 32Gi", "queue": "default"}],
                 "resources": [
                   {"name": "cpu", "capacity": 2000, "usedBefore": 2000, "usedAfter": 500, "asked": 500, "placed": 500},
                   {"name": "memory", "capacity": 34359738368, "usedBefore": 0, "usedAfter": 0, "asked": 68719476736, "placed": 0}]}
                """));
    }

    @Test
    void candidatesAreListedForEveryUnboundPod() throws IOException {
        JsonNode candidates =
                dunlin("", "plan", "--candidates", CLUSTER, SHOP).json().get("candidates");

        assertThat(candidates.get("shop/train-0")).hasToString("[\"gpu-1\"]");
        assertThat(candidates.get("shop/report")).hasToString("[]");
    }

    @Test
    void thePolicyChoosesBetweenPackAndSpread() throws IOException {
        String pods =
                "{kind: Job, metadata: {name: d}, spec: {parallelism: 3, template: {spec: {containers: [{resources: {requests: {cpu: 1}}}]}}}}";

        assertThat(Set.copyOf(
                        dunlin(pods, "plan", CLUSTER, "-", "-o", "json").json().findValuesAsText("node")))
                .hasSize(1);
        assertThat(Set.copyOf(dunlin(pods, "plan", CLUSTER, "-", "-o", "json", "--policy", "../examples/spread.yaml")
                        .json()
                        .findValuesAsText("node")))
                .hasSize(3);
    }

    @Test
    void evalAnswersEachLineWhateverIsWrongWithAnother() {
        InProcess result = dunlin("""
                {"expr": "{Cpus * 1.0, [a = Name], 0.0 / 0}", "my": {"Name": "\\"j\\""}, "target": {"Cpus": "8"}}\r

                {"expr": "1 +"}
                {"expr": "x", "my": {"x": "x"}}""", "eval", "--jsonl");

        assertThat(result.out().replace('"', '\'').lines())
                .containsExactly(
                        "{'type':'list','value':[{'type':'real','value':8.0},{'type':'classad','value':{'a':{'type':'string','value':'j'}}},{'type':'real','value':'NaN'}]}",
                        "{'type':'syntax_error','value':null}",
                        "{'type':'error','value':null}");
        assertThat(dunlin("", "eval", "-x + 1", "--target", "x=3").out()).isEqualTo("-2\n");
    }

    @Test
    void evalGivesEveryLineTheAttributesOfItsOptions() {
        InProcess result = dunlin("""
                {"expr": "x + y", "my": {"x": "10"}}
                {"expr": "x + y"}""", "eval", "--jsonl", "--my", "x=1", "--target", "y=2");

        assertThat(result.out().replace('"', '\'').lines())
                .containsExactly("{'type':'integer','value':12}", "{'type':'integer','value':3}");
    }

    @Test
    void aLongCommandIsNotCutInsideACharacter() {
        String bird = Character.toString(0x1F426);

        assertThat(JobColumns.command("/bin/echo", List.of(bird.repeat(40))))
                .isEqualTo("echo '" + bird.repeat(25) + "...");
    }

    @Test
    void namesCannotSteerTheTerminal() {
        InProcess result = dunlin("{kind: Pod, metadata: {name: \"a\\e[2Jb\"}, spec: {}}", "plan", "-");

        assertThat(result.out()).contains("a\\u001b[2Jb").doesNotContain("\u001b");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            plan missing.yaml                 | dunlin: missing.yaml: no such file or directory
            plan - --policy missing.yaml      | dunlin: missing.yaml: no such file or directory
            plan - -o xml                     | dunlin: Invalid value for option '--output'
            run                               | dunlin: give either a submit file, or -- and a command
            run echo hello                    | put -- before a command
            run --count 0 -- true             | dunlin: --count: 0 is not from 1 to 250000
            run --cpus 0 -- true              | dunlin: --cpus: must be above 0
            run --memory 4GB -- true          | did you mean 4Gi?
            run --memory 512m -- true         | 512m is less than 1Mi
            submit job.sub --cpus 2           | dunlin: --cpus is for a command
            submit missing.sub                | dunlin: missing.sub: no such file or directory
            jobs --constraint Owner=1         | dunlin: --constraint: expected == for a comparison
            remove 1.x                        | is not an id
            move 12                           | name the queue
            move 11 12,13                     | name the queue
            serve --attr Site                 | is not NAME=EXPRESSION
            eval 1+                           | expected a value but found the end at character 3
            plam                              | Did you mean: dunlin plan?
            cancel 12                         | Did you mean: dunlin remove?
            rm                                | Did you mean: dunlin remove?
            q                                 | Did you mean: dunlin jobs?
            hist                              | Did you mean: dunlin history?
            frobnicate                        | there is no command "frobnicate"
            """)
    void badUsageOrInputExitsWithTwoAndTheCause(String arguments, String message) {
        InProcess result = dunlin("", arguments.split(" ", -1));

        assertThat(result.status()).isEqualTo(2);
        assertThat(result.err()).contains(message).doesNotContain("Exception");
        assertThat(result.out()).isEmpty();
    }

    @Test
    void theProgressBarIsErasedBeforeOutputAndNotesAndAtTheEnd() {
        ByteArrayOutputStream screen = new ByteArrayOutputStream();
        PrintStream stream = new PrintStream(screen, true, UTF_8);
        ProgressBar bar =
                new ProgressBar(new Terminal(InputStream.nullInputStream(), stream, stream, true, false, Map.of()));

        bar.show(5, 10, "2 running  1 failed");
        bar.printAbove(stream, "hello\n".getBytes(UTF_8));
        bar.note("job 1.0 is held");
        bar.close();

        assertThat(screen.toString(UTF_8))
                .contains(
                        "[##########----------] 5/10  2 running  1 failed",
                        "\r\u001b[Khello\n",
                        "\r\u001b[Kdunlin: job 1.0 is held\n")
                .endsWith("\r\u001b[K");
    }
}
