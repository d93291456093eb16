package dev.dunlin.pool.staging;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.dunlin.pool.flock.protocol.RemoteJobSpec;
import dev.dunlin.pool.jobs.JobSpec;
import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.pool.store.Home;
import dev.dunlin.pool.supervisor.KeptOutput;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What goes into a job's sandbox: its executable, standard input and input files, read with its owner's rights. */
public final class StageInFiles {
    private static final int USUAL_MODE = 0755;

    private final String account;
    private final JobSpec job;
    private final Path directory;
    private final StageOutPaths outputs;
    private final @Nullable DigestCache digests;
    private final long mostBytes;
    private final Map<String, FileEntry> entries = new LinkedHashMap<>();
    private final Map<String, Path> sources = new HashMap<>();
    private long bytes;

    /** @param digests null for a sandbox on this machine, which opens its standard input itself and needs no digests */
    public StageInFiles(PoolJob job, @Nullable DigestCache digests, long mostBytes) throws IOException {
        account = job.submission().account();
        this.job = job.spec();
        this.digests = digests;
        this.mostBytes = mostBytes;
        directory = Path.of(job.spec().program().cwd());
        outputs = new StageOutPaths(job.spec());
        PermanentTransferException.guard(account, this::list);
    }

    /** Each directory comes before what it holds. */
    public List<FileEntry> entries() {
        return List.copyOf(entries.values());
    }

