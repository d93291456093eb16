package dev.dunlin.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.dunlin.console.Console;
import dev.dunlin.console.host.Viewer;
import dev.dunlin.testbed.BusyCluster;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Listens on every address, and so in a network namespace that has only the loopback interface. */
@Timeout(120)
class ExposedMetricsTest {
    @Test
    void offLoopbackTheMetricsNeedATokenAndTheProbesDoNot() throws Exception {
        assumeTrue(System.getenv("CI") != null || inANamespace("true").waitFor() == 0, "no namespace can be made");
        Process probe = inANamespace(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-cp",
                System.getProperty("java.class.path"),
                Probe.class.getName());

        assertThat(new String(probe.getInputStream().readAllBytes(), UTF_8).lines())
                .contains(
                        "/metrics with none: 401, no queues",
                        "/metrics with wrong: 401, no queues",
                        "/metrics with right: 200, queues",
                        "/healthz with none: 200, no queues",
                        "/readyz with none: 200, no queues");
    }

    private static Process inANamespace(String... command) throws IOException {
        String script = "exec unshare --net --map-root-user sh -c 'ip link set lo up && exec \"$@\"' sh \"$@\"";
        return new ProcessBuilder(Stream.concat(Stream.of("sh", "-c", script, "sh"), Stream.of(command))
                        .toList())
                .redirectErrorStream(true)
                .start();
    }

    static final class Probe {
        private Probe() {}

        public static void main(String[] arguments) {
            try (BusyCluster cluster = new BusyCluster(4, 20, 1);
                    Console console = new Console(
                            cluster,
                            new Console.Endpoint("0.0.0.0", 0, null),
                            token -> Optional.of(new Viewer("ada", false)).filter(viewer -> token.equals("right")),
                            null,
                            line -> {})) {
                for (String path : List.of("/metrics", "/healthz", "/readyz")) {
                    for (String token : List.of("none", "wrong", "right")) {
                        HttpResponse<String> answer = new Web(
                                        "http://127.0.0.1:" + console.port(), token.equals("none") ? "" : token)
                                .get(path);
                        System.out.println(path + " with " + token + ": " + answer.statusCode()
                                + (answer.body().contains("queue=") ? ", queues" : ", no queues"));
                    }
                }
            }
        }
    }
}
