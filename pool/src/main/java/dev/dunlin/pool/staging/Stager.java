package dev.dunlin.pool.staging;

import static java.util.Objects.requireNonNull;

import dev.dunlin.pool.flock.protocol.FileTransfer;
import dev.dunlin.pool.flock.protocol.RemoteJobSpec;
import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.jobs.JobSpec;
import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.pool.jobs.Variables;
import dev.dunlin.pool.store.Home;
import dev.dunlin.pool.store.StagingRecords;
import dev.dunlin.pool.supervisor.KeptOutput;
import dev.dunlin.pool.supervisor.RunAsUser;
import dev.dunlin.runtime.backend.Attempt;
import dev.dunlin.runtime.backend.BackendCommand;
import dev.dunlin.runtime.backend.ContainerBackend;
import dev.dunlin.runtime.backend.Outcome;
import dev.dunlin.runtime.loop.Threads;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Stages the files of the jobs that run in this pool in and out, each on a thread of its own. A job that uses a scratch
 * directory or a container gets a sandbox. One that runs in place only has its listed outputs checked. A guest's files are
 * its own pool's concern.
 */
public final class Stager implements AutoCloseable {
    /**
     * Where jobs run, if not on this machine.
     *
     * @param poolId tells this pool's sandboxes from another's on the same volume
     * @param hasVolume whether the containers can mount the sandboxes
     */
    public record Containers(ContainerBackend backend, String poolId, boolean hasVolume) {}

    private final Home home;
    private final StagingRecords records;
    private final Supplier<Path> directory;
    private final @Nullable Containers containers;
    private final Consumer<String> log;
    private final DigestCache digests = new DigestCache();
    private final ExecutorService threads = Threads.cached("stage");

    /** @param directory for the sandboxes */
    public Stager(Home home, Supplier<Path> directory, @Nullable Containers containers, Consumer<String> log) {
        this.home = home;
        this.directory = directory;
        this.containers = containers;
        this.log = log;
        records = new StagingRecords(home);
    }

    /** Whether there is anything to do before and after the job's attempts. */
    public boolean handles(PoolJob job) {
        JobSpec.Transfer transfer = job.spec().transfer();
        return containers != null || (!job.isGuest() && (transfer.usesScratch() || transfer.output() != null));
    }

    /** Gives either the command that starts the job among its files, or the reason why it cannot start. */
    public void stageIn(
            PoolJob job, BackendCommand.Start start, Consumer<BackendCommand.Start> ready, Consumer<String> failed) {
        threads.execute(() -> {
            try {
                ready.accept(stageIn(job, start));
            } catch (IOException | RuntimeException failure) {
                failed.accept(String.valueOf(failure.getMessage()));
            }
        });
    }

    /** Gives the attempt's end, once its output is in place. It may be repeated until the attempt is cleared. */
    public void stageOut(PoolJob job, Outcome outcome, Consumer<Outcome> done) {
        threads.execute(() -> {
            FileTransfer.Result result;
            try {
                result = outcome.cause() == Outcome.Cause.NOT_STARTED
                        ? FileTransfer.Result.DONE
                        : stageOut(job, outcome);
            } catch (IOException | RuntimeException failure) {
                if (threads.isShutdown()) {
                    return;
                }
                result = new FileTransfer.Result(
                        FileTransfer.Kind.REFUSED, failure.getMessage() + keepSandbox(job, outcome));
            }
            done.accept(result.applyTo(outcome, job.spec()));
        });
    }

    /** Removes the sandbox of an attempt whose end has been stored. */
    public void clear(Attempt attempt) {
        threads.execute(() -> records.get(attempt).ifPresent(this::clear));
    }

    /** For a job that will not run again. */
    public void discardCheckpoint(PoolJob job) {
        Path kept = home.accountDirectory(job.submission().account());
        try {
            KeptOutput.remove(kept, List.of(KeptOutput.checkpoint(kept, job.id().toString())));
        } catch (IOException failure) {
            log.accept("cannot remove the checkpoint of " + job.id() + ": " + failure.getMessage());
        }
    }

