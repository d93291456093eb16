package dev.dunlin.pool.staging;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dunlin.pool.store.UserTokens;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * One path of a job's input or output.
 *
 * @param name below the sandbox, such as {@code work/data.txt} or {@code stdout}
 * @param mode its permissions
 * @param modified of a file, in nanoseconds since 1970
 * @param digest of the file or link that the job is given or, for output, was given under this name; otherwise empty
 * @param link what a link holds. An input file or directory that is behind a link at home has that link's digest here
 * @param alwaysReturns for input, whether it is output even if the job leaves it alone, since it then goes to another path
 */
public record FileEntry(
        String name,
        Kind kind,
        long bytes,
        int mode,
        long modified,
        String digest,
        String link,
        boolean alwaysReturns) {
    /** What is at the path. */
    public enum Kind {
        FILE,
        DIRECTORY,
        LINK,
        /** The job was given it, and has removed it. */
        REMOVED
    }

    public FileEntry {
        if (name == null || kind == null || digest == null || link == null || bytes < 0) {
            throw new IllegalArgumentException("an entry lacks a part");
        }
        mode &= 0777;
    }

    static FileEntry ofFile(String name, FileFacts facts, String digest) {
        return new FileEntry(name, Kind.FILE, facts.bytes(), facts.mode(), facts.modified(), digest, "", false);
    }

    static FileEntry ofDirectory(String name, int mode) {
        return new FileEntry(name, Kind.DIRECTORY, 0, mode | 0700, 0, "", "", false);
    }

    static FileEntry ofLink(String name, String link, String digest) {
        return new FileEntry(name, Kind.LINK, 0, 0, 0, digest, link, false);
    }

    static FileEntry ofRemoval(String name, String digest) {
        return new FileEntry(name, Kind.REMOVED, 0, 0, 0, digest, "", false);
    }

    /** A link's digest, which no file's digest equals. */
    static String digestOfLink(Path link) throws IOException {
        return "link-"
                + UserTokens.digestOf(Files.readSymbolicLink(link).toString().getBytes(UTF_8));
    }

    public boolean isFile() {
        return kind == Kind.FILE;
    }

    /** A checkpoint counts as one, since it too comes back from an attempt that was cut short. */
    boolean isStream() {
        return isFile() && Sandbox.STREAMS.contains(name);
    }

    boolean isBehindALink() {
        return kind != Kind.LINK && !link.isEmpty();
    }
}
