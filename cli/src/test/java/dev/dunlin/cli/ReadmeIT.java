package dev.dunlin.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dunlin.testbed.Child;
import dev.dunlin.testbed.Fakes;
import dev.dunlin.testbed.Kube;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Runs the README's commands as they are printed, in a home whose kubeconfig names a real cluster. */
@Tag("slow")
class ReadmeIT extends OnCluster {
    @Test
    void everyCommandWorks() throws Exception {
        Path root = Path.of("..").toRealPath();
        Files.createSymbolicLink(directory.resolve("dunlin"), Path.of(OnLauncher.LAUNCHER));
        Files.createSymbolicLink(directory.resolve("examples"), root.resolve("examples"));
        Files.createSymbolicLink(directory.resolve(".kube"), plane.directory());
        Files.copy(plane.adminConfig(), plane.directory().resolve("config"));
        addNodes(1);
        kube.create(Kube.PODS, Fakes.pod("web-0", 64_000, 1));
        List<String> commands = Pattern.compile("(?s)```sh\n(.*?)```")
                .matcher(Files.readString(root.resolve("README.md")))
                .results()
                .flatMap(block -> block.group(1).lines())
                // That is the command which runs this test.
                .filter(command -> !command.equals("mvn verify"))
                .toList();

        StringBuilder output = new StringBuilder();
        try {
            for (String command : commands) {
                output.append(
                        command.startsWith("./dunlin kubernetes")
                                ? awaitLine(shell("exec " + command), "web-0")
                                : finish(shell(command)));
            }
        } finally {
            shell("./dunlin serve --stop").process().waitFor();
        }

        assertThat(output).contains("task 7 done", "default/web-0", "ml/train", "guarantee");
        assertThat(directory.resolve("report.html")).isNotEmptyFile();
    }

    @Test
    void everyLinkInTheManualLeadsSomewhere() throws IOException {
        List<Path> pages = new ArrayList<>(List.of(Path.of("../README.md")));
        try (Stream<Path> files = Files.walk(Path.of("../docs"))) {
            files.filter(file -> file.toString().endsWith(".md")).forEach(pages::add);
        }
        for (Path page : pages) {
            for (MatchResult link : Pattern.compile("]\\((?!http)([\\w./-]*)(?:#([\\w-]+))?\\)")
                    .matcher(Files.readString(page))
                    .results()
                    .toList()) {
                Path target = link.group(1).isEmpty() ? page : page.resolveSibling(link.group(1));
                assertThat(target).as(page + link.group()).exists();
                if (link.group(2) != null) {
                    assertThat(Files.readAllLines(target).stream()
                                    .filter(line -> line.startsWith("#"))
                                    .map(line -> line.toLowerCase(Locale.ROOT)
                                            .replaceAll("^#+ |[^\\w -]", "")
                                            .replace(' ', '-')))
                            .as(page + link.group())
                            .contains(link.group(2));
                }
            }
        }
    }

    private Child shell(String command) {
        return start(
                Stream.of(
                        "env",
                        "-C",
                        directory.toString(),
                        "-u",
                        "KUBECONFIG",
                        "HOME=" + directory,
                        "DUNLIN_HOME=" + directory.resolve("home"),
                        "PATH=" + System.getenv("KUBE_BIN") + ":" + System.getenv("PATH")),
                List.of("sh", "-c", command));
    }
}
