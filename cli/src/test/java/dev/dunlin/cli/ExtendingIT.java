package dev.dunlin.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.dunlin.pool.api.JobView;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Runs the commands of "Write your own scheduler" as they are printed, and its plug-in in a pool. */
@Tag("slow")
class ExtendingIT extends OnLauncher {
    @Test
    void theGuidesCommandsWorkAndItsPluginRulesInAPoolAsWell() throws Exception {
        String output = runTheGuide();

        assertThat(output)
                .containsPattern("records-0 .* vault-1")
                .containsPattern("web .* open-1")
                .contains("1 node is refused by the plug-in vault: sensitive data stays in the vault")
                .contains("task-3 waits: 2 nodes have too little cpu free", "task-3 starts on");

        environment.put("DUNLIN_PLUGINS", directory.resolve("target/plugins").toString());
        serve("--policy", "examples/plugin/policy.yaml");
        Files.writeString(
                directory.resolve("jobs.sub"),
                "executable = /bin/true\n+data = \"$(kind)\"\nqueue kind in (sensitive, public)\n");
        dunlin("submit", "jobs.sub").succeeds();
        dunlin("wait", "1.1").succeeds();
        assertThat(dunlin("why", "1.0").out()).contains("sensitive data stays in the vault");
    }

    @Test
    void aJobThatOutgrowsItsAutoMemoryIsRunAgainWithMoreAndRightsizeReportsIt() throws Exception {
        serve(
                "--policy",
                Files.writeString(directory.resolve("policy.yaml"), "rightSizing: {firstMemory: 32Mi}")
                        .toString());

        dunlin(
                        "submit",
                        "--memory",
                        "auto",
                        "--",
                        "sh",
                        "-c",
                        "(head -c 45000000 /dev/zero; sleep 3) | tail -c 45000000 >/dev/null")
                .succeeds();
        dunlin("wait").succeeds();

        assertThat(job("1.0")).extracting(JobView::attempts, JobView::memoryMib).containsExactly(2, 64L);
        assertThat(dunlin("history", "-o", "json")
                        .json()
                        .findValue("memory_mib")
                        .asInt())
                .isEqualTo(64);
        JsonNode size = dunlin("rightsize", "-o", "json").json().at("/workloads/0");
        assertThat(size.path("samples").asInt()).isOne();
        assertThat(size.at("/peak/memory").asLong()).isBetween(45_000_000L, 64L << 20);
        assertThat(dunlin("rightsize").out()).contains("RECOMMENDED", "64Mi");
    }

    /** Among links to the checkout, so that it writes nothing there. */
    private String runTheGuide() throws IOException, InterruptedException {
        Path root = Path.of("..").toRealPath();
        for (String name : List.of("dunlin", "cli", "examples")) {
            Files.createSymbolicLink(directory.resolve(name), root.resolve(name));
        }
        String commands = Pattern.compile("(?s)```sh\n(.*?)```")
                .matcher(Files.readString(root.resolve("docs/extending.md")))
                .results()
                .map(block -> block.group(1))
                .collect(Collectors.joining());
        Process shell = launch().command("sh", "-ec", commands)
                .redirectErrorStream(true)
                .start();
        String output = new String(shell.getInputStream().readAllBytes(), UTF_8);
        assertThat(shell.waitFor()).as(output).isZero();
        return output;
    }
}