    /** Removes the sandboxes that an earlier server had no time to clear. */
    public void clearAllBut(Set<Attempt> running) {
        records.all().stream()
                .filter(staged -> !running.contains(staged.attempt()))
                .forEach(staged -> threads.execute(() -> clear(staged)));
    }

    /** Breaks copies off and waits for that, since the next server repeats them. */
    @Override
    public void close() {
        threads.shutdownNow();
        try {
            threads.awaitTermination(1, TimeUnit.MINUTES);
        } catch (InterruptedException hurried) {
            Thread.currentThread().interrupt();
        }
    }

    private BackendCommand.Start stageIn(PoolJob job, BackendCommand.Start start) throws IOException {
        String account = job.submission().account();
        if (job.isGuest()) {
            return inContainer(start, job.spec(), Sandbox.of(job));
        }
        records.get(job.attempt()).ifPresent(this::clear);
        if (containers == null && !job.spec().transfer().usesScratch()) {
            records.put(new StagingRecords.Staged(job.attempt(), account, null, InPlaceOutputCheck.stampsOf(job)));
            return start;
        }
        Sandbox sandbox = new Sandbox(
                containers != null
                        ? containerSandboxOf(job.attempt())
                        : directory.get().resolve("dunlin-" + job.id() + "-" + UUID.randomUUID()),
                account);
        records.put(
                new StagingRecords.Staged(job.attempt(), account, sandbox.root().toString(), Map.of()));
        StageInFiles inputs = new StageInFiles(job, containers == null ? null : digests, Long.MAX_VALUE);
        sandbox.fill(inputs.entries(), inputs::open);
        JobSpec relocated = sandbox.relocate(RemoteJobSpec.of(job.spec()));
        if (containers != null) {
            return inContainer(start, relocated, sandbox);
        }
        // Its streams go straight to their files, so that they can be read while it runs.
        Map<String, String> environment = new HashMap<>(start.environment());
        environment.put(Variables.SCRATCH, relocated.program().cwd());
        environment.replace("PWD", relocated.program().cwd());
        environment.putIfAbsent(
                "TMPDIR", sandbox.root().resolve(Sandbox.TEMPORARY).toString());
        return moved(start, relocated, environment, start.input(), start.output(), start.error(), null);
    }

    private BackendCommand.Start inContainer(BackendCommand.Start start, JobSpec relocated, Sandbox sandbox)
            throws IOException {
        Map<String, String> environment = new HashMap<>(start.environment());
        String ownHome = sandbox.root().resolve(Sandbox.HOME).toString();
        environment.remove("HOME", ownHome);
        environment.remove("TMPDIR", sandbox.root().resolve(Sandbox.TEMPORARY).toString());
        BackendCommand.Mount mount = null;
        if (requireNonNull(containers).hasVolume()) {
            environment.putIfAbsent("HOME", ownHome);
            environment.put(Variables.SCRATCH, relocated.program().cwd());
            mount = new BackendCommand.Mount(
                    sandbox.root().toString(), (Integer) Files.getAttribute(sandbox.root(), "unix:uid"), (Integer)
                            Files.getAttribute(sandbox.root(), "unix:gid"));
        }
        BackendCommand.Container container = requireNonNull(start.container());
        JobSpec.Streams streams = relocated.streams();
        return moved(
                start,
                relocated,
                environment,
                streams.stdin(),
                streams.sinkOf(false),
                streams.sinkOf(true),
                new BackendCommand.Container(container.image(), container.request(), mount));
    }

