package dev.dunlin.pool.files;

/**
 * One path of a job's input or output.
 *
 * @param name below the sandbox, such as {@code work/data.txt} or {@code stdout}
 * @param mode its permissions
 * @param digest the SHA-256 of the file that the job is given or, for output, was given under this name; otherwise empty
 * @param link what a link holds; otherwise empty
 * @param alwaysReturns for input, whether it is output even if the job leaves it alone, since it then goes to another path
 */
public record Entry(String name, Kind kind, long bytes, int mode, String digest, String link, boolean alwaysReturns) {
    /** Input has only files and directories. */
    public enum Kind {
        FILE,
        DIRECTORY,
        LINK,
        /** The job was given it, and has removed it. */
        REMOVED
    }

    public Entry {
        if (name == null || kind == null || digest == null || link == null || bytes < 0) {
            throw new IllegalArgumentException("an entry lacks a part");
        }
        mode &= 0777;
    }

    static Entry ofFile(String name, long bytes, int mode, String digest) {
        return new Entry(name, Kind.FILE, bytes, mode, digest, "", false);
    }

    static Entry ofDirectory(String name, int mode) {
        return new Entry(name, Kind.DIRECTORY, 0, mode | 0700, "", "", false);
    }

    static Entry ofLink(String name, String link, String digest) {
        return new Entry(name, Kind.LINK, 0, 0, digest, link, false);
    }

    static Entry ofRemoval(String name, String digest) {
        return new Entry(name, Kind.REMOVED, 0, 0, digest, "", false);
    }

    public boolean isFile() {
        return kind == Kind.FILE;
    }

    boolean isStream() {
        return isFile() && (name.equals(Sandbox.OUTPUT) || name.equals(Sandbox.ERROR));
    }
}
