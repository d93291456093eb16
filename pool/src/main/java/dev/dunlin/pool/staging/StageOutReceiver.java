package dev.dunlin.pool.staging;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.dunlin.pool.flock.protocol.FileTransfer;
import dev.dunlin.pool.flock.protocol.RemoteJobSpec;
import dev.dunlin.pool.jobs.JobSpec;
import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.pool.machine.UnixAccounts;
import dev.dunlin.pool.store.Home;
import dev.dunlin.pool.supervisor.KeptOutput;
import dev.dunlin.runtime.input.Field;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Takes a job's output in, with its owner's rights. Nothing is put in place until all has arrived, and doing it all
 * again after a crash comes to the same.
 */
public final class StageOutReceiver implements AutoCloseable {
    private final PoolJob job;
    private final Home home;
    private final StageOutManifest outputs;
    private final StageOutPaths paths;
    private final Path directory;
    private final Path keptIn;
    private final String draftPrefix;
    private final Map<FileEntry, Path> targets = new LinkedHashMap<>();
    private final Map<FileEntry, Path> drafts = new HashMap<>();
    private final Set<String> removed = new HashSet<>();

    /** Refuses all of the outputs if any may not come back. */
    public StageOutReceiver(PoolJob job, Home home, StageOutManifest outputs, long mostBytes) throws IOException {
        this.job = job;
        this.home = home;
        this.outputs = outputs;
        paths = new StageOutPaths(job.spec());
        directory = Path.of(job.spec().program().cwd());
        if (outputs.entries().stream().anyMatch(entry -> !entry.isStream())
                && !PermanentTransferException.guard(job.submission().account(), () -> Files.isDirectory(directory))) {
            throw new PermanentTransferException("its directory " + directory + " has gone");
        }
        keptIn = home.accountDirectory(job.submission().account());
        draftPrefix = SafePaths.OWN + job.submission().submitted().toEpochMilli() + "-" + job.id() + "-"
                + job.status().attempts() + "-";
        Map<String, FileEntry.Kind> made = new HashMap<>();

        Map<Path, String> taken = new HashMap<>();
        long bytes = 0;
        for (FileEntry entry : outputs.entries()) {
            bytes += entry.bytes();
            SafePaths.checkSize(targets.size(), bytes, mostBytes, "its output is");
            if (entry.kind() == FileEntry.Kind.REMOVED) {
                removed.add(entry.name());
            } else {
                made.put(entry.name(), entry.kind());
            }
            Path target = PermanentTransferException.guard(
                    job.submission().account(), () -> entry.isStream() ? streamTargetOf(entry) : targetOf(entry));
            targets.put(entry, target);
            String other = entry.isFile() && !entry.isStream() && !isDiscarded(target)
                    ? taken.put(target, entry.name())
                    : null;
            if (other != null) {
                throw new PermanentTransferException(
                        "two of its outputs would both be " + target + "; remap one of them");
            }
        }
        for (String name : made.keySet()) {
            if (SafePaths.ancestorsOf(name)
                    .anyMatch(
                            above -> made.getOrDefault(above, FileEntry.Kind.DIRECTORY) != FileEntry.Kind.DIRECTORY)) {
                throw new PermanentTransferException(Field.quote(name) + " leads through a link or a file");
            }
        }
    }

    /** Returns the digest of what it has taken. */
    public String receive(FileEntry file, InputStream contents) throws IOException {
        Path target = requireNonNull(targets.get(file));
        boolean kept = isKept(file);
        return PermanentTransferException.guard(accountFor(file), () -> {
            if (isDiscarded(target) || (kept && file.bytes() == 0)) {
                return DigestingCopy.copy(contents, OutputStream.nullOutputStream(), file.bytes());
            }
            // Not in a directory that is about to go.
            Path beside = kept
                    ? home.makeAccountDirectory(job.submission().account())
                    : SafePaths.ancestorsOf(file.name()).anyMatch(removed::contains)
                            ? directory
                            : requireNonNull(target.getParent());
            while (!Files.isDirectory(beside)) {
                beside = requireNonNull(beside.getParent());
            }
            Path draft = beside.resolve(draftPrefix + drafts.size());
            Files.deleteIfExists(draft);
            drafts.put(file, draft);
            String digest;
            try (OutputStream out = Files.newOutputStream(draft, StandardOpenOption.CREATE_NEW)) {
                if (kept) {
                    Files.setAttribute(
                            draft, "unix:uid", Files.getAttribute(keptIn, "unix:uid"), LinkOption.NOFOLLOW_LINKS);
                }
                Files.setAttribute(draft, "unix:mode", kept ? 0600 : modeOf(file, target), LinkOption.NOFOLLOW_LINKS);
                digest = DigestingCopy.copy(contents, out, file.bytes());
            }
            // A lender's clock may be ahead.
            FileTime modified = FileTime.from(file.modified(), TimeUnit.NANOSECONDS);
            if (!kept && modified.toInstant().isBefore(Instant.now())) {
                Files.setLastModifiedTime(draft, modified);
            }
            return digest;
        });
    }

