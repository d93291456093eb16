package dev.dunlin.pool.supervisor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.dunlin.runtime.backend.Attempt;
import dev.dunlin.runtime.backend.Backend;
import dev.dunlin.runtime.backend.BackendCommand;
import dev.dunlin.runtime.backend.Outcome;
import dev.dunlin.runtime.loop.Threads;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(60)
class SupervisorTest {
    private static final Attempt ATTEMPT = new Attempt("1.0", 1);
    private static final BackendCommand.Sink KEPT = new BackendCommand.Sink(null, BackendCommand.Unnamed.KEPT, false);

    @TempDir
    Path home;

    private final BlockingQueue<Outcome> outcomes = new LinkedBlockingQueue<>();
    private Supervisor supervisor;

    @AfterEach
    void stop() throws InterruptedException {
        if (supervisor != null) {
            supervisor.close();
        }
    }

    @Test
    void withoutCgroupsMemoryIsLimitedByWatchingAllOfATasksProcesses() throws Exception {
        begin();

        supervisor.execute(
                start("for part in 1 2 3; do dd if=/dev/zero bs=30M count=1 | sleep 600 & done; wait", 64 << 20));

        assertThat(outcomes.take().cause()).isEqualTo(Outcome.Cause.MEMORY_LIMIT);
    }

    @Test
    void anOrderThatIsRepeatedRunsOnce() throws Exception {
        begin();

        supervisor.execute(start("echo ran", 0));
        supervisor.execute(start("echo ran", 0));
        assertThat(outcomes.take().exitCode()).isZero();
        supervisor.execute(start("echo ran", 0));
        supervisor.close();

        assertThat(KeptOutput.file(home, "1.0", false)).hasContent("ran");
        assertThat(outcomes).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aProcessThatOnlyHasTheTasksPidIsNeitherAdoptedNorSignalled(boolean rebooted) throws Exception {
        Process stranger = new ProcessBuilder("sleep", "600").start();
        try {
            ProcessIdentity real = ProcessIdentity.of((int) stranger.pid());
            ProcessIdentity earlier = new ProcessIdentity(
                    rebooted ? "another boot" : real.boot(), real.pid(), real.startTicks() - (rebooted ? 0 : 1));
            new AttemptRecords(Files.createDirectory(home.resolve("attempts")))
                    .write(new AttemptRecord(
                            start("", 0), home.resolve("scratch").toString(), 0, earlier, null, null, null, false, 0));
            Files.writeString(home.resolve("attempts/1.0-1"), "\n{\"start\": {\"cut off", StandardOpenOption.APPEND);

            begin();
            supervisor.execute(new BackendCommand.Stop(ATTEMPT, 0));

            assertThat(outcomes.take().cause()).isEqualTo(rebooted ? Outcome.Cause.LOST : Outcome.Cause.UNOBSERVED);
            assertThat(stranger.isAlive()).isTrue();
        } finally {
            stranger.destroyForcibly();
        }
    }

    @Test
    void anEventLogWaitsOutAFullDiskAndWhatIsSentAgainMeanwhileIsWrittenOnce() throws Exception {
        Path log = Files.createSymbolicLink(home.resolve("log"), Path.of("/dev/full"));
        Appender appender = new Appender(null);
        Thread writer = Threads.unstarted("test", appender::run);
        writer.start();
        appender.add(new BackendCommand.Append(1, log.toString(), "one\n", 022));
        await().until(() -> writer.getState() == Thread.State.TIMED_WAITING);
        BlockingQueue<Long> heard = new LinkedBlockingQueue<>();
        appender.attach(heard::add, heard::add);
        appender.add(new BackendCommand.Append(1, log.toString(), "one\n", 022));
        appender.add(new BackendCommand.Append(2, log.toString(), "two\n", 022));

        Files.delete(log);

        assertThat(List.of(heard.take(), heard.take(), heard.take())).containsExactly(0L, 1L, 2L);
        assertThat(log).hasContent("one\ntwo");
        writer.interrupt();
    }

    @Test
    void cgroupsAreUsedOnlyWhereTheyAreOurs() throws IOException {
        Path own = Files.createDirectories(home.resolve("memory/service"));
        Files.createFile(Files.createDirectories(home.resolve("slice/scope")).resolveSibling("cgroup.subtree_control"));

        Cgroups.find(home, "4:cpu:/\n3:memory:/service\n0::/\n").confine(42, 1 << 20);

        assertThat(own.resolve("dunlin-task-42/memory.limit_in_bytes")).hasContent("1048576");
        assertThat(own.resolve("dunlin-task-42/cgroup.procs")).hasContent("42");
        assertThat(Cgroups.find(home, "0::/slice/scope\n")).isNull();
        assertThat(home.resolve("slice/cgroup.subtree_control")).isEmptyFile();
    }

    private void begin() throws IOException {
        supervisor = new Supervisor(home, home.resolve("a TMPDIR that has gone"), null, true);
        supervisor.adopt();
        supervisor.begin();
        supervisor.attach(
                new Backend.Listener() {
                    @Override
                    public void connected(Consumer<BackendCommand> commands, Set<Attempt> known, long lastAppended) {}

                    @Override
                    public void ended(Outcome outcome) {
                        outcomes.add(outcome);
                    }

                    @Override
                    public void appended(long id) {}

                    @Override
                    public void unavailable(String cause) {}
                },
                supervisor::execute);
    }

    static BackendCommand.Start start(String script, long memoryBytes) {
        return new BackendCommand.Start(
                ATTEMPT,
                List.of("sh", "-c", script),
                Map.of(),
                "/",
                Umask.own(),
                null,
                KEPT,
                KEPT,
                new BackendCommand.Limits(memoryBytes, 0, 1_000, 0),
                null,
                null,
                false,
                null,
                null,
                null);
    }
}
