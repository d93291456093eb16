package dev.dunlin.pool.files;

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
public final class OutputScanner {
    private final Sandbox sandbox;
    private final JobSpec.Transfer transfer;
    private final Baseline baseline;
    private final Path work;
    private final Map<String, Entry> entries = new LinkedHashMap<>();
    private final List<Entry> removals = new ArrayList<>();
    private final List<String> missing = new ArrayList<>();
    private final List<String> leftBehind = new ArrayList<>();

    private OutputScanner(Sandbox sandbox, JobSpec.Transfer transfer, Baseline baseline) {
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
    public static Optional<Outputs> scan(Sandbox sandbox, JobSpec.Transfer transfer, boolean withFiles)
            throws IOException {
        return Refused.guard(sandbox.account(), () -> {
            Optional<Baseline> baseline = Baseline.read(sandbox.root());
            return baseline.isEmpty()
                    ? Optional.empty()
                    : Optional.of(new OutputScanner(sandbox, transfer, baseline.get()).scan(withFiles));
        });
    }

    private Outputs scan(boolean withFiles) throws IOException {
        for (String stream : List.of(Sandbox.OUTPUT, Sandbox.ERROR)) {
            Path file = sandbox.root().resolve(stream);
            if (Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS)) {
                entries.put(stream, Entry.ofFile(stream, Files.size(file), 0666, ""));
            }
        }
        if (withFiles) {
            if (!Files.isDirectory(work, LinkOption.NOFOLLOW_LINKS)) {
                throw new Refused("its working directory has been removed");
            }
            findOutputs();
            findRemovals();
            findLeftBehind();
        }
        return new Outputs(
                Stream.concat(removals.stream(), entries.values().stream()).toList(), missing, leftBehind);
    }

    private void findOutputs() throws IOException {
        List<String> listed = transfer.output();
        if (listed != null) {
            for (String written : listed) {
                String path = Names.tidy(written);
                if (!JobSpec.Transfer.isOutside(written) && isReadable(work.resolve(path))) {
                    add(path, path, 0);
                } else {
                    missing.add(written);
                }
            }
        } else if (transfer.usesScratch()) {
            for (Path child : Names.childrenOf(work)) {
                if (!Files.isDirectory(child)) {
                    add(Names.of(child), "", 0);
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
        if (depth > Names.DEEPEST) {
            throw new Refused(Field.quote(path) + " lies more than " + Names.DEEPEST + " directories deep");
        }
        Names.checkSize(entries.size(), 0, Long.MAX_VALUE, "its output is");
        if (staysALink(path, top)) {
            entries.put(name, Entry.ofLink(name, Files.readSymbolicLink(file).toString(), baseline.digestOf(path)));
        } else if (!isReadable(file) || (!path.equals(top) && isForeignDirectory(file))) {
            leftBehind.add(path);
        } else if (Files.isDirectory(file)) {
            if (!path.isEmpty() && (!baseline.hadDirectory(path) || transfer.usesScratch())) {
                entries.put(name, Entry.ofDirectory(name, FileFacts.of(file).mode()));
            }
            for (Path child : Names.childrenOf(file)) {
                add(Names.join(path, Names.of(child)), top, depth + 1);
            }
        } else if (!baseline.isUnchanged(path, file)) {
            // A file that cannot be read must be refused now, before any is on its way.
            Files.newInputStream(file).close();
            FileFacts facts = FileFacts.of(file);
            entries.put(name, Entry.ofFile(name, facts.bytes(), facts.mode(), baseline.digestOf(path)));
        }
    }

    /** Any other link comes back as a copy of its target, which would otherwise be lost. */
    private boolean staysALink(String path, String top) throws IOException {
        Path file = work.resolve(path);
        return !transfer.usesScratch()
                && Files.isSymbolicLink(file)
                && Names.staysWithin(top, path, Files.readSymbolicLink(file).toString())
                && requireNonNull(file.getParent())
                        .toRealPath()
                        .equals(work.toRealPath().resolve(path).getParent());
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
        Set<String> gone = new HashSet<>();
        for (Map.Entry<String, Baseline.Given> input : baseline.given.entrySet()) {
            String path = input.getKey();
            Entry now = entries.get(Sandbox.inWork(path));
            boolean replaced = now != null && (input.getValue().isDirectory() != (now.kind() == Entry.Kind.DIRECTORY));
            if (replaced
                    || gone.contains(String.valueOf(Path.of(path).getParent()))
                    || !Files.exists(work.resolve(path), LinkOption.NOFOLLOW_LINKS)) {
                gone.add(path);
                if (isOutput(path)
                        && missing.stream().noneMatch(written -> Names.isWithin(path, Names.tidy(written)))) {
                    removals.add(Entry.ofRemoval(
                            Sandbox.inWork(path), input.getValue().digest()));
                }
            }
        }
    }

    private void findLeftBehind() throws IOException {
        if (transfer.output() != null || transfer.usesScratch()) {
            findLeftBehind("");
        }
        Path home = sandbox.root().resolve(Sandbox.HOME);
        for (Path file :
                Files.isDirectory(home, LinkOption.NOFOLLOW_LINKS) ? Names.childrenOf(home) : List.<Path>of()) {
            // Its hidden files are caches and settings.
            if (!String.valueOf(file.getFileName()).startsWith(".")) {
                leftBehind.add("~/" + file.getFileName());
            }
        }
    }

    /** A new directory is named, and not entered unless a listed output is in it. */
    private void findLeftBehind(String parent) throws IOException {
        for (Path file : Names.childrenOf(work.resolve(parent))) {
            String path = Names.join(parent, String.valueOf(file.getFileName()));
            boolean isDirectory = Files.isDirectory(file, LinkOption.NOFOLLOW_LINKS);
            boolean cameBack = isOutput(path) && (transfer.output() != null || !Files.isDirectory(file));
            if (cameBack || leftBehind.size() > Names.MOST_NAMED) {
                continue;
            }
            if (isDirectory && Files.isReadable(file) && (baseline.hadDirectory(path) || holdsAnOutput(path))) {
                findLeftBehind(path);
            } else if (!Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS) || !baseline.isUnchanged(path, file)) {
                leftBehind.add(isDirectory ? path + "/" : path);
            }
        }
    }

    private boolean isOutput(String path) {
        return OutputPaths.outputOf(transfer, path).isPresent();
    }

    private boolean holdsAnOutput(String path) {
        return requireNonNullElse(transfer.output(), List.<String>of()).stream()
                .anyMatch(written -> Names.isWithin(Names.tidy(written), path));
    }
}