    /** Returns what the job's owner should know. */
    public FileTransfer.Result putInPlace() throws IOException {
        JobSpec.Transfer transfer = job.spec().transfer();
        if (!outputs.outside().isEmpty()
                && !transfer.usesScratch()
                && transfer.output() == null
                && transfer.image() == null) {
            return new FileTransfer.Result(FileTransfer.Kind.NEEDS_HOME, SafePaths.some(outputs.outside()));
        }
        List<String> missing = PermanentTransferException.guard(job.submission().account(), this::missing);
        List<String> leftBehind = Stream.concat(outputs.leftBehind().stream(), outputs.outside().stream())
                .toList();
        StageOutMerger merger = new StageOutMerger(job);
        List<FileEntry> removals = targets.keySet().stream()
                .filter(entry -> entry.kind() == FileEntry.Kind.REMOVED)
                .toList();
        PermanentTransferException.guard(job.submission().account(), () -> merger.remove(removals, targets));
        for (Map.Entry<FileEntry, Path> arrival : targets.entrySet()) {
            FileEntry entry = arrival.getKey();
            Path draft = drafts.get(entry);
            if (entry.kind() != FileEntry.Kind.REMOVED && (draft != null || !entry.isFile())) {
                put(entry, draft, arrival.getValue(), merger);
            }
        }
        List<String> notes = new ArrayList<>();
        if (!missing.isEmpty()) {
            notes.add(notMade(missing));
        }
        notes.addAll(PermanentTransferException.guard(job.submission().account(), merger::notes));
        if (!leftBehind.isEmpty()) {
            notes.add("it left behind " + SafePaths.some(leftBehind) + ", which did not come back");
        }
        return new FileTransfer.Result(
                missing.isEmpty() ? FileTransfer.Kind.DONE : FileTransfer.Kind.INCOMPLETE, String.join("; ", notes));
    }

    private void put(FileEntry entry, @Nullable Path draft, Path target, StageOutMerger merger) throws IOException {
        boolean error = entry.name().equals(Sandbox.ERROR);
        if (isKept(entry)) {
            PermanentTransferException.guard(
                    accountFor(entry), () -> KeptOutput.put(keptIn, requireNonNull(draft), target));
        } else if (entry.isStream() && job.sinkOf(error).append()) {
            appendOnce(requireNonNull(draft), target, error, merger);
        } else {
            PermanentTransferException.guard(accountFor(entry), () -> merger.put(entry, draft, target));
        }
    }

    /** The note comes second, so a crash between the two repeats the text and never loses it. */
    private void appendOnce(Path draft, Path target, boolean error, StageOutMerger merger) throws IOException {
        Path note = KeptOutput.appendedBy(keptIn, job.id().toString(), error);
        Path attempt = Path.of(draftPrefix);
        if (Files.isSymbolicLink(note) && Files.readSymbolicLink(note).equals(attempt)) {
            return;
        }
        PermanentTransferException.guard(job.submission().account(), () -> merger.append(draft, target));
        Path link = home.makeAccountDirectory(job.submission().account()).resolve(draftPrefix + "appended");
        Files.deleteIfExists(link);
        KeptOutput.put(keptIn, Files.createSymbolicLink(link, attempt), note);
    }

    /** With the listed directories that hold only an earlier run's files. The job was given those empty. */
    private List<String> missing() throws IOException {
        JobSpec.Transfer transfer = job.spec().transfer();
        List<String> missing = new ArrayList<>(outputs.missing());
        for (String written : transfer.usesScratch() || !outputs.withFiles()
                ? List.<String>of()
                : requireNonNullElse(transfer.output(), List.<String>of())) {
            String name = Sandbox.inWork(SafePaths.tidy(written));
            if (!missing.contains(written)
                    && outputs.entries().stream().noneMatch(entry -> SafePaths.isWithin(entry.name(), name))
                    && InPlaceOutputCheck.mustBeWritten(job, written)) {
                missing.add(written);
            }
        }
        return missing;
    }

