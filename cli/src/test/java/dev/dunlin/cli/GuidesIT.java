package dev.dunlin.cli;

import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.dunlin.testbed.Child;
import dev.dunlin.testbed.ControlPlane;
import dev.dunlin.testbed.Fakes;
import dev.dunlin.testbed.Kube;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Types each guide's commands into one shell, in a new home, and expects the output that the guide shows. */
@Tag("slow")
class GuidesIT {
    /** Stops at the first failure, and leaves nothing running. */
    private static final String PROLOGUE = """
            set -e -o pipefail
            trap 'echo "failed: $BASH_COMMAND"' ERR
            trap 'kill $(jobs -p) 2>/dev/null || true; dunlin serve --stop || true; wait' EXIT
            """;

    @TempDir
    Path home;

    @Test
    void aLabsWorkstation() throws Exception {
        follow("workstation.md");

        assertThat(home.resolve(".local/state/dunlin/policy.yaml")).isNotEmptyFile();
    }

    @Test
    void comingFromSlurmOrHtcondor() throws Exception {
        assertThat(follow("slurm-htcondor.md")).contains("COMPLETED");
    }

    @Test
    void movingOffTheCapacityScheduler() throws Exception {
        assertThat(follow("capacity-scheduler.md"))
                .contains("guarantee: 35%", "node-locality-delay", "5 would start, 3 would wait");
    }

    @Test
    void teamsAndAFirstGangOnKubernetes() throws Exception {
        assumeTrue(ControlPlane.isExpected());
        // Not the shared one, where these Jobs would go on making pods during other tests.
        try (ControlPlane plane = new ControlPlane()) {
            plane.startControllers("job-controller");
            plane.admin().create(Kube.NODES, Fakes.node("node-0", 2_000, 1_024));
            Files.createSymbolicLink(home.resolve(".kube"), plane.directory());
            Files.copy(plane.adminConfig(), plane.directory().resolve("config"));

            assertThat(follow("kubernetes.md")).contains("3 would start", "vision/retrain");
            assertThat(plane.admin().items("/api/v1/namespaces/vision/pods"))
                    .hasSize(6)
                    .allSatisfy(pod -> assertThat(Fakes.nodeOf(pod)).isEqualTo("node-0"));
        }
    }

    private String follow(String name) throws IOException, InterruptedException {
        String guide = Files.readString(Path.of("../docs/guides", name));
        Path clone = Files.createDirectory(home.resolve("clone"));
        Files.createSymbolicLink(clone.resolve("dunlin"), Path.of(OnLauncher.LAUNCHER));
        Files.createSymbolicLink(
                clone.resolve("examples"), Path.of("../examples").toRealPath());
        String kubectl = System.getenv("KUBE_BIN") == null ? "" : System.getenv("KUBE_BIN") + ":";
        List<String> command = List.of(
                "env",
                "--ignore-environment",
                "--chdir=" + clone,
                "HOME=" + home,
                "JAVA_HOME=" + System.getProperty("java.home"),
                "PATH=" + kubectl + System.getenv("PATH"),
                "bash",
                "-c",
                PROLOGUE + blocks(guide, "sh").collect(joining()));
        try (Child shell = new Child(command, home.resolve("output"))) {
            assertThat(shell.process().waitFor(4, MINUTES)).as(shell::output).isTrue();
            String output = shell.output();
            assertThat(shell.process().exitValue()).as(output).isZero();
            blocks(guide, "text").forEach(shown -> assertThat(output).contains(shown));
            return output;
        }
    }

    private static Stream<String> blocks(String guide, String language) {
        return Pattern.compile("(?s)```" + language + "\n(.*?)```")
                .matcher(guide)
                .results()
                .map(block -> block.group(1));
    }
}
