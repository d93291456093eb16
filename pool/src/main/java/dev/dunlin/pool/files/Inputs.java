package dev.dunlin.pool.files;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.dunlin.pool.jobs.JobSpec;
import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.pool.leases.Portable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What goes into a job's sandbox: its executable, standard input and input files, read with its owner's rights. */
public final class Inputs {
    private static final int USUAL_MODE = 0755;

    private final String account;
    private final JobSpec job;
    private final Path directory;
    private final OutputPaths outputs;
    private final @Nullable Digests digests;
    private final long mostBytes;
    private final Map<String, Entry> entries = new LinkedHashMap<>();
    private final Map<String, Path> sources = new HashMap<>();
    private long bytes;

    /** @param digests null for a sandbox on this machine, which opens its standard input itself and needs no digests */
    public Inputs(PoolJob job, @Nullable Digests digests, long mostBytes) throws IOException {
        account = job.origin().account();
        this.job = job.spec();
        this.digests = digests;
        this.mostBytes = mostBytes;
        directory = Path.of(job.spec().program().cwd());
        outputs = new OutputPaths(job.spec());
        Refused.guard(account, this::list);
    }

    /** Each directory comes before what it holds. */
    public List<Entry> entries() {
        return List.copyOf(entries.values());
    }

    public InputStream open(Entry file) throws IOException {
        return Refused.guard(account, () -> Files.newInputStream(requireNonNull(sources.get(file.name()))));
    }

    private boolean list() throws IOException {
        JobSpec.Transfer transfer = job.transfer();
        if (job.readsInput() && digests != null) {
            addFile(Sandbox.INPUT, Path.of(requireNonNull(job.streams().stdin())), 0);
        }
        if (transfer.sendsExecutable()) {
            addFile(
                    Portable.executableNameOf(job),
                    directory.resolve(job.program().executable()),
                    0500);
        }
        for (String written : requireNonNullElse(transfer.input(), List.<String>of())) {
            addTree(Sandbox.inWork(pathOf(written)), directory.resolve(written), 0);
        }
        for (String written :
                transfer.usesScratch() ? List.<String>of() : requireNonNullElse(transfer.output(), List.<String>of())) {
            addDirectoriesOf(Names.tidy(written));
        }
        return true;
    }

    /** By HTCondor's rules an input has only its last name, and a directory with a slash after it gives its contents. */
    private String pathOf(String written) {
        boolean flat = job.transfer().usesScratch() && !job.transfer().preservesPaths();
        if (!flat && !JobSpec.Transfer.isOutside(written)) {
            return Names.tidy(written);
        }
        return written.endsWith("/") || Names.tidy(written).isEmpty()
                ? ""
                : Portable.lastNameOf(directory.resolve(written).normalize().toString());
    }

    /** In place, a job can write into the directories that are already there. */
    private void addDirectoriesOf(String output) throws IOException {
        for (Path path = Path.of(output); path != null && Names.isSafe(path.toString()); path = path.getParent()) {
            if (Files.isDirectory(directory.resolve(path))) {
                put(Entry.ofDirectory(Sandbox.inWork(path.toString()), USUAL_MODE));
            }
        }
    }

    private void addTree(String name, Path source, int depth) throws IOException {
        if (!Files.isDirectory(source)) {
            addFile(name, source, 0400);
            return;
        }
        if (depth > Names.DEEPEST) {
            throw new Refused(source + " lies more than " + Names.DEEPEST + " directories deep");
        }
        if (!name.equals(Sandbox.WORK)) {
            put(Entry.ofDirectory(name, FileFacts.of(source).mode()));
        }
        for (Path child : Names.childrenOf(source)) {
            try {
                if (!Names.of(child).startsWith(Names.OWN)) {
                    addTree(name + "/" + Names.of(child), child, depth + 1);
                }
            } catch (NoSuchFileException gone) {
                // Another job has just removed it, or it is a link that leads nowhere. The job could not have read it.
            }
        }
    }

    private void addFile(String name, Path source, int leastMode) throws IOException {
        FileFacts facts = FileFacts.of(source);
        if (!Files.isRegularFile(source)) {
            throw new Refused(source + " is not an ordinary file");
        }
        Path earlier = sources.get(name);
        if (earlier != null && Files.mismatch(earlier, source) < 0) {
            return;
        }
        bytes += facts.bytes();
        Names.checkSize(entries.size(), bytes, mostBytes, "its input is");
        String digest = digests == null ? "" : digests.of(source);
        put(new Entry(
                name,
                Entry.Kind.FILE,
                facts.bytes(),
                facts.mode() | leastMode,
                digest,
                "",
                outputs.movesUnchanged(name, source)));
        sources.put(name, source);
    }

    private void put(Entry entry) throws Refused {
        String parent = entry.name().substring(0, Math.max(0, entry.name().lastIndexOf('/')));
        if (parent.contains("/")) {
            put(Entry.ofDirectory(parent, USUAL_MODE));
        }
        Entry other = entries.putIfAbsent(entry.name(), entry);
        if (other != null && (other.isFile() || entry.isFile())) {
            throw new Refused("two of its files would both be called " + Names.after(Sandbox.WORK, entry.name()));
        }
        Names.checkSize(entries.size(), bytes, mostBytes, "its input is");
    }
}
