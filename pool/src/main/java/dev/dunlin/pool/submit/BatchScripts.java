package dev.dunlin.pool.submit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds other schedulers' requests in a script, which running it as a plain program would drop. */
public final class BatchScripts {
    private static final int HEAD_BYTES = 1 << 16;
    private static final byte[] ELF = {0x7f, 'E', 'L', 'F'};
    private static final Pattern DIRECTIVE = Pattern.compile("(#SBATCH|#PBS|#BSUB|#\\$)\\s+-.*");

    private BatchScripts() {}

    /** Empty if it has none, or is no readable file. */
    public static Optional<String> complaintAbout(String name, Path script) {
        try (InputStream head =
                Files.isRegularFile(script) ? Files.newInputStream(script) : InputStream.nullInputStream()) {
            // A workflow asks this for each node, and most programs that are no scripts show it at once.
            byte[] start = head.readNBytes(ELF.length);
            if (Arrays.equals(start, ELF)) {
                return Optional.empty();
            }
            return complaintAbout(
                    name,
                    new String(
                                    new SequenceInputStream(new ByteArrayInputStream(start), head)
                                            .readNBytes(HEAD_BYTES),
                                    UTF_8)
                            .replace("\uFEFF", "")
                            .lines()
                            .toList());
        } catch (IOException unreadable) {
            return Optional.empty();
        }
    }

    /** As in Slurm, they count only before the first command. */
    static Optional<String> complaintAbout(String name, List<String> lines) {
        return lines.stream()
                .map(String::strip)
                .takeWhile(line -> line.isEmpty() || line.startsWith("#"))
                .map(DIRECTIVE::matcher)
                .filter(Matcher::matches)
                .findFirst()
                .map(
                        directive -> directive.group(1).equals("#SBATCH")
                                ? name
                                        + " has #SBATCH lines, which count only if the script itself is submitted: dunlin submit "
                                        + name
                                : name + " has " + directive.group(1)
                                        + " lines, which Dunlin does not read. Give their requests as"
                                        + " options, as in 'dunlin submit --cpus 4 --memory 8Gi -- ./script', and start those lines with ##");
    }
}
