package dev.dunlin.pool.staging;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.dunlin.pool.jobs.JobSpec;
import dev.dunlin.runtime.input.Field;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Finds a job's output in its sandbox: what it lists or, without a list, what it has created, changed or removed. By
 * HTCondor's rules that is only the files at the top, and nothing is removed.
 */
public final class StageOutScanner {
    private final Sandbox sandbox;
    private final JobSpec.Transfer transfer;
    private final SandboxBaseline baseline;
    private final Path work;
    private final Map<String, FileEntry> entries = new LinkedHashMap<>();
    private final List<FileEntry> removals = new ArrayList<>();

    /** The inputs that have been removed, or replaced by something of another kind. */
    private final Set<String> gone = new HashSet<>();

    private final List<String> outside = new ArrayList<>();
    private final List<String> missing = new ArrayList<>();
    private final List<String> leftBehind = new ArrayList<>();

    private StageOutScanner(Sandbox sandbox, JobSpec.Transfer transfer, SandboxBaseline baseline) {
        this.sandbox = sandbox;
        this.transfer = transfer;
        this.baseline = baseline;
        work = sandbox.work();
    }

    /**
     * Empty if the sandbox has vanished.
     *
     * @param withFiles whether more than the streams
     */
    public static Optional<StageOutManifest> scan(Sandbox sandbox, JobSpec.Transfer transfer, boolean withFiles)
            throws IOException {
        return PermanentTransferException.guard(sandbox.account(), () -> {
            Optional<SandboxBaseline> baseline = SandboxBaseline.read(sandbox.root());
            return baseline.isEmpty()
                    ? Optional.empty()
                    : Optional.of(new StageOutScanner(sandbox, transfer, baseline.get()).scan(withFiles));
        });
    }

