package dev.dunlin.pool.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.time.Instant;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;

/** What a sandbox held when its job began, kept beside the job's files, by which its changes are told. */
final class Baseline {
    private static final String FILE = "brought";
    private static final int LARGEST_BYTES = 128 << 20;

    /** No name holds this. */
    private static final String SEPARATOR = "//";

    /** A directory has no digest. */
    record Given(String digest, int mode, String stamp) {
        static final Given DIRECTORY = new Given("", 0, "");

        boolean isDirectory() {
            return digest.isEmpty();
        }
    }

    /** By their paths in the work directory. */
    final NavigableMap<String, Given> given = new TreeMap<>();

    private Instant written = Instant.MIN;

    /** Empty if it has gone. */
    static Optional<Baseline> read(Path root) throws IOException {
        Path file = root.resolve(FILE);
        if (!Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS)) {
            return Optional.empty();
        }
        Baseline baseline = new Baseline();
        baseline.written = FileFacts.of(file).changed();
        try (InputStream text = Files.newInputStream(file, LinkOption.NOFOLLOW_LINKS)) {
            for (String line : new String(text.readNBytes(LARGEST_BYTES), UTF_8).split("\0", -1)) {
                String[] parts = line.split(SEPARATOR, -1);
                if (parts.length == 4 && parts[2].matches("\\d{1,3}") && Names.isSafe(parts[0])) {
                    baseline.given.put(parts[0], new Given(parts[1], Integer.parseInt(parts[2]), parts[3]));
                }
            }
        }
        return Optional.of(baseline);
    }

    void write(Path root) throws IOException {
        StringBuilder text = new StringBuilder();
        given.forEach((path, file) -> text.append(
                        String.join(SEPARATOR, path, file.digest(), Integer.toString(file.mode()), file.stamp()))
                .append('\0'));
        Files.writeString(root.resolve(FILE), text);
    }

    /** Of the file that the job was given under this path; empty if there was none. */
    String digestOf(String path) {
        return given.getOrDefault(path, Given.DIRECTORY).digest();
    }

    boolean hadDirectory(String path) {
        return path.isEmpty() || (given.containsKey(path) && given.get(path).isDirectory());
    }

    /** Its contents are read only if its stamp leaves a doubt, as for one that was made in the same tick as the baseline. */
    boolean isUnchanged(String path, Path file) throws IOException {
        Given before = given.getOrDefault(path, Given.DIRECTORY);
        FileFacts now = FileFacts.of(file);
        return !before.isDirectory()
                && before.mode() == now.mode()
                && ((before.stamp().equals(now.stamp()) && now.changed().isBefore(written))
                        || before.digest().equals(Checked.digestOf(file)));
    }
}
