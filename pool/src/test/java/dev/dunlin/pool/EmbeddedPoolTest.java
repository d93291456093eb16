package dev.dunlin.pool;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.dunlin.engine.cluster.Node;
import dev.dunlin.engine.cluster.Resources;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Timeout(60)
class EmbeddedPoolTest {
    private static final Node MACHINE = Node.of("local", Resources.of(4000, 1000));
    private static final Resources ONE_CORE = Resources.of(1000, 0);

    private final List<String> chunks = Collections.synchronizedList(new ArrayList<>());

    @Test
    void argumentsReachEachTaskExactlyWithItsIndex() throws InterruptedException {
        List<Outcome> outcomes =
                pool(2, ONE_CORE, "printf", "%s\\n", "{} $HOME * 'a b' {}").run(progress -> {});

        assertThat(outcomes).hasSize(2).allMatch(Outcome::succeeded);
        assertThat(chunks).containsExactlyInAnyOrder("0 $HOME * 'a b' 0\n", "1 $HOME * 'a b' 1\n");
    }

    @ParameterizedTest
    @CsvSource({"1000, 0, 4", "1500, 0, 2", "100, 300, 3"})
    void asManyRunAtOnceAsTheScarcestResourceAllows(long millicores, long memory, int atOnce)
            throws InterruptedException {
        List<Integer> running = new ArrayList<>();

        pool(9, Resources.of(millicores, memory), "true").run(progress -> running.add(progress.running()));

        assertThat(Collections.max(running)).isEqualTo(atOnce);
    }

    @Test
    void aFailureIsRecordedAndStopsNoOtherTask() throws InterruptedException {
        assertThat(pool(6, ONE_CORE, "sh", "-c", "exit {}").run(progress -> {}))
                .map(outcome -> ((Outcome.Exited) outcome).status())
                .containsExactly(0, 1, 2, 3, 4, 5);
        assertThat(pool(5, ONE_CORE, "no-such-program").run(progress -> {}))
                .hasSize(5)
                .contains(new Outcome.NotStarted(4, "no-such-program: No such file or directory"));
    }

    @Test
    void linesFromTasksThatRunTogetherAreNotMixed() throws InterruptedException {
        pool(4, ONE_CORE, "sh", "-c", "for i in $(seq 200); do printf {}; printf {}; echo {}; done")
                .run(progress -> {});

        assertThat(String.join("", chunks).lines()).hasSize(800).allMatch(line -> line.matches("(\\d)\\1\\1"));
    }

    @Test
    void stoppingEndsStubbornTasksAndTheirChildrenAndStartsNoMore() throws Exception {
        EmbeddedPool pool = pool(
                10,
                Resources.of(2000, 0),
                "sh",
                "-c",
                "trap '' TERM; env -i sleep 600 & echo $!; (sleep 600 & echo $!); echo $$; wait");
        ExecutorService thread = Executors.newSingleThreadExecutor();
        var outcomes = thread.submit(() -> pool.run(progress -> {}));
        await().until(() -> printedProcesses().size() == 6);

        pool.stop();

        assertThat(outcomes.get()).hasSize(2).allMatch(Outcome.Stopped.class::isInstance);
        assertThat(printedProcesses()).noneMatch(EmbeddedPoolTest::isRunning);
        thread.shutdown();
    }

    @Test
    void whatATaskLeavesInTheBackgroundEndsWithTheRun() throws InterruptedException {
        pool(1, ONE_CORE, "sh", "-c", "sleep 600 & echo $!").run(progress -> {});

        assertThat(printedProcesses()).hasSize(1).noneMatch(EmbeddedPoolTest::isRunning);
    }

    private EmbeddedPool pool(int count, Resources request, String... command) {
        Consumer<byte[]> collect = bytes -> chunks.add(new String(bytes, UTF_8));
        return new EmbeddedPool(
                MACHINE,
                new Job(List.of(command), count, request, Map.of()),
                new Output.Relayed(collect, collect),
                Duration.ofMillis(500));
    }

    private List<Long> printedProcesses() {
        return String.join("", List.copyOf(chunks)).lines().map(Long::valueOf).toList();
    }

    private static boolean isRunning(long pid) {
        return ProcessHandle.of(pid)
                .flatMap(process -> process.info().command())
                .isPresent();
    }
}
