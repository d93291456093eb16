package dev.dunlin.htcondor;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.dunlin.pool.jobs.JobSpec;
import dev.dunlin.pool.scheduling.Pool;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The last job's first entry in its event log. The pool writes it a moment after the submission, while a script that
 * goes on to {@code condor_wait} would take a log without it for one whose jobs are all done.
 */
final class SubmitEvent {
    /** A log that cannot be written does not undo the submission. */
    private static final long PATIENCE_SECONDS = 10;

    private static final long POLL_MILLIS = 10;

    private @Nullable File log;
    private long earlierBytes;

    /** To be called for each job in turn, before they are submitted. */
    JobSpec expect(JobSpec job) {
        String name = job.streams().log();
        File next = name == null ? null : new File(name);
        if (next != null && !next.equals(log)) {
            earlierBytes = next.length();
        }
        log = next;
        return job;
    }

    void await(Pool.Receipt receipt) {
        File file = log;
        if (file == null || (file.exists() && !(file.isFile() && file.canRead() && file.canWrite()))) {
            return;
        }
        String entry = String.format(Locale.ROOT, "000 (%03d.%03d.", receipt.submission(), receipt.jobs() - 1);
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(PATIENCE_SECONDS);
        while (!newTextOf(file).contains(entry) && System.nanoTime() - deadline < 0) {
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(POLL_MILLIS));
        }
    }

    private String newTextOf(File file) {
        try (InputStream text = Files.newInputStream(file.toPath())) {
            text.skipNBytes(earlierBytes);
            return new String(text.readAllBytes(), ISO_8859_1);
        } catch (IOException notYet) {
            return "";
        }
    }
}
