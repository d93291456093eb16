package dev.dunlin.pool.staging;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.dunlin.pool.flock.protocol.RemoteJobSpec;
import dev.dunlin.pool.jobs.JobSpec;
import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.pool.store.UserTokens;
import dev.dunlin.pool.supervisor.CheckpointArchive;
import dev.dunlin.pool.supervisor.Scratch;
import dev.dunlin.runtime.backend.BackendCommand;
import dev.dunlin.runtime.input.Field;
import dev.dunlin.runtime.input.InputException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The directory in which a job runs away from its own. The job may do anything to it, so all of it is handled with
 * the job's own rights.
 */
public record Sandbox(Path root, String account) {
    static final String WORK = RemoteJobSpec.WORK;
    static final String HOME = "home";

    /** Holds what the links among the inputs lead to, where that is no input itself. */
    static final String LINKED = "linked";

    static final String TEMPORARY = "tmp";
    static final String INPUT = "stdin";
    static final String OUTPUT = "stdout";
    static final String ERROR = "stderr";
    static final String CHECKPOINT = CheckpointArchive.IN_SANDBOX;
    static final List<String> STREAMS = List.of(OUTPUT, ERROR, CHECKPOINT);
    static final List<String> DIRECTORIES = List.of(WORK, RemoteJobSpec.BIN, LINKED, HOME, TEMPORARY);

    /** Gives the contents of an entry. */
    public interface Source {
        InputStream open(FileEntry entry) throws IOException;
    }

    /** The sandbox of a job that {@link #relocate} has described. */
    public static Sandbox of(PoolJob relocated) {
        return new Sandbox(
                requireNonNull(Path.of(relocated.spec().program().cwd()).getParent()),
                relocated.submission().account());
    }

    static String inWork(String path) {
        return SafePaths.join(WORK, path);
    }

    Path work() {
        return root.resolve(WORK);
    }

    /** A job as another pool describes it, with its paths moved in here. No path of its own is believed. */
    public JobSpec relocate(JobSpec remote) {
        JobSpec.Program program = remote.program();
        JobSpec.Streams streams = remote.streams();
        String executable = program.executable();
        if (remote.transfer().sendsExecutable()) {
            if (!isInput(executable)) {
                throw new InputException(Field.quote(executable) + " is not a path within the job's directory");
            }
            executable = root.resolve(executable).toString();
        }
        UnaryOperator<String> inside = name -> root.resolve(name).toString();
        Map<String, String> env = new HashMap<>(Map.of("HOME", inside.apply(HOME), "TMPDIR", inside.apply(TEMPORARY)));
        env.putAll(remote.env());
        JobSpec.Handling handling = remote.handling();
        return remote.with(new JobSpec.Changes(
                new JobSpec.Program(
                        executable,
                        program.argv(),
                        inside.apply(WORK),
                        program.umask() & 0077,
                        program.machineMacros()),
                null,
                env,
                new JobSpec.Streams(
                        streams.stdin() == null ? null : inside.apply(INPUT),
                        RemoteJobSpec.NOWHERE.equals(streams.stdout()) ? RemoteJobSpec.NOWHERE : inside.apply(OUTPUT),
                        RemoteJobSpec.NOWHERE.equals(streams.stderr())
                                ? RemoteJobSpec.NOWHERE
                                : inside.apply(RemoteJobSpec.OUTPUT.equals(streams.stderr()) ? OUTPUT : ERROR),
                        null,
                        BackendCommand.Unnamed.TAIL,
                        null),
                null,
                null,
                new JobSpec.Handling(
                        0,
                        "",
                        handling.batchName(),
                        false,
                        null,
                        handling.durationSeconds(),
                        handling.allowedSeconds(),
                        handling.graceSeconds() == null ? null : Math.min(handling.graceSeconds(), 600),
                        handling.stopSignal()),
                null,
                remote.rules().forALender()));
    }

    /** Refuses a list that would reach outside, or is too large. */
    public static void check(List<FileEntry> entries, long mostBytes) throws PermanentTransferException {
        long bytes = 0;
        Set<String> links = entries.stream()
                .filter(entry -> entry.kind() == FileEntry.Kind.LINK)
                .map(FileEntry::name)
                .collect(Collectors.toSet());
        for (FileEntry entry : entries) {
            if (!isInput(entry.name()) || SafePaths.ancestorsOf(entry.name()).anyMatch(links::contains)) {
                throw new PermanentTransferException(
                        Field.quote(entry.name()) + " is not a path within the job's directory");
            }
            boolean valid = switch (entry.kind()) {
                case FILE -> entry.digest().matches("[0-9a-f]{64}");
                case DIRECTORY -> true;
                case LINK -> SafePaths.staysWithin(WORK, entry.name(), entry.link());
                case REMOVED -> false;
            };
            if (!valid) {
                throw new PermanentTransferException(
                        Field.quote(entry.name()) + " has no digest, or leads out of the job's directory");
            }
            bytes += entry.bytes();
            SafePaths.checkSize(entries.size(), bytes, mostBytes, "its input is");
        }
    }

