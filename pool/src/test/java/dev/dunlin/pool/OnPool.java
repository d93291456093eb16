package dev.dunlin.pool;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.dunlin.pool.api.JobView;
import dev.dunlin.pool.api.PoolAccess;
import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.jobs.JobState;
import dev.dunlin.pool.jobs.Prerequisite;
import dev.dunlin.pool.jobs.Submission;
import dev.dunlin.pool.scheduling.Action;
import dev.dunlin.pool.submit.ParsedJobs;
import dev.dunlin.pool.submit.SubmitFile;
import dev.dunlin.pool.submit.Submitter;
import java.io.ByteArrayInputStream;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.io.TempDir;

/** Submits files to a pool in this process. */
public abstract class OnPool {
    @TempDir
    protected Path directory;

    protected abstract PoolAccess pool();

    /** Returns the submission. The executable is the shell unless the text says otherwise. */
    protected JobId submit(String text, JobId... after) {
        Submitter submitter = new Submitter(
                directory,
                Map.of("TMPDIR", "/inherited"),
                new ByteArrayInputStream(("executable = /bin/sh\n" + text).getBytes(UTF_8)));
        ParsedJobs jobs = new SubmitFile("-", List.of(), submitter).read(1);
        return JobId.whole(pool().submit(Submission.of(
                                0,
                                jobs.jobs(),
                                Stream.of(after).map(Prerequisite::success).toList(),
                                jobs.gangSize(),
                                false)
                        .with(jobs.caps(), null))
                .submission());
    }

    protected JobView job(Object id) {
        return pool().jobs(PoolAccess.Query.of(List.of(JobId.parse(id.toString())), 1))
                .jobs()
                .get(0);
    }

    protected JobView awaitState(Object id, JobState state) {
        eventually(() -> assertThat(job(id).state()).as("%s", job(id)).isEqualTo(state));
        return job(id);
    }

    protected void act(Action action, Object id) {
        pool().act(action, List.of(JobId.parse(id.toString())), "");
    }

    protected static void eventually(ThrowingRunnable assertion) {
        await().atMost(Duration.ofSeconds(30))
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(20))
                .ignoreException(NoSuchFileException.class)
                .untilAsserted(assertion);
    }
}
