package dev.dunlin.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.dunlin.pool.Servers;
import dev.dunlin.pool.api.JobView;
import dev.dunlin.pool.api.PoolAccess;
import dev.dunlin.pool.api.PoolClient;
import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.jobs.JobState;
import dev.dunlin.pool.scheduling.Action;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Uses a pool as people do: through the launcher, with a server and jobs that are real processes. */
@Timeout(300)
abstract class OnLauncher {
    /** With -Ddunlin.launcher, a test shows whether another build has its fault. */
    static final String LAUNCHER = Path.of(System.getProperty("dunlin.launcher", "../dunlin"))
            .toAbsolutePath()
            .normalize()
            .toString();

    record Result(int status, String out, String err) {
        void succeeds() {
            assertThat(status).as(err).isZero();
        }

        JsonNode json() throws IOException {
            succeeds();
            return new ObjectMapper().readTree(out);
        }
    }

    @TempDir
    Path directory;

    final Map<String, String> environment = new HashMap<>();
    Path home;
    Servers servers;

    @BeforeEach
    void chooseAHome() {
        // Longer than a socket's path may be.
        home = directory.resolve("a home " + "x".repeat(110));
        environment.put("DUNLIN_HOME", home.toString());
        servers = new Servers(Map.copyOf(environment));
    }

    @AfterEach
    void stopEverything() throws InterruptedException {
        Optional<PoolClient> server = servers.find();
        if (server.isPresent()) {
            server.get()
                    .act(
                            Action.REMOVE,
                            server.get().jobs(PoolAccess.Query.of(List.of(), 1_000)).jobs().stream()
                                    .map(JobView::id)
                                    .toList(),
                            "");
            eventually(() -> assertThat(server.get().tally(List.of()).states()).isEmpty());
            servers.stop();
        }
    }

    Result dunlin(String... arguments) throws IOException, InterruptedException {
        return resultOf(launch(arguments));
    }

    /** In the script, {@code dunlin} is the launcher. */
    Result shell(String script) throws IOException, InterruptedException {
        return resultOf(launchShell(script));
    }

    ProcessBuilder launchShell(String script) throws IOException {
        Path bin = Files.createDirectories(directory.resolve(".bin"));
        if (!Files.exists(bin.resolve("dunlin"))) {
            Files.createSymbolicLink(bin.resolve("dunlin"), Path.of(LAUNCHER));
        }
        ProcessBuilder builder = launch().command("sh", "-c", script);
        builder.environment().merge("PATH", bin.toString(), (path, own) -> own + ":" + path);
        return builder;
    }

    Path write(String name, String text) throws IOException {
        Files.createDirectories(directory.resolve(name).getParent());
        return Files.writeString(directory.resolve(name), text);
    }

    Path writeScript(String name, String script) throws IOException {
        return Files.setAttribute(write(name, "#!/bin/sh\n" + script + "\n"), "unix:mode", 493);
    }

    JobView awaitState(String id, JobState state) {
        eventually(() -> assertThat(job(id)).as("%s", job(id)).returns(state, JobView::state));
        return job(id);
    }

    /** The one whose pid a job has written to this file. */
    ProcessHandle awaitProcessIn(String name) throws IOException {
        awaitFile(name);
        return ProcessHandle.of(Long.parseLong(
                        Files.readAllLines(directory.resolve(name)).get(0)))
                .orElseThrow();
    }

    static void awaitEnd(ProcessHandle process) {
        eventually(() -> assertThat(process.info().command()).isEmpty());
    }

    private Result resultOf(ProcessBuilder command) throws IOException, InterruptedException {
        Path errors = Files.createTempFile(directory, "errors", "");
        Process process = command.redirectError(errors.toFile()).start();
        process.getOutputStream().close();
        // A test's own timeout cannot interrupt the reading of a pipe.
        CompletableFuture.delayedExecutor(4L * Integer.getInteger("dunlin.patience", 60), TimeUnit.SECONDS)
                .execute(process::destroyForcibly);
        String out = new String(process.getInputStream().readAllBytes(), UTF_8);
        return new Result(process.waitFor(), out, Files.readString(errors));
    }

    ProcessBuilder launch(String... arguments) {
        ProcessBuilder builder = new ProcessBuilder(
                        Stream.concat(Stream.of(LAUNCHER), Stream.of(arguments)).toList())
                .directory(directory.toFile());
        builder.environment().keySet().removeAll(List.of("DUNLIN_SERVER", "DUNLIN_TOKEN"));
        builder.environment().putAll(environment);
        return builder;
    }

    Process serve(String... options) throws IOException {
        Process server = launch(
                        Stream.concat(Stream.of("serve"), Stream.of(options)).toArray(String[]::new))
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.appendTo(
                        directory.resolve("server.out").toFile()))
                .start();
        eventually(() -> assertThat(servers.find())
                .as(Files.readString(directory.resolve("server.out")))
                .isPresent());
        return server;
    }

    JobView job(String id) {
        return servers.serverOrRecords()
                .jobs(PoolAccess.Query.of(List.of(JobId.parse(id)), 1))
                .jobs()
                .get(0);
    }

    void awaitFile(String name) {
        eventually(() -> assertThat(directory.resolve(name)).isNotEmptyFile());
    }

    static void eventually(ThrowingRunnable assertion) {
        await().atMost(Duration.ofSeconds(Integer.getInteger("dunlin.patience", 60)))
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(20))
                .untilAsserted(assertion);
    }
}