    /** Adds the job's latest checkpoint, if it has one, for a sandbox in another pool. */
    public StageInFiles withCheckpointOf(PoolJob resuming, Home home) throws IOException {
        Path file = KeptOutput.checkpoint(
                home.accountDirectory(account), resuming.id().toString());
        // The directory is the job's user's, and this process may be root.
        if (job.rules().checkpoint() != null
                && !Files.isSymbolicLink(requireNonNull(file.getParent()))
                && Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS)) {
            addFile(Sandbox.CHECKPOINT, file, "");
        }
        return this;
    }

    public InputStream open(FileEntry file) throws IOException {
        Path source = requireNonNull(sources.get(file.name()));
        return file.name().equals(Sandbox.CHECKPOINT)
                ? Files.newInputStream(source, LinkOption.NOFOLLOW_LINKS)
                : PermanentTransferException.guard(account, () -> Files.newInputStream(source));
    }

    private boolean list() throws IOException {
        JobSpec.Transfer transfer = job.transfer();
        if (job.readsInput() && digests != null) {
            addFile(Sandbox.INPUT, Path.of(requireNonNull(job.streams().stdin())), "");
        }
        // In this order a directory comes before what else is listed in it.
        for (String written : requireNonNullElse(transfer.input(), List.<String>of()).stream()
                .sorted(Comparator.comparing(SafePaths::tidy))
                .toList()) {
            if (transfer.usesScratch() || JobSpec.Transfer.isOutside(written)) {
                addTree(Sandbox.inWork(pathOf(written)), directory.resolve(written), 0);
            } else {
                addInPlace(SafePaths.tidy(written));
            }
        }
        if (transfer.sendsExecutable()) {
            addExecutable(
                    RemoteJobSpec.executableNameOf(job),
                    directory.resolve(job.program().executable()));
        }
        for (String written :
                transfer.usesScratch() ? List.<String>of() : requireNonNullElse(transfer.output(), List.<String>of())) {
            addDirectoriesOf(SafePaths.tidy(written));
        }
        return true;
    }

    private void addInPlace(String path) throws IOException {
        if (addAncestorsOf(path) && !entries.containsKey(Sandbox.inWork(path))) {
            addTree(Sandbox.inWork(path), directory.resolve(path), 0);
        }
    }

    /** Returns false if one of them is a link to another input, which has the path already. */
    private boolean addAncestorsOf(String path) throws IOException {
        for (int slash = path.indexOf('/'); slash > 0; slash = path.indexOf('/', slash + 1)) {
            String name = Sandbox.inWork(path.substring(0, slash));
            Path source = directory.resolve(path.substring(0, slash));
            if (!entries.containsKey(name) && Files.isDirectory(source)) {
                addDirectory(name, source, Files.isSymbolicLink(source) ? FileEntry.digestOfLink(source) : "");
            }
            if (entries.containsKey(name) && entries.get(name).kind() == FileEntry.Kind.LINK) {
                return false;
            }
        }
        return true;
    }

    private void addExecutable(String name, Path source) throws IOException {
        if (!job.transfer().usesScratch() && SafePaths.isWithin(name, Sandbox.WORK)) {
            addInPlace(SafePaths.after(Sandbox.WORK, name));
        } else {
            addFile(name, source, "");
        }
        entries.computeIfPresent(
                name,
                (unused, file) -> new FileEntry(
                        name,
                        file.kind(),
                        file.bytes(),
                        file.mode() | 0500,
                        file.modified(),
                        file.digest(),
                        file.link(),
                        file.alwaysReturns()));
    }

    /** By HTCondor's rules an input has only its last name, and a directory with a slash after it gives its contents. */
    private String pathOf(String written) {
        boolean flat = job.transfer().usesScratch() && !job.transfer().preservesPaths();
        if (!flat && !JobSpec.Transfer.isOutside(written)) {
            return SafePaths.tidy(written);
        }
        return written.endsWith("/") || SafePaths.tidy(written).isEmpty()
                ? ""
                : RemoteJobSpec.lastNameOf(
                        directory.resolve(written).normalize().toString());
    }

    /** In place, a job can write into the directories that are already there. */
    private void addDirectoriesOf(String output) throws IOException {
        Path source = directory.resolve(output);
        if (SafePaths.isSafe(output)
                && addAncestorsOf(output)
                && Files.isDirectory(source)
                && !entries.containsKey(Sandbox.inWork(output))) {
            addDirectory(
                    Sandbox.inWork(output), source, Files.isSymbolicLink(source) ? FileEntry.digestOfLink(source) : "");
        }
    }

    /** A job that runs in place at home finds links where they are there. By HTCondor's rules it gets copies. */
    private void addTree(String name, Path source, int depth) throws IOException {
        boolean isLink = Files.isSymbolicLink(source)
                && !name.equals(Sandbox.WORK)
                && !job.transfer().usesScratch();
        if (isLink && leadsToAnInput(SafePaths.after(Sandbox.WORK, name), source)) {
            put(FileEntry.ofLink(name, Files.readSymbolicLink(source).toString(), FileEntry.digestOfLink(source)));
            return;
        }
        String link = isLink ? FileEntry.digestOfLink(source) : "";
        if (!Files.isDirectory(source)) {
            addFile(name, source, link);
            return;
        }
        if (depth > 0
                && Files.isSymbolicLink(source)
                && requireNonNull(source.getParent()).toRealPath().startsWith(source.toRealPath())) {
            throw new PermanentTransferException(source + " is a link to a directory that it lies in");
        }
        if (depth > SafePaths.DEEPEST) {
            throw new PermanentTransferException(source + " lies more than " + SafePaths.DEEPEST + " directories deep");
        }
        if (!name.equals(Sandbox.WORK)) {
            addDirectory(name, source, link);
        }
        for (Path child : SafePaths.childrenOf(source)) {
            try {
                if (!SafePaths.of(child).startsWith(SafePaths.OWN)) {
                    addTree(name + "/" + SafePaths.of(child), child, depth + 1);
                }
            } catch (NoSuchFileException gone) {
                // Another job has just removed it, or it is a link that leads nowhere. The job could not have read it.
            }
        }
    }

    /** Whether a link is relative, and would lead to the same input in the sandbox. */
    private boolean leadsToAnInput(String path, Path link) throws IOException {
        String top = "";
        for (int slash = path.indexOf('/'); slash > 0; slash = path.indexOf('/', slash + 1)) {
            FileEntry above = entries.get(Sandbox.inWork(path.substring(0, slash)));
            top = above != null && above.isBehindALink() ? path.substring(0, slash) : top;
        }
        String text = Files.readSymbolicLink(link).toString();
        return SafePaths.staysWithin(top, path, text)
                && outputs.liesInAnInput(
                        Path.of(path).resolveSibling(text).normalize().toString());
    }

    private void addDirectory(String name, Path source, String link) throws IOException {
        put(new FileEntry(
                name, FileEntry.Kind.DIRECTORY, 0, FileFacts.of(source).mode() | 0700, 0, "", link, false));
    }

    private void addFile(String name, Path source, String link) throws IOException {
        FileFacts facts = FileFacts.of(source);
        if (!Files.isRegularFile(source)) {
            throw new PermanentTransferException(source + " is not an ordinary file");
        }
        Path earlier = sources.get(name);
        if (earlier != null && Files.mismatch(earlier, source) < 0) {
            return;
        }
        bytes += facts.bytes();
        SafePaths.checkSize(entries.size(), bytes, mostBytes, "its input is");
        String digest = digests == null ? "" : digests.of(source);
        put(new FileEntry(
                name,
                FileEntry.Kind.FILE,
                facts.bytes(),
                facts.mode() | 0400,
                facts.modified(),
                digest,
                link,
                outputs.movesUnchanged(name, source)));
        sources.put(name, source);
    }

    private void put(FileEntry entry) throws PermanentTransferException {
        String parent = entry.name().substring(0, Math.max(0, entry.name().lastIndexOf('/')));
        if (parent.contains("/")) {
            put(FileEntry.ofDirectory(parent, USUAL_MODE));
        }
        FileEntry other = entries.putIfAbsent(entry.name(), entry);
        if (other != null && (other.kind() != FileEntry.Kind.DIRECTORY || entry.kind() != FileEntry.Kind.DIRECTORY)) {
            throw new PermanentTransferException(
                    "two of its files would both be called " + SafePaths.after(Sandbox.WORK, entry.name()));
        }
        SafePaths.checkSize(entries.size(), bytes, mostBytes, "its input is");
    }
}
