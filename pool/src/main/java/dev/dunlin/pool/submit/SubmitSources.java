package dev.dunlin.pool.submit;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dunlin.runtime.input.Field;
import dev.dunlin.runtime.input.InputException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Reads the texts that make up a submission: the file, what it includes and its lists of items. */
public final class SubmitSources {
    static final int LARGEST_BYTES = 32 << 20;
    static final int MOST_TEXTS = 250_000;
    static final int MOST_LINES = 2_000_000;

    private final Submitter submitter;
    /** A second pass must see the same, and cannot read a pipe again. */
    private final Map<String, List<String>> read = new HashMap<>();

    private int bytesLeft = LARGEST_BYTES;
    private int texts;
    private long linesRead;

    /** Whether the file is only being checked, before the files that it names need exist. No command is run then. */
    boolean early;

    /** Whether something has been left unread for that reason. */
    boolean incomplete;

    public SubmitSources(Submitter submitter) {
        this.submitter = submitter;
    }

    void startPass() {
        texts = 0;
    }

    /** The name {@code -} is standard input. */
    public List<String> file(String name) {
        if (early && !Files.exists(submitter.directory().resolve(name))) {
            incomplete = true;
            return List.of();
        }
        return counted(name, read.computeIfAbsent("<" + name, unused -> readFile(name)));
    }

    /** What a program prints. As in HTCondor, no shell is involved. */
    List<String> command(String command) {
        if (early) {
            incomplete = true;
            return List.of();
        }
        return counted(command, read.computeIfAbsent("|" + command, unused -> run(command)));
    }

    private List<String> counted(String name, List<String> lines) {
        linesRead = (texts++ == 0 ? 0 : linesRead) + lines.size();
        if (texts > MOST_TEXTS || linesRead > MOST_LINES) {
            throw new InputException(name + ": a file, with all that it reads, may have at most " + MOST_LINES
                    + " lines in " + MOST_TEXTS + " files");
        }
        return lines;
    }

    private List<String> readFile(String name) {
        try (InputStream in = submitter.open(name)) {
            return linesOf(name, in);
        } catch (IOException failure) {
            throw InputException.unreadable(name, failure);
        }
    }

    private List<String> run(String command) {
        List<String> words = Quoting.words(command.replace('"', '\''));
        if (words.isEmpty()) {
            throw new InputException("the command is missing");
        }
        submitter.beforeUsingProcess().run();
        ProcessBuilder builder = new ProcessBuilder(words)
                .directory(submitter.directory().toFile())
                .redirectError(ProcessBuilder.Redirect.INHERIT);
        builder.environment().clear();
        builder.environment().putAll(submitter.environment());
        try {
            Process process = builder.start();
            try {
                process.getOutputStream().close();
                List<String> lines = linesOf(command, process.getInputStream());
                if (process.onExit().join().exitValue() != 0) {
                    throw new InputException(Field.quote(command) + " ended with status " + process.exitValue());
                }
                return lines;
            } finally {
                process.destroyForcibly();
            }
        } catch (IOException failure) {
            throw InputException.unreadable(command, failure);
        }
    }

    private List<String> linesOf(String name, InputStream in) throws IOException {
        byte[] bytes = in.readNBytes(bytesLeft + 1);
        bytesLeft -= bytes.length;
        if (bytesLeft < 0) {
            throw new InputException(
                    name + ": a file, with all that it reads, may have at most " + (LARGEST_BYTES >> 20) + " MiB");
        }
        String text = new String(bytes, UTF_8);
        int bad = text.indexOf('\0') >= 0 ? text.indexOf('\0') : text.indexOf('\uFFFD');
        if (bad >= 0) {
            throw InputException.at(
                    name, (int) text.substring(0, bad + 1).lines().count(), "this is not UTF-8 text");
        }
        return text.substring(text.startsWith("\uFEFF") ? 1 : 0)
                .lines()
                .limit(MOST_LINES + 1)
                .toList();
    }
}
