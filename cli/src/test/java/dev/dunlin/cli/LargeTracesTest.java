package dev.dunlin.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Simulates in a Java of its own, whose heap is small. */
@Timeout(120)
class LargeTracesTest {
    private static final String NODES = "sn,cpu_milli,memory_mib,gpu,model\n";
    private static final String PODS = "name,cpu_milli,memory_mib,num_gpu,gpu_milli\n";

    @TempDir
    Path directory;

    @Test
    void aLogOfLargeJobsIsRefused() throws Exception {
        assertRefused(file("; MaxProcs: 1000000\n", 2, number -> job(number, 0, 1_000_000)));
    }

    @Test
    void aLogOfManyJobsIsRefusedWhileItIsRead() throws Exception {
        assertRefused(file("; MaxProcs: 1\n", 1_000_000, number -> job(number, 100 * number, 1)));
    }

    @Test
    void aBacklogThatOnlyThePolicyCausesIsRefusedAsItGrows() throws Exception {
        assertRefused(
                file("; MaxProcs: 5000\n; MaxNodes: 50\n", 200, number -> job(number, 100 * number, 5_000)),
                "--policy",
                file("maxRunningJobs: 0", 0, number -> ""));
    }

    @Test
    void aLargeSyntheticWorkloadIsRefused() throws Exception {
        assertRefused("synthetic", "--nodes", "1000000", "--cores-per-node", "1");
        assertRefused("synthetic", "--jobs", "1000000");
    }

    @Test
    void longListsAreRefused() throws Exception {
        IntFunction<String> node = number -> "n" + number + ",64000,262144,1000,A\n";
        IntFunction<String> pod = number -> "p" + number + ",1000," + number + ",1,10\n";

        assertRefused(file(NODES, 500_000, node), file(PODS, 1, pod));
        assertRefused(file(NODES, 1, node), file(PODS, 50_000, pod));
        assertRefused(file(NODES, 9, node), file(PODS, 1, pod), "--load", "100%");
    }

    private static String job(int number, int submitted, int processors) {
        return number + " " + submitted + " -1 100 " + processors + " -1 -1 -1 -1 -1 1 1 1 -1 -1 -1 -1 -1\n";
    }

    private String file(String header, int lines, IntFunction<String> line) throws IOException {
        String text = IntStream.rangeClosed(1, lines).mapToObj(line).collect(Collectors.joining("", header, ""));
        return Files.writeString(Files.createTempFile(directory, "trace", ""), text)
                .toString();
    }

    private static void assertRefused(String... arguments) throws IOException, InterruptedException {
        Stream<String> java = Stream.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx64m",
                "-XX:+UseSerialGC",
                "-cp",
                System.getProperty("java.class.path"),
                Dunlin.class.getName(),
                "simulate");
        Process process = new ProcessBuilder(
                        Stream.concat(java, Stream.of(arguments)).toList())
                .redirectErrorStream(true)
                .start();

        assertThat(new String(process.getInputStream().readAllBytes(), UTF_8))
                .containsPattern("would take more than the \\d+ MiB that Java may use");
        assertThat(process.waitFor()).isEqualTo(2);
    }
}
