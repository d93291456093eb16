package dev.dunlin.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Uses the archive as it is installed: read-only, under a path with a space, through a link, and not as root. */
@Timeout(300)
@Tag("slow")
class ArchiveIT {
    private static final boolean IS_ROOT = System.getProperty("user.name").equals("root");

    @TempDir
    Path directory;

    @Test
    void anOrdinaryUserRunsJobsAndPlansFromIt() throws Exception {
        shell(List.of(), """
                mkdir 'an install' links home && chmod 755 . && chmod 777 home
                tar -xzf "$target"/dunlin-*.tar.gz -C 'an install' --strip-components=1
                chmod -R a-w 'an install'
                ln -s '../an install/bin/dunlin' links/dunlin
                """);
        try {
            assertThat(shell(List.of(), "find 'an install' -name '*.jar'"))
                    .contains("dunlin-engine")
                    .doesNotContain("hadoop", "junit", "assertj", "playwright", "testbed", "ortools");

            assertThat(asUser("dunlin --version")).doesNotContain("preparing");
            assertThat(asUser("dunlin run --count 2 -- sh -c 'echo task {} as $(id -u)'"))
                    .contains("preparing a quick start", "task 1 as", "0 failed")
                    .doesNotContain("as 0\n", "more slowly");
            assertThat(directory.resolve("home/own/.local/state/dunlin/kubernetes.json"))
                    .as("the rehearsal keeps to a home of its own")
                    .doesNotExist();
            // With this option Java refuses to start unless it can use the archive that it is given.
            assertThat(asUser("DUNLIN_JAVA_OPTIONS='-Xshare:on -XX:+PrintCommandLineFlags' dunlin --version"))
                    .contains("/.cache/dunlin/classes-")
                    .doesNotContain("preparing", "unpackaged");
            assertThat(
                            asUser(
                                    "dunlin plan '../an install/examples/cluster.yaml' '../an install/examples/shop.yaml' -o json"))
                    .contains("\"placements\"");
            assertThat(asUser("""
                    trap 'dunlin serve --stop' EXIT
                    dunlin submit -- echo queued work && dunlin wait && dunlin logs 2
                    """)).contains("queued work");
            assertThat(
                            asUser(
                                    "bash -c \". '../an install/share/bash-completion/completions/dunlin' && complete -p dunlin\""))
                    .contains("_complete_dunlin");
            assertThat(asUser("'../an install/bin/kubectl-dunlin' --help")).contains("kubectl dunlin");
        } finally {
            shell(List.of(), "chmod -R u+w 'an install'");
        }
    }

    @Test
    void itsNoticesListEveryLibraryThatItBundlesAndNoOther() throws Exception {
        shell(List.of(), "tar -xzf \"$target\"/dunlin-*.tar.gz --strip-components=1");
        List<String> libraries = shell(List.of(), "ls libexec/lib")
                .lines()
                .filter(jar -> !jar.startsWith("dev.dunlin."))
                .toList();
        List<String> listed = Pattern.compile("(?m)^  (\\w+\\.[\\w.]+)  ")
                .matcher(Files.readString(directory.resolve("THIRD-PARTY-NOTICES.txt")))
                .results()
                .map(line -> line.group(1) + ".")
                .toList();

        assertThat(libraries).isNotEmpty().allMatch(jar -> listed.stream().anyMatch(jar::startsWith), "is listed");
        assertThat(listed).allMatch(name -> libraries.stream().anyMatch(jar -> jar.startsWith(name)), "is bundled");
    }

    private String asUser(String script) throws IOException, InterruptedException {
        return shell(
                IS_ROOT ? List.of("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups") : List.of(),
                "PATH=$PWD/links:$PATH; cd home; mkdir -p own; export HOME=$PWD/own\n" + script);
    }

    private String shell(List<String> prefix, String script) throws IOException, InterruptedException {
        ProcessBuilder builder = new ProcessBuilder(
                Stream.concat(prefix.stream(), Stream.of("sh", "-ec", script)).toList());
        builder.environment().keySet().retainAll(List.of("PATH", "JAVA_HOME"));
        builder.environment().put("target", Path.of("target").toAbsolutePath().toString());
        Process process =
                builder.directory(directory.toFile()).redirectErrorStream(true).start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as(output).isZero();
        return output;
    }
}