    static String notMade(List<String> outputs) {
        return "it did not make " + SafePaths.some(outputs) + ", which transfer_output_files lists";
    }

    @Override
    public void close() throws IOException {
        for (Map.Entry<FileEntry, Path> draft : drafts.entrySet()) {
            PermanentTransferException.guard(accountFor(draft.getKey()), () -> Files.deleteIfExists(draft.getValue()));
        }
    }

    private Path targetOf(FileEntry entry) throws IOException {
        JobSpec.Transfer transfer = job.spec().transfer();
        String path = SafePaths.isWithin(entry.name(), Sandbox.WORK) ? SafePaths.after(Sandbox.WORK, entry.name()) : "";
        Path target = paths.targetOf(path);

        boolean allowed = switch (entry.kind()) {
            case FILE -> true;
            case DIRECTORY -> !transfer.usesScratch() || transfer.output() != null;
            case LINK -> StageOutPaths.mayLink(transfer, path, entry.link());
            case REMOVED -> !transfer.usesScratch();
        };
        if (!allowed) {
            throw new PermanentTransferException(Field.quote(path) + " is not one of the job's outputs");
        }
        if (removed.contains(entry.name())
                || SafePaths.ancestorsOf(entry.name()).anyMatch(removed::contains)) {
            return target;
        }
        if (entry.isFile() && Files.isDirectory(target) && paths.isRemapped(path)) {
            return target.resolve(RemoteJobSpec.lastNameOf(path));
        }
        if (entry.kind() == FileEntry.Kind.DIRECTORY
                ? Files.exists(target, LinkOption.NOFOLLOW_LINKS) && !Files.isDirectory(target)
                : Files.isDirectory(target, LinkOption.NOFOLLOW_LINKS)) {
            throw new PermanentTransferException(
                    "it has made " + Field.quote(path) + ", and " + target + " is in the way");
        }
        return entry.isFile() && paths.isListed(path) && Files.isSymbolicLink(target) && Files.isRegularFile(target)
                ? target.toRealPath()
                : target;
    }

    /** A stream's file is its owner's own choice, link or not. */
    private Path streamTargetOf(FileEntry stream) throws IOException {
        if (stream.name().equals(Sandbox.CHECKPOINT)) {
            return job.spec().rules().checkpoint() == null
                    ? Path.of(RemoteJobSpec.NOWHERE)
                    : KeptOutput.checkpoint(keptIn, job.id().toString());
        }
        String named = fileOf(stream);
        if (named == null) {
            return KeptOutput.file(keptIn, job.id().toString(), stream.name().equals(Sandbox.ERROR));
        }
        Path file = Files.exists(Path.of(named)) ? Path.of(named).toRealPath() : Path.of(named);
        if (Files.exists(file) && !Files.isRegularFile(file) && !isDiscarded(file)) {
            throw new PermanentTransferException(named + " is not an ordinary file");
        }
        return file;
    }

    /** A file that the job has never seen is not opened to more users than it was, as it would not be in place. */
    private int modeOf(FileEntry file, Path target) throws IOException {
        int mode = file.isStream() ? file.mode() & ~job.spec().program().umask() : file.mode();
        return file.digest().isEmpty() && Files.isRegularFile(target, LinkOption.NOFOLLOW_LINKS)
                ? mode & (FileFacts.of(target).mode() | 0700)
                : mode;
    }

    /** Only the server can reach the pool's home. */
    private String accountFor(FileEntry entry) {
        return isKept(entry) ? UnixAccounts.own().name() : job.submission().account();
    }

    /** Whether it is a stream that names no file, and goes to the pool's home. */
    private boolean isKept(FileEntry entry) {
        return entry.isStream() && (entry.name().equals(Sandbox.CHECKPOINT) || fileOf(entry) == null);
    }

    private @Nullable String fileOf(FileEntry stream) {
        return stream.name().equals(Sandbox.ERROR)
                ? job.spec().streams().stderr()
                : job.spec().streams().stdout();
    }

    private static boolean isDiscarded(Path target) {
        return target.toString().equals(RemoteJobSpec.NOWHERE);
    }
}
