package dev.dunlin.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Runs the real launcher, in a copy of the checkout so that its builds disturb no other. */
@Timeout(600)
@Tag("slow")
class LauncherIT {
    private static Path checkout;

    @TempDir
    Path directory;

    @BeforeAll
    static void copyTheCheckout(@TempDir Path temporary) throws IOException {
        Path root = Path.of("..").toRealPath();
        checkout = temporary.resolve("a checkout");
        try (Stream<Path> tree = Files.walk(root)) {
            for (Path source : tree.filter(
                            path -> !root.relativize(path).toString().matches("(\\.git|([^/]+/)?target)(/.*)?"))
                    .toList()) {
                Files.copy(source, checkout.resolve(root.relativize(source)), StandardCopyOption.COPY_ATTRIBUTES);
            }
        }
    }

    @Test
    void theReadmesCommandBuildsWhenASourceIsNewerAndOnlyThen() throws Exception {
        String command = Files.readAllLines(checkout.resolve("README.md")).stream()
                .filter(line -> line.startsWith("./dunlin run"))
                .findFirst()
                .orElseThrow();
        // A second real build would take half a minute, so a stand-in for Maven puts the first one back.
        shell(checkout, "./dunlin --version && cp -R cli/target/lib cli/target/dunlin.jar " + directory);
        Files.writeString(
                directory.resolve("mvn"),
                "#!/bin/sh\ncp -R %1$s/lib %1$s/dunlin.jar cli/target\n".formatted(directory));
        shell(directory, "chmod +x mvn");
        Files.setLastModifiedTime(
                checkout.resolve("cli/src/main/java/dev/dunlin/cli/Dunlin.java"), FileTime.from(Instant.now()));

        assertThat(shell(checkout, "PATH=" + directory + ":$PATH " + command)).contains("dunlin: building", "0 failed");
        assertThat(shell(checkout, command)).doesNotContain("dunlin: building").contains("0 failed");
    }

    @Test
    void commandsStartFromTheClassArchive() throws Exception {
        Path root = Path.of("..").toRealPath();
        // Java 17 archives no class from a jar whose path a URL has to escape, as that of the copy does.
        assumeTrue(root.toString().matches("[\\w/.-]+"));

        assertThat(shell(root, "DUNLIN_JAVA_OPTIONS=-Xlog:class+load ./dunlin --version"))
                .contains("dev.dunlin.cli.Dunlin source: shared objects file");
    }

    @Test
    void tasksGetTheCallersDirectoryEnvironmentAndTextThroughALinkInAnyLocale() throws Exception {
        Files.createSymbolicLink(directory.resolve("link"), checkout.resolve("dunlin"));
        Files.writeString(
                directory.resolve("script"),
                "LC_ALL=C root=naïve ./link run -- sh -c 'echo \"$0 $root $LC_ALL $(pwd -P)\"' 'é ü'");

        assertThat(shell(directory, "sh script")).contains("é ü naïve C " + directory.toRealPath() + "\n");
    }

    @Test
    void theLauncherAddsNothingToAnInheritedEnvironment() throws Exception {
        shell(checkout, "./dunlin --version");

        assertThat(shell(checkout, "env -u PWD ./dunlin submit --dry-run -o json -- true"))
                .contains("\"PATH\"")
                .doesNotContain("\"PWD\"", "DUNLIN_CALLER", "dunlin_");
    }

    @Test
    void aSignalStopsEveryProcessAndStillGivesASummary() throws Exception {
        shell(checkout, "./dunlin --version");
        Path pids = Files.createFile(directory.resolve("pids"));
        Process dunlin = start(
                directory,
                checkout.resolve("dunlin").toString(),
                "run",
                "--count",
                "50",
                "--cpus",
                "0.5",
                "--",
                "sh",
                "-c",
                "sleep 600 & echo $! >> pids; wait");
        await().atMost(Duration.ofMinutes(1))
                .until(() -> Files.readAllLines(pids).size() >= 2);

        // SIGINT takes the same path, but a build that runs in the background inherits it as ignored.
        dunlin.toHandle().destroy();

        assertThat(new String(dunlin.getInputStream().readAllBytes(), UTF_8))
                .contains("0 succeeded, 0 failed", "stopped", "not run");
        assertThat(dunlin.waitFor()).isEqualTo(143);
        assertThat(Files.readAllLines(pids))
                .allSatisfy(pid -> assertThat(ProcessHandle.of(Long.parseLong(pid))
                                .flatMap(process -> process.info().command()))
                        .isEmpty());
    }

    private static String shell(Path directory, String command) throws IOException, InterruptedException {
        Process process = start(directory, "sh", "-c", command);
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as(output).isZero();
        return output;
    }

    private static Process start(Path directory, String... command) throws IOException {
        ProcessBuilder builder = new ProcessBuilder(command);
        builder.environment().put("DUNLIN_HOME", checkout.resolveSibling("home").toString());
        return builder.directory(directory.toFile()).redirectErrorStream(true).start();
    }
}