    /** Makes it afresh, from entries that have been checked. */
    public void fill(List<FileEntry> entries, Source source) throws IOException {
        remove();
        PermanentTransferException.guard(account, () -> {
            Files.createDirectory(
                    root, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
            for (String name : DIRECTORIES) {
                Files.createDirectory(root.resolve(name));
            }
            return root;
        });
        SandboxBaseline baseline = new SandboxBaseline();
        for (FileEntry entry : entries) {
            try (InputStream contents = entry.isFile() ? source.open(entry) : InputStream.nullInputStream()) {
                SandboxBaseline.Given given = PermanentTransferException.guard(account, () -> make(entry, contents));
                if (SafePaths.isWithin(entry.name(), WORK) && !entry.alwaysReturns()) {
                    baseline.given.put(SafePaths.after(WORK, entry.name()), given);
                }
            }
        }
        PermanentTransferException.guard(account, () -> {
            baseline.write(root);
            return root;
        });
    }

    /** One of the files that {@link StageOutScanner} has found. */
    public InputStream open(FileEntry output, JobSpec.Transfer transfer) throws IOException {
        return PermanentTransferException.guard(account, () -> {
            Path file = root.resolve(output.name()).toRealPath();
            if (!Files.isRegularFile(file) || !mayRead(file, transfer)) {
                throw new PermanentTransferException(Field.quote(output.name()) + " is no longer an ordinary file");
            }
            return Files.newInputStream(file, LinkOption.NOFOLLOW_LINKS);
        });
    }

    /** A link that was made in a container means nothing outside it, and one into {@code /proc} would read this process. */
    boolean mayRead(Path file, JobSpec.Transfer transfer) throws IOException {
        return holds(file) || (transfer.image() == null && !file.toRealPath().startsWith("/proc"));
    }

    boolean holds(Path file) throws IOException {
        return file.toRealPath().startsWith(root.toRealPath());
    }

    /** Whether the job has opened its streams. */
    boolean hasStreams() {
        return Stream.of(OUTPUT, ERROR).anyMatch(name -> Files.exists(root.resolve(name), LinkOption.NOFOLLOW_LINKS));
    }

    /** A part of one of its streams, while it runs. */
    public byte[] peek(boolean error, long offset, int most) throws IOException {
        return PermanentTransferException.guard(account, () -> {
            Path file = root.resolve(error ? ERROR : OUTPUT);
            if (!Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS)) {
                return new byte[0];
            }
            try (FileChannel channel = FileChannel.open(file, LinkOption.NOFOLLOW_LINKS)) {
                return Channels.newInputStream(channel.position(offset)).readNBytes(most);
            }
        });
    }

    /** Empties one of its streams, and opens it. */
    public OutputStream rewrite(boolean error) throws IOException {
        Path file = root.resolve(error ? ERROR : OUTPUT);
        return PermanentTransferException.guard(account, () -> {
            Files.deleteIfExists(file);
            return Files.newOutputStream(file, StandardOpenOption.CREATE_NEW);
        });
    }

    public void remove() throws IOException {
        PermanentTransferException.guard(account, () -> {
            Scratch.remove(root);
            return root;
        });
    }

    /** What is behind a link at home is behind one here, so that {@code sed -i} or {@code rm -r} does the same to it. */
    private SandboxBaseline.Given make(FileEntry entry, InputStream contents) throws IOException {
        Path named = root.resolve(entry.name());
        if (entry.kind() == FileEntry.Kind.LINK) {
            Files.createSymbolicLink(named, Path.of(entry.link()));
            return new SandboxBaseline.Given("", 0, 0, "", entry.digest(), FileEntry.digestOfLink(named));
        }
        Path path = entry.isBehindALink() ? copyBehind(entry.name()) : named;
        String digest = "";
        if (entry.isFile()) {
            try (OutputStream file = Files.newOutputStream(path, StandardOpenOption.CREATE_NEW)) {
                digest = DigestingCopy.copyAll(contents, file);
            }
            Files.setLastModifiedTime(path, FileTime.from(entry.modified(), TimeUnit.NANOSECONDS));
        } else {
            Files.createDirectories(path);
        }
        Files.setAttribute(path, "unix:mode", entry.isFile() ? entry.mode() : entry.mode() | 0700);
        FileFacts facts = FileFacts.of(path);
        String standIn = entry.isBehindALink() ? FileEntry.digestOfLink(Files.createSymbolicLink(named, path)) : "";
        return new SandboxBaseline.Given(
                digest,
                facts.mode(),
                facts.modified(),
                facts.stamp(),
                entry.link().replaceAll("[^\\w-]", ""),
                standIn);
    }

    /** Where the copy is of what an input's link leads to. */
    Path copyBehind(String name) {
        return root.resolve(LINKED)
                .resolve(UserTokens.digestOf(name.getBytes(UTF_8)).substring(0, 16));
    }

    private static boolean isInput(String name) {
        return SafePaths.isSafe(name)
                && (name.equals(INPUT)
                        || name.equals(CHECKPOINT)
                        || name.startsWith(WORK + "/")
                        || name.startsWith(RemoteJobSpec.BIN + "/"));
    }
}
