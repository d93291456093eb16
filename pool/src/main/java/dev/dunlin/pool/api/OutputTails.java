package dev.dunlin.pool.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dunlin.console.host.TaskRecords.Tail;
import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.pool.store.Home;
import dev.dunlin.pool.supervisor.KeptOutput;
import java.io.IOException;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** The end of a job's kept output. Files that the job names are not read, since the server may have more rights. */
final class OutputTails {
    private static final int MOST_BYTES = 8 << 10;
    private static final int MOST_LINES = 40;

    private OutputTails() {}

    static List<Tail> of(PoolJob job, Home home) {
        Path directory = home.accountDirectory(job.submission().account());
        String task = job.id().toString();
        return Stream.of(
                        new Tail("standard error", endOf(KeptOutput.file(directory, task, true))),
                        new Tail("standard output", endOf(KeptOutput.file(directory, task, false))))
                .filter(tail -> !tail.text().isEmpty())
                .toList();
    }

    private static String endOf(Path file) {
        try {
            List<String> lines = UTF_8.decode(PoolAccess.Output.of(file, 0, MOST_BYTES, LinkOption.NOFOLLOW_LINKS)
                            .bytes())
                    .toString()
                    .lines()
                    .toList();
            return String.join("\n", lines.subList(Math.max(0, lines.size() - MOST_LINES), lines.size()));
        } catch (NoSuchFileException none) {
            return "";
        } catch (IOException failure) {
            return "(cannot be read: " + failure.getMessage() + ")";
        }
    }
}