    private static BackendCommand.Start moved(
            BackendCommand.Start start,
            JobSpec relocated,
            Map<String, String> environment,
            @Nullable String input,
            BackendCommand.Sink output,
            BackendCommand.Sink error,
            BackendCommand.@Nullable Container container) {
        List<String> command = new ArrayList<>(start.command());
        command.set(0, relocated.program().executable());
        return new BackendCommand.Start(
                start.attempt(),
                command,
                environment,
                relocated.program().cwd(),
                start.umask(),
                input,
                output,
                error,
                start.limits(),
                start.lease(),
                container,
                start.needsNoExecuteBit(),
                start.script(),
                start.checkpoint(),
                start.image());
    }

    private FileTransfer.Result stageOut(PoolJob job, Outcome outcome) throws IOException {
        if (job.isGuest()) {
            copyLog(job, Sandbox.of(job));
            return FileTransfer.Result.DONE;
        }
        Optional<StagingRecords.Staged> staged = records.get(job.attempt());
        if (staged.isEmpty()) {
            return FileTransfer.Result.VANISHED;
        }
        Optional<Sandbox> sandbox = sandboxOf(staged.get());
        if (sandbox.isEmpty()) {
            return outcome.hasRunToItsEnd()
                    ? InPlaceOutputCheck.check(job, staged.get().stamps())
                    : FileTransfer.Result.DONE;
        }
        copyLog(job, sandbox.get());
        Optional<StageOutManifest> outputs =
                StageOutScanner.scan(sandbox.get(), job.spec().transfer(), outcome.hasRunToItsEnd());
        if (outputs.isEmpty()) {
            return FileTransfer.Result.VANISHED;
        }
        try (StageOutReceiver receiver = new StageOutReceiver(job, home, outputs.get(), Long.MAX_VALUE)) {
            for (FileEntry file : outputs.get().files()) {
                try (InputStream contents = sandbox.get().open(file, job.spec().transfer())) {
                    receiver.receive(file, contents);
                }
            }
            return receiver.putInPlace();
        }
    }

    /** With a volume, a container's log holds only what went wrong before its streams were opened. */
    private void copyLog(PoolJob job, Sandbox sandbox) throws IOException {
        if (containers != null
                && Files.isDirectory(sandbox.root())
                && !(containers.hasVolume() && sandbox.hasStreams())) {
            try (OutputStream stream = sandbox.rewrite(containers.hasVolume())) {
                containers.backend().copyLog(job.attempt(), stream);
            }
        }
    }

    /** Sets a sandbox aside after a failed stage-out, as it has the only copy of the results. Returns words that say where. */
    private String keepSandbox(PoolJob job, Outcome outcome) {
        Optional<Sandbox> sandbox = records.get(job.attempt()).flatMap(this::sandboxOf);
        if (sandbox.isEmpty() || !outcome.hasRunToItsEnd()) {
            return "";
        }
        Path kept = Path.of(sandbox.get().root() + "-output");
        try {
            RunAsUser.as(
                    sandbox.get().account(),
                    () -> Files.exists(kept) ? kept : Files.move(sandbox.get().work(), kept));
            return "; its files are in " + kept;
        } catch (IOException failure) {
            return "";
        }
    }

    private Optional<Sandbox> sandboxOf(StagingRecords.Staged staged) {
        return (containers != null
                        ? Optional.of(containerSandboxOf(staged.attempt()))
                        : Optional.ofNullable(staged.sandbox()).map(Path::of))
                .map(root -> new Sandbox(root, staged.account()));
    }

    /** On the volume as it is mounted now, which may have changed since the attempt began. */
    private Path containerSandboxOf(Attempt attempt) {
        return directory
                .get()
                .resolve("dunlin-" + requireNonNull(containers).poolId() + "-" + JobId.parse(attempt.task()) + "-"
                        + attempt.number());
    }

    private void clear(StagingRecords.Staged staged) {
        try {
            for (Sandbox sandbox : sandboxOf(staged).stream().toList()) {
                sandbox.remove();
            }
            records.remove(staged.attempt());
        } catch (IOException failure) {
            log.accept(
                    "cannot remove the scratch directory of " + staged.attempt().task() + ": " + failure.getMessage());
        }
    }
}
