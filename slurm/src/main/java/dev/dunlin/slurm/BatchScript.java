package dev.dunlin.slurm;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dunlin.pool.submit.Submitter;
import dev.dunlin.runtime.input.InputException;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A batch script as it was when it was submitted.
 *
 * @param options those of its #SBATCH lines
 */
record BatchScript(String base64, Getopt options, List<String> warnings) {
    /** Slurm's own limit. */
    static final int LARGEST_BYTES = 4 << 20;

    private static final Pattern WORD = Pattern.compile("\\s*+((?:[^\\s\"'\\\\#]++|\\\\.?|\"[^\"]*+\"|'[^']*+')++)");
    private static final Pattern QUOTED = Pattern.compile("\\\\(.?)|\"([^\"]*)\"|'([^']*)'");

    private static final Pattern LOGIN =
            Pattern.compile("\\A#![^\\n]*[ \\t](-[a-z]*l|--login)|/etc/profile\\b(?!\\.d)");

    static BatchScript read(String name, Submitter submitter) {
        try (InputStream file = submitter.open(name)) {
            return of(name, file.readNBytes(LARGEST_BYTES + 1));
        } catch (IOException failure) {
            throw InputException.unreadable(name, failure);
        }
    }

    static BatchScript of(String name, byte[] bytes) {
        if (bytes.length > LARGEST_BYTES) {
            throw new InputException(name + ": a batch script may have at most " + (LARGEST_BYTES >> 20) + " MiB");
        }
        // Any byte stays as it is in this character set.
        String text = new String(bytes, ISO_8859_1).replaceFirst("^\u00ef\u00bb\u00bf", "");
        if (text.indexOf('\0') >= 0 || !text.startsWith("#!")) {
            throw new InputException(
                    name
                            + (text.isBlank()
                                    ? ": the batch script is empty"
                                    : text.indexOf('\0') >= 0
                                            ? ": a script cannot hold NUL bytes, as programs and UTF-16 text do; --wrap runs a program"
                                            : ": this does not look like a batch script; its first line must start with #!, as in #!/bin/bash"));
        }
        // The first line's end is that of the whole script. Any other carriage return is the script's own.
        String lineEnd = text.matches("(?s)[^\\n]*\\r\\n.*") ? "\r\n" : text.contains("\n") ? "\n" : "\r";
        byte[] script = text.replace(lineEnd, "\n").getBytes(ISO_8859_1);
        Getopt options = SbatchOptions.ofSbatch();
        List<String> warnings = new ArrayList<>();
        boolean inHeader = true;
        int number = 0;
        for (String line : new String(script, UTF_8).lines().toList()) {
            number++;
            inHeader &= line.isBlank() || line.strip().startsWith("#");
            if (inHeader && line.startsWith("#SBATCH")) {
                try {
                    options.read(wordsOf(line.substring("#SBATCH".length())), false)
                            .withoutOperands();
                } catch (InputException bad) {
                    throw InputException.at(name, number, String.valueOf(bad.getMessage()));
                }
            } else if (line.matches("(?i)\\s*#SBATCH\\s+-.*") && warnings.isEmpty()) {
                warnings.add(
                        name + ":" + number
                                + ": as in Slurm, this line has no effect; #SBATCH must be in capitals, start its line and come before the first command");
            } else if (inHeader && line.matches("#(PBS|BSUB)\\s+-.*") && !text.contains("#SBATCH")) {
                throw InputException.at(name, number, "Dunlin reads only #SBATCH lines, so this request would be lost");
            }
        }
        return new BatchScript(Base64.getEncoder().encodeToString(script), options, warnings);
    }

    boolean readsLoginProfile() {
        return LOGIN.matcher(new String(Base64.getDecoder().decode(base64), ISO_8859_1))
                .find();
    }

    /** Quotes group, a backslash escapes, and # starts a comment. */
    private static List<String> wordsOf(String line) {
        List<String> words = new ArrayList<>();
        Matcher word = WORD.matcher(line);
        int end = 0;
        for (; word.region(end, line.length()).lookingAt(); end = word.end()) {
            words.add(QUOTED.matcher(word.group(1))
                    .replaceAll(part -> Matcher.quoteReplacement(Stream.of(part.group(1), part.group(2), part.group(3))
                            .filter(Objects::nonNull)
                            .findFirst()
                            .orElseThrow())));
        }
        if (!line.substring(end).matches("\\s*(#.*)?")) {
            throw new InputException("a quote is not closed");
        }
        if (words.contains("hetjob") || words.contains("packjob")) {
            throw new InputException("a job with several components is not implemented");
        }
        return words;
    }
}