    private StageOutManifest scan(boolean withFiles) throws IOException {
        for (String stream : Sandbox.STREAMS) {
            Path file = sandbox.root().resolve(stream);
            if (Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS)) {
                entries.put(
                        stream,
                        new FileEntry(
                                stream,
                                FileEntry.Kind.FILE,
                                Files.size(file),
                                0666,
                                FileFacts.of(file).modified(),
                                "",
                                "",
                                false));
            }
        }
        if (withFiles) {
            if (!Files.isDirectory(work, LinkOption.NOFOLLOW_LINKS)) {
                throw new PermanentTransferException("its working directory has been removed");
            }
            findRemovals();
            findOutputs();
            findLeftBehind();
            findOutside();
        }
        // A listed output that is missing holds the job, and stays as it is at home.
        removals.removeIf(removal -> missing.stream()
                .anyMatch(written -> SafePaths.isWithin(removal.name(), Sandbox.inWork(SafePaths.tidy(written)))));
        return new StageOutManifest(
                withFiles,
                Stream.concat(removals.stream(), entries.values().stream()).toList(),
                missing,
                leftBehind,
                outside);
    }

    private void findOutputs() throws IOException {
        List<String> listed = transfer.output();
        if (listed != null) {
            for (String written : listed) {
                String path = SafePaths.tidy(written);
                if (!JobSpec.Transfer.isOutside(written) && isReadable(work.resolve(path))) {
                    add(path, path, 0);
                } else {
                    missing.add(written);
                }
            }
        } else if (transfer.usesScratch()) {
            for (Path child : SafePaths.childrenOf(work)) {
                if (!Files.isDirectory(child)) {
                    add(SafePaths.of(child), "", 0);
                }
            }
        } else {
            add("", "", 0);
        }
    }

    /** @param top the output that it is a part of */
    private void add(String path, String top, int depth) throws IOException {
        Path file = work.resolve(path);
        String name = Sandbox.inWork(path);
        SandboxBaseline.Given given = givenAt(path);
        if (depth > SafePaths.DEEPEST) {
            throw new PermanentTransferException(
                    Field.quote(path) + " lies more than " + SafePaths.DEEPEST + " directories deep");
        }
        SafePaths.checkSize(entries.size(), 0, Long.MAX_VALUE, "its output is");
        if (given.isLink() && given.stamp().isEmpty()) {
            // The link is as it was, and what it leads to is found under its own path.
            return;
        }
        Optional<String> link = given.isLink() ? Optional.empty() : linkAtHome(path);
        if (link.isPresent()) {
            entries.put(name, FileEntry.ofLink(name, link.get(), ""));
        } else if (!isReadable(file) || (!path.equals(top) && isForeignDirectory(file))) {
            leftBehind.add(path);
        } else if (Files.isDirectory(file)) {
            if (!path.isEmpty() && (!given.isDirectory() || transfer.usesScratch())) {
                entries.put(name, FileEntry.ofDirectory(name, FileFacts.of(file).mode()));
            }
            for (Path child : SafePaths.childrenOf(file)) {
                add(SafePaths.join(path, SafePaths.of(child)), top, depth + 1);
            }
        } else if (!baseline.isUnchanged(given, file)) {
            // A file that cannot be read must be refused now, before any is on its way.
            Files.newInputStream(file).close();
            entries.put(name, FileEntry.ofFile(name, FileFacts.of(file), given.digest()));
        }
    }

    private SandboxBaseline.Given givenAt(String path) {
        return gone.contains(path) ? SandboxBaseline.Given.NOTHING : baseline.of(path);
    }

    /** What a link is to hold at home. Empty if it is none, or comes back as a copy of a target that would otherwise be lost. */
    private Optional<String> linkAtHome(String path) throws IOException {
        Path file = work.resolve(path);
        if (!Files.isSymbolicLink(file)) {
            return Optional.empty();
        }
        Path written = Files.readSymbolicLink(file);
        Path parent = requireNonNullElse(Path.of(path).getParent(), Path.of(""));
        Optional<String> relative = pathAtHome(requireNonNull(file.getParent())
                        .toRealPath()
                        .resolve(written)
                        .normalize())
                .map(target ->
                        parent.equals(target) ? "." : parent.relativize(target).toString());
        Optional<String> link = Stream.concat(Stream.of(written.toString()), relative.stream())
                .filter(text -> StageOutPaths.mayLink(transfer, path, text)
                        && SafePaths.ancestorsOf(path)
                                .filter(above -> Files.isSymbolicLink(work.resolve(above)))
                                .allMatch(above -> givenAt(above).isLink() && SafePaths.staysWithin(above, path, text)))
                .findFirst();
        String target = parent.resolve(link.orElse("")).normalize().toString();
        return link.isEmpty() || isOutput(target) || isAsAtHome(target) ? link : Optional.empty();
    }

    /** Whether an input, with all that it holds, is as the job was given it. */
    private boolean isAsAtHome(String path) throws IOException {
        Path file = work.resolve(path);
        return Files.isDirectory(file)
                ? givenAt(path).isDirectory() && !hasChanged(file.toRealPath())
                : Files.isRegularFile(file) && baseline.isUnchanged(givenAt(path), file);
    }

    /** Within the job's directory, for a real path in the sandbox. */
    private Optional<Path> pathAtHome(Path real) throws IOException {
        Sandbox realSandbox = new Sandbox(sandbox.root().toRealPath(), sandbox.account());
        Optional<Path> inWork = Stream.of(work, realSandbox.work())
                .filter(real::startsWith)
                .map(top -> top.relativize(real))
                .findFirst();
        if (inWork.isPresent() || !real.startsWith(realSandbox.root().resolve(Sandbox.LINKED))) {
            return inWork;
        }
        for (Map.Entry<String, SandboxBaseline.Given> input : baseline.given.entrySet()) {
            Path copy = input.getValue().isLink() ? realSandbox.copyBehind(Sandbox.inWork(input.getKey())) : null;
            if (copy != null && real.startsWith(copy) && !gone.contains(input.getKey())) {
                return Optional.of(Path.of(input.getKey()).resolve(copy.relativize(real)));
            }
        }
        return Optional.empty();
    }

    private boolean isReadable(Path file) throws IOException {
        return (Files.isRegularFile(file) || Files.isDirectory(file)) && sandbox.mayRead(file, transfer);
    }

    /** A link to the machine's own directory, such as a data set, or to one that the link lies in. */
    private boolean isForeignDirectory(Path file) throws IOException {
        return Files.isSymbolicLink(file)
                && Files.isDirectory(file)
                && (!sandbox.holds(file)
                        || requireNonNull(file.getParent()).toRealPath().startsWith(file.toRealPath()));
    }

    private void findRemovals() throws IOException {
        if (transfer.usesScratch()) {
            return;
        }
        Set<String> goneLinks = new HashSet<>();
        for (Map.Entry<String, SandboxBaseline.Given> input : baseline.given.entrySet()) {
            String path = input.getKey();
            SandboxBaseline.Given given = input.getValue();
            if (SafePaths.ancestorsOf(path).noneMatch(gone::contains) && isStillThere(path, given)) {
                continue;
            }
            gone.add(path);
            // A link goes alone, and leaves what it led to.
            if (SafePaths.ancestorsOf(path).anyMatch(goneLinks::contains)) {
                continue;
            }
            if (given.isLink()) {
                goneLinks.add(path);
                if (!given.stamp().isEmpty() && hasChanged(sandbox.copyBehind(Sandbox.inWork(path)))) {
                    outside.add(path);
                }
            }
            if (isOutput(path)) {
                removals.add(
                        FileEntry.ofRemoval(Sandbox.inWork(path), given.isLink() ? given.homeLink() : given.digest()));
            } else if (SafePaths.ancestorsOf(path).noneMatch(gone::contains)
                    && !Files.exists(work.resolve(path), LinkOption.NOFOLLOW_LINKS)) {
                leftBehind.add(path + " (removed)");
            }
        }
    }

    /** A link must be the same, and anything else of the same kind. */
    private boolean isStillThere(String path, SandboxBaseline.Given given) throws IOException {
        Path file = work.resolve(path);
        if (given.isLink()) {
            return Files.isSymbolicLink(file) && FileEntry.digestOfLink(file).equals(given.link());
        }
        return given.isDirectory()
                ? Files.isDirectory(file, LinkOption.NOFOLLOW_LINKS)
                : Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS);
    }

    private boolean hasChanged(Path copy) throws IOException {
        try (Stream<Path> tree = Files.exists(copy) ? Files.walk(copy) : Stream.empty()) {
            for (Path file : tree.limit(SafePaths.MOST_FILES).toList()) {
                if (baseline.isNewer(file)) {
                    return true;
                }
            }
        }
        return false;
    }

    /** The hidden files of its HOME are caches and settings. */
    private void findOutside() throws IOException {
        for (Path file : SafePaths.childrenOf(sandbox.root())) {
            String name = String.valueOf(file.getFileName());
            if (!Sandbox.DIRECTORIES.contains(name)
                    && !Sandbox.STREAMS.contains(name)
                    && !List.of(Sandbox.INPUT, SandboxBaseline.FILE).contains(name)) {
                outside.add("../" + name);
            }
        }
        Path home = sandbox.root().resolve(Sandbox.HOME);
        for (Path file :
                Files.isDirectory(home, LinkOption.NOFOLLOW_LINKS) ? SafePaths.childrenOf(home) : List.<Path>of()) {
            if (!String.valueOf(file.getFileName()).startsWith(".")) {
                outside.add("~/" + file.getFileName());
            }
        }
    }

    private void findLeftBehind() throws IOException {
        if (transfer.output() != null || transfer.usesScratch()) {
            findLeftBehind("");
        }
    }

    /** A new directory is named, and not entered unless a listed output is in it. */
    private void findLeftBehind(String parent) throws IOException {
        for (Path file : SafePaths.childrenOf(work.resolve(parent))) {
            String path = SafePaths.join(parent, String.valueOf(file.getFileName()));
            SandboxBaseline.Given given = givenAt(path);
            boolean isDirectory =
                    given.isLink() ? given.isDirectory() : Files.isDirectory(file, LinkOption.NOFOLLOW_LINKS);
            boolean cameBack = isOutput(path) && (transfer.output() != null || !Files.isDirectory(file));
            if (cameBack || (given.isLink() && given.stamp().isEmpty()) || leftBehind.size() > SafePaths.MOST_NAMED) {
                continue;
            }
            if (isDirectory && Files.isReadable(file) && (given.isDirectory() || holdsAnOutput(path))) {
                findLeftBehind(path);
            } else if (!isReadable(file) || !Files.isRegularFile(file) || !baseline.isUnchanged(given, file)) {
                leftBehind.add(isDirectory ? path + "/" : path);
            }
        }
    }

    private boolean isOutput(String path) {
        return StageOutPaths.outputOf(transfer, path).isPresent();
    }

    private boolean holdsAnOutput(String path) {
        return requireNonNullElse(transfer.output(), List.<String>of()).stream()
                .anyMatch(written -> SafePaths.isWithin(SafePaths.tidy(written), path));
    }
}
